--- Passes a function's captured values to the device. They travel as kernel arguments, and the kernel
--- collects them in a struct, the environment, which every compiled function can read.

local bounds = require "lunacl.compiler.bounds"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kinds = require "lunacl.compiler.kinds"
local memories = require "lunacl.compiler.memories"

local environment = {}

--- Numbers past these limits travel in arrays, since a kernel takes only so many arguments.
local MOST_SCALAR_ARGUMENTS, MOST_ARGUMENTS = 12, 32

--- A member of the struct. It is a captured number, boolean or array, or an array's extent along `axis`.
---@alias lunacl.Member {name: string, dtype: string, capture: lunacl.Capture, axis: integer?}

--- A kernel parameter. It passes either one `member`, or an array of several `members`.
---@class lunacl.EnvironmentParameter
---@field name string
---@field dtype string
---@field is_whole? boolean true for a pointer
---@field is_written? boolean
---@field member? lunacl.Member nil, with no `members`, for the report of bounds.lua
---@field members? lunacl.Member[]

---@class lunacl.Environment
---@field parameters lunacl.EnvironmentParameter[]
---@field declaration string the struct's typedef
---@field sites lunacl.IndexSite[]
---@field stops integer
---@field arrays string declares those that the unit makes, and goes before the prologue
---@field prologue string statements that fill the struct from the parameters, and point `environment` at it

--- The C type of a pointer to an array's elements.
---@param dtype string
---@param is_written? boolean
---@return string
function environment.pointer(dtype, is_written)
  local ctype = memories.has_members(dtype) and "void" or dtype == "float16" and "half" or dtypes.facts(dtype).ctype
  return ("global %s%s *"):format(is_written and "" or "const ", ctype)
end

---@param captures lunacl.Capture[]
---@param real string
---@return lunacl.Member[] numbers
---@return lunacl.Member[] arrays
local function members_of(captures, real)
  local numbers, arrays = {}, {}
  for _, capture in ipairs(captures) do
    local name = "v" .. capture.id
    if capture.memory then
      table.insert(arrays, { name = name, dtype = capture.memory.dtype, capture = capture })
      for axis = 1, capture.memory.ndim do
        table.insert(numbers, { name = name .. "_" .. axis, dtype = "int64", capture = capture, axis = axis })
      end
    elseif kinds.is_element(capture.kind) then
      table.insert(numbers, { name = name, dtype = capture.kind == kinds.FLOAT and real or "int64", capture = capture })
    end
  end
  return numbers, arrays
end

--- Adds the arrays that a unit makes to the struct, and returns their declarations.
---@param unit lunacl.Unit
---@param target lunacl.Target
---@param fields string[]
---@param values string[]
---@return string
local function declare_made(unit, target, fields, values)
  local lines = {}
  for index, memory in ipairs(unit.made) do
    local dtype, count = memories.dtype(memory, target.real), target.counts[memory]
    local is_bytes, space = memories.has_members(dtype), memory.space == "local" and "local " or ""
    local ctype = space .. (is_bytes and "char" or dtypes.storage_ctype(dtype))
    local units = math.max(count, 1) * (is_bytes and dtypes.facts(dtype).size or 1)
    local alignment = is_bytes and (" __attribute__((aligned(%d)))"):format(dtypes.alignment(dtype)) or ""
    local is_for_each = target.resumes and space == ""
    lines[index] = ("%s %s%s[%d]%s;\n"):format(
      ctype,
      memory.id,
      is_for_each and "[GROUP_ITEMS]" or "",
      units,
      alignment
    )
    table.insert(fields, ("%s *%s; long %s_1;"):format(ctype, memory.id, memory.id))
    table.insert(values, ("%s%s, %d"):format(memory.id, is_for_each and "[item]" or "", count))
  end
  return table.concat(lines)
end

---@param unit lunacl.Unit
---@param target lunacl.Target
---@param output lunacl.Emitted
---@return lunacl.Environment
function environment.layout(unit, target, output)
  local numbers, arrays = members_of(unit.captures, target.real)
  local others = #unit.entry.parameters + 2 * #unit.entry.results
  -- C allows no empty struct, so it starts with a dummy member.
  local parameters, packs, fields, values = {}, {}, { "char nothing;" }, { "0" }
  local made = declare_made(unit, target, fields, values)
  if target.resumes then
    table.insert(fields, "Saved *saved; int *stop; long item, x, y, z;")
    table.insert(values, "&saved, &stop, item, x, y, z")
  end
  if target.checks_bounds then
    table.insert(parameters, { name = "fault", dtype = "int64", is_whole = true, is_written = true })
    table.insert(fields, "global long *fault;")
    -- A generator takes the report as one of its inputs, which are all const.
    table.insert(values, "(global long *)fault")
  end
  for _, member in ipairs(arrays) do
    local is_written = member.capture.memory.is_written
    table.insert(
      parameters,
      { name = member.name, dtype = member.dtype, is_whole = true, is_written = is_written, member = member }
    )
    table.insert(fields, environment.pointer(member.dtype, is_written) .. member.name .. ";")
    table.insert(values, member.name)
  end
  for _, member in ipairs(numbers) do
    local dtype = member.dtype
    table.insert(fields, ("%s %s;"):format(dtypes.facts(dtype).ctype, member.name))
    local constant = not member.axis and target.constants[member.capture.id]
    if constant then
      table.insert(values, ("(long)0x%xUL"):format(constant))
    elseif #numbers <= math.min(MOST_SCALAR_ARGUMENTS, MOST_ARGUMENTS - others - #arrays) then
      table.insert(parameters, { name = member.name, dtype = dtype, member = member })
      table.insert(values, member.name)
    else
      if not packs[dtype] then
        packs[dtype] = { name = "all_" .. dtype, dtype = dtype, is_whole = true, members = {} }
        table.insert(parameters, packs[dtype])
      end
      table.insert(values, ("%s[%d]"):format(packs[dtype].name, #packs[dtype].members))
      table.insert(packs[dtype].members, member)
    end
  end
  return {
    parameters = parameters,
    declaration = ("typedef struct { %s } Environment;\n"):format(table.concat(fields, " ")),
    sites = output.sites,
    stops = output.stops,
    arrays = made,
    prologue = ("const Environment gathered = {%s}, *environment = &gathered;\n"):format(table.concat(values, ", ")),
  }
end

---@param member lunacl.Member
---@param values any[]
---@return any
local function value_of(member, values)
  local value = values[member.capture.id]
  if member.axis then return member.axis == 1 and #value or value.shape[member.axis] end
  return value == true and 1 or value or 0
end

--- Appends an argument for each of the layout's parameters.
---@param layout lunacl.Environment
---@param values any[] the present value of each capture
---@param queue lunacl.Queue
---@param arguments any[]
---@return lunacl.Array? report for `bounds.check`
function environment.append_arguments(layout, values, queue, arguments)
  local report
  for _, parameter in ipairs(layout.parameters) do
    if parameter.members then
      local packed = {}
      for index, member in ipairs(parameter.members) do
        packed[index] = value_of(member, values)
      end
      table.insert(arguments, core.fromvalue(queue, packed, parameter.dtype))
    elseif parameter.member then
      table.insert(arguments, value_of(parameter.member, values))
    else
      report = bounds.new_report(queue)
      table.insert(arguments, report)
    end
  end
  return report
end

return environment
