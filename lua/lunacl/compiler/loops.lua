--- Finds loops that a `goto` enters in the middle, which OpenCL C does not promise to run.

local loops = {}

---@param instance lunacl.Instance
---@param label integer
---@return {label: integer}[]
local function edges_of(instance, label)
  local typings = instance.typings[label]
  return typings[#typings].edges or {}
end

--- The blocks that can be reached without passing one.
---@param instance lunacl.Instance
---@param avoided integer
---@return table<integer, true>
local function reached_without(instance, avoided)
  local waiting, is_reached = { avoided ~= 1 and 1 or nil }, {}
  for _, label in ipairs(waiting) do
    for _, edge in ipairs(edges_of(instance, label)) do
      if edge.label ~= avoided and not is_reached[edge.label] then
        is_reached[edge.label], waiting[#waiting + 1] = true, edge.label
      end
    end
  end
  return is_reached
end

--- If some loop has two ways in, gives a set of blocks of which every loop has one.
---@param instance lunacl.Instance
---@return table<integer, true>?
function loops.tangled_heads(instance)
  local is_on_path, heads, is_tangled = {}, {}, false
  local function visit(label)
    is_on_path[label] = true
    for _, edge in ipairs(edges_of(instance, label)) do
      if is_on_path[edge.label] then
        heads[edge.label] = true
        is_tangled = is_tangled or reached_without(instance, edge.label)[label] == true
      elseif is_on_path[edge.label] == nil then
        visit(edge.label)
      end
    end
    is_on_path[label] = false
  end
  visit(1)
  return is_tangled and heads or nil
end

return loops
