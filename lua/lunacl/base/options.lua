--- Checks arguments and option tables, with errors in the caller's terms.

local core = require "lunacl.core"

local options = {}

--- The name of a rule below, an object kind such as "array", "arrays" for a plain or a sharded one,
--- or a list of the allowed strings.
---@alias lunacl.Rule string|string[]

--- Raises a formatted message at the user's line.
---@param format string
---@param ... any
---@return any never
function options.fail(format, ...)
  return core.raise(format:format(...))
end

local fail = options.fail

--- The message of an error, less the position that it starts with.
---@param message any
---@return string
function options.reason(message)
  return (tostring(message):gsub("^[^\n]-:%d+: ", "", 1))
end

---@param value any
---@return integer?
local function whole(value)
  return type(value) == "number" and math.tointeger(value) or nil
end

---@param least integer
---@return fun(value: any): integer?
local function whole_from(least)
  return function(value)
    local number = whole(value)
    return number and number >= least and number or nil
  end
end

---@param name type
---@return fun(value: any): any
local function of_type(name)
  return function(value)
    if type(value) == name then return value end
  end
end

--- Each rule says what it wants, and gives the value in its normal form or nil.
---@type table<string, [string, fun(value: any): any]>
local RULES = {
  any = {
    "given",
    function(value)
      return value
    end,
  },
  boolean = { "true or false", of_type "boolean" },
  number = { "a number", of_type "number" },
  string = { "a string", of_type "string" },
  table = { "a table", of_type "table" },
  list = {
    "a list",
    function(value)
      return type(value) == "table" and core.check_list(value) or nil
    end,
  },
  ["function"] = { "a function", of_type "function" },
  integer = { "an integer", whole },
  count = { "an integer of 0 or more", whole_from(0) },
  positive = { "an integer of 1 or more", whole_from(1) },
  origin = {
    "0 or 1",
    function(value)
      return (value == 0 or value == 1) and whole(value) or nil
    end,
  },
  finite = {
    "a finite number",
    function(value)
      return type(value) == "number" and value - value == 0 and value or nil
    end,
  },
  text = {
    "a string with no zero byte",
    function(value)
      return type(value) == "string" and not value:find("\0", 1, true) and value or nil
    end,
  },
  dtype = {
    "an element type such as 'float32'",
    function(value)
      if getmetatable(value) == "lunacl.dtype" then value = value.name end
      return type(value) == "string" and core.dtype(value).name or nil
    end,
  },
}

local ARRAYS = { array = true, sharded = true }
local KIND_NAMES = { arrays = "an array", sharded = "a sharded array" }

--- Whether it is an array, plain or sharded.
---@param value any
---@return boolean
function options.is_arrays(value)
  return ARRAYS[core.kind(value)] or false
end

---@generic K
---@param set table<K, any>
---@return K[]
function options.sorted_keys(set)
  local keys = {}
  for key in pairs(set) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

--- The end of a message about a word that is not among `valid`.
---@param word any
---@param valid string[]
---@return string
function options.hint(word, valid)
  local nearest = type(word) == "string" and core.suggest(word, valid) or ""
  if nearest ~= "" or #valid == 0 then return nearest end
  return (" (expected %s)"):format("'" .. table.concat(valid, "', '") .. "'")
end

--- Returns `value` in its normal form, or raises.
---@param caller string
---@param what string
---@param value any
---@param rule lunacl.Rule
---@return any
function options.check(caller, what, value, rule)
  if type(rule) == "table" then
    for _, allowed in ipairs(rule) do
      if value == allowed then return value end
    end
    fail("%s: unknown %s %s%s", caller, what, core.describe(value), options.hint(value, rule))
  end
  local known = RULES[rule]
  local wanted
  if known then
    local normal = known[2](value)
    if normal ~= nil then return normal end
    wanted = known[1]
  elseif core.kind(value) == rule or rule == "arrays" and ARRAYS[core.kind(value)] then
    if core.is_released(value) then
      fail("%s: %s is a released %s", caller, what, ARRAYS[core.kind(value)] and "array" or rule)
    end
    return value
  else
    wanted = KIND_NAMES[rule] or (rule --[[@as string]]):find "^[aeio]" and "an " .. rule or "a " .. rule
  end
  fail("%s: %s must be %s, got %s", caller, what, wanted, core.describe(value))
end

--- Returns a checked copy of the options; nil stands for none.
---@param caller string
---@param given any
---@param rules table<string, lunacl.Rule>
---@return table
function options.read(caller, given, rules)
  local read = {}
  if given == nil then return read end
  if type(given) ~= "table" then fail("%s: options must be a table, got %s", caller, core.describe(given)) end
  for key, value in pairs(given) do
    if not rules[key] then
      local hint = options.hint(key, options.sorted_keys(rules))
      fail("%s: unknown option %s%s", caller, core.describe(key), hint)
    end
    read[key] = options.check(caller, key, value, rules[key])
  end
  return read
end

--- As `read`, where a bare number or list stands for `axis`.
---@param caller string
---@param given any
---@param rules table<string, lunacl.Rule>
---@return table
function options.read_with_axis(caller, given, rules)
  if type(given) == "number" then given = { axis = given } end
  if type(given) == "table" and given[1] ~= nil then
    given = core.plain(given)
    if given.axis ~= nil then fail("%s: the axis is given twice", caller) end
    local named, axes = {}, {}
    for key, value in pairs(given) do
      local part = math.type(key) == "integer" and axes or named
      part[key] = value
    end
    named.axis = #axes == 1 and rules.axis == "integer" and axes[1] or axes
    given = named
  end
  return options.read(caller, given, rules)
end

--- A new table with the entries of all; later ones win.
---@param ... table
---@return table
function options.merge(...)
  local merged = {}
  for _, part in ipairs { ... } do
    for key, value in pairs(part) do
      merged[key] = value
    end
  end
  return merged
end

return options
