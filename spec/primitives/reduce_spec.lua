local cl = require "lunacl"
local support = require "support"
local tuning = require "lunacl.launch.tuning"

local same, fails = support.same, support.fails
local it_if_large = support.it_if_large

local function sum_of(values)
  local total = 0
  for _, value in ipairs(values) do
    total = total + value
  end
  return total
end

support.each_variant("reductions", function(kind)
  it("sum at every tile edge", function()
    for _, length in ipairs(support.edge_lengths(1 << 18)) do
      local values = support.integers(length, -1 << 31, (1 << 31) - 1)
      same(sum_of(values), cl.array(values, "int32"):sum(), nil, "length " .. length)
    end
  end)

  it_if_large("sum millions", function()
    local values = support.integers(3000017, -1000, 1000)
    same(sum_of(values), cl.array(values, "int32"):sum())
  end)

  it("read views with an offset, a step or a reversal", function()
    local count = support.is_small and 2100 or 200003
    local values = support.integers(count, -1000, 1000)
    local a = cl.array(values, "int32")
    for _, range in ipairs { { 2, count, 1 }, { 3, count - 1, 3 }, { count, 5, -2 } } do
      same(sum_of(support.slice(values, table.unpack(range))), a[{ range }]:sum())
    end
  end)

  it("reduce along any axes", function()
    local shapes = support.is_small and { { 3, 40, 36 } } or { { 3, 700, 40 }, { 4, 20000, 4 }, { 2, 3, 70000 } }
    for _, shape in ipairs(shapes) do
      local values = support.integers(shape[1] * shape[2] * shape[3], -99, 99)
      local a = cl.array(values, "int64"):reshape(shape)
      for _, axes in ipairs { { 1 }, { 2 }, { 3 }, { 1, 3 } } do
        local expected = {}
        for flat, value in ipairs(values) do
          local at, place =
            { (flat - 1) // (shape[2] * shape[3]), (flat - 1) // shape[3] % shape[2], (flat - 1) % shape[3] }, 0
          for axis = 1, 3 do
            if axis ~= axes[1] and axis ~= axes[2] then place = place * shape[axis] + at[axis] end
          end
          expected[place + 1] = (expected[place + 1] or 0) + value
        end
        same(expected, a:sum(axes):flatten(), nil, table.concat(shape, "x") .. " along " .. table.concat(axes, ","))
      end
    end
  end)

  it("keep the order of an ordered reduction", function()
    local compose = cl.reduction {
      inputs = "uint2 f",
      type = "uint2",
      neutral = "(uint2)(1, 0)",
      ordered = true,
      combine = "(uint2)(a.x * b.x, a.y * b.x + b.y)",
    }
    for _, length in ipairs { 0, 1, 77, support.is_small and 1500 or 300001 } do
      local maps, m, c = support.list(length, function() return { math.random(99) * 2 + 1, math.random(99) } end), 1, 0
      for _, map in ipairs(maps) do
        m, c = m * map[1] & 0xffffffff, (c * map[1] + map[2]) & 0xffffffff
      end
      same({ m, c }, compose(cl.array(maps, "uint2")))
    end
  end)

  it("pass NaN on from min and max", function()
    local values = support.integers(1500, -500, 500)
    local a = cl.array(values, "float32")
    same({ math.min(table.unpack(values)), math.max(table.unpack(values)) }, { a:min(), a:max() })
    a[777] = 0 / 0
    same({ 0 / 0, 0 / 0 }, { a:min(), a:max() })
  end)

  it_if_large("stay accurate, and repeat to the bit", function()
    local a = cl.ones(20000000)
    assert.equal(20000000, a:sum())
    a:set(0.1)
    -- With no groups, one work-item adds up what a GPU's kernel would share among a warp.
    local is_alone = kind == "gpu" and cl.current().device.max_work_group_size == 1
    same(20000000 * support.float32(0.1), a:sum(), is_alone and 3e-5 or 1e-6)
    assert.equal(a:sum(), a:sum())
  end)
end)

describe("reductions", function()
  support.it_if(not support.is_small and not support.is_llvmpipe, "a fast device")(
    "stay accurate in the CPU's kernels without vector types",
    function()
      tuning.force "cpu"
      finally(function() tuning.force(nil) end)
      tuning.override(cl.current(), "fused", { has_vectors = false })
      same(20000000 * support.float32(0.1), cl.full(20000000, 0.1):eval():sum(), 1e-6)
    end
  )

  it("give the neutral element of nothing, and refuse its extremes", function()
    local empty = cl.zeros(0)
    same({ 0, 1, 0 / 0 }, { empty:sum(), empty:prod(), empty:mean() })
    same({ 0, 0 }, cl.zeros({ 2, 0 }):sum(2))
    same({}, cl.zeros({ 0, 2 }):max(2))
    fails(function() empty:max() end, "max", "empty")
  end)

  it("widen integers, and average them exactly", function()
    local bytes = cl.full(support.is_small and 300 or 100001, 200, "uint8")
    assert.equal(200 * #bytes, bytes:sum())
    assert.equal(200, bytes:mean())
    same({ 200 }, bytes:mean { keepdims = true })
    assert.equal(200 * #bytes % 256, bytes:sum { dtype = "uint8" })
  end)

  it("take keepdims and out", function()
    local m, out = cl.array({ { 1, 2, 3 }, { 4, 5, 6 } }), cl.zeros(2, "int64")
    same({ { 6 }, { 15 } }, m:sum { axis = -1, keepdims = true })
    assert.equal(out, m:sum { axis = 2, out = out })
    same({ 6, 15 }, out)
    fails(function() m:sum { axis = 1, out = out } end, "{2}", "{3}")
    fails(function() m:sum(3) end, "axis 3", "2 axes")
    fails(function() m:sum(0) end, "count from 1")
    fails(function() m:sum(2, { keepdims = true }) end, "too many arguments")
    fails(function() m:sum { 2, axs = 2 } end, "'axis'")
    same({ { 6 }, { 15 } }, m:sum { 2, keepdims = true })
    fails(function() m:sum { keepdim = true } end, "'keepdims'")
  end)

  it("say what is wrong with a second array, or with an option", function()
    local a = cl.ones(2)
    fails(function() return cl.max(a, a) end, "maximum")
    fails(function() return a:min(0) end, "minimum")
    fails(function() return a:sum(a) end, "sum: expected an axis or options, got an array")
    fails(function() return a:cumsum(a) end, "cumsum: expected an axis or options")
    fails(function() return cl.unique(a, { x = 1 }) end, "option 'x'")
    fails(function() return a:copy { order = "C" } end, "option 'order'")
    fails(function() return a:sin { out = a } end, "option 'out'")
  end)

  it("fuse their input into one pass", function()
    local x, y = cl.array { 1.0, 2, 3 }, cl.array { 3.0, 2, 0 }
    local before = cl.stats().launches
    assert.equal(13, ((x - y) * (x - y)):sum())
    assert.equal(before + 1, cl.stats().launches)
  end)
end)
