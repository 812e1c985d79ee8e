--- Diagonals and triangles of matrices. Diagonal k is k columns to the right of the main one.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local device = require "lunacl.runtime.device"
local join = require "lunacl.array.join"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"

local check, fail, op = options.check, options.fail, core.operations
local diagonals = {}

--- Gives the number of the diagonal that each element of a matrix lies on.
---@param queue lunacl.Queue
---@param rows integer
---@param columns integer
---@return lunacl.Array
local function numbers(queue, rows, columns)
  local dtype = math.max(rows, columns) < 1 << 31 and "int32" or "int64"
  return core.cast(core.positions(queue, columns), dtype) - core.cast(core.positions(queue, { rows, 1 }), dtype)
end

--- Keeps the elements where a mask is true, and has zeros elsewhere.
---@param mask lunacl.Array
---@param a lunacl.Array
---@return lunacl.Array
local function only_where(mask, a)
  return op.where(mask, a, false)
end

--- Creates a matrix with ones on its diagonal.
---@param rows integer
---@param columns? integer|lunacl.Typed as many as the rows by default
---@param given? lunacl.Typed
---@return lunacl.Array
function diagonals.eye(rows, columns, given)
  if type(columns) ~= "number" and given == nil then
    columns, given = nil, columns
  end
  local dtype, queue = create.typed("eye", given)
  rows = check("eye", "the number of rows", rows, "count")
  columns = check("eye", "the number of columns", columns == nil and rows or columns, "count")
  core.check_shape { rows, columns }
  return core.cast(op.eq(numbers(queue or device.current(), rows, columns), 0), dtype or "float32")
end

---@param name string
---@param is_kept fun(numbers: lunacl.Array, k: integer): lunacl.Array
---@param a lunacl.Array
---@param k any
---@return lunacl.Array
local function triangle(name, is_kept, a, k)
  local shape = operands.check_scalars(name, check(name, "the first argument", a, "array")).shape
  if #shape == 0 then fail("%s: needs a matrix, got an array with no axes", name) end
  local columns = shape[#shape]
  k = check(name, "the diagonal", k == nil and 0 or k, "integer")
  return only_where(is_kept(numbers(a.queue, shape[#shape - 1] or columns, columns), k), a)
end

--- Keeps the lower triangle of each matrix in the last two axes, up to diagonal k. The rest is 0.
---@param a lunacl.Array
---@param k? integer 0 by default
---@return lunacl.Array
function diagonals.tril(a, k)
  return triangle("tril", op.le, a, k)
end

--- Keeps the upper triangle of each matrix in the last two axes, from diagonal k. The rest is 0.
---@param a lunacl.Array
---@param k? integer 0 by default
---@return lunacl.Array
function diagonals.triu(a, k)
  return triangle("triu", op.ge, a, k)
end

---@param name string
---@param a lunacl.Array
---@param k any
---@param axes any
---@return lunacl.Array
local function view_diagonal(name, a, k, axes)
  local extents, steps = check(name, "the first argument", a, "array").shape, a.strides
  if #extents < 2 then fail("%s: needs a matrix, got shape %s", name, shapes.describe(extents)) end
  local pair, is_taken = shapes.axis_list(name, axes or { 1, 2 }, #extents)
  if #pair ~= 2 then fail("%s: a matrix has 2 axes, got %d", name, #pair) end
  k = check(name, "the diagonal", k == nil and 0 or k, "integer")
  local down, across, shape, strides = pair[1], pair[2], {}, {}
  for place, axis in ipairs((shapes.split(extents, is_taken))) do
    shape[place], strides[place] = extents[axis], steps[axis]
  end
  local row, column = -math.max(math.min(k, 0), -extents[down]), math.max(k, 0)
  table.insert(shape, math.max(math.min(extents[down] - row, extents[across] - column), 0))
  table.insert(strides, steps[down] + steps[across])
  local skipped = shapes.size(shape) > 0 and row * steps[down] + column * steps[across] or 0
  return core.view(a, shape, strides, a.offset + skipped, a.dtype)
end

--- Views a diagonal, which becomes the last axis. As in NumPy, the matrices are in the first two axes by default.
---@param a lunacl.Array
---@param k? integer|{axes: integer[]?} 0 by default
---@param given? lunacl.DiagonalOptions
---@return lunacl.Array view
function diagonals.diagonal(a, k, given)
  if type(k) == "table" and given == nil then
    k, given = nil, k
  end
  return view_diagonal("diagonal", a, k, options.read("diagonal", given, { axes = "list" }).axes)
end

--- Makes a matrix with a vector on its diagonal, or else copies the diagonal of a matrix.
---@param a lunacl.Array
---@param k? integer 0 by default
---@return lunacl.Array
function diagonals.diag(a, k)
  if check("diag", "the first argument", a, "array").ndim == 2 then
    local diagonal <close> = view_diagonal("diag", a, k)
    return diagonal:copy()
  end
  if a.ndim ~= 1 then fail("diag: needs a vector or a matrix, got shape %s", shapes.describe(a.shape)) end
  k = check("diag", "the diagonal", k == nil and 0 or k, "integer")
  if math.abs(k + 0.0) >= 2 ^ 31 then fail("diag: diagonal %d is too far from the main one", k) end
  operands.check_scalars("diag", a)
  local row = k == 0 and a or join.pad(a, { math.max(k, 0), math.max(-k, 0) })
  return only_where(op.eq(numbers(a.queue, #row, #row), k), row)
end

--- Sums the main diagonal. One matrix gives a Lua value. By default, the matrices are in the first two axes.
---@param a lunacl.Array
---@param given? lunacl.TraceOptions
---@return any
function diagonals.trace(a, given)
  local opts = options.read("trace", given, { axes = "list", dtype = "dtype" })
  local diagonal <close> = view_diagonal("trace", operands.check_scalars("trace", a), 0, opts.axes)
  return reduce.sum(diagonal, { axis = diagonal.ndim > 1 and -1 or nil, dtype = opts.dtype })
end

return diagonals
