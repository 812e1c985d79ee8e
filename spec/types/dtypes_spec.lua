local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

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

  it("are operands as Lua values", function()
    local z = cl.array({ { 1, 2 }, { 3, 4 } }, "complex64")
    same({ { -1, -1 }, { 1, 1 } }, z - z:mean())
    for _, unit in ipairs { { 0, 1 }, { { 0, 1 } }, { re = 0, im = 1 } } do
      same({ { -2, 1 }, { -4, 3 } }, z * unit)
    end
    same({ { 1, 2 }, { 2, 4 } }, cl.array { 1, 2 } * z[1])
    same({ { 0, 9 }, { 3, 4 } }, cl.where({ 1, 0 }, { 0, 9 }, z))
    same({ { 1, 2 }, { 0, 0 } }, z * { true, false })
    same({ -6, 4 }, z:matmul { { 0, 1 }, { 0, 1 } })
    same({ { 70, 100 }, { 70, 100 } }, { z:dot { 10, 20 }, z:matmul { 10, 20 } })
    same({ { -1, -1 }, { 1, 1 } }, cl.shard(z, { z.queue, z.queue }) - z:mean())
  end)
end)

describe("a list beside float64", function()
  support.it_if(support.has_float64, "float64")("keeps its digits", function()
    local values = { 0.1, 1700000000.5, 1e300 }
    local x = cl.array(values, "float64")
    same({ 0, 0, 0 }, x - values)
    same({ 0, 0, 0 }, values - cl.shard(x, { x.queue, x.queue }))
    same(values, cl.where(x:lt(0), x, values))
    assert.equal(0.1 * 0.1, x:dot { 0.1, 0, 0 })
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

  it("may have members of several dimensions", function()
    local Pose = cl.struct("Pose", "char id; int m[2] [3];")
    local m = { { 1, 2, 3 }, { 4, 5, 6 } }
    local poses = cl.array({ { id = 1, m = m } }, Pose)
    same({ 28, m }, { Pose.size, poses[1].m })
    same({ m }, poses:field "m")
    assert.matches("m = {{1, 2, 3}, {4, 5, 6}}", tostring(poses), 1, true)
    same({ 4 }, cl.elementwise { inputs = "Pose p", outputs = "int y", body = "y = p.m[1][0]" }(poses))
    fails(function() poses[1] = { m = { { 1, 2, 3 }, { 4, 5 } } } end, "field 'm'", "list of 3")
    fails(function() cl.struct("Pose", "char id; int m[3][2];") end, "already")
    fails(function() cl.struct("Huge", "int m[4294967296][4294967296];") end, "larger than")
    fails(function() cl.struct("Open", "int m[2][];") end, "x[2][3]")
  end)
end)
