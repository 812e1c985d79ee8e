-- On the first devices that there are, or else on two contexts of one.

local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

local devices = cl.devices()
local queues = { cl.queue(devices[1]), cl.queue(devices[2] or cl.context(devices[1])), cl.queue(devices[1]) }
local LONG = support.is_small and 1001 or 2000003

local function sharded(values, dtype, weights)
  local whole = cl.array(values, dtype)
  return cl.shard(whole, queues, { weights = weights })
end

local function lengths(s)
  return support.list(#s.parts, function(k) return #s.parts[k] end)
end

describe("sharded arrays", function()
  before_each(function() math.randomseed(11) end)

  it("give what plain Lua does, at any length", function()
    for _, length in ipairs { 0, 1, 2, 1000, LONG } do
      local values, running, squares = support.integers(length, -1000, 1000), {}, 0
      for k, value in ipairs(values) do
        running[k], squares = (running[k - 1] or 0) + value, squares + value * value
      end
      local s = sharded(values, "int32", length > 2 and { 3, 5, 1 } or nil)
      same(values, s:gather())
      same({ running[length] or 0, squares }, { s:sum(), (s * s):sum() })
      same(running, s:cumsum())
      table.sort(values)
      same(values, s:sort())
    end
  end)

  it("have pieces by weight, on their queues, and adopt others", function()
    local s = sharded(support.integers(10, 0, 9), "uint8", { 1, 0, 4 })
    assert.same({ { 2, 0, 8 }, { 10 }, "uint8", 10 }, { lengths(s), s.shape, s.dtype, #s })
    assert.is_true(s.parts[2].queue == queues[2] and s:gather(queues[2]).queue == queues[2])
    local own = cl.ones(2, { queue = queues[2] })
    local adopted = cl.shard { cl.zeros(1), own }
    same({ 0, 1, 1 }, { adopted[1], adopted[2], adopted[-1] })
    adopted:set(adopted + 1):release()
    same({ 2, 2 }, own)
    fails(function() return adopted + 1 end, "released")
  end)

  it("fuse within each piece, and take plain and differently cut operands", function()
    local rows = { { 1, 2 }, { 3, 4 }, { 5, 6 } }
    local s, other = sharded(rows, "float32"), sharded(rows, "float32", { 0, 2, 1 })
    local before = cl.stats().launches
    local result = (2 * s - (-s):abs() + s ^ 2):eval()
    assert.equal(3, cl.stats().launches - before)
    same({ { 2, 6 }, { 12, 20 }, { 30, 42 } }, result)
    same({ { 13, 26 }, { 19, 32 }, { 25, 38 } }, cl.array { 10, 20 } + s + other + cl.array(rows))
    same({ { 0, 0 }, { 3, 4 }, { 5, 5 } }, cl.where(s:gt(2), rows, 0):clip(0, 5):astype "int8")
  end)

  it("take a list as a whole, and read before they write", function()
    same({ 1, 2, 1.5, 2 }, sharded({ 1, 2, 3, 4 }, "int64") * { 1, 1, 0.5, 0.5 })
    same({ { 7, 8 }, { 7, 8 } }, cl.shard(cl.zeros(2, "complex64"), queues):set { 7, 8 })
    local s = sharded({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, "int32")
    fails(function() return s:set { { 9, 9 }, { 9, 9 }, { 9, 1 << 40 } } end, "{3, 2}")
    cl.elementwise { inputs = "int a, int b", outputs = "int c", body = "c = a - b" }(s, s[1], { out = s })
    same({ { 0, 0 }, { 2, 2 }, { 4, 4 } }, s)
    fails(function() return s:sum { axis = 1, out = cl.zeros({ 3, 2 }, "int64") } end, "out has shape {3, 2}")
    fails(function() return s:cumsum { axis = 1, out = sharded(s:totable(), "int64", { 1, 0, 0 }) } end, "cut as")
    local part = s.parts[3]
    s:release()
    same({ { 4, 4 } }, part)
  end)

  it("read every piece before they write any", function()
    local a, b = cl.array { 1, 2 }, cl.array { 3, 4 }
    local s = cl.shard { a, b }
    same({ 3, 4, 1, 2 }, s:set(cl.shard { b, a }))
    same({ 1, 3, 6, 10 }, cl.shard({ b, a }):cumsum { out = s })
    same({ 6, 10, 1, 3 }, cl.map(function(x) return x end, cl.shard { b, a }, { out = s }))
    same({ 6, 16, 17, 20 }, s:cumsum { out = s })
    same({ 0, 10, 11, 14 }, cl.map(function(x, y) return x - y end, s, a[{ { 1, 1 } }]:squeeze(), { out = s }))
  end)

  it("reduce as one array does", function()
    local a = cl.array(support.list(7, function() return support.integers(3, -9, 9) end), "float32")
    local s = cl.shard(a, queues)
    for name in ("min argmax mean var norm any"):gmatch "%S+" do
      same(a[name](a), cl[name](s), 1e-6, name)
      same(a[name](a, 1):totable(), s[name](s, 1), 1e-6, name)
    end
    same(a:sum({ axis = 2, keepdims = true }):totable(), s:sum { axis = 2, keepdims = true })
    same({ { a:sum() } }, s:sum { keepdims = true, out = cl.zeros { 1, 1 } })
    same({ a:dot(a), true }, { s:dot(a), s:allclose(s) })
    same(a:cumsum(1):totable(), s:cumsum(1))
    same(a:cummax(2):totable(), s:cummax(2))
    same(a:cumsum({ exclusive = true }):totable(), s:cumsum { exclusive = true })
    fails(function() return sharded({}, "float32"):max() end, "empty")
  end)

  it("show generators the whole's i and n", function()
    local s = sharded({ 5, 6, 7, 8, 9 }, "int32")
    local place = cl.elementwise { inputs = "int x, int *tens", outputs = "long y", body = "y = x + tens[i] + 100 * n" }
    same({ 515, 526, 537, 548, 559 }, place(s, cl.range(10, 50, 10, "int32")))
    local weigh = cl.reduction {
      inputs = "int x, int by",
      type = "long",
      map = "x * i",
      combine = "a + b",
      neutral = "0",
      finish = "a * by + n",
    }
    assert.equal(805, weigh(s, 10))
    local lists = cl.list_builder { inputs = "int x", outputs = "long v", body = "if (x % 2) append_v(i);" }(s)
    same({ { 0, 2, 4 }, { 1, 2, 2, 3, 3, 4 } }, { lists.v.values:totable(), lists.v.starts:totable() })
    assert.is_true(
      cl.map(function(x) return x // 2 end, s, { out = s:astype("int64"):eval() }):eq({ 2, 3, 3, 4, 4 }):all()
    )
  end)

  it("carry scans across pieces in order, and up to a segment's head", function()
    local digits = cl.scan {
      inputs = "long x, bool head",
      type = "long2",
      map = "{x, 10}",
      combine = "{a.x * b.y + b.x, a.y * b.y}",
      neutral = "{0, 1}",
      segment = "head",
      outputs = "long now, long earlier",
      store = "now = item.x; earlier = prev_item.x;",
      total = true,
    }
    local s = sharded({ 1, 2, 3, 4, 5, 6 }, "int64")
    local now, earlier, total = digits(s, cl.array { false, false, false, true, false, false })
    same(
      { { 1, 12, 123, 4, 45, 456 }, { 0, 1, 12, 0, 4, 45 }, { 456, 1000 } },
      { now:totable(), earlier:totable(), total }
    )
    same({ 1, 12, 3, 34, 345, 3456 }, digits(s, cl.array { false, false, true, false, false, false }))
    same({ 1, 2, 3, 4, 5, 6 }, cl.accumulate(function(a, b) return b ~= 0 and b or a end, 0, s))
  end)

  it("sort stably, and stay balanced when most keys are equal", function()
    local values = support.list(
      support.is_small and 300 or 30000,
      function(k) return ({ -0.0, 1.5, 0 / 0, -2.0 })[k * 7 % 23] or 0.0 end
    )
    local a = cl.array(values, "float32")
    for _, is_descending in ipairs { false, true } do
      local sorted = cl.sort(cl.shard(a, queues), { descending = is_descending })
      assert.is_true(a:sort({ descending = is_descending }):tobytes() == sorted:tobytes())
      same({ #a / 3, #a / 3, #a / 3 }, lengths(sorted), 0.01)
    end
    same({ { 1, 2 }, { 3, 4 } }, sharded({ { 2, 1 }, { 4, 3 } }, "int32"):sort())
  end)

  it("point to gather for what they lack", function()
    local s = sharded({ 1, 2, 3 }, "int32")
    for _, work in ipairs {
      function() return s:reshape { 3, 1 } end,
      function() return cl.argsort(s) end,
      function() return cl.median(s) end,
      function() return cl.bincount(s, 3) end,
      function() return cl.concatenate { s, s } end,
      function() return cl.array(s) end,
      function() return s[{ { 1, 2 } }] end,
      function() return s + cl.zeros { 2, 3 } end,
      function() return cl.zeros(3):set(s) end,
    } do
      fails(work, ":gather()")
    end
    fails(function() return cl.shard(s, queues, { weights = { 1 } }) end, "1 weights for 3 queues")
    fails(function() return cl.shard { cl.zeros(1), cl.zeros { 1, 2 } } end, "piece 2")
  end)

  support.it_if(cl.current().device.name:find "^pthread", "PoCL 3")(
    "hold more than a device's largest allocation",
    function()
      local output = support.script(
        [[local parts, length = {}, 40000000
        for number = 1, 2 do
          local queue = cl.queue(number)
          assert(8 * length > queue.device.max_mem_alloc_size)
          local counted = cl.range((number - 1) * length, number * length - 1, { queue = queue, dtype = "int32" })
          -- 7919 and 2 * length have no common factor, so this shuffles the numbers below that.
          parts[number] = (counted:astype "int64" * 7919 % (2 * length)):astype "int32"
        end
        local s = cl.shard(parts)
        local strays = cl.reduction {
          inputs = "int x", type = "int", map = "x != i", combine = "a + b", neutral = "0",
        }
        print(s:sum() == length * (2 * length - 1), strays(s:sort()), (pcall(s.gather, s)))]],
        { POCL_DEVICES = "pthread pthread", POCL_MEMORY_LIMIT = "1" }
      )
      assert.equal("true\t0\tfalse\n", output)
    end
  )

  it("move between contexts in pieces", function()
    local a = cl.range(1, support.is_small and 100 or 9000000, { dtype = "int32", queue = queues[1] }):flip()
    local moved = a:to(queues[2])
    assert.is_true(moved.queue == queues[2] and moved:tobytes() == a:tobytes())
  end)
end)
