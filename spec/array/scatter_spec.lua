-- Sums into bins, by each of the ways that the number of bins and of values can choose.

local cl = require "lunacl"
local support = require "support"

local same, list = support.same, support.list

local function totals_of(count, indices, values)
  local totals = list(count, function() return 0 end)
  for k, index in ipairs(indices) do
    if totals[index] then totals[index] = totals[index] + values[k] end
  end
  return totals
end

support.each_variant("sums into bins", function()
  it("are right for few and many bins, each at its own scale", function()
    -- A GPU uses masks up to 32 bins, and exact sums from 16 values for each bin.
    for _, case in ipairs { { 32, 600 }, { 33, 600 }, { 300, 4800 }, { 300, 4799 } } do
      local count, indices = case[1], support.integers(case[2], 1, case[1])
      local function scale(index) return 2.0 ^ (index * 37 % 260 - 149) end
      local values = list(#indices, function(k) return math.random(-999, 999) * scale(indices[k]) end)
      same(
        totals_of(count, indices, values),
        cl.zeros(count):scatter_add(cl.array(indices, "int32"), cl.array(values, "float32"))
      )
    end
  end)

  it("pass on infinities and NaNs, and leave the other bins alone", function()
    local indices = list(1000, function(k) return k % 5 + 1 end)
    local values = list(1000, function(k) return ({ math.huge, -math.huge, 0 / 0, 1, 1, 1, math.huge })[k] or 1 end)
    local result = cl.full(40, -0.0):scatter_add(cl.array(indices, "int32"), cl.array(values, "float32"))
    same({ 200, math.huge, 0 / 0, 0 / 0, 200 }, result[{ { 1, 5 } }])
    assert.equal(-math.huge, 1 / result[6])
  end)

  support.it_if_large("stay accurate, and give the same bits on every run", function()
    local generator = cl.random.new(3)
    local indices, values = cl.eval(generator:integers(300000, 1, 40, "int32"), generator:normal(300000):exp())
    local first = indices:bincount(40, { weights = values })
    same(totals_of(40, indices:totable(), values:totable()), first, 2e-7)
    assert.equal(first:tobytes(), indices:bincount(40, { weights = values }):tobytes())
  end)

  it("leave out what is beyond the bins, at any length of vector", function()
    for _, length in ipairs { 1, 15, 16, 17, 4097 } do
      local values = list(
        length,
        function(k) return ({ -1 << 31, (1 << 31) - 1, 0, 8, 9 })[k % 9] or math.random(7) end
      )
      same(totals_of(7, values, list(length, function() return 1 end)), cl.array(values, "int32"):bincount(7))
    end
  end)

  it("put each edge of even bins, and its neighbours, on the right side", function()
    -- The second range's bins are too few units of the last place wide to be found by arithmetic.
    for _, range in ipairs { { -0.3, 0.7 }, { 1000, 1000.1 } } do
      local _, edges = cl.zeros(1):histogram { bins = 97, range = range }
      local values = cl.concatenate {
        edges,
        edges:nextafter(-math.huge),
        cl.array { 0 / 0, math.huge, -math.huge },
        edges[{ { -1, -1 } }]:nextafter(math.huge),
      }
      same(list(97, function(k) return k == 97 and 3 or 2 end), (values:histogram { bins = 97, range = range }))
    end
  end)
end)
