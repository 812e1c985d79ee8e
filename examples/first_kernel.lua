-- Adds two arrays with a kernel of one line.

local cl = require "lunacl"

local program = cl.program [[
  kernel void add(global const float *a, global const float *b, global float *sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
  }]]

local a, b = cl.array { 1.5, 2.5, 3.5 }, cl.array { 10.0, 20, 30 }
local sum = cl.empty_like(a)
program.add(#sum, a, b, sum) -- one work-item for each element

print(cl.current().device.name)
print(sum)
assert(sum[3] == 33.5)
