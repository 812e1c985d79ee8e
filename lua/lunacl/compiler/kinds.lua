--- What is known of a value at some point of a kernel.

local kinds = {}

--- A set of the bits below, of which at most one is a number's; or else one thing that is known
--- when compiling.
---@alias lunacl.Kind integer|lunacl.Known

--- A function or a table by its `link`; an array by its `link` and the `depth` of indices that
--- were applied to it; or a `text`.
---@class lunacl.Known
---@field what "function"|"table"|"array"|"text"|"conflict"
---@field link lunacl.Link
---@field depth integer
---@field text? string

local NIL, FALSE, TRUE, INTEGER, FLOAT = 1, 2, 4, 8, 16
kinds.NIL, kinds.FALSE, kinds.TRUE, kinds.INTEGER, kinds.FLOAT = NIL, FALSE, TRUE, INTEGER, FLOAT
kinds.BOOLEAN, kinds.NUMBER, kinds.FALSY = FALSE | TRUE, INTEGER | FLOAT, NIL | FALSE

--- Where paths bring things that no variable can hold together. Only using it is an error.
---@type any
kinds.CONFLICT = { what = "conflict" }

local texts = setmetatable({}, { __mode = "v" })

---@param value nil|boolean|number|string
---@return lunacl.Kind
function kinds.of_constant(value)
  if type(value) == "string" then
    local known = texts[value] or { what = "text", text = value }
    texts[value] = known
    return known
  end
  if type(value) == "number" then return math.type(value) == "integer" and INTEGER or FLOAT end
  return value == nil and NIL or value and TRUE or FALSE
end

--- The kind of an array's elements, if a kernel can hold them.
---@param facts lunacl.TypeFacts
---@return integer?
function kinds.of_element(facts)
  return facts.is_float and FLOAT or facts.is_integer and INTEGER or facts.name == "bool" and kinds.BOOLEAN or nil
end

--- The bits of a kind, of which a known thing has none.
---@param kind lunacl.Kind
---@return integer
function kinds.bits(kind)
  return type(kind) == "number" and kind or 0
end

---@param kind lunacl.Kind
---@return string?
function kinds.what(kind)
  return type(kind) == "table" and kind.what or nil
end

---@param kind lunacl.Kind
---@return boolean
function kinds.is_number(kind)
  return kind == INTEGER or kind == FLOAT
end

--- Whether an array could hold it.
---@param kind lunacl.Kind
---@return boolean
function kinds.is_element(kind)
  return kinds.is_number(kind) or kind == FALSE or kind == TRUE or kind == kinds.BOOLEAN
end

--- What a variable is where two paths meet. An integer and a float make a float.
---@param a lunacl.Kind
---@param b lunacl.Kind
---@return lunacl.Kind
function kinds.join(a, b)
  if a == b then return a end
  if type(a) == "table" or type(b) == "table" then return kinds.CONFLICT end
  return (a | b) & FLOAT ~= 0 and (a | b) & ~INTEGER or a | b
end

--- What is left of a kind when the value is found true, and when it is found false.
---@param kind lunacl.Kind
---@return lunacl.Kind?
---@return lunacl.Kind?
function kinds.split(kind)
  if type(kind) == "table" then return kind, nil end
  local truthy, falsy = kind & ~kinds.FALSY, kind & kinds.FALSY
  return truthy ~= 0 and truthy or nil, falsy ~= 0 and falsy or nil
end

local KNOWN_NAMES = {
  ["function"] = "a function",
  table = "a table",
  array = "an array",
  text = "a string",
  conflict = "a function, table or array that depends on the path taken",
}

---@param kind lunacl.Kind
---@return string
function kinds.describe(kind)
  if type(kind) == "table" then return kind.what == "array" and kind.depth > 0 and "a row" or KNOWN_NAMES[kind.what] end
  local names = {}
  for _, part in ipairs { { kinds.NUMBER, "a number" }, { kinds.BOOLEAN, "a boolean" }, { NIL, "nil" } } do
    if kind & part[1] ~= 0 then names[#names + 1] = part[2] end
  end
  return table.concat(names, " or ")
end

return kinds
