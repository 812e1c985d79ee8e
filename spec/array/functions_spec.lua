local cl = require "lunacl"
local peers = require "support.peers"
local support = require "support"

local same, fails, tables = support.same, support.fails, support.tables
local NONE, NO_ROWS = { a = { 0 }, b = { 0 } }, { a = { 0, 3 }, b = { 0, 3 } }

describe("array functions", function()
  peers.agree("create", { dtypes = peers.ALL, a = { 3 } }, {
    {
      "cl.eye(3, a.dtype), cl.eye(2, 4, { dtype = a.dtype }), cl.eye(0)",
      "np.eye(3, dtype=a.dtype), np.eye(2, 4, dtype=a.dtype), np.eye(0, dtype='f')",
    },
    { "a:full_like(1)", "np.full_like(a, 1)", empty = NONE },
    {
      "cl.meshgrid(a, b, { 7, 8 })",
      "list(np.meshgrid(a, b, [7., 8])[:2]) + [np.meshgrid(a, b, [7, 8])[2] + 0j]",
      b = { 4 },
      dtypes = "float32 int16",
    },
    { "cl.meshgrid(a, b, { indexing = 'ij' })", "np.meshgrid(a, b, indexing='ij')", b = { 2 }, empty = NONE },
    { "cl.complex(a, b), cl.complex(a, 2)", "a + 1j * b, a + 2j", b = { 2, 1 }, dtypes = peers.REALS, empty = NONE },
  })

  peers.agree("rearrange", { dtypes = peers.ALL, a = { 2, 3, 4 } }, {
    { "a:moveaxis(1, -1), a:moveaxis({ 3, 1 }, { 1, 2 })", "np.moveaxis(a, 0, -1), np.moveaxis(a, (2, 0), (0, 1))" },
    { "table.unpack(a:unstack(2))", "list(a.swapaxes(0, 1))", empty = NO_ROWS },
    { "table.unpack(a:unstack())", "list(a)", a = { 3 } },
    { "a:tile { 2, 5 }", "np.tile(a, (2, 5))", empty = NO_ROWS },
    { "a:tile { 2, 1, 30 }, a:tile(0)", "np.tile(a, (2, 1, 30)), np.tile(a, 0)", a = { 3 } },
    { "a:repeat_elements(3)", "a.repeat(3)", empty = NO_ROWS },
    { "a:repeat_elements({ 2, 0, 3 }, 2), a:repeat_elements(0, 1)", "a.repeat([2, 0, 3], 1), a.repeat(0, 0)" },
    {
      "a:tril(), a:triu(-1), a:tril(math.mininteger)",
      "np.tril(a), np.triu(a, -1), np.zeros_like(a)",
      empty = NO_ROWS,
    },
    {
      "a:diagonal(), a:diagonal(-1, { axes = { 3, 2 } }), a:diagonal(9)",
      "a.diagonal(), a.diagonal(-1, 2, 1), a.diagonal(9)",
    },
    { "a:diag(), a:diag(2), a:diag(-1)", "np.diag(a), np.diag(a, 2), np.diag(a, -1)", a = { 3 }, empty = NONE },
    { "a:diag(1)", "np.diag(a, 1)", a = { 3, 4 }, empty = NO_ROWS },
    {
      "a:roll({ 1, -2 }, { 1, 3 }), a:roll(1, { axis = { 2, 2 } })",
      "np.roll(a, (1, -2), (0, 2)), np.roll(a, 1, (1, 1))",
    },
    {
      "a:diff { n = 0 }, a:diff { n = 6 }, a:diff { n = 9, axis = 1 }",
      "np.diff(a, 0), np.diff(a, 6), np.diff(a, 9, 0)",
      a = { 2, 9 },
      dtypes = peers.INTEGERS .. " bool float32",
    },
  })

  local PICKS = "local i, j, m = cl.array { 2, -1, 1 }, cl.array { { 4 }, { 1 } }, cl.array { true, false, true }; "
  local function picking(lua, python)
    local names = "lambda i, j, m: (%s))(np.array([1, -1, 0]), np.array([[3], [0]]), np.array([True, False, True]))"
    return { PICKS .. lua, "(" .. names:format(python) }
  end
  peers.agree("index with arrays", { dtypes = peers.ALL, a = { 3, 4, 5 } }, {
    picking("return a[{ i, j }], a[{ {}, j, i }]", "a[i, j], a[:, j, i]"),
    picking(
      "return a[{ i, { 4, 1, -2 }, j }], a[{ 2, {}, i }], a[{ {}, 2, i }]",
      "a[i, 3::-2, j], a[1, :, i], a[:, 1, i]"
    ),
    picking("return a[{ m, j }], a[{ m }], a[{ {}, { 3, 2 }, i }]", "a[m, j], a[m], a[:, 2:2, i]"),
    picking("return a[{ {}, a[1]:ne(0) }], a[{ a[{ {}, {}, 1 }]:ne(0), 2 }]", "a[:, a[0] != 0], a[a[:, :, 0] != 0, 1]"),
    picking("a[{ i, { 2, 3 }, j }] = a[{ 1, { 1, 2 }, 1 }]; return a", "assigned(a, np.s_[i, 1:3, j], a[0, :2, 0])"),
    picking(
      "a[{ {}, j, i }] = 1; a[{ m, 2 }] = 0; return a",
      "assigned(assigned(a, np.s_[:, j, i], 1), np.s_[m, 1], 0)"
    ),
  })

  peers.agree("sets", { dtypes = peers.REALS .. " bool", a = { 5, 40 }, most = 90, nans = 0.1 }, {
    { "a:isin(a[2]), a:isin(a[{ 1, { 1, 3 } }])", "np.isin(a, a[1]), np.isin(a, a[0, :3])", dtypes = peers.ALL },
    { "a:isin(a[2]:conj():flip()), a:isin(a[3])", "np.isin(a, a[1].conj()), np.isin(a, a[2])", dtypes = "complex64" },
    {
      "a:isin { 1, 2.5, 70000 }, a:isin {}, a:isin(b)",
      "np.isin(a, [1, 2.5]), np.isin(a, []), np.isin(a, b)",
      b = { 30 },
      empty = NONE,
    },
    {
      "local values, counts, places = a:unique { inverse = true }; return values, counts + 0.0, places - 1.0",
      "(lambda v, p, c: (v, c + 0j, p.reshape(a.shape) + 0j))(*np.unique(a, return_inverse=True, return_counts=True))",
      empty = NO_ROWS,
    },
  })

  peers.agree("products", { dtypes = peers.NUMBERS, tolerance = 8, most = 3 }, {
    { "a:outer(b)", "np.outer(a, b)", a = { 2, 2 }, b = { 3 }, empty = NONE },
    { "a:cross(b)", "np.cross(a, b)", a = { 2, 1, 3 }, b = { 7, 3 }, empty = NO_ROWS },
    {
      "a:trace(), a[1]:trace(), a:trace { axes = { -2, -1 } }",
      "a.trace(), a[0].trace(), a.trace(0, 1, 2)",
      a = { 3, 4, 5 },
    },
    {
      "a:tensordot(b), a:tensordot(b, 0)",
      "np.tensordot(a, b), np.tensordot(a, b, 0)",
      a = { 2, 3, 4 },
      b = { 3, 4, 2 },
    },
    { "a:tensordot(b, { { 3, 1 }, { 1, 2 } })", "np.tensordot(a, b, ((2, 0), (0, 1)))", a = { 2, 3, 4 }, b = { 4, 2 } },
    { "a:tensordot(b)", "np.tensordot(a, b)", a = { 2, 3 }, b = { 2, 3 }, empty = NO_ROWS },
  })

  local INVERSES =
    "a:asin(), a:acos(), a:atan(), a:asinh(), a:acosh(), a:atanh(), a:log2(), a:log10(), a:log1p(), a:expm1()"
  local IN_NUMPY = "[f(wide(a)) for f in (np.arcsin, np.arccos, np.arctan, np.arcsinh, np.arccosh, np.arctanh,"
    .. " np.log2, np.log10, np.log1p, np.expm1)]"
  peers.agree("elementwise", { dtypes = peers.REALS, a = { 50 }, b = { 50 }, tolerance = 8, empty = NONE }, {
    { "a:logaddexp(b), cl.logaddexp(1, a)", "np.logaddexp(wide(a), b), np.logaddexp(1, wide(a))", nans = 0.1 },
    { "a:angle()", "np.angle(wide(a))", dtypes = peers.NUMBERS },
    {
      "a:interp({ -3, 0, 0.5, 2 }, b[{ { 1, 4 } }])",
      "np.interp(a, [-3, 0, 0.5, 2], b[:4])",
      dtypes = peers.REALS,
      nans = 0.05,
      empty = { a = { 0 }, b = { 4 } },
    },
    {
      "a:real():interp({ -3, 0, 2 }, b, { left = 7, right = 8 })",
      "np.interp(a.real, [-3, 0, 2], b, 7, 8)",
      b = { 3 },
      dtypes = "complex64 float64",
      empty = false,
    },
    { "cl.eval(" .. INVERSES .. ")", IN_NUMPY, dtypes = "complex64 complex128", empty = false },
  })

  peers.agree("skip NaN", { dtypes = peers.FLOATS .. " int32", a = { 9, 3 }, nans = 0.5, tolerance = 16 }, {
    {
      "a:sum { skip_nan = true }, a:prod { axis = 2, skip_nan = true }",
      "np.nansum(wide(a)), np.nanprod(wide(a), 1)",
      dtypes = peers.INEXACT,
      empty = NO_ROWS,
    },
    { "a:min { axis = 2, skip_nan = true }, a:max { skip_nan = true }", "np.nanmin(a, 1), np.nanmax(a)" },
    {
      "a:mean { axis = 2, skip_nan = true }, a:mean { skip_nan = true }",
      "np.nanmean(wide(a), 1), np.nanmean(wide(a))",
      dtypes = peers.INEXACT,
      empty = NO_ROWS,
    },
    {
      "a:var { axis = 2, ddof = 1, skip_nan = true }",
      "np.nanvar(wide(a), 1, ddof=1)",
      dtypes = peers.INEXACT,
      nans = 0.3,
    },
    {
      "a:std { skip_nan = true }, a:std { axis = 1, keepdims = true, skip_nan = true }",
      "np.nanstd(wide(a)), np.nanstd(wide(a), 0, keepdims=True)",
    },
    {
      "a:median { skip_nan = true }, a:quantile({ 0, 0.3, 1 }, { axis = 2, skip_nan = true })",
      "np.nanmedian(wide(a)), np.nanquantile(wide(a), [0, 0.3, 1], 1)",
    },
  })

  peers.agree("norms", { dtypes = peers.NUMBERS, a = { 4, 5 }, tolerance = 16 }, {
    {
      "a:norm { ord = 1, axis = 2 }, a:norm { ord = math.huge, axis = 1 }, a[1]:norm { ord = 0 }",
      "[np.linalg.norm(wide(x), *how) for x, *how in ((a, 1, 1), (a, np.inf, 0), (a[0], 0))]",
    },
    {
      "a:norm { ord = 3, axis = 2, keepdims = true }, a[2]:norm { ord = -1.5, keepdims = true }",
      "np.linalg.norm(wide(a), 3, 1, True), np.linalg.norm(wide(a[1]), -1.5, keepdims=True)",
    },
    {
      "a:norm { ord = 1 }, a:norm { ord = -math.huge }, a:norm { ord = 'fro' }",
      "[np.linalg.norm(wide(a), order) for order in (1, -np.inf, 'fro')]",
    },
  })

  it("keep their digits, and C's branch cuts, at the ends of complex numbers", function()
    local z = cl.array({ { 1e-20, 2e-20 }, { 3e30, -4e30 }, { 2, 0.0 }, { 2, -0.0 }, { 1, 1e-30 } }, "complex64")
    local asin, atanh, log1p = table.unpack(tables(z:asin(), z:atanh(), z:log1p()))
    same({ 1, 2, 1, 2 }, { asin[1][1] * 1e20, asin[1][2] * 1e20, log1p[1][1] * 1e20, atanh[1][2] * 1e20 }, 1e-6)
    same({ math.atan(3, 4), -math.log(1e31) }, asin[2], 1e-6)
    same({ 1.3169579, -1.3169579 }, { asin[3][2], asin[4][2] }, 1e-6)
    same({ 0.12, -math.pi / 2 }, { atanh[2][1] * 1e30, atanh[2][2] }, 1e-6)
    same({ math.log(2e30) / 2, math.pi / 4 }, atanh[5], 1e-6)
    same({ math.huge, 1 }, cl.complex(math.huge, 1):item())
    same(
      { math.huge, -math.huge, 1e30 },
      cl.array({ math.huge, -math.huge, 1e30 }):logaddexp { math.huge, -math.huge, 0 },
      1e-6
    )
    same(1, cl.array({ 3e30, 4e30, 5e30 }):norm { ord = 3 } / 6e30, 1e-6)
  end)

  it("are lazy, and fuse", function()
    local a, points = cl.eval(cl.range(1, 6, "float32"):reshape { 2, 3 }, cl.range(1, 40, "float32"))
    local among, between = a:isin(points), a:interp(points, points)
    local before = cl.stats().launches
    local x, y = cl.meshgrid(a[1], a[{ {}, 1 }])
    local sum = x * y + a:tril() + a:cross(a) + a[1]:tile { 2, 1 } + cl.eye(2, 3) + a:logaddexp(1) + among + between
    sum = sum + a[{ { 1, 1 } }]:repeat_elements(2, 1) + a[{ {}, 1 }]:outer(a[1])
    assert.equal(before, cl.stats().launches)
    sum:eval()
    assert.equal(before + 1, cl.stats().launches)
  end)

  it("give views that write through", function()
    local m = cl.zeros({ 2, 3 }, "int32")
    m:diagonal(1):set(7)
    m:unstack()[2][1] = 5
    same({ { 0, 7, 0 }, { 5, 0, 7 } }, m)
    fails(function() m[1]:broadcast_to { 2, 3 }[{ cl.array { 1 }, 1 }] = 1 end, "read-only")
  end)

  it("assign through arrays of indices to members that lie at odd steps", function()
    cl.struct("IndexedPair", "int a, b;")
    local all = cl.zeros(3, cl.struct("IndexedTriple", "IndexedPair pair; int c;"))
    all:field("pair")[{ cl.array { 3, 1 } }] = { a = 1, b = 2 }
    same({ 1, 2, 0, 0, 0, 0, 1, 2, 0 }, all:view "int32")
  end)

  it("refuse what is wrong, before anything is written", function()
    local m, i = cl.ones { 2, 3 }, cl.array { 1, 2 }
    fails(function() m[{ i, i * 2 }] = 0 end, "index 4", "out of range")
    fails(function() return m[{ i, cl.array { 1, 2, 3 } }] end, "do not broadcast")
    fails(function() return m[{ {}, i:gt(1) }] end, "a mask of shape {2}")
    fails(function() return m[{ i, 1, 1 }] end, "too many indices")
    fails(function() return m[{ m }] end, "integers")
    assert.equal(6, m:sum())
    fails(function() return m:moveaxis({ 1, 2 }, 1) end, "2 axes cannot go to 1")
    fails(function() return m:tile(-1) end, "a count")
    fails(function() return m:tile { 1 << 62, 1 } end, "too many")
    fails(function() return m:repeat_elements({ 1, -1 }, 1) end, "each count")
    fails(function() return m:repeat_elements({ 1, 2 }, 2) end, "3 elements")
    fails(function() return m:cross(i) end, "3 elements")
    fails(function() return m:tensordot(m, 1) end, "do not match")
    fails(function() return m:interp({ 2, 1 }, i) end, "rising order")
    fails(function() return m:interp({ 1, 2, 3 }, i) end, "3 points")
    fails(function() return m:roll { 1, 2 } end, "needs axes")
    fails(function() return m:norm { ord = 3 } end, "a matrix has no norm")
    fails(function() return m:any { skip_nan = true } end, "unknown option")
  end)

  it("read into host memory that is there already", function()
    local host, a = cl.host("int32", 3), cl.array({ 1, 2, 3 }, "int32")
    assert.equal(host, a:flip():tohost { into = host })
    same({ 3, 2, 1 }, host)
    a:tohost { into = host, blocking = false }
    same({ 1, 2, 3 }, host)
    fails(function() return cl.ones(3):tohost { into = host } end, "3 elements of float32")
  end)
end)

describe("a dtype", function()
  it("has NumPy's limits", function()
    local function limits(name) return { cl.dtype(name).min, cl.dtype(name).max, cl.dtype(name).epsilon } end
    assert.same(
      { { -128, 127 }, { 0, 65535 }, { math.mininteger, math.maxinteger } },
      { limits "int8", limits "uint16", limits "int64" }
    )
    assert.same({ { -65504, 65504, 2 ^ -10 }, { 0, -1 }, {} }, { limits "float16", limits "uint64", limits "bool" })
    assert.same({ -0x1.fffffep127, 0x1.fffffep127, 2 ^ -23 }, limits "complex64")
    assert.same({ -1.7976931348623157e308, 1.7976931348623157e308, 2 ^ -52 }, limits "double4")
  end)

  it("can be replaced, while older arrays keep the older one", function()
    local first = cl.struct("Reloaded", "float x;")
    local heavier = cl.reduction {
      inputs = "float v",
      type = "Reloaded",
      map = "{ .x = v }",
      combine = "a.x > b.x ? a : b",
      neutral = "{ 0 }",
    }
    local old, values = cl.array({ { x = 1 }, { x = 2 } }, first), cl.range(1, 70000, "float32")
    local pending = old:flip():astype(first)
    assert.same({ { x = 70000 }, { x = 70000 } }, { heavier(values), heavier(values) })
    fails(function() return cl.struct("Reloaded", "int id; float x;") end, "replace = true")
    fails(function() return cl.struct("Reloaded", "float x[9999999];", { replace = true }) end, "larger")
    assert.equal("Reloaded", old.dtype)

    local second = cl.struct("Reloaded", "int id[5]; float x;", { replace = true })
    local new = cl.array({ { id = { 1, 2, 3, 4, 5 }, x = 3 } }, "Reloaded")
    assert.same({ 4, 24, "Reloaded", first.name }, { first.size, second.size, new.dtype, old.dtype })
    assert.same({ { { x = 2 }, { x = 1 } }, { 3 } }, { pending:totable(), new:copy():field("x"):totable() })
    assert.same({ id = { 0, 0, 0, 0, 0 }, x = 70000 }, heavier(values))
    fails(function() return new:set(old[{ { 1, 1 } }]) end, first.name)
    assert.equal(second, cl.struct("Reloaded", "int id[5]; float x;", { replace = true }))
  end)
end)
