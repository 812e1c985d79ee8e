---@meta _
--- # Image objects and samplers
---
--- These are OpenCL's images, for your own kernels. The [filters](image.md) work on arrays, and need none of them. Data
--- has no padding between its rows. Passing a kernel only linear samplers with only integer images is an error, since
--- OpenCL leaves that read undefined: make the images with `normalized = true`.

---@class lunacl
local cl = {}

---@class lunacl.ImageFunctions
cl.image = {}

---@class lunacl.AccessOptions: lunacl.QueueOptions
---@field access? lunacl.AccessMode what kernels may do; `"read_write"` by default

---@class lunacl.ImageOptions: lunacl.AccessOptions
---@field width integer
---@field height? integer
---@field depth? integer
---@field layers? integer makes an array of images
---@field order? string of the channels; `"rgba"` by default
---@field type? string of each channel; `"float"` by default
---@field buffer? lunacl.Buffer holds the pixels. That makes an `image1d_buffer_t`, or with a `height` an `image2d_t` if
--- the device allows it

---@class lunacl.FromArrayOptions: lunacl.AccessOptions
---@field normalized? boolean makes kernels read integers as floats from 0 or -1 to 1

---@class lunacl.SamplerOptions: lunacl.QueueOptions
---@field normalized? boolean makes coordinates go from 0 to 1
---@field addressing? "none"|"clamp_to_edge"|"clamp"|"repeat"|"mirrored_repeat" `"clamp_to_edge"` by default. The last
--- two need `normalized`
---@field filter? "nearest"|"linear" `"nearest"` by default

---@class lunacl.RegionOptions: lunacl.CommandOptions, lunacl.OriginOptions
---@field at? integer[] the first pixel, as `{x, y, z}`
---@field region? integer[] the sizes, in that order; by default, everything

---@class lunacl.PixelTransferOptions: lunacl.RegionOptions
---@field blocking? boolean whether the call waits; `true` by default

---@class lunacl.PixelCopyOptions: lunacl.RegionOptions
---@field source_at? integer[] the source's first pixel

---@class lunacl.PixelMapOptions: lunacl.RegionOptions
---@field access? lunacl.AccessMode `"read_write"` by default

---@class lunacl.ImageFormat
---@field order string
---@field type string

--- Copies an array into a new image. If the device has no format with that many channels, they are padded to four.
---
--- ```lua
--- > image = cl.image.from_array(cl.zeros { 2, 3, 4 })
--- > image.width, image.height, image.order, image.type
--- 3    2    rgba    float
--- ```
---@param a lunacl.Array a vector, a picture, or of shape `{depth, height, width, channels}`
---@param options? lunacl.FromArrayOptions
---@return lunacl.Image
function cl.image.from_array(a, options) end

--- Makes an image, whose pixels are unset or are those of a buffer.
---
--- ```lua
--- > cl.image.new({ width = 64, height = 48 }).kernel_type
--- image2d_t
--- ```
---@param options lunacl.ImageOptions
---@return lunacl.Image
function cl.image.new(options) end

--- Lists the formats that the device has for images of two dimensions.
---
--- ```lua
--- > for _, format in ipairs(cl.image.formats()) do
--- >>   if format.order == "rgba" and format.type == "float" then print(format) end
--- >> end
--- {order = "rgba", type = "float"}
--- ```
---@param options? lunacl.AccessOptions
---@return lunacl.ImageFormat[] # empty if it has no images
function cl.image.formats(options) end

--- Makes the argument for a kernel's `sampler_t`.
---
--- ```lua
--- > cl.sampler({ filter = "linear" }).filter_mode
--- linear
--- ```
---@param options? lunacl.SamplerOptions
---@return lunacl.Object
function cl.sampler(options) end

--- An OpenCL image, which is the argument for a parameter such as `image2d_t`.
---
--- ```lua
--- > cl.image.new({ width = 4, height = 4, type = "unorm_int8" }).element_size
--- 4
--- ```
---@class lunacl.Image: lunacl.Object
---@field width integer
---@field height integer
---@field depth integer
---@field layers integer
---@field order string
---@field type string
---@field element_size integer the bytes in a pixel
---@field kernel_type string as in `"image2d_t"`
---@field queue lunacl.Queue
local Image = {}

--- Copies the pixels to an array, slowest axis first. A single channel gets no axis of its own.
---
--- ```lua
--- > cl.image.new({ width = 3, height = 2 }):to_array().shape
--- {2, 3, 4}
--- ```
---@return lunacl.Array
function Image:to_array() end

--- Reads pixels from the device.
---
--- ```lua
--- > image = cl.image.from_array(cl.frombytes("rgbaRGBA", "uint8", { 1, 2, 4 }))
--- > image:read { at = { 2, 1 } }
--- RGBA
--- ```
---@param host? lunacl.Host|table receives them. The options can stand here instead
---@param options? lunacl.PixelTransferOptions
---@return lunacl.Event|string # the bytes themselves, if no host memory is given
function Image:read(host, options) end

--- Writes pixels to the device.
---
--- ```lua
--- > image = cl.image.new { width = 2, height = 1, type = "unsigned_int8" }
--- > event = image:write("rgbaRGBA")
--- > image:read()
--- rgbaRGBA
--- ```
---@param data string|lunacl.Host
---@param options? lunacl.PixelTransferOptions
---@return lunacl.Event
function Image:write(data, options) end

--- Copies pixels from an image of the same format, which may be this one.
---
--- ```lua
--- > image = cl.image.from_array(cl.frombytes("rgbaRGBA", "uint8", { 1, 2, 4 }))
--- > event = image:copy(image, { source_at = { 2, 1 }, region = { 1, 1 } })
--- > image:read()
--- RGBARGBA
--- ```
---@param source lunacl.Image
---@param options? lunacl.PixelCopyOptions
---@return lunacl.Event
function Image:copy(source, options) end

--- Sets pixels to a colour.
---
--- ```lua
--- > image = cl.image.new { width = 1, height = 1 }
--- > event = image:fill({ 1, 0.5, 0, 1 })
--- > image:to_array():flatten()
--- array {4} of float32:
--- {1.0, 0.5, 0.0, 1.0}
--- ```
---@param colour number|number[] one number, or red, green, blue and alpha, as a kernel would write them
---@param options? lunacl.RegionOptions
---@return lunacl.Event
function Image:fill(colour, options) end

--- Gives pixels as host memory, until that is released.
---
--- ```lua
--- > image = cl.image.from_array(cl.frombytes("rgba", "uint8", { 1, 1, 4 }))
--- > do local pixels <close> = image:map(); pixels[1] = 82 end
--- > image:read()
--- Rgba
--- ```
---@param options? lunacl.PixelMapOptions
---@return lunacl.Host
---@return integer # the bytes from one row to the next
---@return integer # the bytes from one slice to the next
function Image:map(options) end
