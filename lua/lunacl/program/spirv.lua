--- Checks a SPIR-V module, and sets its specialisation constants.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local spirv = {}

-- These numbers are from the SPIR-V specification.
local HEADER_BYTES, SPEC_ID = 20, 1
local TYPE_INT, TYPE_FLOAT, SPEC_TRUE, SPEC_FALSE, SPEC_NUMBER, FUNCTION_END, DECORATE = 21, 22, 48, 49, 50, 56, 71

--- Splits a module into its instructions, each a list of words. Gives nil if it is cut short or is not SPIR-V.
---@param il string
---@return integer[][]?
---@return string? word the format of a word, for `string.pack`
local function instructions_of(il)
  -- The magic number shows the byte order.
  local word = il:find "^\x03\x02\x23\x07" and "<I4" or il:find "^\x07\x23\x02\x03" and ">I4"
  if not word then return nil end
  local list, at = {}, HEADER_BYTES + 1
  while at + 3 <= #il do
    local count, words = word:unpack(il, at) >> 16, {}
    if count == 0 or at + 4 * count > #il + 1 then return nil end
    for index = 1, count do
      words[index], at = word:unpack(il, at)
    end
    list[#list + 1] = words
  end
  return at == #il + 1 and #list > 0 and list[#list][1] & 0xffff == FUNCTION_END and list or nil, word
end

--- Gives a number as the words of a type, the low one first.
---@param value any
---@param declared integer[] the instruction that declares the type
---@param what string
---@return integer low
---@return integer high
local function words_of(value, declared, what)
  local bits = declared[3]
  if declared[1] & 0xffff == TYPE_FLOAT then
    local host <close> = core.host("float" .. bits, { options.check("program_from_il", what, value, "number") })
    value = ("<I" .. bits // 8):unpack(host:tobytes())
  else
    value = options.check("program_from_il", what, value, "integer")
    -- OpenCL's integers have no sign in SPIR-V, so either range will do.
    if not (dtypes.holds("int" .. bits, value) or dtypes.holds("uint" .. bits, value)) then
      options.fail("program_from_il: %s has %d bits, so %d does not fit", what, bits, value)
    end
    value = value & -1 >> 64 - bits
  end
  return value & 0xffffffff, value >> 32
end

--- Returns the module with other defaults for its constants. That needs no call of OpenCL 2.2, and shows their sizes.
---@param il string
---@param constants table<integer, number|boolean> by specialisation ID
---@return string
function spirv.specialize(il, constants)
  local list, word = instructions_of(il)
  if not (list and word) then
    return options.fail "program_from_il: that is not a whole SPIR-V module (CL_INVALID_VALUE)"
  end
  local ids, types, unused, parts = {}, {}, options.merge(constants), { il:sub(1, HEADER_BYTES) }
  for _, words in ipairs(list) do
    local opcode, id = words[1] & 0xffff, ids[words[3]]
    if opcode == DECORATE and words[3] == SPEC_ID then
      ids[words[2]] = words[4]
    elseif (opcode == TYPE_INT or opcode == TYPE_FLOAT) and words[3] then
      types[words[2]] = words
    elseif (opcode == SPEC_TRUE or opcode == SPEC_FALSE) and constants[id] ~= nil then
      local is_true = options.check("program_from_il", "constant " .. id, constants[id], "boolean")
      words[1], unused[id] = words[1] - opcode + (is_true and SPEC_TRUE or SPEC_FALSE), nil
    elseif opcode == SPEC_NUMBER and constants[id] ~= nil and types[words[2]] and words[4] then
      local low, high = words_of(constants[id], types[words[2]], "constant " .. id)
      words[4], words[5], unused[id] = low, words[5] and high, nil
    end
    for _, value in ipairs(words) do
      parts[#parts + 1] = word:pack(value)
    end
  end
  if next(unused) ~= nil then
    options.fail("program_from_il: the module has no constant whose ID is %s", core.describe((next(unused))))
  end
  return table.concat(parts)
end

return spirv
