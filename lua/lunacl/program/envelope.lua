--- A driver's binaries with a checksum, since a damaged one aborts some drivers, and with what
--- drivers leave out of them. docs/programs.md gives the format.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local envelope = {}

local MAGIC, VERSION = "\x89lunacl\n", 1
local HEADER = "<c8I4i8"

---@class lunacl.Envelope
---@field made_for string the device and driver, and in the cache all else that the binaries depend on
---@field log string
---@field declarations table<string, lunacl.Declaration[]>
---@field binaries string[]

---@param contents lunacl.Envelope
---@return string
function envelope.seal(contents)
  local names = options.sorted_keys(contents.declarations)
  local parts = { string.pack("<s4s4I4I4", contents.made_for, contents.log, #contents.binaries, #names) }
  for _, binary in ipairs(contents.binaries) do
    parts[#parts + 1] = string.pack("<s4", binary)
  end
  for _, name in ipairs(names) do
    parts[#parts + 1] = string.pack("<s4I4", name, #contents.declarations[name])
    for _, each in ipairs(contents.declarations[name]) do
      parts[#parts + 1] = string.pack("<s4s4s4B", each.name, each.type, each.passing, each.is_const and 1 or 0)
    end
  end
  local body = table.concat(parts)
  return HEADER:pack(MAGIC, VERSION, core.checksum(body)) .. body
end

--- Whether the bytes are an envelope, whole or not.
---@param bytes string
---@return boolean
function envelope.is_one(bytes)
  return bytes:sub(1, #MAGIC) == MAGIC:sub(1, #bytes)
end

---@param body string
---@return lunacl.Envelope
local function parse(body)
  local made_for, log, binary_count, kernel_count, at = string.unpack("<s4s4I4I4", body)
  local contents = { made_for = made_for, log = log, binaries = {}, declarations = {} }
  for place = 1, binary_count do
    contents.binaries[place], at = string.unpack("<s4", body, at)
  end
  for _ = 1, kernel_count do
    local list = {}
    local name, count
    name, count, at = string.unpack("<s4I4", body, at)
    for place = 1, count do
      local each = {}
      each.name, each.type, each.passing, each.is_const, at = string.unpack("<s4s4s4B", body, at)
      each.is_const = each.is_const == 1
      list[place] = each
    end
    contents.declarations[name] = list
  end
  return contents
end

---@param bytes string
---@return lunacl.Envelope?
---@return string? problem
function envelope.open(bytes)
  if #bytes < HEADER:packsize() or not envelope.is_one(bytes) then return nil, "it is cut short or damaged" end
  local _, version, checksum, at = HEADER:unpack(bytes)
  if version ~= VERSION then return nil, "it is damaged, or from a later lunacl" end
  local body = bytes:sub(at)
  local is_read, contents = pcall(parse, body)
  if not is_read or core.checksum(body) ~= checksum then return nil, "it is cut short or damaged" end
  return contents
end

--- What a binary is good for.
---@param device lunacl.Device
---@return string
function envelope.identify(device)
  return ("%s, driver %s, %s"):format(device.name, device.driver_version, device.platform.version)
end

return envelope
