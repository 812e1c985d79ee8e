--- Draws a line plot in Braille characters, each of which has two by four dots.

local plot = {}

local LINES, DOTS_ACROSS, DOTS_DOWN = 10, 2, 4

--- The bit of each dot in a character, by column and then from the top.
local BITS = { [0] = { [0] = 0x01, 0x02, 0x04, 0x40 }, { [0] = 0x08, 0x10, 0x20, 0x80 } }

--- Gives the UTF-8 of U+2800 and on, since a host need not have the `utf8` library.
---@param bits integer?
---@return string
local function character(bits)
  return bits and string.char(0xe2, 0xa0 | bits >> 6, 0x80 | bits & 0x3f) or " "
end

---@param value number
---@return boolean
local function is_finite(value)
  return value - value == 0
end

---@param value number
---@return integer
local function round(value)
  return math.floor(value + 0.5)
end

--- Gives the shortest labels that tell the two ends apart.
---@param low number
---@param high number
---@return string
---@return string
local function labels_of(low, high)
  local format
  for digits = 4, 17 do
    format = "%." .. digits .. "g"
    if low == high or format:format(low) ~= format:format(high) then break end
  end
  return format:format(low), format:format(high)
end

--- Gives the bits of each character, by line and column from 0.
---@param lows number[]
---@param highs number[]
---@param columns integer
---@param height_of fun(value: number): integer in dots from the top
---@return table<integer, table<integer, integer>>
local function draw(lows, highs, columns, height_of)
  local cells = {}
  for line = 0, LINES - 1 do
    cells[line] = {}
  end
  local function join(x1, y1, x2, y2)
    local steps = math.max(math.abs(x2 - x1), math.abs(y2 - y1), 1)
    for step = 0, steps do
      local x, y = round(x1 + (x2 - x1) * step / steps), round(y1 + (y2 - y1) * step / steps)
      local line, column = cells[y // DOTS_DOWN], x // DOTS_ACROSS
      line[column] = (line[column] or 0) | BITS[x % DOTS_ACROSS][y % DOTS_DOWN]
    end
  end
  local spacing, last_y = (columns * DOTS_ACROSS - 1) / math.max(#lows - 1, 1), nil
  for index, low in ipairs(lows) do
    local x, y = round((index - 1) * spacing), is_finite(low) and height_of(low) or nil
    if y then
      join(x, y, x, height_of(highs[index]))
      if last_y then join(round((index - 2) * spacing), last_y, x, y) end
    end
    last_y = y
  end
  return cells
end

--- Each point is a span from its low to its high, so that one can stand for many elements. A point that is not
--- finite leaves a gap.
---@param lows number[]
---@param highs number[]
---@param count integer how many elements they stand for
---@param width integer in characters
---@return string
function plot.line(lows, highs, count, width)
  local low, high = math.huge, -math.huge
  for index, value in ipairs(lows) do
    if is_finite(value) then
      low, high = math.min(low, value), math.max(high, highs[index])
    end
  end
  if low > high then return "no finite values" end
  local bottom, top = labels_of(low, high)
  local margin = math.max(#bottom, #top)
  local has_axes = width >= 2 * (margin + 2) + #tostring(count)
  local columns = has_axes and width - margin - 2 or width
  -- The halves cannot overflow when they are subtracted.
  local half_span = high / 2 - low / 2
  local cells = draw(lows, highs, columns, function(value)
    return round((half_span > 0 and (high / 2 - value / 2) / half_span or 0.5) * (LINES * DOTS_DOWN - 1))
  end)
  local lines = {}
  for line = 0, LINES - 1 do
    local label = line == 0 and top or line == LINES - 1 and bottom or ""
    local parts = { has_axes and (" "):rep(margin - #label) .. label .. " |" or "" }
    for column = 0, columns - 1 do
      parts[#parts + 1] = character(cells[line][column])
    end
    lines[#lines + 1] = table.concat(parts):gsub(" +$", "")
  end
  if has_axes then
    lines[#lines + 1] = (" "):rep(margin + 2) .. "1" .. (" "):rep(columns - 1 - #tostring(count)) .. count
  end
  return table.concat(lines, "\n")
end

return plot
