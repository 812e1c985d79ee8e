---@meta _
--- # Devices, queues and objects
---
--- A selector picks devices. It is `"gpu"`, `"cpu"` or `"accelerator"`, a part of a device's or a platform's name in
--- any case, an index in `cl.devices()`, or a device. The [guide](../devices.md) has the environment variables and the
--- `lunacl` command. `cl.version` is lunacl's version, as a string.

---@class lunacl
local cl = {}

---@alias lunacl.Selector string|integer|lunacl.Device

---@class lunacl.NewQueueOptions
---@field device? lunacl.Selector which of a context's devices; its first by default
---@field profiling? boolean lets its events give their times
---@field out_of_order? boolean lets the driver reorder commands that do not depend on each other

---@class lunacl.PartitionOptions
---@field equally? integer the compute units of each sub-device
---@field counts? integer[] or else a list of them

---@class lunacl.ShardOptions
---@field weights? number[] the relative lengths of the pieces; equal by default

--- Says whether there is a device that works. It never raises an error.
---
--- ```lua
--- > cl.available()
--- true
--- ```
---@return boolean
---@return string? # the reason, if there is none
function cl.available() end

--- Lists devices, in the drivers' order.
---
--- ```lua
--- > cl.devices()[1]
--- device: ...
--- ```
---@param selector? lunacl.Selector all by default
---@return lunacl.Device[]
function cl.devices(selector) end

--- Picks the best device that works: a GPU, then an accelerator, then a CPU.
---
--- ```lua
--- > cl.device() == cl.current().device
--- true
--- ```
---@param selector? lunacl.Selector by default, that in `LUNACL_DEVICE`, or else any
---@return lunacl.Device
function cl.device(selector) end

--- Lists the installed drivers.
---
--- ```lua
--- > cl.platforms()[1]
--- platform: ...
--- ```
---@return lunacl.Platform[]
function cl.platforms() end

--- Gives the queue on which new arrays and objects are made. It is made at first use, on `cl.device()`.
---
--- ```lua
--- > cl.current()
--- queue: on ...
--- ```
---@return lunacl.Queue
function cl.current() end

--- Changes the current queue.
---
--- ```lua
--- > other = cl.queue()
--- > do local _ <close> = cl.use(other); print(cl.current() == other) end
--- true
--- > cl.current() == other
--- false
--- ```
---@param where lunacl.Selector|lunacl.Queue
---@return lunacl.Object # releasing or closing it restores the queue that was current before
function cl.use(where) end

--- Makes a queue. The queues of one device share a context, unless they are given their own.
---
--- ```lua
--- > cl.queue({ profiling = true }).properties
--- {"profiling_enable"}
--- ```
---@param where? lunacl.Selector|lunacl.Context|table by default, `cl.device()`. The options can stand here instead
---@param options? lunacl.NewQueueOptions
---@return lunacl.Queue
function cl.queue(where, options) end

--- Makes a context. Arrays of different contexts meet only through `a:to(queue)`.
---
--- ```lua
--- > cl.queue(cl.context()).context == cl.current().context
--- false
--- ```
---@param devices? lunacl.Selector|lunacl.Device[] by default, `cl.device()`
---@return lunacl.Context
function cl.context(devices) end

--- Waits for all the work that has been enqueued. Work that is only noted in a lazy array has not been, so call
--- `cl.eval` first.
---
--- ```lua
--- > done = (cl.array { 1, 2 } * 3):event()
--- > cl.finish()
--- > done.status
--- complete
--- ```
---@param queue? lunacl.Queue by default, every queue
function cl.finish(queue) end

--- Every array and OpenCL object is freed by the collector, by `:release()`, or as a `<close>` variable. Every
--- `clGet…Info` value of an OpenCL object is a field, with its name in lower case and without its prefix. A value that
--- the driver does not know is `nil`. Objects of one handle are `==`.
---
--- ```lua
--- > cl.current().context.num_devices
--- 1
--- ```
---@class lunacl.Object
---@field handle lightuserdata OpenCL's handle, for other libraries. Memory whose handle has been read is never pooled,
--- and operations on it run at once
local Object = {}

--- Gives all the fields of an OpenCL object, for printing. Arrays and host memory have no such method.
---
--- ```lua
--- > cl.buffer(16):info().size
--- 16
--- ```
---@return table<string, any>
function Object:info() end

--- Frees an object now. Views, expressions and queued work that use it stay valid. A second call does nothing.
---
--- ```lua
--- > a = cl.array { 1, 2 }
--- > b = a * 10
--- > a:release()
--- > a
--- released array
--- > b
--- array {2} of int64:
--- {10, 20}
--- ```
function Object:release() end

--- Releases any object, or a generator, which is a function and so has no methods.
---
--- ```lua
--- > b = cl.buffer(16)
--- > cl.release(b)
--- > b
--- released buffer
--- ```
---@param object any
function cl.release(object) end

--- Retains another library's OpenCL handle, and gives an object for it.
---
--- ```lua
--- > b = cl.buffer "abc"
--- > cl.wrap("buffer", b.handle):read()
--- abc
--- ```
---@param kind "platform"|"device"|"context"|"queue"|"buffer"|"image"|"sampler"|"program"|"kernel"|"event"
---@param handle lightuserdata
---@return any
function cl.wrap(kind, handle) end

--- One maker's driver.
---
--- ```lua
--- > cl.device().platform.version:match "^%a+"
--- OpenCL
--- ```
---@class lunacl.Platform: lunacl.Object
---@field name string
---@field vendor string
---@field version string
---@field extensions string separated by spaces

--- A GPU, a CPU or an accelerator. `print(device:info())` shows all its fields, such as `max_work_group_size` and
--- `global_mem_size`.
---
--- ```lua
--- > cl.device().max_compute_units >= 1
--- true
--- ```
---@class lunacl.Device: lunacl.Object
---@field name string
---@field type "gpu"|"cpu"|"accelerator"|"custom"
---@field platform lunacl.Platform
---@field extensions string separated by spaces
---@field [string] any
local Device = {}

--- Says whether the device has an OpenCL extension. That for `float64` is `cl_khr_fp64`.
---
--- ```lua
--- > cl.device():has "cl_khr_time_travel"
--- false
--- ```
---@param extension string
---@return boolean
function Device:has(extension) end

--- Splits a device into sub-devices, as CPUs allow.
---
--- ```lua
--- > cl.device("cpu"):partition({ counts = { 1 } })[1].max_compute_units
--- 1
--- ```
---@param options lunacl.PartitionOptions
---@return lunacl.Device[]
function Device:partition(options) end

--- Devices that share memory objects and programs.
---
--- ```lua
--- > #cl.context().devices
--- 1
--- ```
---@class lunacl.Context: lunacl.Object
---@field devices lunacl.Device[]
---@field properties table its `platform`

--- A list of commands for one device. An operation runs on the queue of its first array.
---
--- ```lua
--- > cl.queue().device == cl.device()
--- true
--- ```
---@class lunacl.Queue: lunacl.Object
---@field device lunacl.Device
---@field context lunacl.Context
---@field properties string[] such as `"profiling_enable"`
local Queue = {}

--- Waits for the work of this queue.
---
--- ```lua
--- > done = cl.buffer(4):fill(0)
--- > cl.current():finish()
--- > done.status
--- complete
--- ```
function Queue:finish() end

--- Hands the queued work to the device, and does not wait.
---
--- ```lua
--- > b = cl.buffer(2)
--- > event = b:fill(65)
--- > cl.current():flush()
--- > b:read()
--- AA
--- ```
function Queue:flush() end

--- Gives an event that is complete when some others are.
---
--- ```lua
--- > marker = cl.current():marker()
--- > marker:wait()
--- > marker.status
--- complete
--- ```
---@param events? lunacl.Event[] by default, all the earlier work of the queue
---@return lunacl.Event
function Queue:marker(events) end

--- Works as `marker` does, and also holds back the later work of the queue.
---
--- ```lua
--- > gate = cl.user_event()
--- > barrier = cl.queue():barrier { gate }
--- > barrier:done()
--- false
--- > gate:complete()
--- > barrier:wait()
--- ```
---@param events? lunacl.Event[] by default, all the earlier work of the queue
---@return lunacl.Event
function Queue:barrier(events) end

--- Copies an array in pieces, along its first axis, to queues of any devices. Given only a list of arrays, it adopts
--- them as the pieces, so the whole need never fit on one device.
---
--- ```lua
--- > s = cl.shard(cl.range(1, 4), { cl.queue(), cl.queue() })
--- > (s * s):sum()
--- 30
--- ```
---@param a lunacl.Array|lunacl.Array[]
---@param queues? lunacl.Queue[]
---@param options? lunacl.ShardOptions
---@return lunacl.Sharded
function cl.shard(a, queues, options) end

--- An array in pieces on [several devices](../several-devices.md), which all work at once. It takes the elementwise
--- functions, the reductions but for quantiles, the scans, `sort`, generators and `cl.map`. It also has `#s`, `s[i]`,
--- `.shape`, `.dtype`, `.size`, `.ndim`, `:eval()`, `:copy()`, `:set(v)`, `:totable()` and `:tobytes()`. For anything
--- else, gather it. A reduction that keeps the first axis stays sharded.
---
--- ```lua
--- > s = cl.shard { cl.array { 1, 2 }, cl.array { 3 } }
--- > s.shape, #s.parts
--- {3}    2
--- ```
---@class lunacl.Sharded: lunacl.Array
---@field parts lunacl.Array[] the pieces
---@field queue lunacl.Queue that of the first piece
local Sharded = {}

--- Joins the pieces of a sharded array into a plain array.
---
--- ```lua
--- > cl.shard({ cl.array { 1, 2 }, cl.array { 3 } }):gather()
--- array {3} of int64:
--- {1, 2, 3}
--- ```
---@param s lunacl.Sharded
---@param queue? lunacl.Queue by default, that of the first piece
---@return lunacl.Array
function cl.gather(s, queue) end
Sharded.gather = cl.gather
