--- The arrays that a function can index, and the steps from one to its rows, elements and members.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kinds = require "lunacl.compiler.kinds"

local memories = {}

--- A captured array, or one that the function makes.
---@class lunacl.Memory
---@field id string its member of the environment
---@field name string what errors call it
---@field space "global"|"local"|"private"
---@field ndim integer
---@field capture? lunacl.Capture
---@field dtype? string nil for a list, such as {0, 0, 0}
---@field element? integer the kind of a list's elements
---@field length? integer that of a list
---@field is_read? boolean
---@field is_written? boolean
---@field view lunacl.View the whole of it
---@field position string where the function makes it
---@field count? lunacl.Known|false the count of a local or private array, or false if it is not known at launch

--- An array, a row, or a struct, vector or complex number in an array. Apart from a whole array, it is held at run
--- time as an integer: a row's index, or else an offset in bytes.
---@class lunacl.View: lunacl.StaticValue
---@field capture nil
---@field memory lunacl.Memory
---@field dtype? string
---@field shape? integer[] the axes that are left of a member; nil for a row
---@field steps table<string, lunacl.Step>

--- What indexing a view does. It has an `axis`, or an `extent` and a `stride`, or an `offset`.
---@class lunacl.Step
---@field memory lunacl.Memory
---@field axis? integer
---@field extent? integer
---@field stride? integer in bytes; with an axis, only if it leads to a struct, a vector or a complex number
---@field offset? integer in bytes
---@field dtype? string
---@field view? lunacl.View nil if it leads to a number or a boolean

---@param dtype? string
---@return boolean
function memories.has_members(dtype)
  return dtype ~= nil and not kinds.of_element(dtypes.facts(dtype))
end

---@param memory lunacl.Memory
---@param depth integer
---@param dtype? string
---@param shape? integer[]
---@return lunacl.View?
local function view_of(memory, depth, dtype, shape)
  local has_axes = shape and #shape > 0 or depth < memory.ndim
  if not (has_axes or memories.has_members(dtype)) then return nil end
  local category = has_axes and "array" or "element"
  return { category = category, memory = memory, depth = depth, dtype = dtype, shape = shape, steps = {} }
end

---@param fields table
---@return lunacl.Memory
function memories.new(fields)
  fields.view = view_of(fields, 0, fields.dtype)
  return fields
end

--- Gives the step that a number takes, or nil if the view is a struct.
---@param view lunacl.View
---@return lunacl.Step?
local function by_number(view)
  local memory, depth, dtype, shape = view.memory, view.depth + 1, view.dtype, view.shape
  if depth <= memory.ndim then
    local stride = depth == memory.ndim and memories.has_members(dtype) and core.dtype(dtype).size or nil
    return { memory = memory, axis = depth, stride = stride, dtype = dtype, view = view_of(memory, depth, dtype) }
  end
  if view.category == "element" then
    shape, dtype = { core.dtype(dtype).lanes }, core.dtype(dtype).element
  end
  if not (shape and dtype) then return nil end
  local rest, stride = { table.unpack(shape, 2) }, core.dtype(dtype).size
  for _, extent in ipairs(rest) do
    stride = stride * extent
  end
  return {
    memory = memory,
    extent = shape[1],
    stride = stride,
    dtype = dtype,
    view = view_of(memory, depth, dtype, rest),
  }
end

---@param view lunacl.View
---@param name string
---@return lunacl.Step?
local function by_name(view, name)
  for _, member in ipairs(view.category == "element" and dtypes.members(view.dtype) or {}) do
    if member.name == name then
      local inner = view_of(view.memory, view.depth + 1, member.dtype, member.shape)
      return { memory = view.memory, offset = member.offset, dtype = member.dtype, view = inner }
    end
  end
end

--- Gives the step to a member, or with no name to an entry. It is the same table each time, and so is its view.
---@param view lunacl.View
---@param name? string
---@return lunacl.Step?
function memories.step(view, name)
  local key = name and "." .. name or "[]"
  view.steps[key] = view.steps[key] or name and by_name(view, name) or not name and by_number(view) or nil
  return view.steps[key]
end

---@param step lunacl.Step
---@return lunacl.Kind
function memories.kind_after(step)
  return step.view or step.dtype and kinds.of_element(dtypes.facts(step.dtype)) or step.memory.element --[[@as integer]]
end

--- The dtype that a memory is stored in.
---@param memory lunacl.Memory
---@param real string
---@return string
function memories.dtype(memory, real)
  return memory.dtype or kinds.dtype(memory.element or kinds.INTEGER, real)
end

return memories
