local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

local function philox(counter, key)
  local a, b, c, d, low, high = counter & 0xffffffff, counter >> 32, 0, 0, key & 0xffffffff, key >> 32
  for _ = 1, 10 do
    local first, second = a * 0xd2511f53, c * 0xcd9e8d57
    a, b, c, d = second >> 32 ~ b ~ low, second & 0xffffffff, first >> 32 ~ d ~ high, first & 0xffffffff
    low, high = low + 0x9e3779b9 & 0xffffffff, high + 0xbb67ae85 & 0xffffffff
  end
  return { a, b, c, d }
end

support.each_variant("random bits", function()
  it("are Philox4x32-10, with a fresh counter for each call", function()
    same({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }, cl.random.new(0):bits(4))
    local seed = 0x123456789abcdef
    local generator = cl.random.new(seed)
    same(support.list(5001, function(k) return philox((k - 1) // 4, seed)[(k - 1) % 4 + 1] end), generator:bits(5001))
    same({ philox(1251, seed) }, generator:bits { 1, 4 })
  end)
end)

describe("random numbers", function()
  local generator
  before_each(function() generator = cl.random.new(1) end)

  it("draw every element, and never reach high", function()
    for _, length in ipairs { 300, 301, 302, 303, 10007 } do
      for _, value in ipairs(generator:uniform(length, { low = 4, high = 7 }):totable()) do
        assert.is_true(value > 4 and value < 7)
      end
    end
    assert.equal(2 ^ 24, generator:uniform(1000, { low = 2 ^ 24, high = 2 ^ 24 + 2 }):max())
  end)

  it("stay in bounds for the extreme words", function()
    local convert = cl.elementwise {
      inputs = "uint word",
      outputs = "float unit, float normal",
      preamble = require("lunacl.codegen.source").file "random/philox.cl",
      body = "unit = unit_float(word); normal = normal_float((ulong)word << 32 | word);",
    }
    local unit, normal = convert(cl.array({ 0, 0xffffffff }, "uint32"))
    same({ 0, 1 - 2 ^ -24 }, unit)
    assert.is_true(math.abs(normal[1]) < 7 and math.abs(normal[2]) < 7)
  end)

  support.it_if_large("have the right moments", function()
    local normal = generator:normal(1000000, { mean = 3, std = 2 }):eval()
    same({ 3, 2, 0.841345 }, { normal:mean(), normal:std(), normal:lt(5):mean() }, 3e-3)
  end)

  support.it_if_large("give integers at both ends, with no bias", function()
    same(support.list(6, function() return 1 / 6 end), generator:integers(600000, 1, 6):bincount(6) / 600000, 2e-3)
    -- A plain remainder would put half of these, not a third, in the lowest third.
    same(1 / 3, generator:integers(600000, math.mininteger, 1 << 62):lt(-1 << 62):mean(), 3e-3)
    fails(function() generator:integers(1, 0, 256, "uint8") end, "uint8")
    fails(function() generator:uniform(1, { low = 2 }) end, "below high")
  end)

  it("shuffle", function()
    local shuffled = generator:permutation(1000):totable()
    assert.is_not.same(support.list(1000, function(k) return k end), shuffled)
    table.sort(shuffled)
    same(support.list(1000, function(k) return k end), shuffled)
  end)

  support.it_if_large("repeat after a seed, and allocate nothing in a Monte Carlo sum", function()
    local function estimate()
      cl.random.seed(5)
      local x, y = cl.random.uniform(1 << 24), cl.random.uniform(1 << 24)
      return 4 * (x * x + y * y):lt(1):mean()
    end
    local peak = cl.memory().peak
    same(math.pi, estimate(), 1e-3)
    assert.equal(estimate(), estimate())
    assert.is_true(cl.memory().peak <= peak + (1 << 20))
  end)
end)

describe("a generator", function()
  it("draws on its own queue, unless a draw names another", function()
    local own = cl.queue()
    assert.equal(own, cl.random.new({ queue = own }):uniform(1).queue)
    local generator = cl.random.new(0, { queue = own })
    same({ 0x6627e8d5 }, generator:bits(1))
    assert.equal(own, generator:permutation(2).queue)
    assert.equal(cl.current(), generator:normal(1, { queue = cl.current() }).queue)
    fails(function() generator.bits(1) end, "expected a random generator", "colon")
    fails(function() cl.random.seed {} end, "the seed must be an integer")
  end)

  it("can be closed", function()
    local kept, draws
    do
      local generator <close> = cl.random.new(0)
      kept, draws = generator, generator:bits(1)
    end
    assert.equal(0x6627e8d5, draws[1])
    support.fails(function() return kept:bits(1) end, "released")
  end)
end)

describe("other distributions", function()
  local COUNT = support.is_small and 2000 or 100000

  it("give Poisson's probabilities, on both sides of the change of method", function()
    local generator = cl.random.new(5)
    for _, mean in ipairs { 0.3, 9.9, 10, 37.5 } do
      local counts, chance = generator:poisson(COUNT, mean):bincount(99, { origin = 0 }):totable(), math.exp(-mean)
      for value, count in ipairs(counts) do
        assert.is_true(math.abs(count - COUNT * chance) <= 5 * math.sqrt(COUNT * chance) + 2, mean .. ": " .. value - 1)
        chance = chance * mean / value
      end
    end
  end)

  it("are counted in full when they are fused into a histogram, as are long integer powers", function()
    assert.equal(COUNT, cl.random.new(5):poisson(COUNT, 9.9):bincount(99, { origin = 0 }):sum())
    local odd = cl.range(1, 2 * COUNT, 2)
    support.same({ COUNT }, ((odd ^ (1 << 20)) % 4):bincount(1))
  end)

  it("take a mean for each element, however large", function()
    local draws = cl.random.new(5):poisson({ COUNT, 2 }, cl.array { 0, 1 << 40 }):eval()
    local gaps = (draws[{ {}, 2 }] - (1 << 40)) / 2 ^ 20
    same({ 0, 0, 1 }, { draws[{ {}, 1 }]:max(), gaps:mean(), gaps:std() }, 5 / math.sqrt(COUNT))
    same({ 255 }, cl.random.poisson(1, 1000, "uint8"))
    fails(function() return cl.random.poisson(3, -1) end, "from 0 to")
    fails(function() return cl.random.poisson(3, cl.array { 1, 0 / 0, 1 }) end, "from 0 to")
  end)

  it("give exponential numbers", function()
    local draws = cl.random.new(5):exponential(COUNT, { scale = 3 }):eval()
    same({ 1, math.exp(-1) }, { draws:mean() / 3, draws:gt(3):mean() }, 5 / math.sqrt(COUNT))
    assert.is_true(draws:min() >= 0)
  end)

  it("fill the lanes of vectors", function()
    local vectors, lanes = cl.random.new(5):normal({ 2, 3 }, { dtype = "float4" }), cl.random.new(5):normal { 2, 3, 4 }
    same(lanes:totable(), vectors)
    assert.equal("float3", cl.random.uniform(2, { dtype = "float3", low = 1, high = 2 }).dtype)
  end)
end)
