--- Implements `solve`, `inv`, `det`, `slogdet` and `cholesky`. Small matrices stay on the device.

local core = require "lunacl.core"
local diagonals = require "lunacl.array.diagonals"
local dtypes = require "lunacl.base.dtypes"
local extremes = require "lunacl.array.extremes"
local lapack = require "lunacl.linalg.lapack"
local matrices = require "lunacl.linalg.matrices"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local parts = require "lunacl.base.parts"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local small = require "lunacl.linalg.small"
local tuning = require "lunacl.launch.tuning"
local types = require "lunacl.array.types"
local views = require "lunacl.array.views"

local fail, op = options.fail, core.operations
local systems = {}

--- Chooses between our kernels and LAPACK.
---@param caller string
---@param a lunacl.Array with three axes
---@return table method linalg/small.lua or linalg/lapack.lua
local function method_for(caller, a)
  local side = a.shape[2]
  if side <= tuning.settings(a.queue, "linalg").small_side then return small end
  if side <= small.LONGEST_SIDE and parts.problem "lapack" then return small end
  lapack.check(caller, a)
  return lapack
end

---@param factors lunacl.Array
---@return lunacl.Array
local function diagonals_of(factors)
  return diagonals.diagonal(factors, { axes = { 2, 3 } })
end

--- A pivot is what remains of an element after some products are subtracted. If it is no greater than their
--- rounding error, it may as well be 0. Unlike a condition number, this does not depend on the rows' scales.
---@param caller string
---@param factors lunacl.Array
---@param batch integer[]
local function check_pivots(caller, factors, batch)
  local keep <close> = operands.temporaries()
  local lower, upper = keep(diagonals.tril(keep(op.abs(factors)), -1)), keep(views.transpose(factors, { 1, 3, 2 }))
  local products = keep(keep(lower * types.dtype(lower.dtype).epsilon) * keep(op.abs(upper)))
  local noise, pivots = keep(reduce.sum(products, 3)), keep(op.abs(keep(diagonals_of(factors))))
  local is_lost = keep(keep(op.le(pivots, noise)) & keep(op.isfinite(pivots)))
  if not reduce.any(is_lost) then return end
  fail(
    "%s: %s is singular, as far as %s can tell",
    caller,
    matrices.name(batch, extremes.argmax(reduce.any(is_lost, 2))),
    factors.dtype
  )
end

---@param caller string
---@param a lunacl.Array
---@param b lunacl.Array of matrices
---@param batch integer[] of both
---@return lunacl.Array
local function solve(caller, a, b, batch)
  local keep <close>, dtype, own =
    operands.temporaries(), matrices.dtype_for(a, b), { table.unpack(a.shape, 1, a.ndim - 2) }
  local right = keep(matrices.flattened(b, batch, dtype))
  if right.size == 0 then return matrices.unflattened(right:copy(), batch) end
  local left = keep(matrices.flattened(a, own, dtype))
  local method = method_for(caller, left)
  local factors, pivots = method.lu(left)
  check_pivots(caller, keep(factors), own)
  if #left == 1 and #right > 1 then
    -- One matrix serves all, so their columns make one system.
    local order = { 2, 1, 3 }
    local columns = keep(views.reshape(keep(views.transpose(right, order)), { 1, right.shape[2], -1 }))
    local x = keep(views.reshape(keep(method.solve(factors, keep(pivots), columns)), { right.shape[2], #right, -1 }))
    return matrices.unflattened(keep(views.transpose(x, order)):copy(), batch)
  elseif #left < #right then
    factors = keep(matrices.flattened(matrices.unflattened(factors, own), batch, dtype))
    pivots = matrices.flattened(matrices.unflattened(pivots, own), batch, "int32", 1)
  end
  return matrices.unflattened(method.solve(factors, keep(pivots), right), batch)
end

--- Solves `a x = b`. A singular matrix is an error.
---@param a lunacl.Array square matrices in the last two axes
---@param b lunacl.Array|lunacl.List matrices whose leading axes broadcast, or else a vector, or one for each matrix
---@return lunacl.Array x with the form of `b`
function systems.solve(a, b)
  a = matrices.check("solve", a, true)
  local columns, batch, is_vector = matrices.right_side("solve", a, b)
  local x = solve("solve", a, columns, batch)
  return is_vector and views.squeeze(x, -1) or x
end

--- Inverts matrices. A singular one is an error.
---@param a lunacl.Array square matrices in the last two axes
---@return lunacl.Array
function systems.inv(a)
  local checked, batch, side = matrices.check("inv", a, true)
  local identity <close> = diagonals.eye(side, { dtype = matrices.dtype_for(checked), queue = checked.queue })
  return solve("inv", checked, identity, batch)
end

--- Gives numbers whose product along the second axis is each matrix's determinant.
---@param caller string
---@param given any
---@return lunacl.Array terms
---@return integer[] batch
local function terms_of_determinant(caller, given)
  local a, batch, side = matrices.check(caller, given, true)
  local keep <close>, dtype = operands.temporaries(), matrices.dtype_for(a)
  if a.size == 0 then return core.empty(a.queue, { shapes.size(batch), side }, dtype), batch end
  local flat = keep(matrices.flattened(a, batch, dtype))
  local factors, pivots = method_for(caller, flat).lu(flat)
  local diagonal = keep(diagonals_of(keep(factors)))
  return op.where(op.eq(keep(pivots), core.positions(a.queue, side) + 1), diagonal, -diagonal), batch
end

---@param terms lunacl.Array
---@return lunacl.Array sign
---@return lunacl.Array logarithm
local function sign_and_logarithm(terms)
  local sizes = op.abs(terms)
  local signs = dtypes.facts(terms.dtype).is_complex and op.where(op.eq(sizes, 0), 0, terms / sizes) or op.sign(terms)
  return reduce.prod(signs, 2) + 0, reduce.sum(op.log(sizes), 2)
end

--- Gives each matrix's determinant. That of one matrix is an array with no axes.
---@param a lunacl.Array square matrices in the last two axes
---@return lunacl.Array
function systems.det(a)
  local terms <close>, batch = terms_of_determinant("det", a)
  local plain, sign, logarithm = reduce.prod(terms, 2), sign_and_logarithm(terms)
  -- A partial product can leave the range of floats even if the whole does not.
  local is_in_range = op.isfinite(plain) & op.ge(op.abs(plain), 1 / types.dtype(terms.dtype).max * 4)
  return matrices.unflattened(op.where(is_in_range, plain, sign * op.exp(logarithm)):eval(), batch)
end

--- Gives each determinant as its sign and the logarithm of its magnitude, which cannot overflow.
---@param a lunacl.Array square matrices in the last two axes
---@return lunacl.Array sign 0 for a singular matrix
---@return lunacl.Array logarithm
function systems.slogdet(a)
  local terms <close>, batch = terms_of_determinant("slogdet", a)
  local sign, logarithm = core.eval(sign_and_logarithm(terms))
  return matrices.unflattened(sign, batch), matrices.unflattened(logarithm, batch)
end

--- Gives the lower triangular L of `a = L L*`. It reads only the lower triangle of `a`. A matrix that is not
--- positive definite is an error.
---@param a lunacl.Array square matrices in the last two axes
---@return lunacl.Array
function systems.cholesky(a)
  local checked, batch = matrices.check("cholesky", a, true)
  local flat <close> = matrices.flattened(checked, batch, matrices.dtype_for(checked))
  if flat.size == 0 then return matrices.unflattened(flat:copy(), batch) end
  local factors, place = method_for("cholesky", flat).cholesky(flat)
  if place then fail("cholesky: %s is not positive definite", matrices.name(batch, place)) end
  return matrices.unflattened(factors, batch)
end

return systems
