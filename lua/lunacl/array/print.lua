--- Formats an array as text: a header, then its values in aligned columns, with long axes shortened.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local shapes = require "lunacl.base.shapes"

local printing = {}

--- As in NumPy, an array of more than THRESHOLD elements shows only EDGE_ITEMS at each end of an axis.
local THRESHOLD, EDGE_ITEMS = 200, 3
local LINE_WIDTH = 80
local GAP = "..."
local FEWEST_DIGITS = { float16 = 4, float32 = 6, float64 = 15 }

--- Returns the shortest text that reads back as the same value of its type.
---@param value number
---@param dtype string
---@return string
local function format_float(value, dtype)
  if value ~= value then return "nan" end
  local text
  for digits = FEWEST_DIGITS[dtype], 17 do
    text = ("%." .. digits .. "g"):format(value)
    local back = tonumber(text)
    if not back or core.host(dtype, { back })[1] == value then break end
  end
  return text:find "^-?%d+$" and text .. ".0" or text
end

---@param value any
---@param name string
---@return string
local function format_element(value, name)
  local facts = dtypes.facts(name)
  if facts.is_float then return format_float(value, name) end
  if facts.is_complex then
    return format_float(value[1], facts.part) .. format_float(value[2], facts.part):gsub("^[^-]", "+%0") .. "i"
  end
  if name == "uint64" and value < 0 then
    -- Lua's integers are signed, so split off the last digit with an unsigned division by 10.
    local tens = (value >> 1) // 5
    return ("%d%d"):format(tens, value - tens * 10)
  end
  if facts.is_scalar then return tostring(value) end
  local function format_list(list, dtype, depth)
    if depth == 0 then return format_element(list, dtype) end
    local parts = {}
    for index, entry in ipairs(list) do
      parts[index] = format_list(entry, dtype, depth - 1)
    end
    return "{" .. table.concat(parts, ", ") .. "}"
  end
  local dtype, parts = core.dtype(name), {}
  if facts.category ~= "struct" then return format_list(value, dtype.element, 1) end
  for index, member in ipairs(dtype.members) do
    parts[index] = member.name .. " = " .. format_list(value[member.name], member.dtype, #member.shape)
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

--- Returns nested lists of the texts of the elements to show, with GAP for those that are left out.
---@param a lunacl.Array
---@param edge integer entries to show at each end of an axis
---@return table
local function cells_of(a, edge)
  local count, cells = #a, {}
  local is_cut = count > 2 * edge
  for _, range in ipairs(is_cut and { { 1, edge }, { count - edge + 1, count } } or { { 1, count } }) do
    if #cells > 0 then cells[#cells + 1] = GAP end
    if a.ndim == 1 then
      for _, value in ipairs(a[{ range }]:totable()) do
        cells[#cells + 1] = format_element(value, a.dtype)
      end
    else
      for index = range[1], range[2] do
        cells[#cells + 1] = cells_of(a[index], edge)
      end
    end
  end
  return cells
end

---@param cells table|string
---@return integer
local function widest(cells)
  if type(cells) == "string" then return cells == GAP and 0 or #cells end
  local width = 0
  for _, cell in ipairs(cells) do
    width = math.max(width, widest(cell))
  end
  return width
end

---@param cells table
---@param width integer
---@param indent string
---@return string
local function render(cells, width, indent)
  local is_leaf, text, column = type(cells[1]) == "string", "{", #indent
  for index, cell in ipairs(cells) do
    local part = type(cell) == "table" and render(cell, width, indent .. " ") or cell
    if is_leaf and cell ~= GAP then part = (" "):rep(width - #part) .. part end
    if index > 1 then
      if not is_leaf or column + #part + 3 > LINE_WIDTH then
        text, column = text .. ",\n" .. indent, #indent
      else
        text, column = text .. ", ", column + 2
      end
    end
    text, column = text .. part, column + #part
  end
  return text .. "}"
end

---@param a lunacl.Array
---@return string
function printing.tostring(a)
  local header = ("array %s of %s"):format(shapes.describe(a.shape), a.dtype)
  if a.size == 0 then return header .. ": empty" end
  if a.ndim == 0 then return header .. ": " .. format_element(a:item(), a.dtype) end
  local edge = THRESHOLD
  if a.size > THRESHOLD then edge = a.ndim <= 3 and EDGE_ITEMS or 1 end
  local cells = cells_of(a, edge)
  return header .. ":\n" .. render(cells, a.ndim > 1 and widest(cells) or 0, " ")
end

return printing
