local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

support.each_variant("a call that has run before", function()
  it("takes the new values, expressions and layouts", function()
    local scale = cl.elementwise { inputs = "T x, float by, long k", outputs = "T y, T z", body = "y = x * by; z = k;" }
    for round = 1, 3 do
      local values = support.integers(3001, -9, 9)
      local a, sum, squares, running = cl.array(values, "float32"), 0, 0, {}
      for k = 1, 3000 do
        sum, squares = sum + values[k], squares + values[k] ^ 2
        running[k] = sum
      end
      local head, tail = a[{ { 1, 3000 } }], a[{ { 2, 3001 } }]
      same({ sum, squares, sum - values[1] + values[3001] }, { head:sum(), (head * head):sum(), tail:sum() })
      same({ sum }, head:sum { keepdims = true })
      same(running, head:cumsum())
      local y, z = scale(head, round + 0.5, round)
      same({ values[7] * (round + 0.5), round }, { y[7], z[3000] })
    end
  end)

  it("still fuses an expression that it has not met", function()
    local a = cl.range(1, 100, "float32"):eval()
    a:sum()
    local before = cl.stats().launches
    a:sum()
    local plain = cl.stats().launches - before
    same(5150, (a + 1):sum())
    assert.equal(2 * plain, cl.stats().launches - before)
  end)

  it("still refuses what is wrong", function()
    local add = cl.elementwise { inputs = "T a, T b", outputs = "T c", body = "c = a + b" }
    local a, b = cl.ones(4), cl.ones(4)
    same({ 2, 2, 2, 2 }, add(a, b))
    fails(function() return add(a, cl.ones(4, { queue = cl.queue(cl.context()) })) end, "contexts")
    b:release()
    fails(function() return add(a, b) end, "released")
    fails(function() return a:sum { shape = 4 } end, "unknown option")
  end)
end)
