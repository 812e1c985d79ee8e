--- Reads the orientation from EXIF data.

local exif = {}

local ORIENTATION_TAG, SHORT = 0x0112, 3
local BYTE_ORDERS = { ["II*\0"] = "<", ["MM\0*"] = ">" }

--- 1 to 8; data that are missing or damaged mean upright.
---@param data string from the TIFF header on
---@return integer
function exif.orientation(data)
  local order = BYTE_ORDERS[data:sub(1, 4)]
  if not order or #data < 8 then return 1 end
  local directory = string.unpack(order .. "I4", data, 5)
  if directory + 2 > #data then return 1 end
  local count = string.unpack(order .. "I2", data, directory + 1)
  for entry = directory + 3, math.min(directory + 3 + 12 * (count - 1), #data - 11), 12 do
    local tag, kind, _, value = string.unpack(order .. "I2I2I4I2", data, entry)
    if tag == ORIENTATION_TAG and kind == SHORT and value >= 1 and value <= 8 then return value end
  end
  return 1
end

return exif
