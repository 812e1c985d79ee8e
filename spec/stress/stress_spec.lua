-- The quick form of each check in this folder. STRESS=long runs them in full.

local support = require "support"

local is_long = os.getenv "STRESS" == "long"
local ROOT = support.shell("pwd"):match "[^\n]*"

describe("under stress", function()
  local path = support.scratch()

  local function run(script, arguments, prefix)
    local output, status = support.shell(
      ("cd %s && export LUA_PATH=%s LUNACL_CACHE=$PWD/cache && %s timeout 3000 %s -W %s %s"):format(
        support.quote(path ""),
        support.quote(ROOT .. "/spec/?.lua;" .. package.path),
        prefix or "",
        support.lua,
        support.quote(("%s/spec/stress/%s.lua"):format(ROOT, script)),
        arguments
      )
    )
    assert.equal(0, status, output)
    return (output:gsub("%d+ warnings? generated%.\n", ""):gsub("%d+ errors? generated%.\n", ""))
  end

  local faulty = "LUNACL_LIBRARY=" .. support.quote(assert(package.searchpath("spec.faulty", package.cpath)))

  it(
    "each OpenCL call may fail",
    function() assert.matches("^%d%d%d+ failures\n$", run("failures", "calls", faulty)) end
  )

  it(
    "each of Lua's allocations may fail",
    function()
      assert.matches("^%d%d%d+ failures\n$", run("failures", is_long and "allocations" or "allocations 7", faulty))
    end
  )

  it(
    "any arguments give a result or an error at the caller's line",
    function() assert.equal("done\n", run("arguments", is_long and "2 40000" or "1 1200", "ulimit -d 4000000 &&")) end
  )

  it(
    "damaged input gives the parsers no trouble",
    function() assert.equal("", (run("parsers", is_long and "2 180" or "1 2"):gsub("%a+: %d+ cases\n", ""))) end
  )

  it("a long mixed workload holds handles and memory flat", function()
    -- Unless its threshold is fixed, glibc keeps several MiB of freed arrays, more or less by chance.
    local quarters, environment = {}, faulty .. " MALLOC_MMAP_THRESHOLD_=65536"
    for handles, lua, resident in run("soak", is_long and "600" or "12", environment):gmatch "(%d+)\t(%S+)\t(%d+)" do
      quarters[#quarters + 1] = { tonumber(handles), tonumber(lua), tonumber(resident) }
    end
    for quarter = 2, 4 do
      assert.equal(quarters[1][1], quarters[quarter][1])
    end
    support.same(quarters[2], quarters[4], 0.02)
  end)
end)
