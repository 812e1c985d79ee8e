--- Wraps each of the user's fragments in a function of its own, and writes the calls to them.

local dtypes = require "lunacl.base.dtypes"
local loader = require "lunacl.codegen.loader"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local without_comments = require("lunacl.program.text").without_comments

local ctype = operations.ctype

--- Something a fragment can name: its type, and the kernel's expression for it.
---@alias lunacl.Variable {name: string, type: string, value: string}

---@class lunacl.Fragments
---@field pieces lunacl.Piece[] the user's part of the source
---@field prototypes string[]
---@field package uniform lunacl.Variable[] the same for every element
---@field position lunacl.Variable[] `i` and `n`
---@field package varying lunacl.Variable[]
---@field package written lunacl.Variable[] `value` is what each starts as
local Fragments = {}
Fragments.__index = Fragments

local fragments = {}

local FUNCTION = "static inline __attribute__((always_inline))"

--- As the user's code holds a value: a `bool` there makes any assignment 0 or 1.
---@param dtype string
---@return string
local function held_as(dtype)
  return dtype == "bool" and "bool" or ctype(dtypes.facts(dtype).computed)
end

---@param definition lunacl.Definition
---@param letters table<string, string>
---@param signature lunacl.Signature
---@return lunacl.Fragments
function fragments.new(definition, letters, signature)
  local self = setmetatable({ pieces = {}, prototypes = {}, uniform = {}, varying = {}, written = {} }, Fragments)
  for _, letter in ipairs(options.sorted_keys(letters)) do
    table.insert(
      self.pieces,
      { text = ("typedef %s %s;"):format(ctype(dtypes.facts(letters[letter]).computed), letter) }
    )
  end
  table.insert(self.pieces, { text = definition.flags.macros, name = "options" })
  table.insert(self.pieces, { text = definition.fields.preamble or "", name = "preamble" })

  local function add_whole(list, name, arrays)
    local array = table.remove(arrays, 1)
    local pointer = loader.pointer_type(array)
    if array.dtype == "float16" then pointer = pointer:gsub("ushort", "half") end
    table.insert(list, { name = name, type = pointer, value = ("(%s)args->data%d"):format(pointer, array.id) })
  end
  local whole_inputs, whole_outputs, input =
    loader.arrays(signature, "whole_input"), loader.arrays(signature, "whole_output"), 0
  for _, parameter in ipairs(definition.inputs) do
    if parameter.is_whole then
      add_whole(self.uniform, parameter.name, whole_inputs)
    else
      input = input + 1
      local step = signature.inputs[input]
      local is_uniform = step.name == "scalar"
      local value = is_uniform and "args->scalar" .. step.id or "in.in" .. input
      table.insert(
        is_uniform and self.uniform or self.varying,
        { name = parameter.name, type = ctype(step.dtype), value = value }
      )
    end
  end
  self.position = { fragments.variable("i", "int64"), fragments.variable("n", "int64") }
  if definition.is_piece then
    self.position[1].value = "i + " .. self.uniform[#self.uniform - 1].value
    self.position[2].value = self.uniform[#self.uniform].value
  end
  local outputs = loader.arrays(signature, "output")
  for _, parameter in ipairs(definition.outputs) do
    if parameter.is_whole then
      add_whole(self.varying, parameter.name, whole_outputs)
    else
      input = input + 1
      local dtype = outputs[#self.written + 1].dtype
      table.insert(
        self.written,
        { name = parameter.name, type = dtype, value = signature.inputs[input] and "in.in" .. input }
      )
    end
  end
  return self
end

--- A variable for a fragment's `extras`.
---@param name string
---@param dtype string
---@return lunacl.Variable
function fragments.variable(name, dtype)
  return { name = name, type = ctype(dtype), value = name }
end

--- Opens the function for a field and gives the call to it. Of two variables with one name, the
--- one in the earlier list is seen.
---@private
---@param field string
---@param result string
---@param lists lunacl.Variable[][]
---@return string
function Fragments:open(field, result, lists)
  local declarations, types, values, seen = {}, {}, {}, {}
  for _, list in ipairs(lists) do
    for _, variable in ipairs(list) do
      if not seen[variable.name] then
        seen[variable.name] = true
        table.insert(declarations, variable.type .. " " .. variable.name)
        table.insert(types, variable.type)
        table.insert(values, variable.value)
      end
    end
  end
  local function head(list)
    return ("%s %s lunacl_user_%s(%s)"):format(
      FUNCTION,
      result,
      field,
      #list > 0 and table.concat(list, ", ") or "void"
    )
  end
  table.insert(self.prototypes, head(types) .. ";\n")
  table.insert(self.pieces, { text = head(declarations) .. " {" })
  return ("lunacl_user_%s(%s)"):format(field, table.concat(values, ", "))
end

--- The kernel's expression for an input, where it has `in`.
---@param name string
---@return string
function Fragments:value_of(name)
  local found
  for _, list in ipairs { self.uniform, self.varying } do
    for _, variable in ipairs(list) do
      if variable.name == name then found = variable.value end
    end
  end
  return found
end

--- Defines an expression, or statements that `return`; gives the call. With `extras` it sees
--- those and the uniform inputs; without, one element's inputs, `i` and `n`.
---@param field string
---@param text string
---@param dtype string
---@param extras? lunacl.Variable[]
---@return string
function Fragments:expression(field, text, dtype, extras)
  local lists = extras and { extras, self.uniform } or { self.varying, self.uniform, self.position }
  local invocation = self:open(field, ctype(dtype), lists)
  local has_return = without_comments(text):find "%f[%w_]return%f[^%w_]"
  if not has_return then table.insert(self.pieces, { text = ("const %s lunacl_value ="):format(held_as(dtype)) }) end
  table.insert(self.pieces, { text = text, name = field })
  table.insert(self.pieces, { text = has_return and ";}" or "; return lunacl_value; }" })
  return invocation
end

--- Defines statements that set the outputs; gives statements that leave them in `Outputs out`.
---@param field string
---@param text string
---@param extras lunacl.Variable[]
---@return string
function Fragments:statements(field, text, extras)
  local pointers, starts, before, after = {}, {}, {}, {}
  for place, output in ipairs(self.written) do
    local pointer = "lunacl_out" .. place
    pointers[place] = { name = pointer, type = ctype(output.type) .. " *", value = "&out.out" .. place }
    starts[place] = output.value and ("out.out%d = %s; "):format(place, output.value) or ""
    local computed = dtypes.facts(output.type).computed
    before[place] = ("%s %s = %s; "):format(
      held_as(computed),
      output.name,
      operations.convert("*" .. pointer, output.type, computed)
    )
    after[place] = ("*%s = %s; "):format(pointer, operations.convert(output.name, computed, output.type))
  end
  local invocation = self:open(field, "void", { extras, pointers, self.varying, self.uniform, self.position })
  -- An early `return` still has to hand over the outputs.
  table.insert(self.pieces, { text = ("{ %s\n#define return goto lunacl_done\ndo {"):format(table.concat(before)) })
  table.insert(self.pieces, { text = text, name = field })
  table.insert(
    self.pieces,
    { text = ("; } while (0);\n#undef return\nlunacl_done:; %s}}"):format(table.concat(after)) }
  )
  return ("Outputs out = {0}; %s%s;"):format(table.concat(starts), invocation)
end

--- The parts of a program, given the kernels' file and the glue that calls the fragments.
---@param file string
---@param glue string
---@param types string[]
---@return lunacl.Parts
function Fragments:parts(file, glue, types)
  return { file = file, glue = table.concat(self.prototypes) .. glue, dtypes = types, user = self.pieces }
end

return fragments
