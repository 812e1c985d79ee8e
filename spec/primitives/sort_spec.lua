local cl = require "lunacl"
local support = require "support"

local same, fails, order_of = support.same, support.fails, support.order_of
local it_if_large = support.it_if_large
local LONG = support.is_small and 1100 or 70001

local function taken(values, order)
  return support.list(#order, function(k) return values[order[k]] end)
end

local function sorted_copy(values)
  local copy = support.slice(values, 1, #values)
  table.sort(copy)
  return copy
end

local SPECIAL = { 0.0, -0.0, 0 / 0, -(0 / 0), math.huge, -math.huge, 1e-40, -1e-40 }

local function random_float()
  return SPECIAL[math.random(80)] or support.float32((math.random() - 0.5) * 2 ^ math.random(-20, 20))
end

local KEYS = {
  { "int8", function() return math.random(-128, 127) end },
  { "uint16", function() return math.random(0, 65535) end },
  { "int32", function() return math.random(-1 << 31, (1 << 31) - 1) end },
  { "int64", function() return math.random(0) >> math.random(0, 1) * math.random(60) end },
  { "uint64", function() return math.random(0) end, math.ult },
  { "float32", random_float },
  { "float64", random_float },
}

support.each_variant("sorts", function()
  it("take any length", function()
    for _, length in ipairs(support.edge_lengths(1 << 16)) do
      local values = support.integers(length, 0, 0xffffffff)
      same(sorted_copy(values), cl.array(values, "uint32"):sort(), nil, "length " .. length)
    end
  end)

  it_if_large("take millions", function()
    local values = support.integers(2000003, 0, 0xffffffff)
    same(sorted_copy(values), cl.array(values, "uint32"):sort())
  end)

  it("take constant, sorted, clustered and skewed keys", function()
    for _, make in ipairs {
      function() return 42 end,
      function(k) return k end,
      function(k) return k == 1 and 0xffffffff or math.random(0, 3) << 12 | math.random(0, 40) end,
      function() return math.random(0, 0xffffffff) >> math.random(0, 31) end,
      function() return math.random(3) == 1 and math.random(0, 0xffffffff) or 0xffffffff end,
      function(k) return k % 1000 == 0 and math.random(0, 0xffffffff) or 70000 + math.random(0, 9) end,
    } do
      local values = support.list(2 * LONG, make)
      same(sorted_copy(values), cl.array(values, "uint32"):sort())
    end
  end)

  for _, key in ipairs(KEYS) do
    local dtype, make, less = table.unpack(key)
    support.it_if(dtype ~= "float64" or support.has_float64, "float64")(
      "order " .. dtype .. " stably both ways",
      function()
        for _, length in ipairs { 100, LONG } do
          local keys = cl.array(support.list(length, make), dtype)
          local values, positions = keys:totable(), cl.array(support.list(length, function(k) return k end), "int32")
          for _, is_descending in ipairs { false, true } do
            local order = order_of(values, is_descending, less)
            local sorted, moved = cl.sort_by_key(keys, positions, { descending = is_descending })
            same(order, moved)
            same(taken(values, order), sorted)
          end
        end
      end
    )
  end

  it("move a constant payload in a tile that is not full", function()
    -- scatter_add sorts its values by their index.
    local totals = cl.zeros(1824, "uint8"):scatter_add(cl.range(1, 1824), 3)
    same(support.list(1824, function() return 3 end), totals)
  end)

  it("read views, and leave them alone", function()
    local values = support.integers(3 * LONG, 0, 0xffffffff)
    local a = cl.array(values, "uint32")
    for _, range in ipairs { { 2, LONG, 1 }, { 3 * LONG, 5, -3 } } do
      same(sorted_copy(support.slice(values, table.unpack(range))), a[{ range }]:sort())
    end
    same(values, a)
  end)

  it("sort each row", function()
    local shapes = support.is_small and { { 9, 8 }, { 2, 300 } } or { { 5000, 8 }, { 30, 1000 }, { 2, 70000 } }
    for _, shape in ipairs(shapes) do
      local rows = support.list(shape[1], function() return support.integers(shape[2], 0, 5000) end)
      same(
        support.list(#rows, function(y) return sorted_copy(rows[y]) end),
        cl.array(rows, "uint32"):sort { bits = 13 }
      )
    end
  end)

  it("sort many short rows, on both sides of what fits a sorting network", function()
    for _, length in ipairs(support.is_small and { 37 } or { 1, 3, 4, 5, 37, 256, 1024, 1025, 2048, 2049 }) do
      for _, count in ipairs { 7, 19 } do
        local rows = support.list(count, function() return support.integers(length, -1 << 31, (1 << 31) - 1) end)
        same(support.list(count, function(y) return sorted_copy(rows[y]) end), cl.array(rows, "int32"):sort())
      end
    end
  end)

  for _, key in ipairs(KEYS) do
    local dtype, make, less = table.unpack(key)
    local is_run = dtype == "float32" or not support.is_small and (dtype ~= "float64" or support.has_float64)
    support.it_if(is_run, "a fast device with float64")("keep the bits of short columns of " .. dtype, function()
      -- Only the first sixteen have NaNs and negative zeros.
      local keys = cl.array(
        support.list(50, function()
          return support.list(35, function(x)
            local value = make()
            return x > 16 and (value ~= value or value == 0) and 0 or value
          end)
        end),
        dtype
      )
      local as_bits = "uint" .. 8 * cl.dtype(dtype).size
      local columns, bits = keys:transpose():totable(), keys:view(as_bits):transpose():totable()
      for _, is_descending in ipairs { false, true } do
        same(
          support.list(35, function(x) return taken(bits[x], order_of(columns[x], is_descending, less)) end),
          keys:sort({ axis = 1, descending = is_descending }):view(as_bits):transpose()
        )
      end
    end)
  end

  it("give indices", function()
    local values = support.list(LONG, random_float)
    local keys = cl.array(values, "float32")
    same(order_of(keys:totable()), keys:argsort())
  end)
end)

describe("sorts", function()
  it("do not take the kernel of another dtype with the same C type", function()
    same({ 1, 2, 3 }, cl.array({ 3, 1, 2 }, "uint16"):eval():sort())
    same({ -5, -1, 2 }, cl.array({ 2, -1, -5 }, "float16"):eval():sort())
  end)

  it("put negative keys first, NaNs last, and ties in their order", function()
    same({ -5, -1, 2, 3 }, cl.array({ 3, -1, 2, -5 }, "int32"):sort())
    same({ 5, 7, 2, 4, 1, 3, 6 }, cl.array({ 0.77, 0, 0 / 0, 0.5, -math.huge, -(0 / 0), -2 }):argsort())
    same({ 2, 4, 1, 3 }, cl.array({ 1.0, 2, 1, 2 }):argsort { descending = true })
    same({ 1, 0 }, cl.array({ 2.0, 1 }):argsort { origin = 0 })
  end)

  it("keep the bits of zeros and NaNs", function()
    local bytes = string.pack("I4I4I4I4", 0xffc00001, 0, 0x80000000, 0x7fc00002)
    same({ 0, 0x80000000, 0xffc00001, 0x7fc00002 }, cl.frombytes(bytes, "float32"):sort():view "uint32")
  end)

  it("sort along the first axis", function()
    local sorted = cl.array({ { 5, 1 }, { 2, 7 }, { 3, 0 } }):sort(1)
    same({ { 2, 0 }, { 3, 1 }, { 5, 7 } }, sorted)
    assert.is_true(sorted.contiguous)
  end)

  it("move several values of any shape", function()
    local keys, rows, flags =
      cl.sort_by_key(cl.array { 3.0, 1, 2 }, cl.array { { 1, 2 }, { 3, 4 }, { 5, 6 } }, cl.array { true, false, true })
    same(
      { { 1, 2, 3 }, { { 3, 4 }, { 5, 6 }, { 1, 2 } }, { false, true, true } },
      { keys:totable(), rows:totable(), flags:totable() }
    )
  end)

  it("refuse what they cannot mean", function()
    fails(function() cl.sort_by_key(cl.empty(3), cl.empty(4)) end, "3 keys", "{4}")
    fails(function() cl.empty(3):sort { bits = 8 } end, "unsigned")
    fails(function() cl.empty(3, "float2"):sort() end, "numbers")
    fails(function() cl.sort { 3, 1 } end, "must be an array")
  end)
end)

describe("the sort for devices that cut loops short", function()
  local tuning = require "lunacl.launch.tuning"
  lazy_teardown(function() tuning.force(nil) end)

  it("is stable in each row", function()
    tuning.force "llvmpipe"
    local rows = { support.list(1100, random_float), support.integers(1100, 0, 9) }
    same({ order_of(rows[1], true), order_of(rows[2], true) }, cl.array(rows, "float32"):argsort { descending = true })
  end)
end)
