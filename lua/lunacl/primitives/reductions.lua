--- Defines the built-in operators for generators: sum, product, minimum and maximum. The scans made here
--- do not cast or check their input; array/accumulate.lua does that.

local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local scan = require("lunacl.generators.scan").with_options

local reductions = {}

local SCAN_OPTIONS = { axis = "integer", exclusive = "boolean", dtype = "dtype", out = "arrays" }

---@class lunacl.ReduceOperator
---@field elementwise string the elementwise operation that combines two real values
---@field complex? string OpenCL C that combines the complex values `a` and `b`, if they can be
---@field neutral? string the neutral element, unless it is a limit of the dtype

---@type table<string, lunacl.ReduceOperator>
local OPERATORS = {
  sum = { elementwise = "add", complex = "a + b", neutral = "0" },
  prod = { elementwise = "mul", complex = "{a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}", neutral = "1" },
  min = { elementwise = "minimum" },
  max = { elementwise = "maximum" },
}

--- Returns the definition of a reduction or a scan of one array, for a generator to build.
---@param name string the name in errors and profiles
---@param op string "sum", "prod", "min" or "max"
---@param dtype string
---@return table
function reductions.fields(name, op, dtype)
  local facts, operator = dtypes.facts(dtype), OPERATORS[op]
  local fields = { name = name, inputs = facts.computed .. " x", type = dtype }
  if facts.is_complex then
    if not operator.complex then options.fail("%s: dtype must be a real type, got %s", name, dtype) end
    fields.combine = operator.complex
    fields.neutral = ("{%s, 0}"):format(operator.neutral)
  else
    fields.combine = operations.apply(operator.elementwise, facts.computed, { "a", "b" })
    local least, greatest = dtypes.limits(dtype)
    fields.neutral = operator.neutral or (op == "min" and greatest or least)
  end
  return fields
end

--- Returns the function that scans an array of `dtype`.
---@type fun(op: string, dtype: string): fun(a: lunacl.Array, given?: lunacl.ScanOptions): lunacl.Array
reductions.scan = memoize(function(op, dtype)
  return scan(options.merge(reductions.fields("cum" .. op, op, dtype), { commutative = true }), SCAN_OPTIONS)
end)

return reductions
