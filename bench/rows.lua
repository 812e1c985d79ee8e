-- The work that bench/run.lua times. `prepare` gives the work and a check of its result; `bytes`
-- is the least memory traffic for each element.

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

local SMALL, SMALL_REPEATS = 256, 1000

row("small", "`(t + t):eval()`, 256 floats", nil, function()
  local t = floats(SMALL, 1)
  return function() return (t + t):eval() end, function(r) return r[SMALL] == 2 * t[SMALL] end
end, SMALL_REPEATS)

row("launch", "raw kernel launch", nil, function()
  local fill = cl.program("kernel void fill(float a, global float *x) { x[get_global_id(0)] = a; }").fill
  local x = cl.zeros(SMALL)
  return function() fill(SMALL, 2, x) end, function() return x[SMALL] == 2 end
end, SMALL_REPEATS)

row("startup", "a whole script that sums a small array", nil, function()
  local command = (os.getenv "LUA" or "lua5.4") .. [[ -e 'assert(require("lunacl").array({ 1.0, 2, 3 }):sum() == 6)']]
  return function() return os.execute(command) end, function(has_worked) return has_worked end
end)

return rows
