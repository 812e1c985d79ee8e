--- Checks and converts the arguments that array functions share.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local operands = {}

--- This is the same function for every kind of object.
local release = core.methods.array.release

--- Uploads a Lua number or nested list. A flat list of two numbers gives two elements even if the
--- dtype is complex, whereas an assignment would read it as one complex number.
---@param queue lunacl.Queue
---@param values number|boolean|lunacl.List
---@param dtype? string by default, inferred from the values
---@return lunacl.Array
function operands.from_lua(queue, values, dtype)
  local looks_like_one_complex = dtype
    and dtypes.facts(dtype).is_complex
    and type(values) == "table"
    and type(values[2]) == "number"
    and #core.check_list(values) == 2
  if looks_like_one_complex then
    local first, second = table.unpack(values --[[@as table]], 1, 2)
    -- The core infers the shape from the first entry, so write that one as a complex number.
    values = { type(first) == "table" and first or { first, 0 }, second }
  end
  return core.fromvalue(queue, values, dtype)
end

--- Turns a Lua number or list into an operand for `a`, on the same queue. The core chooses its dtype
--- by the rule that the elementwise operators use for lists: see `nested_dtype_beside`.
--- Pass "float64" to keep floats as precise as the device allows, whatever the dtype of `a`.
---@param a lunacl.Array
---@param values number|lunacl.List
---@param dtype? string the dtype that the values will be combined with; by default, that of `a`
---@return lunacl.Array
function operands.beside(a, values, dtype)
  local chosen = core.dtype_beside(values --[[@as table]], dtype or a.dtype)
  if chosen == "float64" then chosen = dtypes.widest_float(a.queue.device) end
  return operands.from_lua(a.queue, values, chosen)
end

--- Casts an array, or returns the same array if it already has the dtype.
---@param a lunacl.Array
---@param dtype string
---@return lunacl.Array
function operands.cast(a, dtype)
  return a.dtype == dtype and a or core.cast(a, dtype)
end

--- Notes an array that a function needs only while it runs, and returns it. It is not noted if it is
--- the second argument, as the result of `operands.cast` may be.
---@alias lunacl.Temporaries fun(array: any, unless?: lunacl.Array): lunacl.Array

local TEMPORARIES = {
  __call = function(self, array, unless)
    if not rawequal(array, unless) then self[#self + 1] = array end
    return array
  end,
  __close = function(self)
    for place = #self, 1, -1 do
      release(self[place])
    end
  end,
}

--- Makes a list of arrays that are released when it is closed. Until it is collected, a pending
--- temporary would keep its operands' memory alive, and a write to them would have to copy it.
---@return lunacl.Temporaries
function operands.temporaries()
  return setmetatable({}, TEMPORARIES) --[[@as any]]
end

--- Chooses the dtype of a reduction's or a scan's result. The `dtype` option wins. Otherwise it is `usual`,
--- widened to the precision of `out` if both are floats.
---@param caller string
---@param given any the caller's options, not yet checked
---@param usual string
---@return string
function operands.result_dtype(caller, given, usual)
  if given == nil or type(given) == "number" then return usual end
  if type(given) ~= "table" then
    options.fail("%s: expected an axis or options, got %s", caller, core.describe(given))
  end
  if given.dtype then return options.check(caller, "dtype", given.dtype, "dtype") end
  local out = options.is_arrays(given.out) and dtypes.facts(given.out.dtype)
  local are_floats = out and out.is_inexact and dtypes.facts(usual).is_inexact
  return out and are_floats and core.promote(usual, out.part) or usual
end

--- Returns the float dtype that holds every element exactly, as far as the array's device allows.
---@param a lunacl.Array
---@param dtype? string a dtype to ask about in place of the array's
---@return string
function operands.float_for(a, dtype)
  local facts = dtypes.facts(dtype or a.dtype)
  if facts.is_integer and facts.size >= 4 then return dtypes.widest_float(a.queue.device) end
  return facts.part == "float64" and "float64" or "float32"
end

--- Raises unless the dtype is a real float.
---@param caller string
---@param dtype string
function operands.check_float_dtype(caller, dtype)
  if not dtypes.facts(dtype).is_float then options.fail("%s: dtype must be a float, got %s", caller, dtype) end
end

--- Raises unless the dtype is an integer that holds every index of an axis.
---@param caller string
---@param dtype string
---@param length integer
---@param origin integer the first index
function operands.check_index_dtype(caller, dtype, length, origin)
  if not (dtypes.facts(dtype).is_integer and dtypes.holds(dtype, math.max(length - 1 + origin, 0))) then
    options.fail("%s: dtype %s cannot hold indices up to %d", caller, dtype, length)
  end
end

--- Raises unless `a` is an array of numbers or booleans.
---@param caller string
---@param a any
---@return lunacl.Array
function operands.check_scalars(caller, a)
  options.check(caller, "the first argument", a, "arrays")
  if not dtypes.facts(a.dtype).is_scalar then
    options.fail("%s: needs an array of numbers, got one of %s", caller, a.dtype)
  end
  return a
end

--- Checks the two operands of a product, and returns the second as an array.
---@param caller string
---@param a any
---@param b any an array or a list
---@return lunacl.Array
function operands.second(caller, a, b)
  operands.check_scalars(caller, options.check(caller, "the first argument", a, "array"))
  if type(b) == "table" then b = operands.beside(a, b) end
  return operands.check_scalars(caller, options.check(caller, "the second argument", b, "array"))
end

--- Raises unless `a` is an array of real numbers or booleans.
---@param caller string
---@param a any
---@return lunacl.Array
function operands.check_real(caller, a)
  if dtypes.facts(operands.check_scalars(caller, a).dtype).is_complex then
    options.fail("%s: needs real numbers, got %s; take :real(), :imag() or :abs()", caller, a.dtype)
  end
  return a
end

return operands
