local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

local function matrix(rows, columns)
  return support.list(rows, function() return support.integers(columns, -9, 9) end)
end

local function product(a, b)
  return support.list(#a, function(row)
    return support.list(#b[1], function(column)
      local total = 0
      for k = 1, #b do
        total = total + a[row][k] * b[k][column]
      end
      return total
    end)
  end)
end

support.each_variant("matmul", function()
  it("multiplies matrices, views and expressions", function()
    local a, b = cl.array(matrix(40, 70), "float32"), cl.array(matrix(70, 33), "float32")
    cl.full({ 40, 33 }, 0 / 0):eval():release() -- Leave NaNs in the pool, where the result may reuse them.
    for _, pair in ipairs {
      { a, b },
      { b:transpose(), a:transpose() },
      { a[{ { 3, 9 }, { 2, 21 } }], b[{ { 5, 24 }, { 30, 33 } }] },
      { a:flip(1)[{ {}, { 1, 70, 2 } }], b[{ { 1, 35 } }] + 1 },
      { a[1]:broadcast_to { 3, 70 }, b },
      { a[{ {}, { 2, 2 } }], b[{ { 3, 3 } }] },
    } do
      same(product(pair[1]:totable(), pair[2]:totable()), cl.matmul(pair[1], pair[2]))
    end
  end)

  it("broadcasts batches", function()
    local lefts, right = { matrix(3, 4), matrix(3, 4) }, matrix(4, 5)
    local expected = { product(lefts[1], right), product(lefts[2], right) }
    same(expected, cl.array(lefts, "float32"):matmul(right))
    same({ expected, expected }, cl.array(lefts, "float32"):matmul(cl.array({ { right }, { right } }, "float32")))
  end)

  it("takes vectors, integers, halves and empty matrices", function()
    local m = cl.array { { 1.0, 2 }, { 3, 4 } }
    same({ { 17, 39 }, { 23, 34 } }, { m:matmul({ 5, 6 }):totable(), cl.array({ 5, 6 }):matmul(m):totable() })
    assert.equal(11, cl.matmul(cl.array { 1, 2 }, cl.array { 3, 4 }))
    local a, b = matrix(5, 6), matrix(6, 7)
    for _, dtype in ipairs { "int16", "float16" } do
      local result = cl.matmul(cl.array(a, dtype), cl.array(b, dtype))
      assert.same({ dtype, product(a, b) }, { result.dtype, result:totable() })
    end
    same({ { 0, 0 }, { 0, 0 } }, cl.matmul(cl.zeros { 2, 0 }, cl.zeros { 0, 2 }))
  end)

  support.it_if(support.has_float64 and not support.is_small, "float64 and user events")(
    "multiplies complex doubles, after the work of another queue",
    function()
      local user_event, other = cl.user_event(), cl.queue { out_of_order = true }
      local b = cl.zeros({ 2, 2 }, { dtype = "complex128", queue = other })
      local a = cl.array({ { { 0, 1 }, { 2, 0 } }, { { 0, 0 }, { 1, 1 } } }, "complex128")
      other:barrier { user_event }
      b:set(a)
      local square = cl.matmul(a, b)
      user_event:complete()
      same({ { { -1, 0 }, { 2, 4 } }, { { 0, 0 }, { 0, 2 } } }, square)
    end
  )

  it("is right on both sides of the shapes that a fused reduction takes", function()
    local shapes =
      { { 4, 9, 4 }, { 3, 9, 6 }, { 8, 9, 8 }, { 5, 9, 13 }, { 9, 4, 9 }, { 9, 5, 9 }, { 9, 8, 9 }, { 9, 600, 9 } }
    for _, shape in ipairs(support.is_small and { { 3, 9, 6 }, { 5, 9, 13 } } or shapes) do
      local a, b = matrix(shape[1], shape[2]), matrix(shape[2], shape[3])
      same(product(a, b), cl.array(a, "float32"):matmul(b))
    end
  end)

  it("takes tiles of integers that wrap, and of complex numbers", function()
    local a, b, c = matrix(17, 20), matrix(20, 18), matrix(20, 18)
    local expected, imaginary = product(a, b), product(a, c)
    local function each(f)
      return support.list(17, function(y)
        return support.list(18, function(x) return f(expected[y][x], imaginary[y][x]) end)
      end)
    end
    same(each(function(value) return (value + 128) % 256 - 128 end), cl.array(a, "int8"):matmul(cl.array(b, "int8")))
    same(each(function(value) return value << 60 end), (cl.array(a) << 30):matmul(cl.array(b) << 30))
    local i = cl.array({ { 0, 1 } }, "complex64")
    same(
      each(function(re, im) return { -im, re } end),
      (cl.array(a, "float32") * i):matmul(cl.array(c, "float32") * i + cl.array(b, "float32"))
    )
  end)

  it("stays as accurate as a sum over a long inner axis", function()
    local tenth = support.float32(0.1)
    for _, inner in ipairs(support.is_small and { 1025 } or { 1025, 16384, 16385, 40000, 1000000 }) do
      for _, side in ipairs(support.is_small and { 3 } or { 3, 9 }) do
        local a = cl.full({ inner, side }, 0.1)
        same(cl.full({ side, side }, inner * tenth * tenth):totable(), a:transpose():matmul(a), 1e-5, "inner " .. inner)
      end
    end
  end)
end)

describe("matmul", function()
  -- This needs a driver whose profiling times differ from one command to the next.
  support.it_if(not support.is_llvmpipe, "a clock")("shows its time in a profile", function()
    local size = support.is_small and 40 or 512
    local a = cl.ones { size, size }
    a:matmul(a)
    local seconds = {}
    for _, row in
      ipairs(cl.profile(function()
        a:matmul(a)
        a:copy()
      end))
    do
      seconds[row.name] = row.seconds
    end
    assert.is_true(seconds.matmul > (seconds.expression or seconds.copy))
  end)

  support.it_if(not support.is_small, "a fast device")("needs neither library", function()
    local code = "local m = cl.ones { 1000, 1000 }; print(m:matmul(m):min())"
    assert.equal("1000.0\n", (support.script(code, { LUNACL_CLBLAST = "absent.so", LUNACL_BLAS = "absent.so" })))
  end)

  it("says what does not fit", function()
    fails(function() return cl.matmul(cl.zeros { 2, 3 }, cl.zeros { 2, 3 }) end, "{2, 3} and {2, 3}")
    fails(
      function() return cl.matmul(cl.zeros { 2, 2 }, cl.zeros({ 2, 2 }, { queue = cl.queue(cl.context()) })) end,
      ":to(queue)"
    )
  end)
end)
