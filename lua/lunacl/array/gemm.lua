--- Multiplies batches of matrices with a library: "blas" on a CPU, or "clblast".

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local gemm = {}

--- CLBlast adds the terms of an inner product one by one, so its rounding error grows with their number.
--- An inner axis longer than LONGEST_UNSPLIT is therefore cut into runs of RUN terms, one for each call.
--- The runs of a section accumulate into one partial result, and `sum` adds up the sections.
--- BLAS goes in runs of its own.
local LONGEST_UNSPLIT, RUN, RUNS_PER_SECTION = 1024, 512, 32
local SECTION = RUN * RUNS_PER_SECTION

gemm.SECTION = SECTION

--- Adds the products of two batches of matrices to `total`, with at most SECTION inner terms.
---@param a lunacl.Array
---@param b lunacl.Array
---@param total lunacl.Array
---@param library string
local function add_product(a, b, total, library)
  local inner = a.shape[3]
  if inner <= LONGEST_UNSPLIT or library == "blas" then return core.multiply(a, b, library, total) end
  for done = 0, inner - 1, RUN do
    local count = math.min(RUN, inner - done)
    core.multiply(views.stretch(a, 3, done, count), views.stretch(b, 2, done, count), library, total)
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

--- Adds each section's product to its own entry of `partials`. A call has only one batch axis,
--- so it batches over the sections or over the user's matrices, whichever are more.
---@param a lunacl.Array
---@param b lunacl.Array
---@param partials lunacl.Array of shape {sections, matrices, rows, columns}
---@param library string
local function add_sections(a, b, partials, library)
  local inner = a.shape[3]
  local full_sections, first_unbatched = inner // SECTION, 1
  if full_sections > #a then
    for index = 1, #a do
      add_product(
        sections_of(a, index, 3),
        sections_of(b, index, 2),
        partials[{ { 1, full_sections }, index }],
        library
      )
    end
    first_unbatched = full_sections + 1
  end
  for section = first_unbatched, #partials do
    local done = (section - 1) * SECTION
    local count = math.min(SECTION, inner - done)
    add_product(views.stretch(a, 3, done, count), views.stretch(b, 2, done, count), partials[section], library)
  end
end

---@param a lunacl.Array
---@param b lunacl.Array
---@param library string
---@return lunacl.Array partials which are still to be summed along their first axis
function gemm.multiply(a, b, library)
  local shape = { shapes.pieces(a.shape[3], SECTION), #a, a.shape[2], b.shape[3] }
  local partials = (library == "blas" and create.empty or create.zeros)(shape, { dtype = a.dtype, queue = a.queue })
  add_sections(a, b, partials, library)
  return partials
end

return gemm
