--- The fragments of the built-in reductions and scans, and the generators made from them.

local dtypes = require "lunacl.dtypes"
local operations = require "lunacl.fuse.operations"
local options = require "lunacl.options"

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
---@param fold string
---@param dtype string
---@return table
function folds.fields(fold, dtype)
  return {
    inputs = dtype .. " x",
    type = dtype,
    combine = operations.apply(FOLDS[fold].operation, dtype, { "a", "b" }),
    neutral = FOLDS[fold].neutral(dtypes.limits(dtype)),
  }
end

--- Returns a function that makes a generator at its first use for each list of names.
---@generic G
---@param make fun(...: string): G
---@return fun(...: string): G
function folds.cached(make)
  local made = {}
  return function(...)
    local key = table.concat({ ... }, " ")
    made[key] = made[key] or make(...)
    return made[key]
  end
end

--- Raises unless `a` is an array of numbers or booleans.
---@param caller string
---@param a any
---@return lunacl.Array
function folds.check_scalars(caller, a)
  options.check(caller, "the first argument", a, "array")
  if not dtypes.facts(a.dtype).is_scalar then
    options.fail("%s: needs an array of numbers, got one of %s", caller, a.dtype)
  end
  return a
end

return folds
