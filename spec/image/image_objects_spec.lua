local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local it = support.it_if(cl.current().device.image_support, "images")

describe("image objects", function()
  local SOURCE = [[
    kernel void probe(read_only image2d_t picture, sampler_t sampler, float2 at, global float4 *out) {
      *out = read_imagef(picture, sampler, at);
    }
    kernel void paint(write_only image2d_t picture) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(picture, at, (float4)(10 * at.y + at.x));
    }]]

  it("hold arrays of 1 to 4 channels in 1 to 3 dimensions", function()
    for _, shape in ipairs { { 6 }, { 2, 3 }, { 3, 1, 2 }, { 1, 2, 3 }, { 2, 1, 1, 3 }, { 1, 1, 4 } } do
      local a = cl.frombytes(("abcdef"):sub(1, shape[3] == 4 and 4 or 6), "uint8", shape)
      same(a:totable(), cl.image.from_array(a):to_array())
    end
    assert.is_true(#cl.image.formats() > 0)
  end)

  it("go to kernels with samplers", function()
    local program, out = cl.program(SOURCE), cl.zeros(4)
    local picture = cl.image.new { width = 3, height = 2, order = "r" }
    program.paint({ 3, 2 }, picture)
    same({ { 0, 1, 2 }, { 10, 11, 12 } }, picture:to_array())
    program.probe(1, picture, cl.sampler { filter = "linear" }, { 1, 1 }, out)
    assert.equal(5.5, out[1])
  end)

  it("refuse a linear sampler on integer pixels, and other mismatches", function()
    local program, out, bytes = cl.program(SOURCE), cl.zeros(4), cl.full({ 2, 2 }, 255, "uint8")
    local linear = cl.sampler { filter = "linear" }
    fails(function() program.probe(1, cl.image.from_array(bytes), linear, { 1, 1 }, out) end, "linear", "normalized")
    program.probe(1, cl.image.from_array(bytes, { normalized = true }), linear, { 1, 1 }, out)
    assert.equal(1, out[1])
    fails(function() program.paint(1, bytes) end, "expected an image")
    fails(function() program.paint(1, cl.image.new { width = 2 }) end, "image1d_t")
    fails(function() program.paint(1, cl.image.new { width = 2, height = 2, access = "read_only" }) end, "read_only")
    fails(function() cl.image.new { width = 1 << 30, height = 1 } end, "limit")
    fails(function() cl.image.new { width = 1, type = "flaot" } end, "'float'")
    fails(function() cl.sampler { addressing = "repeat" } end, "normalized")
  end)

  it("round a normalized colour to the nearest level", function()
    local pixel = cl.image.new { width = 1, height = 1, type = "unorm_int8" }
    pixel:fill { 0.25, 0.501, 0.999, 0.003 }
    same({ 64, 128, 255, 1 }, { pixel:read():byte(1, 4) })
  end)

  it("fill, write, copy, read and map regions, with layers", function()
    local picture = cl.image.new { width = 3, height = 2, layers = 2, order = "r", type = "unsigned_int8" }
    picture:fill(46)
    picture:write("ab", { at = { 2, 1, 1 }, region = { 1, 2, 1 } })
    picture:copy(picture, { at = { 2, 1, 2 }, region = { 2, 2, 1 } })
    assert.equal(".a..b...a..b", picture:read())
    do
      local mapped <close>, row_pitch = picture:map { region = { 3, 2, 1 } }
      assert.equal(("b"):byte(), mapped[row_pitch + 2])
      mapped[1] = 33
    end
    assert.equal("!a", cl.wrap("image", picture.handle):read { region = { 2, 1, 1 } })
    fails(function() picture:read { at = { 0, 1, 1 } } end, "width")
    fails(function() picture:write "abc" end, "12 bytes")
  end)
end)
