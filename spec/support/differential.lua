-- Runs the random programs of programs.py, which check their results against NumPy's.
-- Set SEEDS=1-500 for a long run.

local assert = require "luassert"
local cl = require "lunacl"
local support = require "support"
local tuning = require "lunacl.launch.tuning"

local python = support.find_python()
local first, last = (os.getenv "SEEDS" or "1-4"):match "(%d+)-(%d+)"

local differential = { first = tonumber(first), last = tonumber(last), python = python }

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

--- `kind` is "graphs" or "". Each program runs once with a table from each of `makers`, to keep its arrays in.
function differential.run(path, kind, makers)
  local failures, count = {}, 0
  for start = differential.first, differential.last, BATCH do
    local stop = math.min(start + BATCH - 1, differential.last)
    local command = "%s -W ignore spec/support/programs.py %s %d %d %s %s"
    local text, status = support.shell(command:format(python, support.quote(path), start, stop, kind, limitations()))
    assert.equal(0, status, text:sub(-2000))
    local bytes = support.read(path)
    local function data(offset, size) return bytes:sub(offset + 1, offset + size) end
    for seed, program in text:gmatch "%-%-%[%[(%d+)%]%]([^\f]*)" do
      -- For some seeds, a CPU runs the kernels meant for GPUs, because those have different thresholds.
      tuning.force(seed % 4 == 0 and "gpu" or nil)
      for way, make in ipairs(makers) do
        local works, problem = xpcall(assert(load(program, "=program")), debug.traceback, cl, check, data, make())
        if not works then
          problem = tostring(problem)
          local line, cause = tonumber(problem:match "program:(%d+)"), problem:match "[^\n]*\n?[^\n]*"
          local steps = program:gsub("%b{}", function(list) return #list > 200 and "{...}" or list end)
          failures[#failures + 1] = ("seed %s, way %d, line %s: %s\n%s"):format(seed, way, line, cause, steps)
        end
      end
      count = count + 1
    end
  end
  tuning.force(nil)
  assert.equal(last - first + 1, count)
  assert.is_true(#failures == 0, table.concat(failures, "\n"))
end

function differential.lazily() return {} end

function differential.step_by_step()
  return setmetatable({}, { __newindex = function(v, key, array) rawset(v, key, array:eval()) end })
end

return differential
