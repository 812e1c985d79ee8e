--- Checks the operands of linear algebra, and sees their leading axes as one batch.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local fail = options.fail
local matrices = {}

--- Returns the dtype to work in, which is also that of the results.
---@param a lunacl.Array
---@param b? lunacl.Array
---@return string
function matrices.dtype_for(a, b)
  local function of(x)
    return dtypes.facts(dtypes.for_fractions(x.dtype)).computed
  end
  return core.promote(of(a), of(b or a)) --[[@as string]]
end

--- Checks an array of matrices, or makes one of a list.
---@param caller string
---@param a any
---@param is_square? boolean
---@return lunacl.Array
---@return integer[] batch the leading axes
---@return integer rows
---@return integer columns
function matrices.check(caller, a, is_square)
  if type(a) == "table" then a = create.array(a) end
  local shape = operands.check_scalars(caller, options.check(caller, "the first argument", a, "array")).shape
  if #shape < 2 or is_square and shape[#shape] ~= shape[#shape - 1] then
    local kind = is_square and "a square matrix" or "a matrix"
    fail("%s: needs %s in the last two axes, got shape %s", caller, kind, shapes.describe(shape))
  end
  return a, { table.unpack(shape, 1, #shape - 2) }, shape[#shape - 1], shape[#shape]
end

--- Broadcasts the leading axes to `batch`, and merges them into one.
---@param a lunacl.Array
---@param batch integer[]
---@param dtype string
---@param own_axes? integer how many axes are not leading; 2 by default
---@return lunacl.Array
function matrices.flattened(a, batch, dtype, own_axes)
  local own = { table.unpack(a.shape, a.ndim + 1 - (own_axes or 2)) }
  local keep <close> = operands.temporaries()
  local spread = keep(core.broadcast_view(keep(operands.cast(a, dtype), a), shapes.joined(batch, own)))
  return views.reshape(spread, shapes.joined({ shapes.size(batch) }, own))
end

--- Gives a result its leading axes again.
---@param a lunacl.Array it is released
---@param batch integer[]
---@return lunacl.Array
function matrices.unflattened(a, batch)
  local _ <close> = a
  return views.reshape(a, shapes.joined(batch, { table.unpack(a.shape, 2) }))
end

--- Names one matrix of a batch in an error.
---@param batch integer[]
---@param place integer
---@return string
function matrices.name(batch, place)
  local index, rest = {}, place - 1
  for axis = #batch, 1, -1 do
    index[axis], rest = rest % batch[axis] + 1, rest // batch[axis]
  end
  return #batch == 0 and "the matrix" or "the matrix at " .. shapes.describe(index)
end

--- Reads the right-hand side of a system. A vector, or one for each matrix, becomes a column.
---@param caller string
---@param a lunacl.Array
---@param b any
---@return lunacl.Array columns
---@return integer[] batch of both
---@return boolean is_vector
function matrices.right_side(caller, a, b)
  if type(b) == "table" then b = operands.beside(a, b, matrices.dtype_for(a)) end
  local left, right = a.shape, operands.second(caller, a, b).shape
  core.check_use(b, a.queue)
  local batch = { table.unpack(left, 1, #left - 2) }
  local both = right[#right - 1] == left[#left - 1] and core.broadcast(batch, { table.unpack(right, 1, #right - 2) })
  if both then return b, both, false end
  if not shapes.equal(right, { left[#left - 1] }) and not shapes.equal(right, { table.unpack(left, 1, #left - 1) }) then
    fail("%s: shape %s is no right-hand side for shape %s", caller, shapes.describe(right), shapes.describe(left))
  end
  return views.unsqueeze(b, -1), batch, true
end

return matrices
