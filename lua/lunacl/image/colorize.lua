--- Turns a matrix into a colour picture.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail, op = options.check, options.fail, core.operations
local colorize = {}

local LEVELS = 256

--- Each map is evenly spaced colours, which are joined by straight lines.
local MAPS = {
  gray = "000000 ffffff",
  -- By Nathaniel Smith, Stefan van der Walt and Eric Firing, who gave it to the public domain (CC0).
  viridis = [[
    440154 440256 450457 450559 46075a 46085c 460a5d 460b5e 470d60 470e61 471063 471164 471365 481467 481668 481769
    48186a 481a6c 481b6d 481c6e 481d6f 481f70 482071 482173 482374 482475 482576 482677 482878 482979 472a7a 472c7a
    472d7b 472e7c 472f7d 46307e 46327e 46337f 463480 453581 453781 453882 443983 443a83 443b84 433d84 433e85 423f85
    424086 424186 414287 414487 404588 404688 3f4788 3f4889 3e4989 3e4a89 3e4c8a 3d4d8a 3d4e8a 3c4f8a 3c508b 3b518b
    3b528b 3a538b 3a548c 39558c 39568c 38588c 38598c 375a8c 375b8d 365c8d 365d8d 355e8d 355f8d 34608d 34618d 33628d
    33638d 32648e 32658e 31668e 31678e 31688e 30698e 306a8e 2f6b8e 2f6c8e 2e6d8e 2e6e8e 2e6f8e 2d708e 2d718e 2c718e
    2c728e 2c738e 2b748e 2b758e 2a768e 2a778e 2a788e 29798e 297a8e 297b8e 287c8e 287d8e 277e8e 277f8e 27808e 26818e
    26828e 26828e 25838e 25848e 25858e 24868e 24878e 23888e 23898e 238a8d 228b8d 228c8d 228d8d 218e8d 218f8d 21908d
    21918c 20928c 20928c 20938c 1f948c 1f958b 1f968b 1f978b 1f988b 1f998a 1f9a8a 1e9b8a 1e9c89 1e9d89 1f9e89 1f9f88
    1fa088 1fa188 1fa187 1fa287 20a386 20a486 21a585 21a685 22a785 22a884 23a983 24aa83 25ab82 25ac82 26ad81 27ad81
    28ae80 29af7f 2ab07f 2cb17e 2db27d 2eb37c 2fb47c 31b57b 32b67a 34b679 35b779 37b878 38b977 3aba76 3bbb75 3dbc74
    3fbc73 40bd72 42be71 44bf70 46c06f 48c16e 4ac16d 4cc26c 4ec36b 50c46a 52c569 54c568 56c667 58c765 5ac864 5cc863
    5ec962 60ca60 63cb5f 65cb5e 67cc5c 69cd5b 6ccd5a 6ece58 70cf57 73d056 75d054 77d153 7ad151 7cd250 7fd34e 81d34d
    84d44b 86d549 89d548 8bd646 8ed645 90d743 93d741 95d840 98d83e 9bd93c 9dd93b a0da39 a2da37 a5db36 a8db34 aadc32
    addc30 b0dd2f b2dd2d b5de2b b8de29 bade28 bddf26 c0df25 c2df23 c5e021 c8e020 cae11f cde11d d0e11c d2e21b d5e21a
    d8e219 dae319 dde318 dfe318 e2e418 e5e419 e7e419 eae51a ece51b efe51c f1e51d f4e61e f6e620 f8e621 fbe723 fde725]],
  -- Kenneth Moreland's, from "Diverging Color Maps for Scientific Visualization" (2009).
  coolwarm = [[
    3b4cc0 445acc 4d68d7 5775e1 6282ea 6c8ef1 779af7 82a5fb 8db0fe 98b9ff a3c2ff aec9fd b8d0f9 c2d5f4 ccd9ee d5dbe6
    dddddd e5d8d1 ecd3c5 f1ccb9 f5c4ad f7bba0 f7b194 f7a687 f49a7b f18d6f ec7f63 e57058 de604d d55042 cb3e38 c0282f
    b40426]],
}
MAPS.diverging = MAPS.coolwarm

--- Gives the bytes of a map's colours, and then black, which is for NaN.
local colours_of = memoize(function(name)
  local digits, bytes = MAPS[name]:gsub("%s", ""), {}
  local last = #digits // 6 - 1
  local function sample(stop, channel)
    local at = 6 * math.min(stop, last) + 2 * channel
    return tonumber(digits:sub(at - 1, at), 16)
  end
  for level = 0, LEVELS - 1 do
    local stop, part = level * last // (LEVELS - 1), level * last % (LEVELS - 1) / (LEVELS - 1)
    for channel = 1, 3 do
      local value = sample(stop, channel) * (1 - part) + sample(stop + 1, channel) * part
      bytes[#bytes + 1] = string.char(math.floor(value + 0.5))
    end
  end
  return table.concat(bytes) .. "\0\0\0"
end)

--- Gives the least and the greatest finite value.
---@param a lunacl.Array of floats
---@return number low
---@return number high
function colorize.finite_range(a)
  if a.size == 0 then return 0, 0 end
  local is_finite, keeps = op.isfinite(a), { keepdims = true }
  local low, high = core.eval(
    reduce.min(op.where(is_finite, a, math.huge), keeps),
    reduce.max(op.where(is_finite, a, -math.huge), keeps)
  )
  if low:item() == math.huge then return 0, 0 end
  return low:item(), high:item()
end

--- Gives a uint8 RGB picture of a matrix. Values beyond the range get the colours of its ends, and NaN is black.
---@param a lunacl.Array with two axes
---@param given? lunacl.ColorizeOptions
---@return lunacl.Array
function colorize.colorize(a, given)
  if operands.check_real("colorize", check("colorize", "the first argument", a, "array")).ndim ~= 2 then
    fail("colorize: expected shape {height, width}, got %s", shapes.describe(a.shape))
  end
  local opts = options.read("colorize", given, { range = "list", colormap = options.sorted_keys(MAPS) })
  local values = operands.cast(a, operands.float_for(a))
  local low, high
  if opts.range then
    if #opts.range ~= 2 then fail("colorize: the range is {low, high}, got %d numbers", #opts.range) end
    low, high =
      check("colorize", "the range", opts.range[1], "finite"), check("colorize", "the range", opts.range[2], "finite")
  else
    low, high = colorize.finite_range(values)
  end
  -- The halves cannot overflow when they are subtracted. A range of no width has its value at the start.
  local half_width = high / 2 - low / 2
  if half_width ~= 0 and math.abs(half_width) < 1e-30 then
    values = operands.cast(values, dtypes.widest_float(a.queue.device))
  end
  local shares = half_width == 0 and op.sign(values - low) or (values / 2 - low / 2) / half_width
  local levels =
    op.where(op.isnan(values), LEVELS, op.minimum(core.cast(op.maximum(shares, 0) * LEVELS, "int32"), LEVELS - 1))
  local colours = create.frombytes(
    colours_of(opts.colormap or "viridis"),
    { dtype = "uint8", queue = a.queue },
    { LEVELS + 1, 3 }
  )
  return core
    .gather(
      colours,
      1,
      views.unsqueeze(core.cast(core.cast(levels, "int16"):eval(), "int64"), 3),
      shapes.joined(a.shape, { 3 })
    )
    :eval()
end

return colorize
