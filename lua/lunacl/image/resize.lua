--- Resizes pictures, with one separable pass for each axis.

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

local SIZE_ADVICE = "resize: give width, height or both, or else scale, as in { width = 800 }"

local OPTIONS = options.merge(picture.OPTIONS, {
  width = "positive",
  height = "positive",
  scale = "finite",
  antialias = "boolean",
  hardware = "boolean",
  method = { "area", table.unpack(picture.METHODS) },
})

--- The radius of each filter, in pixels.
local RADII = { linear = 1, cubic = 2, lanczos = 3, spline = 12 }

local weights_kernel = memoize(function(method, real)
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
  local taps = 1
  if method ~= "nearest" then
    local radius = method == "area" and (from / to + 1) / 2 or RADII[method] * widening
    taps = 2 * math.ceil(radius)
  end
  local firsts, weights = weights_kernel(method, source.real)(from, to, widening, taps, {
    out = { core.empty(queue, to, "int32"), core.empty(queue, to * taps, source.real) },
  })
  return { axis = axis, count = to, firsts = firsts, weights = weights, taps = taps }
end

---@param sizes integer[]
---@param opts table
---@return integer[]
local function target_sizes(sizes, opts)
  if (opts.scale ~= nil) == (opts.width ~= nil or opts.height ~= nil) then options.fail(SIZE_ADVICE) end
  if opts.scale and opts.scale <= 0 then options.fail("resize: scale must be above 0, got %s", opts.scale) end
  local height, width = sizes[1] + 0.0, sizes[2] + 0.0
  if opts.scale then
    height, width = height * opts.scale, width * opts.scale
  else
    height, width = opts.height or height * opts.width / width, opts.width or width * opts.height / height
  end
  local function rounded(name, exact)
    return picture.check_side("resize", name, math.max((exact + 0.5) // 1, 1))
  end
  return { rounded("height", height), rounded("width", width) }
end

--- Resizes a picture, with pixel centres aligned. If only one side is given, the aspect ratio is kept.
---@param a lunacl.Array
---@param given lunacl.ResizeOptions
---@return lunacl.Array
function resize.resize(a, given)
  if type(given) == "number" or type(given) == "table" and given[1] then options.fail(SIZE_ADVICE) end
  local opts = options.read("resize", given, OPTIONS)
  return picture.filter("resize", a, opts, function(source)
    local sizes, passes = target_sizes(source.sizes, opts), {}
    local y_ratio, x_ratio = source.sizes[1] / sizes[1], source.sizes[2] / sizes[2]
    if opts.hardware then
      if opts.antialias then options.fail "resize: the device's sampler cannot antialias" end
      local matrix = { { x_ratio, 0, (x_ratio - 1) / 2 }, { 0, y_ratio, (y_ratio - 1) / 2 }, { 0, 0, 1 } }
      return warp.resample(source, opts, matrix, sizes)
    end
    if opts.method ~= "nearest" then source = separable.widen_for_radius(source, math.max(y_ratio, x_ratio)) end
    -- With the vertical pass first, both go in one launch. If it adds very many rows, it runs last
    -- anyway, so that the horizontal pass has less to do.
    local is_vertical_first = sizes[1] <= 2 * source.sizes[1]
    for _, axis in ipairs(is_vertical_first and { 1, 2 } or { 2, 1 }) do
      if sizes[axis] ~= source.sizes[axis] then passes[#passes + 1] = pass_for(source, axis, sizes[axis], opts) end
    end
    return separable.run(source, passes)
  end)
end

return resize
