--- Writes a small whole or half power as multiplications and a root, with the special values of `pow`.

local dtypes = require "lunacl.base.dtypes"

local powers = {}

--- Raises to a whole exponent of 1 or more, by squaring.
---@param terms lunacl.Terms
---@param x lunacl.Term
---@param exponent integer
---@return lunacl.Term
local function multiplied(terms, x, exponent)
  if exponent == 1 then return x end
  local root = multiplied(terms, x, exponent // 2)
  local square = terms:apply("mul", x.dtype, { root, root })
  return exponent % 2 == 0 and square or terms:apply("mul", x.dtype, { square, x })
end

--- A negative power inverts first, so that nothing overflows on the way to a tiny result.
---@param terms lunacl.Terms
---@param x lunacl.Term
---@param exponent integer not 0
---@return lunacl.Term
local function whole_power(terms, x, exponent)
  if exponent < 0 then x = terms:apply("div", x.dtype, { terms:constant("1", x.dtype), x }) end
  return multiplied(terms, x, math.abs(exponent))
end

---@param terms lunacl.Terms
---@param x lunacl.Term
---@param halves integer an odd number
---@return lunacl.Term
local function half_power(terms, x, halves)
  local function apply(name, ...)
    return terms:apply(name, x.dtype, { ... })
  end
  -- Unlike a root, `pow` takes a negative zero and a negative infinity as if they were positive.
  local size = apply("abs", x)
  local is_lowest = terms:apply("eq", "bool", { x, terms:constant("-INFINITY", x.dtype) })
  local root = apply("abs", apply(halves > 0 and "sqrt" or "rsqrt", apply("where", is_lowest, size, x)))
  if halves == -1 or halves == -3 then return multiplied(terms, root, -halves) end
  return apply("mul", whole_power(terms, size, halves > 0 and halves // 2 or -(-halves // 2)), root)
end

---@param terms lunacl.Terms
---@param base lunacl.Term
---@param halves integer twice the exponent; neither 0 nor 1
---@return lunacl.Term
function powers.expand(terms, base, halves)
  local x = terms:convert(base, dtypes.facts(base.dtype).computed)
  return terms:convert(
    halves % 2 == 0 and whole_power(terms, x, halves // 2) or half_power(terms, x, halves),
    base.dtype
  )
end

return powers
