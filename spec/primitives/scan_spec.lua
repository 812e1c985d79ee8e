local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local it_if_large = support.it_if_large
local LONG = support.is_small and 2100 or 200003

local function running_sum(values, is_exclusive)
  local total = 0
  return support.list(#values, function(k)
    total = total + values[k]
    return is_exclusive and total - values[k] or total
  end)
end

support.each_variant("scans", function()
  it("start bytes from the neutral value", function() same({ -3, -2 }, cl.array({ -3, -2 }, "int8"):cummax()) end)

  it("run at every tile edge, and leave their input alone", function()
    for _, length in ipairs(support.edge_lengths(1 << 17)) do
      local values = support.integers(length, -1000, 1000)
      local a = cl.array(values, "int32")
      same(running_sum(values), a:cumsum { dtype = "int32" }, nil, "length " .. length)
      same(running_sum(values, true), a:cumsum { dtype = "int32", exclusive = true }, nil, "length " .. length)
      same(values, a)
    end
  end)

  it_if_large("run over millions", function()
    for _, length in ipairs { (1 << 20) - (1 << 18), (1 << 20) - (1 << 18) + 5, 1 << 20, (1 << 20) + 5, 2500009 } do
      local values = support.integers(length, -1000, 1000)
      same(running_sum(values), cl.array(values, "int32"):cumsum { dtype = "int32" })
    end
  end)

  it("read views with an offset, a step or a reversal", function()
    local values = support.integers(LONG, -1000, 1000)
    local a = cl.array(values, "int32")
    for _, range in ipairs { { 2, LONG, 1 }, { 3, LONG - 1, 3 }, { LONG, 5, -2 } } do
      same(running_sum(support.slice(values, table.unpack(range))), a[{ range }]:cumsum())
    end
  end)

  it("run in place", function()
    local values = support.integers(LONG, -1000, 1000)
    local a = cl.array(values, "int32")
    assert.equal(a, a:cumsum { dtype = "int32", out = a })
    same(running_sum(values), a)
  end)

  it("run along either axis", function()
    for _, shape in ipairs(support.is_small and { { 70, 36 } } or { { 9000, 36 }, { 4, 70004 }, { 30000, 4 } }) do
      local rows = support.list(shape[1], function() return support.integers(shape[2], -99, 99) end)
      local a, above = cl.array(rows, "int32"), {}
      same(support.list(#rows, function(y) return running_sum(rows[y]) end), a:cumsum { axis = 2, dtype = "int32" })
      same(
        support.list(#rows, function(y)
          above = support.list(shape[2], function(x) return (above[x] or 0) + rows[y][x] end)
          return above
        end),
        a:cumsum { axis = 1, dtype = "int32" }
      )
    end
  end)

  it("keep the order of operands, restart at segments, and give the total", function()
    local compose = cl.scan {
      inputs = "uint2 f, bool head",
      type = "uint2",
      map = "f",
      segment = "head",
      neutral = "(uint2)(1, 0)",
      combine = "(uint2)(a.x * b.x, a.y * b.x + b.y)",
    }
    same(
      { { 2, 1 }, { 6, 3 }, { 6, 8 }, { 12, 18 } },
      compose(cl.array({ { 2, 1 }, { 3, 0 }, { 1, 5 }, { 2, 2 } }, "uint2"), cl.zeros(4, "bool"))
    )
    local maps = support.list(LONG, function() return { math.random(99) * 2 + 1, math.random(99) } end)
    local heads = support.list(LONG, function(k) return math.random(k < 500 and 9 or LONG // 2) == 1 end)
    local inclusive, exclusive = {}, {}
    for k, map in ipairs(maps) do
      exclusive[k] = not heads[k] and inclusive[k - 1] or { 1, 0 }
      inclusive[k] = { exclusive[k][1] * map[1] & 0xffffffff, (exclusive[k][2] * map[1] + map[2]) & 0xffffffff }
    end
    same(inclusive, compose(cl.array(maps, "uint2"), cl.array(heads)))
    local scanned, total = compose(cl.array(maps, "uint2"), cl.array(heads), { exclusive = true, total = true })
    same(exclusive, scanned)
    same(inclusive[LONG], total)
  end)

  it("hand their items to a store", function()
    local keep_odd = cl.scan {
      inputs = "int x",
      type = "int",
      map = "x & 1",
      combine = "a + b",
      neutral = "0",
      outputs = "int *kept",
      store = "if (item != prev_item) kept[prev_item] = x;",
      total = true,
    }
    local values, odd = support.integers(LONG, 0, 99), {}
    for _, value in ipairs(values) do
      odd[#odd + 1] = value % 2 == 1 and value or nil
    end
    local kept, count = keep_odd(cl.array(values, "int32"), { out = cl.empty(LONG, "int32") })
    assert.equal(#odd, count)
    same(odd, kept[{ { 1, count } }])
  end)

  it_if_large("do not lose small floats beside a large sum", function()
    local sums = cl.ones(20000000):cumsum()
    same({ 1000, 20000000 }, { sums[1000], sums[-1] }, 2e-7)
  end)
end)

describe("scans", function()
  it("start at a view's offset", function() same({ 5, 11, 18, 26, 35 }, cl.range(0, 9)[{ { 6, 10 } }]:cumsum()) end)

  it(
    "flatten without an axis",
    function() same({ 1, 4, 6, 10 }, cl.array({ { 1, 2 }, { 3, 4 } }):transpose():cumsum()) end
  )

  it_if_large("need scratch that is tiny beside their input", function()
    local output = support.script [[
      local a = cl.ones(1 << 24, "int32")
      print(a:cumsum({ dtype = "int32", out = a })[-1], cl.memory().peak < 1.01 * 4 * #a)]]
    assert.equal("16777216\ttrue\n", output)
  end)

  it("give the neutral element as the total of nothing", function()
    local product = cl.scan { inputs = "long x", type = "long", combine = "a * b", neutral = "1" }
    local scanned, total = product(cl.zeros(0, "int64"), { total = true })
    same({ 0, 1 }, { #scanned, total })
  end)

  it("keep their build options for the total of nothing", function()
    local options = "-DSTART=1 -cl-mad-enable"
    local product =
      cl.scan { inputs = "long x", type = "long", combine = "a * b", neutral = "START", options = options }
    same(1, (select(2, product(cl.zeros(0, "int64"), { total = true }))))
  end)

  it("refuse a store with no outputs", function()
    fails(
      function() cl.scan { inputs = "int x", type = "int", combine = "a + b", neutral = "0", store = ";" } end,
      "outputs"
    )
  end)
end)
