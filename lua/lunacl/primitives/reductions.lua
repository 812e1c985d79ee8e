--- The fragments of the built-in reductions and scans, and the generators made from them.

local dtypes = require "lunacl.base.dtypes"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"

local reductions = {}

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
function reductions.fields(name, fold, dtype)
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

return reductions
