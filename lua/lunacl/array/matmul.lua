--- Multiplies matrices, with CLBlast or with a fused reduction.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local fail = options.fail
local matmul = {}

--- CLBlast indexes with 32 bits.
local MOST_ELEMENTS = (1 << 31) - 1

--- Whether CLBlast can read a batch of matrices without a copy, in row-major or column-major order.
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

--- CLBlast adds the terms of an inner product one by one, so its rounding error grows with their number.
--- An inner axis longer than LONGEST_UNSPLIT is therefore cut into runs of RUN terms, one for each call.
--- The runs of a section accumulate into one partial result, and `sum` adds up the sections.
local LONGEST_UNSPLIT, RUN, RUNS_PER_SECTION = 1024, 512, 32
local SECTION = RUN * RUNS_PER_SECTION

--- Adds the products of two batches of matrices to `total`, with at most SECTION inner terms.
---@param a lunacl.Array
---@param b lunacl.Array
---@param total lunacl.Array
local function add_product(a, b, total)
  local inner = a.shape[3]
  if inner <= LONGEST_UNSPLIT then return core.multiply(a, b, total) end
  for done = 0, inner - 1, RUN do
    local count = math.min(RUN, inner - done)
    core.multiply(views.stretch(a, 3, done, count), views.stretch(b, 2, done, count), total)
  end
end

--- Views the full sections of one matrix in a batch as a batch of their own.
---@param a lunacl.Array
---@param index integer
---@param axis integer the inner one
---@return lunacl.Array
local function sections_of(a, index, axis)
  local shape, strides = a.shape, a.strides
  local offset = a.offset + (index - 1) * strides[1]
  shape[1], strides[1], shape[axis] = shape[axis] // SECTION, SECTION * strides[axis], SECTION
  return core.view(a, shape, strides, offset, a.dtype)
end

--- Adds each section's product to its own entry of `partials`. A CLBlast call has only one batch axis,
--- so it batches over the sections or over the user's matrices, whichever are more.
---@param a lunacl.Array
---@param b lunacl.Array
---@param partials lunacl.Array of shape {sections, matrices, rows, columns}
local function add_sections(a, b, partials)
  local inner = a.shape[3]
  local full_sections, first_unbatched = inner // SECTION, 1
  if full_sections > #a then
    for index = 1, #a do
      add_product(sections_of(a, index, 3), sections_of(b, index, 2), partials[{ { 1, full_sections }, index }])
    end
    first_unbatched = full_sections + 1
  end
  for section = first_unbatched, #partials do
    local done = (section - 1) * SECTION
    local count = math.min(SECTION, inner - done)
    add_product(views.stretch(a, 3, done, count), views.stretch(b, 2, done, count), partials[section])
  end
end

---@param a lunacl.Array
---@param b lunacl.Array
---@param batch integer[]
---@return lunacl.Array
local function by_clblast(a, b, batch)
  a, b = as_batch(a, batch), as_batch(b, batch)
  local sections = shapes.pieces(a.shape[3], SECTION)
  local shape = { sections, #a, a.shape[2], b.shape[3] }
  if shapes.size(shape) > MOST_ELEMENTS then fail "matmul: the result would have 2^31 elements or more" end
  local partials <close> = create.zeros(shape, { dtype = a.dtype, queue = a.queue })
  add_sections(a, b, partials)
  return sections == 1 and partials[1] or reduce.sum(partials, 1)
end

--- Multiplies integers, which CLBlast lacks, and vectors, for which one fused pass runs at memory speed.
---@param a lunacl.Array
---@param b lunacl.Array
---@param batch integer[]
---@return lunacl.Array
local function by_reduction(a, b, batch)
  -- The products need three axes besides the batch, and an array has at most eight.
  if #batch > 5 then
    a, b = as_batch(a, batch), as_batch(b, batch)
  end
  return reduce.sum(views.unsqueeze(a, a.ndim + 1) * views.unsqueeze(b, b.ndim - 1), { axis = -2, dtype = a.dtype })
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
  local batch = shapes.broadcast("matmul", { table.unpack(left, 1, #left - 2) }, { table.unpack(right, 1, #right - 2) })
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
  operands.check_scalars("matmul", a)
  if type(b) == "table" then b = operands.beside(a, b) end
  operands.check_scalars("matmul", options.check("matmul", "the second argument", b, "array"))
  local batch, shape = product_shape(a.shape, b.shape)
  local dtype = core.promote(a.dtype, b.dtype)
    or fail("matmul: no type holds both %s and %s; convert one with :astype", a.dtype, b.dtype)
  local facts = dtypes.facts(dtype)
  a = operands.cast(a.ndim == 1 and views.unsqueeze(a, 1) or a, facts.computed)
  b = operands.cast(b.ndim == 1 and views.unsqueeze(b, 2) or b, facts.computed)
  local is_thin = a.shape[a.ndim - 1] == 1 or b.shape[b.ndim] == 1 or a.size == 0 or b.size == 0
  local multiply = (is_thin or not facts.is_inexact) and by_reduction or by_clblast
  local product = multiply(a, b, batch)
  product = operands.cast(views.reshape(product, shape), dtype)
  if #shape == 0 then return product:item() end
  return product
end

return matmul
