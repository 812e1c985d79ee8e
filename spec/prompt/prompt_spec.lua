local cl = require "lunacl"
local support = require "support"

local fails = support.fails

describe("values at the prompt", function()
  it("print their contents", function()
    local device = cl.current().device
    assert.equal("{2, 3}", tostring(cl.empty({ 2, 3 }).shape))
    assert.equal("{}", tostring(cl.array(1).shape))
    assert.equal("{3}", tostring(cl.shard({ cl.empty(1), cl.empty(2) }).shape))
    local z = cl.array({ { 1.5, -2 }, { 0 / 0, math.huge } }, "complex64")
    assert.equal("1.5-2.0i nan+infi", ("%s %s"):format(z[1], z[2]))
    assert.equal("{1, 2}", tostring(cl.array({ { 1, 2 } }, "int2")[1]))
    cl.struct("Printed", "int id; short m[2][1];")
    assert.equal("{id = 7, m = {{1}, {2}}}", tostring(cl.array({ { id = 7, m = { { 1 }, { 2 } } } }, "Printed")[1]))
    for _, value in ipairs { device, cl.current(), cl.current().context, cl.devices(), cl.current().context.devices } do
      assert.matches(device.name, tostring(value), 1, true)
    end
    assert.matches("profiling", tostring(cl.queue { profiling = true }))
    assert.matches("launches = " .. cl.stats().launches, tostring(cl.stats()))
    assert.matches("^{live = %d+, peak = %d+, pooled = %d+}$", tostring(cl.memory()))
    assert.matches("\n  max_work_group_size = " .. device.max_work_group_size .. ",\n", tostring(device:info()))
  end)

  it("print whatever a script has put in them", function()
    local stats = cl.stats()
    stats.self, stats[true] = stats, "a\nb"
    assert.matches("{...}", tostring(stats), 1, true)
  end)

  it("include shapes that are equal by their entries, and are still lists", function()
    local shape = cl.empty({ 2, 3 }).shape
    assert.is_true(shape == cl.empty({ 2, 3 }, "uint8").shape and shape == { 2, 3 } and { 2, 3 } == shape)
    for _, other in ipairs { { 2 }, { 3, 2 }, { 2, 3, 1 }, { 2, 3, n = 2 }, cl.stats(), 2 } do
      assert.is_false(shape == other)
    end
    table.insert(shape, 4)
    assert.same({ 2, 3, 4 }, cl.empty(shape).shape)
  end)
end)

describe("a misspelt name", function()
  local a = cl.empty(2)

  it("suggests the nearest, if it is called or indexed", function()
    fails(function() return cl.zeroes(3) end, "cl has no 'zeroes' (did you mean 'zeros'?)")
    fails(function() cl.image.rezise(a, a or {}) end, "cl.image has no 'rezise' (did you mean 'resize'?)")
    fails(function() return cl.imgae.resize(a) end, "(did you mean 'image'?)")
    fails(function() return a:summ() end, "an array has no 'summ' (did you mean 'sum'?)")
    fails(function() return a.shpae[1] end, "(did you mean 'shape'?)")
    fails(function() return #a.shpae end, "(did you mean 'shape'?)")
    fails(function() return cl.shard({ a }):summ() end, "(did you mean 'sum'?)")
    fails(function() return cl.buffer(4):raed() end, "a buffer has no 'raed' (did you mean 'read'?)")
    fails(function() return cl.buffer(4):relase() end, "(did you mean 'release'?)")
    fails(function() return cl.random.new():normel(1) end, "(did you mean 'normal'?)")
  end)

  it("points to another table, and from NumPy's names", function()
    fails(function() return cl.linalg.norm(a) end, "(did you mean cl.norm?)")
    fails(function() return cl.uniform(3) end, "(did you mean cl.random.uniform?)")
    fails(function() return a:rfft() end, "(did you mean cl.fft.rfft?)")
    fails(function() return cl.arange(3) end, "(did you mean cl.range?)")
    for name, ours in pairs(require("lunacl.prompt.entries").FROM_PYTHON) do
      for path in ours:gmatch "cl%.%S+" do
        assert.is_function(load("return " .. path, name, "t", { cl = cl })())
      end
    end
  end)

  it("is nil wherever a script may be testing for it", function()
    local name, fallback = "zeroes", function() return 1 end
    assert.is_nil(cl.zeroes)
    assert.is_nil(a.summ)
    assert.is_nil(cl.zeroes and cl.zeroes(3))
    assert.equal(1, (cl.zeroes or fallback)(3))
    assert.equal(1, (a and cl.zeroes or fallback)(3))
    assert.equal(1, cl[name] and cl.zeroes(3) or 1)
    assert.equal("nil", tostring(a.summ))
    assert.is_false((pcall(cl.zeroes, 3)))
    local found = cl.zeroes
    if found then found(3) end
    assert.is_nil(load(string.dump(function(t) return t.zeroes end, true))(cl))
  end)

  it(
    "is not what a dtype is, as NumPy's users write it",
    function() assert.equal("uint8", cl.zeros(3, cl.uint8).dtype) end
  )

  it("gets its suggestion within a kernel too", function()
    assert.error_matches(function()
      cl.map(function(x) return cl.tanhh(x) end, a)
    end, "did you mean 'tanh'")
  end)

  it("includes a dot in place of a colon, and the reverse", function()
    for _, call in ipairs {
      function() return a.clip(0, 1) end,
      function() return a.round(2) end,
      function() return a.sum() end,
      function() return a.reshape { 1, 2 } end,
    } do
      fails(call, "call methods with a colon")
    end
    fails(function() return cl:zeros(3) end, "call it with a dot, as cl.zeros")
    fails(function() return cl.fft:fft(a) end, "as cl.fft.fft")
  end)

  it("includes Python's word for an option", function()
    fails(function() return a:sum { dim = 1 } end, "did you mean 'axis'")
    fails(function() return a:pad(1, { border = "nearest" }) end, "did you mean 'clamp'")
  end)

  it("is Lua's own error if nothing is near", function()
    fails(function() return cl.gradient(a) end, "attempt to call a nil value")
    fails(function() return cl.qqqqqqqqqqqq() end, "attempt to call a nil value")
  end)
end)

describe("cl.help", function()
  it("gives an entry by any form of its name, or by its function", function()
    local text = cl.help "sum"
    assert.matches("^cl.sum\n\n    cl.sum%(a %[, options%]%)\n    a:sum%(%[options%]%)\n", text)
    assert.matches("`keepdims`.*\n    > m:sum%(%)\n    21\n", text)
    for _, subject in ipairs { "cl.sum", "a:sum", "Array:sum", "array.sum", " sum() ", "SUM", cl.sum } do
      assert.equal(text, cl.help(subject))
    end
    for _, call in ipairs { "cl.sum(a, { axis = 1 })", "lunacl.sum(a)", ":sum()" } do
      assert.equal(text, cl.help(call))
    end
    assert.equal(cl.help "image.resize", cl.help "resize")
    assert.equal(cl.help "Object:release", cl.help "buffer:release")
    assert.matches("^Buffer:read\n.*\nImage:read\n", cl.help "read")
    assert.matches("^Array\n", cl.help(cl.empty(1)))
    assert.matches("^cl.array\n", cl.help "array")
  end)

  it("gives the contents, a topic, and where an option is described", function()
    assert.matches("%[fft%].* image%.resize ", cl.help())
    assert.matches("^Fourier transforms\n.*fft%.irfft2", cl.help "fft")
    assert.equal(cl.help "image", cl.help(cl.image))
    assert.matches("%[dtypes%]", cl.help "float64")
    assert.matches("^Random\n", cl.help(cl.random.new()))
    assert.matches(" sum .*keeps those axes", cl.help "keepdims")
  end)

  it("refuses what it lacks, with the nearest name", function()
    fails(function() cl.help "image.rezise" end, "no entry for 'image.rezise' (did you mean 'image.resize'?)")
    fails(function() cl.help "np.arange" end, "(did you mean cl.range?)")
    for _, name in ipairs { "", "%", "[a", ".", ("x"):rep(100000), (" "):rep(100000), "\0" } do
      fails(function() cl.help(name) end, "no entry")
    end
    fails(function() cl.help(print) end, "not one of lunacl's")
    fails(function() cl.help(3) end, "must be a string")
  end)
end)

describe("cl.show", function()
  -- Gives the set of the dots in a plot, as "x y" from the top left.
  local function dots_of(text)
    local dots, y = {}, 0
    for line in text:gmatch "|([^\n]*)" do
      for x, code in ipairs { utf8.codepoint(line, 1, -1) } do
        for bit, place in ipairs { { 0, 0 }, { 0, 1 }, { 0, 2 }, { 1, 0 }, { 1, 1 }, { 1, 2 }, { 0, 3 }, { 1, 3 } } do
          if code > 0x2800 and code >> bit - 1 & 1 == 1 then
            dots[#dots + 1] = { 2 * x - 2 + place[1], y + place[2] }
          end
        end
      end
      y = y + 4
    end
    return dots
  end

  it("plots a vector within the width", function()
    local text = cl.show(cl.array { 10.0, 20, 30, 40 }, { width = 24 })
    assert.matches("^40 |.*\n10 |.*\n    1 +4$", text)
    local dots = dots_of(text)
    assert.equal(40, #dots)
    for _, dot in ipairs(dots) do
      assert.equal(39, dot[1] + dot[2])
    end
    for _, width in ipairs { 1, 5, 30 } do
      for line in cl.show({ -3e38, 0, 3e38 }, { width = width }):gmatch "[^\n]+" do
        assert.is_true(utf8.len(line) <= width)
      end
    end
  end)

  it("keeps a spike in a long vector, and leaves out what is not finite", function()
    local a = cl.zeros(100001)
    a[50001], a[7], a[-1] = 5, math.huge, 0 / 0
    local text = a:show { width = 43 }
    assert.matches("^5 |.*\n0 |.* 100001$", text)
    for _, dot in ipairs(dots_of(text)) do
      assert.is_true(dot[2] == 39 or math.abs(dot[1] - 39.5) < 1)
    end
    assert.equal("no finite values", cl.show { 0 / 0 })
    assert.equal("empty", cl.show(cl.empty { 0, 3 }))
  end)

  it("draws pictures in colour, or in shades under NO_COLOR", function()
    local code = [[
      io.write(cl.show(cl.array { { 0.0, 1 }, { 0, 1 } }, { width = 2 }), "\n")
      io.write(cl.show(cl.array({ { { 255, 0, 0, 255 }, { 255, 255, 255, 0 } } }, "uint8"), { width = 2 }))]]
    local function cell(upper, lower)
      return ("\27[38;2;%sm\27[%sm▀"):format(upper, lower and "48;2;" .. lower or "49")
    end
    local viridis = cell("68;1;84", "68;1;84") .. cell("253;231;37", "253;231;37") .. "\27[0m\n"
    assert.equal(viridis .. cell "255;0;0" .. cell "0;0;0" .. "\27[0m", (support.script(code, { NO_COLOR = false })))
    assert.equal(" @\n: ", (support.script(code, { NO_COLOR = "1" })))
  end)

  it("refuses what it cannot draw", function()
    fails(function() cl.show(cl.empty(2, "complex64")) end, ":abs()")
    fails(function() cl.show(cl.empty { 2, 2, 5 }) end, "got shape {2, 2, 5}")
    fails(function() cl.show(cl.empty(2), { width = 1001 }) end, "at most 1000")
    fails(function() cl.show(cl.empty(2), { widht = 10 }) end, "did you mean 'width'")
  end)
end)
