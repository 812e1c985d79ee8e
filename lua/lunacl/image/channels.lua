--- Conversions between grey, colour, and either with alpha.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"

local channels = {}

local LUMA = { 0.299, 0.587, 0.114 }

---@param a lunacl.Array
---@param channel integer
---@return lunacl.Array
local function plane(a, channel)
  return a.ndim == 2 and a or a[{ {}, {}, channel }]
end

--- Rec. 601 luma, with two axes. Alpha is left out.
---@param a lunacl.Array
---@param given? {dtype: string?}
---@return lunacl.Array
function channels.gray(a, given)
  local _, count = picture.measure("gray", a)
  local dtype = options.read("gray", given, { dtype = "dtype" }).dtype or a.dtype
  if count > 4 then options.fail("gray: expected 1 to 4 channels, got %d", count) end
  if count < 3 then return picture.round_to(plane(a, 1), dtype) end
  local function share(channel)
    return core.cast(plane(a, channel), picture.real_for(a, dtype)) * LUMA[channel]
  end
  return picture.round_to(share(1) + share(2) + share(3), dtype)
end

--- A picture of unsigned integers with 1 to 4 channels. Added alpha is opaque.
---@param a lunacl.Array
---@param wanted integer
---@return lunacl.Array
function channels.convert(a, wanted)
  local sizes, count = picture.measure("load", a)
  if count == wanted then return a end
  if wanted == 1 then return channels.gray(a):eval() end
  local result = core.empty(a.queue, { sizes[1], sizes[2], wanted }, a.dtype)
  for channel = 1, wanted do
    if channel == wanted and wanted % 2 == 0 then
      plane(result, channel):set(count % 2 == 0 and plane(a, count) or (1 << 8 * dtypes.facts(a.dtype).size) - 1)
    else
      plane(result, channel):set(wanted == 2 and channels.gray(a) or plane(a, count < 3 and 1 or channel))
    end
  end
  return result
end

return channels
