local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

describe("elementwise", function()
  local mix = cl.elementwise { name = "mix", inputs = "T a, T b, T t", outputs = "T c", body = "c = a + (b - a) * t" }

  it("broadcasts, and takes its types from the arrays", function()
    local c = mix(cl.array { { 0.0 }, { 4 } }, cl.array { 8.0, 16 }, 0.25)
    assert.equal("float32", c.dtype)
    same({ { 2, 4 }, { 5, 7 } }, c)
  end)

  it("writes to out, which may be an input or overlap one", function()
    local a = cl.array { 0.0, 4, 8 }
    assert.equal(a, mix(a, 8, 0.5, { out = a }))
    same({ 4, 6, 8 }, a)
    mix(a[{ { 1, 2 } }], 0, 0.5, { out = a[{ { 2, 3 } }] })
    same({ 4, 2, 3 }, a)
  end)

  it("has whole arrays, several outputs, i and n, and an early return", function()
    local shuffle = cl.elementwise {
      inputs = "const int *table",
      outputs = "int *backwards, long place, bool is_odd",
      body = "backwards[n - 1 - i] = table[i]; place += i; if (i == 0) return; is_odd = table[i] & 3;",
    }
    local backwards, place, is_odd = cl.zeros(6, "int32"), cl.array { 10, 10, 10 }, cl.zeros(3, "bool")
    shuffle(cl.array { 5, 6, 8 }, { out = { backwards[{ { 1, -1, 2 } }], place, is_odd } })
    same({ 8, 0, 6, 0, 5, 0 }, backwards)
    same({ 10, 11, 12 }, place)
    same({ 0, 1, 0 }, is_odd:view "uint8")
  end)

  it("leaves every name to the user", function()
    cl.struct("Cursor", "int GROUP; float load;")
    local clash = cl.elementwise {
      inputs = "Cursor s, int in",
      outputs = "float out",
      options = "-D PACK=100",
      preamble = "#define AXES 10\ntypedef float Index;\nIndex store(Cursor c) { return c.GROUP + c.load; }",
      body = "out = store(s) + in + PACK + AXES",
    }
    same({ 114.5 }, clash(cl.array({ { GROUP = 1, load = 0.5 } }, "Cursor"), 3))
  end)

  it("names what is wrong with a call", function()
    local a, integers = cl.empty(3), cl.empty(3, "int32")
    fails(function() mix(a, a) end, "mix takes 3 arguments", "got 2")
    fails(function() mix(a, "x", 1) end, "argument 2 ('b')")
    fails(function() mix(a, cl.empty(4), 1) end, "{3}", "{4}")
    fails(function() mix(integers, integers, 0.25) end, "argument 3 ('t')", "0.25", "int32")
    fails(function() mix(a, a, 1, { out = integers }) end, "int32", "float32")
    fails(function() mix(a, a, 1, { otu = a }) end, "'out'")
    local narrow = cl.elementwise { inputs = "int x", outputs = "int y", body = "y = x" }
    fails(function() narrow(a) end, "float32", "int32", "astype")
    fails(function() narrow(1 << 40) end, "does not fit")
  end)

  it("names what is wrong with a definition", function()
    local function define(inputs) cl.elementwise { inputs = inputs, outputs = "int y", body = "y = 0" } end
    fails(function() define "flaot x" end, "inputs", "flaot")
    fails(function() define "x" end, "a type and a name")
    fails(function() define "int x,, int z" end, "a type and a name")
    fails(function() define "int y" end, "'y' is declared twice")
    fails(function() cl.elementwise { outputs = "int y" } end, "'body'")
  end)

  it("quotes the fragment that does not compile", function()
    local broken = cl.elementwise { inputs = "float x", outputs = "float y", body = "y = x;\ny += missing;" }
    fails(function() broken(cl.empty(1)) end, "body:2:", "y += missing;", "CL_BUILD_PROGRAM_FAILURE")
  end)
end)

describe("reduction", function()
  it("maps, combines and finishes, with scalars in sight", function()
    local distance = cl.reduction {
      inputs = "T x, T y, T p",
      type = "T",
      map = "pow(fabs(x - y), p)",
      combine = "a + b",
      neutral = "0",
      finish = "pow(a, 1 / p)",
    }
    local p, q = cl.array { { 3.0, 4 }, { 5, 12 } }, cl.zeros { 2, 2 }
    same(math.sqrt(194), distance(p, q, 2), 1e-6)
    same({ 7, 17 }, distance(p, q, 1, { axis = 2 }), 1e-6)
  end)

  it("folds structs", function()
    cl.struct("Bounds", "float low, high;")
    local bounds = cl.reduction {
      inputs = "float x",
      type = "Bounds",
      map = "{x, x}",
      neutral = "{INFINITY, -INFINITY}",
      combine = "a.low = min(a.low, b.low); a.high = max(a.high, b.high); return a;",
    }
    same({ low = -2, high = 7 }, bounds(cl.array { 1.0, 7, -2 }))
  end)

  it("names the field that does not compile", function()
    local broken = cl.reduction { inputs = "int x", type = "int", combine = "a +* b", neutral = "0" }
    fails(function() broken(cl.empty(1, "int32")) end, "combine:1:", "a +* b")
  end)
end)

describe("a device with small groups", function()
  for _, limit in ipairs { "1", "12" } do
    it("gets GPU kernels that fit in " .. limit, function()
      local output, status = support.script(
        [[
        require("lunacl.launch.tuning").force "gpu"
        local values, total = {}, 0
        for k = 1, 1000 do values[k] = k * 7919 % 1000 end
        local a = cl.array(values, "uint32")
        local sorted = a:sort { bits = 10 }:totable()
        for k = 1, 1000 do assert(sorted[k] == k - 1) end
        print(cl.ones(1000):sum())
      ]],
        { POCL_MAX_WORK_GROUP_SIZE = limit }
      )
      same({ "1000.0\n", 0 }, { output, status })
    end)
  end
end)

describe("generators", function()
  it("take more strided inputs than a device has room for in its arguments", function()
    local names, declared, arrays, expected = {}, {}, {}, 0
    local whole = cl.range(1, 256, "int32"):reshape { 4, 4, 4, 4 }
    for k = 1, 25 do
      names[k], declared[k] = "x" .. k, "int x" .. k
      arrays[k] = (whole * k):eval()[{ { 1, 4, 3 }, { 1, 4, 2 }, { 2, 4, 2 }, { 4, 1, -2 } }]
      expected = expected + k
    end
    local inputs, sum = table.concat(declared, ", "), table.concat(names, " + ")
    local add = cl.elementwise { inputs = inputs, outputs = "int y", body = ("y = %s;"):format(sum) }
    local total = cl.reduction { inputs = inputs, type = "long", map = sum, combine = "a + b", neutral = "0" }
    for _ = 1, 2 do
      same((arrays[1] * expected):totable(), add(table.unpack(arrays)))
      same(arrays[1]:sum() * expected, total(table.unpack(arrays)))
    end
  end)

  it("make a list builder's values 0 or 1 where a type letter is bool", function()
    local build = cl.list_builder { inputs = "T kind, int x", outputs = "T found", body = "append_found(x);" }
    local values = cl.array({ 256, 0, 3 }, "int32")
    same({ true, false, true }, build(cl.zeros(3, "bool"), values).found.values)
    same({ 256, 0, 3 }, build(cl.zeros(3, "int16"), values).found.values)
  end)
end)
