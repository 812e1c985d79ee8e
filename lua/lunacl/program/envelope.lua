--- Packs a driver's binaries into a checked format, which docs/programs.md describes.
---
--- The checksum keeps a damaged binary from reaching the driver. See QUIRK_ABORTS_ON_DAMAGED_BINARY.
--- The envelope also holds the build log and the kernels' parameters, which a binary may lack.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local envelope = {}

local MAGIC, VERSION = "\x89lunacl\n", 1
local DAMAGED = "it is cut short or damaged"

-- These are the formats of the envelope's records, for `string.pack`.
local HEADER = "<c8I4i8" -- magic, version, checksum of the body
local SUMMARY = "<s4s4I4I4" -- made_for, log, count of binaries, count of kernels
local BINARY = "<s4"
local KERNEL = "<s4I4" -- name, count of parameters
local PARAMETER = "<s4s4s4B" -- name, type, passing, is_const
local DETAILS = "<s4B" -- a parameter's actual_type and is_constant; these end the body, and 0.1.0 has none

---@class lunacl.Envelope
---@field made_for string the device and driver; in the cache, the whole key
---@field log string
---@field declarations table<string, lunacl.Declaration[]>
---@field binaries string[]

---@param contents lunacl.Envelope
---@return string
function envelope.seal(contents)
  local names = options.sorted_keys(contents.declarations)
  local details = {}
  local parts = { SUMMARY:pack(contents.made_for, contents.log, #contents.binaries, #names) }
  for _, binary in ipairs(contents.binaries) do
    parts[#parts + 1] = BINARY:pack(binary)
  end
  for _, name in ipairs(names) do
    parts[#parts + 1] = KERNEL:pack(name, #contents.declarations[name])
    for _, parameter in ipairs(contents.declarations[name]) do
      parts[#parts + 1] =
        PARAMETER:pack(parameter.name, parameter.type, parameter.passing, parameter.is_const and 1 or 0)
      details[#details + 1] = DETAILS:pack(parameter.actual_type or "", parameter.is_constant and 1 or 0)
    end
  end
  local body = table.concat(parts) .. table.concat(details)
  return HEADER:pack(MAGIC, VERSION, core.checksum(body)) .. body
end

--- Whether the bytes start as an envelope does. They may still be cut short or damaged.
---@param bytes string
---@return boolean
function envelope.has_magic(bytes)
  return bytes:sub(1, #MAGIC) == MAGIC:sub(1, #bytes)
end

---@param body string
---@return lunacl.Envelope
local function parse(body)
  local made_for, log, binary_count, kernel_count, at = SUMMARY:unpack(body)
  local contents = { made_for = made_for, log = log, binaries = {}, declarations = {} }
  for index = 1, binary_count do
    contents.binaries[index], at = BINARY:unpack(body, at)
  end
  local all = {}
  for _ = 1, kernel_count do
    local list = {}
    local name, count
    name, count, at = KERNEL:unpack(body, at)
    for index = 1, count do
      local parameter = {}
      parameter.name, parameter.type, parameter.passing, parameter.is_const, at = PARAMETER:unpack(body, at)
      parameter.is_const = parameter.is_const == 1
      list[index], all[#all + 1] = parameter, parameter
    end
    contents.declarations[name] = list
  end
  for _, parameter in ipairs(at <= #body and all or {}) do
    local actual_type, is_constant
    actual_type, is_constant, at = DETAILS:unpack(body, at)
    parameter.actual_type, parameter.is_constant = actual_type ~= "" and actual_type or nil, is_constant == 1
  end
  return contents
end

---@param bytes string
---@return lunacl.Envelope?
---@return string? problem
function envelope.open(bytes)
  if #bytes < HEADER:packsize() or not envelope.has_magic(bytes) then return nil, DAMAGED end
  local _, version, checksum, at = HEADER:unpack(bytes)
  if version ~= VERSION then return nil, "it is damaged, or from a later lunacl" end
  local body = bytes:sub(at)
  local is_read, contents = pcall(parse, body)
  if not is_read or core.checksum(body) ~= checksum then return nil, DAMAGED end
  return contents
end

--- Names a device and its driver. A binary loads only where this text is the same.
---@param device lunacl.Device
---@return string
function envelope.identify(device)
  return ("%s, driver %s, %s"):format(device.name, device.driver_version, device.platform.version)
end

return envelope
