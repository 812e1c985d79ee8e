--- Factors batches of matrices with LAPACK, on the host. It works on mapped memory, so on a CPU device
--- nothing is copied but the matrix that LAPACK overwrites.
--- Each function takes and gives arrays of shape {matrices, rows, columns}, none of which is 0.

local core = require "lunacl.core"
local diagonals = require "lunacl.array.diagonals"
local dtypes = require "lunacl.base.dtypes"
local extremes = require "lunacl.array.extremes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local parts = require "lunacl.base.parts"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local lapack = {}

local PREFIXES = { float32 = "s", float64 = "d", complex64 = "c", complex128 = "z" }

--- Among the arguments of `call`, this stands for a workspace and its length, which LAPACK is asked for.
local WORK = {}

---@param a lunacl.Array
---@return lunacl.Array view
local function transposed(a)
  return views.transpose(a, { 1, 3, 2 })
end

--- OpenBLAS's kernels read up to a column and a few elements past the end of what they are given, which
--- crashes if a page ends there. So all that LAPACK gets has room for a column and this many elements after it.
local ROOM = 16

---@param a lunacl.Array gives the queue
---@param shape integer[]
---@param dtype string
---@return lunacl.Array
local function with_room(a, shape, dtype)
  local size = shapes.size(shape)
  local whole <close> = core.empty(a.queue, size + shape[#shape] + ROOM, dtype)
  local part <close> = views.stretch(whole, 1, 0, size)
  return views.reshape(part, shape)
end

---@param a lunacl.Array the matrices that it serves
---@param dtype string
---@param count integer
---@return lunacl.Object host memory, with room
local function workspace(a, dtype, count)
  return core.host(dtype, count + math.max(table.unpack(a.shape, 2)) + ROOM)
end

---@param a lunacl.Array
---@return lunacl.Array copy with room
local function copied(a)
  local copy = with_room(a, a.shape, a.dtype)
  copy:set(a)
  return copy
end

--- Copies matrices into the order that Fortran has.
---@param a lunacl.Array
---@return lunacl.Array
local function to_fortran(a)
  local view <close> = transposed(a)
  return copied(view)
end

---@param a lunacl.Array
---@return lunacl.Array
local function from_fortran(a)
  local view <close> = transposed(a)
  return view:copy()
end

--- Calls a routine for each matrix of a batch. An array among the arguments has a part for each, and host
--- memory is shared by all. The first array gives the dtype.
---@param name string without its first letter
---@param ... any the arguments before INFO
---@return integer? info the first that is not 0
---@return integer? place that matrix's
local function call(name, ...)
  local keep <close>, arguments, work = operands.temporaries(), {}, nil
  local first ---@type any
  for _, given in ipairs { ... } do
    local argument = given
    if core.kind(given) == "array" then
      first = first or given
      argument = { keep(keep(given.buffer):map { dtype = given.dtype }), given.size // #given }
    elseif core.kind(given) == "host" then
      argument = { keep(given) }
    elseif given == WORK then
      work, argument = #arguments + 1, -1
      arguments[work] = { core.host(assert(first).dtype, 1) }
    end
    arguments[#arguments + 1] = argument
  end
  local symbol = PREFIXES[first.dtype] .. name .. "_"
  local routine = core.lapack_routine(symbol) or options.fail("the LAPACK that is installed lacks %s", symbol)
  if work then
    core.lapack(routine, 1, table.unpack(arguments))
    -- The length comes as a float, which may have been rounded down.
    local wanted = arguments[work][1][1]
    local length = math.ceil((type(wanted) == "table" and wanted[1] or wanted) * (1 + 2 ^ -22))
    arguments[work], arguments[work + 1] = { keep(workspace(first, first.dtype, length)) }, length
  end
  -- A singular matrix has factors too, so that does not stop the batch.
  local info, place = core.lapack(routine, name == "getrf" and -#first or #first, table.unpack(arguments))
  if info and info < 0 then options.fail("LAPACK's %s refuses its argument %d", symbol, -info) end
  return info, place
end

--- LAPACK indexes a matrix with 32 bits, and needs a few times the square of its shorter side to work in.
local MOST_ELEMENTS, MOST_WORKED_SIDE = (1 << 31) - 1, 20000

--- A QR asks for a block of workspace for each column, which can overflow. A matrix with more columns than this
--- has too few rows to be factored in blocks, so it gets the least workspace.
local MOST_BLOCKED_COLUMNS = 1 << 24

--- Raises unless LAPACK is there, and can take these matrices.
---@param caller string
---@param a lunacl.Array
---@param needs_work? boolean
function lapack.check(caller, a, needs_work)
  parts.require(caller, "lapack")
  local rows, columns = a.shape[2], a.shape[3]
  if rows * columns > MOST_ELEMENTS or needs_work and math.min(rows, columns) > MOST_WORKED_SIDE then
    options.fail("%s: a matrix of %d by %d is too large for LAPACK's 32-bit integers", caller, rows, columns)
  end
end

---@param a lunacl.Array
---@return lunacl.Array factors
---@return lunacl.Array pivots
function lapack.lu(a)
  local factors <close>, side = to_fortran(a), a.shape[2]
  local pivots = with_room(a, { #a, side }, "int32")
  call("getrf", side, side, factors, side, pivots)
  return transposed(factors), pivots
end

---@param factors lunacl.Array as `lapack.lu` gives them, or a copy
---@param pivots lunacl.Array
---@param b lunacl.Array
---@return lunacl.Array
function lapack.solve(factors, pivots, b)
  local keep <close>, side = operands.temporaries(), b.shape[2]
  local columns, x = keep(transposed(factors)), keep(to_fortran(b))
  if not columns.contiguous then
    columns, pivots = keep(copied(columns)), keep(copied(pivots))
  end
  call("getrs", "N", side, b.shape[3], columns, side, pivots, x, side)
  return from_fortran(x)
end

--- Fortran sees the transpose, whose upper factor is the transpose of the lower one.
---@param a lunacl.Array
---@return lunacl.Array factors
---@return integer? place that of the first matrix that is not positive definite
function lapack.cholesky(a)
  local keep <close> = operands.temporaries()
  local factors, side = copied(keep(diagonals.tril(a))), a.shape[2]
  local _, place = call("potrf", "U", side, factors, side)
  -- OpenBLAS goes on past a pivot that is NaN, where other LAPACKs stop.
  local is_nan = keep(core.operations.isnan(keep(diagonals.diagonal(factors, { axes = { 2, 3 } }))))
  if not reduce.any(is_nan) then return factors, place end
  return factors, math.min(place or #a, extremes.argmax(reduce.any(is_nan, 2)))
end

---@param a lunacl.Array
---@return lunacl.Array q
---@return lunacl.Array r
function lapack.qr(a)
  local keep <close>, rows, columns = operands.temporaries(), a.shape[2], a.shape[3]
  local least = math.min(rows, columns)
  local factors, scales = keep(to_fortran(a)), keep(with_room(a, { #a, least }, a.dtype))
  if columns <= MOST_BLOCKED_COLUMNS then
    call("geqrf", rows, columns, factors, rows, scales, WORK)
  else
    call("geqrf", rows, columns, factors, rows, scales, workspace(a, a.dtype, columns), columns)
  end
  local r = diagonals.triu(keep(views.stretch(keep(transposed(factors)), 2, 0, least))):eval()
  call(dtypes.facts(a.dtype).is_complex and "ungqr" or "orgqr", rows, least, least, factors, rows, scales, WORK)
  return from_fortran(keep(views.stretch(factors, 2, 0, least))), r
end

--- Fortran sees the transpose, so its left factor is our right one, and no more is transposed.
---@param a lunacl.Array
---@param has_vectors boolean
---@return lunacl.Array u
---@return lunacl.Array s
---@return lunacl.Array vh
---@return integer? place that of the first matrix for which the iteration did not converge
function lapack.svd(a, has_vectors)
  local facts, rows, columns = dtypes.facts(a.dtype), a.shape[2], a.shape[3]
  local least, most = math.min(rows, columns), math.max(rows, columns)
  local copy <close>, s = copied(a), with_room(a, { #a, least }, facts.part)
  local u = with_room(a, has_vectors and { #a, rows, least } or { #a }, a.dtype)
  local vh = with_room(a, has_vectors and { #a, least, columns } or { #a }, a.dtype)
  local arguments = { has_vectors and "S" or "N", columns, rows, copy, columns, s, vh, columns, u, least, WORK }
  if facts.is_complex then
    table.insert(
      arguments,
      workspace(a, facts.part, least * (has_vectors and math.max(5 * least + 7, 2 * (most + least) + 1) or 7))
    )
  end
  table.insert(arguments, workspace(a, "int32", 8 * least))
  return u, s, vh, select(2, call("gesdd", table.unpack(arguments)))
end

---@param a lunacl.Array only its lower triangles are read
---@return lunacl.Array values
---@return lunacl.Array vectors
---@return integer? place that of the first matrix for which the iteration did not converge
function lapack.eigh(a)
  local facts, side = dtypes.facts(a.dtype), a.shape[2]
  local vectors <close>, values = to_fortran(a), with_room(a, { #a, side }, facts.part)
  local reals, integers = 1 + 5 * side + 2 * side * side, 3 + 5 * side
  local arguments = { "V", "L", side, vectors, side, values, WORK }
  if facts.is_complex then table.move({ workspace(a, facts.part, reals), reals }, 1, 2, #arguments + 1, arguments) end
  table.move({ workspace(a, "int32", integers), integers }, 1, 2, #arguments + 1, arguments)
  local _, place = call(facts.is_complex and "heevd" or "syevd", table.unpack(arguments))
  return values, from_fortran(vectors), place
end

return lapack
