--- What a user says when making a generator, checked and parsed.

local build = require "lunacl.program.build"
local options = require "lunacl.options"
local parameters = require "lunacl.generators.parameters"

local definition = {}

---@class lunacl.Definition
---@field name string
---@field fields table<string, any> as given
---@field inputs lunacl.Parameter[]
---@field outputs lunacl.Parameter[]
---@field flags string[] build options
---@field macros string the -D options as directives, so that they reach only the user's code
---@field key string
---@field recipes table<string, lunacl.Recipe>

local COMMON = { inputs = "text", preamble = "text", name = "text", options = "any" }

---@param flags string[]
---@return string[] others
---@return string macros
local function split_macros(flags)
  local others, macros, is_macro = {}, {}, false
  for _, flag in ipairs(flags) do
    local macro = is_macro and flag or flag:match "^%-D(.+)"
    is_macro = flag == "-D"
    if macro then
      local name, value = macro:match "^([^=]*)=(.*)"
      macros[#macros + 1] = ("#define %s %s\n"):format(name or macro, value or 1)
    elseif not is_macro then
      others[#others + 1] = flag
    end
  end
  return others, table.concat(macros)
end

---@param kind string
---@param given any
---@param rules table<string, lunacl.Rule> the fields beyond the common ones
---@param required string[]
---@return lunacl.Definition
function definition.read(kind, given, rules, required)
  local fields = options.read(kind, options.check(kind, "the definition", given, "table"), options.merge(COMMON, rules))
  for _, field in ipairs(required) do
    if not (fields[field] or ""):find "%S" then options.fail("%s: the field '%s' is missing", kind, field) end
  end
  local flags = build.flags(kind, fields.options)
  fields.options = table.concat(flags, " ")
  local key = { kind }
  for _, field in ipairs(options.sorted_keys(fields)) do
    key[#key + 1] = field .. "=" .. tostring(fields[field])
  end
  local seen = {}
  local read = {
    name = fields.name or kind,
    fields = fields,
    inputs = parameters.parse(kind .. ": inputs", fields.inputs, seen),
    outputs = parameters.parse(kind .. ": outputs", fields.outputs, seen),
    key = table.concat(key, "\0"),
    recipes = {},
  }
  read.flags, read.macros = split_macros(flags)
  return read
end

--- The `map` of a reduction or scan, which defaults to the only input.
---@param self lunacl.Definition
---@return string
function definition.map(self)
  if self.fields.map then return self.fields.map end
  if #self.inputs ~= 1 or self.inputs[1].is_whole then
    options.fail("%s: the field 'map' is needed unless there is exactly one input", self.name)
  end
  return self.inputs[1].name
end

--- The recipe for one way of calling a generator, made at first use.
---@param self lunacl.Definition
---@param variant string whatever the source depends on, beyond the signature
---@param make fun(): table the recipe's own fields
---@return lunacl.Recipe
function definition.recipe(self, variant, make)
  if not self.recipes[variant] then
    local common = { key = self.key .. "\0" .. variant, name = self.name, flags = self.flags }
    self.recipes[variant] = options.merge(common, make())
  end
  return self.recipes[variant]
end

return definition
