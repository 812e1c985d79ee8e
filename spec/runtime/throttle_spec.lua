-- How far the host may run ahead of the device.

local cl = require "lunacl"
local support = require "support"

local same = support.same
local it_if_fast = support.it_if(not (support.is_small or support.is_llvmpipe), "a fast device")

local MIB = 1 << 20

--- How many MiB a new process grows by at its largest while it runs `loop` a second time, at length.
local function growth(loop)
  local output, status = support.script(([[
    local function resident(field)
      local file <close> = io.open "/proc/self/status"
      return tonumber(file:read("a"):match(field .. ":%%s*(%%d+)")) // 1024
    end
    local function loop(turns) %s end
    math.randomseed(1)
    loop(3)
    cl.finish()
    local before = resident "VmRSS"
    loop(400)
    cl.finish()
    print(resident "VmHWM" - before, cl.memory().peak >> 20)]]):format(loop))
  assert.equal(0, status, output)
  local grown, peak = output:match "(%-?%d+)\t(%d+)"
  return tonumber(grown), tonumber(peak)
end

describe("queued work", function()
  for name, loop in pairs {
    ["temporaries of random sizes"] = [[
      for _ = 1, turns do local _ <close> = cl.ones(math.random(100000, 4000000)) end]],
    ["an array that is appended to"] = [[
      local all, piece = cl.ones(100000), cl.ones(10000)
      for _ = 1, turns do all = cl.concatenate { all, piece } end]],
    ["images that are dropped"] = cl.current().device.image_support and [[
      local pixels = cl.ones { 512, 512, 4 }
      for _ = 1, turns do cl.image.from_array(pixels) end]] or nil,
  } do
    it_if_fast("holds little memory in a loop over " .. name, function()
      local grown, peak = growth(loop)
      assert.is_true(grown < 400 and peak < 400, ("grew by %d MiB, with a peak of %d"):format(grown, peak))
    end)
  end

  support.it_if_large("keeps released memory counted as live while a user event holds it up", function()
    cl.finish()
    collectgarbage()
    local user_event, before = cl.user_event(), cl.memory().live
    cl.current():barrier(user_event)
    for size = 1, 4 do
      cl.ones(size * MIB, "uint8"):release()
    end
    assert.is_true(cl.memory().live - before >= 10 * MIB)
    cl.trim()
    local held = cl.memory()
    assert.is_true(held.live - before >= 10 * MIB and held.peak >= held.live)
    user_event:complete()
    cl.finish()
    same({ before, 0 }, { cl.memory().live, cl.memory().pooled })
  end)

  it("is waited for by cl.trim, if it holds pooled memory", function()
    local a = cl.ones(support.is_small and 1000 or MIB)
    local event = a:event()
    a:release()
    cl.trim()
    assert.is_true(event:done())
  end)

  it_if_fast("amounts to few launches when they are slow, even after quick ones of the same kernel", function()
    local spin = cl.program([[kernel void spin(int turns, global uint *x) {
      uint state = *x;
      for (int k = 0; k < turns; k++) state = state * 1664525 + (state >> 7);
      *x = state;
    }]]).spin
    local timed = cl.zeros(1, { dtype = "uint32", queue = cl.queue(cl.current().device, { profiling = true }) })
    local turns, seconds = 1 << 20, math.huge
    for _ = 1, 4 do
      seconds = math.min(seconds, spin(1, turns, timed):seconds())
    end
    turns = math.floor(turns * 0.05 / seconds)
    local launches, most = {}, 0
    for index = 1, 48 do
      launches[index] = spin(1, turns, timed)
      local unfinished = 0
      for _, event in ipairs(launches) do
        unfinished = unfinished + (event:done() and 0 or 1)
      end
      most = math.max(most, unfinished)
    end
    cl.finish()
    assert.is_true(most <= 32, most .. " launches were queued at once")
  end)

  support.it_if_large("is not waited for behind a user event, however much there is", function()
    local user_event, x = cl.user_event(), cl.zeros(1, "int32")
    cl.current():barrier(user_event)
    for _ = 1, 5000 do
      x:set(x + 1)
    end
    user_event:complete()
    assert.equal(5000, x[1])
  end)
end)
