--- Runs a kernel in the interpreter, with each work-item as a coroutine that yields at a barrier. The functions
--- that only a kernel can call have their meaning here; intrinsics.lua and rules.lua compile them.

local bounds = require "lunacl.compiler.bounds"
local core = require "lunacl.core"
local lists = require "lunacl.compiler.lists"
local options = require "lunacl.base.options"

local check, fail = options.check, options.fail
local work_items = {}

--- What `core.range` gives. Each list has an entry for each dimension.
---@alias lunacl.Range {global: integer[], offset: integer[], group: integer[]?}

--- The work-item that is running. Its places count from 1.
---@type {[string]: integer[], arrays: table[], array_count: integer}?
local current

---@param name string
---@return table
local function running(name)
  return current or fail("cl.%s works only within a function given to cl.kernel, when that is launched", name)
end

---@param name string
---@param axis? integer
---@return integer
local function place(name, axis)
  if axis == 0 then fail("the axes of cl.%s count from 1", name) end
  return running(name)[name][axis or 1] or 1
end

--- Gives the work-item's place in the range, from 1.
---@param axis? integer 1 by default, which is the range's first count
---@return integer
function work_items.id(axis)
  return place("id", axis)
end

--- Gives the work-item's place in its group, from 1.
---@param axis? integer
---@return integer
function work_items.local_id(axis)
  return place("local_id", axis)
end

--- Gives the place of the work-item's group, from 1.
---@param axis? integer
---@return integer
function work_items.group_id(axis)
  return place("group_id", axis)
end

--- Gives the number of work-items in a group, along an axis.
---@param axis? integer
---@return integer
function work_items.group_size(axis)
  return place("group_size", axis)
end

--- Gives the number of work-items in the range, along an axis.
---@param axis? integer
---@return integer
function work_items.global_size(axis)
  return place("global_size", axis)
end

--- Waits until the whole group is here, and has seen its earlier writes.
function work_items.barrier()
  running "barrier"
  -- An empty error has only the user's file and line.
  coroutine.yield((select(2, pcall(core.raise, ""))))
end

---@param name string
---@return lunacl.ListOwner
local function owner_named(name)
  local function refuse(index, extent)
    fail("%s", bounds.describe(index, extent, name, current and current.id))
  end
  return { name = name, on_bad_index = bounds.is_on() and refuse or nil }
end

---@param caller string
---@param count integer
---@param dtype string
---@return any[]
local function zeros(caller, count, dtype)
  dtype = check(caller, "dtype", dtype, "dtype")
  local host <close> = core.host(dtype, check(caller, "the count", count, "positive"))
  return lists.wrap(host:totable(), owner_named("a " .. caller:gsub("_", " ")), dtype, 1)
end

--- Makes an array of zeros that the work-group shares. All of its work-items must reach the call.
---@param count integer known at launch
---@param dtype string
---@return any[]
function work_items.local_array(count, dtype)
  local item = running "local_array"
  item.array_count = item.array_count + 1
  item.arrays[item.array_count] = item.arrays[item.array_count] or zeros("local_array", count, dtype)
  work_items.barrier()
  return item.arrays[item.array_count]
end

--- Makes a small array of zeros that is the work-item's own.
---@param count integer known at launch
---@param dtype string
---@return any[]
function work_items.private_array(count, dtype)
  return zeros("private_array", count, dtype)
end

--- Only one work-item runs at a time, so a plain update is atomic.
---@param name string
---@param update fun(old: number, value: number, other: number): number
---@return fun(a: any, index: integer, value: number, other: number?): number old
local function atomic(name, update)
  return function(a, index, value, other)
    running(name)
    local old = a[index]
    a[index] = update(old, lists.as_element(a, index, value), other --[[@as number]])
    return old
  end
end

work_items.atomic_min = atomic("atomic_min", function(old, value)
  return math.min(old, value)
end)
work_items.atomic_max = atomic("atomic_max", function(old, value)
  return math.max(old, value)
end)
work_items.atomic_add = atomic("atomic_add", function(old, value)
  return old + value
end)
work_items.atomic_exchange = atomic("atomic_exchange", function(_, value)
  return value
end)
work_items.atomic_compare_exchange = atomic("atomic_compare_exchange", function(old, expected, value)
  return old == expected and value or old
end)

--- Gives the places of a flat index, from 1, with the first axis the fastest.
---@param index integer from 0
---@param sizes integer[]
---@return integer[]
local function places_of(index, sizes)
  local places = {}
  for axis, size in ipairs(sizes) do
    places[axis], index = index % size + 1, index // size
  end
  return places
end

--- Takes the work-items from one barrier to the next, until they have all ended.
---@param name string
---@param items table[]
local function run_group(name, items)
  repeat
    local first_stop
    for index, item in ipairs(items) do
      local outer = current
      current = item
      local has_run, stop = coroutine.resume(item.thread)
      current = outer
      if not has_run then error(stop, 0) end
      first_stop = index == 1 and stop or first_stop
      if stop ~= first_stop then fail("%s: %sonly some work-items reached this barrier", name, stop or first_stop) end
    end
  until not first_stop
end

--- Runs a function for each work-item. An array is read into a list, and written back if it has changed.
---@param name string
---@param fn function
---@param range lunacl.Range with no group, each work-item is a group
---@param arguments any[]
---@param names string[] one for each argument
function work_items.run(name, fn, range, arguments, names)
  if not coroutine then fail("%s: the interpreter needs Lua's coroutine library", name) end
  local passed, wrapped, copies = {}, {}, {}
  for index, own_name in ipairs(names) do
    local value, owner = arguments[index], owner_named(own_name)
    if core.kind(value) == "array" and not wrapped[value] then
      table.insert(copies, { array = value, data = value:totable(), owner = owner })
      wrapped[value] = lists.wrap(copies[#copies].data, owner, value.dtype, value.ndim)
    end
    passed[index] = wrapped[value]
      or type(value) == "table" and #value > 0 and lists.wrap(value, owner, nil, 0)
      or value
  end
  local function body()
    fn(table.unpack(passed, 1, #names))
  end
  local group, counts, group_count, item_count = {}, {}, 1, 1
  for axis, size in ipairs(range.global) do
    group[axis] = range.group and range.group[axis] or 1
    counts[axis] = size // group[axis]
    group_count, item_count = group_count * counts[axis], item_count * group[axis]
  end
  for group_index = 0, group_count - 1 do
    local shared = { group_id = places_of(group_index, counts), group_size = group, global_size = range.global }
    local items, arrays = {}, {}
    for index = 1, item_count do
      local item = options.merge(shared, { local_id = places_of(index - 1, group), id = {}, arrays = arrays })
      for axis, size in ipairs(group) do
        item.id[axis] = range.offset[axis] + (shared.group_id[axis] - 1) * size + item.local_id[axis]
      end
      items[index], item.array_count, item.thread = item, 0, coroutine.create(body)
    end
    run_group(name, items)
  end
  for _, copy in ipairs(copies) do
    if copy.owner.is_written then copy.array:set(core.fromvalue(copy.array.queue, copy.data, copy.array.dtype)) end
  end
end

return work_items
