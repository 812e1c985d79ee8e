--- Implements `cl.dtype`, `cl.struct` and `field`, which are how users see element types.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"
local parameters = require "lunacl.generators.parameters"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"
local without_comments = require("lunacl.program.text").without_comments

local check, fail = options.check, options.fail
local types = {}

--- A retired struct keeps so much of its name, which leaves room for a number.
local LONGEST_STEM = 48

local DType = {}

local metatable = {
  __index = DType,
  __metatable = "lunacl.dtype",
  __tostring = function(self)
    return self.name
  end,
}

--- Packs one value of this type, for use as a kernel argument.
---@param value any
---@return lunacl.Host
function DType:value(value)
  local name = check("value", "the type", self, "dtype")
  if type(value) == "number" and dtypes.facts(name).is_integer and not dtypes.holds(name, value) then
    fail("value: %s does not fit %s", value, name)
  end
  return core.host(name, { check("value", "the value", value, "any") })
end

---@type table<string, lunacl.DType>
local dtype_objects = {}

--- The bits of each float's fraction, and its greatest exponent.
local FORMATS = { float16 = { 10, 15 }, float32 = { 23, 127 }, float64 = { 52, 1023 } }

---@param name string
---@return number? min
---@return number? max
---@return number? epsilon
local function limits_of(name)
  local facts = dtypes.facts(core.dtype(name).element or name)
  if facts.is_float then
    local epsilon = 2.0 ^ -FORMATS[facts.name][1]
    local max = (2 - epsilon) * 2.0 ^ FORMATS[facts.name][2]
    return -max, max, epsilon
  end
  if not facts.is_integer then return nil end
  local all_bits = -1 >> 64 - 8 * facts.size
  if facts.category == "unsigned" then return 0, all_bits end
  return ~(all_bits >> 1), all_bits >> 1
end

---@param name string|lunacl.DType
---@return lunacl.DType
function types.dtype(name)
  local facts = dtypes.facts(check("dtype", "the argument", name, "dtype"))
  if not dtype_objects[facts.name] then
    local object =
      { name = facts.name, size = facts.size, ctype = facts.ctype, declaration = dtypes.declare { facts.name } }
    object.min, object.max, object.epsilon = limits_of(facts.name)
    dtype_objects[facts.name] = setmetatable(object, metatable)
  end
  return dtype_objects[facts.name]
end

--- Lists the names of the registered structs, in sorted order.
---@return string[]
function types.struct_names()
  local names = {}
  for _, name in ipairs(options.sorted_keys(dtype_objects)) do
    if dtypes.facts(name).category == "struct" then names[#names + 1] = name end
  end
  return names
end

--- A member's name, dtype and shape, as the core takes them.
---@alias lunacl.StructMember {name: string, dtype: string, shape: integer[]}

--- Parses dimensions such as "[2][3]". Returns nil if the text is not of that form.
---@param text string
---@return integer[]?
local function parse_shape(text)
  local shape, at = {}, 1
  while at <= #text do
    local digits, next_at = text:match("^%[%s*([1-9]%d*)%s*%]%s*()", at)
    local length = digits and math.tointeger(tonumber(digits))
    if not length then return nil end
    shape[#shape + 1], at = length, next_at
  end
  return shape
end

--- Parses members such as "int id; float x, y; float3 corners[4]; float matrix[2][3];".
---@param where string
---@param text string
---@return lunacl.StructMember[]
local function parse_members(where, text)
  local members, seen = {}, {}
  for statement in without_comments(text):gmatch "%s*([^;]*)" do
    local spelling, names = statement:match "^(unsigned%s+[%w_]+)%s+([%a_].*)"
    if not spelling then
      spelling, names = statement:gsub("^struct%s+", ""):match "^([%w_]+)%s+(.*)"
    end
    if not spelling and statement ~= "" then
      fail("%s: expected a type and a name, as in 'float x;', got %s", where, core.describe(statement))
    end
    for entry in (names and names .. "," or ""):gmatch "([^,]*)," do
      local name, rest = entry:match "^%s*([^%s%[]*)%s*(.*)"
      local shape = parse_shape(rest)
      if not shape then
        fail("%s: expected a name such as 'x', 'x[4]' or 'x[2][3]', got %s", where, core.describe(entry))
      end
      parameters.check_name(where, name)
      if seen[name] then fail("%s: '%s' is declared twice", where, name) end
      seen[name] = true
      local dtype = parameters.type(where, spelling) or core.dtype(spelling).name
      members[#members + 1] = { name = name, dtype = dtype, shape = shape }
    end
  end
  if #members == 0 then fail("%s: there are no members", where) end
  return members
end

---@param name string
---@param members lunacl.StructMember[]
---@return boolean
local function is_struct_of(name, members)
  local known = core.dtype(name).members or {}
  for index, member in ipairs(known) do
    local other = members[index] or {}
    if member.name ~= other.name or member.dtype ~= other.dtype or not shapes.equal(member.shape, other.shape) then
      return false
    end
  end
  return #known == #members
end

--- Registers a struct without checking its members' names, since those from an `.npy` file may be anything.
---@param name string
---@param members lunacl.StructMember[]
---@return lunacl.DType
function types.define(name, members)
  if not core.is_dtype(name) then core.define_struct(name, members) end
  if not is_struct_of(name, members) then
    fail(
      "struct: '%s' is already another type%s",
      name,
      dtypes.facts(name).category == "struct" and "; pass { replace = true }" or ""
    )
  end
  return types.dtype(name)
end

--- Frees a struct's name. The type lives on, for the arrays that have it, under a name with a number.
---@param name string
local function retire(name)
  local version = 0
  local retired
  repeat
    version = version + 1
    retired = ("%s_old%d"):format(name:sub(1, LONGEST_STEM), version)
  until not core.is_dtype(retired)
  core.rename_struct(name, retired)
  dtypes.forget()
  core.clear_device_caches()
  local object = types.dtype(retired)
  dtype_objects[retired], dtype_objects[name] = dtype_objects[name] or object, nil
  for own_name, each in pairs(dtype_objects) do
    each.name, each.ctype, each.declaration = own_name, dtypes.facts(own_name).ctype, dtypes.declare { own_name }
  end
end

--- Registers a struct, with the device's layout. Registering the same one again is harmless.
---@param name string
---@param declaration string
---@param given? lunacl.StructOptions
---@return lunacl.DType
function types.struct(name, declaration, given)
  parameters.check_name("struct", check("struct", "the name", name, "string"))
  local members = parse_members(("struct '%s'"):format(name), check("struct", "the members", declaration, "string"))
  local replaces = options.read("struct", given, { replace = "boolean" }).replace
  if
    replaces
    and core.is_dtype(name)
    and dtypes.facts(name).category == "struct"
    and not is_struct_of(name, members)
  then
    -- The core checks the members first, so that a refusal leaves the old type in its place.
    local spare = ("lunacl_new_%d"):format(dtypes.generation)
    core.define_struct(spare, members)
    retire(name)
    core.rename_struct(spare, name)
  end
  return types.define(name, members)
end

--- Views one member of each struct or vector. A member that is an array adds its axes.
---@param a lunacl.Array
---@param name string
---@return lunacl.Array
function types.field(a, name)
  local dtype, names = core.dtype(check("field", "the first argument", a, "array").dtype), {}
  check("field", "the name", name, "string")
  for _, member in ipairs(dtypes.members(dtype.name)) do
    if member.name == name then
      local strides = shapes.strides(member.shape, dtypes.facts(member.dtype).size)
      return views.within_elements(
        a,
        { dtype = member.dtype, offset = member.offset, shape = member.shape, strides = strides }
      )
    end
    names[#names + 1] = member.name
  end
  return fail("field: %s has no field '%s'%s", dtype.name, name, options.hint(name, names))
end

return types
