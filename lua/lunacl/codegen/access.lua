--- Writes loads and stores. Lanes that are adjacent in memory take one vector access. Where that may
--- not hold, at the end of an axis or at a border, the kernel tests it, and otherwise goes lane by lane.

local dtypes = require "lunacl.base.dtypes"
local operations = require "lunacl.codegen.operations"
local parameters = require "lunacl.codegen.parameters"
local space = require "lunacl.codegen.space"
local symbols = require "lunacl.schedule.symbols"
local terms = require "lunacl.codegen.terms"
local vectors = require "lunacl.codegen.vectors"
local writers = require "lunacl.codegen.writer"

local ctype = operations.ctype
local access = {}

--- The type that loads or stores a pack in one access, by the pack's size in bytes.
local WORDS = { [2] = "ushort", [4] = "uint", [8] = "uint2", [16] = "uint4" }

--- Gives the OpenCL C for an address in a lane.
---@alias lunacl.Address fun(lane: string): string

---@param buffer lunacl.Buffering
---@param address string
---@return string
function access.element(buffer, address)
  -- No launch has a third dimension, so this is 0 too. See QUIRK_CRASHES_ON_FIRST_STRUCT.
  local first = dtypes.facts(buffer.dtype).category == "struct" and "get_global_id(2)" or "0"
  if not buffer.is_in_bytes then return ("args->data%d[%s]"):format(buffer.id, address == "0" and first or address) end
  return ("((%s)(args->data%d + %s))[%s]"):format(parameters.pointer_type(buffer), buffer.id, address, first)
end

---@param buffer lunacl.Buffering
---@param form lunacl.Form
---@param lanes lunacl.Lanes
---@return boolean
local function is_aligned(buffer, form, lanes)
  local size = dtypes.facts(buffer.dtype).size
  for _, part in ipairs(form) do
    local moves = part.atom ~= lanes.variable and not part.atom.is_merged
    if moves and not symbols.equal(part.coefficient % lanes.count, 0) then return false end
  end
  return symbols.equal((buffer.offset + form.offset * size) % (lanes.count * size), 0)
end

--- All the lanes as one object in memory, if they can be, with the condition under which they are.
---@param writer lunacl.Writer
---@param buffer lunacl.Buffering
---@param form lunacl.Form
---@param address lunacl.Address
---@return string? memory
---@return string? condition
local function whole_vector(writer, buffer, form, address)
  local lanes, facts = writer.lanes, dtypes.facts(buffer.dtype)
  local slope, has_border = terms.slope(form, lanes.variable)
  if buffer.is_in_bytes or not facts.is_scalar then return nil end
  local qualifier, last = buffer.is_written and "global" or "global const", tostring(lanes.count - 1)
  if not lanes.are_vectors then
    local word = WORDS[facts.size * lanes.count]
    if slope ~= 1 or has_border or not word or not is_aligned(buffer, form, lanes) then return nil end
    return ("*(%s %s *)&%s"):format(qualifier, word, access.element(buffer, address "0"))
  end
  if not vectors.holds(buffer.dtype) or not (slope == 1 or slope == -1 and not has_border) then return nil end
  local name = "Unaligned_" .. ctype(buffer.dtype)
  writer:need(("typedef %s %s __attribute__((aligned(%d)));"):format(vectors.ctype(buffer.dtype), name, facts.size))
  local memory = ("(*(%s %s *)&%s)"):format(
    qualifier,
    name,
    access.element(buffer, address(slope == 1 and "0" or last))
  )
  -- A border never skips ahead, so lanes whose ends are the right distance apart are all adjacent.
  return slope == 1 and memory or memory .. ".sfedcba9876543210",
    has_border and ("(%s) - (%s) == %s"):format(address(last), address "0", last) or nil
end

---@param writer lunacl.Writer
---@param dtype string
---@return string
local function declare_pack(writer, dtype)
  local count = writer.lanes.count
  return ("union { %s all; %s each[%d]; } pack;"):format(WORDS[dtypes.facts(dtype).size * count], ctype(dtype), count)
end

---@param scope lunacl.Scope
---@param conditions string[]
---@param fast string
---@param slow string
local function branch(scope, conditions, fast, slow)
  if #conditions == 0 then return scope:line("%s", fast) end
  scope:line("if (LIKELY(%s)) { %s }", table.concat(conditions, " && "), fast)
  scope:line("else { %s }", slow)
end

--- Whether a load is contiguous down the band that the loop is in, and not along the lanes.
---@param writer lunacl.Writer
---@param load lunacl.Term
---@return boolean
local function crosses_band(writer, load)
  local band = writer.band
  if not band or load.is_guarded or load.mask & ~(band.scope.mask | band.variable.covers) ~= 0 then return false end
  for _, part in ipairs(load.form) do
    if part.atom.kind ~= "variable" then return false end
  end
  local down = terms.coefficient(load.form, band.variable)
  return (down == 1 or down == -1) and not symbols.is_constant(terms.coefficient(load.form, writer.lanes.variable))
end

--- Copies the band's tile first, a line at a time. Rows of memory are often a power of two apart, and
--- then the cache cannot hold a line of every lane at once.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param value lunacl.Value
---@param element string the load in lane `l`
local function load_through_tile(writer, scope, value, element)
  local band = assert(writer.band)
  local fields = { t = value.text, i = band.variable.name, f = band.first, n = band.length, e = element }
  fields.T, fields.N = ctype(value.dtype), writer.parameters:integer(band.variable.extent)
  for _, line in ipairs {
    ("$T $t_tile[%d][%d];"):format(writer.lanes.count, space.BAND_ROWS),
    "const Index $t_first = $f, $t_end = LESSER($t_first + $n, $N);",
    ("FOR_ROLLED (int l = 0; l < %d; l++)"):format(writer.lanes.count),
    "  for (Index $i = $t_first; $i < $t_end; $i++) $t_tile[l][$i - $t_first] = $e;",
  } do
    band.scope:line("%s", (line:gsub("%$(%a)", fields)))
  end
  scope:line("%s", writer:each_lane(value, (("$t_tile[l][$i - $t_first]"):gsub("%$(%a)", fields)), "unrolled"))
end

---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param load lunacl.Term
---@param address lunacl.Address
---@return lunacl.Value
function access.load(writer, scope, load, address)
  local buffer, lanes = load.buffer, writer.lanes
  local least, greatest
  if load.is_guarded then
    least, greatest = writer.parameters:integer(buffer.least), writer.parameters:integer(buffer.greatest)
  end
  local function element(lane)
    return access.element(
      buffer,
      least and ("clamped(%s, %s, %s)"):format(address(lane), least, greatest) or address(lane)
    )
  end
  if not writer:has_lanes(load) then return writer:declare(scope, load.dtype, false, element "0") end

  local value = writer:declare(scope, load.dtype, true)
  if crosses_band(writer, load) then
    load_through_tile(writer, scope, value, element "LESSER(l, count - 1)")
    return value
  end
  local memory, is_adjacent = whole_vector(writer, buffer, load.form, address)
  -- Lanes past the end repeat the last element.
  local slow = writer:each_lane(value, element(lanes.has_tail and "LESSER(l, count - 1)" or "l"), "rolled")
  local conditions = { lanes.has_tail and "count == " .. lanes.count or nil }
  if not memory then
    branch(
      scope,
      lanes.are_vectors and conditions or {},
      lanes.are_vectors and writer:each_lane(value, element "l", "unrolled") or slow,
      slow
    )
    return value
  end
  conditions[#conditions + 1] = is_adjacent
  if least then
    local first, last = address "0", address(tostring(lanes.count - 1))
    if terms.slope(load.form, lanes.variable) == -1 then
      first, last = last, first
    end
    conditions[#conditions + 1] = ("%s >= %s && %s <= %s"):format(first, least, last, greatest)
  end
  local fast = lanes.are_vectors and ("%s = %s;"):format(value.text, memory)
    or ("{ %s pack.all = %s; %s }"):format(
      declare_pack(writer, load.dtype),
      memory,
      writer:each_lane(value, "pack.each[l]")
    )
  branch(scope, conditions, fast, slow)
  return value
end

---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param store {buffer: lunacl.Buffering, form: lunacl.Form}
---@param address lunacl.Address
---@param value lunacl.Value
function access.store(writer, scope, store, address, value)
  local buffer, lanes = store.buffer, writer.lanes
  if not writer:has_lanes(store.form) then
    return scope:line("%s = %s;", access.element(buffer, address "0"), value.text)
  end
  local each = ("%s = %s;"):format(access.element(buffer, address "l"), writers.lane(value, "l"))
  local loop = ("FOR_UNROLLED (int l = 0; l < %d; l++)"):format(lanes.count)
  local fast, memory = loop .. " " .. each, whole_vector(writer, buffer, store.form, address)
  if memory and lanes.are_vectors then
    fast = ("%s = %s;"):format(memory, vectors.spread(value))
  elseif memory then
    fast = ("{ %s %s pack.each[l] = %s; %s = pack.all; }"):format(
      declare_pack(writer, buffer.dtype),
      loop,
      writers.lane(value, "l"),
      memory
    )
  end
  local slow = lanes.are_vectors and "FOR_ROLLED (int l = 0; l < count; l++) " .. each
    or loop .. " if (l < count) " .. each
  branch(scope, { lanes.has_tail and "count == " .. lanes.count or nil }, fast, slow)
end

return access
