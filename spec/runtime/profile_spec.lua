local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local program = cl.program "kernel void step(global int *x) { *x += 1; }"

describe("profiles", function()
  local path = support.scratch()

  it("count each command, and write a trace", function()
    local x, queue = cl.zeros(1, "int"), cl.current()
    local odd = cl.elementwise { name = 'a "b"\n\\', inputs = "int x", outputs = "int y", body = "y = x;" }
    local rows = cl.profile(function()
      program.step(1, x)
      program.step(1, odd(x))
    end, { trace = path "trace.json" })
    local calls = {}
    for _, row in ipairs(rows) do
      calls[row.name] = row.calls
      assert.is_true(row.seconds >= 0)
    end
    assert.same({ step = 2, ['a "b"\n\\'] = 1 }, calls)
    assert.matches("2  step", tostring(rows))
    local trace = require("dkjson").decode(support.read(path "trace.json")).traceEvents
    same({ 3, "X", 'a "b"\n\\' }, { #trace, trace[1].ph, trace[2].name })
    same({ true, {} }, { queue == cl.current(), queue.properties })
  end)

  it("cut a long name between characters", function()
    for _, name in ipairs { ("é"):rep(40), "a" .. ("語"):rep(30), ("🙂"):rep(20) } do
      local copy = cl.elementwise { name = name, inputs = "int x", outputs = "int y", body = "y = x;" }
      local x = cl.zeros(1, "int"):eval()
      local rows = cl.profile(function() copy(x) end, { trace = path "long.json" })
      local expected = name:sub(1, utf8.offset(name, 0, 64) - 1)
      local trace = require("dkjson").decode(support.read(path "long.json")).traceEvents
      same({ expected, expected }, { rows[1].name, trace[1].name })
    end
  end)

  it("can start again after a coroutine was dropped within one", function()
    coroutine.wrap(cl.profile)(coroutine.yield)
    collectgarbage()
    assert.equal(0, #cl.profile(function() end))
  end)

  it("can start again after an error ended a coroutine within one", function()
    local task = coroutine.create(cl.profile)
    assert.matches("mine", select(2, coroutine.resume(task, function() error "mine" end)))
    assert.equal(0, #cl.profile(function() end))
    assert.equal("dead", coroutine.status(task))
  end)

  it("end when their function raises", function()
    fails(function()
      cl.profile(function() error "mine" end)
    end, "mine")
    assert.equal(0, #cl.profile(function() end))
    assert.matches("no/trace", select(2, cl.profile(function() end, { trace = path "no/trace" })))
  end)
end)

describe("a profile of expressions", function()
  it("tells them apart by their operations, and prints the time that passed", function()
    local x, names = cl.array { 1.0, 2 }, {}
    local rows = cl.profile(function()
      cl.eval(x * x * x + x)
      cl.eval(-x)
    end)
    assert.same({ 1, "expression", 2 }, { #rows, rows[1].name, rows[1].calls })
    for _, row in ipairs(rows[1].parts) do
      names[row.name] = row.calls
    end
    assert.same({ ["mul x2, add"] = 1, neg = 1 }, names)
    assert.matches("  1    neg\n", tostring(rows))
    local total, passed = tostring(rows):match "([%d.]+)  in all, of ([%d.]+) ms that passed$"
    assert.is_true(tonumber(passed) >= tonumber(total))
  end)
end)
