-- Times compute-bound work on one part of the current device, and sharded over two.

package.path = (arg[0]:match "(.*)/" or ".") .. "/?.lua;" .. package.path

local cl = require "lunacl"
local measure = require "measure"

local cores = cl.current().device:partition { equally = 1 }
local queues = { cl.queue(cores[1]), cl.queue(cores[2] or error "this needs two cores") }

local function logistic(x)
  for _ = 1, 200 do
    x = 3.7 * x * (1 - x)
  end
  return x
end

local whole = cl.random.uniform(1 << 20, { queue = queues[1] }):eval()
local halves = cl.shard(whole, queues)
local function mean_of(x)
  return function() return cl.map(logistic, x):mean() end
end
assert(math.abs(mean_of(whole)() - mean_of(halves)()) < 1e-5)

local one, two = measure.medians({ mean_of(whole), mean_of(halves) }, 4)
print(("device: %s, in parts of one core"):format(cores[1].name))
print(("one: %.1f ms; two: %.1f ms; %.2f times as fast"):format(one * 1e3, two * 1e3, one / two))
