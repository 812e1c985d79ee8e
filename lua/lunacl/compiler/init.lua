--- Compiles Lua functions to OpenCL C, and caches the results. The passes are, in order, bytecode.lua,
--- flow.lua, infer.lua, uniformity.lua and emit.lua.

local bounds = require "lunacl.compiler.bounds"
local bytecode = require "lunacl.compiler.bytecode"
local captures = require "lunacl.compiler.captures"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local emit = require "lunacl.compiler.emit"
local environment = require "lunacl.compiler.environment"
local flow = require "lunacl.compiler.flow"
local infer = require "lunacl.compiler.infer"
local memories = require "lunacl.compiler.memories"
local options = require "lunacl.base.options"
local resuming = require "lunacl.compiler.resuming"
local rules = require "lunacl.compiler.rules"
local shapes = require "lunacl.base.shapes"
local source = require "lunacl.codegen.source"
local tuning = require "lunacl.launch.tuning"
local uniformity = require "lunacl.compiler.uniformity"

local compiler = {}

local MOST_UNITS = 256

--- A CPU's driver keeps the private arrays of a whole group on one thread's stack.
local MOST_PRIVATE_BYTES, MOST_GROUP_BYTES = 4096, 1 << 20

local GROUP_MACROS = "#define GROUP_X %d\n#define GROUP_Y %d\n#define GROUP_Z %d"

--- A compilation unit: a function and all that it calls, typed for one list of argument kinds.
---@class lunacl.Unit
---@field entry lunacl.Instance
---@field captures lunacl.Capture[]
---@field arguments lunacl.Capture[] empty unless it is a kernel
---@field has_float64 boolean whether it captures an array of float64
---@field made lunacl.Memory[] the local and private arrays
---@field uses_group? boolean
---@field has_barrier? boolean
---@field has_wide_atomics? boolean
---@field generators table<string, lunacl.CompiledGenerator> the cache of map.lua

--- What a unit's source depends on, other than the unit.
---@class lunacl.Target
---@field real string the dtype of floats
---@field own_math integer the tuning setting of that name
---@field checks_bounds boolean
---@field group? integer[]
---@field resumes? boolean whether resuming.lua writes its barriers
---@field counts table<lunacl.Memory, integer> of the arrays that the unit makes
---@field constants table<integer, integer> by capture, the integers that those counts depend on
---@field inputs table<lunacl.Known, any> all the captured values that they depend on
---@field sizes table<string, integer[]> the lists of the range that it depends on
---@field key string equal for equal targets

---@type table<string, table<any, lunacl.Unit[]>> by bytecode, and then by the arguments' kinds
local units, unit_count = {}, 0

--- Each wraps a C function in a Lua function. The index is the number of arguments.
---@type (fun(fn: function): function)[]
local WRAPPERS = {
  function(fn)
    return function(a)
      return fn(a)
    end
  end,
  function(fn)
    return function(a, b)
      return fn(a, b)
    end
  end,
  function(fn)
    return function(a, b, c)
      return fn(a, b, c)
    end
  end,
}

--- Returns a function that has bytecode: `fn` itself, or a wrapper if it is a function of `math`.
---@param caller string
---@param fn any
---@param count integer how many arguments it will get
---@return function
function compiler.check_function(caller, fn, count)
  if captures.dump(options.check(caller, "the first argument", fn, "function")) then return fn end
  if not ((rules.functions[fn] or rules.composed[fn]) and WRAPPERS[count]) then
    options.fail("%s: this C function cannot be compiled; call it from a Lua function, if it is of `math`", caller)
  end
  return WRAPPERS[count](fn)
end

--- Raises early for code that cannot be compiled whatever the arguments are.
---@param caller string
---@param fn function
function compiler.check_statements(caller, fn)
  local prototype = infer.prototype(caller, fn)
  local blocks = flow.blocks(prototype)
  for _, label in ipairs(options.sorted_keys(blocks)) do
    local last = blocks[label][#blocks[label]]
    if last.op == "refuse" then
      options.fail("%s: %s: %s", caller, bytecode.position(prototype, last.pc), last.reason)
    end
  end
end

--- Lists the arrays that a function makes, itself or through its calls.
---@param caller string
---@param instance lunacl.Instance
---@param list lunacl.Memory[]
---@return lunacl.Memory[]
local function list_made(caller, instance, list)
  for _, label in ipairs(instance.is_per_call and instance.labels or {}) do
    for _, typed in ipairs(instance.typed_blocks[label]) do
      if typed.callee then list_made(caller, typed.callee, list) end
      local memory = typed.memory
      if memory and not (memory.length or memory.count) then
        local advice = "make it of constants, captured numbers, lengths and cl.group_size"
        options.fail("%s: %s: this array's count must be known at launch; %s", caller, memory.position, advice)
      end
      list[#list + 1] = memory
    end
  end
  return list
end

--- Returns a cached unit whose guards hold, or else compiles one. See `infer.entry` for the arguments.
---@param caller string
---@param roots any[]
---@param given? integer[]
---@return lunacl.Unit
---@return any[] values the present value of each capture
function compiler.unit(caller, roots, given)
  local dump, key =
    assert(captures.dump(roots[1])), given and dtypes.generation .. " " .. table.concat(given, " ") or dtypes.generation
  for _, unit in ipairs(units[dump] and units[dump][key] or {}) do
    local values = captures.values(unit.captures, roots)
    if values then return unit, values end
  end
  local found = infer.entry(caller, roots, given)
  if found.needs_uniformity then uniformity.check(caller, found.entry, found.arguments) end
  local unit = { entry = found.entry, captures = found.captures, arguments = found.arguments, generators = {} }
  unit.made, unit.uses_group, unit.has_wide_atomics =
    list_made(caller, found.entry, {}), found.uses_group, found.has_wide_atomics
  unit.has_float64, unit.has_barrier = false, found.has_barrier
  for _, capture in ipairs(unit.captures) do
    unit.has_float64 = unit.has_float64 or capture.memory ~= nil and dtypes.has_floats(capture.memory.dtype, 8)
  end
  unit_count = unit_count % MOST_UNITS + 1
  if unit_count == 1 then units = {} end
  units[dump] = units[dump] or {}
  units[dump][key] = units[dump][key] or {}
  table.insert(units[dump][key], unit)
  local values = captures.values(unit.captures, roots)
  if not values then options.fail("%s: a table that the function reads gives something else each time", caller) end
  return unit, values --[[@as any[] ]]
end

--- Returns the queue of the first array that a unit captures, if any.
---@param unit lunacl.Unit
---@param values any[] the present value of each capture
---@return lunacl.Queue?
function compiler.captured_queue(unit, values)
  for _, capture in ipairs(unit.captures) do
    if capture.memory then return values[capture.id].queue end
  end
end

--- Sets a target's counts, and raises if the arrays do not fit the device.
---@param caller string
---@param unit lunacl.Unit
---@param target lunacl.Target
---@param launch table see `uniformity.evaluate`
---@param device lunacl.Device
local function count_arrays(caller, unit, target, launch, device)
  local bytes = { ["local"] = 0.0, private = 0.0 }
  for _, memory in ipairs(unit.made) do
    local count = memory.length --[[@as any]]
    if not count then
      local is_known
      is_known, count = pcall(uniformity.evaluate, memory.count, launch)
      if not (is_known and math.tointeger(count) and count >= 1) then
        local problem = is_known and "it must be a whole number of 1 or more, got " .. tostring(count)
          or options.reason(count)
        options.fail("%s: %s: cannot count this array's elements: %s", caller, memory.position, problem)
      end
    end
    local space, dtype = memory.space, memories.dtype(memory, target.real)
    local items = target.resumes and shapes.size(target.group or {}) or 1
    local most = space == "local" and device.local_mem_size or math.min(MOST_PRIVATE_BYTES, MOST_GROUP_BYTES // items)
    bytes[space] = bytes[space] + 1.0 * count * dtypes.facts(dtype).size
    if bytes[space] > most then
      local message = "%s: %s: the %s arrays take %.0f bytes, but the limit is %d"
      options.fail(message, caller, memory.position, space, bytes[space], most)
    end
    target.counts[memory] = math.tointeger(count)
    target.key = target.key .. " " .. target.counts[memory]
  end
  for _, id in ipairs(options.sorted_keys(target.constants)) do
    target.key = target.key .. " " .. target.constants[id]
  end
end

---@param caller string
---@param unit lunacl.Unit
---@param launch {real: string, queue: lunacl.Queue, values: any[], range: lunacl.Range?} `real` is the dtype of floats
---@return lunacl.Target
function compiler.target(caller, unit, launch)
  local settings, group = tuning.settings(launch.queue, "map"), unit.uses_group and launch.range and launch.range.group
  local target = { real = launch.real, own_math = settings.own_math, group = group or nil }
  target.resumes = unit.has_barrier and core.has_quirk(launch.queue.device, "QUIRK_MISCOMPILES_BARRIERS")
  target.checks_bounds, target.counts, target.constants = bounds.is_on(), {}, {}
  target.inputs, target.sizes = {}, { group = unit.uses_group and (group or {}) or nil }
  target.key = ("%s %d %s %s;"):format(
    launch.real,
    target.own_math,
    target.checks_bounds,
    table.concat(group or {}, " ")
  )
  if #unit.made > 0 then
    count_arrays(caller, unit, target, options.merge(launch, { target = target }), launch.queue.device)
  end
  return target
end

--- Whether another launch of the same unit on the same queue has this target too. That is quicker than making one.
---@param target lunacl.Target
---@param values any[]
---@param range lunacl.Range
---@return boolean
function compiler.has_target(target, values, range)
  for known, value in pairs(target.inputs) do
    if uniformity.captured(known, values) ~= value then return false end
  end
  for name, sizes in pairs(target.sizes) do
    local own = range[name] or {}
    if own[1] ~= sizes[1] or own[2] ~= sizes[2] or own[3] ~= sizes[3] then return false end
  end
  return target.checks_bounds == bounds.is_on()
end

--- Returns a unit's source, and the layout of its environment.
---@param unit lunacl.Unit
---@param target lunacl.Target
---@param queue lunacl.Queue
---@return string
---@return lunacl.Environment
function compiler.source(unit, target, queue)
  -- These raise if the device lacks a type.
  core.empty(queue, 0, target.real):release()
  for _, memory in ipairs(unit.made) do
    core.empty(queue, 0, memories.dtype(memory, target.real)):release()
  end
  if unit.has_wide_atomics and not queue.device:has "cl_khr_int64_base_atomics" then
    options.fail("'%s' has no atomics of 64 bits; use an array of 32", queue.device.name)
  end
  local output, group = emit.functions(unit.entry, target), target.group or target.resumes and { 1 }
  local layout = environment.layout(unit, target, output)
  local lines = {
    ("#define REAL_BITS %s\n#define OWN_MATH %d"):format(target.real:sub(-2), target.own_math),
    group and GROUP_MACROS:format(group[1], group[2] or 1, group[3] or 1) or "",
    target.resumes and "#define RESUMES" or "",
    target.real == "float32" and '#include "math/logarithm.cl"\n#include "math/trigonometry.cl"' or "",
    '#include "compiler/lua.cl"',
    table.concat(output.needed, "\n"),
    target.resumes and resuming.declaration(output) or "",
    layout.declaration,
  }
  return source.with_includes(table.concat(lines, "\n")) .. table.concat(output.texts), layout
end

return compiler
