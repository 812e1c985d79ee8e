-- Each case starts two servers of its own, and kills the second.

local support = require "support"

local START = [[
  local cl, seconds = require "lunacl", require("lunacl.core").seconds
  local remotes = { cl.queue(2), cl.queue(3) }
  local near = cl.range(1, 1000, { dtype = "int32", queue = cl.queue(1) }):eval()
  local kept, doomed = near:to(remotes[1]), near:to(remotes[2])
  assert(near:sum() + kept:sum() + doomed:sum() == 3 * 500500)
  local server = os.getenv("SERVER_PIDS"):match "%d+$"
  local function kill(delay) os.execute(("(sleep %s; kill -9 %s) &"):format(delay, server)) end
  local function report(work)
    local start = seconds()
    local _, result = pcall(work)
    print(seconds() - start < 10 and result or "too slow")
  end
]]

local function run(script)
  local command = "DEVICES='cpu remote remote' sh tools/with-servers.sh timeout 100 %s -W -e %s"
  local output, status = support.shell(command:format(support.lua, support.quote(START .. script)))
  assert.equal(0, status, output)
  return output
end

local function assert_names_device(output, count)
  assert.equal(count, select(2, output:gsub("device '[^\n]+' at 127.0.0.1:22000/0 is gone", "")), output)
end

describe("when a server dies", function()
  it("a wait for its work raises, and local arrays and the exit still work", function()
    local output = run [[
      local endless = cl.map(function(x) for k = 1, 1 << 50 do x = x * 31 ~ k end return x end, doomed)
      kill(2)
      report(function() return endless:sum() end)
      print(near:sum())]]
    assert_names_device(output, 1)
    assert.matches("\n500500\n", output)
  end)

  it("a build that it was doing raises", function()
    local output = run [[
      local doubling = { "#define A0 x = sin(x);" }
      for k = 1, 18 do doubling[k + 1] = ("#define A%d A%d A%d"):format(k, k - 1, k - 1) end
      local slow = table.concat(doubling, "\n") .. "\nkernel void k(global float *p) { float x = *p; A18 *p = x; }"
      kill(0.3)
      report(function() return cl.program(slow, { queue = remotes[2] }) end)]]
    assert_names_device(output, 1)
  end)

  it("each later use raises, and objects can be released", function()
    local output = run [[
      local s, device = cl.shard { near, doomed }, remotes[2].device
      kill(0)
      os.execute "sleep 1"
      report(function() return doomed:sum() end)
      report(function() return doomed:sort()[1] end)
      report(function() return s:sum() end)
      report(function() return near:to(remotes[2]) end)
      report(function() return remotes[2]:finish() end)
      report(function() return cl.program("kernel void nothing(int x) {}", { queue = remotes[2] }) end)
      doomed:release()
      collectgarbage()
      cl.trim()
      print(device.available, s.parts[1]:max())]]
    assert_names_device(output, 6)
    assert.matches("\nfalse\t1000\n", output)
  end)

  it("the other server works on, or is reported gone too, but nothing hangs", function()
    local output = run [[
      kill(0)
      os.execute "sleep 1"
      for _ = 1, 3 do report(function() return kept:sum() end) end
      print(near:sum())]]
    for line in output:gmatch "[^\n]+" do
      assert.is_truthy(line == "500500" or line:find "21000/0 is gone" or line:find "^Filedescriptor closed", output)
    end
  end)
end)
