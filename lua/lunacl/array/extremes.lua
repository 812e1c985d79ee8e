--- `argmin` and `argmax`: where the first extreme is. A NaN counts as one.

local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local reduction = require("lunacl.generators.reduction").reduction
local shapes = require "lunacl.base.shapes"

local extremes = {}

local OPTIONS = options.merge(reduce.OPTIONS, { origin = "origin" })

--- An unsigned number, as wide as the element, that is larger for a better one.
---@param dtype string
---@param is_max boolean
---@return string
local function rank_of(dtype, is_max)
  local facts = dtypes.facts(dtype)
  local unsigned, top = facts.size == 8 and "ulong" or "uint", facts.size == 8 and "(1UL << 63)" or "(1U << 31)"
  local rising = facts.category == "signed" and "(($U)x ^ $S)" or "($U)x"
  if facts.is_float then rising = "(x < 0 ? ~as_$U(x) : as_$U(x) | $S)" end
  local rank = (is_max and "" or "~") .. rising
  return ((facts.is_float and "(x != x ? ~($U)0 : " .. rank .. ")" or rank):gsub("%$(%u)", { U = unsigned, S = top }))
end

--- The rank and the inverted index make one key, so the fold is a plain maximum.
local finder = memoize(function(name, dtype, width, result)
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
local function locate(name)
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
    return finder(name, facts.name, width, result)(a, origin, opts)
  end
end

extremes.argmin, extremes.argmax = locate "argmin", locate "argmax"

return extremes
