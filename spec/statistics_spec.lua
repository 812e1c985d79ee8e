local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

describe("statistics", function()
  it("keep a variance beside a large mean, or a wild first element", function()
    for _, first in ipairs { 1e7, 0 } do
      local values, sum, squares = support.list(300001, function(k) return k == 1 and first or 1e7 + k % 7 end), 0, 0
      for _, value in ipairs(values) do
        sum = sum + value
      end
      for _, value in ipairs(values) do
        squares = squares + (value - sum / #values) ^ 2
      end
      local a = cl.array(values)
      same({ squares / #values, math.sqrt(squares / (#values - 1)) }, { a:var(), a:std { ddof = 1 } }, 1e-5)
    end
  end)

  it("find the first extreme, or the first NaN", function()
    same({ 2, 1 }, { cl.array({ 1, 7, 7, 1 }):argmax(), cl.array({ 0.0, -0.0, 3 }):argmin() })
    same({ 2, 0 }, { cl.array({ 1, 0 / 0, 0, 0 / 0 }):argmin(), cl.array({ 5, -9 }):argmax { origin = 0 } })
    fails(function() cl.zeros(0):argmax() end, "empty")
  end)

  it("interpolate quantiles", function()
    local m = cl.array { { 4.0, 1, 2, 9 }, { 0, 0, 0 / 0, 1 } }
    same({ 3, { 1, 1.75, 9 } }, { m[1]:median(), m[1]:quantile({ 0, 0.25, 1 }):totable() })
    same({ 3, 0 / 0 }, m:median(2))
    fails(function() m:quantile(50) end, "0 to 1")
  end)

  it("take products in 64 bits, and compare closely", function()
    local a = cl.array({ 200, 100 }, "uint8")
    assert.equal(50000, a:dot(a))
    local x = cl.array { 1, math.huge }
    same(
      { true, false, false },
      { x:allclose { 1.000001, math.huge }, x:allclose { 1.001, math.huge }, x:allclose { 1, -math.huge } }
    )
  end)
end)

describe("float16", function()
  it("rounds to even, and keeps subnormals, on the host and the device alike", function()
    local values = { 1 + 2 ^ -11, 1 + 3 * 2 ^ -11, 65519, 65520, 2 ^ -24, 2 ^ -25, -0.1 }
    local expected = { 1, 1 + 2 ^ -9, 65504, math.huge, 2 ^ -24, 0, -0.0999755859375 }
    same(expected, cl.array(values, "float16"))
    same(expected, cl.array(values):astype "float16")
  end)

  it("is a float inside generators, and sums in one", function()
    local triple = cl.elementwise { inputs = "T x", outputs = "T y", body = "y = x * sizeof(T) * 0.75f" }
    local y = triple(cl.array({ 0.5 }, "float16"))
    same({ "float16", 1.5, 5000 }, { y.dtype, y[1], cl.ones(5000, "float16"):sum() })
  end)
end)

describe("complex numbers", function()
  it("multiply, divide and come apart", function()
    local z = cl.array({ { 3, 4 }, { re = 0, im = -2 }, 5 }, "complex64")
    same({ { 25, 0 }, { 4, 0 }, { 25, 0 } }, z * z:conj())
    same({ { 0.12, -0.16 }, { 0, 0.5 }, { 0.2, 0 } }, 1 / z, 1e-6)
    same({ { -117, 44 }, { 0, 8 }, { 125, 0 } }, z ^ 3)
    same({ 9, 0, 5 }, z:abs() + z:imag(), 1e-6)
    same({ 8, 2, 2 }, { z:sum().re, z:sum().im, #cl.array({ 1, 2 }, "complex64") })
    assert.matches("{3.0%+4.0i, 0.0%-2.0i, 5.0%+0.0i}", tostring(z))
    fails(function() z:lt(1) end, "complex64", ":abs()")
    fails(function() z:sort() end, "complex64")
  end)
end)

describe("structs and vectors", function()
  it("have the device's layout, and fields that are views", function()
    cl.struct("Body", "int id; float3 p; uchar flags[2];")
    local bodies = cl.array({ { id = 1, p = { 1, 2, 3 } }, { id = 2, flags = { 7, 8 } } }, "Body")
    same({ 16, 48 }, { bodies:field("p").offset, cl.dtype("Body").size })
    bodies:field("p"):field("y")[2] = 9
    same({ id = 2, p = { 0, 9, 0 }, flags = { 7, 8 } }, bodies[2])
    fails(function() bodies:field "di" end, "'id'")
    fails(function() cl.struct("Body", "int id;") end, "already")
    fails(function() cl.struct("Other", "int id float x") end, "Other")
  end)
end)

describe("loops of plain operators", function()
  local function settles(step, count)
    local function state()
      collectgarbage()
      return { cl.stats().builds, cl.memory().live }
    end
    for _ = 1, 100 do
      step()
    end
    local before, peak = state(), cl.memory().peak
    for _ = 1, count do
      step()
    end
    same(before, state())
    assert.is_true(cl.memory().peak <= peak + (128 << 20))
  end

  it("settle in a stencil", function()
    local u = cl.zeros(1001)
    u[1001] = 1000
    settles(function() u[{ { 2, -2 } }] = (u[{ { 1, -3 } }] + u[{ { 3, -1 } }]) / 2 end, 10000)
    assert.is_true(u[900] > 250 and u[900] < 350) -- 1000 erfc(101 / sqrt(2 * 10100))
  end)

  it("settle in conjugate gradients", function()
    local size = 840
    local padded, x, r = cl.zeros(size + 2), cl.zeros(size), cl.ones(size)
    local p, squares = r:copy(), size
    settles(function()
      padded[{ { 2, -2 } }] = p
      local product = 2 * p - padded[{ { 1, -3 } }] - padded[{ { 3, -1 } }]
      local stride = squares / p:dot(product)
      x, r = (x + stride * p):eval(), r - stride * product
      local former = squares
      squares = r:dot(r)
      p = (r + squares / former * p):eval()
    end, 320)
    same(400 * 441 / 2, x[400], 1e-2)
  end)
end)
