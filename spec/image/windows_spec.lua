-- Tests the filters that look at a window, and labels, beside SciPy.

local cl = require "lunacl"
local peers = require "support.peers"
local support = require "support"

local fails, image, same = support.fails, cl.image, support.same
local WIDTH = support.is_small and 23 or 150

--- SciPy has no float16, and rounds integers between its passes. These are exact in a double.
local function case(name, shape, size, border, tolerance)
  local is_volume, sizes = #size == 3, table.concat(size, ", ")
  local fill = border == "constant" and ", fill = 1" or ""
  local lua = ("cl.image.%s(a, { %s }, { border = '%s', volume = %s%s })"):format(name, sizes, border, is_volume, fill)
  local python = "nd.%s(wide(a), (%s%s), mode=MODES['%s'], cval=1)%s"
  python = python:format(name, sizes, #shape > #size and ", 1" or "", border, tolerance and "" or ".astype(a.dtype)")
  return { lua, python, a = shape, tolerance = tolerance, dtypes = tolerance and peers.REALS or nil }
end

support.each_variant("windows", function()
  local common = { dtypes = peers.REALS .. " bool", most = 120 }
  peers.agree("have SciPy's medians", common, {
    case("median_filter", { 21, WIDTH, 3 }, { 3, 3 }, "clamp"),
    case("median_filter", { 9, WIDTH }, { 2, 4 }, "constant"),
    case("median_filter", { 12, WIDTH }, { 7, 7 }, "mirror"),
    { "cl.image.median_filter(a, 5)", "nd.median_filter(wide(a), 5, mode='nearest').astype(a.dtype)", a = { WIDTH } },
    case("median_filter", { 4, 3 }, { 6, 5 }, "reflect"),
    case("median_filter", { 13, WIDTH, 2 }, { 12, 11 }, "constant"),
    case("median_filter", { 4, 5, WIDTH }, { 3, 3, 3 }, "wrap"),
  })

  peers.agree("have SciPy's minima and maxima", common, {
    case("minimum_filter", { 11, WIDTH }, { 3, 4 }, "mirror"),
    case("maximum_filter", { 30, WIDTH, 3 }, { 6, 27 }, "wrap"),
    case("minimum_filter", { 4, 6, 9, 2 }, { 3, 40, 2 }, "constant"),
  })

  local VOLUME = { 5, 19, WIDTH }
  peers.agree("smooth pictures and volumes", { dtypes = peers.REALS, tolerance = 16, a = VOLUME }, {
    case("uniform_filter", { 20, WIDTH, 3 }, { 4, 3 }, "reflect", 16),
    case("uniform_filter", VOLUME, { 3, 2, 5 }, "constant", 16),
    {
      "cl.image.gaussian_blur(a, { z = 0.8, x = 2 }, { volume = true })",
      "nd.gaussian_filter(wide(a), (0.8, 0, 2), mode='nearest')",
    },
    {
      "cl.image.convolve(a, b, { volume = true, border = 'constant', fill = 2, dtype = 'float32' })",
      "nd.convolve(wide(a), wide(b), mode='constant', cval=2)",
      b = { 3, 2, 3 },
    },
  })

  local function labels(shape, connectivity, density)
    local lua = ("local labels, count = cl.image.label(a, { connectivity = %d }); return labels, count"):format(
      connectivity
    )
    local python = ("nd.label(a != 0, nd.generate_binary_structure(a.ndim, %d))"):format(connectivity)
    return { lua, python, a = shape, density = density }
  end
  peers.agree("are labelled as SciPy does", { dtypes = "bool" }, {
    labels({ 40, WIDTH }, 1, 0.6),
    labels({ 40, WIDTH }, 2, 0.4),
    labels({ 99 }, 1, 0.9),
    labels({ 5, 1 }, 2, 0),
    labels({ 6, 7, 65 }, 1, 0.3),
    labels({ 6, 7, 64 }, 2, 0.15),
    labels({ 6, 7, 97 }, 3, 0.1),
    { "cl.image.label(a)", "nd.label(a != 0)", a = { 9, 9 }, dtypes = peers.REALS, most = 1, empty = { a = { 0, 2 } } },
  })
end)

describe("a window", function()
  it("orders NaN last in a median, and passes it on in an extreme", function()
    local row, NAN = cl.array { { -1, 0 / 0, -math.huge, -(0 / 0), 2, 3, 4 } }, 0 / 0
    same({ { -1, -1, NAN, 2, 3, 3, 4 } }, image.median_filter(row, { x = 3 }))
    same({ { NAN, NAN, NAN, NAN, NAN, 2, 3 } }, image.minimum_filter(row, { 1, 3 }))
  end)

  it("keeps every digit of wide integers, and may be far larger than the picture", function()
    local big = (1 << 62) + 1
    same(
      { { big, big } },
      image.maximum_filter(cl.array { { big - 1, -big } }, 1 << 40, { border = "constant", fill = big })
    )
  end)

  it("refuses what is wrong", function()
    local a = cl.ones { 3, 3 }
    fails(function() return image.median_filter(a, 0) end, "the size")
    fails(function() return image.median_filter(a, 300) end, "at most 65535")
    fails(function() return image.uniform_filter(a, { 1, 2, 3 }) end, "each of the 2 axes")
    fails(function() return image.maximum_filter(a, { z = 3 }) end, "unknown option 'z'")
    fails(function() return image.minimum_filter(a, 3, { volume = true }) end, "depth")
    fails(function() return image.label(a, { connectivity = 3 }) end, "from 1 to 2")
  end)
end)

describe("colorize", function()
  it("has Matplotlib's colours, over the finite values by default", function()
    local a = cl.array { { -3e38, 0, 3e38, math.huge, 0 / 0 } }
    same({ { { 68, 1, 84 }, { 33, 145, 140 }, { 253, 231, 37 }, { 253, 231, 37 }, { 0, 0, 0 } } }, image.colorize(a))
    same(
      { { 0, 64, 255 } },
      image.colorize(cl.array { { -5, 1, 9 } }, { range = { 0, 4 }, colormap = "gray" })[{ {}, {}, 2 }]
    )
    same({ { { 59, 76, 192 }, { 180, 4, 38 } } }, image.colorize(cl.array { { 1, 2 } }, { colormap = "coolwarm" }))
    same({ { { 68, 1, 84 } } }, image.colorize(cl.ones { 1, 1 }))
    fails(function() return image.colorize(a, { colormap = "virdis" }) end, "'viridis'")
  end)
end)

describe("a signal with one axis", function()
  it("is convolved and blurred as SciPy's convolve1d and gaussian_filter1d do", function()
    local spike = cl.array { 0.0, 0, 1, 0, 0 }
    support.same({ 0, 1, 2, 3, 0 }, cl.image.convolve(spike, { 1, 2, 3 }))
    support.same({ 0.05399113, 0.24197145, 0.39894347, 0.24197145, 0.05399113 }, cl.image.gaussian_blur(spike, 1), 1e-6)
  end)
end)
