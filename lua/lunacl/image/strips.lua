--- Runs both axes of a filter in one launch, a strip of the picture at a time: kernels/image/rows.cl on a
--- CPU, and tiles.cl on a GPU. A filter that is too wide for a strip is left to the caller.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kernel_cache = require "lunacl.launch.kernel_cache"
local memoize = require "lunacl.base.memoize"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local ceil_div = shapes.pieces
local strips = {}

--- A filter along one axis. Result j is a weighted sum of `taps` pixels.
---@class lunacl.Pass
---@field axis integer
---@field count integer the results
---@field taps integer
---@field weights lunacl.Array
---@field first? integer if set, result j starts at pixel `first + j`, and all results share their weights
---@field firsts? lunacl.Array otherwise, the first pixel for each result; then each has weights of its own

--- A GPU's kernels count the values of a row in 32 bits.
local LONGEST_TILED_ROW = 1 << 30

local BATCHES_PER_CORE = 16

--- A work-item that would only load for others is of little use, so a GPU's filter spans at most half a group.
local HALO_SHARE = 2

--- With more weights than this for each result, a GPU resizes faster in two passes.
local MOST_OWN_TAPS = 16

local GLUE = [[
typedef struct {
  global const Pixel *pixels;
  global const Real *fills, *y_weights, *x_weights;
  global const int *y_firsts, *x_firsts;
  global Result *results;
  int height, width, channels, rows, columns, y_taps, x_taps, y_first, x_first, depth, z_taps;
} Filter;
#define FILTER_PARAMETERS PLAN_PARAMETERS, long height, long width, long rows, long columns, \
  long y_taps, long x_taps, long y_first, long x_first, long depth
#define FILTER {$pointers, height, width, CHANNELS, rows, columns, y_taps, x_taps, y_first, x_first, depth, $z_taps}
#define CHANNELS $channels
#define Y_VARIES $y_varies
#define X_VARIES $x_varies
#define Y_TAPS $y_taps
]]

local template_for = memoize(function(label, pixel, real, result, border, channels, y_varies, x_varies, y_taps, z_taps)
  local fields = {
    channels = channels,
    y_varies = y_varies and 1 or 0,
    x_varies = x_varies and 1 or 0,
    y_taps = y_taps,
    z_taps = z_taps,
  }
  return {
    key = table.concat(
      { label, pixel, real, result, border, channels, fields.y_varies, fields.x_varies, y_taps, z_taps },
      " "
    ),
    name = label,
    parts = function(signature, settings)
      local pointers = {}
      for place, array in ipairs(signature.arrays) do
        pointers[place] = "args.data" .. array.id
      end
      fields.pointers = table.concat(pointers, ", ")
      local glue = picture.preamble(pixel, real, result, border) .. GLUE
      if settings.variant == "rows" then glue = glue .. picture.vector_preamble(pixel, real, result) end
      return { file = ("image/%s.cl"):format(settings.variant), glue = glue:gsub("%$([%l_]+)", fields) }
    end,
  }
end)

--- Each plane of a volume is filtered as a picture.
---@param source lunacl.Picture
---@return integer
local function depth_of(source)
  return source.sizes[#source.sizes - 2] or 1
end

--- How many results a CPU's strip has, or nil if not even a few fit its line.
---@param across lunacl.Pass
---@param source lunacl.Picture
---@param settings lunacl.Settings
---@return integer?
local function strip_width(across, source, settings)
  local pixels =
    math.min(math.max(settings.strip // source.channels, 4 * across.taps), settings.line // source.channels)
  if pixels < 2 * across.taps + 2 then return nil end
  local spacing = across.firsts and math.max(source.sizes[#source.sizes] / across.count, 1) or 1
  local most = math.max(math.floor((pixels - across.taps - 1) / spacing), 1)
  return ceil_div(across.count, ceil_div(across.count, most))
end

--- Gives the work-groups and the further arguments of a launch, or nothing if the filter does not fit.
---@alias lunacl.Division fun(source: lunacl.Picture, down: lunacl.Pass, across: lunacl.Pass, settings: table): any, any

---@type table<string, lunacl.Division>
local DIVISIONS = {}

function DIVISIONS.rows(source, down, across, settings)
  local strip = settings.has_vectors and strip_width(across, source, settings)
  if not strip then return end
  local tasks = depth_of(source) * down.count * ceil_div(across.count, strip)
  local batch = ceil_div(tasks, settings.compute_units * BATCHES_PER_CORE)
  return ceil_div(tasks, batch), { strip = strip, batch = batch }
end

function DIVISIONS.tiles(source, down, across, settings)
  local halo, size = (across.taps - 1) * source.channels, across.count * source.channels
  local is_uniform = down.first and across.first
  if not is_uniform then halo = 0 end
  local is_small = halo <= settings.group // HALO_SHARE and (is_uniform or down.taps * across.taps <= MOST_OWN_TAPS)
  if not is_small or math.max(size, source.sizes[#source.sizes] * source.channels) >= LONGEST_TILED_ROW then return end
  return depth_of(source) * ceil_div(down.count, settings.tile_rows) * ceil_div(size, settings.group - halo), {}
end

--- Gives the result, or nil if the filter does not suit the device's kernels.
---@param entry string "separable" or "convolve"
---@param source lunacl.Picture
---@param down lunacl.Pass
---@param across lunacl.Pass
---@param planes integer of a convolution's weights
---@return lunacl.Array?
local function run(entry, source, down, across, planes)
  local pixels, queue, sizes = source.pixels, source.pixels.queue, source.sizes
  local settings = tuning.settings(queue, "image")
  local divide, y_taps =
    DIVISIONS[settings.variant], entry == "convolve" and settings.variant == "tiles" and down.taps or 1
  if not (divide and divide(source, down, across, settings)) then return nil end
  local local_bytes = settings.tile_rows
    and (settings.tile_rows + y_taps - 1) * settings.group * dtypes.facts(source.real).size
  if local_bytes and local_bytes > queue.device.local_mem_size then return nil end

  -- An array that the kernel will not read still needs memory of its dtype.
  local unread <close> = core.empty(queue, 1, "int32")
  local fills <close> = source.border == "constant" and picture.as_reals(source, source.fill) or nil
  local packed <close> = not pixels.contiguous and pixels:copy() or nil
  local result = core.empty(
    queue,
    picture.result_shape(source, shapes.joined({ sizes[#sizes - 2] }, { down.count, across.count })),
    source.result
  )
  local plan <close>, signature = core.plan {
    queue = queue,
    shape = result.shape,
    whole_inputs = {
      packed or pixels,
      fills or across.weights,
      down.weights,
      across.weights,
      down.firsts or unread,
      across.firsts or unread,
    },
    whole_outputs = { result },
  }
  if settings.variant == "tiles" and not (down.first and across.first) then entry = "resample" end
  local label = entry == "convolve" and entry or "image pass"
  local template = template_for(
    label,
    pixels.dtype,
    source.real,
    source.result,
    source.border,
    source.channels,
    not down.first,
    not across.first,
    y_taps,
    planes
  )
  local fits = true
  kernel_cache.launch(queue, template, signature, settings, function(compiled)
    -- The device may have allowed only a smaller work-group.
    local groups, arguments = divide(source, down, across, compiled.settings)
    fits = groups ~= nil
    if not fits then return true end
    arguments = options.merge(arguments, {
      depth = depth_of(source),
      height = sizes[#sizes - 1],
      width = sizes[#sizes],
      rows = down.count,
      columns = across.count,
      y_taps = down.taps,
      x_taps = across.taps,
      y_first = down.first or 0,
      x_first = across.first or 0,
    })
    return core.run(plan, { kernel = compiled[entry], groups = groups, arguments = arguments })
  end)
  return fits and result or nil
end

--- The pass that changes nothing.
---@param source lunacl.Picture
---@param from_end integer 1 for the width, and 2 for the height
---@param one lunacl.Array
---@return lunacl.Pass
local function identity(source, from_end, one)
  local axis = #source.sizes + 1 - from_end
  return { axis = axis, count = source.sizes[axis], taps = 1, first = 0, weights = one }
end

--- Runs a vertical pass and then a horizontal one, either of which may be missing.
---@param source lunacl.Picture
---@param down? lunacl.Pass
---@param across? lunacl.Pass
---@return lunacl.Array?
function strips.separable(source, down, across)
  local one <close> = core.constant(source.pixels.queue, 1, source.real, 1)
  return run("separable", source, down or identity(source, 2, one), across or identity(source, 1, one), 1)
end

---@param source lunacl.Picture
---@param weights lunacl.Array contiguous
---@param planes integer of the weights
---@param rows integer
---@return lunacl.Array?
function strips.convolve(source, weights, planes, rows)
  local columns = weights.size // (planes * rows)
  local one <close> = core.constant(source.pixels.queue, 1, source.real, 1)
  local down = options.merge(identity(source, 2, one), { taps = rows, first = rows // 2 + 1 - rows })
  local across = options.merge(identity(source, 1, weights), { taps = columns, first = columns // 2 + 1 - columns })
  return run("convolve", source, down, across, planes)
end

return strips
