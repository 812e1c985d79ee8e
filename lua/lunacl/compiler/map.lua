--- Implements `cl.map`, `cl.reduce` and `cl.accumulate`. Each compiles a Lua function, and calls it
--- from an elementwise, reduction or scan generator.

local bounds = require "lunacl.compiler.bounds"
local compiler = require "lunacl.compiler"
local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local emit = require "lunacl.compiler.emit"
local environment = require "lunacl.compiler.environment"
local interpret = require "lunacl.compiler.interpret"
local kinds = require "lunacl.compiler.kinds"
local options = require "lunacl.base.options"
local reduction = require("lunacl.generators.reduction").reduction
local scan = require("lunacl.generators.scan").scan
local shapes = require "lunacl.base.shapes"

local fail = options.fail
local map = {}

local MAP_OPTIONS = { float = { "float32", "float64" }, queue = "queue", out = "any" }
local COMBINING_OPTIONS = {
  reduce = options.merge(MAP_OPTIONS, { commutative = "boolean", axis = "any", keepdims = "boolean" }),
  accumulate = options.merge(MAP_OPTIONS, { commutative = "boolean", axis = "integer", exclusive = "boolean" }),
}

--- A generator that calls a unit. Its last inputs are the parameters of the unit's environment.
---@alias lunacl.CompiledGenerator {run: function, layout: lunacl.Environment}

---@class lunacl.ArgumentSummary
---@field kinds integer[]
---@field shapes integer[][] only for the arguments that are not arrays
---@field queue? lunacl.Queue the first array's; nil if no argument is an array
---@field sharded? lunacl.Sharded the first sharded argument
---@field has_floats boolean whether some argument is an array of floats
---@field has_float64 boolean

---@param caller string
---@param arguments any[]
---@param count integer
---@return lunacl.ArgumentSummary
local function summarize(caller, arguments, count)
  local summary = { kinds = {}, shapes = {}, has_floats = false, has_float64 = false }
  for index = 1, count do
    local value, dtype = arguments[index], nil
    if options.is_arrays(value) then
      dtype, summary.queue = value.dtype, summary.queue or value.queue
      summary.sharded = summary.sharded or core.kind(value) == "sharded" and value or nil
      summary.has_floats = summary.has_floats or dtypes.facts(dtype).is_float
    elseif type(value) == "table" or type(value) == "number" or type(value) == "boolean" then
      dtype, summary.shapes[index] = core.list_type(value)
    else
      fail(
        "%s: argument %d must be an array, a list, a number or a boolean, got %s",
        caller,
        index + 1,
        core.describe(value)
      )
    end
    summary.kinds[index] = kinds.of_element(dtypes.facts(dtype))
      or fail("%s: argument %d is an array of %s; take a :field, or its real parts", caller, index + 1, dtype)
    summary.has_float64 = summary.has_float64 or dtype == "float64"
  end
  return summary
end

--- Returns the widest float dtype that every device of the call supports.
---@param summary lunacl.ArgumentSummary
---@param queue lunacl.Queue
---@return string
local function widest_float(summary, queue)
  for _, part in ipairs(summary.sharded and summary.sharded.parts or {}) do
    if dtypes.widest_float(part.queue.device) == "float32" then return "float32" end
  end
  return dtypes.widest_float(queue.device)
end

--- Chooses the dtype that floats are computed in, the dtype that they are returned in, and the queue.
--- The queue is nil if no device can do the work, which then falls to interpret.lua.
---@param caller string
---@param summary lunacl.ArgumentSummary
---@param unit lunacl.Unit
---@param values any[]
---@param opts table
---@return string real
---@return string returned
---@return lunacl.Queue?
local function choose_floats_and_queue(caller, summary, unit, values, opts)
  local queue, has_float64 = opts.queue or summary.queue, summary.has_float64 or unit.has_float64 or not summary.queue
  for _, out in ipairs(type(opts.out) == "table" and opts.out or { opts.out }) do
    has_float64 = options.check(caller, "out", out, "arrays").dtype == "float64" or has_float64
    queue = queue or out.queue
  end
  local real = opts.float or has_float64 and "float64" or "float32"
  queue = queue or compiler.captured_queue(unit, values)
  -- With no array of floats to set the precision, compute as near to Lua as the devices can.
  if queue and real == "float32" and not (opts.float or summary.has_floats) then
    return widest_float(summary, queue), real, queue
  end
  if queue or not device.available() then return real, real, queue end
  queue = device.current()
  return real, real, (real == "float32" or dtypes.widest_float(queue.device) == real) and queue or nil
end

--- Returns the generator's arguments and their dtypes. Lists and booleans become arrays.
---@param arguments any[]
---@param summary lunacl.ArgumentSummary
---@param real string
---@param queue lunacl.Queue
---@return any[] passed
---@return string[] dtypes
local function convert_arguments(arguments, summary, real, queue)
  local passed, declared = {}, {}
  for index, kind in ipairs(summary.kinds) do
    local value, dtype = arguments[index], kinds.dtype(kind, real)
    if options.is_arrays(value) then
      dtype = dtypes.facts(value.dtype).computed
    elseif type(value) ~= "number" then
      value = core.fromvalue(queue, value, dtype)
    end
    passed[index], declared[index] = value, dtype
  end
  return passed, declared
end

--- Returns the fields that all three kinds of generator have in their definitions.
---@param name string
---@param unit lunacl.Unit
---@param target lunacl.Target
---@param declared string[] the dtypes of inputs x1, x2 and so on
---@param queue lunacl.Queue
---@return table fields
---@return lunacl.Environment
local function common_fields(name, unit, target, declared, queue)
  local preamble, layout = compiler.source(unit, target, queue)
  local inputs = {}
  for index, dtype in ipairs(declared) do
    inputs[index] = ("%s x%d"):format(dtype, index)
  end
  for _, parameter in ipairs(layout.parameters) do
    inputs[#inputs + 1] = parameter.dtype .. (parameter.is_whole and " *" or " ") .. parameter.name
  end
  return { name = name, preamble = preamble, inputs = table.concat(inputs, ", ") }, layout
end

---@param caller string
---@param entry lunacl.Instance
local function check_results(caller, entry)
  if #entry.results == 0 then
    fail("%s: %s: the function returns nothing; return a number or a boolean", caller, entry.position)
  end
  for index, kind in ipairs(entry.results) do
    if not kinds.is_element(kind) then
      fail(
        "%s: %s: result %d is %s; return a number on every path, or a boolean on every path",
        caller,
        entry.position,
        index,
        kinds.describe(kind)
      )
    end
  end
end

--- Converts the results to Lua lists if that is wanted, which it is when no argument was an array.
---@param is_wanted boolean
---@param ... any
---@return any ...
local function as_lists(is_wanted, ...)
  if not is_wanted then return ... end
  local results = { ... }
  for index, result in ipairs(results) do
    if core.kind(result) == "array" then
      local array <close> = result
      results[index] = array:totable()
    end
  end
  return table.unpack(results)
end

---@param unit lunacl.Unit
---@param target lunacl.Target
---@param declared string[]
---@param queue lunacl.Queue
---@param returned string the dtype of results that are floats
---@return lunacl.CompiledGenerator
local function map_generator(unit, target, declared, queue, returned)
  local fields, layout = common_fields("map", unit, target, declared, queue)
  local elements, outputs = {}, {}
  for index, dtype in ipairs(declared) do
    elements[index] = { text = "x" .. index, dtype = dtype }
  end
  local call, results = emit.call(unit.entry, elements)
  fields.body = layout.arrays .. layout.prologue .. call
  for index, result in ipairs(results) do
    outputs[index] = ("%s y%d"):format(kinds.dtype(unit.entry.results[index], returned), index)
    fields.body = ("%s\ny%d = %s;"):format(fields.body, index, result)
  end
  fields.outputs = table.concat(outputs, ", ")
  return { run = elementwise(fields), layout = layout }
end

--- Removes the options from the arguments, and returns them. A last table counts as options if it has
--- string keys, or if it is empty and the function has no parameter for it.
---@param fn any
---@param arguments {n: integer, [integer]: any}
---@return table opts
local function take_options(fn, arguments)
  local last = core.plain(arguments[arguments.n])
  local is_options = type(last) == "table"
    and (
      type(next(last)) == "string"
      or next(last) == nil and arguments.n > math.max(type(fn) == "function" and core.arity(fn) or 1, 1)
    )
  if arguments.n > 0 and (is_options or last == nil) then arguments.n = arguments.n - 1 end
  return options.read("map", is_options and last or nil, MAP_OPTIONS)
end

---@param list integer[]
---@param real string
---@return string[]
local function dtypes_of(list, real)
  local names = {}
  for index, kind in ipairs(list) do
    names[index] = kinds.dtype(kind, real)
  end
  return names
end

--- Calls a Lua function for each element, on the device. Returns an array for each result, or lists
--- if no argument is an array.
---@param fn function
---@param ... any arrays, lists, numbers and booleans, which broadcast; then options
---@return any ...
function map.map(fn, ...)
  local arguments = table.pack(...)
  local opts = take_options(fn, arguments)
  fn = compiler.check_function("map", fn, arguments.n)
  if arguments.n == 0 then fail "map: give at least one array or list after the function" end
  local summary = summarize("map", arguments, arguments.n)
  local unit, values = compiler.unit("map", { fn }, summary.kinds)
  check_results("map", unit.entry)
  local real, returned, queue = choose_floats_and_queue("map", summary, unit, values, opts)
  if not queue then
    return interpret.map(
      fn,
      arguments,
      dtypes_of(summary.kinds, "float64"),
      dtypes_of(unit.entry.results --[[@as integer[] ]], real)
    )
  end
  local passed, declared = convert_arguments(arguments, summary, real, queue)
  local target = compiler.target("map", unit, { real = real, queue = queue, values = values })
  local key = ("%s %s %s"):format(target.key, returned, table.concat(declared, " "))
  local generator = unit.generators[key] or map_generator(unit, target, declared, queue, returned)
  unit.generators[key] = generator
  local has_extent = false
  for _, value in ipairs(passed) do
    has_extent = has_extent or type(value) ~= "number" and value.ndim > 0
  end
  local report = environment.append_arguments(generator.layout, values, queue, passed)
  passed[#passed + 1] = { out = opts.out, queue = opts.queue, shape = not (has_extent or opts.out) and {} or nil }
  local results = { generator.run(table.unpack(passed)) }
  if report then bounds.check("map", report, generator.layout.sites) end
  return as_lists(not (summary.queue or opts.out), table.unpack(results))
end

--- Compiles the function that combines two items. Their kind is widened until it holds the neutral
--- element, the elements and the function's results.
---@param caller string
---@param fn function
---@param summary lunacl.ArgumentSummary
---@return lunacl.Unit
---@return any[] values
---@return integer kind
local function compile_combiner(caller, fn, summary)
  local kind = kinds.join(summary.kinds[1], summary.kinds[2])
  while true do
    if not kinds.is_element(kind) then
      fail("%s: the neutral element, the elements and the results must be all numbers or all booleans", caller)
    end
    local unit, values = compiler.unit(caller, { fn }, { kind, kind } --[[@as integer[] ]])
    check_results(caller, unit.entry)
    local wider = kinds.join(kind, unit.entry.results[1])
    if wider == kind then
      return unit, values, kind --[[@as integer]]
    end
    kind = wider
  end
end

--- An infinite neutral element would turn integer elements into floats. This returns the extreme integer
--- to use in its place, or nil if a few trial calls show that it is not neutral.
---@param fn function
---@param neutral any
---@return integer?
local function integer_for_infinity(fn, neutral)
  local extreme = neutral == math.huge and math.maxinteger or neutral == -math.huge and math.mininteger or nil
  for _, element in ipairs(extreme and { 0, 1, -1, 1000, -1000 } or {}) do
    local function changes_element(a, b)
      local has_run, result = pcall(fn, a, b)
      return has_run and (result ~= element or math.type(result) ~= "integer")
    end
    if changes_element(extreme, element) or changes_element(element, extreme) then return nil end
  end
  return extreme
end

--- Raises if the element is plainly not neutral. The kernels may combine it in any number of times.
---@param caller string
---@param fn function
---@param neutral any
local function check_neutral(caller, fn, neutral)
  local has_run, twice = pcall(fn, neutral, neutral)
  if has_run and twice ~= neutral and neutral == neutral then
    fail(
      "%s: %s is not neutral, since with itself it gives %s; join a start value to the result",
      caller,
      neutral,
      twice
    )
  end
end

---@param caller string
---@param unit lunacl.Unit
---@param target lunacl.Target
---@param declared string[] the dtypes of the neutral element and of the elements
---@param queue lunacl.Queue
---@param commutes? boolean
---@return lunacl.CompiledGenerator
local function combining_generator(caller, unit, target, declared, queue, commutes)
  local fields, layout = common_fields(caller, unit, target, declared, queue)
  local item = kinds.dtype(unit.entry.parameters[1] or unit.entry.results[1], target.real)
  local call, results = emit.call(unit.entry, { { text = "a", dtype = item }, { text = "b", dtype = item } })
  fields.type, fields.neutral, fields.map = item, "x1", "x2"
  fields.combine = ("%s%s\nreturn %s;"):format(layout.arrays .. layout.prologue, call, results[1])
  if caller == "reduce" then
    fields.finish = ("const %s b = a; a = x1;\n%s"):format(dtypes.facts(item).ctype, fields.combine)
    return { run = reduction(options.merge(fields, { ordered = not commutes })), layout = layout }
  end
  return { run = scan(options.merge(fields, { commutative = commutes or false })), layout = layout }
end

--- Makes `cl.reduce` or `cl.accumulate`.
---@param caller "reduce"|"accumulate"
---@return fun(fn: function, neutral: number|boolean, a: lunacl.Array|lunacl.List, given?: table|integer): any
local function combining_function(caller)
  return function(fn, neutral, a, given)
    fn = compiler.check_function(caller, fn, 2)
    if type(neutral) ~= "boolean" then options.check(caller, "the neutral element", neutral, "number") end
    if type(a) ~= "table" then options.check(caller, "the third argument", a, "arrays") end
    local opts = options.read_with_axis(caller, given, COMBINING_OPTIONS[caller])
    local summary = summarize(caller, { neutral, a }, 2)
    local size = type(a) == "table" and shapes.size(summary.shapes[2]) or a.size
    -- An empty list has no type of its own.
    if type(a) == "table" and size == 0 then summary.kinds[2] = summary.kinds[1] end
    local extreme = summary.kinds[2] == kinds.INTEGER and size > 0 and integer_for_infinity(fn, neutral)
    if extreme then
      neutral, summary.kinds[1] = extreme, kinds.INTEGER
    end
    local unit, values, kind = compile_combiner(caller, fn, summary)
    check_neutral(caller, fn, neutral)
    local real, returned, queue = choose_floats_and_queue(caller, summary, unit, values, opts)
    if not queue then return interpret.combine(caller, fn, neutral, a, kinds.dtype(kind, "float64"), opts) end
    local passed, declared = convert_arguments({ neutral, a }, summary, real, queue)
    local target = compiler.target(caller, unit, { real = real, queue = queue, values = values })
    local key = ("%s %s %s %s"):format(caller, target.key, table.concat(declared, " "), opts.commutative)
    local generator = unit.generators[key]
      or combining_generator(caller, unit, target, declared, queue, opts.commutative)
    unit.generators[key] = generator
    local report = environment.append_arguments(generator.layout, values, queue, passed)
    opts.float, opts.commutative = nil, nil
    passed[#passed + 1] = opts
    local result = generator.run(table.unpack(passed))
    if report then bounds.check(caller, report, generator.layout.sites) end
    if not opts.out and options.is_arrays(result) and result.dtype == real and real ~= returned then
      result = core.cast(result, returned):eval()
    end
    return as_lists(not (summary.queue or opts.out), result)
  end
end

map.reduce, map.accumulate = combining_function "reduce", combining_function "accumulate"

return map
