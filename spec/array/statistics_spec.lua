local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

describe("statistics", function()
  support.it_if_large("keep a variance beside a large mean, or a wild first element", function()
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
    same(0, cl.array({ -3e38, 3e38 }):median())
    same(-math.huge, cl.array({ -math.huge, 1 }):quantile(0.99999999))
    fails(function() m:quantile(50) end, "0 to 1")
  end)

  support.it_if(support.has_float64, "float64")("work with as many digits as out has", function()
    local a, integers, out = cl.array { 2.0 ^ 24, 1, 1 }, cl.array({ 1, 2, 4 }, "int32"), cl.zeros({}, "float64")
    same((1 << 24) + 2, a:sum { out = out })
    same((1 << 48) + 2, a:dot(a, { out = out }))
    same((1 << 24) + 1, a:cumsum({ out = cl.zeros(3, "float64") })[2])
    same(4097, cl.array({ { 4097, 0 } }, "complex64"):norm { out = out })
    for name, expected in pairs { mean = 7 / 3, var = 14 / 9, norm = math.sqrt(21) } do
      same(expected, cl[name](integers, { out = out }), 1e-15, name)
    end
  end)

  it("refuse an out that cannot hold them", function()
    local z = cl.array({ { 1, 2 }, { 3, 5 } }, "complex64")
    same(3.25, z:var { out = cl.zeros {} })
    fails(function() z:var { out = cl.zeros { 2, 2 } } end, "{2, 2}")
    fails(function() z:var { out = cl.zeros({}, "int32") } end, "int32")
    fails(function() cl.range(1, 300):argmax { out = cl.zeros({}, "uint8") } end, "uint8", "300")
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
