-- Tests values near the limits of their dtypes, where the plain formula fails although the result fits.

local cl = require "lunacl"
local support = require "support"

local same, fails, float32 = support.same, support.fails, support.float32
local it_with_doubles = support.it_if(support.has_float64, "float64")
local INF, NAN = math.huge, 0 / 0

--- Compares relative to the expected value, however small that is.
local function close(expected, actual, tolerance)
  same(1, (type(actual) == "userdata" and actual:item() or actual) / expected, tolerance or 1e-5)
end

support.each_variant("statistics of extreme floats", function()
  for _, case in ipairs {
    { dtype = "float32", sizes = { 1e20, 3e37, 1e-25, 1e-36 } },
    support.has_float64 and { dtype = "float64", sizes = { 1e160, 1.6e307, 1e-170, 1e-305 } } or nil,
  } do
    it("hold in " .. case.dtype, function()
      for _, size in ipairs(case.sizes) do
        local a = cl.array({ 3 * size, -4 * size, 0 }, case.dtype)
        close(5 * size, a:norm())
        close(math.sqrt(74 / 9) * size, a:std())
        close(10 * size, cl.full(100, 10 * size, case.dtype):mean())
      end
      close(1e38, cl.array(support.list(100, function(k) return k % 2 == 0 and 1e19 or -1e19 end), case.dtype):var())
      close(1e20, cl.array({ 1e20, 1, 1 }, case.dtype):norm())
      same({ INF, NAN }, { cl.array({ INF, 1 }, case.dtype):norm(), cl.array({ 1e30, NAN }, case.dtype):norm() })
    end)
  end

  it("hold for complex numbers", function()
    local z = cl.array({ { 3e30, 4e30 }, { -3e30, -4e30 } }, "complex64")
    close(math.sqrt(50) * 1e30, z:norm())
    close(5e30, z:std())
    same(
      { 1, -1 },
      { table.unpack((cl.full(4, { 3e38, -3e38 }, "complex64"):mean { keepdims = true } / 3e38)[1]) },
      1e-6
    )
  end)
end)

describe("statistics of wide integers", function()
  it("do not wrap", function()
    local stamp = 1700000000000000000
    same({ 1.7e18, -1.7e18 }, { cl.full(6, stamp):mean(), cl.full(6, -stamp):mean() })
    same({ 2 ^ 64, -0.5 }, { cl.full(3, -1, "uint64"):mean(), cl.array({ math.maxinteger, math.mininteger }):mean() })
    same({ 1.7e18, -1.7e18 }, (cl.full({ 2, 6 }, stamp) * { { 1 }, { -1 } }):mean(2), 1e-6)
  end)

  it_with_doubles("keep a small spread at a large offset", function()
    local stamps = cl.array { 1, 2, 6 } + (1 << 62)
    same(14 / 3, stamps:var(), 1e-12)
    same({ 1700000002 }, cl.array({ { 1700000001, 1700000003 } }):median(2))
    same({ 1700000001, 1700000050 }, cl.array({ 1700000001, 1700000050 }):quantile { 0, 1 })
    assert.equal("float32", cl.array({ 1, 1 << 24 }):quantile({ 0, 1 }).dtype)
    assert.equal("float64", cl.array({ { 1, 2 } }):median({ axis = 2, dtype = "float64" }).dtype)
    same(math.sqrt(2) * 1700000001, cl.full(2, 1700000001):norm(), 1e-15)
  end)

  it_with_doubles("compare with floats exactly", function()
    local odd = cl.array { (1 << 24) + 1 }
    same(
      { false, true, true },
      { odd:eq(cl.array { 2.0 ^ 24 })[1], odd:gt(cl.array { 2.0 ^ 24 })[1], odd:lt({ 2 ^ 24 + 1.5 })[1] }
    )
  end)
end)

describe("a histogram's edges", function()
  local function histogram(a, opts)
    local counts, edges = a:histogram(opts)
    return { counts:totable(), edges:totable(), edges.dtype }
  end

  it_with_doubles("are float32 only where that keeps their meaning", function()
    local s = 1700000000
    same(
      { { 1, 1 }, { s, s + 20, s + 60 }, "float64" },
      histogram(cl.array { s, s + 59 }, { bins = { s, s + 20, s + 60 } })
    )
    same({ { 1, 1 }, { s, s + 30, s + 60 }, "float64" }, histogram(cl.array { s, s + 60 }, { bins = 2 }))
    same(
      { { 1, 0 }, { s, s + 20, s + 60 }, "float64" },
      histogram(cl.array { s + 0.0 }, { bins = { s, s + 20, s + 60 } })
    )
    same({ { 1, 2 }, { 1, 2, 3 }, "float32" }, histogram(cl.array { 1, 2, 3 }, { bins = 2 }))
  end)

  it("stay integers where no float holds them", function()
    local s = 1700000000000000001
    local stamps = cl.array { s, s + 19, s + 20 }
    same({ { 2, 1 }, { s, s + 20, s + 60 }, "int64" }, histogram(stamps, { bins = { s, s + 20, s + 60 } }))
    fails(function() stamps:histogram() end, "cannot tell 10 bins", "subtract")
  end)
end)

describe("complex functions", function()
  local function of(name, re, im) return { table.unpack(cl[name](cl.array({ { re, im } }, "complex64"))[1]) } end

  it("overflow only in a part that does not fit", function()
    same({ { 0, INF }, { INF, 0 }, { -INF, 0 } }, { of("sin", 0, 100), of("cos", 0, 100), of("sinh", -100, 0) })
    close(math.exp(90) * math.cos(1.5), of("exp", 90, 1.5)[1])
    close(math.exp(90) / 2 * math.cos(1), of("cosh", 90, 1)[1])
    same({ math.log(3e38 * math.sqrt(2)), math.pi / 4 }, of("log", 3e38, 3e38), 1e-6)
    close(math.sqrt(3e38 * math.sqrt(2)) * math.cos(math.pi / 8), of("sqrt", 3e38, 3e38)[1])
    same({ 1, 0 }, of("tanh", 3e38, 3e38))
  end)

  it("divide and raise near the end of the range", function()
    local z = cl.array({ { 3e38, 3e38 } }, "complex64")
    same({ { 1, 0 } }, z / z)
    same({ { 0, 0 } }, z ^ -2)
  end)
end)

describe("a Lua number beside an array", function()
  it("must not overflow the array's type", function()
    local x, h = cl.array { 1e-20 }, cl.array({ 1 }, "float16")
    fails(function() return x * 1e45 end, "1e+45 does not fit in float32")
    fails(function() return x + { -1e45 } end, "does not fit in float32")
    fails(function() return h / 70000 end, "70000 does not fit in float16")
    fails(function() return x:astype "complex64" * 1e45 end, "does not fit")
    fails(function() return x:maximum(1e45) end, "does not fit")
    same({ INF }, x * INF)
  end)

  it_with_doubles("keeps its digits when it is too small for that type", function()
    close(1e-20, cl.array { 1e30 } * 1e-50)
    close(1e-4, cl.array({ 10000 }, "float16") * 1e-8, 1e-3)
    assert.equal("float32", (cl.array { 1e-30 } / 1e-50).dtype)
  end)

  it("may be a bound beyond that type's range", function()
    local bytes = cl.array({ 0, 255 }, "uint8")
    same({ 0, 255 }, bytes:clip(0, 4550))
    same({ 0, 7 }, bytes:clip(-5, 7))
    same({ 0, 255 }, cl.minimum(1000, bytes:maximum(-1)))
    same({ float32(0.1) }, cl.array({ 0.1 }):clip(-1e300, 1e300))
    fails(function() return bytes:maximum(256) end, "256 does not fit in uint8")
  end)

  it("may be a list of integers beside uint64", function()
    local u = cl.array({ 1, math.mininteger }, "uint64")
    same({ "uint64", { 4, math.mininteger + 4 } }, { (u + { 3, 4 }).dtype, (u + { 3, 4 }):totable() })
    same({ { true, false }, { 1, 0 } }, { u:lt({ 2, 2 }):totable(), (u & { -1, 1 }):totable() })
    same(3, u:dot { 3, 0 })
    fails(function() return u + { -1, 1 } end, "uint64", "int64")
  end)
end)

describe("floor division of floats", function()
  it("gives exact quotients where the device's division is inexact", function()
    local identity = cl.elementwise {
      inputs = "float x",
      outputs = "float y",
      body = "y = x;",
      options = "-cl-unsafe-math-optimizations",
    }
    local divisors = cl.range(1, 512, "float32")
    for _, quotient in ipairs { 1, 3, -7 } do
      assert.equal(0, identity((divisors * quotient):eval() // divisors):ne(quotient):count_nonzero())
      same(cl.full(512, quotient):totable(), identity(cl.full(512, 41.0 * quotient) // 41))
    end
    same({ 0, -INF, INF, NAN }, cl.array { 1, -INF, 1, 0 } // cl.array { INF, 2, 0, 0 })
  end)
end)

describe("a weight of 0", function()
  it("lets no NaN or infinity into a picture", function()
    local nothing = { border = "constant", fill = NAN }
    for _, method in ipairs { "linear", "cubic", "lanczos" } do
      nothing.method = method
      same({ NAN, NAN, 1, 1 }, cl.image.shift(cl.ones { 3, 4 }, 2, 0, nothing)[3], 1e-6, method)
    end
    local holed = cl.array { { 1, INF, 3 }, { 4, 5, NAN } }
    same(holed:totable(), cl.image.rotate(holed, 360))
    same({ 1, INF, 5 }, cl.image.sample(holed, { 1, 2, 2 }, { 1, 1, 2 }))
    local row = cl.ones { 1, 21 }
    row[{ 1, 7 }] = NAN
    same({ { 1, 1, NAN, 1, 1, 1, 1, 1, 1 } }, cl.image.resize(row, { width = 9, height = 1, method = "area" }), 1e-6)
    local clear = cl.array { { { NAN, 0 }, { 8, 1 } } }
    same({ { { 8, 0.5 } } }, cl.image.resize(clear, { width = 1, height = 1, method = "area", alpha = true }))
  end)
end)

describe("a Lua function over integers", function()
  local function digit_sum(n)
    local total = 0
    while n > 0 do
      total, n = total + n % 10, math.floor(n / 10)
    end
    return total
  end

  it_with_doubles("computes its floats as Lua does, and gives float32", function()
    local numbers = cl.array { 1234567891 }
    same({ 46 }, cl.map(digit_sum, numbers))
    local rest = cl.map(function(n) return n / 10 % 1 end, numbers)
    same({ "float32", 0.1 }, { rest.dtype, rest[1] }, 1e-6)
    assert.not_equal(46, cl.map(digit_sum, numbers, { float = "float32" })[1])

    local function add(a, b) return a + b end
    local running = cl.accumulate(add, 0.0, cl.array { 1 << 24, 1, 1 })
    same({ "float32", (1 << 24) + 2 }, { running.dtype, running[3] })
    same((1 << 24) + 1, cl.reduce(add, 0.0, cl.array { 1 << 24, 1 }))

    cl.kernel(function(a) a[cl.id()] = digit_sum(a[cl.id()]) end)(1, numbers)
    same({ 46 }, numbers)
  end)
end)

describe("a function of floats", function()
  -- A CPU works on neighbours together, and a driver's vector function can let one spoil another.
  local values = { 1e-5, 1e20, -0.7, INF, 2e-37, -3e9, 2.5, NAN, -40, 1e38, 0.01, -INF, 1, 9e6, -1e-12, 0.3 }

  for _, dtype in ipairs { "float32", support.has_float64 and "float64" or nil } do
    it("does not depend on an element's neighbours in " .. dtype, function()
      local x = cl.array(values, dtype)
      local alone = (x:unsqueeze(2) * cl.ones(16, dtype)):eval()
      local names = "sin cos tan sinpi cospi asin acos atan sinh cosh tanh asinh exp expm1 log log1p erf cbrt"
      local mixed, apart = {}, {}
      for name in names:gmatch "%S+" do
        mixed[name], apart[name] = x[name](x), alone[name](alone)
      end
      cl.eval(mixed, apart)
      for name, result in pairs(mixed) do
        same(apart[name][{ {}, 1 }]:totable(), result, 2e-6, name)
      end
      for k, value in ipairs(x:totable()) do
        if math.abs(value) < 100 then
          close(math.sin(value), mixed.sin[k], 2e-6)
          close(math.cos(value), mixed.cos[k], 2e-6)
          close(math.tan(value), mixed.tan[k], 2e-6)
        end
      end
    end)
  end
end)
