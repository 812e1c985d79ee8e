-- SEEDS=1-500 runs these long.

local cl = require "lunacl"
local support = require "support"

local python = support.find_python()
local first, last = (os.getenv "SEEDS" or "1-4"):match "(%d+)-(%d+)"

local function check(a, dtype, shape, expected, error)
  support.same({ dtype, shape }, { a.dtype, a.shape })
  local actual = a:copy():tohost():totable()
  for k, value in ipairs(expected) do
    for part, wanted in ipairs(type(value) == "table" and value or { value }) do
      local found = type(value) == "table" and actual[k][part] or actual[k]
      local is_same = found == wanted or found ~= found and wanted ~= wanted
      if not (is_same or error > 0 and math.abs(found - wanted) <= error) then
        assert(false, ("element %d: expected %s, got %s"):format(k, wanted, found))
      end
    end
  end
end

describe("random programs", function()
  support.it_if(python, "NumPy")("agree with NumPy", function()
    local command = ("%s -W ignore spec/support/programs.py %s %s %s"):format(
      python,
      first,
      last,
      support.has_float64 and "" or "no-float64"
    )
    local text, status = support.shell(command)
    assert.equal(0, status, text:sub(-2000))
    local failures, count = {}, 0
    for seed, program in text:gmatch "%-%-%[%[(%d+)%]%]([^\f]*)" do
      local works, problem = xpcall(assert(load(program, "=program")), debug.traceback, cl, check)
      if not works then
        problem = tostring(problem)
        local line = tonumber(problem:match "program:(%d+)")
        local steps = program:gsub("%b{}", function(list) return #list > 60 and "{...}" or list end)
        failures[#failures + 1] = ("seed %s, line %s: %s\n%s"):format(seed, line, problem:match "[^\n]*", steps)
      end
      count = count + 1
    end
    assert.equal(last - first + 1, count)
    assert.is_true(#failures == 0, table.concat(failures, "\n"))
  end)
end)

describe("random arithmetic", function()
  local STEPS = {
    function(a, b) return a + b end,
    function(a, b) return a * b end,
    function(a, b) return a - b end,
    function(a, b) return a / b end,
    function(a) return a * 0.3 end,
    function(a) return a:abs() ^ 0.5 end,
    function(a) return a ^ 2 end,
  }

  it("has the same bits fused or step by step", function()
    for seed = tonumber(first), tonumber(last) do
      math.randomseed(seed)
      local generator, dtypes = cl.random.new(seed), { "float32", "float16", support.has_float64 and "float64" or nil }
      local dtype = dtypes[seed % 4 < 2 and 1 or math.random(#dtypes)]
      local fused = support.list(3, function() return generator:uniform(1001, { dtype = dtype }):eval() end)
      local stepped = support.slice(fused, 1, 3)
      for k = 4, 16 do
        local step, other = STEPS[math.random(#STEPS)], math.random(k - 1)
        fused[k], stepped[k] = step(fused[k - 1], fused[other]), step(stepped[k - 1], stepped[other]):eval()
      end
      support.same(stepped[16]:totable(), fused[16], nil, "seed " .. seed)
    end
  end)
end)
