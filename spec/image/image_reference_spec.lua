local cl = require "lunacl"
local support = require "support"

local python = support.find_python()
local it = support.it_if(python, "SciPy and Pillow")

describe("filters", function()
  local path = support.scratch()

  lazy_setup(function()
    if python then
      assert.same({ "", 0 }, { support.shell(python .. " -W ignore spec/support/filters.py " .. path "") })
    end
  end)

  local function given(...) return assert(cl.load(path(table.concat({ ... }, " ") .. ".npy"))) end

  local function agrees(actual, tolerance, margin, ...)
    local expected, name = given(...), table.concat({ ... }, " ")
    assert.same(expected.shape, actual.shape, name)
    local errors = (actual:astype "float32" - expected):abs()
    if margin > 0 then errors = errors[{ { 1 + margin, -1 - margin }, { 1 + margin, -1 - margin } }] end
    local worst = errors:max()
    assert.is_true(worst <= tolerance, ("%s: off by %g"):format(name, worst))
  end

  for _, border in ipairs { "clamp", "constant", "wrap", "reflect", "mirror" } do
    it("agree with SciPy under the border " .. border, function()
      local fill = border == "constant" and 0.25 or nil
      for _, size in ipairs { "dot", "row", "photo", "bytes" } do
        local a, points, tolerance = given(size), given(size, "points"), size == "bytes" and 1 or 1e-4
        for _, method in ipairs { "linear", "spline" } do
          local opts = { method = method, border = border, fill = fill, origin = 0 }
          agrees(cl.image.sample(a, points[2], points[1], opts), tolerance, 0, size, "sample", method, border)
          agrees(cl.image.shift(a, 0.4, -2.7, opts), tolerance, 0, size, "shift", method, border)
          opts.expand = true
          agrees(cl.image.rotate(a, 33, opts), tolerance, 0, size, "rotate", method, border)
        end
        if size ~= "bytes" then
          agrees(cl.image.gaussian_blur(a, 1.7, { border = border, fill = fill }), 1e-5, 0, size, "blur", border)
          agrees(
            cl.image.convolve(a, { { 1, 2, 0 }, { -3, 0, 0.5 } }, { border = border, fill = fill }),
            1e-5,
            0,
            size,
            "convolve",
            border
          )
        end
      end
    end)
  end

  it("agree with SciPy in three dimensions", function()
    local points = given "volume points"
    agrees(
      cl.image.sample3d(given "volume", points[3], points[2], points[1], { method = "spline", origin = 0 }),
      1e-4,
      0,
      "volume sample"
    )
  end)

  for _, method in ipairs { "nearest", "linear", "cubic", "lanczos" } do
    it("resize as Pillow's " .. method .. " does", function()
      for width, height in pairs { [181] = 128, [1001] = 528 } do
        local opts = { width = width, height = height, method = method }
        agrees(cl.image.resize(given "photo", opts), 1e-4, 6, "resize", method, width)
        agrees(cl.image.resize(given "colour", opts), 1, 6, "resize colour", method, width)
      end
    end)
  end
end)
