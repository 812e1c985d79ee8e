-- Resizes a photograph, stretches its contrast and equalises it.
--
--   lua5.4 examples/enhance.lua [in.jpg] [out.png]
--
-- With no picture, it draws a dull one of its own.

local cl = require "lunacl"

local input = arg[1] ~= "" and arg[1] or nil
local output = arg[2] ~= "" and arg[2] or "enhanced.png"
local WIDTH, LEVELS = 1200, 256

local function check(result, problem)
  if result then return result end
  io.stderr:write("enhance: ", problem, "\n")
  os.exit(1)
end

local function draw(width, height)
  local program = cl.program [[
    kernel void hills(global uchar *pixels) {
      int column = get_global_id(0), row = get_global_id(1), width = get_global_size(0);
      float x = column / (float)width, y = row / (float)width;
      float3 colour = mix((float3)(0.5f, 0.58f, 0.7f), (float3)(0.7f, 0.62f, 0.55f), 2 * y);
      colour += 0.08f * smoothstep(0.065f, 0.06f, hypot(x - 0.7f, y - 0.18f));
      for (int k = 1; k <= 5; k++) {
        float ridge = 0.22f + 0.07f * k + 0.04f * sin(7 * x + 2.1f * k) + 0.012f * sin(23 * x * k);
        float3 hill = (float3)(0.52f, 0.55f, 0.58f) - k * (float3)(0.04f, 0.028f, 0.045f) + 0.3f * (y - ridge);
        colour = mix(colour, hill, smoothstep(ridge, ridge + 0.002f, y));
      }
      vstore3(convert_uchar3_sat(255 * colour), row * width + column, pixels);
    }]]
  local pixels = cl.empty({ height, width, 3 }, "uint8")
  program.hills({ width, height }, pixels)
  return pixels
end

local function report(title, luma)
  local mean = luma:mean()
  local spread = math.sqrt(((luma - mean) ^ 2):mean())
  print(("%-10s min %5.1f  max %5.1f  mean %5.1f  deviation %5.1f"):format(title, luma:min(), luma:max(), mean, spread))
end

-- Sorting gives the percentiles.
local function stretch(picture)
  local sorted = cl.image.gray(picture):flatten():sort()
  local low, high = sorted[math.ceil(0.01 * #sorted)], sorted[math.ceil(0.99 * #sorted)]
  if high - low < 1 then return picture end
  return ((picture - low) * (255 / (high - low))):clip(0, 255)
end

local count_levels = cl.reduction {
  inputs = "uchar pixel, int level",
  type = "int",
  map = "pixel == level",
  combine = "a + b",
  neutral = "0",
}

-- The running sum of the histogram is the tone curve, which is then sampled as a one-row picture.
local function equalise(picture)
  local luma = cl.image.gray(picture, { dtype = "uint8" }):flatten()
  local counts = count_levels(luma, cl.range(0, LEVELS - 1):reshape { LEVELS, 1 }, { axis = 2 })
  local curve = (counts:cumsum() - counts / 2) * (255 / #luma)
  return cl.image.sample(curve:reshape { 1, LEVELS }, picture, 0, { origin = 0 })
end

check(cl.available())
print("device     " .. cl.current().device.name)
local photo = input and check(cl.image.load(input, { channels = 3 })) or draw(1800, 1200)
local scale = (photo.dtype == "uint16" and 1 / 257 or 1)
local picture = cl.image.resize(photo, { width = WIDTH, dtype = "float32" }) * scale
print(("resized    %d x %d to %d x %d"):format(photo.shape[2], photo.shape[1], picture.shape[2], picture.shape[1]))

report("original", cl.image.gray(picture))
picture = stretch(picture)
report("stretched", cl.image.gray(picture))
picture = equalise(picture)
report("equalised", cl.image.gray(picture))

check(cl.image.save(output, picture / 255))
print("wrote      " .. output)
