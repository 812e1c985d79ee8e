local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

describe("options", function()
  local queue, x, m = cl.current(), cl.array { 1, 2, 3 }, cl.array { { 1, 2 }, { 3, 4 } }

  it("are refused among a list's entries", function()
    local long = support.integers(1000, 0, 9)
    long.stray = true
    for _, call in ipairs {
      function() cl.concatenate { m, m, stray = 2 } end,
      function() cl.stack { x, x, stray = 2 } end,
      function() m:quantile { 0.5, stray = 2 } end,
      function() cl.array { 1, 2, stray = "int8" } end,
      function() cl.array(long) end,
      function() cl.host("int", { 1, 2, stray = true }) end,
      function() queue:marker { stray = {} } end,
      function() cl.wait { stray = x:event() } end,
      function() cl.image.warp(m:astype "float32", { { 1, 0, 0 }, { 0, 1, 0 }, stray = true }) end,
      function() cl.shard(x, { queue, stray = 1 }) end,
      function() cl.shard(x, { queue }, { weights = { 1, stray = 1 } }) end,
      function() cl.shard { x, stray = 1 } end,
      function() x:histogram { range = { 0, 1, stray = 1 } } end,
      function() queue.device:partition { counts = { 1, stray = 1 } } end,
    } do
      fails(call, "a list cannot have the key", "stray")
    end
    same({ 1, 2 }, cl.array(table.pack(1, 2)))
  end)

  it("are refused by what takes none", function()
    for name in ("copy eval totable tobytes event item"):gmatch "%S+" do
      fails(function() x[name](x, { queue = queue }) end, name .. ": too many arguments")
    end
    fails(function() x:set(1, {}) end, "too many arguments")
    fails(function() queue:marker({}, {}) end, "too many arguments")
    fails(function() x:sort(1, nil, { descending = true }) end, "too many arguments")
    same({ 1, 2, 3 }, x:copy(nil))
  end)

  it("are reported under the name that was called", function()
    fails(function() x:min { dtype = "complex64" } end, "min: ", "real")
    fails(function() cl.reduce(math.max, 0, x, { out = 3 }) end, "reduce: ")
    fails(function() cl.nonzero(cl.shard(x, { queue, queue })) end, "nonzero: ", "gather")
  end)
end)
