-- Random programs of reductions, views, rolls, pads and gathers, with shared nodes, writes between them
-- and several results. Set SEEDS=1-500 for a long run.

local differential = require "support.differential"
local support = require "support"

describe("random graphs", function()
  local path = support.scratch()

  support.it_if(differential.python, "NumPy")(
    "agree with NumPy, whole and step by step",
    function() differential.run(path "data", "graphs", { differential.lazily, differential.step_by_step }) end
  )
end)
