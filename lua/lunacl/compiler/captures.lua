--- Tracks the values that a function reads from outside: upvalues, globals, fields of tables, and a
--- kernel's arguments. A capture is the path to one such value. Each call follows the paths again, and
--- reuses the compiled code if the guards still hold.
---
--- Every path starts at one of the roots, which are the function and then a kernel's arguments.

local core = require "lunacl.core"

local captures = {}

--- A capture does not hold the value itself, so that the cache keeps none of the user's data alive.
---@class lunacl.Capture
---@field id integer its index in the list of captures
---@field name string what errors call it
---@field parent? lunacl.Capture the function or table that it is read from; nil for a root
---@field upvalue? integer its index among the parent's upvalues, if the parent is a function
---@field key any otherwise, its key in the parent or in the roots
---@field guard any what `guard_of` must return for the compiled code to be valid
---@field same_as? lunacl.Capture an earlier capture of the same function or table
---@field kind lunacl.Kind
---@field fixed? function if this is set, it is the value: a function of the library's own
---@field memory? lunacl.Memory only for an array

local dumps = setmetatable({}, { __mode = "k" })

-- All of lunacl's functions that load at first use have this bytecode.
local STUB = string.dump(core.intrinsics.id)

--- Returns a Lua function's bytecode, or nil for a function of C or of lunacl.
---@param fn function
---@return string?
function captures.dump(fn)
  if dumps[fn] == nil then
    local is_lua, dump = pcall(string.dump, fn)
    dumps[fn] = is_lua and dump ~= STUB and dump
  end
  return dumps[fn] or nil
end

local ARRAY_GUARDS = { [0] = "0 ", "1 ", "2 ", "3 ", "4 ", "5 ", "6 ", "7 ", "8 " }

--- Sums up what compiled code assumes about a value. Values with equal guards can share the code.
---@param value any
---@return any
local function guard_of(value)
  local basic = math.type(value) or type(value)
  if basic == "function" then return captures.dump(value) or value end
  if basic == "string" then return "string " .. value end
  if core.kind(value) ~= "array" then return basic end
  return ARRAY_GUARDS[value.ndim] .. value.dtype
end

---@param capture lunacl.Capture
---@param values any[]
---@param roots any[]
---@return any
local function follow(capture, values, roots)
  if capture.fixed then return capture.fixed end
  local parent = capture.parent and values[capture.parent.id] or roots
  if capture.upvalue then return core.upvalue(parent, capture.upvalue) end
  return parent[capture.key]
end

--- Appends a capture to `list`, and its present value to `values`.
---@param list lunacl.Capture[]
---@param values any[]
---@param roots any[]
---@param capture table with its name, parent, and upvalue or key
---@return lunacl.Capture
function captures.add(list, values, roots, capture)
  local value = follow(capture, values, roots)
  capture.id, capture.guard = #list + 1, guard_of(value)
  if type(value) == "function" or type(value) == "table" then
    for _, earlier in ipairs(list) do
      capture.same_as = capture.same_as or rawequal(values[earlier.id], value) and earlier or nil
    end
  end
  list[capture.id], values[capture.id] = capture, value
  return capture
end

--- Returns the present value of each capture, or nil if a guard no longer holds.
---@param list lunacl.Capture[]
---@param roots any[]
---@return any[]?
function captures.values(list, roots)
  local values = {}
  for id, capture in ipairs(list) do
    local value = follow(capture, values, roots)
    if guard_of(value) ~= capture.guard or capture.same_as and not rawequal(values[capture.same_as.id], value) then
      return nil
    end
    values[id] = value
  end
  return values
end

return captures
