--- What a user says when making a generator, checked and parsed.

local flags = require "lunacl.program.flags"
local includes = require "lunacl.program.includes"
local options = require "lunacl.base.options"
local parameters = require "lunacl.generators.parameters"

local definition = {}

---@class lunacl.Definition
---@field name string
---@field fields table<string, any> as given; `for_pieces` may add `keeps_items` and `has_carry`
---@field inputs lunacl.Parameter[]
---@field outputs lunacl.Parameter[]
---@field flags lunacl.Flags
---@field key string
---@field forms table<string, lunacl.Form>
---@field form_count integer
---@field is_piece? boolean whether its last two inputs are the `i` of its first element, and `n`
---@field derived table<string, function> see `for_pieces`
---@field templates table<string, lunacl.KernelTemplate>

local COMMON = { inputs = "text", preamble = "text", name = "text", options = "any" }
local FOLD = { type = "text", map = "text", combine = "text", neutral = "text" }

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
  local read_flags = flags.read(kind, fields)
  local key = { kind, table.concat(read_flags.words, " "), read_flags.macros, table.concat(read_flags.folders, "\0") }
  local pieces = { { text = read_flags.macros, name = "options" } }
  for _, field in ipairs(options.sorted_keys(fields)) do
    if field ~= "options" then key[#key + 1] = field .. "=" .. tostring(fields[field]) end
    if field ~= "options" and type(fields[field]) == "string" then
      pieces[#pieces + 1] = { text = fields[field], name = field }
    end
  end
  key[#key + 1] = includes.find(pieces, read_flags.folders).key
  local seen = {}
  return {
    flags = read_flags,
    name = fields.name or kind,
    fields = fields,
    inputs = parameters.parse(kind .. ": inputs", fields.inputs, seen),
    outputs = parameters.parse(kind .. ": outputs", fields.outputs, seen),
    key = table.concat(key, "\0"),
    templates = {},
    derived = {},
    forms = {},
    form_count = 0,
  }
end

--- As `read`, with the fields that reductions and scans share.
---@param kind string
---@param given any
---@param rules table<string, lunacl.Rule> the fields beyond those
---@return lunacl.Definition
function definition.read_fold(kind, given, rules)
  local self = definition.read(kind, given, options.merge(FOLD, rules), { "type", "combine", "neutral" })
  definition.map(self) -- raises if there is none
  return self
end

--- Checks the number of a call's arguments, and gives its options.
---@param self lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param arguments table as `table.pack` gives them
---@return table
function definition.read_call(self, rules, arguments)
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

--- A generator for one piece of a sharded array, made at first use. After the inputs it takes the
--- `extras` in the order of their names, and then the piece's first `i` and the whole's `n`.
---@param self lunacl.Definition
---@param role string tells it from the others of this definition
---@param make fun(defined: lunacl.Definition): function
---@param changes table to the fields; false takes one away
---@param extras? table<string, string> dtypes by name
---@return function
function definition.for_pieces(self, role, make, changes, extras)
  if self.derived[role] then return self.derived[role] end
  local derived =
    options.merge(self, { key = self.key .. "\0" .. role, is_piece = true, templates = {}, forms = {}, derived = {} })
  derived.fields = options.merge(self.fields, { map = self.fields.combine and definition.map(self) }, changes)
  derived.inputs, derived.outputs = { table.unpack(self.inputs) }, changes.store == false and {} or self.outputs
  for _, name in ipairs(options.sorted_keys(extras or {})) do
    table.insert(derived.inputs, { name = name, dtype = (extras or {})[name], is_whole = false })
  end
  for _, name in ipairs { "lunacl_first", "lunacl_count" } do
    table.insert(derived.inputs, { name = name, dtype = "int64", is_whole = false })
  end
  self.derived[role] = make(derived)
  return self.derived[role]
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

--- The template for one way of calling a generator, made at first use.
---@param self lunacl.Definition
---@param variant string whatever the source depends on, beyond the signature
---@param make fun(): table the template's own fields
---@return lunacl.KernelTemplate
function definition.template(self, variant, make)
  if not self.templates[variant] then
    local common = { key = self.key .. "\0" .. variant, name = self.name, flags = self.flags }
    self.templates[variant] = options.merge(common, make())
  end
  return self.templates[variant]
end

return definition
