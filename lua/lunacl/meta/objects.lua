---@meta _
--- Types of the objects that the C core makes. This file is never run.

---@class lunacl.Object
---@field release fun(self) frees it now; safe to repeat
---@field info fun(self): table<string, any> every value that OpenCL gives for it
---@field handle lightuserdata

---@class lunacl.Platform: lunacl.Object
---@field name string
---@field vendor string
---@field version string
---@field extensions string

---@class lunacl.Device: lunacl.Object
---@field name string
---@field type "gpu"|"cpu"|"accelerator"|"custom"
---@field platform lunacl.Platform
---@field extensions string
---@field has fun(self, extension: string): boolean
---@field [string] any every `clGetDeviceInfo` value, as in `max_work_group_size`

---@class lunacl.Context: lunacl.Object
---@field devices lunacl.Device[]

---@class lunacl.Queue: lunacl.Object
---@field context lunacl.Context
---@field device lunacl.Device
---@field properties string[]
---@field finish fun(self)
---@field flush fun(self)
---@field marker fun(self, events?: lunacl.Event[]): lunacl.Event
---@field barrier fun(self, events?: lunacl.Event[]): lunacl.Event

---@class lunacl.Event: lunacl.Object
---@field status string
---@field wait fun(self)
---@field done fun(self): boolean

---@class lunacl.Host: lunacl.Object
---@field dtype string
---@field pointer lightuserdata
---@field tobytes fun(self): string
---@field totable fun(self): table
---@field [integer] any
---@operator len: integer

---@class lunacl.Buffer: lunacl.Object
---@field size integer in bytes
---@field queue lunacl.Queue
---@field context lunacl.Context
---@field read fun(self, host?: lunacl.Host, options?: lunacl.TransferOptions): lunacl.Event|string
---@field write fun(self, data: lunacl.Host|string, options?: lunacl.TransferOptions): lunacl.Event

---@class lunacl.Program: lunacl.Object
---@field log string
---@field kernel_names string joined by semicolons
---@field kernel fun(self, name: string): lunacl.Kernel
---@field [string] lunacl.Kernel

---@class lunacl.Kernel: lunacl.Object
---@field name string
---@field set_args fun(self, ...)
---@field set_arg fun(self, place: integer, value: any)
---@field enqueue fun(self, range: any): lunacl.Event
---@overload fun(range: any, ...): lunacl.Event

---@class lunacl.Array: lunacl.Object
---@field shape integer[]
---@field strides integer[] in bytes
---@field offset integer in bytes
---@field dtype string
---@field size integer
---@field ndim integer
---@field contiguous boolean
---@field queue lunacl.Queue
---@field buffer lunacl.Buffer
---@field eval fun(self): lunacl.Array
---@field copy fun(self): lunacl.Array
---@field set fun(self, value: any): lunacl.Array
---@field event fun(self): lunacl.Event
---@field item fun(self): any
---@field totable fun(self): table
---@field tobytes fun(self): string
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

--- A generated kernel with its group size.
---@class lunacl.Routine: lunacl.Object
