---@meta _
--- # Dtypes and structs
---
--- The dtypes are `bool`, `int8` to `int64`, `uint8` to `uint64`, `float16`, `float32`, `float64`, `complex64` and
--- `complex128`. A dtype is a string, and `cl.float64` and its like are those same strings. OpenCL's names work too,
--- such as `uchar` and `float4`. Since `int8`, `int16` and `float16` are scalars here, OpenCL's vectors of those names
--- are written `int32x8`, `int32x16` and `float32x16`.

---@class lunacl
---@field bool string
---@field int8 string
---@field int16 string
---@field int32 string
---@field int64 string
---@field uint8 string
---@field uint16 string
---@field uint32 string
---@field uint64 string
---@field float16 string
---@field float32 string
---@field float64 string
---@field complex64 string
---@field complex128 string
local cl = {}

---@class lunacl.Array
local Array = {}

---@class lunacl.StructOptions
---@field replace? boolean gives the name to other members, as when a script is reloaded. Older arrays keep the older
--- type, which is renamed, as in `Name_old1`

--- Describes a dtype.
---
--- ```lua
--- > cl.dtype("int16").max
--- 32767
--- ```
---@param name string|lunacl.DType
---@return lunacl.DType
function cl.dtype(name) end

--- What is known of a dtype. It can stand wherever the dtype's name can.
---
--- ```lua
--- > byte = cl.dtype "uchar"
--- > byte.name, byte.size, byte.min, byte.max
--- uint8    1    0    255
--- ```
---@class lunacl.DType
---@field name string
---@field size integer in bytes
---@field ctype string its name in OpenCL C
---@field declaration string the typedefs that your own source needs for it
---@field min? number the least finite value of a number, of its parts or of its lanes
---@field max? number the greatest. That of `uint64` wraps to -1, as its elements do
---@field epsilon? number for floats, the gap between 1 and the next value
local DType = {}

--- Packs one value, to pass to a kernel whose parameter is a struct or is of an unknown type.
---
--- ```lua
--- > cl.dtype("uint16"):value(0x6968):tobytes()
--- hi
--- ```
---@param value any
---@return lunacl.Host
function DType:value(value) end

--- Registers a struct as a dtype, with the device's layout. Its elements read as tables. Registering the same one again
--- is harmless.
---
--- ```lua
--- > cl.struct("Star", "int id; float2 at;").size
--- 16
--- > cl.array({ { id = 7, at = { 1, 2 } } }, "Star")[1]
--- {at = {1.0, 2.0}, id = 7}
--- ```
---@param name string
---@param members string as in OpenCL C. A member may be an array, as in `float m[2][3];`, and then reads as nested
--- lists
---@param options? lunacl.StructOptions
---@return lunacl.DType
function cl.struct(name, members, options) end

--- Views one member of each struct, or one lane of each vector. A member that is an array adds its axes.
---
--- ```lua
--- > cl.array({ { 1, 2 }, { 3, 4 } }, "float2"):field "y"
--- array {2} of float32:
--- {2.0, 4.0}
--- ```
---@param a lunacl.Array
---@param name string a member's name, or a lane's, such as `x` or `s5`
---@return lunacl.Array # a view
function cl.field(a, name) end
Array.field = cl.field
