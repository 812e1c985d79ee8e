--- Finds values in a sorted array by binary search.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"

local fail = options.fail
local search = {}

--- Every value takes the same steps, with no branch, so that the searches of several overlap.
local COUNT_BEFORE = [[
  #define IS_BEFORE(a, b) ((%s ? a > b : a < b) | (b != b & a == a))
  long before = 0;
  for (long count = length + 1; count > 1; count -= count / 2) {
    const %s middle = sorted[before + count / 2 - 1];
    before += count / 2 & -(long)(%s ? !IS_BEFORE(value, middle) : IS_BEFORE(middle, value));
  }
]]

--- Returns OpenCL C that declares `before`: how many of the `length` keys in `sorted` come before `value`.
--- NaN counts as last in both directions.
---@param ctype string the C type in which the keys are compared
---@param takes_equal string an expression: whether equal keys count too
---@param is_descending string an expression
---@return string
function search.count_before(ctype, takes_equal, is_descending)
  return COUNT_BEFORE:format(is_descending, ctype, takes_equal)
end

local search_kernel = memoize(function(common, side, result)
  return elementwise {
    name = "searchsorted",
    inputs = ("T *sorted, long length, %s value, int origin"):format(common),
    outputs = result .. " index",
    body = search.count_before(dtypes.facts(common).ctype, tostring(side == "right"), "false")
      .. "index = before + origin;",
  }
end)

--- Converts the Lua number or list to search for into an array.
---@param sorted lunacl.Array
---@param values number|lunacl.List
---@return lunacl.Array
function search.values_to_find(sorted, values)
  local precise = operands.beside(sorted, values, "float64")
  if not dtypes.facts(precise.dtype).is_float then
    -- Integers are int64 so far, and no dtype holds both that and uint64.
    return sorted.dtype == "uint64" and operands.beside(sorted, values) or precise
  end
  if not dtypes.facts(sorted.dtype).is_float then return precise end
  -- As in a comparison, round each float to the array's dtype, unless it would overflow.
  local rounded = core.cast(precise, sorted.dtype)
  return core.operations.where(core.operations.isinf(rounded), precise, rounded)
end

--- Returns the index, from 1 to n + 1, at which inserting each value would keep the array sorted.
--- A Lua number gives a Lua number.
---@param sorted lunacl.Array
---@param values lunacl.Array|lunacl.List|number
---@param given? lunacl.SearchOptions
---@return any
function search.searchsorted(sorted, values, given)
  local facts = dtypes.facts(operands.check_real("searchsorted", sorted).dtype)
  local opts = options.read("searchsorted", given, { side = { "left", "right" }, origin = "origin" })
  if sorted.ndim ~= 1 then
    fail("searchsorted: the sorted array must have one axis, got shape %s", shapes.describe(sorted.shape))
  end
  local is_lua_value = type(values) == "number" or type(values) == "table"
  local wanted = is_lua_value and search.values_to_find(sorted, values --[[@as table]]) or values --[[@as lunacl.Array]]
  local other = dtypes.facts(operands.check_real("searchsorted", wanted).dtype)
  local common = facts.is_float == other.is_float and core.promote(facts.computed, other.computed)
    or dtypes.widest_float(sorted.queue.device)
  local find = search_kernel(common, opts.side or "left", dtypes.for_indices(#sorted + 1))
  local indices = find(sorted, #sorted, wanted, opts.origin or 1, { shape = wanted.shape })
  return type(values) == "number" and indices:item() or indices
end

return search
