local cl = require "lunacl"
local support = require "support"

local same = support.same

describe("laziness", function()
  it("runs a whole expression as one launch", function()
    local x = cl.array { 1.0, 2 }
    local before = cl.stats().launches
    local y = 2 * x + 3 * x - x * x
    assert.equal(before, cl.stats().launches)
    same({ 4, 6 }, y)
    assert.equal(before + 1, cl.stats().launches)
  end)

  it("never shows a later write", function()
    local program = cl.program "kernel void clear(global long *x) { x[get_global_id(0)] = 0; }"
    for _, write in ipairs {
      function(x) x[2] = 0 end,
      function(x) x:set(0) end,
      function(x) program.clear(3, x) end,
      function(x) x.buffer:write(("\0"):rep(24)) end,
    } do
      local x = cl.array { 1, 2, 3 }
      local y = x + 1
      write(x)
      same({ 2, 3, 4 }, y)
      assert.equal(0, x[2])
    end
  end)

  it("reads before it writes", function()
    local y = cl.range(0, 4)
    y[{ { 2, -1 } }] = y[{ { 2, -1 } }] + y[{ { 1, -2 } }]
    same({ 0, 1, 3, 5, 7 }, y)
    y:set(y:flip())
    same({ 7, 5, 3, 1, 0 }, y)
  end)

  it("cuts a long chain into a few kernels", function()
    local x, before = cl.array { 0, 1 }, cl.stats().builds
    for _ = 1, 2000 do
      x = x + 1
    end
    same({ 2000, 2001 }, x)
    assert.is_true(cl.stats().builds - before <= 3)
  end)
end)

describe("loops of plain operators", function()
  local function check_steady_state(step, count)
    local function state()
      collectgarbage()
      return { cl.stats().builds, cl.memory().live }
    end
    for _ = 1, 100 do
      step()
    end
    local before, peak = state(), cl.memory().peak
    for _ = 1, count do
      step()
    end
    same(before, state())
    assert.is_true(cl.memory().peak <= peak + (128 << 20))
  end

  support.it_if_large("reach a steady state in a stencil", function()
    local u = cl.zeros(1001)
    u[1001] = 1000
    check_steady_state(function() u[{ { 2, -2 } }] = (u[{ { 1, -3 } }] + u[{ { 3, -1 } }]) / 2 end, 10000)
    assert.is_true(u[900] > 250 and u[900] < 350) -- 1000 erfc(101 / sqrt(2 * 10100))
  end)

  support.it_if_large("reach a steady state in conjugate gradients", function()
    local size = 840
    local padded, x, r = cl.zeros(size + 2), cl.zeros(size), cl.ones(size)
    local p, squares = r:copy(), size
    check_steady_state(function()
      padded[{ { 2, -2 } }] = p
      local product = 2 * p - padded[{ { 1, -3 } }] - padded[{ { 3, -1 } }]
      local stride = squares / p:dot(product)
      x, r = (x + stride * p):eval(), r - stride * product
      local former = squares
      squares = r:dot(r)
      p = (r + squares / former * p):eval()
    end, 320)
    same(400 * 441 / 2, x[400], 1e-2)
  end)
end)
