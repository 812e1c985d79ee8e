--- Describes each dtype, and spells it in OpenCL C.

local core = require "lunacl.core"
local identifiers = require "lunacl.base.identifiers"

local dtypes = {}

local BY_CTYPE = {
  char = "int8",
  uchar = "uint8",
  short = "int16",
  ushort = "uint16",
  int = "int32",
  uint = "uint32",
  long = "int64",
  ulong = "uint64",
  float = "float32",
  double = "float64",
  half = "float16",
}

---@class lunacl.TypeFacts
---@field name string
---@field ctype string
---@field size integer
---@field category "bool"|"unsigned"|"signed"|"float"|"complex"|"vector"|"struct"
---@field is_scalar boolean
---@field is_integer boolean true for signed and unsigned integers, but not for bool
---@field is_float boolean false for complex numbers
---@field is_complex boolean
---@field is_inexact boolean true for floats and complex numbers
---@field part string the dtype of a complex number's real part; for other dtypes, the dtype itself
---@field computed string the dtype that arithmetic is done in, which is float32 for float16

---@type table<string, lunacl.TypeFacts>
local facts_by_name = {}

--- This changes when a name comes to mean another struct. Whatever is cached by names must then be made again.
dtypes.generation = 0

function dtypes.forget()
  facts_by_name, dtypes.generation = {}, dtypes.generation + 1
end

---@param name string
---@return lunacl.TypeFacts
function dtypes.facts(name)
  if not facts_by_name[name] then
    local dtype = core.dtype(name)
    local category = dtype.category
    facts_by_name[name] = {
      name = dtype.name,
      ctype = dtype.ctype,
      size = dtype.size,
      category = category,
      is_scalar = category ~= "vector" and category ~= "struct",
      is_integer = category == "signed" or category == "unsigned",
      is_float = category == "float",
      is_complex = category == "complex",
      is_inexact = category == "float" or category == "complex",
      part = category == "complex" and dtype.element or dtype.name,
      computed = dtype.name == "float16" and "float32" or dtype.name,
    }
  end
  return facts_by_name[name]
end

--- Whether one dtype converts to another unasked, as under NumPy's "same_kind" casting.
---@param from lunacl.TypeFacts
---@param to lunacl.TypeFacts
---@return boolean
function dtypes.can_cast(from, to)
  if not (from.is_scalar and to.is_scalar) then return from == to end
  return to.is_complex or not from.is_inexact or from.is_float and to.is_float
end

--- Returns the alignment of an element on the device, in bytes.
---@param name string
---@return integer
function dtypes.alignment(name)
  local dtype, alignment = core.dtype(name), 1
  if dtype.category ~= "struct" then return dtype.size end
  for _, member in ipairs(dtype.members) do
    alignment = math.max(alignment, dtypes.alignment(member.dtype))
  end
  return alignment
end

--- A member of a struct, a lane of a vector, or a part of a complex number. A lane has several names.
---@class lunacl.TypeMember
---@field name string
---@field dtype string
---@field offset integer
---@field shape integer[]
---@field lane? integer its place from 1, unless it is a struct's

---@param name string
---@return lunacl.TypeMember[]
function dtypes.members(name)
  local dtype, members = core.dtype(name), {}
  for lane = 1, dtype.lanes or 0 do
    local names = { ("s%x"):format(lane - 1), ({ "x", "y", "z", "w" })[lane] }
    names[#names + 1] = dtype.category == "complex" and ({ "re", "im" })[lane] or nil
    for _, own in ipairs(names) do
      local offset = (lane - 1) * dtypes.facts(dtype.element).size
      table.insert(members, { name = own, dtype = dtype.element, offset = offset, shape = {}, lane = lane })
    end
  end
  return dtype.members or members
end

--- Whether any part of an element is a float of this many bytes.
---@param name string
---@param size? integer by default, any
---@return boolean
function dtypes.has_floats(name, size)
  local facts = dtypes.facts(name)
  if facts.is_float then return facts.size == (size or facts.size) end
  for _, member in ipairs(facts.is_integer and {} or dtypes.members(name)) do
    if dtypes.has_floats(member.dtype, size) then return true end
  end
  return false
end

--- Returns the C type that stores an element. Without cl_khr_fp16, a variable cannot be a `half`.
---@param name string
---@return string
function dtypes.storage_ctype(name)
  return name == "float16" and "ushort" or dtypes.facts(name).ctype
end

--- Declares a struct's member in OpenCL C. If the compiler would refuse its name, it is named after its
--- index. Each driver has macros of its own, so the preprocessor decides whether a name clashes with one.
---@param member {name: string, dtype: string, shape: integer[]}
---@param index integer
---@return string
local function declare_member(member, index)
  local lengths = #member.shape > 0 and "[" .. table.concat(member.shape, "][") .. "]" or ""
  local function named(name)
    return (" %s %s%s;"):format(dtypes.storage_ctype(member.dtype), name, lengths)
  end
  local renamed = named("lunacl_member_" .. index)
  if not identifiers.can_name_member(member.name) then return renamed end
  local clash = identifiers.clash_condition(member.name)
  if not clash then return named(member.name) end
  return ("\n#if %s\n%s\n#else\n%s\n#endif\n"):format(clash, renamed, named(member.name))
end

--- Returns the typedefs of the structs among `names`, each after those of its members. Every typedef has
--- an include guard, so that two results can go into one program even if they share a struct.
---@param names string[]
---@param declared? table<string, true> the structs to leave out; the call adds those that it declares
---@return string
function dtypes.declare(names, declared)
  local parts = {}
  declared = declared or {}
  for _, name in ipairs(names) do
    if dtypes.facts(name).category == "struct" and not declared[name] then
      declared[name] = true
      local members = {}
      for index, member in ipairs(core.dtype(name).members) do
        parts[#parts + 1] = dtypes.declare({ member.dtype }, declared)
        members[index] = declare_member(member, index)
      end
      parts[#parts + 1] = ("#ifndef LUNACL_HAS_$\n#define LUNACL_HAS_$\ntypedef struct $ {%s } $;\n#endif\n")
        :gsub("%$", name)
        :format(table.concat(members))
    end
  end
  return table.concat(parts)
end

--- Returns the dtype of a built-in OpenCL C type. Note that in OpenCL C, `int8` is a vector of eight ints.
---@param ctype string
---@return string?
function dtypes.from_ctype(ctype)
  local base, lanes = ctype:gsub("^unsigned%s+", "u"):match "^(%a+)(%d*)$"
  local name = BY_CTYPE[base]
  if not name or lanes == "" then return name end
  name = name .. "x" .. lanes
  return core.is_dtype(name) and core.dtype(name).name or nil
end

--- Returns the dtype for indices into `count` elements.
---@param count integer
---@return string
function dtypes.for_indices(count)
  return count < 1 << 31 and "int32" or "int64"
end

--- Returns the dtype in which sums and products accumulate.
---@param name string
---@return string
function dtypes.for_sums(name)
  local category = dtypes.facts(name).category
  if category == "unsigned" then return "uint64" end
  return (category == "signed" or category == "bool") and "int64" or name
end

--- Returns the dtype of a result that may have a fraction, such as a quotient.
---@param name string
---@return string
function dtypes.for_fractions(name)
  local facts = dtypes.facts(name)
  return (facts.is_integer or name == "bool") and "float32" or name
end

--- Returns the most precise float dtype that a device supports.
---@param device lunacl.Device
---@return string
function dtypes.widest_float(device)
  return device:has "cl_khr_fp64" and "float64" or "float32"
end

--- Whether an integer dtype holds a number exactly. `uint64` holds every Lua integer, because Lua shows
--- its upper half as negative numbers.
---@param name string
---@param value number
---@return boolean
function dtypes.holds(name, value)
  local facts = dtypes.facts(name)
  if value % 1 ~= 0 then return false end
  if facts.size == 8 and math.type(value) == "integer" then return true end
  local span = 2 ^ (8 * facts.size)
  local least = facts.category == "signed" and -span / 2 or 0
  return value >= least and value < least + span
end

--- Returns a dtype's least and greatest values as OpenCL C expressions.
---@param name string
---@return string least
---@return string greatest
function dtypes.limits(name)
  local facts = dtypes.facts(name)
  if facts.is_float then return "-INFINITY", "INFINITY" end
  if name == "bool" then return "0", "1" end
  local macro = facts.ctype:upper():gsub("SHORT", "SHRT")
  return facts.category == "signed" and macro .. "_MIN" or "0", macro .. "_MAX"
end

--- Returns the unsigned C type of the same width.
---@param name string
---@return string ctype
function dtypes.unsigned_ctype(name)
  return dtypes.facts("uint" .. 8 * dtypes.facts(name).size).ctype
end

return dtypes
