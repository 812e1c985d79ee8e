--- `cl.map`, `cl.reduce` and `cl.accumulate`: a compiled function as the fragment of a generator.

local compiler = require "lunacl.compiler"
local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local emit = require "lunacl.compiler.emit"
local interpret = require "lunacl.compiler.interpret"
local kinds = require "lunacl.compiler.kinds"
local options = require "lunacl.base.options"
local outside = require "lunacl.compiler.environment"
local reduction = require("lunacl.generators.reduction").reduction
local scan = require("lunacl.generators.scan").scan
local shapes = require "lunacl.base.shapes"

local fail = options.fail
local map = {}

local MAP_OPTIONS = { float = { "float32", "float64" }, queue = "queue", out = "any" }
local FOLD_OPTIONS = {
  reduce = options.merge(MAP_OPTIONS, { commutative = "boolean", axis = "any", keepdims = "boolean" }),
  accumulate = options.merge(MAP_OPTIONS, { commutative = "boolean", axis = "integer", exclusive = "boolean" }),
}

--- What the arguments of a call are.
---@class lunacl.Survey
---@field kinds integer[]
---@field shapes integer[][] of those that are not arrays
---@field queue? lunacl.Queue of the first array
---@field sharded? lunacl.Sharded the first that is
---@field has_floats boolean whether an array is of floats
---@field has_float64 boolean

---@param caller string
---@param arguments any[]
---@param count integer
---@return lunacl.Survey
local function survey(caller, arguments, count)
  local found = { kinds = {}, shapes = {}, has_floats = false, has_float64 = false }
  for place = 1, count do
    local value, dtype = arguments[place], nil
    if options.is_arrays(value) then
      dtype, found.queue = value.dtype, found.queue or value.queue
      found.sharded = found.sharded or core.kind(value) == "sharded" and value or nil
      found.has_floats = found.has_floats or dtypes.facts(dtype).is_float
    elseif type(value) == "table" or type(value) == "number" or type(value) == "boolean" then
      dtype, found.shapes[place] = core.list_type(value)
    else
      fail(
        "%s: argument %d must be an array, a list, a number or a boolean, got %s",
        caller,
        place + 1,
        core.describe(value)
      )
    end
    found.kinds[place] = kinds.of_element(dtypes.facts(dtype))
      or fail("%s: argument %d is an array of %s; take a :field, or its real parts", caller, place + 1, dtype)
    found.has_float64 = found.has_float64 or dtype == "float64"
  end
  return found
end

--- The most precise floats that every device of the call has.
---@param found lunacl.Survey
---@param queue lunacl.Queue
---@return string
local function widest_float(found, queue)
  for _, part in ipairs(found.sharded and found.sharded.parts or {}) do
    if dtypes.widest_float(part.queue.device) == "float32" then return "float32" end
  end
  return dtypes.widest_float(queue.device)
end

--- The dtype of the floats that are computed, that of those returned, and the queue. There is no
--- queue if the interpreter is to do the work.
---@param caller string
---@param found lunacl.Survey
---@param unit lunacl.Unit
---@param values any[]
---@param opts table
---@return string real
---@return string returned
---@return lunacl.Queue?
local function settle(caller, found, unit, values, opts)
  local queue, has_float64 = opts.queue or found.queue, found.has_float64 or unit.has_float64 or not found.queue
  for _, out in ipairs(type(opts.out) == "table" and opts.out or { opts.out }) do
    has_float64 = options.check(caller, "out", out, "arrays").dtype == "float64" or has_float64
    queue = queue or out.queue
  end
  local real = opts.float or has_float64 and "float64" or "float32"
  for _, link in ipairs(unit.links) do
    queue = queue or link.rows and values[link.id].queue
  end
  if queue and real == "float32" and not (opts.float or found.has_floats) then
    return widest_float(found, queue), real, queue
  end
  if queue or not device.available() then return real, real, queue end
  queue = device.current()
  return real, real, (real == "float32" or dtypes.widest_float(queue.device) == real) and queue or nil
end

--- The generator's arguments: lists become arrays, and booleans integers.
---@param arguments any[]
---@param found lunacl.Survey
---@param real string
---@param queue lunacl.Queue
---@return any[] passed
---@return string[] dtypes
local function pass(arguments, found, real, queue)
  local passed, declared = {}, {}
  for place, kind in ipairs(found.kinds) do
    local value, dtype = arguments[place], emit.dtype(kind, real)
    if options.is_arrays(value) then
      dtype = dtypes.facts(value.dtype).computed
    elseif type(value) ~= "number" then
      value = core.fromvalue(queue, value, dtype)
    end
    passed[place], declared[place] = value, dtype
  end
  return passed, declared
end

--- The fields that all three generators share.
---@param name string
---@param unit lunacl.Unit
---@param dialect string
---@param declared string[] the dtypes of inputs x1, x2 and so on
---@param queue lunacl.Queue
---@return table fields
---@return lunacl.Outside
local function common_fields(name, unit, dialect, declared, queue)
  local preamble, plan = compiler.source(unit, dialect, queue)
  local inputs = {}
  for place, dtype in ipairs(declared) do
    inputs[place] = ("%s x%d"):format(dtype, place)
  end
  for _, carrier in ipairs(plan.carriers) do
    inputs[#inputs + 1] = carrier.dtype .. (carrier.is_whole and " *" or " ") .. carrier.name
  end
  return { name = name, preamble = preamble, inputs = table.concat(inputs, ", ") }, plan
end

---@param caller string
---@param entry lunacl.Instance
local function check_results(caller, entry)
  if #entry.results == 0 then
    fail("%s: %s: the function returns nothing; return a number or a boolean", caller, entry.position)
  end
  for place, kind in ipairs(entry.results) do
    if not kinds.is_element(kind) then
      fail(
        "%s: %s: result %d is %s; return a number on every path, or a boolean on every path",
        caller,
        entry.position,
        place,
        kinds.describe(kind)
      )
    end
  end
end

--- Lists for those who gave lists.
---@param is_wanted boolean
---@param ... any
---@return any ...
local function as_lists(is_wanted, ...)
  if not is_wanted then return ... end
  local results = { ... }
  for place, result in ipairs(results) do
    if core.kind(result) == "array" then
      local array <close> = result
      results[place] = array:totable()
    end
  end
  return table.unpack(results)
end

---@param unit lunacl.Unit
---@param dialect string
---@param declared string[]
---@param queue lunacl.Queue
---@param returned string the dtype of results that are floats
---@return {run: function, plan: lunacl.Outside}
local function make_mapper(unit, dialect, declared, queue, returned)
  local fields, plan = common_fields("map", unit, dialect, declared, queue)
  local elements, outputs = {}, {}
  for place, dtype in ipairs(declared) do
    elements[place] = { text = "x" .. place, dtype = dtype }
  end
  local call, results = emit.call(unit.entry, elements)
  fields.body = plan.gathering .. call
  for place, result in ipairs(results) do
    outputs[place] = ("%s y%d"):format(emit.dtype(unit.entry.results[place], returned), place)
    fields.body = ("%s\ny%d = %s;"):format(fields.body, place, result)
  end
  fields.outputs = table.concat(outputs, ", ")
  return { run = elementwise(fields), plan = plan }
end

--- A last table is options if it has names, or is empty where the function takes no more.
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
  for place, kind in ipairs(list) do
    names[place] = emit.dtype(kind, real)
  end
  return names
end

--- Calls a Lua function for each element, on the device. Gives an array for each result, or lists
--- if no argument is an array.
---@param fn function
---@param ... any arrays, lists, numbers and booleans, which broadcast; then options
---@return any ...
function map.map(fn, ...)
  local arguments = table.pack(...)
  local opts = take_options(fn, arguments)
  fn = compiler.check_function("map", fn, arguments.n)
  if arguments.n == 0 then fail "map: give at least one array or list after the function" end
  local found = survey("map", arguments, arguments.n)
  local unit, values = compiler.unit("map", { fn }, found.kinds)
  check_results("map", unit.entry)
  local real, returned, queue = settle("map", found, unit, values, opts)
  if not queue then
    return interpret.map(
      fn,
      arguments,
      dtypes_of(found.kinds, "float64"),
      dtypes_of(unit.entry.results --[[@as integer[] ]], real)
    )
  end
  local passed, declared = pass(arguments, found, real, queue)
  local dialect = compiler.dialect(real, queue)
  local key = ("%s %s %s"):format(dialect, returned, table.concat(declared, " "))
  unit.made[key] = unit.made[key] or make_mapper(unit, dialect, declared, queue, returned)
  local has_extent = false
  for _, value in ipairs(passed) do
    has_extent = has_extent or type(value) ~= "number" and value.ndim > 0
  end
  outside.append(unit.made[key].plan, values, queue, passed)
  passed[#passed + 1] = { out = opts.out, queue = opts.queue, shape = not (has_extent or opts.out) and {} or nil }
  return as_lists(not (found.queue or opts.out), unit.made[key].run(table.unpack(passed)))
end

--- The items' kind is the one that holds the neutral element, the elements and the results.
---@param caller string
---@param fn function
---@param found lunacl.Survey
---@return lunacl.Unit
---@return any[] values
---@return integer kind
local function settle_items(caller, fn, found)
  local kind = kinds.join(found.kinds[1], found.kinds[2])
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

--- An infinite neutral element would make floats of all the integers. This is the integer that can
--- stand for it, unless a trial shows that the function tells the two apart.
---@param fn function
---@param neutral any
---@return integer?
local function integer_for_infinity(fn, neutral)
  local extreme = neutral == math.huge and math.maxinteger or neutral == -math.huge and math.mininteger or nil
  for _, element in ipairs(extreme and { 0, 1, -1, 1000, -1000 } or {}) do
    for _, pair in ipairs { { extreme, element }, { element, extreme } } do
      local has_run, result = pcall(fn, pair[1], pair[2])
      if has_run and (result ~= element or math.type(result) ~= "integer") then return nil end
    end
  end
  return extreme
end

--- The kernels fold the neutral element in any number of times.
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
---@param dialect string
---@param declared string[] of the neutral element and the elements
---@param queue lunacl.Queue
---@param commutes? boolean
---@return {run: function, plan: lunacl.Outside}
local function make_folder(caller, unit, dialect, declared, queue, commutes)
  local fields, plan = common_fields(caller, unit, dialect, declared, queue)
  local item = emit.dtype(unit.entry.parameters[1] or unit.entry.results[1], dialect:match "%S+")
  local call, results = emit.call(unit.entry, { { text = "a", dtype = item }, { text = "b", dtype = item } })
  fields.type, fields.neutral, fields.map = item, "x1", "x2"
  fields.combine = ("%s%s\nreturn %s;"):format(plan.gathering, call, results[1])
  if caller == "reduce" then
    fields.finish = ("const %s b = a; a = x1;\n%s"):format(dtypes.facts(item).ctype, fields.combine)
    return { run = reduction(options.merge(fields, { ordered = not commutes })), plan = plan }
  end
  return { run = scan(options.merge(fields, { commutative = commutes or false })), plan = plan }
end

---@param caller "reduce"|"accumulate"
---@return fun(fn: function, neutral: number|boolean, a: lunacl.Array|lunacl.List, given?: table|integer): any
local function folding(caller)
  return function(fn, neutral, a, given)
    fn = compiler.check_function(caller, fn, 2)
    if type(neutral) ~= "boolean" then options.check(caller, "the neutral element", neutral, "number") end
    if type(a) ~= "table" then options.check(caller, "the third argument", a, "arrays") end
    local opts = options.read_with_axis(caller, given, FOLD_OPTIONS[caller])
    local found = survey(caller, { neutral, a }, 2)
    local size = type(a) == "table" and shapes.size(found.shapes[2]) or a.size
    -- An empty list has no type of its own.
    if type(a) == "table" and size == 0 then found.kinds[2] = found.kinds[1] end
    local extreme = found.kinds[2] == kinds.INTEGER and size > 0 and integer_for_infinity(fn, neutral)
    if extreme then
      neutral, found.kinds[1] = extreme, kinds.INTEGER
    end
    local unit, values, kind = settle_items(caller, fn, found)
    check_neutral(caller, fn, neutral)
    local real, returned, queue = settle(caller, found, unit, values, opts)
    if not queue then return interpret.fold(caller, fn, neutral, a, emit.dtype(kind, "float64"), opts) end
    local passed, declared = pass({ neutral, a }, found, real, queue)
    local dialect = compiler.dialect(real, queue)
    local key = ("%s %s %s %s"):format(caller, dialect, table.concat(declared, " "), opts.commutative)
    unit.made[key] = unit.made[key] or make_folder(caller, unit, dialect, declared, queue, opts.commutative)
    outside.append(unit.made[key].plan, values, queue, passed)
    opts.float, opts.commutative = nil, nil
    passed[#passed + 1] = opts
    local result = unit.made[key].run(table.unpack(passed))
    if not opts.out and options.is_arrays(result) and result.dtype == real and real ~= returned then
      result = core.cast(result, returned):eval()
    end
    return as_lists(not (found.queue or opts.out), result)
  end
end

map.reduce, map.accumulate = folding "reduce", folding "accumulate"

return map
