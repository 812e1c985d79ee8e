local support = require "support"

local function run(code, expected_status, environment)
  local output, status = support.script('local process = require "spec.process"; ' .. code, environment)
  assert.equal(expected_status or 0, status, output)
  return output
end

local it_on_posix = support.it_if(not support.is_windows, "fork and signals")

describe("a guest in a process", function()
  it_on_posix(
    "works in a child that was forked before its first use",
    function()
      assert.equal(
        "3\n0\n3\n",
        run [[
      local status = process.fork()
      if status then print(status) end
      print(cl.array({ 1, 2 }):sum())]]
      )
    end
  )

  it_on_posix("gives a child that was forked later an error at once, and a clean exit", function()
    -- Such a child may not call the driver, so it frees nothing.
    local output = run(
      [[
      local a = cl.array { 1, 2 }
      local status = process.fork()
      if status then return print(status, a:sum()) end
      print(pcall(function() return a:sum() end))
      print(cl.available())]],
      0,
      { LSAN_OPTIONS = "detect_leaks=0" }
    )
    assert.matches("^false[^\n]*fork[^\n]*\nfalse[^\n]*fork[^\n]*\n0\t3\n$", output)
  end)

  it_on_posix(
    "leaves the signal handlers alone",
    function()
      assert.equal(
        "3\t\n",
        run [[
      process.claim_signals()
      print(cl.array({ 1, 2 }):sum(), table.concat(process.lost_signals(), " "))]]
      )
    end
  )

  it("ends with work that waits for a user event, a callback and a mapping", function()
    local start = [[
      local user_event, x = cl.user_event(), cl.zeros(1, "int")
      local mapped = cl.buffer(8):map()
      cl.program("kernel void f(global int *x) { *x = 1; }").f({ 1, wait = user_event }, x):on_complete(print)
      ]]
    assert.equal("", run(start))
    assert.equal("", run(start .. "os.exit(3)", 3))
  end)

  support.it_if(not (support.is_llvmpipe or support.is_small), "quick launches")(
    "stays flat over a million launches",
    function()
      assert.equal(
        "true\ttrue\n",
        run [[
      local kernel, x = cl.program("kernel void f(int k, global int *x) { *x = k; }").f, cl.zeros(1, "int")
      local function after(count)
        for k = 1, count do kernel(1, k, x) end
        assert(x[1] == count)
        collectgarbage()
        return cl.stats().objects, tonumber(io.open("/proc/self/status"):read("a"):match "VmRSS:%s*(%d+)")
      end
      local objects, kilobytes = after(50000)
      local objects_later, kilobytes_later = after(1000000)
      print(objects_later == objects, kilobytes_later < kilobytes + 20000)]]
      )
    end
  )
end)
