--- Compiles Lua functions to OpenCL C, and caches the results. The passes are, in order, bytecode.lua,
--- flow.lua, infer.lua and emit.lua.

local bytecode = require "lunacl.compiler.bytecode"
local captures = require "lunacl.compiler.captures"
local core = require "lunacl.core"
local emit = require "lunacl.compiler.emit"
local environment = require "lunacl.compiler.environment"
local flow = require "lunacl.compiler.flow"
local infer = require "lunacl.compiler.infer"
local options = require "lunacl.base.options"
local rules = require "lunacl.compiler.rules"
local source = require "lunacl.codegen.source"
local tuning = require "lunacl.launch.tuning"

local compiler = {}

local MOST_UNITS = 256

--- A compilation unit: a function and all that it calls, typed for one list of argument kinds.
---@class lunacl.Unit
---@field entry lunacl.Instance
---@field captures lunacl.Capture[]
---@field arguments lunacl.Capture[] empty unless it is a kernel
---@field has_float64 boolean whether it captures an array of float64
---@field generators table<string, lunacl.CompiledGenerator> the cache of map.lua

--- What a unit's source depends on, other than the unit.
---@class lunacl.Target
---@field real string the dtype of floats
---@field own_math integer the tuning setting of that name
---@field key string equal for equal targets

---@type table<string, table<string, lunacl.Unit[]>> by bytecode, and then by the arguments' kinds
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
  if not (rules.functions[fn] and WRAPPERS[count]) then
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

--- Returns a cached unit whose guards hold, or else compiles one. See `infer.entry` for the arguments.
---@param caller string
---@param roots any[]
---@param given? integer[]
---@return lunacl.Unit
---@return any[] values the present value of each capture
function compiler.unit(caller, roots, given)
  local dump, key = assert(captures.dump(roots[1])), given and table.concat(given, " ") or "kernel"
  for _, unit in ipairs(units[dump] and units[dump][key] or {}) do
    local values = captures.values(unit.captures, roots)
    if values then return unit, values end
  end
  local unit = { generators = {}, has_float64 = false }
  unit.entry, unit.captures, unit.arguments = infer.entry(caller, roots, given)
  for _, capture in ipairs(unit.captures) do
    unit.has_float64 = unit.has_float64 or capture.dtype == "float64"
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
    if capture.rows then return values[capture.id].queue end
  end
end

---@param real string the dtype of floats
---@param queue lunacl.Queue
---@return lunacl.Target
function compiler.target(real, queue)
  local own_math = tuning.settings(queue, "map").own_math
  return { real = real, own_math = own_math, key = real .. " " .. own_math }
end

--- Returns a unit's source, and the layout of its environment.
---@param unit lunacl.Unit
---@param target lunacl.Target
---@param queue lunacl.Queue
---@return string
---@return lunacl.Environment
function compiler.source(unit, target, queue)
  local real, own_math = target.real, target.own_math
  core.empty(queue, 0, real):release() -- raises if the device lacks the type
  local layout = environment.layout(unit.captures, real, #unit.entry.parameters + 2 * #unit.entry.results)
  local settings = ("#define REAL_BITS %s\n#define OWN_MATH %s\n"):format(real:sub(-2), own_math)
  return settings .. source.file "compiler/lua.cl" .. layout.declaration .. emit.functions(unit.entry, real), layout
end

return compiler
