-- Checks random programs against NumPy and against unfused evaluation. Set SEEDS=1-500 for a long run.

local cl = require "lunacl"
local differential = require "support.differential"
local support = require "support"

describe("random programs", function()
  local path = support.scratch()

  support.it_if(differential.python, "NumPy")(
    "agree with NumPy",
    function() differential.run(path "data", "", { differential.lazily }) end
  )
end)

describe("random arithmetic", function()
  local STEPS = {
    function(a, b) return a + b end,
    function(a, b) return a * b end,
    function(a, b) return a - b end,
    function(a, b) return a / b end,
    function(a) return a * 0.3 end,
    function(a) return a:abs() ^ 0.5 end,
    function(a) return a ^ 2 end,
  }

  it("has the same bits fused or step by step", function()
    for seed = differential.first, differential.last do
      math.randomseed(seed)
      local generator, dtypes = cl.random.new(seed), { "float32", "float16", support.has_float64 and "float64" or nil }
      local dtype = dtypes[seed % 4 < 2 and 1 or math.random(#dtypes)]
      local fused = support.list(3, function() return generator:uniform(1001, { dtype = dtype }):eval() end)
      local stepped = support.slice(fused, 1, 3)
      for k = 4, 16 do
        local step, other = STEPS[math.random(#STEPS)], math.random(k - 1)
        fused[k], stepped[k] = step(fused[k - 1], fused[other]), step(stepped[k - 1], stepped[other]):eval()
      end
      support.same(stepped[16]:totable(), fused[16], nil, "seed " .. seed)
    end
  end)
end)
