---@meta _
--- # Buffers, host memory and events
---
--- Buffers and host memory order their own reads and writes, across queues too, so most code passes no events. Offsets
--- and sizes are in bytes, and offsets count from 0. The [guide](../memory.md) has the rules for mappings and for
--- events that fail.

---@class lunacl
local cl = {}

---@alias lunacl.AccessMode "read_write"|"read_only"|"write_only"

---@class lunacl.HostOptions: lunacl.QueueOptions
---@field pinned? boolean makes memory that moves fastest to and from a GPU

---@class lunacl.BufferOptions: lunacl.QueueOptions
---@field access? lunacl.AccessMode it is only recorded
---@field share? boolean uses the host memory itself, which must not be pinned or mapped. A C host's must start at a
--- multiple of 128 bytes, or of the device's `mem_base_addr_align` bits if that is more

---@class lunacl.SvmOptions: lunacl.QueueOptions
---@field fine? boolean asks for fine-grained memory

---@class lunacl.WaitOptions
---@field wait? lunacl.Event[] events that must complete first

---@class lunacl.CommandOptions: lunacl.WaitOptions
---@field queue? lunacl.Queue where the command runs

---@class lunacl.SpanOptions: lunacl.CommandOptions
---@field offset? integer in the buffer; 0 by default
---@field size? integer by default, a write or a copy takes its whole source, a read takes as much as both sides have,
--- and others go to the end

---@class lunacl.FillOptions: lunacl.SpanOptions
---@field blocking? boolean whether the call waits. Reads and writes do by default

---@class lunacl.TransferOptions: lunacl.FillOptions
---@field rect? table a [block of rows](../memory.md#blocks-of-rows), in place of `offset` and `size`

---@class lunacl.CopyOptions: lunacl.TransferOptions
---@field source_offset? integer 0 by default

---@class lunacl.MapOptions: lunacl.SpanOptions
---@field dtype? string `uint8` by default
---@field access? lunacl.AccessMode `"read_write"` by default

---@class lunacl.EventTimes
---@field queued integer
---@field submit integer
---@field start integer
---@field end integer

--- Makes typed memory on the host.
---
--- ```lua
--- > #cl.host("float32", 1000)
--- 1000
--- ```
---@param dtype string
---@param contents integer|lunacl.List|string a count of zeros, a list, or bytes
---@param options? lunacl.HostOptions
---@return lunacl.Host
function cl.host(dtype, contents, options) end

--- Memory on the host. `h[i]` reads or assigns an element, and `#h` is their count. Touching it waits for the transfers
--- that use it.
---
--- ```lua
--- > h = cl.host("int32", { 1, 2, 3 })
--- > h[2] = 20
--- > h[2], #h, h.dtype
--- 20    3    int32
--- ```
---@class lunacl.Host: lunacl.Object
---@field dtype string
---@field pointer lightuserdata its address
---@field [integer] any
---@operator len: integer
local Host = {}

--- Copies the elements to a list.
---
--- ```lua
--- > table.concat(cl.host("uint8", "abc"):totable(), " ")
--- 97 98 99
--- ```
---@return table
function Host:totable() end

--- Copies the bytes to a string.
---
--- ```lua
--- > cl.host("uint8", { 104, 105 }):tobytes()
--- hi
--- ```
---@return string
function Host:tobytes() end

--- Makes untyped memory on the device.
---
--- ```lua
--- > cl.buffer("hello").size
--- 5
--- ```
---@param contents integer|string|lunacl.Host its size, or data to copy
---@param options? lunacl.BufferOptions
---@return lunacl.Buffer
function cl.buffer(contents, options) end

--- Makes a buffer in shared virtual memory, which needs OpenCL 2. Its `.pointer` is its address both on the host and in
--- kernels. A kernel may follow pointers only into the shared memory that it was passed.
---
--- ```lua
--- > type(cl.svm(64).pointer)
--- userdata
--- ```
---@param size integer
---@param options? lunacl.SvmOptions
---@return lunacl.Buffer
function cl.svm(size, options) end

--- Bytes in a device's memory. `cl.frombuffer` views them as an array.
---
--- ```lua
--- > b = cl.buffer(16)
--- > b.size, b.access
--- 16    read_write
--- ```
---@class lunacl.Buffer: lunacl.Object
---@field size integer
---@field offset integer in its parent, if it is a sub-buffer
---@field access lunacl.AccessMode
---@field queue lunacl.Queue
---@field context lunacl.Context
---@field pointer? lightuserdata its address, if it is in shared virtual memory
local Buffer = {}

--- Reads bytes from the device.
---
--- ```lua
--- > cl.buffer("abcdef"):read { offset = 2, size = 3 }
--- cde
--- ```
---@param host? lunacl.Host|table receives them. The options can stand here instead
---@param options? lunacl.TransferOptions
---@return lunacl.Event|string # the bytes themselves, if no host memory is given
function Buffer:read(host, options) end

--- Writes bytes to the device.
---
--- ```lua
--- > b = cl.buffer "------"
--- > event = b:write("ab", { offset = 1 })
--- > b:read()
--- -ab---
--- ```
---@param data string|lunacl.Host
---@param options? lunacl.TransferOptions
---@return lunacl.Event
function Buffer:write(data, options) end

--- Copies into this buffer from another, or from elsewhere in itself. The two ranges may overlap.
---
--- ```lua
--- > b = cl.buffer "------"
--- > event = b:copy(cl.buffer "abc", { offset = 3 })
--- > b:read()
--- ---abc
--- ```
---@param source lunacl.Buffer
---@param options? lunacl.CopyOptions
---@return lunacl.Event
function Buffer:copy(source, options) end

--- Fills a buffer with a repeated pattern.
---
--- ```lua
--- > b = cl.buffer(6)
--- > event = b:fill("ab")
--- > b:read()
--- ababab
--- ```
---@param pattern string|lunacl.Host|integer bytes, host memory, `dtype:value(v)`, or one byte as a number
---@param options? lunacl.FillOptions
---@return lunacl.Event
function Buffer:fill(pattern, options) end

--- Makes a buffer that shares some of these bytes.
---
--- ```lua
--- > cl.buffer("abcdef"):sub(4):read()
--- ef
--- ```
---@param offset integer it needs no alignment
---@param size? integer by default, up to the end
---@return lunacl.Buffer
function Buffer:sub(offset, size) end

--- Gives the buffer's bytes as host memory, until that is released. Release it before the device uses those bytes.
---
--- ```lua
--- > b = cl.buffer "abc"
--- > do local bytes <close> = b:map(); bytes[1] = 65 end
--- > b:read()
--- Abc
--- ```
---@param options? lunacl.MapOptions
---@return lunacl.Host
function Buffer:map(options) end

--- Moves the bytes to a queue's device ahead of their use.
---
--- ```lua
--- > b = cl.buffer "abc"
--- > event = b:migrate(cl.queue())
--- > b:read()
--- abc
--- ```
---@param queue? lunacl.Queue|table one of the same context; by default, the buffer's own
---@param options? lunacl.WaitOptions
---@return lunacl.Event
function Buffer:migrate(queue, options) end

--- The progress of a command. Launches and transfers give one.
---
--- ```lua
--- > event = cl.buffer(4):fill(0)
--- > event:wait()
--- > event.status
--- complete
--- ```
---@class lunacl.Event: lunacl.Object
---@field status string `"queued"`, `"submitted"`, `"running"`, `"complete"` or `"error"`
local Event = {}

--- Waits for events, and raises an error if their work has failed. A wait that only your own user event could end is an
--- error, and not a hang.
---
--- ```lua
--- > b = cl.buffer(2)
--- > cl.wait { b:fill(65), b:fill(66, { offset = 1 }) }
--- > b:read()
--- AB
--- ```
---@param events lunacl.Event|lunacl.Event[]
function cl.wait(events) end

--- Waits for one event, as `cl.wait` does.
---
--- ```lua
--- > event = cl.buffer(4):fill(0)
--- > event:wait()
--- > event:done()
--- true
--- ```
function Event:wait() end

--- Says whether the work has ended, and does not wait.
---
--- ```lua
--- > cl.user_event():done()
--- false
--- ```
---@return boolean
function Event:done() end

--- Yields the event from a coroutine until it is done. Where it cannot yield, it waits.
---
--- ```lua
--- > gate = cl.user_event()
--- > task = coroutine.wrap(function() gate:await(); return "through" end)
--- > task() == gate
--- true
--- > gate:complete()
--- > task()
--- through
--- ```
function Event:await() end

--- Has a function called once the work is done. The call comes on your own thread, inside a later `wait`, `finish` or
--- `poll`.
---
--- ```lua
--- > cl.buffer(4):fill(0):on_complete(function(event) print(event.status) end):wait()
--- complete
--- ```
---@param callback function it is given the event
---@return lunacl.Event # the event itself
function Event:on_complete(callback) end

--- Calls the callbacks of the events that are done, and does not wait.
---
--- ```lua
--- > gate = cl.user_event():on_complete(function() print "open" end)
--- > gate:complete()
--- > cl.poll()
--- open
--- 1
--- ```
---@return integer # how many it called
function cl.poll() end

--- Waits for a command, and says how long it ran. Its queue must have `profiling = true`.
---
--- ```lua
--- > timed = cl.queue { profiling = true }
--- > cl.buffer(4, { queue = timed }):write("abcd"):seconds() >= 0
--- true
--- ```
---@return number
function Event:seconds() end

--- Waits for a command, and gives the device's clock at each of its stages. Its queue must have `profiling = true`.
---
--- ```lua
--- > timed = cl.queue { profiling = true }
--- > times = cl.buffer(4, { queue = timed }):write("abcd"):times()
--- > times["end"] >= times.start
--- true
--- ```
---@return lunacl.EventTimes # in nanoseconds
function Event:times() end

--- Makes an event that you end yourself, to hold back the work that waits for it. One that is collected fails.
---
--- ```lua
--- > cl.user_event().status
--- submitted
--- ```
---@param options? lunacl.QueueOptions
---@return lunacl.Event
function cl.user_event(options) end

--- Ends a user event, which lets the work behind it start.
---
--- ```lua
--- > gate = cl.user_event()
--- > gate:complete()
--- > gate.status
--- complete
--- ```
function Event:complete() end

--- Ends a user event with a failure, which [fails the work behind it](../memory.md#events) too.
---
--- ```lua
--- > gate = cl.user_event()
--- > gate:fail()
--- > gate.status
--- error
--- ```
function Event:fail() end
