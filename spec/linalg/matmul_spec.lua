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

local has_groups = cl.current().device.max_work_group_size >= 256
local it_multiplies = support.it_if(has_groups, "the large groups of CLBlast")

describe("matmul", function()
  before_each(function() math.randomseed(3) end)

  it_multiplies("multiplies matrices, views and expressions", function()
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

  it_multiplies("broadcasts batches", function()
    local lefts, right = { matrix(3, 4), matrix(3, 4) }, matrix(4, 5)
    local expected = { product(lefts[1], right), product(lefts[2], right) }
    same(expected, cl.array(lefts, "float32"):matmul(right))
    same({ expected, expected }, cl.array(lefts, "float32"):matmul(cl.array({ { right }, { right } }, "float32")))
  end)

  it_multiplies("takes vectors, integers, halves and empty matrices", function()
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

  support.it_if(support.has_float64 and has_groups, "float64 and large groups")(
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

  it_multiplies("stays as accurate as a sum over a long inner axis", function()
    local tenth = support.float32(0.1)
    for _, inner in ipairs(support.is_small and { 1025 } or { 1025, 16384, 16385, 40000, 1000000 }) do
      local a = cl.full({ inner, 3 }, 0.1)
      same(cl.full({ 3, 3 }, inner * tenth * tenth):totable(), a:transpose():matmul(a), 1e-5, "inner " .. inner)
    end
  end)

  -- This needs a driver whose profiling times differ from one command to the next.
  support.it_if(has_groups and not support.is_llvmpipe, "large groups and a clock")(
    "shows its time in a profile",
    function()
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
    end
  )

  support.it_if(not has_groups, "small groups")("raises where groups are too small", function()
    fails(function() return cl.ones({ 9, 9 }):matmul(cl.ones { 9, 9 }) end, "CLBlast", "CL_INVALID_WORK_")
  end)

  it("names CLBlast's own status codes", function()
    local output = support.script(
      "cl.ones({ 2, 2 }):matmul(cl.ones { 2, 2 })",
      { LUNACL_CLBLAST = assert(package.searchpath("spec.refusing_clblast", package.cpath)) }
    )
    assert.matches("CLBlastInvalidLocalMemUsage", output)
  end)

  it("says what does not fit, and what to install", function()
    fails(function() return cl.matmul(cl.zeros { 2, 3 }, cl.zeros { 2, 3 }) end, "{2, 3} and {2, 3}")
    fails(
      function() return cl.matmul(cl.zeros { 2, 2 }, cl.zeros({ 2, 2 }, { queue = cl.queue(cl.context()) })) end,
      ":to(queue)"
    )
    assert.matches(
      "libclblast1",
      (support.script("cl.ones({ 2, 2 }):matmul(cl.ones { 2, 2 })", { LUNACL_CLBLAST = "absent.so" }))
    )
  end)
end)

describe("matmul compared with NumPy", function()
  local python, path = support.find_python(), support.scratch()
  local generator = cl.random.new(5)

  --- Draws small whole numbers, so that every order of summing gives the same result.
  local function draw(...) return generator:integers({ ... }, -3, 3, "int8"):astype("float32"):eval() end

  local function compare(cases)
    for case, pair in ipairs(cases) do
      assert(cl.save(path("a" .. case .. ".npy"), pair[1]) and cl.save(path("b" .. case .. ".npy"), pair[2]))
    end
    assert.same({ "", 0 }, { support.shell(("%s spec/support/products.py %s %d"):format(python, path "", #cases)) })
    for case, pair in ipairs(cases) do
      local expected = assert(cl.load(path("c" .. case .. ".npy")))
      local actual = (pair[3] or cl.matmul)(pair[1], pair[2])
      assert.same({ case, expected.shape, 0 }, { case, actual.shape, actual:ne(expected):count_nonzero() })
    end
  end

  --- Returns operands that lie at an offset, are broadcast, have gaps between them, or are transposed.
  local function layouts(rows, inner, columns)
    local a, b = draw(3, rows, inner), draw(3, inner, columns)
    return {
      { a[2], b[3] },
      { a[{ { 2, 3 } }], b[{ { 2, 3 } }] },
      { a[{ { 1, 2 } }], b[2] },
      { a[2], b[{ { 1, 3, 2 } }] },
      { b[{ { 2, 3 } }]:transpose { 1, 3, 2 }, a[3]:transpose() },
      { a[{ { 1, 2 }, { 2, -1 }, { 4, -1 } }], b[{ { 2, 3 }, { 1, -4 }, { 3, -1 } }] },
    }
  end

  local it_compares = support.it_if(python and has_groups, "NumPy and large groups")
  local is_fast = not (support.is_small or support.is_llvmpipe)
  local it_compares_large = support.it_if(python and has_groups and is_fast, "NumPy, large groups and a fast device")

  it_compares("on CLBlast's direct path", function() compare(layouts(33, 20, 64)) end)

  it_compares_large("on CLBlast's indirect path", function() compare(layouts(1024, 1024, 1024)) end)

  it_compares_large("where the inner axis is cut into runs and sections", function()
    compare(layouts(3, 1100, 4))
    compare(layouts(3, 20000, 4))
    compare(layouts(3, 70000, 4))
  end)

  it_compares_large("behind a user event, where large products are cut into small ones", function()
    local function behind_user_event(a, b)
      local user_event = cl.user_event()
      cl.current():barrier(user_event)
      local result = a:matmul(b)
      user_event:complete()
      return result
    end
    compare {
      { draw(1000, 1100):transpose(), draw(1000, 1200), behind_user_event },
      { draw(1500, 1000), draw(1100, 1000):transpose(), behind_user_event },
    }
    local output = support.script [[
      local m, user_event = cl.ones { 1000, 1100 }, cl.user_event()
      cl.current():barrier(user_event)
      m:transpose():matmul(m)
      user_event:fail()
      print((pcall(cl.finish)), cl.ones(3):sum())]]
    assert.equal("false\t3.0\n", output)
  end)
end)
