--- Multiplies matrices: by a fused reduction, by our own tiled kernels, or with a library.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local gemm = require "lunacl.array.gemm"
local join = require "lunacl.array.join"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local products = require "lunacl.primitives.products"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"
local views = require "lunacl.array.views"

local fail = options.fail
local matmul = {}

--- The libraries and the tiled kernels index with 32 bits.
local MOST_ELEMENTS = (1 << 31) - 1

--- Whether a library can read a batch of matrices without a copy, in row-major or column-major order.
---@param a lunacl.Array with three axes
---@return boolean
local function is_readable(a)
  local shape, strides, size = a.shape, a.strides, dtypes.facts(a.dtype).size
  local last_offset = a.offset
  for axis, stride in ipairs(strides) do
    if stride < 0 or stride % size ~= 0 then return false end
    last_offset = last_offset + (shape[axis] - 1) * stride
  end
  local is_row_major = strides[3] == size or shape[3] == 1
  local dense, leading = is_row_major and 3 or 2, is_row_major and 2 or 3
  return a.offset % size == 0
    and last_offset // size < MOST_ELEMENTS
    and (strides[dense] == size or shape[dense] == 1)
    and (strides[leading] >= shape[dense] * size or shape[leading] == 1)
end

--- Broadcasts an operand's leading axes to `batch`, and merges them into one axis.
---@param a lunacl.Array
---@param batch integer[]
---@return lunacl.Array
local function as_batch(a, batch)
  local rows, columns = table.unpack(a.shape, a.ndim - 1)
  local whole = { table.unpack(batch) }
  whole[#batch + 1], whole[#batch + 2] = rows, columns
  local flat = views.reshape(views.broadcast_to(a, whole), { shapes.size(batch), rows, columns })
  if flat.size > MOST_ELEMENTS then fail("matmul: shape %s has 2^31 elements or more", shapes.describe(whole)) end
  return is_readable(flat) and flat or flat:copy()
end

--- One fused reduction needs no memory of its own, and reads each operand from cache.
---@param a lunacl.Array
---@param b lunacl.Array
---@param batch integer[]
---@return lunacl.Array
local function by_reduction(a, b, batch)
  -- The products need three axes besides the batch.
  if #batch > shapes.MAX_AXES - 3 then
    a, b = as_batch(a, batch), as_batch(b, batch)
  end
  return reduce.sum(views.unsqueeze(a, a.ndim + 1) * views.unsqueeze(b, b.ndim - 1), { axis = -2, dtype = a.dtype })
end

--- Whether a product uses each element so few times that tiles would gain nothing.
---@param rows integer
---@param inner integer
---@param columns integer
---@param settings lunacl.Settings
---@return boolean
local function is_thin(rows, inner, columns, settings)
  return rows == 1 or columns == 1 or inner <= settings.thin_inner or rows * columns <= settings.thin_result
end

---@param partials lunacl.Array it is released
---@return lunacl.Array
local function sum_sections(partials)
  local _ <close> = partials
  return #partials == 1 and partials[1] or reduce.sum(partials, { axis = 1, dtype = partials.dtype })
end

--- Our own kernels take real numbers of 32 or 64 bits.
---@param a lunacl.Array
---@param b lunacl.Array
---@param batch integer[]
---@return lunacl.Array
local function by_tiles(a, b, batch)
  local facts, op = dtypes.facts(a.dtype), core.operations
  local function multiply(left, right)
    return sum_sections(products.multiply(as_batch(left, batch), as_batch(right, batch)))
  end
  if not facts.is_complex then
    local dtype = facts.size < 4 and "int32" or a.dtype
    return multiply(operands.cast(a, dtype), operands.cast(b, dtype))
  end
  local p, q, r, s = core.eval(op.real(a), op.imag(a), op.real(b), op.imag(b))
  local parts = join.stack({ multiply(p, r) - multiply(q, s), multiply(p, s) + multiply(q, r) }, 4)
  return views.view(parts, a.dtype)
end

--- Chooses how to multiply, by the shapes and by what the device and the system have.
---@param a lunacl.Array with two axes or more
---@param b lunacl.Array of the same dtype
---@param batch integer[]
---@return lunacl.Array
local function multiply(a, b, batch)
  local rows, inner = table.unpack(a.shape, a.ndim - 1)
  local columns, count, facts = b.shape[b.ndim], shapes.size(batch), dtypes.facts(a.dtype)
  local settings = tuning.settings(a.queue, "matmul")
  local largest = count * math.max(rows * inner, inner * columns, rows * columns * shapes.pieces(inner, gemm.SECTION))
  local is_addressable = count * rows * columns > 0 and largest <= MOST_ELEMENTS
  if not settings or not is_addressable or a.dtype == "bool" or is_thin(rows, inner, columns, settings) then
    return by_reduction(a, b, batch)
  end
  -- Our own kernels would make four products of a complex one.
  local side = math.min(rows, inner, columns) * (facts.is_complex and 4 or 1)
  if facts.is_inexact and side >= settings.least_library_side then
    local left, right = as_batch(a, batch), as_batch(b, batch)
    if core.can_multiply(left, right, settings.library) then
      return sum_sections(gemm.multiply(left, right, settings.library))
    end
  end
  return by_tiles(a, b, batch)
end

--- Checks the shapes of the operands, and returns those of their batch and of their product.
---@param left integer[]
---@param right integer[]
---@return integer[] batch
---@return integer[] shape
local function product_shape(left, right)
  if #left == 0 or #right == 0 or left[#left] ~= right[math.max(#right - 1, 1)] then
    fail(
      "matmul: shapes %s and %s do not fit: the rows of the first must be as long as the columns of the second",
      shapes.describe(left),
      shapes.describe(right)
    )
  end
  local batch = core.broadcast({ table.unpack(left, 1, #left - 2) }, { table.unpack(right, 1, #right - 2) })
    or fail(
      "matmul: the leading axes of shapes %s and %s do not broadcast",
      shapes.describe(left),
      shapes.describe(right)
    )
  local shape = { table.unpack(batch) }
  if #left > 1 then shape[#shape + 1] = left[#left - 1] end
  if #right > 1 then shape[#shape + 1] = right[#right] end
  return batch, shape
end

--- Multiplies matrices as NumPy's `matmul` does: a vector is a row on the left and a column on the
--- right, and leading axes broadcast. Two vectors give a Lua value.
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@return any
function matmul.matmul(a, b)
  b = operands.second("matmul", a, b)
  local batch, shape = product_shape(a.shape, b.shape)
  local dtype = core.promote(a.dtype, b.dtype)
    or fail("matmul: no type holds both %s and %s; convert one with :astype", a.dtype, b.dtype)
  local facts = dtypes.facts(dtype)
  local has_matrix = a.ndim > 1 or b.ndim > 1
  local function as_matrix(factor, axis)
    if factor.ndim > 1 then return operands.cast(factor, facts.computed) end
    -- A vector is read once for each row of a matrix, so it is worth closing its gaps.
    return operands.cast(
      views.unsqueeze(has_matrix and not factor.contiguous and factor:copy() or factor, axis),
      facts.computed
    )
  end
  a, b = as_matrix(a, 1), as_matrix(b, 2)
  core.check_use(b, a.queue)
  local product = multiply(a, b, batch)
  product = operands.cast(views.reshape(product, shape), dtype)
  if #shape == 0 then return product:item() end
  return product
end

return matmul
