--- The fragments of the built-in reductions and scans, and the generators made from them.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"

local folds = {}

--- Each fold's elementwise operation, and its neutral element given the type's limits.
---@type table<string, {operation: string, neutral: fun(least: string, greatest: string): string}>
local FOLDS = {
  sum = {
    operation = "add",
    neutral = function()
      return "0"
    end,
  },
  prod = {
    operation = "mul",
    neutral = function()
      return "1"
    end,
  },
  min = {
    operation = "minimum",
    neutral = function(_, greatest)
      return greatest
    end,
  },
  max = {
    operation = "maximum",
    neutral = function(least)
      return least
    end,
  },
}

--- The fields of a generator that folds one array of `dtype`.
---@param name string
---@param fold string
---@param dtype string
---@return table
function folds.fields(name, fold, dtype)
  local facts = dtypes.facts(dtype)
  local fields = { name = name, inputs = facts.computed .. " x", type = dtype }
  if facts.is_complex then
    if fold == "min" or fold == "max" then options.fail("%s: dtype must be a real type, got %s", name, dtype) end
    fields.combine = fold == "sum" and "a + b" or "{a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}"
    fields.neutral = ("{%s, 0}"):format(FOLDS[fold].neutral("", ""))
  else
    fields.combine = operations.apply(FOLDS[fold].operation, facts.computed, { "a", "b" })
    fields.neutral = FOLDS[fold].neutral(dtypes.limits(dtype))
  end
  return fields
end

--- The array itself if it has the type already.
---@param a lunacl.Array
---@param dtype string
---@return lunacl.Array
function folds.as(a, dtype)
  return a.dtype == dtype and a or core.cast(a, dtype)
end

--- Returns a function that makes a generator at its first use for each list of arguments,
--- none of which may be nil.
---@generic G
---@param make fun(...): G
---@return fun(...): G
function folds.cached(make)
  local root = {}
  return function(...)
    local branch, names = root, { ... }
    for place = 1, #names do
      local name = names[place]
      branch[name] = branch[name] or {}
      branch = branch[name]
    end
    branch[root] = branch[root] or make(...)
    return branch[root]
  end
end

--- The type of a fold's result, by options that a generator has yet to check: their `dtype`, or else
--- the usual one, with as many digits as `out` has.
---@param caller string
---@param given any
---@param usual string
---@return string
function folds.result_dtype(caller, given, usual)
  if given == nil or type(given) == "number" then return usual end
  if type(given) ~= "table" then
    options.fail("%s: expected an axis or options, got %s", caller, core.describe(given))
  end
  if given.dtype then return options.check(caller, "dtype", given.dtype, "dtype") end
  local out = options.is_arrays(given.out) and dtypes.facts(given.out.dtype)
  local are_floats = out and out.is_scalar and out.kind > 1 and dtypes.facts(usual).kind > 1
  return out and are_floats and core.promote(usual, out.part) or usual
end

--- Raises unless `a` is an array of numbers or booleans.
---@param caller string
---@param a any
---@return lunacl.Array
function folds.check_scalars(caller, a)
  options.check(caller, "the first argument", a, "arrays")
  if not dtypes.facts(a.dtype).is_scalar then
    options.fail("%s: needs an array of numbers, got one of %s", caller, a.dtype)
  end
  return a
end

--- Raises unless `a` is an array whose elements have an order.
---@param caller string
---@param a any
---@return lunacl.Array
function folds.check_real(caller, a)
  if dtypes.facts(folds.check_scalars(caller, a).dtype).is_complex then
    options.fail("%s: needs real numbers, got %s; take :real(), :imag() or :abs()", caller, a.dtype)
  end
  return a
end

return folds
