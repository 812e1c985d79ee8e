--- `cl.image.resize`.

local core = require "lunacl.core"
local elementwise = require("lunacl.generators.elementwise").elementwise
local memoize = require "lunacl.base.memoize"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local separable = require "lunacl.image.separable"
local source_file = require("lunacl.codegen.source").file
local warp = require "lunacl.image.warp"

local resize = {}

local OPTIONS = options.merge(picture.OPTIONS, {
  width = "positive",
  height = "positive",
  scale = "finite",
  antialias = "boolean",
  hardware = "boolean",
  method = { "area", table.unpack(picture.METHODS) },
})

--- How far each filter reaches, in pixels.
local RADII = { linear = 1, cubic = 2, lanczos = 3, spline = 12 }

local weigher = memoize(function(method, real)
  return elementwise {
    name = "resize weights",
    inputs = ("long from, long to, %s widening, int taps"):format(real),
    outputs = ("int first, %s *weights"):format(real),
    preamble = ("#define METHOD_%s\ntypedef %s Real;\n%s"):format(
      method == "spline" and "CARDINAL" or method:upper(),
      operations.ctype(real),
      source_file "image/resize.cl"
    ),
    body = "first = resize_weights(i, from, to, widening, taps, weights + i * taps);",
  }
end)

---@param source lunacl.Picture
---@param axis integer
---@param to integer
---@param opts table
---@return lunacl.Pass
local function pass_for(source, axis, to, opts)
  local queue, from, method = source.pixels.queue, source.sizes[axis], opts.method or "linear"
  local widening = RADII[method] and opts.antialias ~= false and math.max(from / to, 1) or 1
  local taps = method == "nearest" and 1
    or 2 * math.ceil(method == "area" and (from / to + 1) / 2 or RADII[method] * widening)
  local firsts, weights = weigher(method, source.real)(from, to, widening, taps, {
    out = { core.empty(queue, to, "int32"), core.empty(queue, to * taps, source.real) },
  })
  return { axis = axis, firsts = firsts, weights = weights, taps = taps, step = taps }
end

---@param sizes integer[]
---@param opts table
---@return integer[]
local function target_sizes(sizes, opts)
  if (opts.scale ~= nil) == (opts.width ~= nil or opts.height ~= nil) then
    options.fail "resize: give width, height or both, or else scale, as in { width = 800 }"
  end
  if opts.scale and opts.scale <= 0 then options.fail("resize: scale must be above 0, got %s", opts.scale) end
  local function side(name, axis, other)
    local exact = opts[name]
      or opts.scale and sizes[axis] * (opts.scale + 0.0)
      or sizes[axis] * (other + 0.0) / sizes[3 - axis]
    return picture.check_side("resize", name, math.max((exact + 0.5) // 1, 1))
  end
  return { side("height", 1, opts.width), side("width", 2, opts.height) }
end

--- A picture at another size, with pixel centres aligned. One side alone keeps the ratio.
---@param a lunacl.Array
---@param given lunacl.ResizeOptions
---@return lunacl.Array
function resize.resize(a, given)
  local opts = options.read("resize", given, OPTIONS)
  return picture.filter("resize", a, opts, function(source)
    local sizes, passes = target_sizes(source.sizes, opts), {}
    if opts.hardware then
      if opts.antialias then options.fail "resize: the device's sampler cannot antialias" end
      local down, across = source.sizes[1] / sizes[1], source.sizes[2] / sizes[2]
      return warp.resample(
        source,
        opts,
        { { across, 0, (across - 1) / 2 }, { 0, down, (down - 1) / 2 }, { 0, 0, 1 } },
        sizes
      )
    end
    if opts.method ~= "nearest" then
      source = separable.for_reach(source, math.max(source.sizes[1] / sizes[1], source.sizes[2] / sizes[2]))
    end
    -- The pass down the columns vectorises, so it gets the wider picture.
    for _, axis in ipairs(sizes[2] <= source.sizes[2] and sizes[1] <= 4 * source.sizes[1] and { 1, 2 } or { 2, 1 }) do
      if sizes[axis] ~= source.sizes[axis] then passes[#passes + 1] = pass_for(source, axis, sizes[axis], opts) end
    end
    return separable.run(source, passes)
  end)
end

return resize
