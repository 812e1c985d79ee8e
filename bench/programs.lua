-- Whole programs for bench/run.lua, written as a user would write them. bench/programs.py has the peers'.
-- Each is a row as in bench/rows.lua. Its check repeats a part of the work in plain Lua.

local cl = require "lunacl"

local ROWS, ALL = { axis = 2, keepdims = true }, { keepdims = true }
local INNER, BEFORE, AFTER = { 2, -2 }, { 1, -3 }, { 3, -1 }

local random, programs = cl.random.new(1), {}

local function program(name, title, prepare)
  local row = { name = name, title = title, prepare = prepare }
  table.insert(programs, row)
end

local function uniform(shape) return random:uniform(shape):eval() end

local function near(a, b) return math.abs(a - b) <= 2e-4 * math.max(math.abs(b), 1e-3) end

local function sum(count, term)
  local total = 0
  for k = 1, count do
    total = total + term(k)
  end
  return total
end

-- The corner's values after some steps depend only on a corner that is so much larger.
local function heat_in_lua(u, steps)
  for _ = 1, steps do
    local old = u
    u = {}
    for y, row in ipairs(old) do
      u[y] = {}
      for x, value in ipairs(row) do
        local is_edge = y == 1 or x == 1 or y == #old or x == #row
        u[y][x] = is_edge and value or (old[y - 1][x] + old[y + 1][x] + row[x - 1] + row[x + 1]) / 4
      end
    end
  end
  return u
end

local function heat(side, steps)
  local start = uniform { side, side }
  local function work()
    local u = start:copy()
    for _ = 1, steps do
      u[{ INNER, INNER }] = (u[{ BEFORE, INNER }] + u[{ AFTER, INNER }] + u[{ INNER, BEFORE }] + u[{ INNER, AFTER }])
        * 0.25
    end
    return u
  end
  return work,
    function(u) return near(u[{ 5, 9 }], heat_in_lua(start[{ { 1, 128 }, { 1, 128 } }]:totable(), steps)[5][9]) end
end

program("heat", "heat equation, 10 steps in place", function(size) return heat(math.tointeger(math.sqrt(size)), 10) end)

program("heat_small", "heat equation, 200 steps of 128 × 128", function() return heat(128, 200) end)

program("conjugate_gradient", "conjugate gradients, 50 steps of 256 × 256", function()
  local b = uniform { 256, 256 }
  local function work()
    local x, r, p, squares = cl.zeros_like(b), b, b, (b * b):sum(ALL)
    for _ = 1, 50 do
      local product = 4.1 * p - (p:roll(1, 1) + p:roll(-1, 1) + p:roll(1, 2) + p:roll(-1, 2))
      local stride, former = squares / (p * product):sum(ALL), squares
      x, r = x + stride * p, r - stride * product
      squares = (r * r):sum(ALL)
      x, r, p, squares = cl.eval(x, r, r + squares / former * p, squares)
    end
    return x
  end
  return work, function(x) return math.abs(4.1 * x[1][7] - x[256][7] - x[2][7] - x[1][6] - x[1][8] - b[1][7]) < 1e-3 end
end)

program("softmax", "softmax of rows of 1,024", function(size)
  local m = uniform { size // 1024, 1024 }
  local function work()
    local e = (m - m:max(ROWS)):exp()
    return e / e:sum(ROWS)
  end
  return work,
    function(r)
      local row = m[-1]:totable()
      return near(r[-1][5], math.exp(row[5]) / sum(1024, function(k) return math.exp(row[k]) end))
    end
end)

program("standardise", "standardising rows of 1,024", function(size)
  local m = uniform { size // 1024, 1024 }
  return function() return (m - m:mean(ROWS)) / (m:var(ROWS) + 1e-5):sqrt() end, function(r)
    local row = m[-1]:totable()
    local mean = sum(1024, function(k) return row[k] end) / 1024
    return near(
      r[-1][5],
      (row[5] - mean) / math.sqrt(sum(1024, function(k) return (row[k] - mean) ^ 2 end) / 1024 + 1e-5)
    )
  end
end)

program("nbody", "forces among n bodies", function(size)
  local count = size > 1 << 24 and 16384 or 4096
  local x, y, z = uniform(count), uniform(count), uniform(count)
  local function work()
    local dx, dy, dz = x - x:unsqueeze(2), y - y:unsqueeze(2), z - z:unsqueeze(2)
    local r = (dx * dx + dy * dy + dz * dz + 1e-3):rsqrt()
    local w = r * r * r
    return (dx * w):sum(2), (dy * w):sum(2), (dz * w):sum(2)
  end
  return work,
    function(_, _, along_z)
      local a, b, c = x:totable(), y:totable(), z:totable()
      local function squared(k) return (a[k] - a[3]) ^ 2 + (b[k] - b[3]) ^ 2 + (c[k] - c[3]) ^ 2 + 1e-3 end
      return near(along_z[3], sum(count, function(k) return (c[k] - c[3]) * squared(k) ^ -1.5 end))
    end
end)

program("kmeans", "a step of k-means, 32 centres of 8 features", function(size)
  local points, centres = uniform { size // 64, 8 }, uniform { 32, 8 }
  local function work()
    local d = points:unsqueeze(2) - centres
    local nearest = (d * d):sum(3):argmin(2)
    local totals = cl.zeros { 32, 8 }
    totals:scatter_add(nearest, points, { axis = 1, mode = "clip" })
    return totals / nearest:bincount(32):unsqueeze(2)
  end
  return work,
    function(moved)
      local all, known, total, count = points:tohost(), centres:totable(), 0, 0
      for first = 0, #all - 8, 8 do
        local best, least = 0, math.huge
        for centre, at in ipairs(known) do
          local distance = 0
          for k = 1, 8 do
            distance = distance + (all[first + k] - at[k]) ^ 2
            if distance > least then break end
          end
          if distance < least then
            best, least = centre, distance
          end
        end
        if best == 4 then
          total, count = total + all[first + 2], count + 1
        end
      end
      return near(moved[4][2], total / count)
    end
end)

program("options", "Black-Scholes calls and puts", function(size)
  local price, strike, years = cl.eval(uniform(size) + 1, uniform(size) + 1, uniform(size) + 0.1)
  local function normal(v) return 0.5 + 0.5 * (v * 0.70710678):erf() end
  local function work()
    local spread = 0.3 * years:sqrt()
    local d, discounted = ((price / strike):log() + 0.065 * years) / spread, strike * (-0.02 * years):exp()
    local call = price * normal(d) - discounted * normal(d - spread)
    return call, call - price + discounted
  end
  return work,
    function(_, put)
      -- The put's value is its mean payoff, here by the midpoint rule.
      local s, k, t = price[size], strike[size], years[size]
      local payoff = sum(16000, function(step)
        local v = (step - 0.5) / 1000 - 8
        return math.max(k - s * math.exp(-0.025 * t + 0.3 * math.sqrt(t) * v), 0) * math.exp(-v * v / 2) / 1000
      end)
      return math.abs(put[size] - payoff / math.sqrt(2 * math.pi) * math.exp(-0.02 * t)) < 1e-5
    end
end)

return programs
