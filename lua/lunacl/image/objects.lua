--- OpenCL image objects and samplers, for the user's own kernels.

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

--- Each geometry's fields from the fastest axis on, with the device's limits on them.
local GEOMETRIES = {
  image1d_t = { { "width", "image2d_max_width" } },
  image1d_buffer_t = { { "width", "image_max_buffer_size" } },
  image1d_array_t = { { "width", "image2d_max_width" }, { "layers", "image_max_array_size" } },
  image2d_t = { { "width", "image2d_max_width" }, { "height", "image2d_max_height" } },
  image2d_array_t = {
    { "width", "image2d_max_width" },
    { "height", "image2d_max_height" },
    { "layers", "image_max_array_size" },
  },
  image3d_t = {
    { "width", "image3d_max_width" },
    { "height", "image3d_max_height" },
    { "depth", "image3d_max_depth" },
  },
}

local HOME = { access = transfer.ACCESSES, queue = "queue" }
local NEW_OPTIONS = options.merge(HOME, {
  width = "positive",
  height = "positive",
  depth = "positive",
  layers = "positive",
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

--- The pairs of `order` and `type` that the device has for 2-D images.
---@param given? {access: lunacl.AccessMode?, queue: lunacl.Queue?}
---@return {order: string, type: string}[]
function objects.formats(given)
  local opts = options.read("formats", given, HOME)
  local queue = opts.queue or device.current()
  return queue.device.image_support and core.image_formats(queue, opts.access or "read_write", "image2d_t") or {}
end

---@param queue lunacl.Queue
---@param opts table
---@param geometry string
---@return table<string, string[]> types by order
local function formats_for(queue, opts, geometry)
  local types = {}
  for _, format in ipairs(core.image_formats(queue, opts.access or "read_write", geometry)) do
    if type(format.order) == "string" and type(format.type) == "string" then
      types[format.order] = types[format.order] or {}
      table.insert(types[format.order], format.type)
    end
  end
  return types
end

--- An image object whose pixels are unspecified. By default they are four floats.
---@param given lunacl.ImageOptions
---@return lunacl.Image
function objects.new(given)
  local opts = options.read("new", given, NEW_OPTIONS)
  if not opts.width or opts.depth and (opts.layers or not opts.height) then
    fail "new: give width, then height, then depth; layers goes with one or two of them"
  end
  local queue = queue_with_images("new", opts.queue)
  local geometry = ("image%dd%s_t"):format(opts.depth and 3 or opts.height and 2 or 1, opts.layers and "_array" or "")
  local types, pixels = formats_for(queue, opts, geometry), 1
  local order = check("new", "order for this device", opts.order or "rgba", options.sorted_keys(types))
  local channel_type =
    check("new", ("type for order '%s' on this device"):format(order), opts.type or "float", types[order])
  for _, axis in ipairs(GEOMETRIES[geometry]) do
    local size, limit = opts[axis[1]], queue.device[axis[2]]
    if size > limit then
      fail("new: %s %d is over the device's limit of %d (CL_INVALID_IMAGE_SIZE)", axis[1], size, limit)
    end
    pixels = pixels * size
  end
  local bytes = pixels * (#order > 4 and 1 or #order) * (tonumber(channel_type:match "int(%d+)$") or 32) // 8
  if bytes > queue.device.max_mem_alloc_size then
    fail("new: %d bytes are over the device's largest allocation (CL_INVALID_IMAGE_SIZE)", bytes)
  end
  return core.image(
    queue,
    opts.queue ~= nil,
    opts.access or "read_write",
    geometry,
    order,
    channel_type,
    opts.width,
    opts.height or 1,
    opts.depth or 1,
    opts.layers or 1,
    bytes
  )
end

local REGION_OPTIONS = { at = "table", region = "table", origin = "origin", wait = "any", queue = "queue" }
local EXCHANGE_OPTIONS = options.merge(REGION_OPTIONS, { blocking = "boolean" })

--- The corner from 0 and the sizes of the pixels that the options name; by default, all.
---@param caller string
---@param image lunacl.Image
---@param opts table
---@return integer[] corner
---@return integer[] region
local function region_of(caller, image, opts)
  local origin, axes = opts.origin or 1, GEOMETRIES[check(caller, "the image", image, "image").kernel_type]
  local corner, region =
    transfer.triple(caller, "at", opts.at, origin), transfer.triple(caller, "region", opts.region, -1)
  for axis = 1, 3 do
    local size = axes[axis] and image[axes[axis][1]] or 1
    corner[axis] = corner[axis] - origin
    if region[axis] < 0 then region[axis] = size - corner[axis] end
    if corner[axis] < 0 or region[axis] < 1 or region[axis] > size - corner[axis] then
      fail(
        "%s: %d pixels from %d do not fit the image's %s of %d",
        caller,
        region[axis],
        corner[axis] + origin,
        axes[axis] and axes[axis][1] or "axis " .. axis,
        size
      )
    end
  end
  return corner, region
end

--- A new buffer with the region's pixels in tight rows.
---@param caller string
---@param image lunacl.Image
---@param opts table
---@return lunacl.Buffer
---@return integer[] region
local function to_buffer(caller, image, opts)
  local corner, region = region_of(caller, image, opts)
  local queue = opts.queue or image.queue
  local buffer = core.buffer(queue, true, shapes.size(region) * image.element_size, "read_write")
  core.exchange_image(queue, opts.wait, image, corner, region, buffer, false):release()
  return buffer, region
end

--- Reads pixels in tight rows, into host memory or else as a string.
---@param self lunacl.Image
---@param host? lunacl.Host|lunacl.RegionOptions
---@param given? lunacl.RegionOptions
---@return lunacl.Event|string
function objects.read(self, host, given)
  if type(host) == "table" and given == nil then
    host, given = nil, host
  end
  local opts = options.read("read", given, EXCHANGE_OPTIONS)
  local buffer <close> = to_buffer("read", self, opts)
  return transfer.read(buffer, host, { blocking = opts.blocking, size = buffer.size })
end

--- Writes pixels from tight rows.
---@param self lunacl.Image
---@param data string|lunacl.Host
---@param given? lunacl.RegionOptions
---@return lunacl.Event
function objects.write(self, data, given)
  local opts = options.read("write", given, EXCHANGE_OPTIONS)
  local corner, region = region_of("write", self, opts)
  local queue, size, host =
    opts.queue or self.queue, shapes.size(region) * self.element_size, transfer.as_host("write", data)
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
---@param given? lunacl.RegionOptions|{source_at: integer[]?}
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

local LEVELS = { unorm_int8 = 255, unorm_int16 = 65535, snorm_int8 = 127, snorm_int16 = 32767 }

--- PoCL's fill truncates where others round. A quarter past the nearest level is that level for both.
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
  local channels = {}
  for channel = 1, 4 do
    channels[channel] = type(colour) ~= "table" and check("fill", "the colour", colour, "number")
      or colour[channel]
      or 0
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

--- The pixels as host memory until that is released, and the bytes between rows and between slices.
---@param self lunacl.Image
---@param given? lunacl.RegionOptions|{access: lunacl.AccessMode?}
---@return lunacl.Host
---@return integer row_pitch
---@return integer slice_pitch
function objects.map(self, given)
  local opts = options.read("map", given, options.merge(REGION_OPTIONS, HOME))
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

--- A copy of the pixels, slowest axis first. One channel has no axis of its own.
---@param self lunacl.Image
---@return lunacl.Array
function objects.to_array(self)
  local buffer <close>, region = to_buffer("to_array", self, {})
  local dtype, shape = DTYPES[self.type] or "uint8", {}
  for axis = #GEOMETRIES[self.kernel_type], 1, -1 do
    shape[#shape + 1] = region[axis]
  end
  local size = dtypes.facts(dtype).size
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
    if own == dtype and (not name:find "int" or (name:find "norm" ~= nil) == (is_normalized or false)) then
      return name
    end
  end
  return fail("from_array: no image holds %s%s; convert it with :astype", is_normalized and "normalized " or "", dtype)
end

--- An image of an array of shape {width}, {height, width}, {height, width, channels} or
--- {depth, height, width, channels}. Channels that the device has no format for are padded to four.
---@param a lunacl.Array
---@param given? {normalized: boolean?, access: lunacl.AccessMode?, queue: lunacl.Queue?}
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
  local order = ({ "r", "rg" })[channels or 1]
  local types = formats_for(queue, opts, ("image%dd_t"):format(#shape))[order] or {}
  if not (" " .. table.concat(types, " ") .. " "):find(" " .. channel_type .. " ") then order = "rgba" end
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

--- By default, nearest pixels at whole coordinates, clamped to the edge.
---@param given? {normalized: boolean?, addressing: string?, filter: string?, queue: lunacl.Queue?}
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
