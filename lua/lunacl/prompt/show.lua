--- Implements `cl.show`, which draws an array for a terminal.

local cl = require "lunacl"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local plot = require "lunacl.prompt.plot"
local shapes = require "lunacl.base.shapes"

local fail = options.fail
local show = {}

local DEFAULT_WIDTH, GREATEST_WIDTH = 64, 1000
local GREATEST_DEFAULT_ZOOM = 4

--- A longer vector is reduced on the device, so that little is read back.
local MOST_POINTS = 1 << 14

--- From dark to bright.
local SHADES = " .:-=+*#%@"

local UPPER_HALF, PLAIN = "\u{2580}", "\27[0m"

---@param a lunacl.Array with one axis
---@param width integer
---@return string
local function of_vector(a, width)
  local values, run = operands.cast(a, dtypes.widest_float(a.queue.device)), shapes.pieces(#a, MOST_POINTS)
  if run == 1 then
    local list = values:totable()
    return plot.line(list, list, #a, width)
  end
  local runs = cl.pad(values:eval(), { { 0, -#a % run } }, { fill = 0 / 0 }):reshape { -1, run }
  local is_finite = runs:isfinite()
  local lows, highs = cl.eval(is_finite:where(runs, math.huge):min(2), is_finite:where(runs, -math.huge):max(2))
  return plot.line(lows:totable(), highs:totable(), #a, width)
end

--- Gives red, green and blue as uint8. Alpha fades to black.
---@param a lunacl.Array with two or three axes
---@param has_colour boolean
---@return lunacl.Array
local function colours_of(a, has_colour)
  local channels = a.shape[3] or 1
  if channels == 1 then
    local how = { colormap = has_colour and "viridis" or "gray", range = a.dtype == "bool" and { 0, 1 } or nil }
    return cl.image.colorize(a.ndim == 2 and a or a:squeeze(3), how)
  end
  local white = a.dtype == "uint16" and 65535 or dtypes.facts(a.dtype).is_integer and 255 or 1
  local shares = (a:astype "float32" / white):clip(0, 1)
  local colours = shares[{ {}, {}, { 1, channels == 2 and 1 or 3 } }]
  if channels ~= 3 then colours = colours * shares[{ {}, {}, { -1, -1 } }] end
  return (colours * 255 + 0.5):broadcast_to({ a.shape[1], a.shape[2], 3 }):astype "uint8"
end

--- A character shows two pixels, one above the other, as its own colour and its background's.
---@param upper integer[]
---@param lower? integer[]
---@return string
local function coloured_cell(upper, lower)
  local background = lower and ("48;2;%d;%d;%d"):format(table.unpack(lower)) or "49"
  return ("\27[38;2;%d;%d;%dm\27[%sm%s"):format(upper[1], upper[2], upper[3], background, UPPER_HALF)
end

---@param upper integer[]
---@param lower? integer[]
---@return string
local function shaded_cell(upper, lower)
  local luma = 0
  for _, pixel in ipairs { upper, lower or upper } do
    luma = luma + (0.299 * pixel[1] + 0.587 * pixel[2] + 0.114 * pixel[3]) / 2
  end
  local level = math.floor(luma / 256 * #SHADES) + 1
  return SHADES:sub(level, level)
end

---@param a lunacl.Array with two or three axes
---@param width? integer
---@return string
local function of_picture(a, width)
  local has_colour, longer = core.getenv "NO_COLOR" == nil, math.max(a.shape[1], a.shape[2])
  local scale = (width or math.min(DEFAULT_WIDTH, GREATEST_DEFAULT_ZOOM * longer)) / longer
  local rows = cl.image
    .resize(colours_of(a, has_colour), {
      height = math.max(math.floor(a.shape[1] * scale + 0.5), 1),
      width = math.max(math.floor(a.shape[2] * scale + 0.5), 1),
      method = scale < 1 and "area" or "nearest",
    })
    :totable()
  local cell, lines = has_colour and coloured_cell or shaded_cell, {}
  for y = 1, #rows, 2 do
    local cells = {}
    for x, pixel in ipairs(rows[y]) do
      cells[x] = cell(pixel, rows[y + 1] and rows[y + 1][x])
    end
    lines[#lines + 1] = table.concat(cells) .. (has_colour and PLAIN or "")
  end
  return table.concat(lines, "\n")
end

---@param a any an array, a list or host memory
---@param given? lunacl.ShowOptions
---@return string
function show.show(a, given)
  local width = options.read("show", given, { width = "positive" }).width
  if width and width > GREATEST_WIDTH then fail("show: the width is at most %d, got %d", GREATEST_WIDTH, width) end
  if type(a) == "table" then a = cl.array(a, dtypes.widest_float(cl.current().device)) end
  if core.kind(a) == "host" then a = cl.array(a) end
  options.check("show", "the first argument", a, "array")
  if dtypes.facts(a.dtype).is_complex then fail "show: the array is complex; show its :abs() or its :real()" end
  local shape = operands.check_real("show", a).shape
  if #shape == 0 or #shape > 3 or (shape[3] or 1) > 4 then
    fail("show: expected a vector, a matrix or a picture of up to 4 channels, got shape %s", shapes.describe(shape))
  end
  if a.size == 0 then return "empty" end
  return #shape == 1 and of_vector(a, width or DEFAULT_WIDTH) or of_picture(a, width)
end

return show
