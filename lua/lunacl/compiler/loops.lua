--- Answers questions about the paths through a function's blocks.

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

--- Returns the blocks that a block's successors reach, themselves included, without entering one of `stops`.
---@param instance lunacl.Instance
---@param start integer
---@param stops table<integer, true>
---@return table<integer, true>
---@return boolean can_return
local function reached_from(instance, start, stops)
  local worklist, is_reached, can_return = { start }, {}, false
  for _, label in ipairs(worklist) do
    can_return = can_return or #edges_of(instance, label) == 0
    for _, edge in ipairs(edges_of(instance, label)) do
      if not (stops[edge.label] or is_reached[edge.label]) then
        is_reached[edge.label], worklist[#worklist + 1] = true, edge.label
      end
    end
  end
  return is_reached, can_return
end

--- Returns the blocks that may run or not, depending on a block's branch: those before all of its paths meet again.
---@param instance lunacl.Instance
---@param start integer
---@return table<integer, true>
function loops.controlled_by(instance, start)
  local is_reached, can_return = reached_from(instance, start, {})
  local on_every_path = {}
  for label in pairs(can_return and is_reached or {}) do
    on_every_path[label] = label ~= start and not select(2, reached_from(instance, start, { [label] = true })) or nil
  end
  return (reached_from(instance, start, on_every_path))
end

--- Whether a block is in a loop.
---@param instance lunacl.Instance
---@param label integer
---@return boolean
function loops.repeats(instance, label)
  return reached_from(instance, label, {})[label] == true
end

--- OpenCL C does not promise to support irreducible loops, which a `goto` enters in the middle.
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
