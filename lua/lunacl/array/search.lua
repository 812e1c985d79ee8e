--- Binary search in a sorted array.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"

local fail = options.fail
local search = {}

local COUNT_BEFORE = [[
  #define IS_BEFORE(a, b) ((%s ? a > b : a < b) || (b != b && a == a))
  long before = 0;
  for (long count = length; count > 0;) {
    const %s middle = sorted[before + count / 2];
    const bool is_after = %s ? !IS_BEFORE(value, middle) : IS_BEFORE(middle, value);
    before += is_after ? count / 2 + 1 : 0;
    count = (count - is_after) / 2;
  }
]]

--- OpenCL C that declares `before`: how many of the `length` keys in `sorted` come before `value`.
---@param ctype string in which they are compared
---@param takes_equal string an expression: whether equal keys count too
---@param is_descending string an expression
---@return string
function search.count_before(ctype, takes_equal, is_descending)
  return COUNT_BEFORE:format(is_descending, ctype, takes_equal)
end

local searcher = memoize(function(common, side, result)
  return elementwise {
    name = "searchsorted",
    inputs = ("T *sorted, long length, %s value, int origin"):format(common),
    outputs = result .. " place",
    body = search.count_before(dtypes.facts(common).ctype, tostring(side == "right"), "false")
      .. "place = before + origin;",
  }
end)

--- Where each value would go to keep the order, from 1 to n + 1. A number gives a number.
---@param sorted lunacl.Array
---@param values lunacl.Array|lunacl.List|number
---@param given? {side: "left"|"right"?, origin: integer?}
---@return any
function search.searchsorted(sorted, values, given)
  local facts = dtypes.facts(operands.check_real("searchsorted", sorted).dtype)
  local opts = options.read("searchsorted", given, { side = { "left", "right" }, origin = "origin" })
  if sorted.ndim ~= 1 then
    fail("searchsorted: the sorted array must have one axis, got shape %s", shapes.describe(sorted.shape))
  end
  local widest, wanted = dtypes.widest_float(sorted.queue.device), values
  if type(values) == "number" or type(values) == "table" then
    wanted = core.fromvalue(sorted.queue, values)
    local is_whole = wanted.dtype ~= "float32"
    if not is_whole then
      -- As in a comparison, a float is taken as the array would hold it, unless it would overflow.
      local wide = core.fromvalue(sorted.queue, values, widest)
      local held = facts.is_float and core.cast(wide, facts.name) or wide
      wanted = core.operations.where(core.operations.isinf(held), wide, held)
    elseif facts.name == "uint64" and wanted:ge(0):all() then
      wanted = core.cast(wanted, "uint64")
    end
  end
  local other = dtypes.facts(operands.check_real("searchsorted", wanted).dtype)
  local common = facts.is_float == other.is_float and core.promote(facts.computed, other.computed) or widest
  local find = searcher(common, opts.side or "left", dtypes.for_indices(#sorted + 1))
  local places = find(sorted, #sorted, wanted, opts.origin or 1, { shape = wanted.shape })
  return type(values) == "number" and places:item() or places
end

return search
