--- What a kernel reads from outside: upvalues, globals, fields of tables and a launch's arguments.
--- A link is the way to one such value. Each call follows the links again, and compiled code
--- serves for as long as they lead to values of the same classes.

local core = require "lunacl.core"

local links = {}

--- It holds no value of the user's, so that nothing is kept alive.
---@class lunacl.Link
---@field id integer
---@field name string what errors call it
---@field parent? lunacl.Link
---@field upvalue? integer of the parent, or else
---@field key any in the parent; with no parent, a place among the roots
---@field class any
---@field same_as? lunacl.Link an earlier way to the very same function or table
---@field kind lunacl.Kind
---@field rows lunacl.Known[] of an array, its kind at each depth from 0
---@field dtype string
---@field ndim integer
---@field is_written? boolean

local dumps = setmetatable({}, { __mode = "k" })

--- A Lua function's bytecode; nil for a C function.
---@param fn function
---@return string?
function links.dump(fn)
  if dumps[fn] == nil then
    local is_lua, dump = pcall(string.dump, fn)
    dumps[fn] = is_lua and dump
  end
  return dumps[fn] or nil
end

--- The same for two values if one compiled kernel serves both.
---@param value any
---@return any
local function class_of(value)
  local basic = math.type(value) or type(value)
  if basic == "function" then return links.dump(value) or value end
  if core.kind(value) ~= "array" then return basic end
  return ("array %s %d"):format(value.dtype, value.ndim)
end

---@param link lunacl.Link
---@param values any[]
---@param roots any[]
---@return any
local function follow(link, values, roots)
  local parent = link.parent and values[link.parent.id] or roots
  if link.upvalue then return core.upvalue(parent, link.upvalue) end
  return parent[link.key]
end

--- Adds a link, and its value.
---@param list lunacl.Link[]
---@param values any[]
---@param roots any[]
---@param link table with its name, parent, and upvalue or key
---@return lunacl.Link
function links.add(list, values, roots, link)
  local value = follow(link, values, roots)
  link.id, link.class = #list + 1, class_of(value)
  if type(value) == "function" or type(value) == "table" then
    for _, earlier in ipairs(list) do
      link.same_as = link.same_as or rawequal(values[earlier.id], value) and earlier or nil
    end
  end
  list[link.id], values[link.id] = link, value
  return link
end

--- The present value of each link, or nil if one is of another class now.
---@param list lunacl.Link[]
---@param roots any[]
---@return any[]?
function links.values(list, roots)
  local values = {}
  for id, link in ipairs(list) do
    local value = follow(link, values, roots)
    if class_of(value) ~= link.class or link.same_as and not rawequal(values[link.same_as.id], value) then
      return nil
    end
    values[id] = value
  end
  return values
end

return links
