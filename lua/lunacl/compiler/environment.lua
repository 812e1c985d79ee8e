--- Carries the values of a function's links to the device: as kernel arguments, which the kernel
--- gathers in a struct called Outside.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kinds = require "lunacl.compiler.kinds"

local outside = {}

--- Numbers past these limits travel in arrays, since a kernel takes only so many arguments.
local MOST_LOOSE_NUMBERS, MOST_ARGUMENTS = 12, 32

--- A link's number, boolean or array, or its extent along an axis.
---@alias lunacl.Member {name: string, dtype: string, link: lunacl.Link, axis: integer?}

--- A kernel's parameter: one member, or an array of several.
---@class lunacl.Carrier
---@field name string
---@field dtype string
---@field is_whole? boolean
---@field is_written? boolean
---@field member? lunacl.Member
---@field members? lunacl.Member[]

---@class lunacl.Outside
---@field carriers lunacl.Carrier[]
---@field declaration string of the struct
---@field gathering string statements that make `outside` of the carriers

---@param dtype string
---@param is_written? boolean
---@return string
function outside.pointer(dtype, is_written)
  return ("global %s%s *"):format(
    is_written and "" or "const ",
    dtype == "float16" and "half" or dtypes.facts(dtype).ctype
  )
end

---@param links lunacl.Link[]
---@param real string
---@return lunacl.Member[] numbers
---@return lunacl.Member[] arrays
local function members_of(links, real)
  local numbers, arrays = {}, {}
  for _, link in ipairs(links) do
    local name = "v" .. link.id
    if link.rows then
      table.insert(arrays, { name = name, dtype = link.dtype, link = link })
      for axis = 1, link.ndim do
        table.insert(numbers, { name = name .. "_" .. axis, dtype = "int64", link = link, axis = axis })
      end
    elseif kinds.is_element(link.kind) then
      table.insert(numbers, { name = name, dtype = link.kind == kinds.FLOAT and real or "int64", link = link })
    end
  end
  return numbers, arrays
end

---@param links lunacl.Link[]
---@param real string the dtype of floats
---@param others integer the kernel's other arguments
---@return lunacl.Outside
function outside.plan(links, real, others)
  local numbers, arrays = members_of(links, real)
  local carriers, packs, fields, values = {}, {}, { "char nothing;" }, { "0" }
  for _, member in ipairs(arrays) do
    local is_written = member.link.is_written
    table.insert(
      carriers,
      { name = member.name, dtype = member.dtype, is_whole = true, is_written = is_written, member = member }
    )
    table.insert(fields, outside.pointer(member.dtype, is_written) .. member.name .. ";")
    table.insert(values, member.name)
  end
  for _, member in ipairs(numbers) do
    local dtype = member.dtype
    table.insert(fields, ("%s %s;"):format(dtypes.facts(dtype).ctype, member.name))
    if #numbers <= math.min(MOST_LOOSE_NUMBERS, MOST_ARGUMENTS - others - #arrays) then
      table.insert(carriers, { name = member.name, dtype = dtype, member = member })
      table.insert(values, member.name)
    else
      if not packs[dtype] then
        packs[dtype] = { name = "all_" .. dtype, dtype = dtype, is_whole = true, members = {} }
        table.insert(carriers, packs[dtype])
      end
      table.insert(values, ("%s[%d]"):format(packs[dtype].name, #packs[dtype].members))
      table.insert(packs[dtype].members, member)
    end
  end
  return {
    carriers = carriers,
    declaration = ("typedef struct { %s } Outside;\n"):format(table.concat(fields, " ")),
    gathering = ("const Outside gathered = {%s}, *outside = &gathered;\n"):format(table.concat(values, ", ")),
  }
end

---@param member lunacl.Member
---@param values any[]
---@return any
local function value_of(member, values)
  local value = values[member.link.id]
  if member.axis then return value.shape[member.axis] end
  return value == true and 1 or value or 0
end

--- Appends the carriers' arguments.
---@param plan lunacl.Outside
---@param values any[] of the links
---@param queue lunacl.Queue
---@param arguments any[]
function outside.append(plan, values, queue, arguments)
  for _, carrier in ipairs(plan.carriers) do
    local packed = carrier.members and {}
    for place, member in ipairs(carrier.members or {}) do
      packed[place] = value_of(member, values)
    end
    table.insert(arguments, packed and core.fromvalue(queue, packed, carrier.dtype) or value_of(carrier.member, values))
  end
end

return outside
