--- Stable sorts along any axis.

local core = require "lunacl.core"
local dtypes = require "lunacl.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local folds = require "lunacl.array.folds"
local options = require "lunacl.options"
local radix = require "lunacl.array.radix"
local shapes = require "lunacl.shapes"
local views = require "lunacl.array.views"

local fail = options.fail
local sort = {}

---@alias lunacl.SortOptions integer|{axis: integer?, descending: boolean?, bits: integer?}

local KEY_OPTIONS = { descending = "boolean", bits = "positive" }
local SORT_OPTIONS = options.merge(KEY_OPTIONS, { axis = "integer" })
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

---@param request lunacl.SortRequest
---@param origin integer
---@return lunacl.Array
local function sorted_indices(request, origin)
  local keys = request.keys
  local length = keys.shape[keys.ndim]
  request.payload = core.cast(core.positions(keys.queue, length) + origin, dtypes.for_indices(length))
  request.drops_keys = true
  local sorted, indices = radix.sort(request)
  sorted:release()
  return indices --[[@as lunacl.Array]]
end

--- Runs a sort of the last axis along the one in `opts`.
---@param caller string
---@param a lunacl.Array
---@param opts table
---@param run fun(request: lunacl.SortRequest): lunacl.Array
---@return lunacl.Array
local function along_axis(caller, a, opts, run)
  local request, last = request_for(caller, a, opts), a.ndim
  local axis = shapes.axis(caller, opts.axis or last, last)
  if axis == last then return (run(request)) end
  local swap = {}
  for place = 1, last do
    swap[place] = place == axis and last or place == last and axis or place
  end
  request.keys = views.transpose(a, swap)
  return views.transpose(run(request), swap):copy()
end

--- The values in order. NaNs go last in both directions.
---@param a lunacl.Array
---@param given? lunacl.SortOptions
---@return lunacl.Array
function sort.sort(a, given)
  folds.check_scalars("sort", a)
  return along_axis("sort", a, options.read_with_axis("sort", given, SORT_OPTIONS), radix.sort)
end

--- The indices that would sort the array; ties keep their order.
---@param a lunacl.Array
---@param given? lunacl.SortOptions|{origin: integer?}
---@return lunacl.Array
function sort.argsort(a, given)
  folds.check_scalars("argsort", a)
  local opts = options.read_with_axis("argsort", given, ARGSORT_OPTIONS)
  return along_axis("argsort", a, opts, function(request)
    return sorted_indices(request, opts.origin or 1)
  end)
end

local gather_rows = elementwise {
  name = "sort_by_key",
  inputs = "T *values, long row, long column, long width",
  outputs = "T moved",
  body = "moved = values[row * width + column];",
}

--- The rows of `values` in the given order, which counts from 0.
---@param values lunacl.Array
---@param order lunacl.Array
---@return lunacl.Array
local function reordered(values, order)
  local width = values.size // math.max(#values, 1)
  local columns = core.positions(values.queue, width)
  return views.reshape(gather_rows(values, views.unsqueeze(order, 2), columns, width), values.shape)
end

--- Sorts 1-D keys, and moves each array of values along its first axis with them.
---@param keys lunacl.Array
---@param ... lunacl.Array|{descending: boolean?, bits: integer?}
---@return lunacl.Array ...
function sort.sort_by_key(keys, ...)
  folds.check_scalars("sort_by_key", keys)
  local all = table.pack(...)
  local given
  if all.n > 0 and (all[all.n] == nil or type(all[all.n]) == "table") then
    given, all.n = all[all.n], all.n - 1
  end
  local request = request_for("sort_by_key", keys, options.read("sort_by_key", given, KEY_OPTIONS))
  if keys.ndim ~= 1 then fail("sort_by_key: the keys must have one axis, got shape %s", shapes.describe(keys.shape)) end
  for place = 1, all.n do
    local shape = options.check("sort_by_key", ("argument %d"):format(place + 1), all[place], "array").shape
    if shape[1] ~= #keys then
      fail("sort_by_key: there are %d keys, but argument %d has shape %s", #keys, place + 1, shapes.describe(shape))
    end
  end
  if all.n == 0 then return (radix.sort(request)) end
  if all.n == 1 and all[1].ndim == 1 and dtypes.facts(all[1].dtype).is_scalar then
    request.payload = all[1]
    return radix.sort(request)
  end
  request.payload = core.cast(core.positions(keys.queue, #keys), dtypes.for_indices(#keys))
  local sorted, order = radix.sort(request)
  local results = { sorted }
  for place = 1, all.n do
    results[place + 1] = reordered(all[place], order --[[@as lunacl.Array]])
  end
  return table.unpack(results)
end

return sort
