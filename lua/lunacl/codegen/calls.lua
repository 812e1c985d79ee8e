--- The functions that the graph's call nodes apply, such as the one that samples a picture.
---
--- A node's first two operands are contiguous arrays, which the function reads through pointers. Its
--- parameters are those pointers, the first array's extents, and then an element of each other operand.

local source = require "lunacl.codegen.source"

local calls = {}

---@class lunacl.CallDefinition
---@field name string in OpenCL C
---@field text string
---@field vector_dtype? string if set, one call gives up to four elements along the node's last axis, in this vector

---@type lunacl.CallDefinition[]
local definitions = {}

calls.WHOLE_OPERANDS = 2

--- Registers OpenCL C that defines the function `call`. Several can be in one kernel, since each gets
--- names of its own.
---@param text string
---@param vector_dtype? string
---@return integer definition for `core.call`
function calls.define(text, vector_dtype)
  -- The suffix depends only on the text, so a kernel's source is the same in every process.
  local isolated, suffix = source.isolate(text)
  table.insert(definitions, { name = "call" .. suffix, text = isolated, vector_dtype = vector_dtype })
  return #definitions
end

---@param number integer
---@return lunacl.CallDefinition
function calls.definition(number)
  return definitions[number]
end

return calls
