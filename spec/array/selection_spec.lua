-- topk and quantiles, on both sides of the sizes from which they select and do not sort.

local cl = require "lunacl"
local support = require "support"
local tuning = require "lunacl.launch.tuning"

local same, order_of = support.same, support.order_of

local SPECIAL = { 0.0, -0.0, math.huge, -math.huge, 1e-40 }

local function random_float() return SPECIAL[math.random(2000)] or (math.random() - 0.5) * 2 ^ math.random(-9, 9) end

local function kernels_of(work)
  local names = {}
  for _, row in ipairs(cl.profile(work)) do
    names[row.name] = true
  end
  return names
end

support.each_variant("topk", function()
  local function check(keys, k, descending, less)
    local values = keys:totable()
    local order = support.slice(order_of(values, descending, less), 1, k)
    local top, indices = keys:topk(k, { descending = descending })
    same(order, indices)
    same(support.list(k, function(place) return values[order[place]] end), top)
    assert.same({ keys.dtype, "int32" }, { top.dtype, indices.dtype })
  end

  support.it_if_large("gives what a stable sort would, with ties, NaNs and a last block that is not whole", function()
    for _, make in ipairs {
      random_float,
      function(k) return k + 0.0 end,
      function() return math.random(3) == 1 and 0 / 0 or math.random(-2, 0) * 0.0 end,
      function(k) return k % 9000 == 0 and -math.huge or 0 / 0 end,
    } do
      local keys = cl.array(support.list(66001, make), "float32")
      check(keys, 100, true)
      check(keys, 100, false)
    end
    check(cl.array(support.integers(66001, -128, 127), "int8"), 1, true)
    check(cl.array(support.list(66001, function() return math.random(0) end), "uint64"), 7, true, math.ult)
  end)

  support.it_if_large("selects only a small part of a large array", function()
    local keys = cl.array(support.list(1 << 16, random_float), "float32")
    for _, case in ipairs { { keys, 4096, true }, { keys, 4097 }, { keys[{ { 2, -1 } }], 5 }, { keys, 0 } } do
      check(case[1], case[2], true)
      assert.equal(case[3], kernels_of(function() case[1]:topk(case[2]) end).select)
    end
  end)

  it("takes each row, along any axis", function()
    local rows = support.list(support.is_small and 65 or 70, function() return support.integers(1021, 0, 500) end)
    local top, indices = cl.array(rows, "int32"):transpose():topk(3, { axis = 1, origin = 0 })
    top, indices = top:transpose():totable(), (indices + 1):transpose():totable()
    for y, row in ipairs(rows) do
      local order = support.slice(order_of(row, true), 1, 3)
      same({ order, { row[order[1]], row[order[2]], row[order[3]] } }, { indices[y], top[y] })
    end
  end)
end)

support.each_variant("quantiles", function(kind)
  before_each(function() tuning.override(cl.current(), "sort", { min_select_size = 1 }) end)

  local function quantile(values, q)
    local sorted = support.slice(values, 1, #values)
    table.sort(sorted)
    local position = q * (#values - 1)
    local low, high = sorted[position // 1 + 1], sorted[math.min(position // 1 + 2, #values)]
    return (low == high or position % 1 == 0) and low or low + position % 1 * (high - low)
  end

  for _, case in ipairs {
    { "float32", random_float },
    { "float64", random_float },
    { "float16", function() return math.random(-2000, 2000) / 8 end },
    { "int8", function() return math.random(-128, 127) end },
    { "int64", function() return math.random(-1 << 20, 1 << 20) << 20 end },
    { "uint32", function() return math.random(0, 0xffffffff) end },
  } do
    local dtype, make = table.unpack(case)
    local is_run = dtype == "float32" or not support.is_small and (support.has_float64 or dtype ~= "float64")
    support.it_if(is_run, "a fast device with float64")("of " .. dtype .. " are those of sorted values", function()
      local a = cl.array(support.list(1 << 15, make), dtype)
      local values, qs = a:totable(), support.is_small and { 0.5 } or { 0, 0.5, 1 }
      same(
        support.list(#qs, function(k) return quantile(values, qs[k]) end),
        a:quantile(qs),
        dtype == "float16" and 1e-3 or 1e-6
      )
    end)
  end

  support.it_if_large("of rows see ties, and a NaN of either sign", function()
    local rows = support.list(5, function(y)
      return support.list(40000, function(x) return y == 1 and 7 or y == 2 and x % 2 or random_float() end)
    end)
    local expected = { 7, 0.5, quantile(rows[3], 0.5), 0 / 0, 0 / 0 }
    rows[4][9], rows[5][9] = 0 / 0, -(0 / 0)
    local a = cl.array(rows, "float32")
    same(expected, a:median(2), 1e-6)
    same(expected, a:transpose():copy():median(1), 1e-6)
  end)

  support.it_if_large("come from a sort if the rows are short, or many are wanted", function()
    local a = cl.array(support.list(1 << 15, random_float), "float32")
    local short, qs = a[{ { 2, -1 } }], { 0.1, 0.2, 0.3, 0.4 }
    same(quantile(short:totable(), 0.5), short:median(), 1e-6)
    same(quantile(a:totable(), 0.4), a:quantile(qs)[4], 1e-6)
    assert.is_true(kernels_of(function() short:median() end).sort and kernels_of(function() a:quantile(qs) end).sort)
    assert.is_nil(kernels_of(function() a:median() end).sort, kind)
  end)
end)
