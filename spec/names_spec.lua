-- The public names. A release may add to these, and never takes one away.

local cl = require "lunacl"
local methods = require("lunacl.core").methods

local OF_ALL_ARRAYS = [[
    abs acos acosh acospi all allclose any argmax argmin asin asinh asinpi astype atan atan2 atan2pi atanh atanpi
    cbrt ceil clip clz conj copy copysign cos cosh cospi count_nonzero cummax cummin cumprod cumsum degrees dot eq
    erf erfc eval exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod fract frexp ge gt hypot ilogb imag isfinite
    isinf isnan ldexp le lgamma lgamma_r log log10 log1p log2 logb logical_and logical_not logical_or logical_xor lt
    mad max maximum maxmag mean min minimum minmag mix modf ne nextafter norm popcount pow pown powr prod radians
    real remainder remquo rint rootn round rsqrt set sign signbit sin sincos sinh sinpi smoothstep sort sqrt std step
    sum tan tanh tanpi tgamma tobytes totable trunc var where angle complex logaddexp
    half_cos half_divide half_exp half_exp10 half_exp2 half_log half_log10 half_log2 half_powr half_recip half_rsqrt
    half_sin half_sqrt half_tan native_cos native_divide native_exp native_exp10 native_exp2 native_log native_log10
    native_log2 native_powr native_recip native_rsqrt native_sin native_sqrt native_tan]]
local OF_PLAIN_ARRAYS = [[
    argsort bincount broadcast_to compress diff empty_like event field flatten flip group_by histogram item matmul
    median nonzero ones_like pad partition put quantile reduce_by_key reshape roll scatter_add searchsorted sort_by_key
    squeeze take take_along_axis to tohost topk transpose unique unsqueeze view zeros_like
    cross diag diagonal full_like interp isin moveaxis outer repeat_elements tensordot tile trace tril triu unstack
    show]]
local NAMES = {
  cl = OF_ALL_ARRAYS .. OF_PLAIN_ARRAYS .. [[
    accumulate array available buffer clear_cache compile concatenate context current device devices dtype
    elementwise empty explain finish frombuffer frombytes full gather host id image indices kernel link linspace
    list_builder load load_program local_memory map memory ones platforms poll profile program program_from_binary
    program_from_il queue random range reduce reduction sampler save scan shard stack stats struct svm trim use
    user_event version wait wrap zeros local_id group_id group_size global_size local_array private_array barrier
    release atomic_add atomic_min atomic_max atomic_exchange atomic_compare_exchange eye fft linalg meshgrid help
    bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128]],
  ["cl.image"] = [[convolve decode encode formats from_array gaussian_blur gray load new resize rotate sample
    sample3d save shift warp colorize info label maximum_filter median_filter minimum_filter uniform_filter]],
  ["cl.fft"] = [[fft ifft rfft irfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn fftfreq rfftfreq fftshift
    ifftshift]],
  ["cl.linalg"] = "cholesky det eigh inv lstsq pinv qr slogdet solve svd",
  ["cl.random"] = "bits exponential integers new normal permutation poisson seed uniform",
  array = OF_ALL_ARRAYS .. OF_PLAIN_ARRAYS .. " release",
  sharded = OF_ALL_ARRAYS .. " gather release",
  buffer = "copy fill info map migrate read release sub write",
  context = "info release",
  device = "has info partition release",
  event = "await complete done fail info on_complete release seconds times wait",
  host = "release tobytes totable",
  image = "copy fill info map read release to_array write",
  kernel = "clone enqueue info release set_arg set_args sub_groups",
  local_memory = "release",
  platform = "info release",
  program = "binaries info kernel release",
  queue = "barrier finish flush info marker release",
  sampler = "info release",
}

local TABLES = { cl = cl }
for _, name in ipairs { "fft", "image", "linalg", "random" } do
  TABLES["cl." .. name] = cl[name]
end

local function set_of(names)
  local set = {}
  for name in names:gmatch "[%w_]+" do
    set[name] = true
  end
  return set
end

describe("the public names", function()
  it("are these and no others", function()
    for owner, names in pairs(NAMES) do
      local present = {}
      for name in pairs(TABLES[owner] or methods[owner]) do
        present[name] = true
      end
      assert.same(set_of(names), present, owner)
    end
  end)

  it("each have an entry in the reference, which cl.help finds by the function", function()
    local function check(owner, name, value)
      if type(value) ~= "function" then return end
      local is_found, text = pcall(cl.help, value)
      assert.is_true(is_found, ("%s has no entry for %s"):format(owner, name))
      assert.equal(name, text:match "([%w_]+)\n")
    end
    for owner in pairs(NAMES) do
      for name, value in pairs(TABLES[owner] or methods[owner]) do
        check(owner, name, value)
      end
    end
    for object, names in pairs {
      [cl.random.new()] = "bits exponential integers normal permutation poisson uniform release",
      [cl.kernel(function() end)] = "clone enqueue info release set_arg set_args",
      [cl.dtype "int32"] = "value",
    } do
      for name in names:gmatch "%S+" do
        check(object, name, assert(object[name]))
      end
    end
  end)
end)
