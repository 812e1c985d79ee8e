-- Selection, scatters, products, filters and math functions, as rows for bench/run.lua; see bench/rows.lua.
-- bench/operations.py has the peers'.

local cl = require "lunacl"

local random, rows = cl.random.new(2), {}

local function row(name, title, prepare) table.insert(rows, { name = name, title = title, prepare = prepare }) end

local function uniform(shape, dtype) return random:uniform(shape, { dtype = dtype }):eval() end

local function near(a, b) return math.abs(a - b) <= 2e-5 * math.max(math.abs(b), 1e-2) end

local function dot(a, b)
  local total, others = 0, b:tohost()
  for k, value in ipairs(a:totable()) do
    total = total + value * others[k]
  end
  return total
end

row("topk", "the 100 largest", function(size)
  local x = uniform(size)
  return function() return x:topk(100) end, function(top, places)
    return x[places[100]] == top[100] and x:gt(top[100]):sum() < 100 and x:ge(top[100]):sum() >= 100
  end
end)

row("median", "median", function(size)
  local x = uniform(size)
  return function() return x:median() end, function(r) return math.max(x:lt(r):sum(), x:gt(r):sum()) <= size // 2 end
end)

row("sort_rows", "sorting rows of 256", function(size)
  local m = uniform { size // 256, 256 }
  return function() return m:sort() end, function(r)
    local last = m[-1]:totable()
    table.sort(last)
    return r:diff():ge(0):all() and r[-1]:eq(last):all()
  end
end)

row("float_cumsum", "running sum, float32", function(size)
  local x = uniform(size)
  return function() return x:cumsum() end, function(r) return near(r[size], x:sum()) end
end)

row("gather", "`x:take(i)`, at random", function(size)
  local x, i = uniform(size), random:integers(size, 1, size, "int32"):eval()
  return function() return x:take(i, { mode = "clip" }) end, function(r) return r[size] == x[i[size]] end
end)

row("scatter_add", "`scatter_add` into 65,536 places", function(size)
  local x, i = uniform(size), random:integers(size, 1, 1 << 16, "int32"):eval()
  return function() return cl.zeros(1 << 16):scatter_add(i, x, { mode = "clip" }) end, function(r)
    return near(r[77], x[i:eq(77)]:sum())
  end
end)

row("weighted_histogram", "weighted histogram, 1,000 bins", function(size)
  local x, w = uniform(size), uniform(size)
  return function() return x:histogram { bins = 1000, range = { 0, 1 }, weights = w } end, function(r, edges)
    return near(r[77], w[x:ge(edges[77]) & x:lt(edges[78])]:sum())
  end
end)

row("normal", "normal random floats", function(size)
  local function is_standard(r) return math.abs(r:mean()) + math.abs(r:var() - 1) < 3e-3 end
  return function() return random:normal(size) end, is_standard
end)

row("matmul", "product of square matrices", function(size)
  local m = uniform(size > 1 << 24 and { 4096, 4096 } or { 1024, 1024 })
  return function() return m:matmul(m) end, function(r) return near(r[{ -1, 5 }], dot(m[-1], m[{ {}, 5 }])) end
end)

row("matmul_tall", "a matrix of 3 columns by its transpose", function(size)
  local m = uniform { size // 16, 3 }
  return function() return m:transpose():matmul(m) end, function(r)
    return near(r[{ 1, 3 }], dot(m[{ {}, 1 }], m[{ {}, 3 }]))
  end
end)

row("matmul_batch", "a batch of 3 × 3 products", function(size)
  local m = uniform { size // 128, 3, 3 }
  return function() return m:matmul(m) end, function(r)
    return near(r[{ -1, 2, 3 }], dot(m[{ -1, 2 }], m[{ -1, {}, 3 }]))
  end
end)

local function filter(name, title, run, is_right)
  row(name, title, function()
    local photo = random:integers({ 4000, 6000, 3 }, 0, 255, "uint8"):eval()
    return function() return run(photo) end, function(r)
      return is_right and is_right(r, photo)
        or not is_right and math.abs(r:mean() - photo:mean()) < 0.5 and r:std() < photo:std()
    end
  end)
end

local CROSS = { { 0, -1, 0 }, { -1, 5, -1 }, { 0, -1, 0 } }

filter("sharpen", "3 × 3 filter", function(p) return cl.image.convolve(p, CROSS) end, function(r, p)
  local weights = cl.array(CROSS, "float32"):unsqueeze(3)
  return (p[{ { 8, 10 }, { 20, 22 } }] * weights):sum({ 1, 2 }):clip(0, 255):eq(r[{ 9, 21 }]):all()
end)
filter("blur", "Gaussian blur, sigma 2", function(p) return cl.image.gaussian_blur(p, 2) end)
filter(
  "shrink",
  "shrinking by area",
  function(p) return cl.image.resize(p, { width = 1700, height = 1100, method = "area" }) end
)
filter(
  "enlarge",
  "cubic enlarging by half",
  function(p) return cl.image.resize(p, { scale = 1.5, method = "cubic" }) end
)
filter("rotate", "rotating by 17°", function(p) return cl.image.rotate(p, 17) end)
filter("median_filter", "3 × 3 median", function(p) return cl.image.median_filter(p, 3) end)

row("fft2", "FFT of a complex matrix, with a quarter of the elements", function(size)
  local side = math.tointeger(math.sqrt(size)) // 2
  local z = uniform({ side, side }):astype("complex64"):eval()
  return function() return cl.fft.fft2(z) end, function(r)
    return near(r[{ 1, 1 }].re, z:real():sum()) and near(r:norm(), side * z:norm())
  end
end)

row("solve", "solving 100,000 systems of 4 × 4", function()
  local a, b = (uniform { 100000, 4, 4 } + 4 * cl.eye(4)):eval(), uniform { 100000, 4, 1 }
  return function() return cl.linalg.solve(a, b) end, function(x) return a:matmul(x):allclose(b, { atol = 1e-5 }) end
end)

row("label", "labelling a random mask of 4096 × 4096", function()
  local mask = uniform({ 4096, 4096 }):gt(0.5):eval()
  return function() return cl.image.label(mask) end, function(labels, count)
    return labels:max() == count and labels:gt(0):eq(mask):all()
  end
end)

local function erf(x)
  local total, term = 0, x
  for k = 0, 30 do
    total, term = total + term / (2 * k + 1), -term * x * x / (k + 1)
  end
  return total * 2 / math.sqrt(math.pi)
end

-- Each has an expression in `x`, and the same for a Lua number unless `math` has it.
for _, each in ipairs {
  { "exp" },
  { "log" },
  { "sin" },
  { "tan" },
  { "asin" },
  { "tanh", exact = function(x) return 1 - 2 / (math.exp(2 * x) + 1) end },
  { "log1p", exact = function(x) return math.log(1 + x) end },
  { "cbrt", exact = function(x) return x ^ (1 / 3) end },
  { "erf", exact = erf },
  { "round", exact = function(x) return x > 0.5 and 1 or 0 end },
  { "cube", "x ^ 3", exact = function(x) return x ^ 3 end },
  { "pow", "x ^ 1.7", exact = function(x) return x ^ 1.7 end },
  { "atan2", "x:atan2(0.3)", exact = function(x) return math.atan(x, 0.3) end },
  { "hypot", "x:hypot(0.3)", exact = function(x) return math.sqrt(x * x + 0.09) end },
  { "exp", dtype = "float64" },
  { "log", dtype = "float64" },
  { "sin", dtype = "float64" },
} do
  local name, text = each[1], each[2] or ("x:%s()"):format(each[1])
  local apply, exact = load("local x = ...; return " .. text), each.exact or math[name]
  row(name .. (each.dtype and "64" or ""), ("`%s`%s"):format(text, each.dtype and ", float64" or ""), function(size)
    local x = uniform(size, each.dtype)
    local function is_right(r) return near(r[1], exact(x[1])) and near(r[size], exact(x[size])) end
    return function() return apply(x) end, is_right
  end)
end

return rows
