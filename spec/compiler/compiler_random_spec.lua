-- Each seed is ten random functions for cl.map, and five whose work-items cooperate. SEEDS=1-200 runs it long.

local cl = require "lunacl"
local functions = require "support.functions"
local support = require "support"

local first, last = (os.getenv "SEEDS" or "1-6"):match "(%d+)-(%d+)"
local COUNT, LENGTH = 10, support.is_small and 8 or 64
local MOST_IN_GROUP = cl.current().device.max_work_group_size
local INTEGERS = { 0, 1, -1, math.maxinteger, math.mininteger, (1 << 53) + 1 }
local FLOATS = { 0.0, -0.0, 2.0, -7.0, 2 ^ 53, 2 ^ 63, math.huge, 0 / 0 }

local function integer()
  return INTEGERS[math.random(30)] -- or one of any size
    or math.random(0) >> math.random(0, 63) ~ -math.random(0, 1)
end

local function any_float() return FLOATS[math.random(40)] or (math.random() - 0.5) * 2 ^ math.random(-3, 12) end

local function tame_float() return support.float32(math.random() * 4) end

describe("random functions agree with the interpreter", function()
  -- Seeds 2, 5 and 203 have code that NVIDIA's compiler or PoCL 7.1 get wrong unless it is written with care.
  local seeds = support.list(last - first + 1, function(k) return math.tointeger(first) + k - 1 end)
  seeds[#seeds + 1] = not os.getenv "SEEDS" and 203 or nil
  for _, seed in ipairs(seeds) do
    local is_exact = seed % 3 ~= 0 and support.has_float64
    it(("with seed %d, in %s"):format(seed, is_exact and "float64" or "float32"), function()
      math.randomseed(seed)
      local source, float = functions.batch(COUNT, is_exact), is_exact and any_float or tame_float
      local fn = assert(load(source, "=random"))()
      local a, b = support.list(LENGTH, integer), support.list(LENGTH, integer)
      local x, y = support.list(LENGTH, float), support.list(LENGTH, float)
      local results = { cl.map(fn, a, b, x, y, { float = is_exact and "float64" or "float32" }) }
      for k = 1, LENGTH do
        for place, expected in ipairs { fn(a[k], b[k], x[k], y[k]) } do
          local actual = results[place][k]
          local label = ("f%d(%d, %d, %a, %a)"):format((place + 1) // 2, a[k], b[k], x[k], y[k])
          assert.equal(math.type(expected), math.type(actual), label)
          support.same(expected, actual, not is_exact and place % 2 == 0 and 1e-4 or nil, label)
        end
      end
    end)

    it(("in work-groups with seed %d"):format(seed), function()
      math.randomseed(seed)
      local dtype, float = is_exact and "float64" or "float32", is_exact and any_float or tame_float
      local fn, group = assert(load(functions.kernel(COUNT // 2, is_exact), "=random"))(cl), math.min(4, MOST_IN_GROUP)
      local a, b = cl.array(support.list(LENGTH, integer)), cl.array(support.list(LENGTH, integer))
      local x, y, results =
        cl.array(support.list(LENGTH, float), dtype), cl.array(support.list(LENGTH, float), dtype), {}
      for place, interprets in ipairs { true, false } do
        local kernel <close> = cl.kernel(fn, { interpret = interprets })
        results[place] = { cl.zeros({ COUNT // 2, LENGTH }, "int64"), cl.zeros({ COUNT // 2, LENGTH }, dtype) }
        kernel({ LENGTH, group = group }, a, b, x, y, table.unpack(results[place]))
      end
      support.same(results[1][1]:totable(), results[2][1])
      support.same(results[1][2]:totable(), results[2][2], not is_exact and 1e-4 or nil)
    end)
  end
end)
