--- The parameters of a generated kernel. This is the one place that decides their order: the kernel's
--- declaration and the core's step both come from here. The buffers come first, and then one struct
--- with all the numbers, since setting an argument takes a driver much longer than filling a member.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local operations = require "lunacl.codegen.operations"
local symbols = require "lunacl.schedule.symbols"

local ctype = operations.ctype

local POINTER_BYTES, LONG_BYTES = 8, 8

--- How a kernel reaches the memory of one node.
---@class lunacl.Buffering
---@field id integer the pointer is `args->data` followed by this
---@field node lunacl.Node
---@field dtype string
---@field is_written boolean
---@field offset lunacl.Integer in bytes; the pointer includes it
---@field role? "output"|"whole_input"|"whole_output" in a plan
---@field is_in_bytes? boolean whether addresses count bytes, and not elements
---@field strides lunacl.Integer[]
---@field least lunacl.Integer the least address of an element
---@field greatest lunacl.Integer

---@class lunacl.Parameters
---@field buffers lunacl.Buffering[]
---@field package integers lunacl.Symbol[]
---@field package scalars lunacl.Node[]
---@field package known table<any, any>
local Parameters = {}
Parameters.__index = Parameters

local parameters = {}

---@return lunacl.Parameters
function parameters.new()
  return setmetatable({ buffers = {}, integers = {}, scalars = {}, known = {} }, Parameters)
end

--- Adds a buffer, even if the node has one already.
---@param node lunacl.Node
---@param is_written boolean
---@return lunacl.Buffering
function Parameters:add_buffer(node, is_written)
  local offset = node.kind ~= "index" and node.offset or 0
  local buffer = { id = #self.buffers + 1, node = node, dtype = node.dtype, is_written = is_written, offset = offset }
  self.buffers[buffer.id] = buffer
  return buffer
end

---@param node lunacl.Node
---@param is_written boolean
---@return lunacl.Buffering
function Parameters:buffer(node, is_written)
  self.known[node] = self.known[node] or self:add_buffer(node, is_written)
  return self.known[node]
end

--- The OpenCL C for an integer.
---@param x lunacl.Integer
---@return string
function Parameters:integer(x)
  if symbols.is_constant(x) then return tostring(x) end
  if not self.known[x] then
    table.insert(self.integers, x)
    self.known[x] = "args->n" .. #self.integers
  end
  return self.known[x]
end

--- The OpenCL C for a scalar node's value.
---@param node lunacl.Node
---@return string
function Parameters:scalar(node)
  local key = "scalar " .. node.entry
  if not self.known[key] then
    table.insert(self.scalars, node)
    self.known[key] = "args->scalar" .. #self.scalars
  end
  return self.known[key]
end

--- The type of a pointer to a buffer's elements.
---@param buffer lunacl.Buffering
---@return string
function parameters.pointer_type(buffer)
  return ("global %s%s *"):format(buffer.is_written and "" or "const ", ctype(buffer.dtype))
end

--- Lays out the struct of numbers, with the largest first so that there are no gaps.
---@param tape lunacl.Tape
---@return table[] values as src/graph/schedule.c reads them, each with its declaration
---@return integer bytes
function Parameters:values(tape)
  local values, bytes = {}, 0
  local function add(declaration, size, value)
    value.declaration, value.place, bytes = declaration, bytes, bytes + size
    values[#values + 1] = value
  end
  for id, buffer in ipairs(self.buffers) do
    local entry = buffer.node.kind == "leaf" and buffer.node.entry or nil
    add(
      "long offset" .. id,
      LONG_BYTES,
      { kind = "offset", integer = symbols.number(tape, buffer.offset), entry = entry }
    )
  end
  for id, integer in ipairs(self.integers) do
    add("long n" .. id, LONG_BYTES, { kind = "integer", integer = integer.number })
  end
  if bytes == 0 then add("long unused", LONG_BYTES, { kind = "integer", integer = symbols.number(tape, 0) }) end
  for _, size in ipairs { 8, 4, 2, 1 } do
    for id, node in ipairs(self.scalars) do
      if dtypes.facts(node.dtype).size == size then
        add(("%s scalar%d"):format(ctype(node.dtype), id), size, { kind = "scalar", entry = node.entry })
      end
    end
  end
  return values, bytes
end

--- Defines PLAN_PARAMETERS, the struct Args that holds their values, and its initializer ARGS.
---@param tape lunacl.Tape
---@param most_bytes integer the room for these among the kernel's parameters
---@param extras? {declaration: string, value: string}[] further members, whose values may use those of Args
---@return string source
---@return table step the fields of a step that concern its numbers
function Parameters:declare(tape, most_bytes, extras)
  local values, used = self:values(tape)
  local padding = -used % LONG_BYTES
  local bytes = used + padding
  local has_value_buffer = #self.buffers * POINTER_BYTES + bytes > most_bytes
  local numbers, declarations, members, initializers = {}, {}, {}, {}
  local function member(declaration, value)
    members[#members + 1] = declaration .. ";"
    initializers[#initializers + 1] = value:gsub("args%->", has_value_buffer and "values->" or "values.")
  end
  for place, value in ipairs(values) do
    numbers[place] = value.declaration .. ";"
  end
  -- See QUIRK_STRUCT_SIZE_OMITS_PADDING.
  if padding > 0 then numbers[#numbers + 1] = ("uchar padding[%d];"):format(padding) end
  for id, buffer in ipairs(self.buffers) do
    local of_bytes = buffer.is_written and "global uchar *" or "global const uchar *"
    local pointer = buffer.is_in_bytes and of_bytes or parameters.pointer_type(buffer)
    -- What is read is a snapshot, so only the arrays that a plan writes can overlap.
    local may_overlap = buffer.role and buffer.is_written
    -- The report of compiler/bounds.lua is an input that is written, which restrict would make undefined.
    local may_be_report = buffer.role == "whole_input" and (core.getenv "LUNACL_DEBUG" or ""):find "bounds"
    declarations[id] = ("%s%sdata%d"):format(of_bytes, (may_overlap or may_be_report) and "" or "restrict ", id)
    member(pointer .. "data" .. id, ("(%s)(data%d + args->offset%d)"):format(pointer, id, id))
  end
  for id in ipairs(self.integers) do
    member("Index n" .. id, "args->n" .. id)
  end
  for id, node in ipairs(self.scalars) do
    member(("%s scalar%d"):format(ctype(node.dtype), id), "args->scalar" .. id)
  end
  for _, extra in ipairs(extras or {}) do
    member(extra.declaration, extra.value)
  end
  table.insert(declarations, has_value_buffer and "global const Values *restrict values" or "const Values values")
  local source = ([[
typedef struct {
  %s
} Values;
typedef struct {
  %s
} Args;
#define PLAN_PARAMETERS %s
#define ARGS {%s}
]]):format(
    table.concat(numbers, "\n  "),
    table.concat(members, "\n  "),
    table.concat(declarations, ", "),
    table.concat(initializers, ", ")
  )
  return source, { values = values, value_bytes = bytes, has_value_buffer = has_value_buffer }
end

--- The names of each kernel's own parameters, which follow PLAN_PARAMETERS in its declaration.
--- Kernels may share some of them through a macro whose name ends in _PARAMETERS.
---@param source string the text of files under kernels/
---@return table<string, string[]> names by the kernel's name
function parameters.of_kernels(source)
  local macros, by_kernel = {}, {}
  for name, body in source:gsub("\\\n", " "):gmatch "#define (%u+_PARAMETERS) ([^\n]*)" do
    macros[name] = body
  end
  macros.PLAN_PARAMETERS = ""
  local function expand(text)
    return (text:gsub("%u+_PARAMETERS", function(name)
      return expand(macros[name])
    end))
  end
  for kernel, declaration in source:gmatch "\nKERNEL ([%w_]+)(%b())" do
    local names = {}
    for name in expand(declaration):gmatch "([%w_]+)%s*[,)]" do
      names[#names + 1] = name
    end
    by_kernel[kernel] = names
  end
  return by_kernel
end

return parameters
