local cl = require "lunacl"
local parts = require "lunacl.base.parts"
local peers = require "support.peers"
local support = require "support"

local fails, linalg, same = support.fails, cl.linalg, support.same
local DTYPES = peers.INEXACT .. " int32 float16"

--- The cases of the functions that have two methods, for matrices with this side.
local function systems(side)
  local square, sizes = { a = { 3, side, side } }, { a = { 0, side, side }, b = { side } }
  -- A heavy diagonal, out of its place, keeps the system sound but needs pivoting.
  local lua, python =
    ("local m = a + (cl.eye(%d):flip(1) * %d); return "):format(side, 12 * side),
    "(lambda m: (%s))(wide(a) + np.eye(%d)[::-1] * %d)"
  local function case(own, theirs, fields)
    fields[1], fields[2] = lua .. own, python:format(theirs, side, 12 * side)
    return fields
  end
  return {
    case(
      "cl.linalg.solve(m, b)",
      "np.linalg.solve(m, wide(b)[None, :, None])[..., 0]",
      { a = square.a, b = { side }, empty = sizes }
    ),
    case(
      "cl.linalg.solve(m, b), cl.linalg.solve(m[1], b)",
      "np.linalg.solve(m[None], wide(b)), np.linalg.solve(m[:1, None], wide(b))",
      { a = square.a, b = { 2, 1, side, 2 } }
    ),
    case(
      "cl.linalg.inv(m), cl.linalg.det(m / 100), cl.linalg.slogdet(m)",
      "np.linalg.inv(m), np.linalg.det(m / 100), *np.linalg.slogdet(m)",
      { a = square.a, empty = sizes, tolerance = 16 * side }
    ),
    case(
      "cl.linalg.cholesky(m:matmul(m:moveaxis(-1, -2):conj()))",
      "np.linalg.cholesky(m @ m.conj().swapaxes(-1, -2))",
      { a = square.a, empty = sizes }
    ),
  }
end

describe("small matrices", function()
  peers.agree("are solved on the device", { dtypes = DTYPES, tolerance = 32 }, systems(3))

  it("take one right side, where their loops are not unrolled", function()
    support.same(support.list(8, function() return 0.1 end), cl.linalg.solve(cl.eye(8) * 2 + 1, cl.ones(8)), 1e-5)
  end)

  it("need no library, up to a side of 32", function()
    local code = [[
      local m = cl.eye(20) * 2 + cl.ones { 20, 20 }
      print(("%.4f"):format(cl.linalg.solve(m, cl.ones(20))[7]), pcall(cl.linalg.inv, cl.eye(33)))]]
    local output = support.script(code, { LUNACL_LAPACK = "no-such-library" })
    assert.matches("^0.0455\tfalse\t.*inv: .* need LAPACK, from OpenBLAS: install libopenblas0%-pthread", output)
  end)

  it("are singular if a pivot is only rounding error, whatever their scales", function()
    local ramp = cl.range(1, 9, "float32"):reshape { 3, 3 }
    fails(function() return linalg.inv(ramp / 10) end, "the matrix is singular")
    fails(
      function() return linalg.solve(cl.stack { cl.eye(3), cl.zeros { 3, 3 } }, { 1, 2, 3 }) end,
      "the matrix at {2} is singular"
    )
    same({ 1, 1, 1 }, linalg.solve(cl.array({ 1e-20, 1, 1e20 }):diag(), { 1e-20, 1, 1e20 }))
    same({ 0, 0, -math.huge }, support.tables(linalg.det(cl.ones { 3, 3 }), linalg.slogdet(cl.ones { 3, 3 })))
    same(1, linalg.det(cl.array({ 1e30, 1e30, 1e-30 }):diag()):item() / 1e30, 1e-4)
    fails(function() return linalg.cholesky(ramp) end, "not positive definite")
  end)

  it("refuse what is wrong", function()
    fails(function() return linalg.inv(cl.ones { 2, 3 }) end, "square matrix")
    fails(function() return linalg.svd(cl.ones(3)) end, "a matrix")
    fails(function() return linalg.solve(cl.eye(2), cl.ones(3)) end, "no right-hand side")
  end)
end)

if parts.problem "lapack" then return pending "large matrices (needs LAPACK)" end

describe("LAPACK", function()
  local common = { dtypes = DTYPES, tolerance = 256 }
  peers.agree("solves large matrices", common, systems(33))

  local ADJOINT = "local function h(x) return x:moveaxis(-1, -2):conj() end; "
  peers.agree("decomposes matrices", common, {
    { "cl.linalg.qr(a)", "np.linalg.qr(wide(a))", a = { 2, 6, 4 }, empty = { a = { 0, 3 } } },
    { "cl.linalg.qr(a)", "np.linalg.qr(wide(a))", a = { 3, 5 } },
    {
      ADJOINT .. "local u, s, vh = cl.linalg.svd(a); return s, (u * s:unsqueeze(-2)):matmul(vh), h(u):matmul(u)",
      "np.linalg.svd(wide(a))[1], a, np.broadcast_to(np.eye(4), (2, 4, 4))",
      a = { 2, 4, 7 },
    },
    { "cl.linalg.svd(a)", "np.zeros((0, 0)), np.zeros(0), np.zeros((0, 3))", a = { 0, 3 } },
    {
      ADJOINT .. "local w, v = cl.linalg.eigh(a); return w, (v * w:unsqueeze(-2)):matmul(h(v)):tril(-1)",
      "np.linalg.eigh(wide(a))[0], np.tril(a, -1)",
      a = { 2, 5, 5 },
      empty = { a = { 0, 0 } },
    },
    { "cl.linalg.pinv(a)", "np.linalg.pinv(wide(a))", a = { 2, 6, 3 }, empty = { a = { 0, 3 } } },
    { "cl.linalg.lstsq(a, b)", "np.linalg.lstsq(wide(a), wide(b), None)", a = { 30, 3 }, b = { 30 } },
    {
      "cl.linalg.lstsq(a:tile { 1, 2 }, b)",
      "np.linalg.lstsq(np.tile(wide(a), 2), wide(b), None)",
      a = { 5, 2 },
      b = { 5, 2 },
      dtypes = "int32",
    },
    {
      "a:norm { ord = 2 }, a:norm { ord = 'nuc', keepdims = true }",
      "np.linalg.norm(wide(a), 2), np.linalg.norm(wide(a), 'nuc', keepdims=True)",
      a = { 4, 6 },
    },
  })

  support.it_if_large("factors a matrix so wide that the workspace it asks for overflows", function()
    -- One row is its own R.
    local q, r <close> = linalg.qr(cl.ones { 1, (1 << 26) + 5 })
    assert.same({ 1, 1, 1 }, { q:item(), r:min(), r:max() })
  end)

  -- OpenBLAS reads that far past the end in a complex svd, and a little way in eigh.
  it("has room for a column after each matrix and workspace", function()
    local core = require "lunacl.core"
    local real, side, calls = core.lapack, 40, 0
    finally(function() core.lapack = real end)
    function core.lapack(routine, matrices, ...)
      local arguments = { ... }
      for place, argument in ipairs(arguments) do
        -- A workspace is followed by its length, which is -1 when that is asked for.
        local used = type(argument) == "table" and (argument[2] or math.tointeger(arguments[place + 1]))
        if used and used > 0 then assert.is_true(#argument[1] > used + side) end
      end
      calls = calls + 1
      return real(routine, matrices, ...)
    end
    local m = cl.eye(side):astype "complex64"
    for _, name in ipairs { "inv", "cholesky", "qr", "svd", "eigh" } do
      local before = calls
      linalg[name](m)
      assert.is_true(calls > before)
    end
  end)

  it("leaves its inputs alone, and gives arrays on their queue", function()
    local queue = cl.queue()
    local m = (cl.eye(40, { queue = queue }) * 2):eval()
    local x = linalg.solve(m, m)
    assert.same({ true, true, 80, 40 }, { x.queue == queue, x.contiguous, m:sum(), x:sum() })
  end)

  it("finds a matrix with a NaN indefinite, as our own kernels do", function()
    for _, side in ipairs { 3, 40 } do
      for _, dtype in ipairs { "float32", "complex64" } do
        local batch = cl.stack { cl.eye(side), cl.eye(side) }
        batch[{ 2, 3, 1 }] = 0 / 0
        fails(function() return linalg.cholesky(batch:astype(dtype)) end, "the matrix at {2} is not positive definite")
      end
    end
  end)

  it("says which matrix is singular, indefinite or not finite", function()
    local batch = cl.stack { cl.eye(40), cl.ones { 40, 40 } }
    fails(function() return linalg.inv(batch) end, "the matrix at {2} is singular")
    fails(function() return linalg.cholesky(batch) end, "the matrix at {2} is not positive definite")
    same({ 1, 0 }, linalg.det(batch))
    fails(function() return linalg.svd(batch / 0) end, "the matrix at {1} has a NaN or an infinity")
  end)
end)
