--- Arranges a kernel's iteration space: orders its variables by their strides, merges those that every
--- access allows, and chooses the variable that a vector's lanes run along.

local dtypes = require "lunacl.base.dtypes"
local shapes = require "lunacl.base.shapes"
local symbols = require "lunacl.schedule.symbols"
local terms = require "lunacl.codegen.terms"

local ceil_div = shapes.pieces
local space = {}

--- A flat position is split into digits, the last of which moves fastest. A variable is the sum of its
--- digits, each times its scale.
---@alias lunacl.Digit {variable: lunacl.Term, extent: lunacl.Integer, scale: integer}

--- A pack is the elements of one vector access on a GPU. A kernel that touches no array has a fixed one.
local PACK_BYTES, PACK_WITHOUT_MEMORY = 16, 4

--- When an array is read across its rows, a band of this many rows is taken at a time, so that whole
--- cache lines of both arrays are used. A GPU takes a few packs of each row before it moves down.
local BAND_ROWS, BAND_PACKS = 64, 4

space.BAND_ROWS = BAND_ROWS

--- Orders variables so that a form's stride shrinks from each to the next.
---@param variables lunacl.Term[]
---@param form lunacl.Form
local function sort_by_stride(variables, form)
  local strides = {}
  for _, variable in ipairs(variables) do
    local slope = terms.slope(form, variable)
    if not slope or slope == 0 then return end
    strides[variable] = symbols.max(slope, -slope)
  end
  for last = 2, #variables do
    local place = last
    while place > 1 and strides[variables[place - 1]] < strides[variables[place]] do
      variables[place - 1], variables[place], place = variables[place], variables[place - 1], place - 1
    end
  end
end

--- Orders variables to suit the first of the accesses that moves with them all.
---@param variables lunacl.Term[]
---@param accesses {form: lunacl.Form}[]
function space.sort(variables, accesses)
  local mask = 0
  for _, variable in ipairs(variables) do
    mask = mask | variable.mask
  end
  for _, access in ipairs(#variables > 1 and accesses or {}) do
    if access.form.mask & mask == mask then return sort_by_stride(variables, access.form) end
  end
end

---@param outer lunacl.Term
---@param inner lunacl.Term
---@param forms lunacl.Form[]
---@return boolean
local function can_merge(outer, inner, forms)
  for _, form in ipairs(forms) do
    local of_outer, of_inner = terms.coefficient(form, outer), terms.coefficient(form, inner)
    if (of_outer == 0) ~= (of_inner == 0) or not symbols.equal(of_outer, of_inner * inner.extent) then return false end
  end
  return true
end

--- Merges each variable into the next where every form allows it, and gives those that are left.
---@param variables lunacl.Term[]
---@param forms lunacl.Form[]
---@return lunacl.Term[]
function space.merge(variables, forms)
  local left = { variables[#variables] }
  for place = #variables - 1, 1, -1 do
    local outer, inner = variables[place], left[1]
    if can_merge(outer, inner, forms) then
      outer.is_merged, inner.extent, inner.covers = true, outer.extent * inner.extent, inner.covers | outer.mask
    else
      table.insert(left, 1, outer)
    end
  end
  return left
end

--- The most elements in a pack along a variable, given the dtypes of the accesses that move with it.
---@param variable lunacl.Term
---@param accesses {form: lunacl.Form, buffer: lunacl.Buffering}[]
---@return integer
function space.widest_pack(variable, accesses)
  local widest = 0
  for _, access in ipairs(accesses) do
    if access.form.mask & variable.mask ~= 0 then widest = math.max(widest, dtypes.facts(access.buffer.dtype).size) end
  end
  local pack = widest == 0 and PACK_WITHOUT_MEMORY or PACK_BYTES
  while pack > 1 and pack * widest > PACK_BYTES do
    pack = pack // 2
  end
  return pack
end

--- The variable for a CPU's lanes: the last, unless that would leave most lanes idle and another would not.
---@param variables lunacl.Term[]
---@param lanes integer
---@return lunacl.Term?
function space.vector_variable(variables, lanes)
  local last = variables[#variables]
  if #variables < 2 or last.extent >= lanes // 2 then return last end
  for place = #variables - 1, 1, -1 do
    if variables[place].extent >= lanes // 2 then return variables[place] end
  end
  return last
end

--- The variable along which some load is contiguous while it is strided along the last, if any.
---@param variables lunacl.Term[]
---@param loads lunacl.Term[]
---@return lunacl.Term?
function space.crossed_variable(variables, loads)
  for _, load in ipairs(#variables > 1 and loads or {}) do
    local slope = terms.slope(load.form, variables[#variables])
    for place = 1, (not slope or symbols.is_constant(slope)) and 0 or #variables - 1 do
      local other = terms.slope(load.form, variables[place])
      if other == 1 or other == -1 then return variables[place] end
    end
  end
end

--- The digits of some variables. The one that has the lanes counts whole vectors.
---@param variables lunacl.Term[]
---@param lanes lunacl.Lanes
---@return lunacl.Digit[]
function space.digits(variables, lanes)
  local digits = {}
  for place, variable in ipairs(variables) do
    local scale = variable == lanes.variable and lanes.count or 1
    digits[place] = {
      variable = variable,
      extent = scale == 1 and variable.extent or ceil_div(variable.extent, scale),
      scale = scale,
    }
  end
  return digits
end

--- Reorders digits so that they go through bands of the crossed variable.
---@param digits lunacl.Digit[]
---@param crossed lunacl.Term
---@param is_serial boolean
function space.add_bands(digits, crossed, is_serial)
  local last = digits[#digits]
  local function split(digit, size)
    table.insert(digits, { variable = digit.variable, extent = size, scale = digit.scale })
    digit.extent, digit.scale = ceil_div(digit.extent, size), digit.scale * size
  end
  for place, digit in ipairs(digits) do
    if digit.variable == crossed then
      if crossed.extent > BAND_ROWS then
        split(digit, BAND_ROWS)
      else
        table.insert(digits, table.remove(digits, place))
      end
      break
    end
  end
  if not is_serial then split(last, BAND_PACKS) end
end

---@param digits lunacl.Digit[]
---@return lunacl.Integer
function space.size(digits)
  local size = 1
  for _, digit in ipairs(digits) do
    size = size * digit.extent
  end
  return size
end

return space
