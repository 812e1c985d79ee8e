--- Wraps each fragment of the user's OpenCL C in a function of its own, and writes the calls to
--- them. So a fragment sees only its own variables, and none of the kernel's.

local dtypes = require "lunacl.base.dtypes"
local loader = require "lunacl.codegen.loader"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local parameters = require "lunacl.codegen.parameters"
local without_comments = require("lunacl.program.text").without_comments

local ctype = operations.ctype

--- A variable that a fragment can use. `value` is the kernel's expression for it.
---@alias lunacl.Variable {name: string, ctype: string, value: string}

--- An output that is one element. `initial` is the kernel's expression for it if `out` was given.
---@alias lunacl.OutputVariable {name: string, dtype: string, initial: string?}

---@class lunacl.Fragments
---@field pieces lunacl.Piece[] the user's part of the source
---@field prototypes string[]
---@field i lunacl.Variable
---@field n lunacl.Variable
---@field package uniform lunacl.Variable[] the scalars and whole inputs, which every fragment sees
---@field package varying lunacl.Variable[] the elements and whole outputs
---@field package outputs lunacl.OutputVariable[]
local Fragments = {}
Fragments.__index = Fragments

local fragments = {}

local QUALIFIERS = "static inline __attribute__((always_inline))"

--- The C type of a value in the user's code. A real `bool` turns whatever is assigned into 0 or 1.
---@param dtype string
---@return string
local function user_ctype(dtype)
  return dtype == "bool" and "bool" or ctype(dtypes.facts(dtype).computed)
end

--- The variable for a whole array.
---@param name string
---@param array table its entry in the signature
---@return lunacl.Variable
local function pointer_variable(name, array)
  local pointer = parameters.pointer_type(array)
  if array.dtype == "float16" then pointer = pointer:gsub("ushort", "half") end
  return { name = name, ctype = pointer, value = ("(%s)args->data%d"):format(pointer, array.id) }
end

--- Makes a variable for each parameter. Among the signature's inputs, the declared inputs come
--- first, and then the outputs that were given in `out`.
---@param self lunacl.Fragments
---@param definition lunacl.Definition
---@param signature lunacl.Signature
local function add_parameters(self, definition, signature)
  local whole_inputs, whole_outputs = loader.arrays(signature, "whole_input"), loader.arrays(signature, "whole_output")
  local outputs, input = loader.arrays(signature, "output"), 0
  for _, parameter in ipairs(definition.inputs) do
    if parameter.is_whole then
      table.insert(self.uniform, pointer_variable(parameter.name, table.remove(whole_inputs, 1)))
    else
      input = input + 1
      local own = signature.inputs[input]
      local variable = { name = parameter.name, ctype = ctype(own.dtype), value = own.scalar or ("in.in" .. input) }
      table.insert(own.scalar and self.uniform or self.varying, variable)
    end
  end
  for _, parameter in ipairs(definition.outputs) do
    if parameter.is_whole then
      table.insert(self.varying, pointer_variable(parameter.name, table.remove(whole_outputs, 1)))
    else
      input = input + 1
      local initial = signature.inputs[input] and "in.in" .. input
      table.insert(self.outputs, { name = parameter.name, dtype = table.remove(outputs, 1).dtype, initial = initial })
    end
  end
end

---@param definition lunacl.Definition
---@param type_arguments table<string, string>
---@param signature lunacl.Signature
---@return lunacl.Fragments
function fragments.new(definition, type_arguments, signature)
  local self = setmetatable({ pieces = {}, prototypes = {}, uniform = {}, varying = {}, outputs = {} }, Fragments)
  for _, name in ipairs(options.sorted_keys(type_arguments)) do
    local computed = dtypes.facts(type_arguments[name]).computed
    table.insert(self.pieces, { text = ("typedef %s %s;"):format(ctype(computed), name) })
  end
  table.insert(self.pieces, { text = definition.flags.macros, name = "options" })
  table.insert(self.pieces, { text = definition.fields.preamble or "", name = "preamble" })
  add_parameters(self, definition, signature)
  self.i, self.n = fragments.variable("i", "int64"), fragments.variable("n", "int64")
  if definition.position then
    self.i.value = "i + " .. self:value_of(definition.position.offset)
    self.n.value = self:value_of(definition.position.count)
  end
  return self
end

--- Makes a variable that has the same name in the glue and in the fragment.
---@param name string
---@param dtype string
---@return lunacl.Variable
function fragments.variable(name, dtype)
  return { name = name, ctype = ctype(dtype), value = name }
end

--- Starts the function for a field, and returns the call to it. Where two variables have the same
--- name, the one in the earlier list hides the other.
---@private
---@param field string
---@param result string
---@param lists lunacl.Variable[][]
---@return string
function Fragments:open(field, result, lists)
  local declarations, ctypes, values, seen = {}, {}, {}, {}
  for _, list in ipairs(lists) do
    for _, variable in ipairs(list) do
      if not seen[variable.name] then
        seen[variable.name] = true
        table.insert(declarations, variable.ctype .. " " .. variable.name)
        table.insert(ctypes, variable.ctype)
        table.insert(values, variable.value)
      end
    end
  end
  local function head(list)
    return ("%s %s lunacl_user_%s(%s)"):format(
      QUALIFIERS,
      result,
      field,
      #list > 0 and table.concat(list, ", ") or "void"
    )
  end
  table.insert(self.prototypes, head(ctypes) .. ";\n")
  table.insert(self.pieces, { text = head(declarations) .. " {" })
  return ("lunacl_user_%s(%s)"):format(field, table.concat(values, ", "))
end

--- The kernel's expression for an input. Unless the input is uniform, it needs `in` in scope.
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

--- Defines a fragment that is an expression, or statements that `return`, and returns the call to it.
--- With `extras` it sees those and the uniform inputs. Without, it sees all inputs, `i` and `n`.
---@param field string
---@param text string
---@param dtype string
---@param extras? lunacl.Variable[]
---@return string
function Fragments:expression(field, text, dtype, extras)
  local lists = extras and { extras, self.uniform } or { self.varying, self.uniform, { self.i, self.n } }
  local invocation = self:open(field, ctype(dtype), lists)
  local has_return = without_comments(text):find "%f[%w_]return%f[^%w_]"
  if not has_return then table.insert(self.pieces, { text = ("const %s lunacl_value ="):format(user_ctype(dtype)) }) end
  table.insert(self.pieces, { text = text, name = field })
  table.insert(self.pieces, { text = has_return and ";}" or "; return lunacl_value; }" })
  return invocation
end

--- Defines a fragment that assigns the outputs. Returns statements that call it, and that leave the
--- outputs in `Outputs out`.
---@param field string
---@param text string
---@param extras lunacl.Variable[]
---@return string
function Fragments:statements(field, text, extras)
  local pointers, initializers, loads, stores = {}, {}, {}, {}
  for index, output in ipairs(self.outputs) do
    local pointer, computed = "lunacl_out" .. index, dtypes.facts(output.dtype).computed
    local loaded = operations.convert("*" .. pointer, output.dtype, computed)
    pointers[index] = { name = pointer, ctype = ctype(output.dtype) .. " *", value = "&out.out" .. index }
    initializers[index] = output.initial and ("out.out%d = %s; "):format(index, output.initial) or ""
    loads[index] = ("%s %s = %s; "):format(user_ctype(computed), output.name, loaded)
    stores[index] = ("*%s = %s; "):format(pointer, operations.convert(output.name, computed, output.dtype))
  end
  local invocation = self:open(field, "void", { extras, pointers, self.varying, self.uniform, { self.i, self.n } })
  -- `return` becomes a jump, so that the outputs are stored after an early return too.
  table.insert(self.pieces, { text = ("{ %s\n#define return goto lunacl_done\ndo {"):format(table.concat(loads)) })
  table.insert(self.pieces, { text = text, name = field })
  table.insert(
    self.pieces,
    { text = ("; } while (0);\n#undef return\nlunacl_done:; %s}}"):format(table.concat(stores)) }
  )
  return ("Outputs out = {0}; %s%s;"):format(table.concat(initializers), invocation)
end

--- The parts of a program, given the kernels' file and the glue that calls the fragments.
---@param file string
---@param glue string
---@param used_dtypes string[] the dtypes that the glue names
---@return lunacl.Parts
function Fragments:parts(file, glue, used_dtypes)
  return { file = file, glue = table.concat(self.prototypes) .. glue, dtypes = used_dtypes, user = self.pieces }
end

return fragments
