--- Checks and parses the table that defines a generator, and derives one definition from another.

local flags = require "lunacl.program.flags"
local includes = require "lunacl.program.includes"
local options = require "lunacl.base.options"
local parameters = require "lunacl.generators.parameters"

local definitions = {}

---@class lunacl.Definition
---@field name string what errors and profiles call it
---@field fields table<string, any> the user's table, checked
---@field inputs lunacl.Parameter[]
---@field outputs lunacl.Parameter[]
---@field position? lunacl.Position by default, `i` and `n` count the call's own elements
---@field flags lunacl.Flags
---@field key string equal only for definitions that give the same source
---@field specializations table<string, lunacl.Specialization> by `core.call_key`
---@field specialization_count integer
---@field generation? integer that of the dtypes when the specializations and templates were made
---@field templates table<string, lunacl.KernelTemplate> by variant

--- Says where `i` and `n` come from, by naming two inputs. Each must be given as a Lua number.
---@class lunacl.Position
---@field offset string the input that is added to `i`
---@field count string the input that is `n`

--- How a derived definition differs from its original.
---@class lunacl.DefinitionChanges
---@field fields? table<string, any> these replace the original's, and false removes one
---@field extra_inputs? lunacl.Parameter[] these follow the original's
---@field outputs? lunacl.Parameter[] these replace the original's
---@field position? lunacl.Position

local COMMON_FIELDS = { inputs = "text", preamble = "text", name = "text", options = "any" }
local COMBINING_FIELDS = { type = "text", map = "text", combine = "text", neutral = "text" }

--- The key covers all that the source depends on, even the files that the fields include.
---@param kind string
---@param fields table<string, any>
---@param build_flags lunacl.Flags
---@return string
local function key_of(kind, fields, build_flags)
  local key =
    { kind, table.concat(build_flags.words, " "), build_flags.macros, table.concat(build_flags.folders, "\0") }
  local texts = { { text = build_flags.macros, name = "options" } }
  for _, field in ipairs(options.sorted_keys(fields)) do
    if field ~= "options" then
      table.insert(key, field .. "=" .. tostring(fields[field]))
      if type(fields[field]) == "string" then table.insert(texts, { text = fields[field], name = field }) end
    end
  end
  table.insert(key, includes.find(texts, build_flags.folders).key)
  return table.concat(key, "\0")
end

---@param kind lunacl.GeneratorKind
---@param given any
---@param rules table<string, lunacl.Rule> the fields that only this kind has
---@param required string[]
---@return lunacl.Definition
function definitions.read(kind, given, rules, required)
  options.check(kind, "the definition", given, "table")
  local fields = options.read(kind, given, options.merge(COMMON_FIELDS, rules))
  for _, field in ipairs(required) do
    if not (fields[field] or ""):find "%S" then options.fail("%s: the field '%s' is missing", kind, field) end
  end
  local build_flags, names = flags.read(kind, fields), {}
  return {
    key = key_of(kind, fields, build_flags),
    name = fields.name or kind,
    fields = fields,
    flags = build_flags,
    inputs = parameters.parse(kind .. ": inputs", fields.inputs, names),
    outputs = parameters.parse(kind .. ": outputs", fields.outputs, names),
    specializations = {},
    specialization_count = 0,
    templates = {},
  }
end

--- Reads the definition of a reduction or scan, whose `map` defaults to the only input.
---@param kind "reduction"|"scan"
---@param given any
---@param rules table<string, lunacl.Rule> the fields that only this kind has
---@return lunacl.Definition
function definitions.read_combining(kind, given, rules)
  local self = definitions.read(kind, given, options.merge(COMBINING_FIELDS, rules), { "type", "combine", "neutral" })
  if not self.fields.map then
    if #self.inputs ~= 1 or self.inputs[1].is_whole then
      options.fail("%s: the field 'map' is needed unless there is exactly one input", self.name)
    end
    self.fields.map = self.inputs[1].name
  end
  return self
end

--- Makes a changed copy of a definition. The changes are trusted, so they are not checked.
---@param self lunacl.Definition
---@param tag string becomes part of the key, so different changes need different tags
---@param changes lunacl.DefinitionChanges
---@return lunacl.Definition
function definitions.derive(self, tag, changes)
  local inputs = { table.unpack(self.inputs) }
  for _, parameter in ipairs(changes.extra_inputs or {}) do
    table.insert(inputs, parameter)
  end
  return options.merge(self, {
    key = self.key .. "\0" .. tag,
    fields = options.merge(self.fields, changes.fields or {}),
    inputs = inputs,
    outputs = changes.outputs,
    position = changes.position,
    specializations = {},
    specialization_count = 0,
    templates = {},
  })
end

--- Checks the number of a call's arguments, and returns its options.
---@param self lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param arguments table as `table.pack` gives them
---@return table
function definitions.read_call(self, rules, arguments)
  local wanted, last = #self.inputs, arguments[arguments.n]
  local has_options = arguments.n == wanted + 1 and (last == nil or type(last) == "table" or type(last) == "number")
  if arguments.n ~= wanted and not has_options then
    options.fail(
      "%s takes %d argument%s (%s), got %d",
      self.name,
      wanted,
      wanted == 1 and "" or "s",
      self.fields.inputs or "none",
      arguments.n
    )
  end
  return (rules.axis and options.read_with_axis or options.read)(self.name, arguments[wanted + 1], rules)
end

--- Returns the kernel template for one variant of the source, and makes it at first use.
---@param self lunacl.Definition
---@param variant string names all that the source depends on, other than the kernel's signature
---@param make fun(): table returns the fields that are particular to this template
---@return lunacl.KernelTemplate
function definitions.template(self, variant, make)
  if not self.templates[variant] then
    local common = { key = self.key .. "\0" .. variant, name = self.name, flags = self.flags }
    self.templates[variant] = options.merge(common, make())
  end
  return self.templates[variant]
end

return definitions
