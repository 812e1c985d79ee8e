--- `map`, `reduce` and `accumulate` over Lua lists, for where there is no device.

local core = require "lunacl.core"
local shapes = require "lunacl.base.shapes"

local interpret = {}

--- A list or a number as an array would hold it, with its shape.
---@alias lunacl.Listed {value: any, shape: integer[], dtype: string}

---@param value any
---@param dtype string
---@return any
local function as(value, dtype)
  return dtype:find "^float" and value * 1.0 or value
end

--- The element at a place in the broadcast shape.
---@param list lunacl.Listed
---@param place integer[]
---@return any
local function element(list, place)
  local value, skipped = list.value, #place - #list.shape
  for axis, extent in ipairs(list.shape) do
    value = value[extent == 1 and 1 or place[skipped + axis]]
  end
  return value
end

--- Nested lists of a shape, one for each result of `make`, which is called in row-major order.
---@param shape integer[]
---@param dtypes string[]
---@param make fun(place: integer[]): ...
---@param place? integer[] of the outer axes
---@return any[]
local function tabulate(shape, dtypes, make, place)
  place = place or {}
  local axis = #place + 1
  local results = axis > #shape and { make(place) } or {}
  for number, dtype in ipairs(dtypes) do
    results[number] = axis <= #shape and {} or as(results[number], dtype)
  end
  for index = 1, shape[axis] or 0 do
    place[axis] = index
    for number, inner in ipairs(tabulate(shape, dtypes, make, place)) do
      results[number][index] = inner
    end
  end
  place[axis] = nil
  return results
end

---@param value any
---@param dtype string
---@return lunacl.Listed
local function listed(value, dtype)
  return { value = core.list_as(value, dtype), shape = select(2, core.list_type(value)), dtype = dtype }
end

---@param fn function
---@param arguments any[]
---@param argument_dtypes string[]
---@param result_dtypes string[]
---@return any ...
function interpret.map(fn, arguments, argument_dtypes, result_dtypes)
  local lists, shape, elements = {}, {}, {}
  for number, dtype in ipairs(argument_dtypes) do
    lists[number] = listed(arguments[number], dtype)
    shape = shapes.broadcast("map", shape, lists[number].shape)
  end
  return table.unpack(tabulate(shape, result_dtypes, function(place)
    for number, list in ipairs(lists) do
      elements[number] = element(list, place)
    end
    return fn(table.unpack(elements))
  end))
end

--- Folds the rows along `opts.axis`, or else all the elements in order.
---@param caller "reduce"|"accumulate"
---@param fn function
---@param neutral any
---@param values table
---@param dtype string
---@param opts table
---@return any
function interpret.fold(caller, fn, neutral, values, dtype, opts)
  local list, totals = listed(values, dtype), {}
  local folded = shapes.axis_set(caller, opts.axis, #list.shape)
  local function total_of(row)
    if totals[row] == nil then return as(neutral, dtype) end
    return totals[row]
  end
  local flat = {}
  local running = tabulate(list.shape, { dtype }, function(place)
    local row = 0
    for axis, index in ipairs(place) do
      if not folded[axis] then row = row * list.shape[axis] + index - 1 end
    end
    local before = total_of(row)
    totals[row] = as(fn(before, element(list, place)), dtype)
    flat[#flat + 1] = totals[row]
    if opts.exclusive then flat[#flat] = before end
    return flat[#flat]
  end)[1]
  if caller == "accumulate" then return opts.axis and running or flat end
  local row = -1
  return tabulate(shapes.reduced(list.shape, folded, opts.keepdims), { dtype }, function()
    row = row + 1
    return total_of(row)
  end)[1]
end

return interpret
