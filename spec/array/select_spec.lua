local cl = require "lunacl"
local support = require "support"

local same, fails, tables = support.same, support.fails, support.tables
local LONG = support.is_small and 4500 or 100003

support.each_variant("selection", function()
  it("keeps what a mask picks, in order", function()
    local values, kept, rest, indices = support.integers(LONG, 0, 99), {}, {}, {}
    for k, value in ipairs(values) do
      table.insert(value < 20 and kept or rest, value)
      if value < 20 then table.insert(indices, k) end
    end
    local a = cl.array(values, "int32")
    local mask = a:lt(20):eval()
    same({ kept, rest, indices }, tables(a[mask], select(2, a:partition(mask)), mask:nonzero()))
  end)

  it("counts and weighs bins, few or many", function()
    for _, count in ipairs { 7, 5000 } do
      local values, weights = support.integers(LONG, -1, count + 2), support.integers(LONG, 0, 9)
      local counts, totals = support.list(count, function() return 0 end), support.list(count, function() return 0 end)
      for k, value in ipairs(values) do
        if counts[value] then
          counts[value], totals[value] = counts[value] + 1, totals[value] + weights[k]
        end
      end
      local a = cl.array(values, "int32")
      same(counts, a:bincount(count))
      if count == 7 then same(totals, a:bincount(count, { weights = cl.array(weights, "float32") })) end
    end
  end)
end)

describe("indices", function()
  local a
  before_each(function() a = cl.array { 10, 20, 30 } end)

  it("count from 1, from the end, or from 0", function()
    same({ { 30, 10 }, { 30, 20 } }, a[cl.array { { 3, 1 }, { -1, 2 } }])
    same({ 10, 30 }, a:take({ 0, 2 }, { origin = 0 }))
    same(
      { { 10, 10, 30 }, { 20, 30, 10 } },
      tables(a:take({ -1, 0, 4 }, { mode = "clip" }), a:take({ -1, 0, 4 }, { mode = "wrap" }))
    )
    same({}, a:take {})
    same({ { 20 } }, a:take { { 4 / 2 } })
    fails(function() a:take { 1.5 } end, "an integer", "1.5")
    same({ 5 }, cl.full({}, 5):compress(cl.full({}, true)))
  end)

  it("are checked before anything is written", function()
    fails(function() a:put({ 1, 4 }, 0) end, "index 4", "length 3")
    fails(function() a:scatter_add({ 1, 0 }, 5) end, "index 0", "counts from 1")
    fails(function() a[cl.array { 1.0 }] = 0 end, "integers")
    fails(function() a[cl.array { true, false }] = 0 end, "{2}", "{3}")
    fails(function() a:put({ 1, 2 }, { 1, 2, 3 }) end, "{3}", "{2}")
    same({ 10, 20, 30 }, a)
  end)

  it("write through views, and read before they write", function()
    a:flip():put({ 1, 2 }, a[{ { 1, 2 } }])
    same({ 10, 20, 10 }, a)
    a[a:eq(10)] = { 1, 3 }
    same({ 1, 20, 3 }, a)
  end)

  it("add up duplicates", function()
    same({ 11, 20, 35 }, a:scatter_add({ 3, 1, 3 }, { 2, 1, 3 }))
    same(
      { { 0.5, 0.5 }, { 1.5, 3 } },
      cl.zeros({ 2, 2 }):scatter_add({ 2, 1, 2 }, { { 0.5, 1 }, { 0.5, 0.5 }, { 1, 2 } }, 1)
    )
  end)
end)

describe("searching and grouping", function()
  it("finds insertion points in a sorted array", function()
    local sorted, wanted = cl.array { 1, 2, 2, 5, 0 / 0 }, cl.array { 0, 2, 9, 0 / 0 }
    same(
      { { 1, 2, 5, 5 }, { 1, 4, 5, 6 } },
      tables(sorted:searchsorted(wanted), sorted:searchsorted(wanted, { side = "right" }))
    )
    assert.equal(3, cl.array({ 1, 2, 3 }):searchsorted(2.5))
    assert.equal(1, cl.array({ 1, 5 }, "uint64"):searchsorted(-1))
    assert.equal(2, cl.array({ 2048, 2050 }, "float16"):searchsorted(2049))
    same({ 2, 2 }, cl.array({ 0.1, math.huge }, "float16"):searchsorted({ 0.1, 7e4 }, { side = "right" }))
  end)

  it("makes histograms with a closed last bin", function()
    local a = cl.array { 0, 1, 1, 2.5, 4, 9, 0 / 0 }
    same({ { 1, 2, 1, 1 }, { 0, 1, 2, 3, 4 } }, tables(a:histogram { bins = 4, range = { 0, 4 } }))
    same({ 3, 3 }, (a:histogram { bins = { 0, 2, 9 } }))
    same({ 120000 }, cl.ones(2, "int32"):bincount(1, { weights = cl.full(2, 60000, "float16") }))
    if support.has_float64 then same({ 0.1 }, (cl.ones(1, "float64"):histogram { bins = 1, weights = { 0.1 } })) end
    fails(function() a:histogram() end, "range")
  end)

  it("groups values by key", function()
    local keys, values = cl.array({ 3, 1, 3, 4 }, "int32"), cl.array({ 10, 20, 30, 40 }, "int32")
    same({ { 1, 3, 4 }, { 1, 2, 4, 5 }, { 20, 10, 30, 40 } }, tables(keys:group_by(values)))
    same({ { 1, 2, 3, 4, 5 }, { 1, 2, 2, 4, 5, 5 }, { 20, 10, 30, 40 } }, tables(keys:group_by(values, { count = 5 })))
    same({ { 1, 3, 4 }, { 20, 40, 40 } }, tables(keys:reduce_by_key(values)))
    same({ { 1, 3, 4 }, { 1, 2, 1 } }, tables(keys:unique()))
    same({ {}, {} }, tables(cl.zeros(0, "int32"):unique()))
    same({ { 4, 3 }, { 4, 1 } }, tables(keys:topk(2)))
  end)

  it("builds lists", function()
    local divisors = cl.list_builder {
      inputs = "int k",
      outputs = "int found, float square",
      body = "for (int d = 1; d <= k; d++) if (k % d == 0) append_found(d); if (k > 1) append_square(k * k);",
    }
    local lists = divisors(cl.array({ 6, 0, 1, 5 }, "int32"))
    same({ { 1, 2, 3, 6, 1, 1, 5 }, { 1, 5, 5, 6, 8 } }, tables(lists.found.values, lists.found.starts))
    same({ { 36, 25 }, { 1, 2, 2, 2, 3 } }, tables(lists.square.values, lists.square.starts))
    local truths = cl.list_builder { inputs = "int x", outputs = "bool t", body = "append_t(x); append_t(0.5f);" }
    same({ true, true }, truths(cl.array { 256 }).t.values)
    same({ 1 }, divisors(cl.zeros(0, "int32")).found.starts)
    local picked = cl.list_builder { inputs = "int x", outputs = "int v", body = "append_v((int[]){7, 8}[x]);" }
    same({ 8, 7 }, picked(cl.array { 1, 0 }).v.values)
  end)
end)

describe("grouping by too few keys", function()
  it("is refused under the name that was called", function()
    for _, name in ipairs { "group_by", "reduce_by_key" } do
      support.fails(
        function() cl[name](cl.array { 1, 2 }, cl.array { 1, 2, 3 }) end,
        name .. ": there are 2 keys",
        "{3}"
      )
    end
  end)
end)
