local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

describe("kernels", function()
  local Particle = cl.struct("Particle", "int id; float3 p;")
  local program = cl.program(Particle.declaration .. [[
    kernel void saxpy(float a, global const float *x, global float *y) {
      size_t i = get_global_id(0);
      y[i] += a * x[i];
    }
    kernel void echo(int k, uchar c, float4 v, Particle particle, global float *maybe, global float *out) {
      out[0] = k; out[1] = c; out[2] = v.w; out[3] = particle.p.z; out[4] = maybe == 0; out[5] = sizeof particle;
    }
    kernel void place(global int *out) {
      out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = 10 * get_global_id(1) + get_global_id(0);
    }
    kernel void reverse(global int *values, local int *shared) {
      shared[get_local_id(0)] = values[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      values[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
    }]])

  it("convert arguments to their declared types", function()
    local out = cl.empty(6)
    program.echo(1, -3.0, 255, { 1, 2, 3, 4 }, Particle:value { id = 1, p = { 5, 6, 7 } }, nil, out)
    same({ -3, 255, 4, 7, 1, 32 }, out)
    assert.equal(32, Particle.size)
  end)

  it("read and write any view", function()
    local y = cl.array { { 1.0, 2 }, { 3, 4 } }
    program.saxpy(2, 3, cl.array { 10.0, 20 }, y[{ {}, 2 }])
    program.saxpy(2, 1, y[1], y[2])
    same({ { 1, 32 }, { 4, 96 } }, y)
  end)

  it("see one view passed twice as the same memory", function()
    local twice =
      cl.program "kernel void k(const global int *a, global int *b, global int *c) { *b += 10; *c += 100 + *a; }"
    local view = cl.zeros(4, "int32")[{ { 2, 3 } }]
    twice.k(1, view, view, view)
    same({ 120, 0 }, view)
  end)

  it("take an array as their range, with its last axis first", function()
    local out = cl.empty({ 2, 3 }, "int32")
    program.place(out, out):wait()
    same({ { 0, 1, 2 }, { 10, 11, 12 } }, out)
    program.place(0, out):wait()
  end)

  support.it_if(cl.current().device.max_work_group_size >= 2, "groups")("use groups and local memory", function()
    local values = cl.array({ 1, 2, 3, 4 }, "int32")
    program.reverse({ 4, group = 2 }, values, cl.local_memory(8))
    same({ 2, 1, 4, 3 }, values)
    fails(function() program.reverse({ 3, group = 2 }, values, cl.local_memory(8)) end, "3", "2")
  end)

  it("keep their arguments, dropped or not", function()
    local y = cl.array { 0.0, 0 }
    assert.equal(program.saxpy, program:kernel "saxpy")
    program.saxpy:set_args(2, cl.array { 1.0, 2 }, y)
    collectgarbage()
    program.saxpy:enqueue(2)
    program.saxpy:set_arg(1, 10)
    program.saxpy:enqueue(2)
    same({ 12, 24 }, y)
  end)

  it("name the argument that is wrong", function()
    local x, out = cl.empty(2), cl.empty(6)
    fails(function() program.saxpy(2, 1, x) end, "saxpy", "3", "2")
    fails(function() program.saxpy(2, 1, cl.empty(2, "int64"), x) end, "argument 2 (float *x)", "int64")
    fails(function() program.saxpy(2, "one", x, x) end, "(float a)")
    fails(function() program.saxpy(2, x, x, x) end, "(float a)")
    fails(function() program.echo(1, 1 << 40, 0, { 1, 2, 3, 4 }, Particle:value {}, nil, out) end, "(int k)")
    fails(function() program.saxpy(-1, 1, x, x) end, "-1")
    fails(function() cl.program("kernel void f(global int *unset) {}").f:enqueue(1) end, "(int *unset)")
    fails(function() local _ = program.saxpi end, "'saxpy'")
  end)

  it("show the user's line when a build fails", function()
    fails(
      function() cl.program("kernel void f() {\n  int x = oops;\n}", { name = "mine.cl" }) end,
      "mine.cl:2:",
      "int x = oops;",
      "CL_BUILD_PROGRAM_FAILURE"
    )
  end)

  it("build with stray spaces in the options", function()
    local out = cl.empty(1, "int32")
    cl.program("kernel void f(global int *x) { *x = VALUE; }", { options = "  -D   VALUE=7  " }).f(1, out)
    assert.equal(7, out[1])
  end)
end)
