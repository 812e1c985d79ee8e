--- Writes the text that `print` and `tostring` give for lunacl's objects and printable tables.

local core = require "lunacl.core"

local text = {}

local LINE_WIDTH, DEEPEST = 80, 8

--- Each gives what follows the kind's name.
---@type table<string, fun(object: any): string>
local SUMMARIES = {
  platform = function(platform)
    return platform.name
  end,
  device = function(device)
    return ("%s (%s, %s)"):format(device.name, device.type, device.platform.name)
  end,
  context = function(context)
    local names = {}
    for index, device in ipairs(context.devices) do
      names[index] = device.name
    end
    return "of " .. table.concat(names, " and ")
  end,
  host = function(host)
    return ("%d of %s, at %p"):format(#host, host.dtype, host)
  end,
  buffer = function(buffer)
    return ("%d bytes, at %p"):format(buffer.size, buffer)
  end,
  queue = function(queue)
    local properties = table.concat(queue.properties or {}, ", ")
    return "on " .. queue.device.name .. (properties == "" and "" or (" (%s)"):format(properties))
  end,
}

---@param object any
---@return string
local function of_object(object)
  local kind = core.kind(object)
  if kind == "array" then return require("lunacl.array.print").tostring(object) end
  if kind == "sharded" then return require("lunacl.shard").tostring(object) end
  -- Printing must work even where the driver can no longer be asked, as after a fork.
  local is_known, summary = pcall(SUMMARIES[kind], object)
  return ("%s: %s"):format(kind, is_known and summary or ("%p"):format(object))
end

---@param number any
---@return string
local function of_part(number)
  return number ~= number and "nan" or tostring(number)
end

---@param a any
---@param b any
---@return boolean
local function comes_before(a, b)
  return tostring(a) < tostring(b)
end

---@param value any
---@param depth integer how many tables it is inside
---@return string
local function of_value(value, depth)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  if core.describe(value) == "a complex" then
    return of_part(value[1]) .. of_part(value[2]):gsub("^[^-]", "+%0") .. "i"
  end
  if depth == DEEPEST then return "{...}" end
  local entries, keys = {}, {}
  for index, entry in ipairs(value) do
    entries[index] = of_value(entry, depth + 1)
  end
  for key in pairs(value) do
    if not entries[key] then keys[#keys + 1] = key end
  end
  table.sort(keys, comes_before)
  for _, key in ipairs(keys) do
    entries[#entries + 1] = ("%s = %s"):format(key, of_value(value[key], depth + 1))
  end
  local line, indent = "{" .. table.concat(entries, ", ") .. "}", ("  "):rep(depth)
  if #indent + #line <= LINE_WIDTH or type(value[1]) == "number" then return line end
  return ("{\n%s  %s\n%s}"):format(indent, table.concat(entries, ",\n  " .. indent), indent)
end

---@param value lunacl.Object|table
---@return string
function text.tostring(value)
  return core.kind(value) and of_object(value) or of_value(value, 0)
end

return text
