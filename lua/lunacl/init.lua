--- Builds lunacl's public table. The modules behind it load on first use.

local core = require "lunacl.core"

core.mark_library()

local DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
local NEEDS_COLON = "%s: the first argument must be an array, got %s; call methods with a colon"

--- The tables whose functions are called with a dot, by their names.
local namespaces = {}

--- Makes a stub that loads a module's function when it is first called. An argument too many is an
--- error, because Lua would silently drop it, as with the options in `m:sort(2, { descending = true })`.
--- So is a method without its object, since `m.clip(0, 1)` would clip the number 0.
---@param module string
---@param name string
---@param is_method? boolean
---@return function
local function lazy(module, name, is_method)
  local loaded, arity
  return function(...)
    if not loaded then
      loaded = require("lunacl." .. module)[name]
      arity = core.arity(loaded)
    end
    local first, second = ...
    if type(first) ~= "userdata" then
      if is_method and type(second) ~= "userdata" then
        core.raise(NEEDS_COLON:format(name, core.describe(first)))
      elseif namespaces[first] and name ~= "help" then
        core.raise(("%s: call it with a dot, as %s.%s"):format(name, namespaces[first], name))
      end
    end
    if arity and select("#", ...) > arity then core.check_arity(name, arity, ...) end
    return loaded(...)
  end
end

--- The files in meta/ describe its fields.
---@type table<string, any>
local cl = core.check_spelling({}, "cl")
for name in ("fft image linalg random"):gmatch "%S+" do
  cl[name] = core.check_spelling({}, "cl." .. name)
  namespaces[cl[name]] = "cl." .. name
end
namespaces[cl] = "cl"

local methods = core.methods

-- The compiler knows a kernel's own functions by their identity.
core.intrinsics = {}

--- Puts a module's functions into each of the tables.
---@param module string
---@param names string separated by spaces
---@param ... table
local function export(module, names, ...)
  for name in names:gmatch "%S+" do
    local stub = lazy(module, name)
    for _, destination in ipairs { ... } do
      destination[name] = destination == methods.array and lazy(module, name, true) or stub
    end
  end
end

export("runtime.device", "available devices device context queue current use memory", cl)
export("runtime.device", "has partition", methods.device)
export("runtime.stats", "stats", cl)
export("runtime.profile", "profile", cl)
export("program.wrap", "wrap", cl)
export("runtime.events", "poll user_event", cl)
export("runtime.events", "finish", cl, methods.queue)
export("runtime.events", "wait", cl, methods.event)
export("runtime.events", "on_complete await complete fail times seconds", methods.event)
export("program", "program load_program program_from_binary program_from_il compile link", cl)
export("program", "binaries", methods.program)
export("program.kernels", "kernel", methods.program)
export("program.cache", "clear_cache", cl)
export("runtime.buffer", "host buffer svm", cl)
export("runtime.buffer", "sub map migrate", methods.buffer)
export("runtime.transfer", "read write copy fill", methods.buffer)
export("image.objects", "sampler", cl)
export("image.objects", "new from_array formats", cl.image)
export("image.objects", "read write copy fill map to_array", methods.image)

export("prompt.help", "help", cl)
export("prompt.show", "show", cl, methods.array)
export("launch.steps", "explain", cl)
export("array.types", "dtype struct", cl)
export("array.types", "field", cl, methods.array)
export("generators.elementwise", "elementwise", cl)
export("generators.reduction", "reduction", cl)
export("generators.scan", "scan", cl)
export("generators.list_builder", "list_builder", cl)
export("generators.dispatch", "release", cl)

export("compiler.map", "map reduce accumulate", cl)
export("compiler.kernel", "kernel", cl)
export("compiler.work_items", "id local_id group_id group_size global_size", cl, core.intrinsics)
export("compiler.work_items", "local_array private_array barrier", cl, core.intrinsics)
export("compiler.work_items", "atomic_add atomic_min atomic_max", cl, core.intrinsics)
export("compiler.work_items", "atomic_exchange atomic_compare_exchange", cl, core.intrinsics)
export("array.create", "array empty zeros ones full range linspace indices frombytes frombuffer", cl)
export("array.create", "empty_like zeros_like ones_like full_like", cl, methods.array)
export("array.views", "reshape flatten transpose flip squeeze unsqueeze broadcast_to view", cl, methods.array)
export("array.convert", "astype clip", cl, methods.array, methods.sharded)
export("array.convert", "to tohost", cl, methods.array)
export("array.reduce", "sum prod min max any all count_nonzero dot allclose", cl, methods.array, methods.sharded)
export("array.accumulate", "cumsum cumprod cummin cummax", cl, methods.array, methods.sharded)
export("array.sort", "sort argsort sort_by_key topk", cl, methods.array)
export("array.math", "modf fract frexp sincos lgamma_r remquo logaddexp angle", cl, methods.array, methods.sharded)
export("array.extremes", "argmin argmax", cl, methods.array, methods.sharded)
export("array.moments", "mean var std", cl, methods.array, methods.sharded)
export("linalg.norms", "norm", cl, methods.array, methods.sharded)
export("array.quantile", "quantile median", cl, methods.array)
export("array.gather", "take take_along_axis put", cl, methods.array)
export("array.select", "compress nonzero partition", cl, methods.array)
export("array.search", "searchsorted", cl, methods.array)
export("array.scatter", "scatter_add", cl, methods.array)
export("array.bins", "bincount histogram", cl, methods.array)
export("array.groups", "unique group_by reduce_by_key", cl, methods.array)
export("array.join", "concatenate stack", cl)
export("array.join", "roll pad diff", cl, methods.array)
export("array.matmul", "matmul", cl, methods.array)
export("array.products", "outer cross tensordot", cl, methods.array)
export("array.arrange", "moveaxis unstack tile repeat_elements", cl, methods.array)
export("array.arrange", "meshgrid", cl)
export("array.diagonals", "eye", cl)
export("array.diagonals", "tril triu diagonal diag trace", cl, methods.array)
export("array.lookup", "isin interp", cl, methods.array)
export("array.files", "load save", cl)
export("array.random", "new seed uniform normal exponential poisson integers permutation bits", cl.random)
export("fft", "fft ifft rfft irfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn", cl.fft)
export("fft", "fftfreq rfftfreq fftshift ifftshift", cl.fft)
export("linalg.systems", "solve inv det slogdet cholesky", cl.linalg)
export("linalg.decompositions", "qr svd eigh lstsq pinv", cl.linalg)

export("shard", "shard", cl)
export("shard", "gather", cl, methods.sharded)
export("shard", "eval copy set totable tobytes", methods.sharded)
export("shard.sort", "sort", methods.sharded)
export("image.files", "load save decode encode info", cl.image)
export("image.channels", "gray", cl.image)
export("image.warp", "warp rotate shift", cl.image)
export("image.convolve", "convolve gaussian_blur uniform_filter", cl.image)
export("image.ranks", "median_filter minimum_filter maximum_filter", cl.image)
export("image.label", "label", cl.image)
export("image.colorize", "colorize", cl.image)
export("image.resize", "resize", cl.image)
export("image.sample", "sample sample3d", cl.image)

for name, operation in pairs(core.operations) do
  cl[name] = operation --[[@as any]]
  methods.array[name], methods.sharded[name] = core.operation_methods[name], operation
end
export("array.create", "complex", cl)
-- As nil, `cl.float64` would silently ask for the default dtype.
for name in DTYPES:gmatch "%S+" do
  cl[name] = name
end
for name in ("event item"):gmatch "%S+" do
  cl[name] = methods.array[name]
end
for name in ("eval platforms local_memory trim version"):gmatch "%S+" do
  cl[name] = core[name]
end
for name in ("copy set totable tobytes sort"):gmatch "%S+" do
  local of_plain = cl[name] or methods.array[name]
  cl[name] = function(a, ...)
    return (core.kind(a) == "sharded" and methods.sharded[name] or of_plain)(a, ...)
  end
end
methods.queue.marker, methods.queue.barrier = core.marker, core.barrier

-- src/base/hooks.h says when the core calls each of these.
local hooks = core.hooks
hooks.schedule = lazy("launch.steps", "schedule")
hooks.get_by_array = lazy("array.indexing", "get")
hooks.set_by_array = lazy("array.indexing", "set")
hooks.tostring = lazy("prompt.text", "tostring")
hooks.unknown_name = lazy("prompt.spelling", "unknown_name")
hooks.apply_to_numbers = lazy("base.numbers", "apply")
hooks.program_kernel = methods.program.kernel
hooks.sharded_apply = lazy("shard", "apply")
hooks.sharded_eval = methods.sharded.eval
hooks.sharded_get = lazy("shard", "get")
hooks.sharded_field = lazy("shard", "field")
hooks.sharded_length = lazy("shard", "length")
hooks.wrap = cl.wrap
core.offer_to_c()

return cl
