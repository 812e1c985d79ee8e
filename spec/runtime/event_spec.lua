local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local device = cl.current().device
local program = cl.program "kernel void step(global int *x) { *x = *x * 3U + 1; }"
local it_if_unordered = support.it_if((pcall(cl.queue, { out_of_order = true })), "out-of-order queues")

describe("events", function()
  it("hold work back until a user event completes", function()
    local x, user_event = cl.array({ 1 }, "int32"), cl.user_event()
    local event = program.step({ 1, wait = { user_event } }, x)
    assert.is_false(event:done())
    fails(function() event:wait() end, "user event")
    user_event:complete()
    cl.wait { event, user_event }
    same({ true, "complete", 4 }, { event:done(), event.status, x[1] })
    fails(function() user_event:complete() end, "already")
    fails(function() event:complete() end, "only a user event")
  end)

  it("name the kernel whose work failed, once", function()
    local output = support.script [[
      local user_event, x = cl.user_event(), cl.zeros(1, "int")
      cl.program("kernel void doomed(global int *x) { *x = 1; }").doomed({ 1, wait = user_event }, x)
      user_event:fail()
      print(pcall(cl.finish))
      cl.finish()
      print(cl.array({ 7 })[1])]]
    assert.matches("^false.*'doomed'.*\n7\n$", output)
  end)

  it("keep their work in order once they are released", function()
    local other, x, expected = cl.queue(device), cl.array({ 0 }, "int32"), 0
    for turn = 1, 2500 do
      local event = program.step({ 1, queue = turn % 97 == 0 and other or nil }, x)
      if turn % 5 > 0 then event:release() end
      expected = (expected * 3 + 1) & 0xffffffff
    end
    assert.equal(expected, x[1] & 0xffffffff)
  end)

  it("call back once, inside a later wait or poll", function()
    local user_event, seen = cl.user_event(), {}
    local event = cl.current():marker { user_event }
    event:on_complete(function(done) seen[#seen + 1] = done.status end)
    cl.poll()
    user_event:complete()
    same({}, seen)
    event:release()
    cl.finish()
    cl.poll()
    same({ "complete" }, seen)
  end)

  it("keep the other callbacks when one raises", function()
    local event, count = cl.current():marker(), 0
    event:on_complete(function() error "mine" end):on_complete(function() count = count + 1 end)
    fails(function() event:wait() end, "mine")
    cl.poll()
    assert.equal(1, count)
  end)

  it("leave a callback that a callback adds for a later poll", function()
    local event, count = cl.user_event(), 0
    local function again()
      count = count + 1
      if count < 3 then event:on_complete(again) end
    end
    event:on_complete(again):complete()
    same({ 1, 1, 1, 0 }, { cl.poll(), cl.poll(), cl.poll(), cl.poll() })
    -- Lua 5.5 ends such a list at its gap, and Lua 5.4 at its last entry.
    fails(function() cl.wait { event, nil, event } end, _VERSION == "Lua 5.4" and "nil" or "no gap")
  end)

  it("report a failure beside a callback's error", function()
    local user_event = cl.user_event():on_complete(function() error "mine" end)
    user_event:fail()
    fails(function() user_event:wait() end, "CL_", "mine")
  end)

  it("yield in a coroutine, and wait outside one", function()
    local user_event = cl.user_event()
    local task = coroutine.wrap(function()
      user_event:await()
      return "done"
    end)
    assert.equal(user_event, task())
    user_event:complete()
    assert.equal("done", task())
    assert.equal("true\n", (support.script "local e = cl.current():marker(); e:await(); print(e:done())"))
  end)

  it("have all ended after finish, even if they were flushed before it", function()
    local sums = cl.ones(1 << 20, "int32"):cumsum():tohost { blocking = false }
    cl.current():flush()
    cl.finish()
    assert.equal(1 << 20, sums[#sums])
  end)

  it("have times on a profiling queue only", function()
    local event = program.step(1, cl.zeros(1, { dtype = "int", queue = cl.queue(device, { profiling = true }) }))
    local times = event:times()
    assert.is_true(times.queued <= times.start and times.start <= times["end"])
    assert.equal((times["end"] - times.start) / 1e9, event:seconds())
    fails(function() cl.user_event():on_complete(3) end, "function")
  end)

  it_if_unordered("keep arrays in order across unordered queues", function()
    local queues = { cl.queue(device, { out_of_order = true }), cl.queue(device) }
    local x, expected = cl.array({ 0 }, { dtype = "int32", queue = queues[1] }), 0
    for turn = 1, 19 do
      program.step({ 1, queue = queues[turn % 3 // 2 + 1] }, x)
      expected = expected * 3 + 1
    end
    assert.equal(expected, x[1])
  end)
end)

describe("work behind user events", function()
  it("cannot be waited for while any of them is open", function()
    local buffer, first, second = cl.buffer(4), cl.user_event(), cl.user_event()
    buffer:fill(1, { wait = { first, second } })
    second:complete()
    fails(function() return buffer:read() end, "for ever")
    first:complete()
    assert.equal("\1\1\1\1", buffer:read())
  end)

  it_if_unordered("holds up an out-of-order queue's markers, and what follows a barrier", function()
    local queue = cl.queue { out_of_order = true }
    local buffer, user_event = cl.buffer(4, { queue = queue }), cl.user_event()
    cl.buffer(4, { queue = queue }):fill(1, { wait = user_event })
    fails(function() return queue:marker():wait() end, "for ever")
    queue:barrier(user_event)
    fails(function() return buffer:read() end, "for ever")
    user_event:complete()
    queue:finish()
  end)

  it("fails a read on another queue, once one has failed", function()
    local output = support.script [[
      local buffer, user_event = cl.buffer(4), cl.user_event()
      buffer:fill(1, { wait = user_event })
      user_event:fail()
      print(pcall(buffer.read, buffer, { queue = cl.queue() }))]]
    assert.matches("^false.*CL_EXEC_STATUS_ERROR", output)
  end)
end)

describe("a user event that fails or is abandoned", function()
  local START = [[
    local user_event, x, other = cl.user_event(), cl.zeros(1000), cl.queue()
    local step = cl.program("kernel void step(global float *x) { x[get_global_id(0)] += 1; }").step
    cl.finish()
    step({ 1000, wait = user_event }, x)
  ]]
  local CHECK = [[
    local has_worked, problem = pcall(cl.finish)
    assert(not has_worked and problem:find "CL_EXEC_STATUS_ERROR", problem)
    for _ = 1, 2 do pcall(cl.finish) end
    print((cl.ones(1000) * 2):sum())
  ]]
  local is_pocl = device.platform.name == "Portable Computing Language"

  local BEHIND = {
    ["writes"] = "x[1] = 1; x[2] = 2",
    -- Under Wine, failing a chain of 60,000 commands hangs.
    ["a long chain"] = ("for k = 1, %d do x[1] = k end"):format(
      support.is_small and 300 or support.is_wine and 3000 or 60000
    ),
    ["primitives and transfers"] = [[
      x:sort(); x:tohost { blocking = false }; cl.array { 1, 2 }; step(9, x[{ { 129, 140 } }])
    ]],
    ["another queue's work"] = "local y = x:to(other); x:set(y + 1); step({ 9, wait = user_event }, x); x:cumsum()",
    ["an out-of-order queue's work"] = pcall(cl.queue, { out_of_order = true }) and [[
      local loose = cl.queue { out_of_order = true }
      local y = x:to(loose)
      loose:barrier(user_event); y[1] = 1; (y + 1):eval(); loose:marker()]] or nil,
    ["another library's event"] = "step({ 9, wait = cl.wrap('event', x:event().handle), queue = other }, cl.ones(9))",
  }
  for name, work in pairs(BEHIND) do
    it("gives an error at the next wait, with " .. name .. " behind it", function()
      for _, ending in ipairs { "user_event:fail()", "user_event = nil; collectgarbage()" } do
        assert.equal("2000.0\n", (support.script(("%s %s; %s; %s"):format(START, work, ending, CHECK))))
      end
      assert.same({ "", 0 }, { support.script(START .. work) })
    end)
  end

  it(
    "keeps the commands that wait for it from running",
    function() assert.equal("0.0\n", (support.script(START .. "user_event:fail(); pcall(cl.finish); print(x[1])"))) end
  )

  it("leaves results that raise at every read, until they are written", function()
    local output = support.script(START .. [[
      local y = (x + 1):eval()
      local host = y:tohost { blocking = false }
      user_event:fail()
      for _ = 1, 2 do pcall(cl.finish) end
      for _ = 1, 2 do
        print((pcall(y.sum, y)), (pcall(y.totable, y)), (pcall(host.totable, host)))
      end
      print(y:set(2):sum())]])
    assert.equal(("false\tfalse\tfalse\n"):rep(2) .. "2000.0\n", output)
  end)

  support.it_if(is_pocl, "PoCL")("leaves the work behind another user event in order", function()
    local output = support.script [[
      local first, second, x, y = cl.user_event(), cl.user_event(), cl.zeros(1), cl.zeros(1)
      local step = cl.program("kernel void step(global float *x) { *x += 1; }").step
      step({ 1, wait = first }, y)
      step({ 1, wait = second }, x)
      second:fail()
      y:set(y * 10)
      print(y:event():done())
      first:complete()
      print(pcall(cl.finish), x[1], y[1])]]
    assert.equal("false\nfalse\t0.0\t10.0\n", output)
  end)
end)
