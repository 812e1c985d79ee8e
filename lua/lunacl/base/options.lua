--- Checks arguments and option tables, and raises errors that name the function the user called.

local core = require "lunacl.core"

local options = {}

--- A rule is a key of RULES, a kind of object such as "array", "arrays" for a plain or a sharded array,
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

--- Returns an error's message without the file and line that it starts with.
---@param message any
---@return string
function options.reason(message)
  return (tostring(message):gsub("^[^\n]-:%d+: ", "", 1))
end

---@param value any
---@return integer?
local function to_integer(value)
  return type(value) == "number" and math.tointeger(value) or nil
end

---@param minimum integer
---@return fun(value: any): integer?
local function integer_at_least(minimum)
  return function(value)
    local number = to_integer(value)
    return number and number >= minimum and number or nil
  end
end

---@param name type
---@return fun(value: any): any
local function of_type(name)
  return function(value)
    if type(value) == name then return value end
  end
end

---@class lunacl.ValueRule
---@field expected string completes "... must be" in the error
---@field normalize fun(value: any): any returns the value in its normal form, or nil if it breaks the rule

---@type table<string, lunacl.ValueRule>
local RULES = {
  any = {
    expected = "given",
    normalize = function(value)
      return value
    end,
  },
  boolean = { expected = "true or false", normalize = of_type "boolean" },
  number = { expected = "a number", normalize = of_type "number" },
  string = { expected = "a string", normalize = of_type "string" },
  table = { expected = "a table", normalize = of_type "table" },
  list = {
    expected = "a list",
    normalize = function(value)
      return type(value) == "table" and core.check_list(value) or nil
    end,
  },
  ["function"] = { expected = "a function", normalize = of_type "function" },
  integer = { expected = "an integer", normalize = to_integer },
  count = { expected = "an integer of 0 or more", normalize = integer_at_least(0) },
  positive = { expected = "an integer of 1 or more", normalize = integer_at_least(1) },
  origin = {
    expected = "0 or 1",
    normalize = function(value)
      return (value == 0 or value == 1) and to_integer(value) or nil
    end,
  },
  finite = {
    expected = "a finite number",
    normalize = function(value)
      return type(value) == "number" and -math.huge < value and value < math.huge and value or nil
    end,
  },
  text = {
    expected = "a string with no zero byte",
    normalize = function(value)
      return type(value) == "string" and not value:find("\0", 1, true) and value or nil
    end,
  },
  dtype = {
    expected = "an element type such as 'float32'",
    normalize = function(value)
      if getmetatable(value) == "lunacl.dtype" then value = value.name end
      return type(value) == "string" and core.dtype(value).name or nil
    end,
  },
}

local ARRAYS = { array = true, sharded = true }
local KIND_NAMES = { arrays = "an array", sharded = "a sharded array" }

--- Returns the name of a kind of object with its article, as in "an event".
---@param kind string
---@return string
local function describe_kind(kind)
  return KIND_NAMES[kind] or (kind:find "^[aeio]" and "an " or "a ") .. kind
end

--- Whether the value is an array, plain or sharded.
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

--- Our words for those of NumPy, SciPy and PyTorch.
local SYNONYMS = {
  cval = "fill",
  dim = "axis",
  edge = "clamp",
  keepdim = "keepdims",
  loc = "mean",
  mode = "border",
  nearest = "clamp",
  order = "method",
  symmetric = "reflect",
}

--- Returns the end of an error about an unknown word: the nearest valid word, or else all of them.
---@param word any
---@param valid string[]
---@return string
function options.hint(word, valid)
  for _, own in ipairs(valid) do
    if own == SYNONYMS[word] then return (" (did you mean '%s'?)"):format(own) end
  end
  local nearest = type(word) == "string" and core.suggest(word, valid) or ""
  if nearest ~= "" or #valid == 0 then return nearest end
  return (" (expected %s)"):format("'" .. table.concat(valid, "', '") .. "'")
end

--- Returns `value` in its normal form, or raises.
---@param caller string the function that the user called
---@param what string what the error calls the value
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
  local value_rule = RULES[rule]
  if value_rule then
    local normal = value_rule.normalize(value)
    if normal ~= nil then return normal end
  elseif core.kind(value) == rule or rule == "arrays" and ARRAYS[core.kind(value)] then
    if core.is_released(value) then
      fail("%s: %s is a released %s", caller, what, ARRAYS[core.kind(value)] and "array" or rule)
    end
    return value
  end
  local expected = value_rule and value_rule.expected or describe_kind(rule --[[@as string]])
  fail("%s: %s must be %s, got %s", caller, what, expected, core.describe(value))
end

--- Returns a checked copy of an option table. A nil table counts as an empty one.
---@param caller string
---@param given any
---@param rules table<string, lunacl.Rule>
---@return table
function options.read(caller, given, rules)
  local checked = {}
  if given == nil then return checked end
  if type(given) ~= "table" then
    local may_be_result = type(given) == "number" or core.kind(given) == "array"
    local hint = may_be_result and "; if that is a call's second result, put the call in parentheses" or ""
    fail("%s: options must be a table, got %s%s", caller, core.describe(given), hint)
  end
  for key, value in pairs(given) do
    if not rules[key] then
      local hint = options.hint(key, options.sorted_keys(rules))
      fail("%s: unknown option %s%s", caller, core.describe(key), hint)
    end
    checked[key] = options.check(caller, key, value, rules[key])
  end
  return checked
end

--- Works as `read` does, but takes a bare number, or the table's list entries, as the option `axis`.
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

--- Returns a new table with the entries of all the tables. A later table overrides an earlier one.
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
