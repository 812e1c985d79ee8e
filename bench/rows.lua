-- The work that bench/run.lua times. `prepare` gives the work and a check of its result; `bytes`
-- is the least memory traffic for each element, and `repeats` how often the work does its job.

local cl = require "lunacl"

local scramble = cl.elementwise {
  inputs = "uint seed",
  outputs = "uint word",
  body = [[
    ulong z = (i + ((ulong)seed << 40)) * 0x9e3779b97f4a7c15UL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9UL;
    word = (z ^ z >> 27) * 0x94d049bb133111ebUL >> 32;]],
}

local function words(size, seed) return scramble(seed, { shape = size }) end

local function floats(size, seed) return ((words(size, seed) >> 8) * 2 ^ -24):eval() end

-- Whether `holds` is true at both ends and at places between.
local function everywhere(size, holds)
  for step = 0, 64 do
    if not holds(1 + (size - 1) * step // 64) then return false end
  end
  return true
end

local function near(a, b) return math.abs(a - b) <= 1e-5 * math.max(math.abs(b), 1) end

-- On the host, so that no kernel checks itself.
local function host_sum(a)
  local host <close>, total = a:tohost(), 0
  for k = 1, #host do
    total = total + host[k]
  end
  return total
end

local rows = {}

local function row(name, title, bytes, prepare, repeats)
  rows[#rows + 1] = { name = name, title = title, bytes = bytes, prepare = prepare, repeats = repeats }
end

row("copy", "`x:copy()`", 8, function(size)
  local x = floats(size, 1)
  return function() return x:copy() end, function(r)
    return everywhere(size, function(k) return r[k] == x[k] end)
  end
end)

row("expression", "`2*x + 3*y - x*y`", 12, function(size)
  local x, y = floats(size, 1), floats(size, 2)
  return function() return (2 * x + 3 * y - x * y):eval() end, function(r)
    return everywhere(size, function(k) return near(r[k], 2 * x[k] + 3 * y[k] - x[k] * y[k]) end)
  end
end)

row("sum", "sum, float32", 4, function(size)
  local x = floats(size, 1)
  return function() return x:sum { keepdims = true } end, function(r) return near(r[1], host_sum(x)) end
end)

row("cumsum", "running sum, int32", 8, function(size)
  local x = (words(size, 1) >> 28):astype("int32"):eval()
  return function() return x:cumsum { dtype = "int32" } end, function(r)
    return r[size] == host_sum(x) and everywhere(size - 1, function(k) return r[k + 1] == r[k] + x[k + 1] end)
  end
end)

row("sort", "sort, uint32", 8, function(size)
  local x = words(size, 1)
  return function() return x:sort() end, function(r)
    return r:sum() == x:sum() and r[{ { 2, -1 } }]:lt(r[{ { 1, -2 } }]):sum() == 0
  end
end)

row("distance", "sum of `(x-y)*(x-y)`", 8, function(size)
  local x, y = floats(size, 1), floats(size, 2)
  return function() return ((x - y) * (x - y)):sum { keepdims = true } end, function(r)
    return near(r[1], host_sum((x - y) ^ 2))
  end
end)

local function square(size)
  local side = math.tointeger(math.sqrt(size))
  return floats(size, 1):reshape { side, side }, side
end

row("columns", "column sums of a square matrix", 4, function(size)
  local m, side = square(size)
  return function() return m:sum(1) end, function(r)
    return everywhere(side, function(k) return near(r[k], host_sum(m[{ {}, k }])) end)
  end
end)

row("transpose", "`m:transpose():copy()`", 8, function(size)
  local m, side = square(size)
  return function() return m:transpose():copy() end, function(r)
    return everywhere(side, function(k) return r[{ k, k * 7 % side + 1 }] == m[{ k * 7 % side + 1, k }] end)
  end
end)

row("select", "`x[x:gt(0.5)]`", 6, function(size)
  local x = floats(size, 1)
  return function() return x[x:gt(0.5)] end, function(r)
    local all, kept, count = x:tohost(), r:tohost(), 0
    for k = 1, size do
      if all[k] > 0.5 then count = count + 1 end
      if all[k] > 0.5 and all[k] ~= kept[count] then return false end
    end
    return count == #r
  end
end)

row("bincount", "`bincount`, 256 bins", 4, function(size)
  local x = (words(size, 1) >> 24):astype("int32"):eval()
  return function() return x:bincount(256, { origin = 0 }) end, function(r)
    return everywhere(256, function(k) return r[k] == x:eq(k - 1):sum() end)
  end
end)

row("argsort", "stable argsort, float32", 8, function(size)
  local x = floats(size, 1)
  return function() return x:argsort() end, function(r)
    local steps = x[r]:diff()
    return (steps:gt(0) | steps:eq(0) & r:diff():gt(0)):all()
  end
end)

row("random", "uniform random floats", 4, function(size)
  return function() return cl.random.uniform(size):eval() end, function(r)
    return math.abs(r:mean() - 0.5) < 1e-3 and math.abs(r:var() - 1 / 12) < 1e-3
  end
end)

row("warp", "bilinear warp, square, float32", 8, function(size)
  local m, side = square(size)
  local matrix = { { 0.9, 0.1, 3.5 }, { -0.1, 0.9, side / 10 } }
  return function() return cl.image.warp(m, matrix, { inverse = true, origin = 0 }) end, function(r)
    -- These results lie halfway between two pixels of a row.
    return everywhere(side // 20, function(k)
      local x, y = 9 * k + 4, side / 10 - k + 1
      local function across(line) return (m[{ line, x }] + m[{ line, x + 1 }]) / 2 end
      return math.abs(r[{ 1, 10 * k + 1 }] - (across(y // 1) * (1 - y % 1) + across(y // 1 + 1) * (y % 1))) < 1e-4
    end)
  end
end)

row("lanczos", "Lanczos, 6000 × 4000 RGB to a quarter of its width", nil, function()
  local photo = words(6000 * 4000 * 3, 1):astype("uint8"):reshape { 4000, 6000, 3 }
  return function() return cl.image.resize(photo, { width = 1500, method = "lanczos" }) end, function(r)
    return r.size == 1500 * 1000 * 3 and math.abs(r:mean() - photo:mean()) < 0.1
  end
end)

row("upload", "`cl.array(host)`", nil, function(size)
  local host = floats(size, 1):tohost()
  return function() return cl.array(host) end, function(r) return r[size] == host[size] end
end)

row("download", "`x:tohost()`", nil, function(size)
  local x = floats(size, 1)
  return function() return x:tohost() end, function(r) return r[size] == x[size] end
end)

local SMALL, SMALL_REPEATS = 256, 1000
local FILL = "kernel void fill(float a, global float *x) { x[get_global_id(0)] = a; }"

local function from_c(fill, x, has_events)
  local launch = require "bench.launch"
  return function() launch(cl.current().handle, fill.handle, x.buffer.handle, SMALL, SMALL_REPEATS, has_events) end
end

row("small", "`(t + t):eval()`, 256 floats", nil, function()
  local t = floats(SMALL, 1)
  local function work()
    for _ = 2, SMALL_REPEATS do
      local _ <close> = (t + t):eval()
    end
    return (t + t):eval()
  end
  return work, function(r) return r[SMALL] == 2 * t[SMALL] end, from_c(cl.program(FILL).fill, cl.zeros(SMALL), false)
end, SMALL_REPEATS)

row("launch", "raw kernel launch", nil, function()
  local fill, x = cl.program(FILL).fill, cl.zeros(SMALL)
  local function work()
    for _ = 1, SMALL_REPEATS do
      local _ <close> = fill(SMALL, 2, x)
    end
  end
  return work, function() return x[SMALL] == 2 end, from_c(fill, x, true)
end, SMALL_REPEATS)

row("startup", "a whole script that sums a small array", nil, function()
  local command = (os.getenv "LUA" or "lua5.4") .. [[ -e 'assert(require("lunacl").array({ 1.0, 2, 3 }):sum() == 6)']]
  return function() return os.execute(command) end, function(has_worked) return has_worked end
end)

return rows
