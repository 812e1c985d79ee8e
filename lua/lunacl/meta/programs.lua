---@meta _
--- # Programs and kernels in OpenCL C
---
--- The [guide](../programs.md) explains included files, the types of arguments and the kernel cache. A build that fails
--- is an error with your file, line and text.

---@class lunacl
local cl = {}

---@class lunacl.BuildOptions
---@field options? string|string[] for the compiler. In a string, quotes group words and, except on Windows, a backslash
--- escapes a character
---@field name? string what errors call the program
---@field queue? lunacl.Queue its context gets the program; by default, `cl.current()`

---@class lunacl.ProgramOptions: lunacl.BuildOptions
---@field include? string|string[] folders to search for included files
---@field defines? table<string, string|number|boolean> macros by name. `true` and `false` are 1 and 0, and a float is
--- written as a `double`. In the main source, `__LINE__` counts a line for each, and one after them
---@field headers? table<string, string> the text of included files, by name

---@class lunacl.ModuleOptions: lunacl.BuildOptions
---@field constants? table<integer, number|boolean> the values of specialisation constants, by ID

---@class lunacl.BinaryOptions
---@field raw? boolean gives the driver's own bytes, for other tools. Nothing checks them when they are loaded

---@class lunacl.RangeTable
---@field [integer] integer
---@field group? integer|integer[] the size of a work-group, which must divide the range; by default the driver chooses.
--- A kernel that requires a size must be given it
---@field round_up? boolean enlarges the range to a multiple of its group
---@field offset? integer|integer[] is added to each work-item's place
---@field queue? lunacl.Queue where it runs
---@field wait? lunacl.Event[] events that must complete first

---@alias lunacl.LaunchRange integer|lunacl.Array|lunacl.RangeTable

---@class lunacl.KernelParameter
---@field name? string
---@field type? string
---@field address_space? string
---@field dtype? string

--- Builds OpenCL C, or finds it in the cache.
---
--- ```lua
--- > source = "kernel void scale(global float *x) { x[get_global_id(0)] *= GAIN; }"
--- > program = cl.program(source, { defines = { GAIN = 3 } })
--- > x = cl.array { 1.0, 2 }
--- > event = program.scale(#x, x)
--- > x
--- array {2} of float32:
--- {3.0, 6.0}
--- ```
---@param source string
---@param options? lunacl.ProgramOptions
---@return lunacl.Program
function cl.program(source, options) end

--- Builds a file of OpenCL C. The file's folder is searched for what it includes.
---
--- ```lua
--- > io.open("answer.cl", "w"):write("kernel void answer(global int *x) { *x = 42; }"):close()
--- true
--- > cl.load_program("answer.cl").kernel_names
--- answer
--- ```
---@param path string
---@param options? lunacl.ProgramOptions
---@return lunacl.Program? # or `nil` if the file cannot be read
---@return string? # the reason for that
function cl.load_program(path, options) end

--- Compiles OpenCL C for `cl.link`. The result is not cached.
---
--- ```lua
--- > cl.compile("int twice(int x) { return 2 * x; }").binary_type
--- compiled_object
--- ```
---@param source string
---@param options? lunacl.ProgramOptions
---@return lunacl.Program
function cl.compile(source, options) end

--- Links compiled programs into one.
---
--- ```lua
--- > library = cl.compile "int twice(int x) { return 2 * x; }"
--- > main = cl.compile "int twice(int x); kernel void run(global int *x) { *x = twice(*x); }"
--- > x = cl.array({ 21 }, "int32")
--- > event = cl.link({ library, main }).run(1, x)
--- > x[1]
--- 42
--- ```
---@param programs lunacl.Program[]
---@param options? lunacl.BuildOptions
---@return lunacl.Program
function cl.link(programs, options) end

--- Loads what `program:binaries()` gave. That works only on the same device and version of its driver.
---
--- ```lua
--- > stored = cl.program("kernel void answer(global int *x) { *x = 42; }"):binaries()
--- > cl.program_from_binary(stored).kernel_names
--- answer
--- ```
---@param binaries string|string[] one for the queue's device, or one for each device of its context
---@param options? lunacl.BuildOptions
---@return lunacl.Program
function cl.program_from_binary(binaries, options) end

--- Builds a SPIR-V module. The device must list SPIR-V in its `il_version`.
---
--- ```lua
--- > function load_module(path)
--- >>   return cl.program_from_il(io.open(path, "rb"):read "a", { constants = { [1] = 64 } })
--- >> end
--- > program = cl.program_from_il "kernel void f() {}"
--- stdin:1: program_from_il: that is not a whole SPIR-V module (CL_INVALID_VALUE)
--- ```
---@param module string its bytes
---@param options? lunacl.ModuleOptions
---@return lunacl.Program
function cl.program_from_il(module, options) end

--- Empties the kernel cache on disk, and the generated kernels in memory.
---
--- ```lua
--- > (cl.clear_cache())
--- true
--- ```
---@return true? # or `nil` if a file cannot be removed
---@return string? # the reason for that
function cl.clear_cache() end

--- A built program. `program.NAME` is its kernel of that name, and is an error if it has none.
---
--- ```lua
--- > program = cl.program "kernel void answer(global int *x) { *x = 42; }"
--- > program.answer.name
--- answer
--- ```
---@class lunacl.Program: lunacl.Object
---@field log string what the compiler said
---@field source string
---@field kernel_names string joined by semicolons
---@field binary_type string
---@field devices lunacl.Device[]
---@field queue lunacl.Queue
---@field [string] lunacl.Kernel
local Program = {}

--- Finds a kernel, even one that is named like a field of the program. It gives the same object each time, until that
--- is released.
---
--- ```lua
--- > program = cl.program "kernel void answer(global int *x) { *x = 42; }"
--- > program:kernel "answer" == program.answer
--- true
--- ```
---@param name string
---@return lunacl.Kernel
function Program:kernel(name) end

--- Gives the built program as bytes, in a [checked envelope](../programs.md#the-format-of-binaries), for
--- `cl.program_from_binary`.
---
--- ```lua
--- > #cl.program("kernel void answer(global int *x) { *x = 42; }"):binaries()
--- 1
--- ```
---@param options? lunacl.BinaryOptions
---@return string[] # one for each device of its context
function Program:binaries(options) end

--- `kernel(range, ...)` sets the arguments, launches the kernel and gives an event. `Kernel:enqueue` describes the
--- range.
---
--- ```lua
--- > answer = cl.program("kernel void answer(global int *x) { *x = 42; }").answer
--- > answer.parameters[1].name, answer.parameters[1].dtype
--- x    int32
--- ```
---@class lunacl.Kernel: lunacl.Object
---@field name string
---@field parameters lunacl.KernelParameter[] for each, its `name`, `type` and `address_space`, and its `dtype` if that
--- is known
---@field program lunacl.Program
---@field context lunacl.Context
---@field compile_work_group_size integer[] zeros, unless the source requires a size
---@field max_num_sub_groups? integer `nil` on a device with no sub-groups
---@field compile_num_sub_groups? integer
---@overload fun(range: lunacl.LaunchRange, ...): lunacl.Event
local Kernel = {}

--- Launches a kernel with the arguments that are set.
---
--- ```lua
--- > number = cl.program("kernel void number(global int *x) { x[get_global_id(0)] = get_global_id(0); }").number
--- > x = cl.zeros(4, "int32")
--- > event = number:set_args(x):enqueue({ 2, offset = 2 })
--- > x
--- array {4} of int32:
--- {0, 0, 2, 3}
--- ```
---@param range lunacl.LaunchRange a count of work-items; an array, whose last axis is dimension 0; or a table of one to
--- three counts, with these keys. A range with a 0 does nothing
---@return lunacl.Event
function Kernel:enqueue(range) end

--- Sets all the arguments, for `enqueue`.
---
--- ```lua
--- > put = cl.program("kernel void put(global int *x, int value) { *x = value; }").put
--- > x = cl.zeros(1, "int32")
--- > event = put:set_args(x, 7):enqueue(1)
--- > x[1]
--- 7
--- ```
---@param ... any
---@return lunacl.Kernel # the kernel itself
function Kernel:set_args(...) end

--- Sets one argument, and leaves the others as they are.
---
--- ```lua
--- > put = cl.program("kernel void put(global int *x, int value) { *x = value; }").put
--- > x = cl.zeros(1, "int32")
--- > event = put:set_args(x, 7):set_arg(2, 8):enqueue(1)
--- > x[1]
--- 8
--- ```
---@param index integer from 1
---@param value any
---@return lunacl.Kernel # the kernel itself
function Kernel:set_arg(index, value) end

--- Makes another kernel with the same arguments, which can then be changed apart.
---
--- ```lua
--- > put = cl.program("kernel void put(global int *x, int value) { *x = value; }").put
--- > put:clone() == put, put:clone().name
--- false    put
--- ```
---@return lunacl.Kernel
function Kernel:clone() end

--- Says how the device would split a work-group into sub-groups. Both results are `nil` on a device that has none.
---
--- ```lua
--- > put = cl.program("kernel void put(global int *x, int value) { *x = value; }").put
--- > size, count = put:sub_groups(1)
--- > count or 1
--- 1
--- ```
---@param group integer|integer[] the size of the work-group
---@return integer? # the size of the largest sub-group
---@return integer? # how many there are
function Kernel:sub_groups(group) end

--- Makes the argument for a kernel's `local` pointer.
---
--- ```lua
--- > copy = cl.program("kernel void copy(global int *x, local int *own) { *own = 3; *x = *own; }").copy
--- > x = cl.zeros(1, "int32")
--- > event = copy(1, x, cl.local_memory(4))
--- > x[1]
--- 3
--- ```
---@param bytes integer for each work-group
---@return lunacl.Object
function cl.local_memory(bytes) end
