--- Compiles Lua functions, and keeps the results for as long as their links hold.

local bytecode = require "lunacl.compiler.bytecode"
local core = require "lunacl.core"
local emit = require "lunacl.compiler.emit"
local flow = require "lunacl.compiler.flow"
local infer = require "lunacl.compiler.infer"
local links = require "lunacl.compiler.captures"
local options = require "lunacl.base.options"
local outside = require "lunacl.compiler.environment"
local rules = require "lunacl.compiler.rules"
local source = require "lunacl.codegen.source"
local tuning = require "lunacl.launch.tuning"

local compiler = {}

local MOST_UNITS = 256

--- A function that is typed for some arguments.
---@class lunacl.Unit
---@field entry lunacl.Instance
---@field links lunacl.Link[]
---@field arguments lunacl.Link[] of a kernel
---@field has_float64 boolean whether it reads such an array
---@field made table<string, any> what its users made of it

---@type table<string, table<string, lunacl.Unit[]>> by bytecode and the arguments' kinds
local units, unit_count = {}, 0

--- By the number of arguments.
---@type (fun(fn: function): function)[]
local CALLERS = {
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

--- A function of `math` stands in for the Lua function that would call it.
---@param caller string
---@param fn any
---@param count integer of its arguments
---@return function
function compiler.check_function(caller, fn, count)
  if links.dump(options.check(caller, "the first argument", fn, "function")) then return fn end
  if not (rules.functions[fn] and CALLERS[count]) then
    options.fail("%s: this C function cannot be compiled; call it from a Lua function, if it is of `math`", caller)
  end
  return CALLERS[count](fn)
end

--- Raises at once for what no types could make right.
---@param caller string
---@param fn function
function compiler.check_statements(caller, fn)
  local prototype = infer.prototype(caller, fn)
  local blocks = flow.blocks(prototype)
  for _, label in ipairs(options.sorted_keys(blocks)) do
    local last = blocks[label][#blocks[label]]
    if last.op == "refuse" then
      options.fail("%s: %s: %s", caller, bytecode.position(prototype, last.place), last.reason)
    end
  end
end

--- The arguments are those of `infer.entry`.
---@param caller string
---@param roots any[]
---@param given? integer[]
---@return lunacl.Unit
---@return any[] values of its links
function compiler.unit(caller, roots, given)
  local dump, key = assert(links.dump(roots[1])), given and table.concat(given, " ") or "kernel"
  for _, unit in ipairs(units[dump] and units[dump][key] or {}) do
    local values = links.values(unit.links, roots)
    if values then return unit, values end
  end
  local unit = { made = {}, has_float64 = false }
  unit.entry, unit.links, unit.arguments = infer.entry(caller, roots, given)
  for _, link in ipairs(unit.links) do
    unit.has_float64 = unit.has_float64 or link.dtype == "float64"
  end
  unit_count = unit_count % MOST_UNITS + 1
  if unit_count == 1 then units = {} end
  units[dump] = units[dump] or {}
  units[dump][key] = units[dump][key] or {}
  table.insert(units[dump][key], unit)
  local values = links.values(unit.links, roots)
  if not values then options.fail("%s: a table that the function reads gives something else each time", caller) end
  return unit, values --[[@as any[] ]]
end

--- What the text of a unit depends on: "float32 0", say.
---@param real string the dtype of floats
---@param queue lunacl.Queue
---@return string
function compiler.dialect(real, queue)
  return real .. " " .. tuning.settings(queue, "map").own_math
end

--- A unit's functions with all that they need, and how to pass its links.
---@param unit lunacl.Unit
---@param dialect string
---@param queue lunacl.Queue
---@return string
---@return lunacl.Outside
function compiler.source(unit, dialect, queue)
  local real, own_math = dialect:match "(%S+) (%S+)"
  core.empty(queue, 0, real):release() -- raises if the device lacks the type
  local plan = outside.plan(unit.links, real, #unit.entry.parameters + 2 * #unit.entry.results)
  local settings = ("#define REAL_BITS %s\n#define OWN_MATH %s\n"):format(real:sub(-2), own_math)
  return settings .. source.file "compiler/lua.cl" .. plan.declaration .. emit.functions(unit.entry, real), plan
end

return compiler
