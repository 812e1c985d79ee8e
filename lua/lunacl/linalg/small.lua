--- Factors and solves batches of small matrices on the device, with kernels/linalg/small.cl.
--- Each function takes and gives arrays of shape {matrices, rows, columns}, as those of linalg/lapack.lua do.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local extremes = require "lunacl.array.extremes"
local memoize = require "lunacl.base.memoize"
local reduce = require "lunacl.array.reduce"
local source_file = require("lunacl.codegen.source").file
local views = require "lunacl.array.views"

local small = {}

--- The longest side that the kernels take.
small.LONGEST_SIDE = 32

local DEFINITIONS = {
  lu = {
    inputs = "$ *matrices",
    outputs = "$ *factors, int *pivots",
    body = "factor_lu(matrices + i * SIDE * SIDE, factors + i * SIDE * SIDE, pivots + i * SIDE);",
  },
  solve = {
    inputs = "$ *factors, int *pivots, $ *given, long matrix, long column, long columns",
    outputs = "$ *results",
    body = [[
      const long first = matrix * SIDE * columns + column;
      solve_lu(factors + matrix * SIDE * SIDE, pivots + matrix * SIDE, given + first, columns, results + first);]],
  },
  cholesky = {
    inputs = "$ *matrices",
    outputs = "$ *factors, bool is_definite",
    body = "is_definite = factor_cholesky(matrices + i * SIDE * SIDE, factors + i * SIDE * SIDE);",
  },
}

local PREAMBLE = "#define SIDE %d\n#define IS_COMPLEX %d\ntypedef %s Real;\ntypedef %s Number;\n%s"

local kernel_for = memoize(function(name, dtype, side)
  local facts, definition = dtypes.facts(dtype), DEFINITIONS[name]
  local real = dtypes.facts(facts.part).ctype
  return elementwise {
    name = name,
    inputs = definition.inputs:gsub("%$", dtype),
    outputs = definition.outputs:gsub("%$", dtype),
    preamble = PREAMBLE:format(side, facts.is_complex and 1 or 0, real, facts.ctype, source_file "linalg/small.cl"),
    body = definition.body,
  }
end)

---@param a lunacl.Array
---@return lunacl.Array factors
---@return lunacl.Array pivots
function small.lu(a)
  local out = { core.empty(a.queue, a.shape, a.dtype), core.empty(a.queue, { #a, a.shape[2] }, "int32") }
  return kernel_for("lu", a.dtype, a.shape[2])(a, { shape = #a, out = out })
end

---@param factors lunacl.Array
---@param pivots lunacl.Array
---@param b lunacl.Array
---@return lunacl.Array
function small.solve(factors, pivots, b)
  local queue, side, columns = b.queue, b.shape[2], b.shape[3]
  local matrices, out = core.positions(queue, { #b, 1 }), core.empty(queue, b.shape, b.dtype)
  return kernel_for("solve", b.dtype, side)(
    factors,
    pivots,
    b,
    matrices,
    core.positions(queue, columns),
    columns,
    { out = out }
  )
end

---@param a lunacl.Array
---@return lunacl.Array factors
---@return integer? place that of the first matrix that is not positive definite
function small.cholesky(a)
  local out = { core.empty(a.queue, a.shape, a.dtype), core.empty(a.queue, #a, "bool") }
  local factors, is_definite = kernel_for("cholesky", a.dtype, a.shape[2])(a, { shape = #a, out = out })
  return factors, not reduce.all(is_definite) and extremes.argmin(views.flatten(is_definite)) or nil
end

return small
