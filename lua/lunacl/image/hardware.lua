--- Implements `hardware = true`, which samples with the device's sampler. Its weights may have only 8 bits.

local build = require "lunacl.program.build"
local core = require "lunacl.core"
local kernel_cache = require "lunacl.launch.kernel_cache"
local kernels = require "lunacl.program.kernels"
local objects = require "lunacl.image.objects"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local source_file = require("lunacl.codegen.source").file
local views = require "lunacl.array.views"

local fail = options.fail
local hardware = {}

local ADDRESSING = { clamp = "clamp_to_edge", constant = "clamp_to_edge", wrap = "repeat", reflect = "mirrored_repeat" }
local FULL_SCALE = { uint8 = 255, uint16 = 65535 }

--- The positions, from 1, of the kernel's array arguments: x, y, z and values.
local ARRAY_ARGUMENTS = { 3, 4, 5, 7 }

--- A kernel keeps its context alive, so only the latest kernel is cached for each number of axes.
---@type table<integer, lunacl.Kernel>
local latest = {}

---@param queue lunacl.Queue
---@param axes integer
---@return lunacl.Kernel
local function kernel_for(queue, axes)
  if not latest[axes] or latest[axes].context ~= queue.context then
    local text = ("#define IS_VOLUME %d\n%s"):format(axes - 2, source_file "image/hardware.cl")
    local program <close> = build.program {
      queue = queue,
      name = "the sampler",
      flags = kernel_cache.flags(queue.device),
      pieces = { { text = text } },
      is_generated = true,
    }
    core.attachments(program).source = text
    latest[axes] = kernels.kernel(program, "sample")
  end
  return latest[axes]
end

--- Applies a constant border. A sampler's own border colour can only be 0, so the sampler clamps instead,
--- and this blends in the fill value by the weight that falls outside the picture.
---@param source lunacl.Picture
---@param method string
---@param coordinates lunacl.Array[]
---@param values lunacl.Array
---@return lunacl.Array
local function with_fill(source, method, coordinates, values)
  local op, inside = core.operations, nil
  for axis, at in ipairs(coordinates) do
    local size = source.sizes[#source.sizes + 1 - axis]
    local weight = method == "nearest" and op.ge(at, -0.5) & op.lt(at, size - 0.5)
      or op.maximum(op.minimum(op.minimum(at + 1, size - at), 1), 0)
    inside = core.cast(weight, "float32") * (inside or 1)
  end
  if source.has_channels then inside = views.unsqueeze(inside, -1) end
  local fill = core.fromvalue(values.queue, source.has_channels and source.fill or source.fill[1], "float32")
  return op.where(op.eq(inside, 1), values, op.where(op.gt(inside, 0), values * inside + fill * (1 - inside), fill))
end

--- Samples a picture at coordinates that count from 0, with x first.
---@param source lunacl.Picture
---@param method string
---@param coordinates lunacl.Array[]
---@param shape integer[]
---@return lunacl.Array
function hardware.sample(source, method, coordinates, shape)
  if method ~= "linear" and method ~= "nearest" then
    fail("hardware = true has the methods 'nearest' and 'linear', not '%s'", method)
  end
  if not ADDRESSING[source.border] then fail("hardware = true has no border '%s'", source.border) end
  if source.channels > 4 then fail("hardware = true takes at most 4 channels, got %d", source.channels) end
  local pixels, queue, sizes = source.pixels, source.pixels.queue, source.sizes
  if not source.has_channels then pixels = views.unsqueeze(pixels, -1) end

  local scale = FULL_SCALE[pixels.dtype]
  local image <close> =
    objects.from_array(scale and pixels or core.cast(pixels, "float32"), { normalized = scale ~= nil })
  local sampler <close> =
    objects.sampler { normalized = true, addressing = ADDRESSING[source.border], filter = method, queue = queue }
  local points = {}
  for axis, values in ipairs(coordinates) do
    points[axis] = views.broadcast_to(core.cast((values + 0.5) / sizes[#sizes + 1 - axis], "float32"), shape)
  end
  local values, kernel = core.empty(queue, picture.result_shape(source, shape), "float32"), kernel_for(queue, #sizes)
  kernel(values.size // source.channels, image, sampler, points[1], points[2], points[3], source.channels, values)
  -- The cached kernel would keep its array arguments alive, so clear them.
  for _, index in ipairs(ARRAY_ARGUMENTS) do
    kernel:set_arg(index, nil)
  end
  if scale then values = values * scale end
  if source.border == "constant" then values = with_fill(source, method, coordinates, values) end
  return picture.round_to(values, source.result):eval()
end

return hardware
