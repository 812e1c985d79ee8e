--- Sorts arrays stably along any axis.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local gather = require "lunacl.array.gather"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local radix_sort = require "lunacl.primitives.radix_sort"
local selection = require "lunacl.array.selection"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local fail = options.fail
local sort = {}

local KEY_OPTIONS = { descending = "boolean", bits = "positive" }
local SORT_OPTIONS = options.merge(KEY_OPTIONS, { axis = "integer" })
sort.OPTIONS = SORT_OPTIONS
local ARGSORT_OPTIONS = options.merge(SORT_OPTIONS, { origin = "origin" })

---@param caller string
---@param keys lunacl.Array
---@param opts table
---@return lunacl.SortRequest
local function request_for(caller, keys, opts)
  local facts = dtypes.facts(keys.dtype)
  if keys.ndim == 0 then fail("%s: the array has no axis to sort", caller) end
  if opts.bits and facts.category ~= "unsigned" then
    fail("%s: bits needs unsigned keys, got %s", caller, facts.name)
  end
  if opts.bits and opts.bits > 8 * facts.size then fail("%s: %s has no %d bits", caller, facts.name, opts.bits) end
  return { keys = keys, descending = opts.descending, bits = opts.bits }
end

---@param keys lunacl.Array
---@param origin integer
---@return lunacl.Array
local function last_axis_indices(keys, origin)
  local length = keys.shape[keys.ndim]
  return core.cast(core.positions(keys.queue, length) + origin, dtypes.for_indices(length))
end

---@param request lunacl.SortRequest
---@param origin integer
---@return lunacl.Array
local function sorted_indices(request, origin)
  request.payload, request.drops_keys = last_axis_indices(request.keys, origin), true
  local sorted, indices = radix_sort.sort(request)
  sorted:release()
  return indices --[[@as lunacl.Array]]
end

--- Sorts along the axis in `opts`. `run` can sort only the last axis, so the two are swapped around it.
---@param caller string
---@param a lunacl.Array
---@param opts table
---@param run fun(request: lunacl.SortRequest): lunacl.Array, lunacl.Array?
---@return lunacl.Array ...
local function along_axis(caller, a, opts, run)
  local request, last = request_for(caller, a, opts), a.ndim
  local axis = shapes.axis(caller, opts.axis or last, last)
  if axis == last then return run(request) end
  local swap = {}
  for index = 1, last do
    swap[index] = index
  end
  swap[axis], swap[last] = last, axis
  request.keys = views.transpose(a, swap)
  local results = { run(request) }
  for index, result in ipairs(results) do
    results[index] = views.transpose(result, swap):copy()
  end
  return table.unpack(results)
end

--- Returns the values in order. NaNs go last in both directions.
---@param a lunacl.Array
---@param given? lunacl.SortOptions
---@return lunacl.Array
function sort.sort(a, given)
  operands.check_real("sort", a)
  return (along_axis("sort", a, options.read_with_axis("sort", given, SORT_OPTIONS), radix_sort.sort))
end

--- Returns the indices that would sort the array. Ties keep their order.
---@param a lunacl.Array
---@param given? integer|lunacl.ArgsortTable
---@return lunacl.Array
function sort.argsort(a, given)
  operands.check_real("argsort", a)
  local opts = options.read_with_axis("argsort", given, ARGSORT_OPTIONS)
  return along_axis("argsort", a, opts, function(request)
    return sorted_indices(request, opts.origin or 1)
  end)
end

--- Whether the radix sort can move an array along with the keys. Others are gathered after the sort.
---@param values lunacl.Array
---@return boolean
local function can_be_payload(values)
  local facts = dtypes.facts(values.dtype)
  return values.ndim == 1 and facts.is_scalar and not facts.is_complex
end

--- Sorts 1-D keys, and reorders each array of values along its first axis to match.
---@param keys lunacl.Array
---@param ... lunacl.Array|{descending: boolean?, bits: integer?}
---@return lunacl.Array ...
function sort.sort_by_key(keys, ...)
  operands.check_real("sort_by_key", keys)
  local arrays = table.pack(...)
  local given
  if arrays.n > 0 and (arrays[arrays.n] == nil or type(arrays[arrays.n]) == "table") then
    given, arrays.n = arrays[arrays.n], arrays.n - 1
  end
  local request = request_for("sort_by_key", keys, options.read("sort_by_key", given, KEY_OPTIONS))
  if keys.ndim ~= 1 then fail("sort_by_key: the keys must have one axis, got shape %s", shapes.describe(keys.shape)) end
  for index = 1, arrays.n do
    local shape = options.check("sort_by_key", ("argument %d"):format(index + 1), arrays[index], "array").shape
    if shape[1] ~= #keys then
      fail("sort_by_key: there are %d keys, but argument %d has shape %s", #keys, index + 1, shapes.describe(shape))
    end
  end
  if arrays.n == 0 then return (radix_sort.sort(request)) end
  if arrays.n == 1 and can_be_payload(arrays[1]) then
    request.payload = arrays[1]
    return radix_sort.sort(request)
  end
  request.payload = last_axis_indices(keys, 0)
  local sorted, order = radix_sort.sort(request)
  local results = { sorted }
  for index = 1, arrays.n do
    results[index + 1] = gather.along(arrays[index], order, 1)
  end
  return table.unpack(results)
end

local TOP_OPTIONS = { axis = "integer", descending = "boolean", origin = "origin" }

--- Returns the `k` largest values along an axis, largest first, and their indices.
--- `descending = false` gives the smallest.
---@param a lunacl.Array
---@param k integer
---@param given? integer|lunacl.TopTable
---@return lunacl.Array values
---@return lunacl.Array indices
function sort.topk(a, k, given)
  operands.check_real("topk", a)
  local opts = options.merge({ descending = true }, options.read_with_axis("topk", given, TOP_OPTIONS))
  k = options.check("topk", "k", k, "count")
  return along_axis("topk", a, opts, function(request)
    local last = request.keys.ndim
    local length = request.keys.shape[last]
    if k > length then fail("topk: k is %d, but the axis has %d elements", k, length) end
    return selection.top(request.keys, k, opts.descending, opts.origin or 1)
  end)
end

return sort
