--- The first pass decodes the output of `string.dump` in Lua 5.4 or 5.5. It follows Lua's lundump.c.

local bytecode = {}

--- The operands are named as in Lua's lopcodes.h. Each opcode uses only some of them.
---@class lunacl.Instruction
---@field op string
---@field a integer
---@field b integer
---@field c integer
---@field k boolean
---@field bx integer
---@field ax integer
---@field line? integer missing if the function was stripped

---@class lunacl.Prototype
---@field loop_variable integer which of a numeric for's registers the body sees, counted from 0
---@field source string the chunk's name, as error messages show it
---@field line integer where it is defined
---@field parameter_count integer
---@field is_vararg boolean
---@field code lunacl.Instruction[]
---@field constants any[] indexed from 0
---@field upvalue_names string[]
---@field locals {name: string, first: integer, last: integer}[] each with the instructions where it is in scope

--- This is what differs between the versions of Lua.
---@class lunacl.DumpFormat
---@field header string starts a dump in the official format, with 4-byte instructions and 8-byte numbers
---@field opcodes string[]
---@field last_byte_mark integer the top bit of the last byte of a variable-length integer
---@field is_compact boolean whether integers are variable-length, strings are shared, and words are aligned
---@field loop_variable integer

---@param shifts string
---@param varargs string
---@return string[]
local function list_opcodes(shifts, varargs)
  local names = ([[MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL GETTABUP
    GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK MULK MODK POWK DIVK IDIVK
    BANDK BORK BXORK %s ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR MMBIN MMBINI MMBINK UNM BNOT NOT LEN
    CONCAT CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP
    FORPREP TFORPREP TFORCALL TFORLOOP SETLIST CLOSURE %s VARARGPREP EXTRAARG]]):format(shifts, varargs)
  local opcodes = {}
  for name in names:gmatch "%S+" do
    opcodes[#opcodes + 1] = name
  end
  return opcodes
end

---@type lunacl.DumpFormat[]
local FORMATS = {
  {
    header = "\27Lua\x54\0\x19\x93\r\n\x1a\n\4\8\8" .. ("=i8d"):pack(0x5678, 370.5),
    opcodes = list_opcodes("SHRI SHLI", "VARARG"),
    last_byte_mark = 0x80,
    is_compact = false,
    loop_variable = 3,
  },
  {
    header = "\27Lua\x55\0\x19\x93\r\n\x1a\n"
      .. ("=Bi4BI4Bi8Bd"):pack(4, -0x5678, 4, 0x12345678, 8, -0x5678, 8, -370.5),
    opcodes = list_opcodes("SHLI SHRI", "VARARG GETVARG ERRNNIL"),
    last_byte_mark = 0,
    is_compact = true,
    loop_variable = 2,
  },
}

local ABSOLUTE_LINE = -128 -- in place of a line delta, means that the line is in the list of absolute lines
local BOOLEAN_TAG, NUMBER_TAG, STRING_TAG = 1, 3, 4
local VARARG_FLAGS = 3
local LONGEST_CHUNK_NAME = 40

---@class lunacl.DumpReader
---@field dump string
---@field at integer
---@field format lunacl.DumpFormat
---@field strings string[] those that were read so far
local Reader = {}
Reader.__index = Reader

---@param format string
---@return any
function Reader:take(format)
  local value
  value, self.at = format:unpack(self.dump, self.at)
  return value
end

--- Reads a variable-length integer. Each byte holds seven bits, and its top bit tells whether it is the last.
---@return integer
function Reader:size()
  local size = 0
  repeat
    local byte = self:take "B"
    size = size << 7 | byte & 0x7f
  until byte & 0x80 == self.format.last_byte_mark
  return size
end

--- In the compact format, the lowest bit is the sign.
---@return integer
function Reader:integer()
  if not self.format.is_compact then return self:take "=i8" end
  local size = self:size()
  return size >> 1 ~ -(size & 1)
end

--- In the compact format, a string that came before is given by its number, and a new one ends in a zero.
---@return string?
function Reader:text()
  local size, is_compact = self:size(), self.format.is_compact
  if size == 0 then return is_compact and self.strings[self:size()] or nil end
  local text = self.dump:sub(self.at, self.at + size - 2)
  self.at, self.strings[#self.strings + 1] = self.at + #text + (is_compact and 1 or 0), text
  return text
end

---@return integer
function Reader:word()
  if self.format.is_compact then self.at = self.at + (1 - self.at) % 4 end
  return self:take "=I4"
end

---@param read fun(self: lunacl.DumpReader): any
---@param first? integer
---@return any[]
function Reader:list(read, first)
  local list = {}
  for offset = 0, self:size() - 1 do
    list[offset + (first or 1)] = read(self)
  end
  return list
end

---@return lunacl.Instruction
function Reader:instruction()
  local word = self:word()
  local op = self.format.opcodes[(word & 0x7f) + 1]
  -- In Lua 5.5, these two give more of their bits to C.
  local b_bits = self.format.is_compact and (op == "NEWTABLE" or op == "SETLIST") and 6 or 8
  return {
    op = op,
    a = word >> 7 & 0xff,
    -- Lua 5.5 always has a method's name in a constant, and so does not set k.
    k = word >> 15 & 1 == 1 or op == "SELF" and self.format.is_compact,
    b = word >> 16 & (1 << b_bits) - 1,
    c = word >> 16 + b_bits,
    bx = word >> 15,
    ax = word >> 7,
  }
end

---@return any
function Reader:constant()
  local tag = self:take "B"
  local base, is_variant = tag & 0xf, tag >> 4 == 1
  if base == BOOLEAN_TAG then return is_variant end
  if base == NUMBER_TAG then return is_variant and self:take "=d" or self:integer() end
  return base == STRING_TAG and self:text() or nil
end

---@param source? string
---@return string
local function chunk_name(source)
  if not source then return "?" end
  if source:find "^[@=]" then return source:sub(2) end
  local start = source:match "[^\n]*"
  if #start > LONGEST_CHUNK_NAME then
    -- The last character is dropped, since the cut may lie within it.
    start = start:sub(1, LONGEST_CHUNK_NAME + 1):gsub("[^\128-\191][\128-\191]*$", "")
  end
  return ('[string "%s%s"]'):format(start, start == source and "" or "...")
end

---@param prototype lunacl.Prototype
function Reader:lines(prototype)
  local deltas = self:list(function()
    return self:take "b"
  end)
  local read = self.format.is_compact and self.word or self.size
  local absolute = self:list(function()
    read(self) -- the instruction's index
    return read(self)
  end)
  local line = prototype.line
  for pc, delta in ipairs(deltas) do
    line = delta == ABSOLUTE_LINE and table.remove(absolute, 1) or line + delta
    prototype.code[pc].line = line
  end
end

---@return lunacl.Prototype
function Reader:prototype()
  local source = not self.format.is_compact and self:text() or nil
  local prototype = { loop_variable = self.format.loop_variable, line = self:size() }
  self:size() -- the last line
  prototype.parameter_count = self:take "B"
  prototype.is_vararg = self:take "Bx" & VARARG_FLAGS ~= 0
  prototype.code = self:list(self.instruction)
  prototype.constants = self:list(self.constant, 0)
  -- The upvalues' descriptors and the nested functions are skipped.
  self:list(function()
    return self:take "c3"
  end)
  self:list(self.prototype)
  prototype.source = chunk_name(self.format.is_compact and self:text() or source)
  self:lines(prototype)
  prototype.locals = self:list(function()
    return { name = self:text(), first = self:size() + 1, last = self:size() }
  end)
  prototype.upvalue_names = self:list(self.text)
  return prototype
end

--- Returns nil if the dump comes from another version or build of Lua.
---@param dump string
---@return lunacl.Prototype?
function bytecode.decode(dump)
  for _, format in ipairs(FORMATS) do
    if dump:sub(1, #format.header) == format.header then
      return setmetatable({ dump = dump, at = #format.header + 2, format = format, strings = {} }, Reader):prototype()
    end
  end
end

--- Returns the file and line of an instruction. In a stripped function, that is its first line.
---@param prototype lunacl.Prototype
---@param pc integer
---@return string
function bytecode.position(prototype, pc)
  return ("%s:%d"):format(prototype.source, prototype.code[pc].line or prototype.line)
end

--- Returns the name of the local variable that a register holds at an instruction, if any.
---@param prototype lunacl.Prototype
---@param register integer
---@param pc integer
---@return string?
function bytecode.local_name(prototype, register, pc)
  for _, variable in ipairs(prototype.locals) do
    if variable.first <= pc and pc <= variable.last then
      if register == 0 then return not variable.name:find "^%(" and variable.name or nil end
      register = register - 1
    end
  end
end

return bytecode
