--- Writes the text of `cl.explain`: what each kernel of a schedule computes, reads and writes.

local shapes = require "lunacl.base.shapes"
local symbols = require "lunacl.schedule.symbols"

local explain = {}

---@param extents lunacl.Integer[]
---@return string
local function describe_shape(extents)
  local values = {}
  for axis, extent in ipairs(extents) do
    values[axis] = symbols.value(extent)
  end
  return shapes.describe(values)
end

---@param kernel lunacl.FusedKernel
---@return string
local function describe_space(kernel)
  local text, reduced = "over " .. describe_shape(kernel.extents), kernel:axes(true)
  if not next(kernel.loops) then return text end
  text = ("%s, reducing %s %s"):format(text, #reduced > 1 and "axes" or "axis", table.concat(reduced, ", "))
  return kernel.method.chunks and ("%s in %d chunks"):format(text, symbols.value(kernel.method.chunks)) or text
end

--- Gives the nodes that a kernel computes, in the order of the graph.
---@param kernel lunacl.FusedKernel
---@param graph lunacl.Graph
---@return lunacl.Node[]
function explain.computed(kernel, graph)
  local nodes = {}
  for node in pairs(kernel.computed) do
    nodes[#nodes + 1] = node
  end
  table.sort(nodes, function(a, b)
    return graph.places[a] < graph.places[b]
  end)
  return nodes
end

--- Lists the work of a kernel in order, with a count for each operation that it has several times.
---@param kernel lunacl.FusedKernel
---@param nodes lunacl.Node[] those that it computes
---@return string
function explain.work(kernel, nodes)
  local names, counts = {}, {}
  for _, node in ipairs(nodes) do
    local name = node.kind == "operation" and node.name or node.label or node.kind
    if node.kind == "reduction" and not kernel.loops[node] then name = name .. " within each element" end
    if not counts[name] and node.kind ~= "view" then names[#names + 1] = name end
    counts[name] = (counts[name] or 0) + 1
  end
  for place, name in ipairs(names) do
    if counts[name] > 1 then names[place] = ("%s (%d times)"):format(name, counts[name]) end
  end
  return table.concat(names, ", ")
end

--- Gives a function that names each array by what it is and the order in which it first appears.
---@return fun(node: lunacl.Node): string
local function namer()
  local names, counts = {}, { input = 0, result = 0, temporary = 0 }
  return function(node)
    if not names[node] then
      local role = node.kind == "leaf" and "input" or node.is_result and "result" or "temporary"
      counts[role] = counts[role] + 1
      names[node] = ("%s %d (%s of %s)"):format(role, counts[role], describe_shape(node.shape), node.dtype)
    end
    return names[node]
  end
end

---@param graph lunacl.Graph
---@param kernels lunacl.FusedKernel[]
---@param earlier integer how many kernels have been explained before these
---@return string[] one for each kernel
function explain.kernels(graph, kernels, earlier)
  local name_of, texts = namer(), {}
  for number, kernel in ipairs(kernels) do
    local computed, reads, writes, is_read = explain.computed(kernel, graph), {}, {}, {}
    for _, node in ipairs(computed) do
      for _, operand in ipairs(node.operands) do
        if
          not (kernel.computed[operand] or is_read[operand] or operand.kind == "scalar" or operand.kind == "index")
        then
          is_read[operand], reads[#reads + 1] = true, name_of(operand)
        end
      end
    end
    for place = #kernel.stores, 1, -1 do
      writes[#writes + 1] = name_of(kernel.stores[place].node)
    end
    texts[number] = ("kernel %d %s\n  computes %s\n  reads    %s\n  writes   %s"):format(
      earlier + number,
      describe_space(kernel),
      explain.work(kernel, computed),
      #reads > 0 and table.concat(reads, ", ") or "nothing",
      table.concat(writes, ", ")
    )
  end
  return texts
end

return explain
