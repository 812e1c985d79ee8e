local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

describe("objects", function()
  local SOURCE = "kernel void f(global float *x) { x[0] = 5; }"

  it("are an error to use once released, and safe to release again", function()
    local program = cl.program(SOURCE)
    for _, case in ipairs {
      { cl.zeros(1), function(a) local _ = a + 1 end },
      { cl.zeros(1), function(a) a:sum() end },
      { cl.zeros(1), function(a) program.f(1, a) end },
      { cl.buffer(4), function(buffer) buffer:read() end },
      { cl.host("int", 1), function(host) local _ = host[1] end },
      { cl.queue(), function(queue) cl.zeros(1, { queue = queue }) end },
      { cl.context(), function(context) cl.queue(context) end },
      { cl.current():marker(), function(event) event:wait() end },
      { program.f, function(kernel) kernel(1, nil) end },
      { program, function(released) released:kernel "f" end },
    } do
      case[1]:release()
      case[1]:release()
      fails(function() case[2](case[1]) end, "released")
    end
  end)

  it("leave their views, expressions and kernels valid", function()
    local view, sum, kernel
    do
      local a <close> = cl.array { 1.0, 2 }
      local program <close> = cl.program(SOURCE)
      view, sum, kernel = a[{ { 2, 2 } }], a + 1, program.f
    end
    kernel(1, view)
    same({ 5 }, view)
    same({ 2, 3 }, sum)
  end)

  it("are released by the collector", function()
    local function usage_after_collection()
      cl.finish()
      collectgarbage()
      collectgarbage()
      cl.trim()
      return { cl.stats().objects, cl.memory().live }
    end
    local function work()
      cl.program(SOURCE).f(1, cl.zeros(9))
      cl.zeros(1000, { queue = cl.queue(cl.context()) })
      cl.buffer(100)
    end
    work()
    local before = usage_after_collection()
    work()
    same(before, usage_after_collection())
  end)

  it("outlast a release by a finalizer that interrupts their use", function()
    -- The sanitizers' collector walks the whole list at each element.
    local length = support.is_small and 5000 or 200000
    local output = support.script(([[
      for _, release in ipairs { function(h) h:release() end, function(h) coroutine.wrap(h.release)(h) end } do
        local host, finalizer = cl.host("float4", %d), {}
        host[-1] = { 1, 2, 3, 4 }
        collectgarbage()
        setmetatable(finalizer, { __gc = function() release(host) end })
        finalizer = nil
        print(host:totable()[%d][4], (pcall(host.totable, host)))
      end]]):format(length, length))
    assert.equal("4.0\tfalse\n4.0\tfalse\n", output)
  end)

  it("are released at once while the collector is stopped", function()
    cl.finish()
    local a, before = cl.empty(1000), cl.memory().live
    collectgarbage "stop"
    coroutine.wrap(a.release)(a)
    local after = cl.memory().live
    collectgarbage "restart"
    assert.equal(before - 4000, after)
  end)

  it("reuse pooled memory", function()
    cl.empty(100000):release()
    local before = cl.stats().allocations
    for _ = 1, 50 do
      cl.empty(100000):release()
    end
    assert.equal(before, cl.stats().allocations)
  end)

  for _, mode in ipairs { "incremental", "generational" } do
    it("keep device memory bounded with the collector " .. mode, function()
      local output = support.script(([[
        collectgarbage "%s"
        for _ = 1, 1000 do cl.empty(1 << 24)[1] = 1 end
        print(cl.memory().peak < 1 << 30)]]):format(mode))
      assert.equal("true\n", output)
    end)
  end

  it("let a process end with work in flight", function()
    local launch = [[cl.program("kernel void f(global int *x) { *x = " .. %d .. "; }").f(1, cl.empty(1, "int")); ]]
    for ending, status in pairs { ["return"] = 0, ["error 'stop'"] = 1, ["os.exit(3)"] = 3 } do
      assert.equal(status, select(2, support.script(launch:format(os.time() + status) .. ending)))
    end
  end)
end)

describe("a loop of small arrays", function()
  support.it_if_large("keeps little garbage in either mode of the collector", function()
    for _, mode in ipairs { "incremental", "generational" } do
      local code = [[collectgarbage %q; local x = cl.ones(2048):eval()
        for _ = 1, 50000 do local _ = (x * 2):eval() end
        io.write(cl.memory().peak >> 20)]]
      local output = support.script(code:format(mode))
      assert.is_true(tonumber(output) < 70, output)
    end
  end)
end)
