local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

describe("making arrays", function()
  it("takes the type from the list", function()
    same(
      { "int64", "float32", "bool" },
      { cl.array({ 1, 2 }).dtype, cl.array({ 1, 2.5 }).dtype, cl.array({ true }).dtype }
    )
    local m = cl.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "short")
    same(
      { "int16", { 2, 3 }, { 6, 2 }, 6, 2, 2, true },
      { m.dtype, m.shape, m.strides, m.size, m.ndim, #m, m.contiguous }
    )
  end)

  it("fills", function()
    same({ { 0, 0, 0 } }, cl.zeros({ 1, 3 }, "uint8"))
    same({ 1, 1 }, cl.ones_like(cl.empty(2, "int16")))
    same({ 2.5, 2.5 }, cl.full(2, 2.5))
  end)

  it("counts as Lua's for does", function()
    for _, range in ipairs { { 1, 5, 1 }, { 10, 1, -3 }, { 1, 0, 1 }, { 1, 3.5, 1 }, { 0, 1, 0.25 } } do
      local expected = {}
      for value = range[1], range[2], range[3] do
        expected[#expected + 1] = value
      end
      same(expected, cl.range(table.unpack(range)))
    end
    for tenths = 1, 30 do
      local values = {}
      for value = 0, tenths / 10, 0.1 do
        values[#values + 1] = support.has_float64 and value or support.float32(value)
      end
      same(values, cl.range(0, tenths / 10, 0.1, support.has_float64 and "float64" or "float32"))
    end
    same({ 4, 100001 }, { #cl.range(math.mininteger, math.maxinteger, 1 << 62), #cl.range(0, 50000, 0.5) })
    same({ -1, 0.5, 2 }, cl.linspace(-1, 2, 3))
    same({ -3e38, 0, 3e38 }, cl.linspace(-3e38, 3e38, 3), 1e-6)
    if support.has_float64 then same({ -1e308, 0, 1e308 }, cl.linspace(-1e308, 1e308, 3, "float64")) end
    fails(function() cl.indices(300, "uint8") end, "uint8", "300")
    local rows, columns = cl.indices { 2, 3 }
    same({ { 11, 12, 13 }, { 21, 22, 23 } }, rows * 10 + columns)
  end)

  it("copies bytes and host memory, and shares a buffer", function()
    same({ { 1, 2 } }, cl.frombytes(string.pack("i2i2", 1, 2), "int16", { 1, 2 }))
    local host = cl.host("int32", { 7, 8 })
    local copy = cl.array(host)
    host[1] = 0
    same({ 7, 8 }, copy:tohost())
    local buffer = cl.buffer(string.pack("ff", 1, 2))
    cl.frombuffer(buffer, "float32")[2] = 5
    assert.equal(string.pack("ff", 1, 5), buffer:read())
  end)

  it("shares a sub-buffer's own bytes", function()
    local buffer = cl.buffer "abcdefgh"
    local middle = cl.frombuffer(buffer:sub(2):sub(2, 2), "uint16")
    assert.equal("ef", middle:tobytes())
    middle:set(0x5858)
    assert.equal("abcdXXgh", buffer:read())
    fails(function() cl.frombuffer(buffer:sub(1, 4), "int32") end, "offset 1", "aligned")
  end)

  it("refuses input that makes no array", function()
    fails(function() cl.array { { 1, 2 }, { 3 } } end, "2")
    fails(function() cl.array { 1, "2" } end, "2")
    fails(function() cl.zeros(-1) end, "-1")
    fails(function() cl.zeros(3, "flaot32") end, "'float32'")
    fails(function() cl.empty { 1 << 40, 1 << 40 } end)
    fails(function() cl.range(1, 2, 0) end, "step")
    fails(function() cl.range(250, 260, "uint8") end, "260", "uint8")
    fails(function() cl.zeros(2, "int32", { queue = cl.current() }) end, "too many arguments")
    fails(function() cl.frombytes("abc", "int16") end, "3 bytes")
  end)
end)

describe("views", function()
  local m
  before_each(function() m = cl.array { { 1, 2, 3 }, { 4, 5, 6 } } end)

  it("index from 1, with both ends", function()
    same({ 6, 4 }, { m[{ 2, 3 }], m[-1][1] })
    same({ 5, 6 }, m[{ 2, { 2, 9 } }])
    same({ 8, 5, 2 }, cl.range(0, 9)[{ { 9, 3, -3 } }])
    same({}, m[1][{ { 3, 2 } }])
    assert.is_nil(m[3])
    fails(function() local _ = m[0] end, "0")
    fails(function() local _ = m[{ 1, 4 }] end, "4")
  end)

  it("write through to their parent", function()
    m:transpose()[3] = { 30, 60 }
    m:flip(2):flatten()[1] = -1 -- No view can flatten this, so the write goes to a copy.
    m:reshape({ 3, -1 })[{ 1, 2 }] = 20
    same({ { 1, 20, 30 }, { 4, 5, 60 } }, m)
  end)

  it("reshape strided memory without a copy where they can", function()
    local a = cl.range(1, 24)
    local odd = a[{ { 1, -1, 2 } }]:reshape { 2, 3, 2 }
    odd[{ 2, 1, 2 }] = 0
    assert.equal(0, a[15])
    same({ 1, 4, 2, 5, 3, 6 }, m:transpose():flatten())
    fails(function() m:reshape { 4, -1 } end, "{4, -1}", "6")
  end)

  it("add, drop and repeat axes", function()
    same({ 2, 1, 3 }, m:unsqueeze(2).shape)
    same({ 2, 3 }, m:unsqueeze(-1):squeeze().shape)
    local repeated = m[1]:broadcast_to { 2, 3 }
    same({ { 1, 2, 3 }, { 1, 2, 3 } }, repeated)
    fails(function() repeated:set(0) end, "read-only")
    fails(function() m:broadcast_to { 3, 3 } end, "{2, 3}", "{3, 3}")
    fails(function() local _ = m + m:transpose() end, "{2, 3}", "{3, 2}")
  end)

  it("see bytes as another type", function()
    local bytes = cl.array({ 1, 0, 0, 0, 2, 0, 0, 0 }, "uint8")
    same({ string.unpack("i4", "\1\0\0\0"), (string.unpack("i4", "\2\0\0\0")) }, bytes:view "int32")
    fails(function() bytes[{ { 2, 5 } }]:view "int32" end, "aligned")
  end)

  it("respect each operand's layout", function()
    local n = cl.array { { 0, 1 }, { 0, 0 } }
    same({ { 0, 2 }, { 0, 0 } }, n + n:transpose():copy():transpose())
  end)
end)

describe("printing", function()
  it("shows the shape, type and values", function()
    assert.equal(
      "array {2, 2} of float32:\n{{ 0.1, -2.0},\n { inf,  nan}}",
      tostring(cl.array { { 0.1, -2 }, { math.huge, 0 / 0 } })
    )
    assert.equal("array {1000} of int64:\n{1, 2, 3, ..., 998, 999, 1000}", tostring(cl.range(1, 1000)))
    assert.matches("18446744073709551615", tostring(cl.array({ -1 }):view "uint64"))
  end)
end)

describe("joining", function()
  it("concatenates, stacks, rolls and differences", function()
    local a, b = cl.array { 1, 4, 9 }, cl.array { 2, 3, 5 }
    same({ 1, 4, 9, 2, 3, 5 }, cl.concatenate { a, b })
    same({ { 1, 2 }, { 4, 3 }, { 9, 5 } }, cl.stack({ a, b }, { axis = 2 }))
    same({ { 5, 1, 4 }, { 9, 2, 3 } }, cl.stack({ a, b }):roll(1))
    same({ 3, 5 }, a:diff())
    fails(function() cl.stack { a, cl.zeros(2) } end, "entry 2", "{2}", "{3}")
  end)
end)
