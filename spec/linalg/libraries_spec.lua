-- Large products against NumPy, by each of the ways that there are.

local cl = require "lunacl"
local core = require "lunacl.core"
local support = require "support"
local tuning = require "lunacl.launch.tuning"

local has_groups = cl.current().device.max_work_group_size >= 256 and not support.is_llvmpipe

--- Sends every product that has a matrix on each side to one kind of kernels, or to their library.
local function force(kind, uses_library)
  tuning.force(kind)
  if support.is_llvmpipe then return end
  local least = uses_library and 1 or math.maxinteger
  tuning.override(cl.current(), "matmul", { thin_inner = 0, thin_result = 0, least_library_side = least })
end

local FORCE_CLBLAST = [[
  local tuning = require "lunacl.launch.tuning"
  tuning.force "gpu"
  tuning.override(cl.current(), "matmul", { least_library_side = 1 })
]]

describe("matmul compared with NumPy", function()
  local python, path = support.find_python(), support.scratch()
  local generator = cl.random.new(5)
  lazy_teardown(function() tuning.force(nil) end)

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

  for _, way in ipairs {
    { "the CPU's kernel", "cpu" },
    { "the GPU's kernel", "gpu" },
    { "BLAS", "cpu", true },
    { "CLBlast", "gpu", true },
  } do
    describe("by " .. way[1], function()
      before_each(function() force(way[2], way[3]) end)

      it_compares("for small matrices", function() compare(layouts(33, 20, 64)) end)

      -- CLBlast has another path for these.
      it_compares(
        "for large matrices",
        function() compare(way[3] and layouts(1024, 1024, 1024) or layouts(500, 530, 380)) end
      )

      it_compares("where the inner axis is cut into runs and sections", function()
        compare(layouts(3, 1100, 4))
        compare(layouts(3, 20000, 4))
        compare(layouts(3, 70000, 4))
      end)

      it_compares("for doubles and complex numbers, and for a matrix with itself", function()
        local m = draw(130, 130)
        local z = m + draw(130, 130) * cl.array({ { 0, 1 } }, "complex64")
        compare { { m, m }, { z, z:transpose() }, support.has_float64 and { z:astype "complex128", z } or nil }
        if support.has_float64 and way[1] ~= "CLBlast" then compare { { m:astype "float64", m } } end
      end)
    end)
  end

  local is_pocl = cl.current().device.name:find "^pthread" or cl.current().device.name:find "^cpu"
  support.it_if(is_pocl and not support.is_wine, "PoCL's native kernels")(
    "by BLAS on a CPU, unless a user event could cancel it",
    function()
      local m, user_event = draw(1, 100, 100), cl.user_event()
      assert.is_true(core.can_multiply(m, m, "blas"))
      cl.current():barrier(user_event)
      assert.is_false(core.can_multiply(m, m, "blas"))
      user_event:complete()
      local other = m:to(cl.queue { out_of_order = true })
      force("cpu", true)
      if python then compare { { other, other + 1 } } end
    end
  )

  support.it_if(not support.is_llvmpipe, "tiles")("names CLBlast's own status codes", function()
    local output = support.script(
      FORCE_CLBLAST .. "cl.ones({ 9, 9 }):matmul(cl.ones { 9, 9 })",
      { LUNACL_CLBLAST = assert(package.searchpath("spec.refusing_clblast", package.cpath)) }
    )
    assert.matches("CLBlastInvalidLocalMemUsage", output)
  end)

  it_compares("behind a user event, where CLBlast's large products are cut into small ones", function()
    force("gpu", true)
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
    local output = support.script(FORCE_CLBLAST .. [[
      local m, user_event = cl.ones { 1000, 1100 }, cl.user_event()
      cl.current():barrier(user_event)
      m:transpose():matmul(m)
      user_event:fail()
      print((pcall(cl.finish)), cl.ones(3):sum())]])
    assert.equal("false\t3.0\n", output)
  end)
end)
