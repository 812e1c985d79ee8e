--- Implements the median, minimum and maximum filters, which launch kernels/image/ranks.cl.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local join = require "lunacl.array.join"
local kernel_cache = require "lunacl.launch.kernel_cache"
local memoize = require "lunacl.base.memoize"
local networks = require "lunacl.image.networks"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"
local views = require "lunacl.array.views"

local ceil_div, fail = shapes.pieces, options.fail
local ranks = {}

--- The counts of a median have 16 bits.
local MOST_MEDIAN_ELEMENTS = 65535

--- The kernel counts the values of a row in 32 bits.
local LONGEST_ROW = 1 << 30

--- For a wider median, a CPU would spend more on the borders of rows than on copying them into place.
local WIDEST_UNPADDED = 7

local INFINITY_BITS = { float16 = "0x7c00", float32 = "0x7f800000", float64 = "0x7ff0000000000000" }

local GLUE = [[
#define BORDER_$border
#define LANES $lanes
#define ROWS $rows
#define CHANNELS $channels
typedef $value Value;
typedef $wide Wide;
typedef $count Count;
#define SIGN_BIT ((Wide)$sign)
#define INFINITY_BITS ((Wide)$infinity)
#define NAN_KEY $nan
#define POINTERS (global const Value *)args.data$pixels, (global const Value *)args.data$fills, \
  (global Value *)args.data$results
#define TAPS $taps
$method
]]

--- A window of {depth, height, width} is fixed in the kernel only if it has a network.
local template_for = memoize(function(name, dtype, border, channels, lanes, rows, ...)
  local facts, window = dtypes.facts(dtype), { ... }
  local size, operation = shapes.size(window), ({ minimum_filter = "LEAST", maximum_filter = "GREATEST" })[name]
  local rank = operation == "LEAST" and 1 or operation and size or size // 2 + 1
  local fields = {
    border = border:upper(),
    lanes = lanes,
    rows = rows,
    channels = channels,
    value = dtypes.unsigned_ctype(dtype),
    wide = dtypes.unsigned_ctype(lanes == 1 and facts.size < 4 and "uint32" or dtype),
    count = dtypes.unsigned_ctype(lanes == 1 and "uint32" or facts.size == 1 and "uint16" or dtype),
    sign = (facts.is_float or facts.category == "signed") and ("0x%xUL"):format(1 << 8 * facts.size - 1) or 0,
    infinity = INFINITY_BITS[dtype] or 0,
    nan = operation == "LEAST" and 0 or -1,
    taps = #window > 0 and ("%d, %d, %d"):format(window[3], window[2], window[1]) or "x_taps, y_taps, z_taps",
    method = #window > 0 and ("#define NETWORK_TAPS %d\n#define NETWORK %s"):format(
      window[1] * (window[2] + rows - 1) * window[3],
      networks.write(window, rank, rows)
    ) or operation and "#define OPERATION " .. operation or "",
  }
  return {
    key = table.concat({ name, dtype, border, channels, lanes, rows, ... }, " "),
    name = name,
    parts = function(signature)
      fields.pixels, fields.fills, fields.results =
        signature.arrays[1].id, signature.arrays[2].id, signature.arrays[3].id
      return { file = "image/ranks.cl", glue = GLUE:gsub("%$(%l+)", fields) }
    end,
  }
end)

--- Puts the borders of each row in place.
---@param pixels lunacl.Array with four axes
---@param width integer of the window
---@param border string
---@param fills lunacl.Array
---@return lunacl.Array
local function with_row_borders(pixels, width, border, fills)
  local widths = { 0, 0, { width // 2, (width - 1) // 2 }, 0 }
  local padded = join.pad(pixels, widths, { border = border })
  if border == "constant" then
    padded:eval()
    views.stretch(padded, 3, 0, width // 2):set(fills)
    views.stretch(padded, 3, width // 2 + pixels.shape[3], (width - 1) // 2):set(fills)
  end
  return padded:eval()
end

---@param name string
---@param pixels lunacl.Array of shape {depth, height, width, channels}
---@param window integer[] its depth, height and width
---@param border string
---@param fills lunacl.Array
---@return lunacl.Array
local function run(name, pixels, window, border, fills)
  local queue, settings, size = pixels.queue, tuning.settings(pixels.queue, "ranks"), shapes.size(window)
  local depth, height, columns, channels = table.unpack(pixels.shape)
  local bytes, is_median = dtypes.facts(pixels.dtype).size, name == "median_filter"
  local has_network = size <= (is_median and settings.network_size or settings.shared_size)
  if not has_network and size * (is_median and 8 * bytes or 1) > (settings.max_steps or math.huge) then
    fail("%s: '%s' would get a window this large wrong", name, queue.device.name)
  end
  if (columns + window[3] + 0.0) * channels > LONGEST_ROW then fail("%s: a row has more than 2^30 values", name) end
  local lanes = settings.has_vectors and math.max(settings.vector_bytes // bytes, 1) or 1
  local rows = has_network and size <= settings.shared_size and settings.rows or 1
  local is_padded = lanes > 1 and window[3] > WIDEST_UNPADDED and is_median
  local copy <close> = is_padded and with_row_borders(pixels, window[3], border, fills)
    or not pixels.contiguous and pixels:copy()
    or nil
  local result = core.empty(queue, pixels.shape, pixels.dtype)
  local plan <close>, signature = core.plan {
    queue = queue,
    shape = result.shape,
    whole_inputs = { copy or pixels, fills },
    whole_outputs = { result },
  }
  local template =
    template_for(name, pixels.dtype, border, channels, lanes, rows, table.unpack(has_network and window or {}))
  kernel_cache.launch(queue, template, signature, settings, function(compiled)
    local steps = depth * ceil_div(height, rows) * ceil_div(columns * channels, compiled.settings.group * lanes)
    local batch = settings.groups_per_unit and ceil_div(steps, settings.groups_per_unit * settings.compute_units) or 1
    local arguments = {
      depth = depth,
      height = height,
      width = (copy or pixels).shape[3],
      columns = columns,
      x_first = is_padded and 0 or -(window[3] // 2),
      x_taps = window[3],
      y_taps = window[2],
      z_taps = window[1],
      batch = math.min(batch, 1 << 30),
    }
    return core.run(
      plan,
      { kernel = compiled.rank_filter, groups = ceil_div(steps, arguments.batch), arguments = arguments }
    )
  end)
  return result
end

--- Gives the windows of the passes that make up a filter. An extreme of a box is one of extremes along each axis.
---@param name string
---@param window integer[]
---@param sizes integer[] of the picture
---@param queue lunacl.Queue
---@return integer[][]
local function passes_for(name, window, sizes, queue)
  if name == "median_filter" then
    if window[1] * 1.0 * window[2] * window[3] > MOST_MEDIAN_ELEMENTS then
      fail("median_filter: a window has at most %d elements, got %s", MOST_MEDIAN_ELEMENTS, shapes.describe(window))
    end
    return { window }
  end
  if window[1] * 1.0 * window[2] * window[3] <= tuning.settings(queue, "ranks").shared_size then return { window } end
  local passes = {}
  for axis = 3, 1, -1 do
    local own = { 1, 1, 1 }
    -- From any pixel, a window of this length reaches all the others and the border.
    own[axis] = math.min(window[axis], 2 * sizes[axis] + 1)
    if own[axis] > 1 then table.insert(passes, own) end
  end
  return passes
end

local OPTIONS = { border = picture.OPTIONS.border, fill = "any", dtype = "dtype", volume = "boolean" }

---@param name string
---@param a lunacl.Array
---@param size any
---@param given any
---@return lunacl.Array
local function filter(name, a, size, given)
  if picture.is_signal(a) then
    return picture.filter_signal(ranks[name], a, { 1, options.check(name, "the size", size, "positive") }, given)
  end
  local opts, keep <close> = options.read(name, given, OPTIONS), operands.temporaries()
  local axes = opts.volume and 3 or 2
  local sizes, channels = picture.measure(name, options.check(name, "the first argument", a, "array"), axes)
  local window, fill = picture.window(name, size, axes), picture.fill_of(name, opts, channels)
  if axes == 2 then
    table.insert(sizes, 1, 1)
    table.insert(window, 1, 1)
  end
  -- Rounding keeps the order of values, so it can come before the selection, where the fill may need it.
  local dtype = picture.result_dtype(name, a, opts)
  local pixels =
    keep(views.reshape(a.dtype == dtype and a or keep(picture.round_to(a, dtype)), shapes.joined(sizes, { channels })))
  local fills = keep(opts.border == "constant" and picture.exact_fills(a, fill, dtype) or core.empty(a.queue, 1, dtype))
  for _, own in ipairs(passes_for(name, window, sizes, a.queue)) do
    local earlier <close> = pixels
    pixels = run(name, earlier, own, opts.border or "clamp", fills)
  end
  return views.reshape(keep(pixels), a.shape)
end

--- Gives the median of the window round each pixel. Of an even number of values it gives the upper one in the
--- middle, and NaN counts as the greatest.
---@param a lunacl.Array
---@param size lunacl.Window
---@param given? lunacl.RankOptions
---@return lunacl.Array
function ranks.median_filter(a, size, given)
  return filter("median_filter", a, size, given)
end

--- Gives the least value in the window round each pixel, which erodes a mask. It passes NaN on.
---@param a lunacl.Array
---@param size lunacl.Window
---@param given? lunacl.RankOptions
---@return lunacl.Array
function ranks.minimum_filter(a, size, given)
  return filter("minimum_filter", a, size, given)
end

--- Gives the greatest value in the window round each pixel, which dilates a mask. It passes NaN on.
---@param a lunacl.Array
---@param size lunacl.Window
---@param given? lunacl.RankOptions
---@return lunacl.Array
function ranks.maximum_filter(a, size, given)
  return filter("maximum_filter", a, size, given)
end

return ranks
