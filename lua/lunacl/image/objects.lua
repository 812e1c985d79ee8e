--- Creates and transfers OpenCL image objects, and creates samplers, for use in the user's own kernels.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local transfer = require "lunacl.runtime.transfer"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local objects = {}

--- The dtype that holds each channel type.
local DTYPES = {
  unsigned_int8 = "uint8",
  unsigned_int16 = "uint16",
  unsigned_int32 = "uint32",
  signed_int8 = "int8",
  signed_int16 = "int16",
  signed_int32 = "int32",
  unorm_int8 = "uint8",
  unorm_int16 = "uint16",
  snorm_int8 = "int8",
  snorm_int16 = "int16",
  float = "float32",
  half_float = "float16",
}

--- The bytes in a pixel, for the channel types that pack all of its channels together.
local PACKED_SIZES = { unorm_short_565 = 2, unorm_short_555 = 2, unorm_int_101010 = 4 }

--- The axes of each image type, fastest first. `limit` names the device property that bounds the axis.
---@type table<string, {name: string, limit: string}[]>
local AXES = {
  image1d_t = { { name = "width", limit = "image2d_max_width" } },
  image1d_buffer_t = { { name = "width", limit = "image_max_buffer_size" } },
  image1d_array_t = {
    { name = "width", limit = "image2d_max_width" },
    { name = "layers", limit = "image_max_array_size" },
  },
  image2d_t = {
    { name = "width", limit = "image2d_max_width" },
    { name = "height", limit = "image2d_max_height" },
  },
  image2d_array_t = {
    { name = "width", limit = "image2d_max_width" },
    { name = "height", limit = "image2d_max_height" },
    { name = "layers", limit = "image_max_array_size" },
  },
  image3d_t = {
    { name = "width", limit = "image3d_max_width" },
    { name = "height", limit = "image3d_max_height" },
    { name = "depth", limit = "image3d_max_depth" },
  },
}

local MEMORY_OPTIONS = { access = transfer.ACCESSES, queue = "queue" }
local NEW_OPTIONS = options.merge(MEMORY_OPTIONS, {
  width = "positive",
  height = "positive",
  depth = "positive",
  layers = "positive",
  buffer = "buffer",
  order = "string",
  type = "string",
})

---@param caller string
---@param queue? lunacl.Queue
---@return lunacl.Queue
local function queue_with_images(caller, queue)
  queue = queue or device.current()
  if not queue.device.image_support then fail("%s: '%s' has no image support", caller, queue.device.name) end
  return queue
end

--- Lists the pairs of channel `order` and `type` that the device supports for 2-D images.
---@param given? lunacl.AccessOptions
---@return {order: string, type: string}[]
function objects.formats(given)
  local opts = options.read("formats", given, MEMORY_OPTIONS)
  local queue = opts.queue or device.current()
  return queue.device.image_support and core.image_formats(queue, opts.access or "read_write", "image2d_t") or {}
end

---@param queue lunacl.Queue
---@param opts table
---@param image_type string
---@return table<string, string[]> types the supported channel types for each channel order
local function formats_for(queue, opts, image_type)
  local types = {}
  for _, format in ipairs(core.image_formats(queue, opts.access or "read_write", image_type)) do
    if type(format.order) == "string" and type(format.type) == "string" then
      types[format.order] = types[format.order] or {}
      table.insert(types[format.order], format.type)
    end
  end
  return types
end

---@param order string
---@param channel_type string
---@return integer bytes
local function pixel_size(order, channel_type)
  -- An order such as "rgba" or "srgba" has a letter for each channel. "intensity" and the like have one channel.
  local channels = #(order:match "^s?([rgbax]+)$" or "r")
  return PACKED_SIZES[channel_type] or channels * dtypes.facts(DTYPES[channel_type]).size
end

--- Raises unless the buffer can hold the image's pixels, in tight rows.
---@param queue lunacl.Queue
---@param opts table
---@param bytes integer
local function check_buffer(queue, opts, bytes)
  local buffer, pitch = opts.buffer, opts.height and (queue.device.image_pitch_alignment or 0)
  if opts.depth or opts.layers then fail "new: an image over a buffer has no depth or layers" end
  if buffer.context ~= queue.context then fail "new: the buffer is of another context than the queue" end
  if buffer.size < bytes then fail("new: the image takes %d bytes, but the buffer has %d", bytes, buffer.size) end
  if pitch == 0 then fail("new: on '%s', an image over a buffer has only a width", queue.device.name) end
  if pitch and opts.width % pitch ~= 0 then
    fail("new: over a buffer, the width must be a multiple of %d, got %d", pitch, opts.width)
  end
end

--- Creates an image object, over a `buffer` or with uninitialised pixels. By default, a pixel is four floats.
---@param given lunacl.ImageOptions
---@return lunacl.Image
function objects.new(given)
  local opts = options.read("new", given, NEW_OPTIONS)
  if not opts.width or opts.depth and (opts.layers or not opts.height) then
    fail "new: the width is needed. Give width, then height, then depth; layers goes with one or two of them"
  end
  local queue = queue_with_images("new", opts.queue or opts.buffer and opts.buffer.queue)
  local image_type = ("image%dd%s_t"):format(opts.depth and 3 or opts.height and 2 or 1, opts.layers and "_array" or "")
  if opts.buffer and image_type == "image1d_t" then image_type = "image1d_buffer_t" end
  local types, pixels = formats_for(queue, opts, image_type), 1
  local order = check("new", "order for this device", opts.order or "rgba", options.sorted_keys(types))
  local channel_type =
    check("new", ("type for order '%s' on this device"):format(order), opts.type or "float", types[order])
  for _, axis in ipairs(AXES[image_type]) do
    local size, limit = opts[axis.name], queue.device[axis.limit]
    if size > limit then
      fail("new: %s %d is over the device's limit of %d (CL_INVALID_IMAGE_SIZE)", axis.name, size, limit)
    end
    pixels = pixels * size
  end
  local bytes = pixels * pixel_size(order, channel_type)
  if bytes > queue.device.max_mem_alloc_size then
    fail("new: %d bytes are over the device's largest allocation (CL_INVALID_IMAGE_SIZE)", bytes)
  end
  if opts.buffer then check_buffer(queue, opts, bytes) end
  local image = core.image(queue, {
    has_explicit_queue = opts.queue ~= nil,
    access = opts.access or "read_write",
    image_type = image_type,
    order = order,
    channel_type = channel_type,
    width = opts.width,
    height = opts.height or 1,
    depth = opts.depth or 1,
    layers = opts.layers or 1,
    bytes = bytes,
  }, opts.buffer)
  -- Its bytes are read and filled through the buffer. See QUIRK_CRASHES_ON_BUFFER_IMAGES.
  core.attachments(image).buffer = image_type == "image1d_buffer_t" and core.sub_buffer(opts.buffer, 0, bytes) or nil
  return image
end

local REGION_OPTIONS = { at = "table", region = "table", origin = "origin", wait = "any", queue = "queue" }
local TRANSFER_OPTIONS = options.merge(REGION_OPTIONS, { blocking = "boolean" })

--- Returns the corner, from 0, and the size of the region that the options select; by default, the whole image.
---@param caller string
---@param image lunacl.Image
---@param opts table
---@return integer[] corner
---@return integer[] region
local function region_of(caller, image, opts)
  local origin, axes = opts.origin or 1, AXES[check(caller, "the image", image, "image").kernel_type]
  local corner, region =
    transfer.triple(caller, "at", opts.at, origin), transfer.triple(caller, "region", opts.region, -1)
  for axis = 1, 3 do
    local size = axes[axis] and image[axes[axis].name] or 1
    corner[axis] = corner[axis] - origin
    if region[axis] < 0 then region[axis] = size - corner[axis] end
    if corner[axis] < 0 or region[axis] < 1 or region[axis] > size - corner[axis] then
      fail(
        "%s: %d pixels from %d do not fit the image's %s of %d",
        caller,
        region[axis],
        corner[axis] + origin,
        axes[axis] and axes[axis].name or "axis " .. axis,
        size
      )
    end
  end
  return corner, region
end

--- Copies a region's pixels into a new buffer, with no padding between rows.
---@param caller string
---@param image lunacl.Image
---@param opts table
---@return lunacl.Buffer
---@return integer[] region
local function to_buffer(caller, image, opts)
  local corner, region = region_of(caller, image, opts)
  local queue = opts.queue or image.queue
  local buffer = core.buffer(queue, true, shapes.size(region) * image.element_size, "read_write")
  local own, start = core.attachments(image).buffer, corner[1] * image.element_size
  local _ <close> = own and transfer.copy(buffer, own, { source_offset = start, size = buffer.size, wait = opts.wait })
    or core.exchange_image(queue, opts.wait, image, corner, region, buffer, false)
  return buffer, region
end

--- Reads pixels, with no padding between rows, into host memory or else as a string.
---@param self lunacl.Image
---@param host? lunacl.Host|lunacl.RegionOptions
---@param given? lunacl.PixelTransferOptions
---@return lunacl.Event|string
function objects.read(self, host, given)
  if type(host) == "table" and given == nil then
    host, given = nil, host
  end
  local opts = options.read("read", given, TRANSFER_OPTIONS)
  local buffer <close> = to_buffer("read", self, opts)
  return transfer.read(buffer, host, { blocking = opts.blocking, size = buffer.size })
end

--- Writes pixels from data that has no padding between rows.
---@param self lunacl.Image
---@param data string|lunacl.Host
---@param given? lunacl.PixelTransferOptions
---@return lunacl.Event
function objects.write(self, data, given)
  local opts = options.read("write", given, TRANSFER_OPTIONS)
  local corner, region = region_of("write", self, opts)
  local queue, host = opts.queue or self.queue, transfer.as_host("write", data)
  local size = shapes.size(region) * self.element_size
  if transfer.bytes_of(host) ~= size then
    fail("write: those pixels take %d bytes, got %d", size, transfer.bytes_of(host))
  end
  local buffer <close> = core.buffer(queue, true, size, "read_write")
  transfer.write(buffer, host, { blocking = opts.blocking, wait = opts.wait }):release()
  return core.exchange_image(queue, nil, self, corner, region, buffer, true)
end

--- Copies pixels from an image of the same format, which may be this one.
---@param self lunacl.Image
---@param source lunacl.Image
---@param given? lunacl.PixelCopyOptions
---@return lunacl.Event
function objects.copy(self, source, given)
  local opts = options.read("copy", given, options.merge(REGION_OPTIONS, { source_at = "table" }))
  check("copy", "the source", source, "image")
  if check("copy", "the image", self, "image").order ~= source.order or self.type ~= source.type then
    fail(
      "copy: the formats differ: %s %s from %s %s (CL_IMAGE_FORMAT_MISMATCH)",
      self.order,
      self.type,
      source.order,
      source.type
    )
  end
  local queue = opts.queue or self.queue
  local buffer <close>, region = to_buffer(
    "copy",
    source,
    { at = opts.source_at, region = opts.region, origin = opts.origin, wait = opts.wait, queue = queue }
  )
  local corner = region_of("copy", self, options.merge(opts, { region = region }))
  return core.exchange_image(queue, nil, self, corner, region, buffer, true)
end

--- The stored integer that stands for 1.0 in each normalised channel type.
local LEVELS = { unorm_int8 = 255, unorm_int16 = 65535, snorm_int8 = 127, snorm_int16 = 32767 }

--- Moves a colour to a quarter step beyond its nearest level, so that truncating and rounding both give
--- that level. See QUIRK_IMAGE_FILL_TRUNCATES.
---@param value any
---@param levels? integer
---@return any
local function near_level(value, levels)
  if not levels or type(value) ~= "number" or math.abs(value) >= 1 then return value end
  return ((math.abs(value) * levels + 0.5) // 1 + 0.25) / (value < 0 and -levels or levels)
end

--- Sets pixels to a colour: one number, or red, green, blue and alpha, as a kernel would write them.
---@param self lunacl.Image
---@param colour number|number[]
---@param given? lunacl.RegionOptions
---@return lunacl.Event
function objects.fill(self, colour, given)
  local opts = options.read("fill", given, REGION_OPTIONS)
  local corner, region = region_of("fill", self, opts)
  if type(colour) == "table" and (#core.check_list(colour) < 1 or #colour > 4) then
    fail("fill: a colour has 1 to 4 channels, got %d", #colour)
  end
  local own, size = core.attachments(self).buffer, self.element_size
  if own then
    local pixel <close> =
      objects.new { width = 1, height = 1, order = self.order, type = self.type, queue = self.queue }
    objects.fill(pixel, colour):release()
    local place = { offset = corner[1] * size, size = region[1] * size, queue = opts.queue, wait = opts.wait }
    return transfer.fill(own, objects.read(pixel), place)
  end
  local channels = {}
  for channel = 1, 4 do
    if type(colour) == "table" then
      channels[channel] = colour[channel] or 0
    else
      channels[channel] = check("fill", "the colour", colour, "number")
    end
    -- The levels of an sRGB image are not evenly spaced.
    if not self.order:find "^s" then channels[channel] = near_level(channels[channel], LEVELS[self.type]) end
  end
  local dtype = self.type:find "^signed" and "int32" or self.type:find "^unsigned" and "uint32" or "float32"
  return core.fill_image(
    opts.queue or self.queue,
    opts.wait,
    self,
    corner,
    region,
    core.host(dtype, channels):tobytes()
  )
end

--- Maps pixels into host memory until that is released. The pitches are in bytes.
---@param self lunacl.Image
---@param given? lunacl.PixelMapOptions
---@return lunacl.Host
---@return integer row_pitch
---@return integer slice_pitch
function objects.map(self, given)
  local opts = options.read("map", given, options.merge(REGION_OPTIONS, MEMORY_OPTIONS))
  local corner, region = region_of("map", self, opts)
  return core.map_image(
    opts.queue or self.queue,
    opts.wait,
    self,
    corner,
    region,
    DTYPES[self.type] or "uint8",
    opts.access ~= "read_only",
    self.element_size
  )
end

--- Copies the pixels into an array, slowest axis first. A single channel gets no axis of its own.
---@param self lunacl.Image
---@return lunacl.Array
function objects.to_array(self)
  local buffer <close>, region = to_buffer("to_array", self, {})
  local dtype, shape = DTYPES[self.type] or "uint8", {}
  for axis = #AXES[self.kernel_type], 1, -1 do
    shape[#shape + 1] = region[axis]
  end
  local size = dtypes.facts(dtype).size
  -- `from_array` records how many channels the array had, since the image may be padded to more.
  local stored, channels = self.element_size // size, core.attachments(self).channels
  if channels or stored > 1 then shape[#shape + 1] = stored end
  local strides = shapes.strides(shape, size)
  shape[#shape] = channels or shape[#shape]
  local array = core.view(core.buffer_bytes(buffer), shape, strides, 0, dtype)
  return array.contiguous and array or array:copy()
end

---@param dtype string
---@param is_normalized? boolean
---@return string
local function channel_type_of(dtype, is_normalized)
  for name, own in pairs(DTYPES) do
    local is_float, has_norm = not name:find "int", name:find "norm" ~= nil
    if own == dtype and (is_float or has_norm == (is_normalized or false)) then return name end
  end
  return fail("from_array: no image holds %s%s; convert it with :astype", is_normalized and "normalized " or "", dtype)
end

--- Returns the channel order for 1 to 4 channels, or "rgba" if the device has no closer format.
---@param supported table<string, string[]> channel types by order
---@param channels integer
---@param channel_type string
---@return string
local function order_for(supported, channels, channel_type)
  local order = ({ "r", "rg" })[channels]
  for _, name in ipairs(supported[order] or {}) do
    if name == channel_type then return order end
  end
  return "rgba"
end

--- Copies an array of shape {width}, {height, width}, {height, width, channels} or {depth, height, width, channels}
--- into a new image. If the device has no format with that many channels, they are padded to four.
---@param a lunacl.Array
---@param given? lunacl.FromArrayOptions
---@return lunacl.Image
function objects.from_array(a, given)
  local shape = check("from_array", "the first argument", a, "array").shape
  local opts =
    options.read("from_array", given, { normalized = "boolean", access = transfer.ACCESSES, queue = "queue" })
  if opts.queue then a = core.on_queue(a, opts.queue) end
  local channels = #shape >= 3 and table.remove(shape) or nil
  if #shape == 0 or #shape > 3 or (channels or 1) > 4 or a.size == 0 then
    fail(
      "from_array: expected a shape such as {height, width, channels}, with 1 to 4 channels, got %s",
      shapes.describe(a.shape)
    )
  end
  local queue, channel_type = queue_with_images("from_array", a.queue), channel_type_of(a.dtype, opts.normalized)
  local order = order_for(formats_for(queue, opts, ("image%dd_t"):format(#shape)), channels or 1, channel_type)
  local image = objects.new {
    width = shape[#shape],
    height = shape[#shape - 1],
    depth = shape[#shape - 2],
    order = order,
    type = channel_type,
    access = opts.access,
    queue = queue,
  }
  shape[#shape + 1] = #order
  local pixels <close> = core.empty(queue, shape, a.dtype)
  if #order > (channels or 1) then pixels:set(0) end
  views.stretch(pixels, #shape, 0, channels or 1):set(channels and a or views.unsqueeze(a, -1))
  local corner, region = region_of("from_array", image, {})
  core.exchange_image(queue, nil, image, corner, region, pixels.buffer, true):release()
  core.attachments(image).channels = channels or #order > 1 and 1 or nil
  return image
end

local SAMPLER_OPTIONS = {
  normalized = "boolean",
  queue = "queue",
  filter = { "nearest", "linear" },
  addressing = { "none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat" },
}

--- Creates a sampler. By default it takes unnormalised coordinates, picks the nearest pixel and clamps to the edge.
---@param given? lunacl.SamplerOptions
---@return lunacl.Object
function objects.sampler(given)
  local opts = options.read("sampler", given, SAMPLER_OPTIONS)
  local addressing = opts.addressing or "clamp_to_edge"
  if addressing:find "repeat" and not opts.normalized then
    fail("sampler: addressing '%s' needs normalized = true", addressing)
  end
  return core.sampler(
    queue_with_images("sampler", opts.queue).context,
    opts.normalized,
    addressing,
    opts.filter or "nearest"
  )
end

return objects
