--- Keeps the private state of objects that are written in Lua, so that users see only their methods.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local private = {}

---@class lunacl.States
---@field kind string what errors call the objects
---@field by_object table<table, table|false> holds false for a released object
local States = {}
States.__index = States

---@param kind string
---@return lunacl.States
function private.states(kind)
  return setmetatable({ kind = kind, by_object = setmetatable({}, { __mode = "k" }) }, States)
end

--- Makes an object with the given private state.
---@param metatable table
---@param state table
---@return any
function States:new(metatable, state)
  local object = setmetatable({}, metatable)
  self.by_object[object] = state
  return object
end

--- Returns an object's state. Raises if the object is of another kind, or is released.
---@param object any
---@return any
function States:of(object)
  local state = self.by_object[object]
  if state == false then options.fail("attempt to use a released %s", self.kind) end
  return state or options.fail("expected a %s, got %s; call methods with a colon", self.kind, core.describe(object))
end

--- Marks an object as released and returns its state, or returns nil if it was already released.
---@param object any
---@return any
function States:release(object)
  if self.by_object[object] == false then return nil end
  local state = self:of(object)
  self.by_object[object] = false
  return state
end

return private
