-- The math functions that lunacl writes itself, against a wider type. SAMPLES sets how many arguments are
-- drawn, and has the errors printed.

local cl = require "lunacl"
local core = require "lunacl.core"
local options = require "lunacl.base.options"
local support = require "support"
local tuning = require "lunacl.launch.tuning"

local SAMPLES = math.tointeger(tonumber(os.getenv "SAMPLES"))

-- OpenCL's bounds, in units of the last place. It has none for lgamma. Each list is one kernel.
local BOUNDS = {
  { logb = 0, ldexp = 0.5, nextafter = 0, maxmag = 0, minmag = 0, fmod = 0, remainder = 0 },
  { exp = 3, expm1 = 3, sinh = 4, cosh = 4, tanh = 5, log = 3, log2 = 3, log10 = 3, log1p = 2 },
  { asinh = 4, acosh = 4, atanh = 5, pow = 16, powr = 16, pown = 16, rootn = 16, cbrt = 2, hypot = 4 },
  { sin = 4, cos = 4, tan = 5, sinpi = 4, cospi = 4, tanpi = 6 },
  { asin = 4, acos = 4, atan = 5, atan2 = 6, asinpi = 5, acospi = 5, atanpi = 5, atan2pi = 6 },
  { erf = 16, erfc = 16, tgamma = 16, lgamma = 16 },
}
local OF_TWO = " nextafter maxmag minmag fmod remainder pow powr hypot atan2 atan2pi "

local SMALL_POWERS = {}
for halves = -9, 17 do
  if halves ~= 1 then SMALL_POWERS["^" .. halves / 2] = 16 end
end

describe("the error of math functions", function()
  local python, path = support.find_python "mpmath", support.scratch()
  local it_measures =
    support.it_if(python and support.has_float64 and not support.is_small, "mpmath and a fast float64")

  local function run(command, ...)
    local output, status =
      support.shell(table.concat({ python, "spec/support/accuracy.py", command, path "", ... }, " "))
    assert.equal(0, status, output)
    return output
  end

  local function results_of(names, bits, count)
    local function load(letter) return assert(cl.load(path(letter .. bits .. ".npy")))[{ { 1, count } }] end
    local x, y, n, results = load "x", load "y", load "n", {}
    for _, name in ipairs(names) do
      results[name] = name:find "^^" and x ^ tonumber(name:sub(2))
        or (name == "pown" or name == "rootn" or name == "ldexp") and cl[name](x, n)
        or OF_TWO:find(" " .. name .. " ") and cl[name](x, y)
        or cl[name](x)
    end
    return cl.eval(results)
  end

  local function check(bounds)
    local names, failures, count = options.sorted_keys(bounds), {}, 0
    for _, bits in ipairs { 32, 64 } do
      -- mpmath is slow.
      for name, result in pairs(results_of(names, bits, bounds.erf and 1000 + (SAMPLES or 0) // 50 or -1)) do
        assert(cl.save(path(name .. bits .. ".npy"), result))
      end
    end
    for line in run("check", table.unpack(names)):gmatch "[^\n]+" do
      local name, ulps = line:match "^(%S+) %d+ (%S+)"
      if tonumber(ulps) > bounds[name] then table.insert(failures, line) end
      if SAMPLES then io.stderr:write(line, "\n") end
      count = count + 1
    end
    assert.same({ 2 * #names, {} }, { count, failures })
  end

  lazy_setup(function()
    tuning.force "cpu"
    if python then run("draw", SAMPLES or 40000) end
  end)
  lazy_teardown(function() tuning.force(nil) end)

  for _, bounds in ipairs(BOUNDS) do
    local names = options.sorted_keys(bounds)
    it_measures("is within OpenCL's bounds for " .. table.concat(names, ", "), function() check(bounds) end)
  end

  it_measures("is within the bound of pow for small whole and half powers", function() check(SMALL_POWERS) end)

  support.it_if(python and tuning.settings(cl.current(), "fused").ptx == 1, "mpmath and PTX")(
    "is within it for the pow that NVIDIA's GPUs get",
    function()
      tuning.force(nil)
      finally(function() tuning.force "cpu" end)
      check(options.merge(SMALL_POWERS, { pow = 16, ["^1.7"] = 16, ["^-3.9"] = 16 }))
    end
  )

  it_measures("is the same on scalars and on vectors", function()
    local names = { "exp", "log", "tanh", "pow", "tan", "atan2", "erfc" }
    local of_vectors = results_of(names, 32, 2000)
    core.clear_device_caches()
    tuning.override(cl.current(), "fused", { has_vectors = false })
    for name, result in pairs(results_of(names, 32, 2000)) do
      support.same(of_vectors[name]:totable(), result, nil, name)
    end
  end)
end)

describe("powers", function()
  it("are exact where the result is a small whole number, or a power of ten is taken back", function()
    local x = cl.range(1, 20, "float32")
    local function each(f) return support.list(20, f) end
    support.same(each(function(k) return k ^ 3 end), x ^ 3)
    support.same(each(function(k) return k ^ 3 end), (x * x) ^ 1.5)
    support.same(each(function(k) return k * k * k * k * k end), x:astype "int64" ^ 5)
    support.same(each(function(k) return (k * k * k + 128) % 256 - 128 end), x:astype "int8" ^ 3)
    if cl.current().device.type ~= "cpu" or not support.has_float64 then return end
    for dtype, most in pairs { float32 = 10, float64 = 22 } do
      local exponents, tens = cl.range(0, most, dtype), support.list(most + 1, function(k) return 10 ^ (k - 1) end)
      support.same(tens, 10 ^ exponents)
      support.same(exponents:totable(), cl.array(tens, dtype):log10())
      support.same(each(function(k) return k end), (x:astype(dtype) ^ 3):cbrt())
    end
  end)

  it("keep a large exponent odd", function()
    support.same({ -1, 1 }, cl.array({ -1, 1 }, "float16") ^ 2049)
    support.same({ -1, -math.huge }, cl.array { -1, -1.5 } ^ 16777217)
  end)

  it("share one kernel among all other exponents", function()
    local x = cl.ones(100):eval();
    (x ^ 1.7):eval()
    local before = cl.stats()
    for _, exponent in ipairs { 0.3, 9, -5, 100.5 } do
      (x ^ exponent):eval()
    end
    assert.same({ before.builds, before.cache_hits }, { cl.stats().builds, cl.stats().cache_hits })
  end)
end)
