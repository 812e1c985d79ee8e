--- The lazy steps that the built-in reductions are made of. An array that is not a plain one has its own
--- in its field `__reducer`, as with the `__generator_call` of generators/dispatch.lua.

local calls = require "lunacl.generators.call"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

---@class lunacl.Reducer
local plain = {}

local reducer = { plain = plain }

--- Which axes a call reduces, and how.
---@class lunacl.Reducing
---@field name string the caller, for errors and profiles
---@field axes table<integer, true>
---@field keepdims? boolean
---@field length integer the elements that give each result
---@field is_skipped? lunacl.Array marks the elements that a mean or a variance leaves out

---@param a lunacl.Array
---@return lunacl.Reducer
function reducer.of(a)
  return core.kind(a) == "array" and plain or a.__reducer
end

---@param name string
---@param a lunacl.Array
---@param opts {axis: any, keepdims: boolean?}
---@return lunacl.Reducing
function reducer.read(name, a, opts)
  local shape, length = a.shape, 1
  local axes = shapes.axis_set(name, opts.axis, #shape)
  for axis in pairs(axes) do
    length = length * shape[axis]
  end
  return { name = name, axes = axes, keepdims = opts.keepdims, length = length }
end

--- The same, with the reduced axes kept so that the result broadcasts against the array.
---@param how lunacl.Reducing
---@return lunacl.Reducing
function reducer.keeping(how)
  return { name = how.name, axes = how.axes, keepdims = true, length = how.length, is_skipped = how.is_skipped }
end

--- Reduces in the array's own dtype.
---@param a lunacl.Array
---@param operation "add"|"mul"|"minimum"|"maximum"
---@param how lunacl.Reducing
---@return lunacl.Array
function plain.reduce(a, operation, how)
  if a.size > 0 then return core.reduce(a, operation, how.axes, how.keepdims, how.name) end
  -- Only `any` and `all` get here with an empty row and no neutral number.
  local neutral = (operation == "mul" or operation == "minimum") and 1 or 0
  local shape = shapes.reduced(a.shape, how.axes, how.keepdims)
  local element = core.cast(core.fromvalue(a.queue, neutral), dtypes.facts(a.dtype).computed)
  return core.broadcast_view(element, shape):copy()
end

--- Each element's place in its row, from 0, in a shape that broadcasts against the array.
---@param a lunacl.Array
---@param how lunacl.Reducing
---@return lunacl.Array
function plain.positions(a, how)
  local shape = a.shape
  for axis in ipairs(shape) do
    if not how.axes[axis] then shape[axis] = 1 end
  end
  return core.positions(a.queue, shape)
end

--- A view of the first element of each row, which must not be empty.
---@param a lunacl.Array
---@param how lunacl.Reducing
---@return lunacl.Array
function plain.first(a, how)
  return views.first_along(a, how.axes)
end

--- Writes a result into `out`.
---@param out lunacl.Array
---@param result lunacl.Array
---@return lunacl.Array
function plain.set(out, result)
  return out:set(result)
end

---@param a lunacl.Array
---@param operation "add"|"mul"|"minimum"|"maximum"
---@param how lunacl.Reducing
---@return lunacl.Array
function reducer.reduce(a, operation, how)
  return reducer.of(a).reduce(a, operation, how)
end

--- Gives a result as the caller's options ask: in `out`, as a Lua value, or as it is.
---@param a lunacl.Array the array that was reduced
---@param result lunacl.Array it is released unless it is returned
---@param name string
---@param opts table
---@return any
function reducer.deliver(a, result, name, opts)
  if not opts.out and (opts.axis or opts.keepdims) then return result end
  local _ <close> = result
  if not opts.out then return result:item() end
  calls.check_out(name, opts.out, result.shape, result.dtype)
  if core.kind(a) == "array" and core.kind(opts.out) ~= "array" then
    core.raise(name .. ": out is sharded, but no argument is; :gather() it first")
  end
  return reducer.of(a).set(opts.out, result)
end

return reducer
