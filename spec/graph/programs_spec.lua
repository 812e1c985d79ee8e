-- Whole programs, written plainly: their values, and how many launches and how much memory they take.

local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

local ROWS, ALL = { axis = 2, keepdims = true }, { keepdims = true }

local function launches(work)
  local before = cl.stats().launches
  work()
  return cl.stats().launches - before
end

local function matrix(rows, columns)
  local values = support.list(rows, function()
    return support.list(columns, function() return math.random(0, 63) / 16 end)
  end)
  return cl.array(values), values
end

local function sum(count, term)
  local total = 0
  for k = 1, count do
    total = total + term(k)
  end
  return total
end

support.each_variant("whole programs", function()
  it("take one launch for a softmax, and one to standardise", function()
    local m, values = matrix(40, 100)
    local e = (m - m:max(ROWS)):exp()
    local softmax, standard = e / e:sum(ROWS), (m - m:mean(ROWS)) / m:std(ROWS)
    same({ 1, 1 }, { launches(function() softmax:eval() end), launches(function() standard:eval() end) })
    local row = values[17]
    local mean = sum(100, function(k) return row[k] end) / 100
    same(math.exp(row[99]) / sum(100, function(k) return math.exp(row[k]) end), softmax[17][99], 1e-5)
    same(
      (row[99] - mean) / math.sqrt(sum(100, function(k) return (row[k] - mean) ^ 2 end) / 100),
      standard[17][99],
      1e-5
    )
  end)

  support.it_if_large("take at most four launches for a step of conjugate gradients", function()
    local function apply(p) return 4.1 * p - (p:roll(1, 1) + p:roll(-1, 1) + p:roll(1, 2) + p:roll(-1, 2)) end
    local b = matrix(256, 256)
    local x, r, p, rr = cl.eval(cl.zeros_like(b), b, b, (b * b):sum(ALL))
    local count = launches(function()
      for _ = 1, 60 do
        local q = apply(p)
        local alpha = rr / (p * q):sum(ALL)
        x, r = x + alpha * p, r - alpha * q
        local new = (r * r):sum(ALL)
        x, r, p, rr = cl.eval(x, r, r + (new / rr) * p, new)
      end
    end)
    assert.is_true(count <= 4 * 60 and (apply(x) - b):abs():max() < 1e-3)
  end)

  it("never store the pairs of n bodies", function()
    local count = support.is_small and 150 or 1000
    local positions, values = matrix(2, count)
    local x, y = positions[1], positions[2]
    collectgarbage()
    local dx, dy = x - x:unsqueeze(2), y - y:unsqueeze(2)
    local w = (dx * dx + dy * dy + 0.5) ^ -1.5
    local ax, ay, live = (dx * w):sum(2), (dy * w):sum(2), cl.memory().live
    assert.equal(1, launches(function() cl.eval(ax, ay) end))
    -- A later sum over the same pairs computes them again.
    local energy = w:sum(2):eval()
    assert.is_true(cl.memory().live - live < count * count)
    local xs, ys = table.unpack(values)
    local function weight(k) return ((xs[k] - xs[9]) ^ 2 + (ys[k] - ys[9]) ^ 2 + 0.5) ^ -1.5 end
    same(sum(count, function(k) return (values[2][k] - values[2][9]) * weight(k) end), ay[9], 1e-3)
    same(sum(count, weight), energy[9], 1e-4)
  end)

  it("never store the distances of k-means", function()
    local points, values = matrix(300, 8)
    local d = points:unsqueeze(2) - points[{ { 1, 32 } }]
    local nearest = (d * d):sum(3):argmin(2)
    assert.is_nil(cl.explain(nearest):match "writes[^\n]*{300, 32")
    assert.equal(1, launches(function() nearest:eval() end))
    local best, least = 0, math.huge
    for centre = 1, 32 do
      local distance = sum(8, function(k) return (values[300][k] - values[centre][k]) ^ 2 end)
      if distance < least then
        best, least = centre, distance
      end
    end
    same({ 7, best }, { nearest[7], nearest[300] })
  end)

  it("take one launch, and no copy, for a stencil in place", function()
    local u, values = matrix(20, 37)
    local inner, before, after = { 2, -2 }, { 1, -3 }, { 3, -1 }
    local profile = cl.profile(function() u[{ inner, inner }] = u[{ before, inner }] + u[{ inner, after }] end)
    assert.is_nil(tostring(profile):find "copy")
    same({ values[1], values[7][1], values[6][36] + values[7][37] }, { u[1]:totable(), u[7][1], u[7][36] })
  end)

  it("fuse views, rolls, pads, gathers and samples of what is pending", function()
    local a, at = cl.array { { 1.0, 2, 3 }, { 4, 5, 6 } }, cl.array { 3, 1 }
    local x = cl.array { 1.5, 3 }
    local moved = ((a * 2):transpose():flip(1):roll(1, 2):pad { 0, { 1, 0 } })[{ { 2, 3 } }]
    local result = moved + (a + 1):take(at, { axis = 2, mode = "clip" })[2]:unsqueeze(2)
    result = result + cl.image.sample(a, x, 2):unsqueeze(2)
    assert.equal(1, launches(function() result:eval() end))
    same({ { 11.5, 21.5, 15.5 }, { 11, 19, 13 } }, result)
  end)
end)

describe("cl.eval", function()
  it("takes the arrays in a table, and gives the table back", function()
    local x = cl.array { 1, 2 }
    local state = { x + 1, 5, last = x * 3 }
    assert.matches("result 2", cl.explain(state))
    assert.equal(1, launches(function() assert.equal(state, cl.eval(state)) end))
    assert.equal(0, launches(function() same({ { 2, 3 }, { 3, 6 } }, { state[1]:totable(), state.last:totable() }) end))
    fails(function() cl.array { x, x } end, "cl.stack")
  end)

  it("returns its arguments, and shares their work", function()
    local shared, options = cl.array({ 1.0, 4 }):sqrt(), {}
    local a, b = shared + 1, shared * 3
    local results
    assert.equal(1, launches(function() results = table.pack(cl.eval(a, 7, nil, b, options, a)) end))
    assert.is_true(results.n == 6 and rawequal(results[4], b) and results[2] == 7 and results[5] == options)
    same({ { 2, 3 }, { 3, 6 } }, { a:totable(), b:totable() })
    assert.equal(0, select("#", cl.eval()))
    a:release()
    fails(function() cl.eval(b, a) end, "released")
  end)

  it("takes arrays of several queues, and sharded ones", function()
    local other = cl.queue(cl.context())
    local a, b = cl.range(1, 3) * 2, cl.range(1, 3, { queue = other }) * 3
    local c = cl.shard(cl.range(1, 4), { cl.current(), other }) + 1
    cl.eval(a, b, c)
    assert.equal("no kernels: nothing is pending", cl.explain(a, b, c, 5))
    same({ { 2, 4, 6 }, { 3, 6, 9 }, { 2, 3, 4, 5 } }, { a:totable(), b:totable(), c:totable() })
  end)
end)

describe("cl.explain", function()
  it("says what each kernel computes, reads and writes, and runs nothing", function()
    local m = cl.ones({ 3, 40 }):eval()
    local centred, before = m - m:max(ROWS), cl.stats()
    local text = cl.explain(centred)
    same({ before.launches, before.builds }, { cl.stats().launches, cl.stats().builds })
    assert.equal(
      "kernel 1 over {3, 40}, reducing axis 2\n  computes max, sub\n  reads    input 1 ({3, 40} of float32)\n"
        .. "  writes   result 1 ({3, 1} of float32), result 2 ({3, 40} of float32)",
      text
    )
  end)
end)

describe("a view of a pending array", function()
  it("shares its parent's memory once either is written", function()
    local parent = cl.array { { 1, 2 }, { 3, 4 } } * 10
    local row, column, before = parent[1], parent:transpose()[2], parent + 0
    row[2] = 7
    local doubled = column * 2
    parent[{ 2, 2 }] = 8
    same({ { 7, 8 }, { 14, 80 }, { 10, 20 } }, { column:totable(), doubled:totable(), before[1]:totable() })
  end)

  it("outlives its parent, and a reduction outlives a write to its input", function()
    local m = cl.array { { 1, 2 }, { 3, 4 } }
    local totals = m:sum(1)
    local last = totals[{ { 2, 2 } }]
    totals:release()
    m:set(0)
    same({ 6 }, last)
  end)
end)

describe("a loop with no eval", function()
  local function builds() return cl.stats().builds + cl.stats().cache_hits end

  it("builds a few kernels, and then no more", function()
    local s, i, r = cl.eval(cl.full(50, 0.99), cl.full(50, 0.01), cl.zeros(50))
    local expected = { 0.99, 0.01, 0 }
    local function advance(first, last)
      for step = first, last do
        local rate = 0.3 + 0.1 * math.sin(step / 9)
        local infected, recovered = rate * s * i, 0.1 * i
        s, i, r = s - infected, i + infected - recovered, r + recovered
        local a, b = rate * expected[1] * expected[2], 0.1 * expected[2]
        expected = { expected[1] - a, expected[2] + a - b, expected[3] + b }
      end
    end
    local before = builds()
    advance(1, 200)
    assert.is_true(builds() - before <= 3)
    before = builds()
    advance(201, 1000)
    assert.equal(before, builds())
    same(expected, { s[1], i[1], r[50] }, 1e-3)
  end)

  local function epidemic(each_turn)
    local s, i, r = cl.eval(cl.full(50, 0.99), cl.full(50, 0.01), cl.zeros(50))
    local x, y = 0.99, 0.01
    return function(turns)
      for _ = 1, turns do
        local infected, recovered = 0.3 * s * i, 0.1 * i
        s, i, r = s - infected, i + infected - recovered, r + recovered
        x, y = x - 0.3 * x * y, y + 0.3 * x * y - 0.1 * y
        each_turn(i, y)
      end
    end
  end

  it("builds no more if it reads one of its arrays at each turn", function()
    local advance = epidemic(function(i, expected) same(expected, i[7], 1e-3) end)
    advance(20)
    local before = builds()
    advance(200)
    assert.equal(before, builds())
  end)

  it("builds a few kernels to read the arrays that it has kept", function()
    local kept, expected = {}, {}
    epidemic(function(i, value)
      kept[#kept + 1], expected[#expected + 1] = i, value
    end)(100)
    local before = builds()
    same(expected, support.list(100, function(turn) return kept[turn][7] end), 1e-3)
    assert.is_true(builds() - before <= 6)
  end)

  support.it_if_large("builds no more if it branches at random", function()
    local a, expected = cl.zeros(2), 0
    local function advance(turns)
      for _ = 1, turns do
        if math.random(2) == 1 then
          a, expected = a * 0.5, expected * 0.5
        else
          a, expected = a + 3, expected + 3
        end
      end
    end
    advance(2000)
    local before = builds()
    advance(2000)
    assert.equal(before, builds())
    same({ expected, expected }, a, 1e-5)
  end)

  it("builds a few kernels if it adds to an outer product", function()
    local x, image, before = cl.linspace(0, 1, 150):eval(), 0, builds()
    for turn = 1, 12 do
      image = image + (x * turn):unsqueeze(2) * x
      same(turn * (turn + 1) / 2, image:max(), 1e-6)
    end
    assert.is_true(builds() - before <= 9)
  end)

  support.it_if_large("keeps few of the arrays that it has taken a row of", function()
    collectgarbage()
    local field, rows, live = cl.zeros { 1024, 1024 }, {}, cl.memory().live
    for turn = 1, 60 do
      rows[turn] = field:set(field + 1)[160] * 2
    end
    collectgarbage()
    assert.is_true(cl.memory().live - live < 100 << 20)
    same({ 2, 120 }, { rows[1][5], rows[60][5] })
  end)

  support.it_if_large("keeps few of the arrays that it has reduced or added up", function()
    collectgarbage()
    local means, total, live, most = {}, 0, cl.memory().live, 0
    for k = 1, 60 do
      local batch <close> = cl.full({ 1024, 2048 }, k + 0.0):eval()
      means[k], total = batch:mean(2), total + batch
      collectgarbage()
      most = math.max(most, cl.memory().live - live)
    end
    same({ 1, 60, 1830 }, { means[1][5], means[60][5], total[{ 3, 3 }] })
    assert.is_true(most < 200 << 20)
  end)
end)
