--- Reads a picture's orientation from its EXIF or XMP data, by Pillow's rules.

local exif = {}

local ORIENTATION_TAG, ENTRY_SIZE = 0x0112, 12

--- Some writers put the number 42, which follows the byte order mark, in the wrong order.
local BYTE_ORDERS = { ["II*\0"] = "<", ["II\0*"] = "<", ["MM\0*"] = ">", ["MM*\0"] = ">" }

--- The `string.unpack` format of each TIFF type. A format with two numbers is a fraction. Pillow reads
--- BYTE, ASCII and UNDEFINED as strings, so it ignores an orientation of those types.
local LAYOUTS = {
  [1] = "c1", -- BYTE
  [2] = "c1", -- ASCII
  [3] = "I2", -- SHORT
  [4] = "I4", -- LONG
  [5] = "I4I4", -- RATIONAL
  [6] = "i1", -- SBYTE
  [7] = "c1", -- UNDEFINED
  [8] = "i2", -- SSHORT
  [9] = "i4", -- SLONG
  [10] = "i4i4", -- SRATIONAL
  [11] = "f", -- FLOAT
  [12] = "d", -- DOUBLE
  [13] = "I4", -- IFD
  [16] = "I8", -- LONG8
}

--- Returns the first value of a directory entry, or nil if the entry is damaged.
---@param data string
---@param order string
---@param entry integer its position in the data
---@return number|string?
local function value_of(data, order, entry)
  local kind, count, offset = string.unpack(order .. "I2I4I4", data, entry + 2)
  local layout = LAYOUTS[kind]
  if not layout or count == 0 then return nil end
  local size = count * layout:packsize()
  local start = size <= 4 and entry + 8 or offset + 1
  if start + size - 1 > #data then return nil end
  -- `unpack` also returns the next position, so there is a third result only for a fraction.
  local value, denominator, is_fraction = string.unpack(order .. layout, data, start)
  return is_fraction and value / denominator or value
end

--- Returns the value of the orientation tag, if there is one.
---@param data string
---@return number|string?
local function from_exif(data)
  local start = 1
  while data:find("^Exif\0\0", start) do
    start = start + 6
  end
  data = data:sub(start)
  local order = BYTE_ORDERS[data:sub(1, 4)]
  if not order or #data < 8 then return nil end
  local directory = string.unpack(order .. "I4", data, 5)
  if directory + 2 > #data then return nil end
  local count, first = string.unpack(order .. "I2", data, directory + 1)
  local value
  for entry = first, math.min(first + ENTRY_SIZE * (count - 1), #data - ENTRY_SIZE + 1), ENTRY_SIZE do
    if string.unpack(order .. "I2", data, entry) == ORIENTATION_TAG then
      value = value_of(data, order, entry) or value
    end
  end
  return value
end

--- ImageMagick writes an empty line, a name and a length, and then the bytes in hexadecimal.
---@param text string
---@return string
local function from_hexadecimal(text)
  local digits = (text:match "^[^\n]*\n[^\n]*\n[^\n]*\n(.*)" or ""):gsub("%s", "")
  return (digits:gsub("%x%x", function(pair)
    return string.char(tonumber(pair, 16))
  end))
end

--- XMP may hold the orientation as an attribute or as an element.
---@param xmp string
---@return number?
local function from_xmp(xmp)
  for opening, digit in xmp:gmatch 'tiff:Orientation(=?[">])(%d)' do
    if opening == '="' or opening == ">" then return tonumber(digit) end
  end
  return nil
end

--- Returns the orientation, from 1 to 8. Missing or damaged data give 1, which is upright.
--- XMP is used only if EXIF lacks the tag.
---@param metadata {exif: string?, hex_exif: string?, xmp: string?}
---@return integer
function exif.orientation(metadata)
  local value = from_exif(metadata.exif or from_hexadecimal(metadata.hex_exif or "")) or from_xmp(metadata.xmp or "")
  local whole = type(value) == "number" and math.tointeger(value)
  return whole and whole >= 1 and whole <= 8 and whole or 1
end

return exif
