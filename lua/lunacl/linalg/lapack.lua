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

--- Copies matrices into the order that Fortran has, or back.
---@param a lunacl.Array
---@return lunacl.Array
local function swapped(a)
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
    arguments[work], arguments[work + 1] = { keep(core.host(first.dtype, length)) }, length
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
  local factors <close>, side = swapped(a), a.shape[2]
  local pivots = core.empty(a.queue, { #a, side }, "int32")
  call("getrf", side, side, factors, side, pivots)
  return transposed(factors), pivots
end

---@param factors lunacl.Array as `lapack.lu` gives them, or a copy
---@param pivots lunacl.Array
---@param b lunacl.Array
---@return lunacl.Array
function lapack.solve(factors, pivots, b)
  local keep <close>, side = operands.temporaries(), b.shape[2]
  local columns, x = keep(transposed(factors)), keep(swapped(b))
  call("getrs", "N", side, b.shape[3], columns.contiguous and columns or keep(columns:copy()), side, pivots, x, side)
  return swapped(x)
end

--- Fortran sees the transpose, whose upper factor is the transpose of the lower one.
---@param a lunacl.Array
---@return lunacl.Array factors
---@return integer? place that of the first matrix that is not positive definite
function lapack.cholesky(a)
  local factors, side = diagonals.tril(a):eval(), a.shape[2]
  local keep <close> = operands.temporaries()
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
  local factors, scales = keep(swapped(a)), keep(core.empty(a.queue, { #a, least }, a.dtype))
  if columns <= MOST_BLOCKED_COLUMNS then
    call("geqrf", rows, columns, factors, rows, scales, WORK)
  else
    call("geqrf", rows, columns, factors, rows, scales, core.host(a.dtype, columns), columns)
  end
  local r = diagonals.triu(keep(views.stretch(keep(transposed(factors)), 2, 0, least))):eval()
  call(dtypes.facts(a.dtype).is_complex and "ungqr" or "orgqr", rows, least, least, factors, rows, scales, WORK)
  return swapped(keep(views.stretch(factors, 2, 0, least))), r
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
  local copy <close>, s = a:copy(), core.empty(a.queue, { #a, least }, facts.part)
  local u = core.empty(a.queue, has_vectors and { #a, rows, least } or #a, a.dtype)
  local vh = core.empty(a.queue, has_vectors and { #a, least, columns } or #a, a.dtype)
  local arguments = { has_vectors and "S" or "N", columns, rows, copy, columns, s, vh, columns, u, least, WORK }
  if facts.is_complex then
    table.insert(
      arguments,
      core.host(facts.part, least * (has_vectors and math.max(5 * least + 7, 2 * (most + least) + 1) or 7))
    )
  end
  table.insert(arguments, core.host("int32", 8 * least))
  return u, s, vh, select(2, call("gesdd", table.unpack(arguments)))
end

---@param a lunacl.Array only its lower triangles are read
---@return lunacl.Array values
---@return lunacl.Array vectors
---@return integer? place that of the first matrix for which the iteration did not converge
function lapack.eigh(a)
  local facts, side = dtypes.facts(a.dtype), a.shape[2]
  local vectors <close>, values = swapped(a), core.empty(a.queue, { #a, side }, facts.part)
  local reals, integers = 1 + 5 * side + 2 * side * side, 3 + 5 * side
  local arguments = { "V", "L", side, vectors, side, values, WORK }
  if facts.is_complex then table.move({ core.host(facts.part, reals), reals }, 1, 2, #arguments + 1, arguments) end
  table.move({ core.host("int32", integers), integers }, 1, 2, #arguments + 1, arguments)
  local _, place = call(facts.is_complex and "heevd" or "syevd", table.unpack(arguments))
  return values, swapped(vectors), place
end

return lapack
