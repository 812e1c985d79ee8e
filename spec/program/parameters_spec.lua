-- Tests what a kernel knows of its parameters, and the headers that lunacl offers.

local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local device = cl.current().device

local SOURCE = [[
  #include "types.h"
  #define COUNT_TYPE ushort
  typedef base_t real_t;
  typedef COUNT_TYPE count_t;
  typedef int3 point_t;
  typedef enum { OFF, ON } switch_t;
  enum side { LEFT = -1, RIGHT = 1 };
  typedef struct { int a; } other_t;
  kernel void f(global float *out, real_t x, count_t n, point_t p, switch_t s, enum side d) {
    *out = x + n + p.z + s * 100 + d * 1000;
  }
  kernel void g(constant float *table, local int *scratch, other_t other) {}
  #define short long
]]
local OPTIONS = { headers = { ["types.h"] = "typedef float base_t;" } }

local function builds() return cl.stats().builds end

local function check(program)
  local out = cl.zeros(1)
  program.f(1, out, 0.5, 65535, { 0, 0, 20 }, 1, -1)
  assert.equal(0.5 + 65535 + 20 + 100 - 1000, out[1])
  fails(function() program.f(1, out, 0.5, 65536, { 0, 0, 0 }, 1, 1) end, "count_t n", "65536")
  fails(function() program.f(1, out, cl.dtype("int32"):value(1), 1, { 0, 0, 0 }, 1, 1) end, "real_t x", "int32")
  program.f(1, out, cl.dtype("float32"):value(1), 1, { 0, 0, 0 }, cl.dtype("int32"):value(1), 0)
  assert.equal(102, out[1])
end

describe("typedefs and enums take plain values", function()
  local path = support.scratch()

  it("from the cache, with no build", function()
    local script = [[
      local out = cl.host("float32", 1)
      local buffer = cl.buffer(4)
      cl.program("typedef float real_t; kernel void f(global float *out, real_t x) { *out = x; }").f(1, buffer, 2)
      buffer:read(out)
      print(out[1], cl.stats().builds)]]
    for _, count in ipairs { 2, 0, 0, 0 } do
      assert.equal(("2.0\t%d\n"):format(count), (support.script(script, { LUNACL_CACHE = path "cache" })))
    end
  end)

  it("from source and from binaries", function()
    local program = cl.program(SOURCE, OPTIONS)
    check(program)
    local loaded = cl.program_from_binary(program:binaries())
    check(loaded)
    assert.same({ name = "x", type = "real_t", address_space = "private", dtype = "float32" }, loaded.f.parameters[2])
    assert.same({
      { name = "table", type = "float*", address_space = "constant", dtype = "float32" },
      { name = "scratch", type = "int*", address_space = "local", dtype = "int32" },
      { name = "other", type = "other_t", address_space = "private" },
    }, loaded.g.parameters)
  end)

  support.it_if(device.linker_available and not support.is_wine, "a linker")("after linking", function()
    local helper = cl.compile "typedef long real_t; float twice(float x) { return 2 * x; }"
    local main =
      cl.compile "typedef short own_t; float twice(float); kernel void f(global float *x, own_t n) { *x = twice(n); }"
    local out = cl.zeros(1)
    cl.link({ helper, main }).f(1, out, -4)
    assert.equal(-8, out[1])
  end)

  it("at no cost to other programs", function()
    local before = builds() + cl.stats().cache_hits
    cl.program "typedef float real_t; kernel void f(global real_t *x, float y) { *x = y; }"
    assert.equal(1, builds() + cl.stats().cache_hits - before)
  end)
end)

describe("a kernel", function()
  local program = cl.program [[
    kernel void f(global int *out, local int *scratch, int2 value) { *scratch = value.y; *out += *scratch; }]]

  it("is cloned with its arguments", function()
    local out = cl.zeros(1, "int32")
    local clone <close> = program.f:set_args(out, cl.local_memory(4), { 0, 5 }):clone()
    program.f:set_arg(3, { 0, 100 }):enqueue(1)
    program.f:release()
    clone:enqueue(1)
    assert.same({ 105, "f" }, { out[1], clone.name })
  end)

  it("outlives its program, and can still give it", function()
    local own = cl.program "kernel void lone(global int *x) { *x = 7; }"
    local kernel, x = own:kernel("lone"):clone(), cl.zeros(1, "int32")
    own:release()
    collectgarbage()
    kernel:clone()(1, x)
    assert.same({ 7, "lone", "lone" }, { x[1], kernel:info().name, kernel.program.kernel_names })
  end)

  it("tells of its sub-groups, if it has any", function()
    local group = math.min(64, program.f.work_group_size)
    local size, count = program.f:sub_groups(group)
    assert.is_true(not size and not count or size * count >= group)
    assert.is_true((device.max_num_sub_groups or 0) > 0 or not size)
  end)

  it("and a generator can be released", function()
    local twice = cl.elementwise { inputs = "int x", outputs = "int y", body = "y = 2 * x", name = "twice" }
    same({ 2 }, twice(cl.array { 1 }))
    local others = { program:kernel("f"):clone(), cl.random.new(1), cl.kernel(function() end) }
    for _, object in ipairs { twice, table.unpack(others) } do
      cl.release(object)
    end
    fails(function() twice(cl.array { 1 }) end, "released", "twice")
    fails(function() others[1]:enqueue(1) end, "released")
    fails(function() others[2]:bits(1) end, "released")
    fails(function() others[3](1) end, "released")
    fails(function() cl.release(print) end, "an object or a generator")
  end)
end)

describe("lunacl's headers", function()
  it("give its complex arithmetic and its draws, and none of its other names", function()
    local program = cl.program [[
      #define PTX 3
      #include <lunacl/complex.h>
      #include <lunacl/random.h>
      #include "lunacl/random.h"
      typedef int PhiloxBlock, INLINE;
      kernel void f(global float2 *z, global uint *bits, global float *normals) {
        const int i = get_global_id(0);
        z[i] = lunacl_complex_div_float2(z[i], (float2)(0, PTX));
        bits[i] = lunacl_random_bits(i, 42);
        normals[i] = lunacl_random_normal(i, 42);
      }]]
    local z, bits, normals = cl.full(6, { 3, 6 }, "complex64"), cl.empty(6, "uint32"), cl.empty(6)
    program.f(6, z, bits, normals)
    same({ 2, -1 }, { z[1].re, z[1].im })
    same(cl.random.new(42):bits(6):totable(), bits)
    same(cl.random.new(42):normal(6):totable(), normals, 1e-4)
  end)
end)

describe("shared memory", function()
  local add = cl.program("kernel void add(global int *x, int k) { x[get_global_id(0)] += k; }").add

  it("is seen by both the host and the device, and outlives either object", function()
    local host = cl.host("int32", { 1, 2, 3 })
    local buffer = cl.buffer(host, { share = true })
    local a = cl.frombuffer(buffer, "int32")
    add(3, buffer, 10)
    assert.same({ 11, 12, 13 }, host:totable())
    local doubled = a * 2
    host[2] = 0
    same({ { 11, 0, 13 }, { 22, 24, 26 } }, support.tables(a, doubled))
    assert.equal(buffer, cl.buffer(host, { share = true }))
    host:release()
    add(3, buffer, 1)
    same({ 12, 1, 14 }, a)
    fails(function() cl.buffer("text", { share = true }) end, "host")
    fails(function() cl.buffer(cl.buffer(4):map(), { share = true }) end, "cannot be shared")
  end)

  it("loses no write when the two take turns", function()
    local host = cl.host("int32", 3)
    local buffer = cl.buffer(host, { share = true })
    for turn = 1, 100 do
      add(3, buffer, 1)
      assert.equal(turn, host[3])
    end
  end)

  local has_images = device.image_support and (device.image_max_buffer_size or 0) > 0
  support.it_if(has_images, "images over buffers")("is under an image", function()
    local a = cl.range(1, 8, "float32"):eval()
    local image = cl.image.new { buffer = a.buffer, width = 2 }
    local read =
      cl.program("kernel void f(read_only image1d_buffer_t im, global float4 *x) { *x = read_imagef(im, 1); }").f
    local out = cl.zeros(4)
    a:set(a * 2)
    a:release()
    read(1, image, out)
    same({ 10, 12, 14, 16 }, out)
    image:fill({ 1, 2, 3, 4 }, { at = { 2 } })
    same({ { 2, 4, 6, 8 }, { 1, 2, 3, 4 } }, image:to_array())
    fails(function() cl.image.new { buffer = cl.buffer(8), width = 2 } end, "the buffer has 8")
  end)

  support.it_if(has_images, "images over buffers")("needs only the bytes of the image's format", function()
    local halves = cl.range(1, 8, "float32"):astype("float16"):eval()
    local image = cl.image.new { buffer = halves.buffer, width = 2, type = "half_float" }
    same({ { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }, image:to_array())
  end)

  support.it_if(#(device.svm_capabilities or {}) > 0 and not support.is_wine, "shared virtual memory")(
    "may be empty",
    function() assert.same({ 0, "" }, { cl.svm(0).size, cl.svm(0):read() }) end
  )
end)

describe("cl.wrap", function()
  it("takes platforms", function() assert.equal(device.platform, cl.wrap("platform", device.platform.handle)) end)

  support.it_if(device.image_support, "images")("takes samplers", function()
    local sampler = cl.sampler { filter = "linear" }
    local wrapped = cl.wrap("sampler", sampler.handle)
    sampler:release()
    assert.equal("linear", wrapped.filter_mode)
  end)
end)
