---@meta _
--- # Making and reading arrays
---
--- An array is a grid of elements of one dtype, in a device's memory. A function whose first argument is an array is
--- also its method, so `cl.sum(a)` is `a:sum()`. The [guide to arrays](../arrays.md) explains indexing and the rules
--- for dtypes.

---@class lunacl
local cl = {}

---@alias lunacl.Shape integer|integer[]

---@alias lunacl.ArrayLike lunacl.Array|number|boolean|lunacl.List

---@alias lunacl.Typed string|lunacl.TypedOptions

---@class lunacl.List
---@field [integer] any

---@class lunacl.TypedOptions
---@field dtype? string the type of the elements
---@field queue? lunacl.Queue where the array is made; by default, `cl.current()`

---@class lunacl.IndicesOptions: lunacl.TypedOptions
---@field origin? 0|1 the first index; 1 by default

---@class lunacl.MeshgridOptions
---@field indexing? "xy"|"ij" `"xy"`, the default, runs the first vector along the columns, and `"ij"` down the rows

---@class lunacl.ToHostOptions
---@field blocking? boolean `false` returns before the transfer has ended
---@field into? lunacl.Host host memory to fill, in place of new memory

---@class lunacl.LoadArrayOptions
---@field max_bytes? integer an archive that would unpack to more is refused; by default, the size of the device's
--- memory
---@field queue? lunacl.Queue where the arrays are made

---@class lunacl.SaveArrayOptions
---@field compress? boolean deflates the members of an `.npz`

--- An array has at most 8 axes. `#a` is the length of the first, and `a[index]` reads or assigns [an element, a view or
--- a selection](../arrays.md#indexing). The operators `+ - * / // % ^ & | ~ << >>` work on each element. `==` compares
--- identity and `<` is an error, so use `a:eq(b)` and `a:lt(b)`.
---
--- ```lua
--- > m = cl.array { { 1, 2, 3 }, { 4, 5, 6 } }
--- > m.shape, m.dtype, m.size, #m
--- {2, 3}    int64    6    2
--- > m[{ 2, 3 }]
--- 6
--- > m[1] * 10
--- array {3} of int64:
--- {10, 20, 30}
--- ```
---@class lunacl.Array: lunacl.Object
---@field shape integer[] the length of each axis; equal shapes are `==`
---@field dtype string the type of the elements
---@field size integer how many elements there are
---@field ndim integer how many axes there are
---@field strides integer[] the bytes from one element to the next, along each axis
---@field offset integer the bytes before its first element, in its buffer
---@field contiguous boolean whether the elements lie in row-major order with no gaps
---@field queue lunacl.Queue where its operations run
---@field buffer lunacl.Buffer its memory
---@field [any] any
---@operator len: integer
---@operator unm: lunacl.Array
---@operator bnot: lunacl.Array
---@operator add(any): lunacl.Array
---@operator sub(any): lunacl.Array
---@operator mul(any): lunacl.Array
---@operator div(any): lunacl.Array
---@operator idiv(any): lunacl.Array
---@operator mod(any): lunacl.Array
---@operator pow(any): lunacl.Array
---@operator band(any): lunacl.Array
---@operator bor(any): lunacl.Array
---@operator bxor(any): lunacl.Array
---@operator shl(any): lunacl.Array
---@operator shr(any): lunacl.Array
local Array = {}

--- Copies a list, nested lists, host memory or another array into a new array. Integers make `int64`, and a list with
--- any float makes `float32`.
---
--- ```lua
--- > cl.array { 1, 2, 3 }
--- array {3} of int64:
--- {1, 2, 3}
--- > cl.array({ { 1, 2 }, { 3, 4 } }, "float64")
--- array {2, 2} of float64:
--- {{1.0, 2.0},
---  {3.0, 4.0}}
--- ```
---@param values lunacl.List|lunacl.Host|lunacl.Array|number|boolean
---@param dtype? lunacl.Typed
---@return lunacl.Array
function cl.array(values, dtype) end

--- Makes an array of zeros.
---
--- ```lua
--- > cl.zeros { 2, 3 }
--- array {2, 3} of float32:
--- {{0.0, 0.0, 0.0},
---  {0.0, 0.0, 0.0}}
--- ```
---@param shape lunacl.Shape
---@param dtype? lunacl.Typed `float32` by default
---@return lunacl.Array
function cl.zeros(shape, dtype) end

--- Makes an array of ones.
---
--- ```lua
--- > cl.ones(3, "int64")
--- array {3} of int64:
--- {1, 1, 1}
--- ```
---@param shape lunacl.Shape
---@param dtype? lunacl.Typed `float32` by default
---@return lunacl.Array
function cl.ones(shape, dtype) end

--- Makes an array and leaves its elements unset, for a kernel or an assignment to fill.
---
--- ```lua
--- > cl.empty({ 480, 640 }, "uint8").shape
--- {480, 640}
--- ```
---@param shape lunacl.Shape
---@param dtype? lunacl.Typed `float32` by default
---@return lunacl.Array
function cl.empty(shape, dtype) end

--- Makes an array with one value everywhere.
---
--- ```lua
--- > cl.full(3, 2.5)
--- array {3} of float32:
--- {2.5, 2.5, 2.5}
--- ```
---@param shape lunacl.Shape
---@param value any a number, or a list or an array that broadcasts to the shape
---@param dtype? lunacl.Typed by default, that of the value
---@return lunacl.Array
function cl.full(shape, value, dtype) end

--- Makes zeros with the shape, dtype and queue of another array.
---
--- ```lua
--- > cl.zeros_like(cl.array { 7, 8 })
--- array {2} of int64:
--- {0, 0}
--- ```
---@param a lunacl.Array
---@param dtype? lunacl.Typed
---@return lunacl.Array
function cl.zeros_like(a, dtype) end
Array.zeros_like = cl.zeros_like

--- Makes ones with the shape, dtype and queue of another array.
---
--- ```lua
--- > cl.ones_like(cl.array { 7, 8 })
--- array {2} of int64:
--- {1, 1}
--- ```
---@param a lunacl.Array
---@param dtype? lunacl.Typed
---@return lunacl.Array
function cl.ones_like(a, dtype) end
Array.ones_like = cl.ones_like

--- Makes an unset array with the shape, dtype and queue of another.
---
--- ```lua
--- > cl.empty_like(cl.array { 7, 8 }).dtype
--- int64
--- ```
---@param a lunacl.Array
---@param dtype? lunacl.Typed
---@return lunacl.Array
function cl.empty_like(a, dtype) end
Array.empty_like = cl.empty_like

--- Makes an array of one value, with the shape, dtype and queue of another.
---
--- ```lua
--- > cl.full_like(cl.array { 7, 8 }, 3)
--- array {2} of int64:
--- {3, 3}
--- ```
---@param a lunacl.Array
---@param value any a number, or a list or an array that broadcasts
---@param dtype? lunacl.Typed
---@return lunacl.Array
function cl.full_like(a, value, dtype) end
Array.full_like = cl.full_like

--- Makes the values of Lua's `for first, last, step`, so `last` is included. Floats round as they do in that loop,
--- except that more than 65,536 are spaced evenly.
---
--- ```lua
--- > cl.range(1, 5)
--- array {5} of int64:
--- {1, 2, 3, 4, 5}
--- > cl.range(10, 0, -5)
--- array {3} of int64:
--- {10, 5, 0}
--- ```
---@param first number
---@param last number
---@param step? number|string|table 1 by default
---@param dtype? lunacl.Typed by default `int64` for integers, and otherwise `float32`
---@return lunacl.Array
function cl.range(first, last, step, dtype) end

--- Makes evenly spaced values, with both ends exact.
---
--- ```lua
--- > cl.linspace(0, 1, 5)
--- array {5} of float32:
--- {0.0, 0.25, 0.5, 0.75, 1.0}
--- ```
---@param first number
---@param last number
---@param count integer
---@param dtype? lunacl.Typed `float32` by default
---@return lunacl.Array
function cl.linspace(first, last, count, dtype) end

--- Makes a matrix with ones on its diagonal, and zeros elsewhere.
---
--- ```lua
--- > cl.eye(2)
--- array {2, 2} of float32:
--- {{1.0, 0.0},
---  {0.0, 1.0}}
--- ```
---@param rows integer
---@param columns? integer|string|table by default, as many as the rows
---@param dtype? lunacl.Typed `float32` by default
---@return lunacl.Array
function cl.eye(rows, columns, dtype) end

--- Gives each element's index along each axis. The arrays are lazy, so they take no memory within an expression.
---
--- ```lua
--- > row, column = cl.indices { 2, 3 }
--- > 10 * row + column
--- array {2, 3} of int32:
--- {{11, 12, 13},
---  {21, 22, 23}}
--- ```
---@param shape lunacl.Shape
---@param options? string|lunacl.IndicesOptions a string is the dtype, which is `int32` by default
---@return lunacl.Array ... one for each axis
function cl.indices(shape, options) end

--- Makes a grid of coordinates from vectors. The arrays are lazy, so they take no memory within an expression.
---
--- ```lua
--- > x, y = cl.meshgrid({ 1, 2, 3 }, { 10, 20 })
--- > x + y
--- array {2, 3} of int64:
--- {{11, 12, 13},
---  {21, 22, 23}}
--- ```
---@param ... lunacl.Array|number[]|lunacl.MeshgridOptions the vectors, and then any options
---@return lunacl.Array ... one for each vector
function cl.meshgrid(...) end

--- Makes complex numbers from their parts, which broadcast. Two Lua numbers give an array with no axes.
---
--- ```lua
--- > z = cl.complex(cl.array { 1.0, 3 }, 2)
--- > z
--- array {2} of complex64:
--- {1.0+2.0i, 3.0+2.0i}
--- > z[2], z[2].re
--- 3.0+2.0i    3.0
--- ```
---@param re lunacl.ArrayLike
---@param im lunacl.ArrayLike
---@return lunacl.Array
function cl.complex(re, im) end
Array.complex = cl.complex

--- Copies the bytes of a string into a new array.
---
--- ```lua
--- > cl.frombytes("\1\2\3", "uint8")
--- array {3} of uint8:
--- {1, 2, 3}
--- ```
---@param bytes string
---@param dtype lunacl.Typed
---@param shape? lunacl.Shape by default, one axis
---@return lunacl.Array
function cl.frombytes(bytes, dtype, shape) end

--- Makes an array that shares a buffer's memory.
---
--- ```lua
--- > cl.frombuffer(cl.buffer "abc", "uint8")
--- array {3} of uint8:
--- {97, 98, 99}
--- ```
---@param buffer lunacl.Buffer
---@param dtype lunacl.Typed
---@param shape? lunacl.Shape by default, one axis
---@return lunacl.Array
function cl.frombuffer(buffer, dtype, shape) end

--- Copies an array or a view into new, contiguous memory.
---
--- ```lua
--- > a = cl.array { 1, 2, 3 }
--- > b = a:copy()
--- > b[1] = 0
--- > a[1], b[1]
--- 1    0
--- ```
---@param a lunacl.Array
---@return lunacl.Array
function cl.copy(a) end
Array.copy = cl.copy

--- Assigns to every element, in place. The value is broadcast, and cast to the array's dtype.
---
--- ```lua
--- > m = cl.zeros({ 2, 2 }, "int64")
--- > m:set { 7, 8 }
--- array {2, 2} of int64:
--- {{7, 8},
---  {7, 8}}
--- ```
---@param a lunacl.Array
---@param value any
---@return lunacl.Array # `a` itself
function cl.set(a, value) end
Array.set = cl.set

--- Converts to another dtype. A float cast to an integer truncates and saturates, and NaN gives 0.
---
--- ```lua
--- > cl.array({ 1.9, -5, 300 }):astype "uint8"
--- array {3} of uint8:
--- {1, 0, 255}
--- ```
---@param a lunacl.Array
---@param dtype string
---@return lunacl.Array
function cl.astype(a, dtype) end
Array.astype = cl.astype

--- Copies an array to another queue, which may belong to another device or context.
---
--- ```lua
--- > other = cl.queue()
--- > cl.array({ 1, 2 }):to(other).queue == other
--- true
--- ```
---@param a lunacl.Array
---@param queue lunacl.Queue
---@return lunacl.Array
function cl.to(a, queue) end
Array.to = cl.to

--- Reads the only element of an array, and so waits for the device.
---
--- ```lua
--- > cl.array({ { 42 } }):item()
--- 42
--- ```
---@param a lunacl.Array
---@return any # a Lua value
function cl.item(a) end
Array.item = cl.item

--- Reads all the elements at once, which is much faster than reading `a[i]` in a loop.
---
--- ```lua
--- > table.concat(cl.array({ 1, 2, 3 }):totable(), " ")
--- 1 2 3
--- ```
---@param a lunacl.Array
---@return table # nested lists
function cl.totable(a) end
Array.totable = cl.totable

--- Reads the elements in row-major order, as bytes.
---
--- ```lua
--- > cl.array({ 104, 105 }, "uint8"):tobytes()
--- hi
--- ```
---@param a lunacl.Array
---@return string
function cl.tobytes(a) end
Array.tobytes = cl.tobytes

--- Copies the elements, in row-major order, to host memory.
---
--- ```lua
--- > host = cl.array({ 5, 6, 7 }):tohost()
--- > #host, host[2]
--- 3    6
--- ```
---@param a lunacl.Array
---@param options? lunacl.ToHostOptions
---@return lunacl.Host
---@return lunacl.Event? # that of the transfer, with `blocking = false`
function cl.tohost(a, options) end
Array.tohost = cl.tohost

--- Writes an array as NumPy's `.npy`, or a table of arrays as `.npz`, whatever the path's extension. `.npz` needs
--- [libzip](../installing.md#optional-parts). A name with a control character other than a tab or the end of a line
--- must be all ASCII. The lanes of a vector dtype become a last axis.
---
--- Saving changes only the contents of what the path leads to, so links, owner and permissions stay. A regular file is
--- replaced in one step, and a failed save leaves the old one whole. If the file has several hard links or another
--- owner, or its folder cannot be written, the finished contents are copied into it instead. Pipes, devices and
--- `/dev/stdout` are written directly.
---
--- ```lua
--- > cl.save("squares.npy", cl.array { 1, 4, 9 })
--- true
--- > cl.load "squares.npy"
--- array {3} of int64:
--- {1, 4, 9}
--- ```
---@param path string
---@param contents lunacl.Array|table<string, any> a table may also have Lua numbers and booleans. They load as
--- arrays with no axes, and a float as `float64`
---@param options? lunacl.SaveArrayOptions
---@return true? # or `nil` if the file cannot be written
---@return string? # the reason for that
function cl.save(path, contents, options) end

--- Reads NumPy's `.npy` or `.npz`, in versions 1 to 3 and in either byte order and layout. It reads no strings, dates
--- or pickled objects. Such a member of an `.npz` is left out, and reading its name raises the reason. A member's name
--- is never used as a path.
---
--- A structured file loads as the registered struct with its layout, or else as a new one, and its fields keep their
--- shapes and names. In OpenCL C, a member whose name is a keyword, a macro or no identifier is called
--- `lunacl_member_N`, where N is its index.
---
--- ```lua
--- > cl.save("run.npz", { times = cl.array { 0.0, 0.5 } })
--- true
--- > cl.load("run.npz").times
--- array {2} of float32:
--- {0.0, 0.5}
--- ```
---@param path string
---@param options? lunacl.LoadArrayOptions
---@return any # an array, or a table of arrays by name; `nil` if the file cannot be read
---@return string? # the reason for that
function cl.load(path, options) end
