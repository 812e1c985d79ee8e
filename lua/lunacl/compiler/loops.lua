--- Finds irreducible control flow, where a `goto` enters a loop in the middle. OpenCL C does not
--- promise to support it.

local loops = {}

---@param instance lunacl.Instance
---@param label integer
---@return lunacl.Edge[]
local function edges_of(instance, label)
  local block = instance.typed_blocks[label]
  return block[#block].edges or {}
end

--- Returns the blocks that the entry reaches without passing through `avoided`.
---@param instance lunacl.Instance
---@param avoided integer
---@return table<integer, true>
local function reached_without(instance, avoided)
  local worklist, is_reached = { avoided ~= 1 and 1 or nil }, {}
  for _, label in ipairs(worklist) do
    for _, edge in ipairs(edges_of(instance, label)) do
      if edge.label ~= avoided and not is_reached[edge.label] then
        is_reached[edge.label], worklist[#worklist + 1] = true, edge.label
      end
    end
  end
  return is_reached
end

--- If some loop has two entries, returns the headers of all loops, and otherwise nil. A loop has a
--- second entry if the source of its back edge can be reached without passing through its header.
---@param instance lunacl.Instance
---@return table<integer, true>?
function loops.irreducible_headers(instance)
  local is_on_path, headers, is_irreducible = {}, {}, false
  local function visit(label)
    is_on_path[label] = true
    for _, edge in ipairs(edges_of(instance, label)) do
      if is_on_path[edge.label] then
        headers[edge.label] = true
        is_irreducible = is_irreducible or reached_without(instance, edge.label)[label] == true
      elseif is_on_path[edge.label] == nil then
        visit(edge.label)
      end
    end
    is_on_path[label] = false
  end
  visit(1)
  return is_irreducible and headers or nil
end

return loops
