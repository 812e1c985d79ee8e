local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

-- Evaluates many expressions with one kernel.
local function evaluate(expressions)
  local inputs, outputs, body = {}, {}, {}
  for k, expression in ipairs(expressions) do
    inputs[k], outputs[k] = ("%s x%d"):format(expression.dtype, k), ("%s y%d"):format(expression.dtype, k)
    body[k] = ("y%d = x%d;"):format(k, k)
  end
  local copy = cl.elementwise {
    inputs = table.concat(inputs, ","),
    outputs = table.concat(outputs, ","),
    body = table.concat(body),
  }
  return { copy(table.unpack(expressions)) }
end

-- Checks {name, on arrays, on numbers} for every pair of values.
local function check_pairs(dtype, values, cases, finish, tolerance)
  local lefts = support.list(#values * #values, function(k) return values[(k - 1) // #values + 1] end)
  local rights = support.list(#lefts, function(k) return values[(k - 1) % #values + 1] end)
  local a, b = cl.array(lefts, dtype), cl.array(rights, dtype)
  local results = evaluate(support.list(#cases, function(k) return cases[k][2](a, b) end))
  for k, case in ipairs(cases) do
    local actual = results[k]:totable()
    for pair = 1, #lefts do
      local expected = (case[3] or case[2])(lefts[pair], rights[pair])
      same(
        type(expected) == "number" and finish(expected) or expected,
        actual[pair],
        tolerance,
        ("%s of %s and %s"):format(case[1], lefts[pair], rights[pair])
      )
    end
  end
end

describe("integer operators", function()
  for _, dtype in ipairs { "int8", "uint16", "int32", "uint32", "int64" } do
    it("follow Lua at the width of " .. dtype, function()
      local bits, is_signed = tonumber(dtype:match "%d+"), dtype:find "^int"
      local function wrap(value)
        value = value << 64 - bits
        return bits == 64 and value or is_signed and value // (1 << 64 - bits) or value >> 64 - bits
      end
      local function shift_right(a, count)
        if count < 0 then return count <= -bits and 0 or a << -count end
        return a < 0 and ~(~a >> count) or a >> count
      end
      local function power(base, exponent)
        if exponent < 0 then return base == 1 and 1 or base == -1 and 1 - exponent % 2 * 2 or 0 end
        local half = exponent > 0 and power(base, exponent // 2) or 1
        return half * half * (exponent % 2 == 1 and base or 1)
      end
      local values = { 0, 1, 2, 3, 7, -1, -2, -7, bits - 1, bits, 1 << bits - 1, (1 << bits - 1) - 1, 0x5a5a5a5a5a }
      check_pairs(dtype, support.list(#values, function(k) return wrap(values[k]) end), {
        { "+", function(a, b) return a + b end },
        { "-", function(a, b) return -a - b end },
        { "*", function(a, b) return a * b end },
        { "bits", function(a, b) return ~a & b | a ~ b end },
        { "//", function(a, b) return a // b end, function(a, b) return b == 0 and 0 or a // b end },
        { "%", function(a, b) return a % b end, function(a, b) return b == 0 and 0 or a % b end },
        { "^", function(a, b) return a ^ b end, power },
        { ">>", function(a, b) return a >> b end, shift_right },
        {
          "<<",
          function(a, b) return a << b end,
          function(a, b) return shift_right(a, b == math.mininteger and 64 or -b) end,
        },
        { "abs", function(a) return a:abs() end, function(a) return math.abs(a) end },
        { "sign", function(a) return a:sign() end, function(a) return a > 0 and 1 or a < 0 and -1 or 0 end },
        {
          "popcount",
          function(a) return (a & 77):popcount() + (~a | a):popcount() % 8 end,
          function(a) return (a & 1) + (a >> 2 & 1) + (a >> 3 & 1) + (a >> 6 & 1) end,
        },
        { "minimum", cl.minimum, math.min },
        { "le", cl.le, function(a, b) return a <= b end },
      }, wrap)
    end)
  end
end)

describe("float operators", function()
  local values = { 0.0, 1.0, -1.0, 2.5, -7.0, 0.5, 3.5, 1e10, math.huge, -math.huge, 0 / 0 }

  it("follow Lua", function()
    check_pairs("float32", values, {
      { "+", function(a, b) return a + b end },
      { "*", function(a, b) return a * -b end },
      { "/", function(a, b) return a / b end },
      { "//", function(a, b) return a // b end },
      { "%", function(a, b) return a % b end },
      { "^", function(a, b) return a ^ b end },
      { "maximum", cl.maximum, function(a, b) return (a ~= a or a > b) and a or b end },
      { "ne", cl.ne, function(a, b) return a ~= b end },
      { "where", function(a, b) return cl.where(a:gt(b), a, 9) end, function(a, b) return a > b and a or 9 end },
      { "isfinite", function(a) return a:isfinite() end, function(a) return a - a == 0 end },
      { "atan2", cl.atan2, math.atan },
      { "sqrt", function(a) return a:sqrt() end, math.sqrt },
      { "exp", function(a) return a:exp() end, math.exp },
    }, support.float32, 1e-6)
  end)

  it("have inexact forms, which are exact for float64", function()
    local cases = {}
    for name, exact in pairs {
      cos = math.cos,
      sin = math.sin,
      tan = math.tan,
      exp = math.exp,
      exp2 = function(a) return 2 ^ a end,
      exp10 = function(a) return 10 ^ a end,
      log = function(a) return math.log(a) end,
      log2 = function(a) return math.log(a, 2) end,
      log10 = function(a) return math.log(a, 10) end,
      sqrt = math.sqrt,
      rsqrt = function(a) return a ^ -0.5 end,
      recip = function(a) return 1 / a end,
      divide = function(a, b) return a / b end,
      powr = function(a, b) return a ^ b end,
    } do
      for _, form in ipairs { "native_" .. name, "half_" .. name } do
        local is_binary = name == "divide" or name == "powr"
        cases[#cases + 1] = { form, is_binary and cl[form] or function(a) return cl[form](a) end, exact }
      end
    end
    for dtype, tolerance in pairs { float32 = 2e-3, float64 = support.has_float64 and 1e-14 or nil } do
      for first = 1, #cases, 14 do
        check_pairs(dtype, { 0.25, 1, 2.5 }, support.slice(cases, first, first + 13), tonumber, tolerance)
      end
    end
  end)

  it("take exponents beyond 32 bits", function()
    local exponents = cl.array { 1 << 32, (1 << 32) + 1, -1 << 40, 3 }
    local a = cl.full(4, -2.0)
    local results =
      evaluate { a:ldexp(exponents), a:pown(exponents), (-a):rootn(exponents), a:ldexp(cl.full(4, -1, "uint64")) }
    same({ -math.huge, -math.huge, 0, -16 }, results[1])
    same({ math.huge, -math.huge, 0, -8 }, results[2], 1e-5)
    same({ 1, 1, 1, 2 ^ (1 / 3) }, results[3], 1e-5)
    same(-math.huge, results[4][1])
  end)

  it("give two results where OpenCL C does", function()
    local a = cl.array { -8.5, 0.75, 300 }
    local results =
      evaluate { a:modf(), a:fract(), a:frexp(), select(2, a:frexp()), select(2, a:lgamma_r()), a:remquo(2) }
    same({
      { -0.5, 0.75, 0 },
      { 0.5, 0.75, 0 },
      { -0.53125, 0.75, 300 / 512 },
      { 4, 0, 9 },
      { -1, 1, 1 },
      { -0.5, 0.75, 0 },
      { -4, 0, 150 % 128 },
    }, support.list(7, function(k) return results[k]:totable() end))
  end)

  -- MinGW's sin loses the digits of a large argument.
  local it_with_exact_sin = support.it_if(math.abs(math.sin(1e22) + 0.8522008497671888) < 1e-15, "an exact math.sin")

  it_with_exact_sin("keep log, sin and cos within four units of the last place, at any size", function()
    math.randomseed(1)
    local x = cl.array(
      support.list(
        20000,
        function(k)
          return k <= 2000 and k * math.pi / 2
            or (k % 2 * 2 - 1) * math.random() * 2 ^ (k < 9000 and math.random(3) or math.random(-140, 127))
        end
      )
    )
    local inputs, results = x:totable(), evaluate { x:abs():log(), x:sin(), x:cos() }
    for index, exact in ipairs { function(v) return math.log(math.abs(v)) end, math.sin, math.cos } do
      for k, value in ipairs(results[index]:totable()) do
        local wanted = exact(inputs[k])
        local unit = 2 ^ (math.max(math.floor(math.log(math.abs(wanted) + 1e-60, 2)), -126) - 23)
        if value ~= wanted and math.abs(value - wanted) > 4 * unit or value ~= value then
          same(wanted, value, nil, inputs[k])
        end
      end
    end
    same({ -math.huge, 0 / 0, math.huge, 0 / 0 }, cl.array({ 0, -1, math.huge, 0 / 0 }):log())
  end)

  it("truncate and saturate in casts, and round ties to even", function()
    local a = cl.array { -1e30, -129.5, -2.5, -0.9, 0.5, 1.5, 255.9, 2 ^ 31, 1e30, 0 / 0 }
    local results =
      evaluate { a:astype "uint8", a:astype "int32", a:astype "int64", a:astype "bool", a:clip(-9, 9):round() }
    same({ 0, 0, 0, 0, 0, 1, 255, 255, 255, 0 }, results[1])
    same({ -1 << 31, -129, -2, 0, 0, 1, 255, (1 << 31) - 1, (1 << 31) - 1, 0 }, results[2])
    same({ math.mininteger, -129, -2, 0, 0, 1, 255, 1 << 31, math.maxinteger, 0 }, results[3])
    same(support.list(10, function() return true end), results[4])
    same({ -9, -9, -2, -1, 0, 2, 9, 9, 9, 0 / 0 }, results[5])
  end)
end)

describe("types of results", function()
  local function of(dtype) return cl.empty(1, dtype) end

  it("follow NumPy, but never make float64 unasked", function()
    for expected, result in pairs {
      int16 = of "int8" + of "uint8",
      int64 = of "int32" * of "uint32",
      float32 = of "int64" + of "float32",
      uint8 = of "uint8" + 1,
      bool = of "bool" & of "bool",
      int8 = of "bool" + of "int8",
    } do
      assert.equal(expected, result.dtype)
    end
    assert.equal("float32", (of "int32" * 0.5).dtype)
    same({ 0.5, 1, 1.5 }, cl.array({ 1, 2, 3 }, "uint16") / 2)
    fails(function() local _ = of "uint64" + of "int8" end, "uint64", "int8")
    fails(function() local _ = of "uint8" + 300 end, "300", "uint8")
  end)

  it("compare mathematically", function()
    local bytes, big = cl.array({ 0, 255 }, "uint8"), cl.array({ 16777217, -1 }, "int32")
    local results = evaluate { bytes:lt(300), bytes:gt(-1), bytes:ge(0.5), big:eq(16777216.0), ~bytes:eq(0) }
    for k, expected in ipairs { { true, true }, { true, true }, { false, true }, { false, false }, { false, true } } do
      same(expected, results[k])
    end
  end)

  it("point from < and == to the methods", function()
    local a = of "float32"
    fails(function() local _ = a < 1 end, ":lt")
    fails(function() local _ = a[a == a] end, ":eq")
  end)
end)

support.each_variant("expressions", function()
  it("broadcast, at every tile edge", function()
    for _, length in ipairs(support.edge_lengths(1 << 15)) do
      local values = support.integers(length, -99, 99)
      same(support.list(length, function(k) return 3 * values[k] + 1 end), cl.array(values, "int32") * 3 + 1)
    end
    local row, column = support.integers(1000, 0, 99), support.integers(37, 0, 99)
    same(
      support.list(37, function(y)
        return support.list(1000, function(x) return row[x] - column[y] end)
      end),
      cl.array(row, "int16") - cl.array(column, "int16"):unsqueeze(2)
    )
  end)

  it("have the same bits fused or step by step", function()
    local x, y = cl.array(support.list(5000, math.random), "float32") / 7, cl.array(support.list(5000, math.sqrt))
    x:eval()
    assert.equal(((x * y):eval() + x):tobytes(), (x * y + x):tobytes())
  end)
end)
