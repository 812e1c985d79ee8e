--- Matrix products.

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

--- Whether CLBlast can read a batch of matrices where it lies: by rows or by columns.
---@param a lunacl.Array with three axes
---@return boolean
local function is_readable(a)
  local shape, strides, size = a.shape, a.strides, dtypes.facts(a.dtype).size
  local dense = (strides[3] == size or shape[3] == 1) and 3 or 2
  local other, last = 5 - dense, a.offset
  for axis, stride in ipairs(strides) do
    if stride < 0 or stride % size ~= 0 then return false end
    last = last + (shape[axis] - 1) * stride
  end
  return a.offset % size == 0
    and last // size < MOST_ELEMENTS
    and (strides[dense] == size or shape[dense] == 1)
    and (strides[other] >= shape[dense] * size or shape[other] == 1)
end

--- An operand with all its leading axes as one.
---@param a lunacl.Array
---@param batch integer[]
---@return lunacl.Array
local function as_batch(a, batch)
  local rows, columns = table.unpack(a.shape, a.ndim - 1)
  local whole = table.move({ rows, columns }, 1, 2, #batch + 1, { table.unpack(batch) })
  local flat = views.reshape(views.broadcast_to(a, whole), { shapes.size(batch), rows, columns })
  if flat.size > MOST_ELEMENTS then fail("matmul: shape %s has 2^31 elements or more", shapes.describe(whole)) end
  return is_readable(flat) and flat or flat:copy()
end

--- CLBlast adds an inner product's terms one by one, so its error grows with their number. Past
--- LONGEST_WHOLE terms, each call takes RUN of them. Up to MOST_RUNS calls add into one result,
--- and `sum` adds up those results.
local LONGEST_WHOLE, RUN, MOST_RUNS = 1024, 512, 32
local SECTION = RUN * MOST_RUNS

--- Adds the products of two batches of matrices to `total`, with at most SECTION inner terms.
---@param a lunacl.Array
---@param b lunacl.Array
---@param total lunacl.Array
local function add_product(a, b, total)
  local inner = a.shape[3]
  if inner <= LONGEST_WHOLE then return core.multiply(a, b, total) end
  for done = 0, inner - 1, RUN do
    local count = math.min(RUN, inner - done)
    core.multiply(views.stretch(a, 3, done, count), views.stretch(b, 2, done, count), total)
  end
end

--- The whole sections of one matrix of a batch, as a batch.
---@param a lunacl.Array
---@param place integer
---@param axis integer the inner one
---@return lunacl.Array
local function sections_of(a, place, axis)
  local shape, strides = a.shape, a.strides
  local offset = a.offset + (place - 1) * strides[1]
  shape[1], strides[1], shape[axis] = shape[axis] // SECTION, SECTION * strides[axis], SECTION
  return core.view(a, shape, strides, offset, a.dtype)
end

--- Adds each section's product to its own entry of `partials`. CLBlast takes one batch in a call,
--- so that is the longer of the two: the sections, or the user's matrices.
---@param a lunacl.Array
---@param b lunacl.Array
---@param partials lunacl.Array of shape {sections, matrices, rows, columns}
local function add_sections(a, b, partials)
  local inner = a.shape[3]
  local whole = inner // SECTION
  local batched = whole > #a and whole or 0
  for place = 1, batched > 0 and #a or 0 do
    add_product(sections_of(a, place, 3), sections_of(b, place, 2), partials[{ { 1, whole }, place }])
  end
  for section = batched + 1, #partials do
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

--- For integers, which CLBlast lacks, and for vectors, where one fused pass is as fast as memory.
---@param a lunacl.Array
---@param b lunacl.Array
---@param batch integer[]
---@return lunacl.Array
local function by_reduction(a, b, batch)
  if #batch > 5 then
    a, b = as_batch(a, batch), as_batch(b, batch)
  end
  return reduce.sum(views.unsqueeze(a, a.ndim + 1) * views.unsqueeze(b, b.ndim - 1), { axis = -2, dtype = a.dtype })
end

--- The matrix product, as NumPy's `matmul`: a vector is a row on the left and a column on the
--- right, and leading axes broadcast. Two vectors give a Lua value.
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@return any
function matmul.matmul(a, b)
  operands.check_scalars("matmul", a)
  if type(b) == "table" then b = operands.beside(a, b) end
  operands.check_scalars("matmul", options.check("matmul", "the second argument", b, "array"))
  local left, right = a.shape, b.shape
  if #left == 0 or #right == 0 or left[#left] ~= right[math.max(#right - 1, 1)] then
    fail(
      "matmul: shapes %s and %s do not fit: the rows of the first must be as long as the columns of the second",
      shapes.describe(left),
      shapes.describe(right)
    )
  end
  local dtype = core.promote(a.dtype, b.dtype)
    or fail("matmul: no type holds both %s and %s; convert one with :astype", a.dtype, b.dtype)
  local facts = dtypes.facts(dtype)
  local batch = shapes.broadcast("matmul", { table.unpack(left, 1, #left - 2) }, { table.unpack(right, 1, #right - 2) })
  local shape = { table.unpack(batch) }
  shape[#shape + 1] = left[#left - 1]
  shape[#shape + 1] = #right > 1 and right[#right] or nil
  a = operands.cast(#left == 1 and views.unsqueeze(a, 1) or a, facts.computed)
  b = operands.cast(#right == 1 and views.unsqueeze(b, 2) or b, facts.computed)
  local is_thin = a.shape[a.ndim - 1] == 1 or b.shape[b.ndim] == 1 or a.size == 0 or b.size == 0
  local product = ((is_thin or facts.kind == 1) and by_reduction or by_clblast)(a, b, batch)
  product = operands.cast(views.reshape(product, shape), dtype)
  if #shape == 0 then return product:item() end
  return product
end

return matmul
