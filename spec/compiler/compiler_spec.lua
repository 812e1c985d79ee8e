local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local it_with_float64 = support.it_if(support.has_float64, "float64")

-- What the interpreter gives for each value: a list for each result.
local function interpreted(fn, values)
  local lists = {}
  for k, value in ipairs(values) do
    for place, result in ipairs { fn(value) } do
      lists[place] = lists[place] or {}
      lists[place][k] = result
    end
  end
  return lists
end

local function agrees(fn, values, tolerance) same(interpreted(fn, values), { cl.map(fn, values) }, tolerance) end

local function builds() return cl.stats().builds + cl.stats().cache_hits end

describe("cl.map", function()
  it("broadcasts arrays, views, expressions, lists and numbers", function()
    local m = cl.array({ { 1, 2 }, { 3, 4 } }, "uint8")
    local sums, flags = cl.map(
      function(a, b, c, d, e) return a + b + c + d, e and a > 2 end,
      m:transpose(),
      m * 2,
      { 10, 20 },
      0.5,
      true
    )
    same({ { 13.5, 27.5 }, { 18.5, 32.5 } }, sums)
    same({ { false, true }, { false, true } }, flags)
    assert.same({ "float32", "bool" }, { sums.dtype, flags.dtype })
  end)

  it("computes integers in 64 bits, and fuses its inputs", function()
    local a = cl.array({ 100, -128 }, "int8"):eval()
    local before = cl.stats().launches
    local result = cl.map(function(x) return x << 33 end, -a)
    assert.equal(1, cl.stats().launches - before)
    same({ -100 << 33, -128 << 33 }, result)
  end)

  it_with_float64("uses float64 for lists, for such arrays and when asked", function()
    local function third(x) return x / 3 end
    local table64 = cl.array({ 0.1 }, "float64")
    assert.same({ 1 / 3, 2 / 3 }, cl.map(third, { 1, 2 }))
    assert.equal(1 / 3, cl.map(third, 1))
    assert.equal(1 / 3, cl.map(third, { 1 }, { out = cl.empty(1, "float64") })[1])
    assert.equal(1 / 3, cl.map(third, cl.array { 1 }, { float = "float64" })[1])
    assert.equal(1 / 3, cl.map(third, cl.array({ 1 }, "float64"))[1])
    assert.equal(support.float32(1 / 3), cl.map(third, cl.array { 1 })[1])
    assert.equal(0.1, cl.map(function(k) return table64[k] end, cl.array { 1 })[1])
  end)

  it_with_float64("has all of the math library but random", function()
    agrees(function(x)
      local whole, rest = math.modf(x)
      return math.sin(x),
        math.cos(x),
        math.tan(x),
        math.asin(x / 9),
        math.acos(x / 9),
        math.atan(x),
        math.atan(x, -2),
        math.exp(x),
        math.log(x * x),
        math.log(x * x, 2),
        math.log(x * x, 10),
        math.log(x * x, 3),
        math.deg(x),
        math.rad(x),
        whole,
        rest,
        2 ^ x,
        math.pi,
        -math.huge
    end, { 0.5, -2.25, 8.0 }, 1e-14)
    assert.same({ 2.0, 3.0 }, cl.map(math.sqrt, { 4, 9 }))
  end)

  for _, dtype in ipairs { "float32", "float64" } do
    support.it_if(dtype == "float32" or support.has_float64, "float64")(
      "takes extreme constants in " .. dtype,
      function()
        local function extremes(x)
          local nan, huge = 0 / 0, 2.0 ^ 100
          return x // nan,
            cl.floor(nan),
            cl.ceil(nan),
            cl.trunc(nan),
            cl.round(nan),
            cl.round(-huge),
            cl.rint(1 / 0),
            cl.exp2(nan),
            cl.exp10(nan),
            math.exp(nan),
            nan ^ nan,
            nan ^ (x - x),
            (x / x) ^ nan
        end
        local nan, got = 0 / 0, {}
        for place, result in ipairs { cl.map(extremes, cl.array({ 2 }, dtype)) } do
          got[place] = result[1]
        end
        same({ nan, nan, nan, nan, nan, -2.0 ^ 100, math.huge, nan, nan, nan, nan, 1, 1 }, got)
      end
    )
  end

  it("gives 0 where Lua would raise", function()
    local data = cl.array { 5, 6 }
    local results =
      { cl.map(function(k) return 7 // k, 7 % k, data[k], data[k / 2], k / 2 | 0 end, cl.array { 0, 2, 3, -1 }) }
    for place, expected in ipairs { { 0, 3, 2, -7 }, { 0, 1, 1, 0 }, { 0, 6, 0, 0 }, { 0, 5, 0, 0 }, { 0, 1, 0, 0 } } do
      same(expected, results[place])
    end
  end)

  it("makes a float of what is an integer on one path only", function()
    local result = cl.map(function(x)
      local total = 0
      for _ = 1, x do
        total = total + 0.5
      end
      return total
    end, cl.array { 0, 3 })
    assert.same({ "float32", { 0, 1.5 } }, { result.dtype, result:totable() })
  end)

  it("reads upvalues, globals and module tables at each call, with no new build", function()
    local module = { weights = { 1, 2 } }
    function module:weigh(x) return x * self.weights[2] end
    local environment = { shift = 1, module = module, data = cl.array { 7, 8 }, is_on = true }
    local function made()
      return load(
        "return function(x) return is_on and module:weigh(x) + shift + data[#data] or 0 end",
        "=made",
        "t",
        environment
      )()
    end
    local a = cl.array { 1, 2 }
    same({ 11, 13 }, cl.map(made(), a))
    local before = builds()
    environment.shift, environment.data, module.weights[2] = 100, cl.array { 1, 2, 3 }, 10
    same({ 113, 123 }, cl.map(made(), a))
    environment.is_on = false
    same({ 0, 0 }, cl.map(made(), a))
    assert.equal(before, builds())
    environment.is_on, environment.shift = true, 0.5
    function module.weigh(_, x) return -x end
    same({ 2.5, 1.5 }, cl.map(made(), a))
  end)

  it("tells apart closures of one function, and two that were one", function()
    local function adder(n)
      return function(x) return x + n end
    end
    local function compose(f, g)
      return function(x) return f(g(x)) end
    end
    local one = adder(1)
    local function apply(f, x) return f(x) end
    local function twice(x) return apply(one, apply(one, x)) end
    same({ 3 }, cl.map(function(x) return apply(twice, x) end, cl.array { 1 }))
    same({ 3 }, cl.map(compose(one, one), cl.array { 1 }))
    same({ 12 }, cl.map(compose(one, adder(10)), cl.array { 1 }))
    same({ 13 }, cl.map(compose(one, compose(adder(10), one)), cl.array { 1 }))
  end)

  it("takes stripped functions, long ones, and many upvalues", function()
    same({ 2 }, cl.map(load(string.dump(function(x) return math.abs(x) end, true)), cl.array { -2 }))
    local terms, environment = {}, { [("long_name"):rep(6)] = 5 }
    for k = 1, 300 do
      environment["g" .. k % 40], terms[k] = k % 40, ("x = x + %d + g%d"):format(k << 20, k % 40)
    end
    local fn = load(
      ("return function(x) %s return x + %s end"):format(table.concat(terms, "\n"), ("long_name"):rep(6)),
      "=long",
      "t",
      environment
    )()
    same({ fn(1) }, cl.map(fn, cl.array { 1 }))
  end)

  it("writes to out, and takes empty input", function()
    local a = cl.array { 1, 2 }
    cl.map(function(x) return x * x end, a, { out = a })
    same({ 1, 4 }, a)
    assert.same({}, cl.map(function(x) return x + 1 end, {}))
  end)
end)

describe("outside the subset, the error gives the line and a way out:", function()
  for _, case in ipairs {
    { "local s = 'a'", "no strings" },
    { "x = x .. x", "no strings" },
    { "x = name", "'name' is a string" },
    { "local t = { key = x }", "cannot make a table" },
    { "local f = function() end", "cannot make a closure" },
    { "count = 1", "cannot assign" },
    { "outer = 1", "cannot assign" },
    { "list[1] = x", "cl.array" },
    { "x = list[x]", "cl.array" },
    { "data[1] = x", "only cl.kernel" },
    { "x = data:sum()", "no fields or methods" },
    { "x = data + 1", "a[i]" },
    { "x = self(x - 1)", "no recursion" },
    { "print(x)", "'print' cannot run on a device" },
    { "x = math.random()", "cl.random" },
    { "for _ in ipairs(data) do end", "for i = 1, #a" },
    { "x = x + missing", "nil ('missing')" },
    { "local y = x > 0 and x; x = y + 1", "a number or a boolean ('y')" },
    { "x = (x > 0 and math.sin or math.cos)(x)", "depends on the path" },
    { "x = cl.id()", "only in cl.kernel" },
    { "if x > 0 then return end", "return a number on every path" },
  } do
    it(case[1], function()
      local environment = setmetatable({ cl = cl, name = "a", list = { 1 }, data = cl.ones(1) }, { __index = _G })
      local source = ("local outer\nlocal function self(x)\n%s\nreturn x end return self"):format(case[1])
      local fn = load(source, "@kernel.lua", "t", environment)()
      fails(function() return cl.map(fn, cl.array { 1 }) end, "kernel.lua:3: ", case[2])
    end)
  end

  it("varargs, and what is no Lua function", function()
    fails(function()
      return cl.kernel(function(...) return ... end)
    end, "no varargs")
    fails(function() return cl.map(print, { 1 }) end, "C function")
    fails(function() return cl.map(math.abs, "text") end, "argument 2")
    fails(function() return cl.map(math.abs, { 1 }, { flaot = "float64" }) end, "did you mean 'float'")
    fails(cl.id, "cl.kernel")
  end)
end)

support.each_variant("cl.reduce and cl.accumulate", function()
  it("keep the order of operands", function()
    local modulus = 1000003
    -- Composes maps x -> m x + c, each packed in one integer.
    local function compose(f, g)
      return (f >> 32) * (g >> 32) % modulus << 32 | ((f & 0xffffffff) * (g >> 32) + (g & 0xffffffff)) % modulus
    end
    local maps, running = support.list(5000, function() return math.random(999) << 32 | math.random(999) end), {}
    for k, map in ipairs(maps) do
      running[k] = compose(running[k - 1] or 1 << 32, map)
    end
    assert.equal(running[#running], cl.reduce(compose, 1 << 32, cl.array(maps)))
    same(running, cl.accumulate(compose, 1 << 32, cl.array(maps)))
  end)

  it("widen their items, and take axes, booleans and empty input", function()
    local function add(a, b) return a + b end
    same({ 4, 6 }, cl.reduce(add, 0, cl.array { { 1.0, 2 }, { 3, 4 } }, { axis = 1, commutative = true }))
    same({ 0, 1, 3 }, cl.accumulate(add, 0, cl.array { 1, 2, 3 }, { exclusive = true }))
    assert.equal(true, cl.reduce(function(a, b) return a or b end, false, cl.array { false, true }))
    assert.equal(1700000001, cl.reduce(math.min, math.huge, cl.array { 1700000003, 1700000001 }))
    same(5, cl.reduce(function(a, b) return a == math.huge and b or a end, math.huge, cl.array { 5, 6, 7 }))
    assert.equal("integer", math.type(cl.reduce(function(a, b) return a | b end, 0, { {}, {} }, 2)[1]))
    if support.has_float64 then
      local out = { cl.zeros(1, "int64"), cl.zeros(1, "float64") }
      same({ 1 / 3 }, (select(2, cl.map(function(x) return x, x / 3 end, cl.array { 1 }, { out = out }))))
    end
    same({ 0, { 0, 0 } }, { cl.reduce(math.max, 0, { -3, -1 }), cl.accumulate(math.max, 0, { -3, -1 }) })
    fails(function() return cl.reduce(add, 10, { 1 }) end, "10 is not neutral")
    assert.equal(7, cl.reduce(math.min, 7, cl.zeros(0, "int32")))
    fails(function() return cl.reduce(add, true, { 1 }) end, "all numbers or all booleans")
  end)
end)

describe("with no device", function()
  it_with_float64("lists give the same values", function()
    local output = {}
    for place, environment in ipairs { {}, { LUNACL_LIBRARY = "/no/such/library.so" } } do
      output[place] = support.script(
        [[local function show(v) if type(v) ~= "table" then return tostring(v) end
            local parts = {} for k, inner in ipairs(v) do parts[k] = show(inner) end
            return "{" .. table.concat(parts, " ") .. "}" end
          local function add(a, b) return a + b end
          local m = { { 1, 2, 3 }, { 4, 5, 6 } }
          print(show { cl.map(function(a, b) return a // b, a > 2 and 0.5 or 1, a == b end, m, { 1, 2.0, 4 }) })
          local rows = cl.reduce(add, 0, m, { axis = 2, keepdims = true })
          print(show { cl.reduce(add, 0, m), rows, cl.reduce(add, 0, {}) })
          print(show { cl.accumulate(add, 0.0, m), cl.accumulate(add, 0, m, { axis = 1, exclusive = true }) })]],
        environment
      )
    end
    assert.equal(
      "{{{1.0 1.0 0.0} {4.0 2.0 1.0}} {{1.0 1.0 0.5} {0.5 0.5 0.5}} {{true true false} {false false false}}}\n"
        .. "{21 {{6} {15}} 0}\n{{1.0 3.0 6.0 10.0 15.0 21.0} {{0 0 0} {1 2 3}}}\n",
      output[1]
    )
    assert.equal(output[1], output[2])
  end)
end)

describe("cl.kernel", function()
  it("reads 0 and drops writes out of range", function()
    local smooth = cl.kernel(function(from, to, weight)
      local i = cl.id()
      to[i] = (from[i - 2] + from[i] + from[i + 1]) * weight + #from
    end)
    local all = cl.zeros(5)
    smooth(9, cl.array { 1, 2, 4 }, all[{ { 2, 4 } }], 0.5):wait()
    same({ 0, 4.5, 6, 5.5, 0 }, all)
  end)

  it("indexes matrices by row and column, and converts what it stores", function()
    local m, halves, flags = cl.zeros({ 2, 3 }, "uint8"), cl.zeros(3, "float16"), cl.zeros(3, "bool")
    local before = m + 1
    cl.kernel(function(a)
      local x, y = cl.id(1), cl.id(2)
      local row = a[y]
      row[x], a[y][x + 3] = 100.5 * x + y + #row - 3, 9
      if y == 1 then
        halves[x], flags[x] = halves[x] + x / 4, x ~= 2
      end
    end)(m, m)
    same({ { 101, 202, 255 }, { 102, 203, 255 } }, m)
    same({ { 1, 1, 1 }, { 1, 1, 1 } }, before)
    same({ { 0.25, 0.5, 0.75 }, { true, false, true } }, { halves:totable(), flags:totable() })
  end)

  it("reads a float16 that it has stored, through the same type", function()
    local halves = cl.zeros(3, "float16")
    local kernel <close> = cl.kernel(function(a, to, from)
      local own = cl.private_array(2, "float16")
      a[to], own[to] = 1.5, 0.25
      a[3] = a[from] + own[from]
    end)
    kernel(1, halves, 2, 2)
    same({ 0, 1.5, 1.75 }, halves)
    assert.is_nil(kernel:info().source:find("half *)environment", 1, true))
  end)

  it("is launched like any kernel", function()
    local fill <close> = cl.kernel(function(a, value) a[cl.id()] = value end, { name = "fill" })
    local a = cl.zeros(4, "int32")
    fails(function() return fill:enqueue(4) end, "'fill'", "never set")
    fails(function() return fill(4, a) end, "takes 2 arguments")
    fails(function() return fill(a, 1) end, "besides its range, got 1")
    fails(function()
      return cl.map(function(x) return x:isnan() end, a)
    end, "use cl.isnan(x)")
    fails(function() return fill(4, a, "x") end, "argument 2", "no strings")
    fails(function() return fill(4, cl.zeros(1):broadcast_to(4), 1) end, "broadcast view")
    fill:set_args(a, 7):enqueue { 2, offset = 2, group = 1 }
    local before = builds()
    fill:set_arg(2, 9):enqueue(1)
    same({ 9, 0, 7, 7 }, a)
    assert.equal(before, builds())
    fill:release()
    fails(function() return fill(4, a, 1) end, "released")
  end)
end)
