--- Implements `qr`, `svd` and `eigh`, and `lstsq` and `pinv`, which are made of the SVD.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local diagonals = require "lunacl.array.diagonals"
local dtypes = require "lunacl.base.dtypes"
local extremes = require "lunacl.array.extremes"
local lapack = require "lunacl.linalg.lapack"
local matmul = require("lunacl.array.matmul").matmul
local matrices = require "lunacl.linalg.matrices"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local types = require "lunacl.array.types"
local views = require "lunacl.array.views"

local cast, fail, op, unflattened = operands.cast, options.fail, core.operations, matrices.unflattened
local decompositions = {}

--- Makes a result that has no elements, or only zeros.
---@param a lunacl.Array
---@param batch integer[]
---@param own integer[]
---@param dtype string
---@return lunacl.Array
local function zeros(a, batch, own, dtype)
  return create.zeros(shapes.joined(batch, own), { dtype = dtype, queue = a.queue })
end

--- LAPACK's iterations may never end on a NaN, or may print an error.
---@param caller string
---@param flat lunacl.Array
---@param batch integer[]
local function check_iterable(caller, flat, batch)
  lapack.check(caller, flat, true)
  local is_finite <close> = reduce.all(op.isfinite(flat), { 2, 3 })
  if not reduce.all(is_finite) then
    fail("%s: %s has a NaN or an infinity", caller, matrices.name(batch, extremes.argmin(is_finite)))
  end
end

--- Gives the reduced QR decomposition: for m by n, and k the lesser, Q is m by k and R is k by n.
---@param a lunacl.Array matrices in the last two axes
---@return lunacl.Array q with orthonormal columns
---@return lunacl.Array r upper triangular
function decompositions.qr(a)
  local checked, batch, rows, columns = matrices.check("qr", a)
  local dtype, least = matrices.dtype_for(checked), math.min(rows, columns)
  if checked.size == 0 then
    return zeros(checked, batch, { rows, least }, dtype), zeros(checked, batch, { least, columns }, dtype)
  end
  local flat <close> = matrices.flattened(checked, batch, dtype)
  lapack.check("qr", flat)
  local q, r = lapack.qr(flat)
  return unflattened(q, batch), unflattened(r, batch)
end

---@param caller string
---@param given any
---@param has_vectors boolean
---@return lunacl.Array u
---@return lunacl.Array s
---@return lunacl.Array vh
local function svd(caller, given, has_vectors)
  local a, batch, rows, columns = matrices.check(caller, given)
  local dtype, least = matrices.dtype_for(a), math.min(rows, columns)
  if a.size == 0 then
    local s = zeros(a, batch, { least }, dtypes.facts(dtype).part)
    return zeros(a, batch, { rows, least }, dtype), s, zeros(a, batch, { least, columns }, dtype)
  end
  local flat <close> = matrices.flattened(a, batch, dtype)
  check_iterable(caller, flat, batch)
  local u, s, vh, place = lapack.svd(flat, has_vectors)
  if place then fail("%s: the SVD of %s did not converge", caller, matrices.name(batch, place)) end
  return unflattened(u, batch), unflattened(s, batch), unflattened(vh, batch)
end

--- Gives the reduced singular value decomposition, `a = u diag(s) vh`.
---@param a lunacl.Array matrices in the last two axes
---@return lunacl.Array u
---@return lunacl.Array s from the greatest to the least
---@return lunacl.Array vh
function decompositions.svd(a)
  return svd("svd", a, true)
end

---@param caller string
---@param a lunacl.Array
---@return lunacl.Array
function decompositions.singular_values(caller, a)
  return (select(2, svd(caller, a, false)))
end

--- Gives the eigenvalues and eigenvectors of symmetric or Hermitian matrices. It reads only the lower triangle.
---@param a lunacl.Array square matrices in the last two axes
---@return lunacl.Array values in rising order
---@return lunacl.Array vectors as columns
function decompositions.eigh(a)
  local checked, batch, side = matrices.check("eigh", a, true)
  local dtype = matrices.dtype_for(checked)
  if checked.size == 0 then
    return zeros(checked, batch, { side }, dtypes.facts(dtype).part), zeros(checked, batch, { side, side }, dtype)
  end
  local flat <close> = diagonals.tril(matrices.flattened(checked, batch, dtype))
  check_iterable("eigh", flat, batch)
  local values, vectors, place = lapack.eigh(flat)
  if place then fail("eigh: the eigenvalues of %s did not converge", matrices.name(batch, place)) end
  return unflattened(values, batch), unflattened(vectors, batch)
end

---@param a lunacl.Array
---@return lunacl.Array
local function adjoint(a)
  local order = {}
  for axis = 1, a.ndim do
    order[axis] = axis < a.ndim - 1 and axis or 2 * a.ndim - 1 - axis
  end
  local view = views.transpose(a, order)
  return dtypes.facts(a.dtype).is_complex and op.conj(view) or view
end

--- The pseudo-inverse is `left` times `right`. As in NumPy, it is worked out in the widest floats.
---@param caller string
---@param a lunacl.Array
---@param dtype string
---@param given any
---@param least_cutoff number the least default for `rcond`
---@return {left: lunacl.Array, right: lunacl.Array, s: lunacl.Array, is_kept: lunacl.Array}
local function pseudo_inverse(caller, a, dtype, given, least_cutoff)
  local cutoff = options.read(caller, given, { rcond = "finite" }).rcond
  if cutoff and cutoff < 0 then fail("%s: rcond must be 0 or more, got %s", caller, cutoff) end
  local wide = core.promote(dtype, dtypes.widest_float(a.queue.device)) --[[@as string]]
  local epsilon, most = types.dtype(wide).epsilon, math.max(a.shape[a.ndim], a.shape[a.ndim - 1])
  -- With single precision, NumPy's bound would leave nothing of a tall matrix.
  cutoff = cutoff or math.max(epsilon * (epsilon > 1e-10 and math.sqrt(most) or most), least_cutoff)
  local u, s, vh = svd(caller, cast(a, wide), true)
  local is_kept = op.gt(s, views.stretch(s, s.ndim, 0, math.min(s.shape[s.ndim], 1)) * cutoff)
  return {
    left = adjoint(vh) * views.unsqueeze(op.where(is_kept, 1 / s, 0), -2),
    right = adjoint(u),
    s = s,
    is_kept = is_kept,
  }
end

--- Gives the Moore-Penrose pseudo-inverse.
---@param a lunacl.Array matrices in the last two axes
---@param given? lunacl.CutoffOptions
---@return lunacl.Array
function decompositions.pinv(a, given)
  a = matrices.check("pinv", a)
  local dtype = matrices.dtype_for(a)
  local inverse = pseudo_inverse("pinv", a, dtype, given, types.dtype(dtype).epsilon --[[@as number]])
  return cast(matmul(inverse.left, inverse.right), dtype):eval()
end

--- Gives the least x, of those that bring `a x` nearest to `b`.
---@param a lunacl.Array matrices in the last two axes
---@param b lunacl.Array|lunacl.List as for `solve`
---@param given? lunacl.CutoffOptions
---@return lunacl.Array x
---@return lunacl.Array residuals each column's sum of squares; empty unless `a` is tall and has full rank
---@return lunacl.Array rank
---@return lunacl.Array s the singular values
function decompositions.lstsq(a, b, given)
  local checked, _, rows, columns = matrices.check("lstsq", a)
  local right, batch, is_vector = matrices.right_side("lstsq", checked, b)
  local dtype = matrices.dtype_for(checked, right)
  local real, inverse = dtypes.facts(dtype).part, pseudo_inverse("lstsq", checked, dtype, given, 0)
  local x = matmul(inverse.left, matmul(inverse.right, cast(right, inverse.right.dtype))):eval()
  local residuals = rows > columns
      and reduce.all(inverse.is_kept)
      and reduce.sum(op.abs(matmul(cast(checked, x.dtype), x) - right) ^ 2, -2)
    or zeros(checked, batch, { 0 }, real)
  local rank = reduce.sum(inverse.is_kept, { axis = -1, dtype = "int32" })
  return core.eval(
    cast(is_vector and views.squeeze(x, -1) or x, dtype),
    cast(residuals, real),
    rank,
    cast(inverse.s, real)
  )
end

return decompositions
