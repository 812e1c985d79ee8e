--- The compiler's static types. They are called kinds, since `type` and `dtype` are taken.

local kinds = {}

--- A kind is usually a union of the bits below, which never has both INTEGER and FLOAT. Otherwise it
--- is one value that is known at compile time.
---@alias lunacl.Kind integer|lunacl.StaticValue

--- A value that is known at compile time. Two are the same only if they are the same table.
---@class lunacl.StaticValue
---@field category "function"|"table"|"array"|"element"|"string"|"conflict" see `lunacl.View` for an element
---@field capture lunacl.Capture where a function or table comes from
---@field depth integer how many times an array has been indexed; above 0 it is a row
---@field text? string the contents of a string

local NIL, FALSE, TRUE, INTEGER, FLOAT = 1, 2, 4, 8, 16
kinds.NIL, kinds.FALSE, kinds.TRUE, kinds.INTEGER, kinds.FLOAT = NIL, FALSE, TRUE, INTEGER, FLOAT
kinds.BOOLEAN, kinds.NUMBER, kinds.FALSY = FALSE | TRUE, INTEGER | FLOAT, NIL | FALSE

--- The kind of a register where paths meet with values that no one variable can hold. It is an error
--- only if the register is then used.
---@type any
kinds.CONFLICT = { category = "conflict" }

--- Strings are interned, so that equal ones have the same kind.
local texts = setmetatable({}, { __mode = "v" })

---@param value nil|boolean|number|string
---@return lunacl.Kind
function kinds.of_constant(value)
  if type(value) == "string" then
    local static = texts[value] or { category = "string", text = value }
    texts[value] = static
    return static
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

--- The dtype of an array whose elements have this kind.
---@param kind lunacl.Kind
---@param real string
---@return string
function kinds.dtype(kind, real)
  return kind == INTEGER and "int64" or kind == FLOAT and real or "bool"
end

--- The bits of a kind. A static value has none.
---@param kind lunacl.Kind
---@return integer
function kinds.bits(kind)
  return type(kind) == "number" and kind or 0
end

---@param kind lunacl.Kind
---@return string?
function kinds.category(kind)
  return type(kind) == "table" and kind.category or nil
end

---@param kind lunacl.Kind
---@return boolean
function kinds.is_number(kind)
  return kind == INTEGER or kind == FLOAT
end

--- Whether the bits allow several cases, so that the value needs a tag at run time.
---@param bits integer
---@return boolean
function kinds.is_union(bits)
  return bits & bits - 1 ~= 0
end

--- Whether a value of this kind can be an array's element.
---@param kind lunacl.Kind
---@return boolean
function kinds.is_element(kind)
  return kinds.is_number(kind) or kind == FALSE or kind == TRUE or kind == kinds.BOOLEAN
end

--- The kind of a variable where two paths meet. An integer and a float join to a float.
---@param a lunacl.Kind
---@param b lunacl.Kind
---@return lunacl.Kind
function kinds.join(a, b)
  if a == b then return a end
  if type(a) == "table" or type(b) == "table" then return kinds.CONFLICT end
  return (a | b) & FLOAT ~= 0 and (a | b) & ~INTEGER or a | b
end

--- Narrows a kind by a test. Returns the kind if the value is true, and the kind if it is false.
--- Either is nil if that cannot happen.
---@param kind lunacl.Kind
---@return lunacl.Kind?
---@return lunacl.Kind?
function kinds.split(kind)
  if type(kind) == "table" then return kind, nil end
  local truthy, falsy = kind & ~kinds.FALSY, kind & kinds.FALSY
  return truthy ~= 0 and truthy or nil, falsy ~= 0 and falsy or nil
end

local CATEGORY_NAMES = {
  ["function"] = "a function",
  table = "a table",
  array = "an array",
  element = "a struct, vector or complex number",
  string = "a string",
  conflict = "a function, table or array that depends on the path taken",
}

---@param kind lunacl.Kind
---@return string
function kinds.describe(kind)
  if type(kind) == "table" then
    return kind.category == "array" and kind.depth > 0 and "a row" or CATEGORY_NAMES[kind.category]
  end
  local names = {}
  if kind & kinds.NUMBER ~= 0 then table.insert(names, "a number") end
  if kind & kinds.BOOLEAN ~= 0 then table.insert(names, "a boolean") end
  if kind & NIL ~= 0 then table.insert(names, "nil") end
  return table.concat(names, " or ")
end

return kinds
