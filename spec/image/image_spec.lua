local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

-- Bilinear interpolation with a clamped border, in plain Lua.
local function bilinear(rows, x, y)
  local function at(column, row)
    local line = rows[math.min(math.max(row, 1), #rows)]
    return line[math.min(math.max(column, 1), #rows[1])]
  end
  local left, top = math.floor(x), math.floor(y)
  local function across(row) return at(left, row) + (x - left) * (at(left + 1, row) - at(left, row)) end
  return across(top) + (y - top) * (across(top + 1) - across(top))
end

local function random_rows(height, width)
  return support.list(height, function() return support.integers(width, 0, 255) end)
end

support.each_variant("linear interpolation", function()
  it("samples as plain Lua does, inside and out", function()
    local rows = random_rows(47, 70)
    local xs = support.list(3000, function() return math.random(-5 * 64, 75 * 64) / 64 end)
    local ys = support.list(3000, function() return math.random(-5 * 64, 52 * 64) / 64 end)
    same(
      support.list(#xs, function(k) return bilinear(rows, xs[k], ys[k]) end),
      cl.image.sample(cl.array(rows, "uint8"), cl.array(xs), cl.array(ys), { dtype = "float32" }),
      1e-5
    )
  end)

  it("resizes with pixel centres aligned", function()
    local rows = random_rows(11, 45)
    same(
      support.list(29, function(y)
        return support.list(
          33,
          function(x) return bilinear(rows, (x - 0.5) * 45 / 33 + 0.5, (y - 0.5) * 11 / 29 + 0.5) end
        )
      end),
      cl.image.resize(cl.array(rows, "float32"), { width = 33, height = 29, antialias = false }),
      1e-4
    )
  end)
end)

describe("resize and sample", function()
  it("are not half a pixel off, nor coarse", function()
    same({ { 0, 2.5, 7.5, 10 } }, cl.image.resize(cl.array { { 0.0, 10 } }, { width = 4, height = 1 }))
    same({ 11 }, cl.image.sample(cl.array { { 0.0, 10, 20 } }, cl.array { 2.1 }, cl.array { 1.0 }), 1e-6)
  end)

  support.it_if_large("keep the ratio, the type and the channels", function()
    local flat = cl.image.resize(cl.full({ 472, 709, 3 }, 200, "uint8"), { width = 100 })
    same({ { 67, 100, 3 }, "uint8", ("\200"):rep(67 * 300) }, { flat.shape, flat.dtype, flat:tobytes() })
  end)

  it("keep a NaN from where its weight is 0", function()
    local nan = 0 / 0
    same(
      { { 1, nan, 1 } },
      cl.image.resize(cl.array { { 1, 1, nan, 1, 1, 1 } }, { width = 3, height = 1, method = "area" })
    )
    same({ { nan, 2, nan } }, cl.image.convolve(cl.array { { 1, nan, 1 } }, { 1, 0, 1 }))
  end)

  support.it_if(support.has_float64 and not support.is_small, "float64 and a fast device")(
    "stay exact at extreme sizes",
    function()
      same({ { 51234 } }, cl.image.resize(cl.full({ 1, 100000 }, 51234, "uint16"), { width = 1, method = "area" }))
      same(
        { 1 },
        cl.image.sample(cl.array { { 1.0, 2 } }, cl.array { (1 << 24) + 1 }, cl.array { 1 }, { border = "wrap" })
      )
    end
  )

  it("read nothing out of bounds at wild coordinates", function()
    local wild = cl.array { 1e30, -math.huge, 0 / 0 }
    same({ 20, 0, 0 / 0 }, cl.image.sample(cl.array { { 0.0, 10, 20 } }, wild, cl.array { 1e9, -1e9, 1 }))
  end)

  it("refuse sizes and names that mean nothing", function()
    local a = cl.empty { 4, 4 }
    fails(function() cl.image.resize(a, { width = 0 }) end, "width")
    fails(function() cl.image.resize(a, { 8, 8 }) end, "width")
    fails(function() cl.image.resize(a, { width = 2, method = "bilinear" }) end, "'linear'")
    fails(function() cl.image.resize(cl.empty(4), { width = 2 }) end, "{height, width}")
    fails(function() cl.image.sample(a, cl.empty(2), cl.empty(3)) end, "{2}", "{3}")
  end)
end)

describe("warps", function()
  local square = cl.array({ { 1, 2 }, { 3, 4 } }, "float32")

  it("turn anticlockwise, and shift right and down", function()
    same({ { 2, 4 }, { 1, 3 } }, cl.image.rotate(square, 90))
    same({ { 0, 0 }, { 0, 1 } }, cl.image.shift(square, 1, 1, { border = "constant" }))
    same({ { 1, 3 }, { 2, 4 } }, cl.image.warp(square, { { 0, 1, 0 }, { 1, 0, 0 } }))
  end)

  support.it_if(support.has_float64, "float64")(
    "keep the digits of float64",
    function() same({ { 0, 9, 19 } }, cl.image.shift(cl.array({ { 0, 10, 20 } }, "float64"), 0.1, 0), 1e-14) end
  )

  it("follow a perspective matrix either way", function()
    local rows, matrix = random_rows(20, 30), { { 1.1, 0.2, -3 }, { -0.1, 0.9, 2 }, { 0.002, 0.004, 1 } }
    same(
      support.list(9, function(y)
        return support.list(13, function(x)
          local w = 0.002 * x + 0.004 * y + 1
          return bilinear(rows, (1.1 * x + 0.2 * y - 3) / w, (-0.1 * x + 0.9 * y + 2) / w)
        end)
      end),
      cl.image.warp(cl.array(rows, "float32"), matrix, { inverse = true, width = 13, height = 9 }),
      1e-3
    )
    same({ { 1, 1.5, 2 } }, cl.image.warp(square, { { 2, 0, 0 }, { 0, 1, 0 } }, { width = 3, height = 1, origin = 0 }))
    fails(function() cl.image.warp(square, { { 1, 2, 0 }, { 2, 4, 0 } }) end, "singular")
    fails(function() cl.image.warp(square, { 1, 0, 0, 0, 1, 0 }) end, "rows of 3")
  end)

  support.it_if_large("leave no ghost in bytes shifted by 0.4 of a pixel", function()
    local rows = random_rows(472, 709)
    local shifted = cl.image.shift(cl.array(rows, "uint8"), 0.4, 0):totable()
    for y = 1, 472, 7 do
      same(support.list(709, function(x) return math.floor(bilinear(rows, x - 0.4, y) + 0.5) end), shifted[y])
    end
  end)

  it("saturate, keep any integer under nearest, and weigh by alpha", function()
    local edge =
      cl.image.resize(cl.array({ { 0, 0, 65535, 65535 } }, "uint16"), { width = 8, height = 1, method = "cubic" })
    same({ 0, 65535 }, { edge[{ 1, 3 }], edge[{ 1, 6 }] })
    same(
      { { math.maxinteger - 1 } },
      cl.image.shift(
        cl.array { { math.maxinteger - 1 } },
        0.2,
        0,
        { method = "nearest", border = "constant", fill = 7 }
      )
    )
    local pair = cl.array({ { { 255, 0, 0, 255 }, { 0, 255, 0, 0 } } }, "uint8")
    same({ { { 255, 0, 0, 128 } } }, cl.image.resize(pair, { width = 1, method = "area", alpha = true }))
  end)

  support.it_if(cl.current().device.image_support, "images")(
    "come near the exact values on the device's sampler",
    function()
      local colour = cl.random.new(1):integers({ 9, 8, 3 }, 0, 255, "uint8")
      for _, border in ipairs { "clamp", "constant", "wrap", "reflect" } do
        local opts = { border = border, fill = border == "constant" and { 9, 99, 200 } or nil, dtype = "float32" }
        local exact = cl.image.rotate(colour, 20, opts)
        opts.hardware = true
        assert.is_true((cl.image.rotate(colour, 20, opts) - exact):abs():max() < 2, border)
      end
      for _, fill in ipairs { 0 / 0, -9999 } do
        local opts = { hardware = true, method = "nearest", border = "constant", fill = fill }
        same({ { fill, 1e-4, 2e-4 } }, cl.image.shift(cl.array { { 1e-4, 2e-4, 3e-4 } }, 1, 0, opts), 1e-9)
      end
      fails(function() cl.image.rotate(colour, 20, { hardware = true, method = "cubic" }) end, "cubic")
    end
  )
end)
