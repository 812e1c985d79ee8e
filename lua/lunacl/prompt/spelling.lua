--- Suggests a name in place of one that a script has misspelt.
---
--- A missing name must still read as nil, since scripts test for features with `if cl.fft then`. So this
--- raises only where the script's bytecode shows that it is about to call or index that nil, and so to
--- raise anyway.

local bytecode = require "lunacl.compiler.bytecode"
local core = require "lunacl.core"
local entries = require "lunacl.prompt.entries"
local options = require "lunacl.base.options"

local spelling = {}

--- The class in the reference for a kind of object, where their names differ.
local CLASSES = { sharded = "array", ["random generator"] = "random" }

local INDEXES = { GETFIELD = true, GETI = true, GETTABLE = true, SELF = true, LEN = true }
local HAS_NO_REGISTER = { JMP = true, EXTRAARG = true }

--- Whether an instruction may be what looked the name up.
---@param prototype lunacl.Prototype
---@param instruction lunacl.Instruction
---@param name string
---@return boolean
local function may_look_up(prototype, instruction, name)
  local op = instruction.op
  if op == "GETTABLE" or op == "SELF" and not instruction.k then return true end
  return (op == "GETFIELD" or op == "GETTABUP" or op == "SELF") and prototype.constants[instruction.c] == name
end

--- Whether the value that an instruction gives is indexed at once, or is the function of a call.
---@param code lunacl.Instruction[]
---@param pc integer
---@return boolean
local function must_exist(code, pc)
  local register, following = code[pc].a, code[pc + 1]
  if INDEXES[following.op] and following.b == register then return true end
  for later = pc + 1, #code do
    local op = code[later].op
    if code[later].a == register and not HAS_NO_REGISTER[op] then return op == "CALL" or op == "TAILCALL" end
  end
  return false
end

--- Lua tells only the line, so every instruction there that could be the one must fail.
---@param fn function
---@param line integer
---@param name string
---@return boolean
local function will_fail(fn, line, name)
  local prototype, is_found = bytecode.decode(string.dump(fn)), false
  if not prototype then return false end
  for pc, instruction in ipairs(prototype.code) do
    if instruction.line == line and may_look_up(prototype, instruction, name) then
      if not must_exist(prototype.code, pc) then return false end
      is_found = true
    end
  end
  return is_found
end

--- The answers of `will_fail`, by function and then by line and name.
local answers = setmetatable({}, { __mode = "k" })

--- Gives the end of a message: the same name elsewhere, ours for Python's, or the owner's nearest name.
---@param owner string
---@param name string
---@return string
local function hint(owner, name)
  local own, elsewhere = {}, nil
  entries.each(function(full, entry)
    local other, last = entries.split(full)
    if other and (other:lower() == owner or other == "Object" and not owner:find "^cl") then own[#own + 1] = last end
    if other and owner == "cl" then own[#own + 1] = other:match "^cl%.(.*)" end
    if last == name and other and other:find "^cl" then elsewhere = elsewhere or full end
    if full:lower() == owner then
      for field in entries.listed_names(entry) do
        own[#own + 1] = field
      end
    end
  end)
  if owner == "array" or owner == "random" or owner:find "^cl" then
    elsewhere = entries.FROM_PYTHON[name] or elsewhere
  end
  return elsewhere and (" (did you mean %s?)"):format(elsewhere) or core.suggest(name, own)
end

--- Raises if `fn` is about to fail at `line` for want of the name, and there is a better one.
---@param owner string a table such as "cl.image", or a kind of object
---@param name string
---@param fn function
---@param line integer
function spelling.unknown_name(owner, name, fn, line)
  local known, key = answers[fn] or {}, line .. " " .. name
  answers[fn] = known
  if known[key] == nil then known[key] = will_fail(fn, line, name) end
  local better = known[key] and hint(CLASSES[owner] or owner, name) or ""
  if better == "" then return end
  local subject = owner:find "^cl" and owner or (owner:find "^[aeio]" and "an " or "a ") .. owner
  options.fail("%s has no %s%s", subject, core.describe(name), better)
end

return spelling
