--- Implements `argmin` and `argmax`, which find the first extreme value. A NaN counts as an extreme.

local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local reduction = require("lunacl.generators.reduction").reduction
local shapes = require "lunacl.base.shapes"

local extremes = {}

local OPTIONS = options.merge(reduce.OPTIONS, { origin = "origin" })

--- Returns OpenCL C that maps the element `x` to an unsigned rank. The wanted extreme has the greatest
--- rank, except that NaN outranks everything.
---@param dtype string
---@param is_max boolean
---@return string
local function rank_of(dtype, is_max)
  local facts = dtypes.facts(dtype)
  local rank = "($unsigned)x"
  if facts.category == "signed" then rank = "(($unsigned)x ^ $sign)" end
  if facts.is_float then rank = "(x < 0 ? ~as_$unsigned(x) : as_$unsigned(x) | $sign)" end
  if not is_max then rank = "~" .. rank end
  if facts.is_float then rank = "(x != x ? ~($unsigned)0 : " .. rank .. ")" end
  local words = facts.size == 8 and { unsigned = "ulong", sign = "(1UL << 63)" }
    or { unsigned = "uint", sign = "(1U << 31)" }
  return (rank:gsub("%$(%l+)", words))
end

--- Packs the rank and the inverted index into one key, so that a plain maximum finds the first extreme.
--- A "narrow" key has 32 bits for each, and a "wide" one 64.
local reduction_for = memoize(function(name, dtype, width, result)
  local fields = { name = name, inputs = dtype .. " x, int origin", result = result, neutral = "0" }
  local rank = rank_of(dtype, name == "argmax")
  if width == "narrow" then
    fields.type, fields.map = "ulong", ("(ulong)%s << 32 | ~(uint)i"):format(rank)
    fields.combine, fields.finish = "a > b ? a : b", "(long)~(uint)a + origin"
  else
    fields.type, fields.map = "ulong2", ("{%s, ~i}"):format(rank)
    fields.combine, fields.finish = "a.x > b.x || (a.x == b.x && a.y > b.y) ? a : b", "~a.y + origin"
  end
  return reduction(fields)
end)

---@param name string
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions|{origin: integer?}): any
local function arg_extreme(name)
  return function(a, given)
    local opts = options.read_with_axis(name, given, OPTIONS)
    reduce.check_elements(name, a, opts.axis)
    local facts, origin = dtypes.facts(dtypes.facts(a.dtype).computed), opts.origin or 1
    local _, _, length = shapes.split(a.shape, shapes.axis_set(name, opts.axis, a.ndim))
    local result = opts.dtype or dtypes.for_indices(length)
    operands.check_index_dtype(name, result, length, origin)
    if opts.out and dtypes.facts(opts.out.dtype).is_integer then
      operands.check_index_dtype(name, opts.out.dtype, length, origin)
    end
    opts.origin = nil
    local width = facts.size <= 4 and length <= 1 << 32 and "narrow" or "wide"
    return reduction_for(name, facts.name, width, result)(a, origin, opts)
  end
end

extremes.argmin, extremes.argmax = arg_extreme "argmin", arg_extreme "argmax"

return extremes
