---@meta _
--- # Kernels written in Lua
---
--- These calls compile a Lua function for the device. The [guide](../lua-kernels.md) says which part of Lua it may use.
--- Given no array, `cl.map`, `cl.reduce` and `cl.accumulate` give lists. If no device works, or it lacks `float64`,
--- they then run in the interpreter.
---
--- The functions from `cl.id` on work only inside such a function. Axis 1 is the first count of the range, or the last
--- axis of an array that is given as the range.

---@class lunacl
local cl = {}

---@class lunacl.FloatOptions
---@field float? "float32"|"float64" what the function computes its floats in. By default that is `float32` if it has an
--- array of floats and none of `float64`, and otherwise `float64` where the device has it

---@class lunacl.MapFunctionOptions: lunacl.FloatOptions
---@field out? lunacl.Array|lunacl.Array[] receives the results
---@field queue? lunacl.Queue where it runs

---@class lunacl.CombineOptions: lunacl.MapFunctionOptions
---@field commutative? boolean lets the elements be combined in any order, which is faster

---@class lunacl.ReduceFunctionOptions: lunacl.CombineOptions
---@field axis? integer|integer[] the axes to reduce; all by default
---@field keepdims? boolean keeps those axes, with length 1

---@class lunacl.AccumulateOptions: lunacl.CombineOptions
---@field axis? integer without it, the array is flattened
---@field exclusive? boolean leaves each element out of its own result

---@class lunacl.KernelOptions: lunacl.FloatOptions
---@field name? string for errors and profiles
---@field queue? lunacl.Queue where it runs if it has no array. Otherwise that is its first array's queue, or the
--- range's
---@field interpret? boolean runs it in Lua itself, where it can call `print`

--- Calls a function for each element.
---
--- ```lua
--- > function larger(a, b) if a > b then return a end return b end
--- > cl.map(larger, cl.array { 1, 5, 3 }, 2)
--- array {3} of int64:
--- {2, 5, 3}
--- ```
---@param fn function
---@param ... lunacl.ArrayLike|lunacl.MapFunctionOptions its arguments, which broadcast, and then any options
---@return any ... an array for each of its results
function cl.map(fn, ...) end

--- Combines the elements in order, with a function that must be associative. `math.min` and `math.max` are not if there
--- is a NaN; `cl.fmin` and `cl.fmax` are, and skip it.
---
--- ```lua
--- > cl.reduce(function(a, b) return a | b end, 0, cl.array { 1, 2, 8 })
--- 11
--- ```
---@param fn function it takes two values and gives one
---@param neutral number|boolean it must leave any element as it is, as 0 does in a sum. It is an error if `fn(neutral,
--- neutral)` differs from it. For integer elements, `math.huge` stands for the greatest integer, if a trial shows that
--- to be neutral too
---@param a lunacl.Array|lunacl.List
---@param options? integer|lunacl.ReduceFunctionOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.reduce(fn, neutral, a, options) end

--- Gives each partial result of `cl.reduce`.
---
--- ```lua
--- > cl.accumulate(function(a, b) return a | b end, 0, cl.array { 1, 2, 8 })
--- array {3} of int64:
--- {1, 3, 11}
--- ```
---@param fn function
---@param neutral number|boolean as for `cl.reduce`
---@param a lunacl.Array|lunacl.List
---@param options? integer|lunacl.AccumulateOptions
---@return any # an array, or a list for a list
function cl.accumulate(fn, neutral, a, options) end

--- Makes a kernel, whose work-items index whole arrays and may cooperate.
---
--- ```lua
--- > reverse = cl.kernel(function(from, to) to[cl.id()] = from[#from + 1 - cl.id()] end)
--- > result = cl.empty(3, "int64")
--- > event = reverse(3, cl.array { 1, 2, 3 }, result)
--- > result
--- array {3} of int64:
--- {3, 2, 1}
--- ```
---@param fn function its parameters are arrays, numbers and booleans
---@param options? lunacl.KernelOptions
---@return lunacl.LuaKernel
function cl.kernel(fn, options) end

--- A kernel that is written in Lua. Call it as a `Kernel`, with a range and then its arguments. It also has that
--- class's `set_args`, `set_arg`, `enqueue` and `clone`. Its `:info()` has `name`, `num_args` and `parameters`, and
--- after a launch the OpenCL C as `source`.
---
--- ```lua
--- > clear = cl.kernel(function(a) a[cl.id()] = 0 end, { name = "clear" })
--- > clear:info().name, clear:info().parameters
--- clear    {{name = "a"}}
--- ```
---@class lunacl.LuaKernel: lunacl.Object
---@overload fun(range: lunacl.LaunchRange, ...): lunacl.Event

--- Gives the work-item's place in the range, from 1.
---
--- ```lua
--- > a = cl.empty(4, "int64")
--- > event = cl.kernel(function(a) a[cl.id()] = 10 * cl.id() end)(4, a)
--- > a
--- array {4} of int64:
--- {10, 20, 30, 40}
--- ```
---@param axis? integer 1 by default
---@return integer
function cl.id(axis) end

--- Gives the work-item's place in its work-group, from 1.
---
--- ```lua
--- > a = cl.empty(4, "int64")
--- > event = cl.kernel(function(a) a[cl.id()] = cl.local_id() end)({ 4, group = 2 }, a)
--- > a
--- array {4} of int64:
--- {1, 2, 1, 2}
--- ```
---@param axis? integer 1 by default
---@return integer
function cl.local_id(axis) end

--- Gives the place of the work-item's group, from 1.
---
--- ```lua
--- > a = cl.empty(4, "int64")
--- > event = cl.kernel(function(a) a[cl.id()] = cl.group_id() end)({ 4, group = 2 }, a)
--- > a
--- array {4} of int64:
--- {1, 1, 2, 2}
--- ```
---@param axis? integer 1 by default
---@return integer
function cl.group_id(axis) end

--- Gives the number of work-items in a group. With no `group` in the range, that may be anything from 1.
---
--- ```lua
--- > a = cl.empty(1, "int64")
--- > event = cl.kernel(function(a) if cl.id() == 1 then a[1] = cl.group_size() end end)({ 4, group = 2 }, a)
--- > a[1]
--- 2
--- ```
---@param axis? integer 1 by default
---@return integer
function cl.group_size(axis) end

--- Gives the number of work-items in the range.
---
--- ```lua
--- > a = cl.empty(1, "int64")
--- > event = cl.kernel(function(a) if cl.id() == 1 then a[1] = cl.global_size() end end)(6, a)
--- > a[1]
--- 6
--- ```
---@param axis? integer 1 by default
---@return integer
function cl.global_size(axis) end

--- Makes an array of zeros that the work-group shares. Like a barrier, the call must be reached by all its work-items.
---
--- ```lua
--- > swap = cl.kernel(function(a)
--- >>   local pair = cl.local_array(2, a.dtype)
--- >>   pair[cl.local_id()] = a[cl.id()]
--- >>   cl.barrier()
--- >>   a[cl.id()] = pair[3 - cl.local_id()]
--- >> end)
--- > a = cl.array { 1, 2, 3, 4 }
--- > event = swap({ 4, group = 2 }, a)
--- > a
--- array {4} of int64:
--- {2, 1, 4, 3}
--- ```
---@param count integer it must be known at launch, so make it of constants, captured numbers, `#a` and `cl.group_size`.
--- The kernel is built again for each count and each size of group
---@param dtype string a name, or `a.dtype`
---@return any[]
function cl.local_array(count, dtype) end

--- Makes an array of zeros that is the work-item's own. A list such as `{ 0, 0, 0 }` is one too: it holds floats if it
--- is ever given one, and cannot grow. A work-item has up to 4 KiB of them. They also work in `cl.map`.
---
--- ```lua
--- > function commonest_digit_count(n)
--- >>   local counts, most = cl.private_array(10, "int32"), 0
--- >>   while n > 0 do
--- >>     local place = n % 10 + 1
--- >>     counts[place] = counts[place] + 1
--- >>     n, most = n // 10, math.max(most, counts[place])
--- >>   end
--- >>   return most
--- >> end
--- > cl.map(commonest_digit_count, cl.array { 123, 7177 })
--- array {2} of int64:
--- {1, 3}
--- ```
---@param count integer known at launch, as for `cl.local_array`
---@param dtype string
---@return any[]
function cl.private_array(count, dtype) end

--- Waits until the whole work-group is here, and has seen its earlier writes to local and global memory. A barrier that
--- only some work-items might reach is an error when compiling.
---
--- ```lua
--- > rotate = cl.kernel(function(a)
--- >>   local following = a[cl.id() % #a + 1]
--- >>   cl.barrier()
--- >>   a[cl.id()] = following
--- >> end)
--- > a = cl.array { 1, 2, 3 }
--- > event = rotate({ 3, group = 3 }, a)
--- > a
--- array {3} of int64:
--- {2, 3, 1}
--- ```
function cl.barrier() end

--- Adds to an element, with no other work-item coming between the read and the write. The atomic functions take
--- integers and floats of 32 or 64 bits.
---
--- ```lua
--- > total = cl.zeros(1, "int32")
--- > event = cl.kernel(function(a) cl.atomic_add(a, 1, cl.id()) end)(100, total)
--- > total[1]
--- 5050
--- ```
---@param a lunacl.Array|any[] an argument of the kernel, or a local array
---@param i integer
---@param value number
---@return number # the old value
function cl.atomic_add(a, i, value) end

--- Lowers an element to a value, if it is greater, in one step.
---
--- ```lua
--- > least = cl.array({ 50 }, "int32")
--- > event = cl.kernel(function(a) cl.atomic_min(a, 1, cl.id()) end)(100, least)
--- > least[1]
--- 1
--- ```
---@param a lunacl.Array|any[] an argument of the kernel, or a local array
---@param i integer
---@param value number
---@return number # the old value
function cl.atomic_min(a, i, value) end

--- Raises an element to a value, if it is less, in one step.
---
--- ```lua
--- > most = cl.array({ 50 }, "int32")
--- > event = cl.kernel(function(a) cl.atomic_max(a, 1, cl.id()) end)(100, most)
--- > most[1]
--- 100
--- ```
---@param a lunacl.Array|any[] an argument of the kernel, or a local array
---@param i integer
---@param value number
---@return number # the old value
function cl.atomic_max(a, i, value) end

--- Replaces an element and reads what it was, in one step.
---
--- ```lua
--- > a = cl.array({ 5, 0 }, "int32")
--- > event = cl.kernel(function(a) a[2] = cl.atomic_exchange(a, 1, 9) end)(1, a)
--- > a
--- array {2} of int32:
--- {9, 5}
--- ```
---@param a lunacl.Array|any[] an argument of the kernel, or a local array
---@param i integer
---@param value number
---@return number # the old value
function cl.atomic_exchange(a, i, value) end

--- Replaces an element only if it has the expected value, in one step.
---
--- ```lua
--- > a = cl.array({ 5, 6 }, "int32")
--- > event = cl.kernel(function(a) cl.atomic_compare_exchange(a, cl.id(), 5, 0) end)(2, a)
--- > a
--- array {2} of int32:
--- {0, 6}
--- ```
---@param a lunacl.Array|any[] an argument of the kernel, or a local array
---@param i integer
---@param expected number
---@param value number
---@return number # the old value
function cl.atomic_compare_exchange(a, i, expected, value) end
