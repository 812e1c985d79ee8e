--- Runs `map`, `reduce` and `accumulate` over Lua lists in plain Lua, when no device can run them.

local core = require "lunacl.core"
local shapes = require "lunacl.base.shapes"

local interpret = {}

--- A nested list or a number, converted to a dtype, with its shape.
---@alias lunacl.ShapedList {value: any, shape: integer[], dtype: string}

---@param value any
---@param dtype string
---@return any
local function convert(value, dtype)
  return dtype:find "^float" and value * 1.0 or value
end

--- Returns the element at some indices of the broadcast shape.
---@param list lunacl.ShapedList
---@param indices integer[]
---@return any
local function element(list, indices)
  local value, skipped = list.value, #indices - #list.shape
  for axis, extent in ipairs(list.shape) do
    value = value[extent == 1 and 1 or indices[skipped + axis]]
  end
  return value
end

--- Calls `make` for each element of a shape, in row-major order. Returns a nested list for each of
--- its results.
---@param shape integer[]
---@param dtypes string[]
---@param make fun(indices: integer[]): ...
---@param indices? integer[] the indices along the outer axes, when it calls itself
---@return any[]
local function tabulate(shape, dtypes, make, indices)
  indices = indices or {}
  local axis = #indices + 1
  local results = axis > #shape and { make(indices) } or {}
  for which, dtype in ipairs(dtypes) do
    results[which] = axis <= #shape and {} or convert(results[which], dtype)
  end
  for index = 1, shape[axis] or 0 do
    indices[axis] = index
    for which, inner in ipairs(tabulate(shape, dtypes, make, indices)) do
      results[which][index] = inner
    end
  end
  indices[axis] = nil
  return results
end

---@param value any
---@param dtype string
---@return lunacl.ShapedList
local function shaped_list(value, dtype)
  return { value = core.list_as(value, dtype), shape = select(2, core.list_type(value)), dtype = dtype }
end

---@param fn function
---@param arguments any[]
---@param argument_dtypes string[]
---@param result_dtypes string[]
---@return any ...
function interpret.map(fn, arguments, argument_dtypes, result_dtypes)
  local lists, shape, elements = {}, {}, {}
  for which, dtype in ipairs(argument_dtypes) do
    lists[which] = shaped_list(arguments[which], dtype)
    shape = shapes.broadcast("map", shape, lists[which].shape)
  end
  return table.unpack(tabulate(shape, result_dtypes, function(indices)
    for which, list in ipairs(lists) do
      elements[which] = element(list, indices)
    end
    return fn(table.unpack(elements))
  end))
end

--- Reduces or scans along `opts.axis`. With no axis, it takes all the elements in order.
---@param caller "reduce"|"accumulate"
---@param fn function
---@param neutral any
---@param values table
---@param dtype string
---@param opts table
---@return any
function interpret.combine(caller, fn, neutral, values, dtype, opts)
  local list, totals = shaped_list(values, dtype), {}
  local is_reduced = shapes.axis_set(caller, opts.axis, #list.shape)
  local function total_of(row)
    if totals[row] == nil then return convert(neutral, dtype) end
    return totals[row]
  end
  local flat = {}
  local running = tabulate(list.shape, { dtype }, function(indices)
    local row = 0
    for axis, index in ipairs(indices) do
      if not is_reduced[axis] then row = row * list.shape[axis] + index - 1 end
    end
    local before = total_of(row)
    totals[row] = convert(fn(before, element(list, indices)), dtype)
    flat[#flat + 1] = totals[row]
    if opts.exclusive then flat[#flat] = before end
    return flat[#flat]
  end)[1]
  if caller == "accumulate" then return opts.axis and running or flat end
  local row = -1
  return tabulate(shapes.reduced(list.shape, is_reduced, opts.keepdims), { dtype }, function()
    row = row + 1
    return total_of(row)
  end)[1]
end

return interpret
