-- What bench/sweep.lua times: each function as an expression in Lua, and as one in Python for each peer.
--
-- In both, `a` and `b` are square matrices, `x` and `y` are vectors of as many elements, and `p` is a picture
-- with three channels. Floats are from 0 to 1, and integers from 1 to 100. `keys` are `int32` from 1 to 1,000,
-- `places` index all of `x`, and `mask` is true for half of it. Python's count from 0. There `xp` is NumPy or
-- CuPy, `sp`, `nd` and `ff` are SciPy's `special`, `ndimage` and `fft` or CuPy's, and `cv` is OpenCV.

local cases = {}

local FLOATS, INTEGERS = "float32 float64", "int32 uint8 int64"
local REALS = FLOATS .. " " .. INTEGERS
local NUMBERS = REALS .. " float16 complex64"

-- The first dtype is also timed on strided and transposed views, unless the case is `plain`.
local function add(dtypes, lua, ...) table.insert(cases, { dtypes = dtypes, lua = lua, python = { ... } }) end

local function plain(...)
  add(...)
  cases[#cases].is_plain = true
end

local function each(names, declare)
  for entry in names:gmatch "%S+" do
    declare(entry:match "^[^=]+", entry:match "=(.*)" or "xp." .. entry)
  end
end

-- Elementwise.

add(NUMBERS, "a + b", "a + b")
add(NUMBERS, "a:copy()", "a.copy()")
add(REALS, "a * a[1]", "a * a[0]")
add(REALS, "a - a[{ {}, { 1, 1 } }]", "a - a[:, :1]")
add(REALS, "cl.where(a:gt(b), a, b)", "xp.where(a > b, a, b)")
add(REALS .. " float16", "a:astype 'float32'", "a.astype('f')")
plain(FLOATS, "a:astype 'int32'", "a.astype('i')")
plain(FLOATS, "a:astype 'uint8'", "a.astype('B')")
plain(FLOATS, "a:astype 'int64'", "a.astype('q')")
plain(FLOATS, "a:astype 'float16'", "a.astype('e')")
plain(REALS, "a:clip(0, 50)", "a.clip(0, 50)")
for _, operation in ipairs { "a * b", "a / b", "-a", "a ^ 3" } do
  plain(NUMBERS, operation, (operation:gsub("%^", "**")))
end
for _, operation in ipairs { "a // b", "a // 7", "a % b", "a % 7", "a ^ b" } do
  plain(REALS, operation, (operation:gsub("%^", "**")))
end
for lua, python in ("a&b a&b a~b a^b ~a ~a a<<3 a<<3 a>>b a>>b"):gmatch "(%S+) (%S+)" do
  plain(INTEGERS, lua, python)
end
each("popcount=xp.bitwise_count", function(name, peer) plain(INTEGERS, ("a:%s()"):format(name), peer .. "(a)") end)
plain(INTEGERS, "a:clz()", "xp.frexp(a)[1]")
each(
  [[eq=xp.equal ne=xp.not_equal lt=xp.less le=xp.less_equal gt=xp.greater ge=xp.greater_equal logical_and logical_or
    logical_xor]],
  function(name, peer) plain(name == "lt" and REALS or "float32", ("a:%s(b)"):format(name), peer .. "(a, b)") end
)
each("minimum maximum fmod", function(name, peer) plain(REALS, ("a:%s(b)"):format(name), peer .. "(a, b)") end)
each("abs sign", function(name, peer) plain(REALS, ("a:%s()"):format(name), peer .. "(a)") end)
each(
  [[isnan isinf isfinite signbit logical_not floor ceil trunc round rint fabs degrees radians sqrt cbrt exp exp2 expm1
    log log2 log10 log1p sin cos tan sinh cosh tanh asin=xp.arcsin acos=xp.arccos atan=xp.arctan asinh=xp.arcsinh
    atanh=xp.arctanh erf=sp.erf erfc=sp.erfc lgamma=sp.gammaln tgamma=sp.gamma exp10=sp.exp10 modf frexp]],
  function(name, peer) plain(FLOATS, ("a:%s()"):format(name), peer .. "(a)") end
)
each(
  "atan2=xp.arctan2 hypot pow=xp.power powr=xp.power fmin fmax copysign nextafter remainder remquo=xp.divmod",
  function(name, peer) plain(FLOATS, ("a:%s(b)"):format(name), peer .. "(a, b)") end
)
for _, case in ipairs {
  { "(a + 1):acosh()", "xp.arccosh(a + 1)" },
  { "a:rsqrt()", "1 / xp.sqrt(a)" },
  { "a:sinpi()", "xp.sin(xp.pi * a)" },
  { "a:cospi()", "xp.cos(xp.pi * a)" },
  { "a:tanpi()", "xp.tan(xp.pi * a)" },
  { "a:asinpi()", "xp.arcsin(a) / xp.pi" },
  { "a:acospi()", "xp.arccos(a) / xp.pi" },
  { "a:atanpi()", "xp.arctan(a) / xp.pi" },
  { "a:atan2pi(b)", "xp.arctan2(a, b) / xp.pi" },
  { "a:logb()", "xp.frexp(a)" },
  { "a:ilogb()", "xp.frexp(a)" },
  { "a:ldexp(3)", "xp.ldexp(a, 3)" },
  { "a:pown(11)", "a ** 11" },
  { "a:rootn(5)", "a ** 0.2" },
  { "a:fdim(b)", "xp.maximum(a - b, 0)" },
  { "a:fma(b, a)", "a * b + a" },
  { "a:mad(b, a)", "a * b + a" },
  { "a:mix(b, a)", "a + (b - a) * a" },
  { "a:step(b)", "(b >= a).astype(a.dtype)" },
  { "cl.smoothstep(0, 1, a)", "a * a * (3 - 2 * a)" },
  { "a:maxmag(b)", "xp.where(abs(a) > abs(b), a, b)" },
  { "a:minmag(b)", "xp.where(abs(a) < abs(b), a, b)" },
  { "a:fract()", "xp.modf(a)" },
  { "a:sincos()", "xp.sin(a), xp.cos(a)" },
  { "a:lgamma_r()", "sp.gammaln(a), sp.gammasgn(a)" },
} do
  plain(FLOATS, table.unpack(case))
end
for _, form in ipairs { "native_", "half_" } do
  each(
    "cos sin tan exp exp2 exp10=sp.exp10 log log2 log10 sqrt rsqrt=xp.sqrt recip=xp.reciprocal",
    function(name, peer) plain("float32", ("a:%s%s()"):format(form, name), peer .. "(a)") end
  )
  each(
    "divide powr=xp.power",
    function(name, peer) plain("float32", ("a:%s%s(b)"):format(form, name), peer .. "(a, b)") end
  )
end
each(
  "abs conj sqrt exp log sin tanh",
  function(name, peer) plain("complex64", ("a:%s()"):format(name), peer .. "(a)") end
)
plain("complex64", "a:real()", "a.real.copy()")
plain("complex64", "a:imag()", "a.imag.copy()")

-- Reductions, scans and sorts, along each axis.

local function along_axes(dtypes, lua, python)
  add(dtypes, lua:format "{ axis = 1 }", python:format "axis=0")
  add(dtypes, lua:format "{ axis = 2 }", python:format "axis=1")
end

local function reduction(dtypes, name, peer)
  add(dtypes, ("a:%s()"):format(name), peer .. "(a).item()")
  along_axes(dtypes, "a:" .. name .. "(%s)", peer .. "(a, %s)")
end

each("sum max", function(name, peer) reduction(name == "sum" and NUMBERS or REALS, name, peer) end)
each("mean var argmax", function(name, peer) reduction("float32 float64 int32 uint8", name, peer) end)
each(
  "prod min std argmin norm=xp.linalg.norm",
  function(name, peer) plain("float32", ("a:%s(2)"):format(name), peer .. "(a, axis=1)") end
)
each("any all count_nonzero", function(name, peer) plain("bool", ("a:%s(1)"):format(name), peer .. "(a, axis=0)") end)
plain("bool float32", "a:count_nonzero()", "int(xp.count_nonzero(a))")
plain(FLOATS, "a:norm()", "xp.linalg.norm(a).item()")
plain("float32", "a:reshape({ -1, 4 }):sum(1)", "a.reshape(-1, 4).sum(0)")
plain("float32", "a:reshape({ -1, 4 }):sum(2)", "a.reshape(-1, 4).sum(1)")
add(REALS, "x:dot(y)", "x.dot(y).item()")
add(FLOATS, "a:allclose(a)", "bool(xp.allclose(a, a))")
add(REALS, "x:cumsum()", "x.cumsum()")
along_axes("float32 int64", "a:cumsum(%s)", "a.cumsum(%s)")
plain("float32", "(x + 0.5):cumprod()", "(x + 0.5).cumprod()")
plain("float32 int32", "x:cummax()", "xp.maximum.accumulate(x)")
plain("float32", "x:cummin()", "xp.minimum.accumulate(x)")
add(REALS, "x:sort()", "xp.sort(x)")
along_axes(REALS, "a:sort(%s)", "xp.sort(a, %s)")
plain(FLOATS, "a:reshape({ -1, 16 }):sort()", "xp.sort(a.reshape(-1, 16))")
add(REALS, "x:argsort()", "xp.argsort(x)")
along_axes("float32", "a:argsort(%s)", "xp.argsort(a, %s)")
plain("float32", "a:reshape({ -1, 16 }):argsort()", "xp.argsort(a.reshape(-1, 16))")
plain("float32 int32", "x:sort_by_key(y)", "x[order := xp.argsort(x)], y[order]")
add(REALS, "x:topk(100)", "xp.argpartition(x, -100)[-100:]")
along_axes("float32", "a:topk(10, %s)", "xp.argpartition(a, -10, %s)")
add(REALS, "x:median()", "xp.median(x).item()")
along_axes("float32", "a:median(%s)", "xp.median(a, %s)")
plain("float32", "x:quantile { 0.05, 0.25, 0.5, 0.75, 0.95 }", "xp.quantile(x, [0.05, 0.25, 0.5, 0.75, 0.95])")

-- Indices, masks and groups.

add(REALS, "x:take(places)", "x.take(places)")
add("float32", "x:take(keys)", "x.take(keys)")
along_axes("float32 uint8", "a:take(keys[{ { 1, #a } }], %s)", "a.take(keys[:len(a)], %s)")
along_axes(
  "float32",
  "a:take_along_axis(keys:reshape(a.shape), %s)",
  "xp.take_along_axis(a, keys.reshape(a.shape), %s)"
)
plain("float32 int64", "x:put(places, y) and nil", "x.put(places, y)")
plain(FLOATS .. " int32", "cl.zeros(1000, x.dtype):scatter_add(keys, x)", "xp.add.at(xp.zeros(1000, x.dtype), keys, x)")
plain("float32 int32", "cl.zeros_like(x):scatter_add(places, x)", "xp.add.at(xp.zeros_like(x), places, x)")
add(REALS, "x:compress(mask)", "x[mask]")
plain("float32", "x:partition(mask)", "x[mask], x[~mask]")
plain("float32", "(function() x[mask] = 0.5 end)()", "x.__setitem__(mask, 0.5)")
plain("bool float32", "x:nonzero()", "xp.flatnonzero(x)")
plain("float32", "cl.linspace(0, 1, 1000):searchsorted(x)", "xp.searchsorted(xp.linspace(0, 1, 1000, dtype='f'), x)")
plain(INTEGERS, "x:bincount(100)", "xp.bincount(x)")
plain(FLOATS, "keys:bincount(1000, { weights = x })", "xp.bincount(keys, x)")
add(REALS, "x:histogram { bins = 100 }", "xp.histogram(x, 100)")
plain("float32", "x:histogram { bins = cl.linspace(0, 1, 100) ^ 2 }", "xp.histogram(x, xp.linspace(0, 1, 100) ** 2)")
plain("float32 int32 uint8", "x:unique()", "xp.unique(x, return_counts=True)")
plain("float32", "keys:group_by(x)", "x[xp.argsort(keys)], xp.bincount(keys).cumsum()")
plain("float32", "keys:reduce_by_key(x)", "xp.bincount(xp.unique(keys, return_inverse=True)[1], x)")

-- Making and rearranging. A peer's zeros are written, since it may only reserve their pages.

plain("float32 uint8", "cl.zeros(x.size, x.dtype)", "xp.full_like(x, 0)")
plain("float32", "x:zeros_like()", "xp.full_like(x, 0)")
plain("float32", "x:ones_like()", "xp.ones_like(x)")
plain("float32 complex64", "cl.ones(x.size, x.dtype)", "xp.ones_like(x)")
plain("float64", "cl.full(x.size, 3, x.dtype)", "xp.full_like(x, 3)")
plain("int32 float32", "cl.range(1, x.size, x.dtype)", "xp.arange(x.size, dtype=x.dtype)")
plain(FLOATS, "cl.linspace(0, 1, x.size, x.dtype)", "xp.linspace(0, 1, x.size, dtype=x.dtype)")
plain("int32", "cl.indices(a.shape)", "xp.indices(a.shape, 'i')")
along_axes("float32 uint8", "cl.concatenate({ a, b }, %s)", "xp.concatenate([a, b], %s)")
plain("float32 uint8", "cl.stack({ a, b, a }, 3)", "xp.stack([a, b, a], 2)")
along_axes("float32 uint8", "a:roll(7, %s)", "xp.roll(a, 7, %s)")
along_axes("float32", "a:diff(%s)", "xp.diff(a, %s)")
add("float32 uint8", "a:pad(3)", "xp.pad(a, 3)")
plain("float32", "a:pad(3, { border = 'mirror' })", "xp.pad(a, 3, 'reflect')")
plain("float32 uint8", "a:flip(2):copy()", "a[:, ::-1].copy()")
plain(REALS, "a:transpose():copy()", "a.T.copy()")
plain("uint8 float32", "p:transpose({ 3, 1, 2 }):copy()", "p.transpose(2, 0, 1).copy()")
plain("uint8 float32", "p:flip(3):copy()", "p[..., ::-1].copy()")
plain("uint8 float32", "p * cl.array({ 1, 2, 1 }, p.dtype)", "p * xp.array([1, 2, 1], p.dtype)")

-- Products.

add(FLOATS .. " complex64", "a[{ { 1, 512 } }]:matmul(b)", "a[:512] @ b")
add(FLOATS, "a:matmul(b[1])", "a @ b[0]")
add(FLOATS, "b[1]:matmul(a)", "b[0] @ a")
plain(
  FLOATS .. " int32",
  "x:reshape({ -1, 64 }):matmul(b[{ { 1, 64 }, { 1, 64 } }])",
  "x.reshape(-1, 64) @ b[:64, :64]"
)
plain(FLOATS, "x:reshape({ 64, -1 }):matmul(y:reshape { -1, 64 })", "x.reshape(64, -1) @ y.reshape(-1, 64)")
for _, side in ipairs { 4, 8, 16, 64 } do
  plain(
    "float32",
    ("x:reshape({ -1, S, S }):matmul(y:reshape { -1, S, S })"):gsub("S", side),
    (("x.reshape(-1, S, S) @ y.reshape(-1, S, S)"):gsub("S", side))
  )
end

-- Rearranging, looking up, and leaving NaN out.

plain("float32", "cl.eye(#a)", "xp.eye(len(a), dtype='f')")
plain("float32", "a:full_like(3)", "xp.full_like(a, 3)")
plain("float32", "cl.meshgrid(a[1], b[1])", "xp.meshgrid(a[0], b[0])")
plain(FLOATS, "cl.complex(a, b)", "a + 1j * b")
add("float32 uint8", "a:tile { 2, 2 }", "xp.tile(a, (2, 2))")
plain("float32", "a[1]:tile { #a, 1 }", "xp.tile(a[0], (len(a), 1))")
plain("float32 uint8", "a:repeat_elements(2, 1)", "a.repeat(2, 0)")
plain("float32 uint8", "a:repeat_elements(2, 2)", "a.repeat(2, 1)")
plain("float32", "x:repeat_elements(keys % 3)", "xp.repeat(x, keys % 3)")
add("float32 uint8", "a:tril()", "xp.tril(a)")
plain("float32", "a[1]:diag()", "xp.diag(a[0])")
plain("float32", "a[{ keys, keys:flip() }]", "a[keys, keys[::-1]]")
plain("float32", "a[{ {}, keys[{ { 1, 2048 } }] }]", "a[:, keys[:2048]]")
plain("int32 float32", "x:isin(keys[{ { 1, 500 } }])", "xp.isin(x, keys[:500])")
plain("int32", "x:isin { 1, 2, 3 }", "xp.isin(x, xp.array([1, 2, 3]))")
plain("int32 float32", "x:unique { inverse = true }", "xp.unique(x, return_inverse=True, return_counts=True)")
plain(FLOATS, "x:interp(cl.linspace(0, 1, #a), a[1])", "xp.interp(x, xp.linspace(0, 1, len(a)), a[0])")
plain(FLOATS, "a[1]:outer(b[1])", "xp.outer(a[0], b[0])")
plain(FLOATS, "p:cross(p:flip(1))", "xp.cross(p, p[::-1])")
plain(FLOATS, "p:tensordot(p, { { 1, 2 }, { 1, 2 } })", "xp.tensordot(p, p, ((0, 1), (0, 1)))")
plain(FLOATS, "a:logaddexp(b)", "xp.logaddexp(a, b)")
each(
  "angle asin=xp.arcsin atanh=xp.arctanh log1p",
  function(name, peer) plain("complex64", ("a:%s()"):format(name), peer .. "(a)") end
)
each("sum max mean std median", function(name)
  local peer = ("xp.nan%s(a, 1)"):format(name)
  plain("float32", ("a:%s { axis = 2, skip_nan = true }"):format(name), peer)
end)
plain("float32", "x:norm { ord = 3 }", "xp.linalg.norm(x, 3)")
plain("float32", "a:diff { n = 3 }", "xp.diff(a, 3)")

-- Transforms and linear algebra.

each("fft ifft2 irfft", function(name) add("complex64", ("cl.fft.%s(a)"):format(name), ("ff.%s(a)"):format(name)) end)
each("rfft rfft2", function(name) plain(FLOATS, ("cl.fft.%s(a)"):format(name), ("ff.%s(a)"):format(name)) end)
plain("complex64", "cl.fft.fft(x)", "ff.fft(x)")
plain("complex64", "cl.fft.fft(a, { n = 2039 })", "ff.fft(a, 2039)")
plain("complex64", "cl.fft.fftshift(a)", "ff.fftshift(a)")
each("inv det qr svd eigh", function(name)
  local call = ("linalg.%s(a[{ { 1, 1024 }, { 1, 1024 } }])"):format(name)
  plain("float32", "cl." .. call, ("xp.linalg.%s(a[:1024, :1024])"):format(name))
end)
plain(FLOATS, "cl.linalg.solve(a + 99 * cl.eye(#a), b[1])", "xp.linalg.solve(a + 99 * xp.eye(len(a), dtype='f'), b[0])")
plain(FLOATS, "cl.linalg.cholesky(a + 999 * cl.eye(#a))", "xp.linalg.cholesky(a + 999 * xp.eye(len(a), dtype='f'))")
plain(FLOATS, "cl.linalg.det(x:reshape { -1, 8, 8 })", "xp.linalg.det(x.reshape(-1, 8, 8))")
plain(
  FLOATS,
  "cl.linalg.lstsq(x:reshape { -1, 16 }, y:reshape { -1, 16 })",
  "xp.linalg.lstsq(x.reshape(-1, 16), y.reshape(-1, 16), None)"
)

-- Random numbers.

plain("float32", "cl.random.exponential(x.size)", "rng.standard_exponential(x.size, 'f')")
plain("int64", "cl.random.poisson(x.size, 4)", "rng.poisson(4, x.size)")
plain("int64", "cl.random.poisson(x.size, 400)", "rng.poisson(400, x.size)")
plain(FLOATS, "cl.random.uniform(x.size, { dtype = x.dtype })", "rng.random(x.size, x.dtype)")
plain(FLOATS, "cl.random.normal(x.size, { dtype = x.dtype })", "rng.standard_normal(x.size, x.dtype)")
plain(INTEGERS, "cl.random.integers(x.size, 1, 100, x.dtype)", "rng.integers(1, 101, x.size, x.dtype)")
plain("int32", "cl.random.bits(x.size)", "rng.integers(0, 1 << 32, x.size, xp.uint32)")
plain("int32", "cl.random.permutation(x.size)", "xp.random.permutation(x.size)")

-- Pictures, with three channels and with one.

local function filter(lua, ...)
  for _, name in ipairs { "p", "a" } do
    local python = {}
    for place, text in ipairs { ... } do
      python[place] = text:gsub("@", name)
    end
    (name == "a" and add or plain)("uint8 float32", "cl.image." .. lua:gsub("@", name), table.unpack(python))
  end
end

for _, side in ipairs { 3, 9 } do
  filter(
    ("convolve(@, cl.full({ %d, %d }, 0.01))"):format(side, side),
    ("nd.convolve(@, box(%d, @), mode='nearest')"):format(side),
    ("cv.filter2D(@, -1, box(%d, a))"):format(side)
  )
end
for _, side in ipairs { 3, 5, 15 } do
  local filters = "median medianBlur(@,#) maximum dilate(@,box(#,a)>0.) uniform blur(@,(#,#))"
  for name, peer in filters:gmatch "(%S+) (%S+)" do
    local by_opencv = "cv." .. peer:gsub("#", side):gsub("box(%b())>0%.", "(box%1 > 0).view('B')")
    local by_scipy = ("nd.%s_filter(@, planar(%d, 1, @), mode='nearest')"):format(name, side)
    -- OpenCV has large medians only for bytes, and SciPy takes many seconds for one.
    if name ~= "median" or side <= 5 then filter(("%s_filter(@, %d)"):format(name, side), by_scipy, by_opencv) end
  end
end
plain("uint8", "cl.image.median_filter(a, 15)", "nd.median_filter(a, 15, mode='nearest')", "cv.medianBlur(a, 15)")
for _, call in ipairs { "median_filter(@, 3", "gaussian_blur(@, 2" } do
  local python = call:gsub("blur", "filter"):gsub("@", "x.reshape(-1, 128, 128)")
  plain(
    "float32",
    ("cl.image.%s, { volume = true })"):format(call:gsub("@", "x:reshape { -1, 128, 128 }")),
    ("nd.%s)"):format(python)
  )
end
plain("bool", "cl.image.label(a, { connectivity = 2 })", "nd.label(a, xp.ones((3, 3)))")
plain(
  "float32",
  "cl.image.colorize(a)",
  "cv.applyColorMap(cv.normalize(a, None, 0, 255, cv.NORM_MINMAX, cv.CV_8U), cv.COLORMAP_VIRIDIS)"
)
for _, sigma in ipairs { 1, 10 } do
  filter(
    ("gaussian_blur(@, %d)"):format(sigma),
    ("nd.gaussian_filter(@, planar(%d, 0, @), mode='nearest')"):format(sigma),
    ("cv.GaussianBlur(@, (%d, %d), %d)"):format(8 * sigma + 1, 8 * sigma + 1, sigma)
  )
end
for method, peers in ("nearest 0,NEAREST linear 1,LINEAR cubic 3,CUBIC lanczos 5,LANCZOS4"):gmatch "(%S+) (%S+)" do
  local order, flag = peers:match "(.*),(.*)"
  filter(
    ("resize(@, { scale = 1.5, method = '%s' })"):format(method),
    ("nd.zoom(@, planar(1.5, 1, @), order=%s, prefilter=False)"):format(order),
    ("cv.resize(@, None, fx=1.5, fy=1.5, interpolation=cv.INTER_%s)"):format(flag)
  )
  filter(
    ("rotate(@, 17, { method = '%s' })"):format(method),
    ("nd.rotate(@, 17, reshape=False, order=%s, prefilter=False, mode='nearest')"):format(order),
    ("cv.warpAffine(@, turn(@), @.shape[:2], flags=cv.INTER_%s, borderMode=cv.BORDER_REPLICATE)"):format(flag)
  )
end
filter(
  "resize(@, { scale = 0.3, method = 'area' })",
  "nd.zoom(nd.uniform_filter(@, planar(3, 1, @)), planar(0.3, 1, @), order=1)",
  "cv.resize(@, None, fx=0.3, fy=0.3, interpolation=cv.INTER_AREA)"
)
filter(
  "shift(@, 0.5, 2.5)",
  "nd.shift(@, planar(0.5, 0, @), order=1, mode='nearest')",
  "cv.warpAffine(@, xp.array([[1, 0, 0.5], [0, 1, 2.5]]), @.shape[:2], borderMode=cv.BORDER_REPLICATE)"
)
filter(
  "warp(@, { { 1, 0.1, 0 }, { 0, 1, 0 }, { 0.0001, 0, 1 } })",
  "cv.warpPerspective(@, xp.array([[1, 0.1, 0], [0, 1, 0], [1e-4, 0, 1]]), @.shape[:2], borderMode=cv.BORDER_REPLICATE)"
)
plain("float32", "cl.image.rotate(a, 17, { method = 'spline' })", "nd.rotate(a, 17, reshape=False, mode='nearest')")
plain(
  "float32",
  "cl.image.sample(a, b * 2000, a * 2000)",
  "nd.map_coordinates(a, xp.stack([a * 2000, b * 2000]), order=1, mode='nearest')",
  "cv.remap(a, b * 2000, a * 2000, cv.INTER_LINEAR, borderMode=cv.BORDER_REPLICATE)"
)
plain(
  "float32",
  "cl.image.sample3d(x:reshape { -1, 128, 128 }, x * 128, y * 128, x * 200)",
  "nd.map_coordinates(x.reshape(-1, 128, 128), xp.stack([x * 200, y * 128, x * 128]), order=1, mode='nearest')"
)
plain(
  "uint8 float32",
  "cl.image.gray(p)",
  "(p @ xp.array([0.299, 0.587, 0.114], 'f')).astype(p.dtype)",
  "cv.cvtColor(p, cv.COLOR_RGB2GRAY)"
)

return cases
