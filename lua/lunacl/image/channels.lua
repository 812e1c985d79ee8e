--- Converts pictures between grey and colour, with or without alpha.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local types = require "lunacl.array.types"

local channels = {}

local LUMA = { 0.299, 0.587, 0.114 }

---@param a lunacl.Array
---@param channel integer
---@return lunacl.Array
local function plane(a, channel)
  return a.ndim == 2 and a or a[{ {}, {}, channel }]
end

--- Returns the Rec. 601 luma as an array with two axes. Alpha is ignored.
---@param a lunacl.Array
---@param given? lunacl.GrayOptions
---@return lunacl.Array
function channels.gray(a, given)
  local _, count = picture.measure("gray", a)
  local dtype = options.read("gray", given, { dtype = "dtype" }).dtype or a.dtype
  if count > 4 then options.fail("gray: expected 1 to 4 channels, got %d", count) end
  if count < 3 then return picture.round_to(plane(a, 1), dtype) end
  local function weighted(channel)
    return core.cast(plane(a, channel), picture.real_for(a, dtype)) * LUMA[channel]
  end
  return picture.round_to(weighted(1) + weighted(2) + weighted(3), dtype)
end

--- Converts a picture to 1 to 4 channels. An added alpha channel is opaque, which for floats is 1.
---@param a lunacl.Array
---@param wanted integer
---@return lunacl.Array
function channels.convert(a, wanted)
  local sizes, count = picture.measure("load", a)
  if count == wanted then return a end
  if wanted == 1 then return channels.gray(a):eval() end
  local result = core.empty(a.queue, { sizes[1], sizes[2], wanted }, a.dtype)
  -- With 2 or 4 channels, the last one is alpha.
  local has_alpha, wants_alpha = count % 2 == 0, wanted % 2 == 0
  if wanted == 2 then
    plane(result, 1):set(channels.gray(a))
  else
    for channel = 1, 3 do
      plane(result, channel):set(plane(a, count < 3 and 1 or channel))
    end
  end
  if wants_alpha then
    local opaque = dtypes.facts(a.dtype).is_integer and types.dtype(a.dtype).max or 1
    plane(result, wanted):set(has_alpha and plane(a, count) or opaque)
  end
  return result
end

return channels
