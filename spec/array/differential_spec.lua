-- Checks random programs against NumPy and against unfused evaluation. Set SEEDS=1-500 for a long run.

local cl = require "lunacl"
local support = require "support"
local tuning = require "lunacl.launch.tuning"

local python = support.find_python()
local first, last = (os.getenv "SEEDS" or "1-4"):match "(%d+)-(%d+)"

--- Programs are written this many at a time, so that their data stays small.
local BATCH = 20

--- `expected` holds an int64 or a double for each part of each element, and `errors` a double.
local function check(a, dtype, shape, expected, errors)
  support.same({ dtype, shape }, { a.dtype, a.shape })
  local format, at = (dtype:find "^float" or dtype:find "^complex") and "d" or "j", 1
  for k, value in ipairs(a:copy():tohost():totable()) do
    for _, found in ipairs(type(value) == "table" and value or { value == true and 1 or value or 0 }) do
      local wanted, allowed = format:unpack(expected, at), errors and ("d"):unpack(errors, at) or 0
      local is_same = found == wanted or found ~= found and wanted ~= wanted
      if not (is_same or allowed ~= allowed or allowed > 0 and math.abs(found - wanted) <= allowed) then
        error(("element %d: expected %s, got %s"):format(k, wanted, found))
      end
      at = at + 8
    end
  end
end

--- Describes what programs.py needs to know about the device.
local function limitations()
  local has_denormals = table.concat(cl.current().device.single_fp_config, " "):find "denorm"
  return table.concat({
    support.has_float64 and "" or "no-float64",
    has_denormals and "" or "no-denormals",
    support.is_small and "small" or "",
  }, " ")
end

describe("random programs", function()
  local path = support.scratch()
  lazy_teardown(function() tuning.force(nil) end)

  support.it_if(python, "NumPy")("agree with NumPy", function()
    local failures, count = {}, 0
    for start = tonumber(first), tonumber(last), BATCH do
      local text, status = support.shell(
        ("%s -W ignore spec/support/programs.py %s %d %d %s"):format(
          python,
          support.quote(path "data"),
          start,
          math.min(start + BATCH - 1, tonumber(last)),
          limitations()
        )
      )
      assert.equal(0, status, text:sub(-2000))
      local bytes = support.read(path "data")
      local function data(offset, size) return bytes:sub(offset + 1, offset + size) end
      for seed, program in text:gmatch "%-%-%[%[(%d+)%]%]([^\f]*)" do
        -- For some seeds, a CPU runs the kernels meant for GPUs, because those have different thresholds.
        tuning.force(seed % 4 == 0 and "gpu" or nil)
        local works, problem = xpcall(assert(load(program, "=program")), debug.traceback, cl, check, data)
        if not works then
          problem = tostring(problem)
          local line = tonumber(problem:match "program:(%d+)")
          local steps = program:gsub("%b{}", function(list) return #list > 200 and "{...}" or list end)
          failures[#failures + 1] = ("seed %s, line %s: %s\n%s"):format(seed, line, problem:match "[^\n]*", steps)
        end
        count = count + 1
      end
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
