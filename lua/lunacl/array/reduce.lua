--- The built-in reductions, such as sum, min, any and dot.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local prepared = require "lunacl.base.prepared"
local reducer = require "lunacl.array.reducer"
local shapes = require "lunacl.base.shapes"

local cast, operations = operands.cast, core.operations
local reduce = {}

reduce.OPTIONS = { axis = "any", keepdims = "boolean", dtype = "dtype", out = "arrays" }
reduce.SKIPPING_OPTIONS = options.merge(reduce.OPTIONS, { skip_nan = "boolean" })

--- Raises if a reduced axis is empty, for reductions such as min that have no result in that case.
---@param caller string
---@param a lunacl.Array
---@param axis any
function reduce.check_elements(caller, a, axis)
  if operands.check_real(caller, a).size > 0 then return end
  for reduced in pairs(shapes.axis_set(caller, axis, a.ndim)) do
    if a.shape[reduced] == 0 then
      options.fail("%s: the array is empty (shape %s)", caller, shapes.describe(a.shape))
    end
  end
end

--- Raises if min or max seems to have been mistaken for the elementwise minimum or maximum.
---@param name string
---@param given any the second argument
local function check_not_operand(name, given)
  local is_fraction = math.type(given) == "float" and given % 1 ~= 0
  if options.is_arrays(given) or given == 0 or is_fraction then
    options.fail(
      "%s: the second argument is an axis (axes count from 1) or options, got %s; to compare elementwise, use %simum",
      name,
      core.describe(given),
      name
    )
  end
end

local SKIPS_NAN = { sum = true, prod = true, min = true, max = true }
local NEUTRALS = { add = 0, mul = 1, minimum = math.huge, maximum = -math.huge }

--- Reduces the elements that are not NaN. The least or the greatest of none is NaN.
---@param a lunacl.Array of floats or complex numbers
---@param op "add"|"mul"|"minimum"|"maximum"
---@param how lunacl.Reducing
---@param dtype string to compute in
---@return lunacl.Array
function reduce.skipping_nan(a, op, how, dtype)
  local keep <close> = operands.temporaries()
  local is_nan = keep(operations.isnan(a))
  local numbers = keep(operations.where(is_nan, NEUTRALS[op], a))
  local result = reducer.reduce(keep(cast(numbers, dtype), numbers), op, how)
  if op == "add" or op == "mul" then return result end
  return operations.where(
    keep(reducer.reduce(is_nan, "minimum", how)),
    dtypes.facts(dtype).is_float and 0 / 0 or 0,
    keep(result)
  )
end

--- Makes the public function for one reduction.
---@param name string
---@param op "add"|"mul"|"minimum"|"maximum"
---@param type_for fun(dtype: string): string returns the result's default dtype, given the input's
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions): any
local function builtin(name, op, type_for)
  local read = prepared(1, function(a, given)
    local is_extreme = name == "min" or name == "max"
    if is_extreme then check_not_operand(name, given) end
    operands.check_scalars(name, a)
    local dtype = dtypes.facts(operands.result_dtype(name, given, type_for(a.dtype)))
    local opts = options.read_with_axis(name, given, SKIPS_NAN[name] and reduce.SKIPPING_OPTIONS or reduce.OPTIONS)
    if is_extreme then reduce.check_elements(name, a, opts.axis) end
    if not dtype.is_scalar or dtype.is_complex and op ~= "add" and op ~= "mul" then
      options.fail("%s: dtype must be a real type, got %s", name, dtype.name)
    end
    local how, facts, computed = reducer.read(name, a, opts), dtypes.facts(a.dtype), dtype.computed
    -- A sum that cannot leave 32 bits has twice the lanes there.
    local largest = how.length * (a.dtype == "bool" and 1 or 2.0 ^ (8 * facts.size))
    if op == "add" and dtype.is_integer and dtype.size == 8 and not facts.is_inexact and largest < 2 ^ 31 then
      computed = "int32"
    end
    return {
      dtype = dtype,
      computed = computed,
      opts = opts,
      how = how,
      skips_nan = opts.skip_nan and facts.is_inexact,
      is_converted = a.dtype ~= dtype.name or a.dtype ~= computed or opts.skip_nan,
    }
  end)
  return function(a, given)
    local call = read(a, given)
    local dtype, opts = call.dtype, call.opts
    if not call.is_converted then return reducer.deliver(a, reducer.reduce(a, op, call.how), name, opts) end
    local keep <close> = operands.temporaries()
    local converted = dtype.is_float and keep(cast(a, dtype.name), a) or a
    local result = call.skips_nan and reduce.skipping_nan(converted, op, call.how, call.computed)
      or reducer.reduce(keep(cast(converted, call.computed), converted), op, call.how)
    return reducer.deliver(a, call.computed == dtype.name and result or cast(keep(result), dtype.name), name, opts)
  end
end

---@param dtype string
---@return string
local function unchanged(dtype)
  return dtype
end

reduce.sum = builtin("sum", "add", dtypes.for_sums)
reduce.prod = builtin("prod", "mul", dtypes.for_sums)
reduce.min = builtin("min", "minimum", unchanged)
reduce.max = builtin("max", "maximum", unchanged)

--- Makes a reduction that first casts each element to bool.
---@param name string
---@param op "add"|"minimum"|"maximum"
---@param dtype string
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions): any
local function boolean_reduction(name, op, dtype)
  local run = builtin(name, op, function()
    return dtype
  end)
  return function(a, given)
    local keep <close> = operands.temporaries()
    return run(keep(cast(operands.check_scalars(name, a), "bool"), a), given)
  end
end

reduce.any = boolean_reduction("any", "maximum", "bool")
reduce.all = boolean_reduction("all", "minimum", "bool")
reduce.count_nonzero = boolean_reduction("count_nonzero", "add", "int64")

local sum_products = builtin("dot", "add", dtypes.for_sums)

--- Returns the sum of the products. Integers are multiplied in 64 bits, and complex numbers are not conjugated.
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@param given? lunacl.ReduceOptions
---@return any
function reduce.dot(a, b, given)
  local opts = options.read_with_axis("dot", given, reduce.OPTIONS)
  operands.check_scalars("dot", a)
  if type(b) == "table" then b = create.beside(a, b, opts.dtype) end
  local keep <close> = operands.temporaries()
  local product = keep(a * options.check("dot", "the second argument", b, "any"))
  opts.dtype = operands.result_dtype("dot", opts, dtypes.for_sums(product.dtype))
  local dtype = dtypes.facts(opts.dtype).computed
  if product.dtype ~= dtype then
    -- While it lives, the unused product would make its operands look worth storing.
    product:release()
    product = keep(keep(cast(a, dtype), a) * (options.is_arrays(b) and keep(cast(b, dtype), b) or b))
  end
  return sum_products(product, opts)
end

--- Returns whether |a - b| <= atol + rtol * |b| everywhere. Infinities must be equal; NaN is close to nothing.
---@param a lunacl.Array
---@param b lunacl.Array|number|lunacl.List
---@param given? lunacl.CloseOptions
---@return boolean
function reduce.allclose(a, b, given)
  local facts = dtypes.facts(operands.check_scalars("allclose", a).dtype)
  local opts = options.read("allclose", given, { rtol = "finite", atol = "finite" })
  local real = facts.is_inexact and facts.computed or dtypes.widest_float(a.queue.device)
  if not options.is_arrays(b) then
    b = core.fromvalue(a.queue, options.check("allclose", "the second argument", b, "any"), real)
  end
  real = core.promote(real, operands.check_scalars("allclose", b).dtype)
  a, b = cast(a, real), cast(b, real)
  local bound = operations.abs(b) * (opts.rtol or 1e-5) + (opts.atol or 1e-8)
  return reduce.all(operations.le(operations.abs(a - b), bound) & operations.isfinite(b) | operations.eq(a, b))
end

return reduce
