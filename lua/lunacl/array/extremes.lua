--- Implements `argmin` and `argmax`, which find the first extreme value. A NaN counts as an extreme.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local reducer = require "lunacl.array.reducer"

local cast, operations = core.cast, core.operations
local extremes = {}

local OPTIONS = options.merge(reduce.OPTIONS, { origin = "origin" })
local LOW_WORD, GREATEST_RANK = 0xffffffff, 0x7fffffff

--- Maps each element to an int32. The wanted extreme has the greatest, except that NaN outranks everything.
---@param a lunacl.Array of at most 32 bits
---@param is_max boolean
---@return lunacl.Array
local function rank_of(a, is_max)
  local keep <close> = operands.temporaries()
  if not dtypes.facts(a.dtype).is_float then
    local rank = a.dtype == "uint32" and core.bitcast(keep(a ~ 1 << 31), "int32") or cast(a, "int32")
    return is_max and rank or ~keep(rank)
  end
  local x = keep(operands.cast(a, "float32"), a)
  local size = keep(core.bitcast(keep(operations.abs(x)), "int32"))
  local is_low = keep((is_max and operations.lt or operations.gt)(x, 0))
  return operations.where(keep(operations.isnan(x)), GREATEST_RANK, keep(operations.where(is_low, keep(-size), size)))
end

--- Packs the rank and the inverted position into one key, so that a plain maximum finds the first extreme.
---@param a lunacl.Array
---@param is_max boolean
---@param how lunacl.Reducing
---@return lunacl.Array
local function find_by_key(a, is_max, how)
  local keep <close> = operands.temporaries()
  local high = keep(keep(cast(keep(rank_of(a, is_max)), "int64")) << 32)
  local key = keep(high | (reducer.of(a).positions(a, how) ~ LOW_WORD))
  return keep(~keep(reducer.reduce(key, "maximum", how))) & LOW_WORD
end

--- Finds the extreme, and then the least position that has it.
---@param a lunacl.Array
---@param is_max boolean
---@param how lunacl.Reducing
---@return lunacl.Array
local function find_in_two_passes(a, is_max, how)
  local keep <close> = operands.temporaries()
  local x = keep(operands.cast(a, dtypes.facts(a.dtype).computed), a)
  local extreme = keep(reducer.reduce(x, is_max and "maximum" or "minimum", reducer.keeping(how)))
  local is_extreme = keep(keep(operations.eq(x, extreme)) | keep(operations.isnan(x)))
  return reducer.reduce(
    keep(operations.where(is_extreme, reducer.of(a).positions(a, how), math.maxinteger)),
    "minimum",
    how
  )
end

---@param name string
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions|{origin: integer?}): any
local function arg_extreme(name)
  return function(a, given)
    local opts = options.read_with_axis(name, given, OPTIONS)
    reduce.check_elements(name, a, opts.axis)
    local how, origin = reducer.read(name, a, opts), opts.origin or 1
    local dtype = opts.dtype or dtypes.for_indices(how.length)
    operands.check_index_dtype(name, dtype, how.length, origin)
    if opts.out and dtypes.facts(opts.out.dtype).is_integer then
      operands.check_index_dtype(name, opts.out.dtype, how.length, origin)
    end
    local find = dtypes.facts(a.dtype).size <= 4 and how.length <= 1 << 32 and find_by_key or find_in_two_passes
    local keep <close> = operands.temporaries()
    return reducer.deliver(a, cast(keep(keep(find(a, name == "argmax", how)) + origin), dtype), name, opts)
  end
end

extremes.argmin, extremes.argmax = arg_extreme "argmin", arg_extreme "argmax"

return extremes
