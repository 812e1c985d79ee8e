---@meta _
--- # Evaluating, measuring and looking
---
--- Most operations only note their work, and it runs when a value is needed. The [guide to
--- evaluation](../evaluation.md) explains when, and [Finding out why a program is slow](../profiling.md) uses these
--- calls on a task.

---@class lunacl
local cl = {}

---@class lunacl.Array
local Array = {}

---@class lunacl.ProfileOptions
---@field trace? string a path for a trace of every command, which Perfetto opens

---@class lunacl.ProfileRow
---@field name string
---@field calls integer
---@field seconds number
---@field parts? table[] for the row `expression`, such a row for each list of fused operations

---@class lunacl.Stats
---@field launches integer kernels that were launched
---@field builds integer programs that were compiled
---@field cache_hits integer programs that came from the cache on disk
---@field allocations integer buffers that the driver was asked for
---@field objects integer OpenCL objects that are alive

---@class lunacl.MemoryUse
---@field live integer in use, including released memory that queued work still holds
---@field pooled integer kept for reuse, which `cl.trim` can return
---@field peak integer the most that was live

---@class lunacl.ShowOptions
---@field width? integer the most characters in a line, up to 1,000. It is 64 by default, or less for a small picture

--- Enqueues the work of several arrays together, so that they share what they have in common. It does not wait.
---
--- ```lua
--- > x = cl.array { 1.0, 2, 3 }
--- > sums, squares = cl.eval(x + x, x * x)
--- > squares
--- array {3} of float32:
--- {1.0, 4.0, 9.0}
--- ```
---@param ... any arrays, or tables of them. Other values pass through
---@return any ... all its arguments
function cl.eval(...) end

--- Enqueues the array's work now, and does not wait. For a view, that is the work of its whole parent.
---
--- ```lua
--- > (cl.array { 1, 2 } * 3):eval()
--- array {2} of int64:
--- {3, 6}
--- ```
---@return lunacl.Array # the array itself
function Array:eval() end

--- Describes the kernels that `cl.eval` would launch, with what each computes, reads and writes. It runs nothing.
---
--- ```lua
--- > x = cl.array { 1.0, 2, 3 }
--- > cl.explain(x * x + 1)
--- kernel 1 over {3}
---   computes mul, add
---   reads    input 1 ({3} of float32)
---   writes   result 1 ({3} of float32)
--- ```
---@param ... any as for `cl.eval`
---@return string
function cl.explain(...) end

--- Enqueues an array's work, and gives an event that is complete when that work is.
---
--- ```lua
--- > done = (cl.array { 1, 2 } * 3):event()
--- > done:wait()
--- > done.status
--- complete
--- ```
---@param a lunacl.Array
---@return lunacl.Event
function cl.event(a) end
Array.event = cl.event

--- Runs a function, and measures the device's time for each kernel and transfer. It works on any queue. It waits for
--- earlier work first, and for all work at the end. It times CLBlast's kernels too, but not those that your own code
--- enqueues through `queue.handle`.
---
--- ```lua
--- > x = cl.array { 1.0, 2, 3 }
--- > rows = cl.profile(function() (x * x):eval() end)
--- > #rows, rows[1].calls
--- 1    1
--- ```
---@param work function
---@param options? lunacl.ProfileOptions
---@return lunacl.ProfileRow[]? # a list, longest first, which prints as a table with the time that passed; `nil` if the
--- trace cannot be written
---@return string? # the reason for that
function cl.profile(work, options) end

--- Gives counters, to compare before and after a piece of code.
---
--- ```lua
--- > x = cl.array { 1.0, 2, 3 }
--- > before = cl.stats().launches
--- > y = (2 * x * x + 1):eval()
--- > cl.stats().launches - before
--- 1
--- ```
---@return lunacl.Stats
function cl.stats() end

--- Says how many bytes of device memory a context uses.
---
--- ```lua
--- > x = cl.empty(1000000):eval()
--- > cl.memory().live >= 4000000
--- true
--- ```
---@param queue? lunacl.Queue one of the context's queues; by default, `cl.current()`
---@return lunacl.MemoryUse
function cl.memory(queue) end

--- Returns pooled memory to the driver, after waiting for the work that uses it.
---
--- ```lua
--- > cl.trim()
--- > cl.memory().pooled
--- 0
--- ```
function cl.trim() end

--- Draws an array for a terminal. A vector gives a line plot, with gaps where it is not finite. A matrix gives a
--- picture in the colours of `cl.image.colorize`, and a picture with channels has its own. A matrix's scale goes from
--- its least value to its greatest. To fix it, show the result of `cl.image.colorize` with a `range`. A large picture
--- is averaged down, so thin lines fade. If `NO_COLOR` is set, pictures are drawn in plain characters.
---
--- ```lua
--- > cl.show({ 0, 1, 4, 9, 16, 25 }, { width = 30 })
--- 25 |                        ⢀⠎
---    |                       ⡰⠁
---    |                     ⢀⠜
---    |                    ⡠⠃
---    |                  ⡠⠊
---    |                ⢀⠔⠁
---    |              ⡠⠔⠁
---    |           ⢀⠔⠊
---    |       ⣀⡠⠔⠊⠁
---  0 |⣀⡠⠤⠤⠒⠒⠉
---     1                        6
--- ```
---@param a lunacl.Array|lunacl.List|lunacl.Host
---@param options? lunacl.ShowOptions
---@return string # to print
function cl.show(a, options) end
Array.show = cl.show

--- Gives a part of this reference as plain text. `lunacl help NAME` prints the same.
---
--- ```lua
--- > cl.help("flip"):match "Reverses[^.]*"
--- Reverses the elements along some axes
--- ```
---@param name? string|function|lunacl.Object a function or its name, such as `"sum"`, `"image.resize"` or
--- `"buffer:read"`; or an object, an option or a topic. Without it, the contents
---@return string
function cl.help(name) end
