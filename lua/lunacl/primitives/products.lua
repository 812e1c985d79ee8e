--- Launches the kernels of kernels/matmul/, which multiply batches of real matrices.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kernel_cache = require "lunacl.launch.kernel_cache"
local memoize = require "lunacl.base.memoize"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local ceil_div = shapes.pieces
local products = {}

--- A section's runs are added one by one, so a longer inner axis has several. A short one is not worth storing.
local LONGEST_SECTION, SHORTEST_SECTION = 1 << 14, 256

local SERIAL_COLUMNS = 16 -- This must agree with kernels/matmul/serial.cl.

local GLUE = [[
typedef $element Element;
typedef $element16 Vector;
#define A_DATA args.data1
#define B_DATA args.data2
#define RESULTS args.data3
#define A_ALONG_INNER $a
#define B_ALONG_INNER $b
#define IS_PACKED $packed
#define OWN $own
#define OWN_ROWS $height
#define DEPTH $depth
#define ITEMS_ACROSS $across
]]

--- A work-group is a square, or twice as wide as it is high.
---@param settings lunacl.Settings
---@return integer
local function items_across(settings)
  local across = 1
  while across * across < settings.group do
    across = across * 2
  end
  return across
end

--- A work-item takes as many more rows as its work-group has fewer, so that the tile is a square.
---@param settings lunacl.Settings
---@param own integer the columns that it takes
---@return integer
local function own_rows(settings, own)
  return own * items_across(settings) * items_across(settings) // settings.group
end

local template_for = memoize(function(dtype, own, a_along_inner, b_along_inner, is_packed)
  local facts = dtypes.facts(dtype)
  return {
    key = table.concat({ "matmul", dtype, own, a_along_inner, b_along_inner, is_packed }, " "),
    name = "matmul",
    parts = function(_, settings)
      local glue = GLUE:gsub("%$(%l+)", {
        element = facts.is_float and facts.ctype or dtypes.unsigned_ctype(dtype),
        a = a_along_inner,
        b = b_along_inner,
        packed = is_packed,
        own = own,
        height = own_rows(settings, own),
        depth = (settings.depth_bytes or 0) // facts.size,
        across = items_across(settings),
      })
      return { file = ("matmul/%s.cl"):format(settings.variant), glue = glue }
    end,
  }
end)

--- The tiles of one product.
---@param shape integer[] {matrices, rows, columns}
---@param settings lunacl.Settings
---@param own integer the side of a GPU's work-item's square
---@return integer
local function tile_count(shape, settings, own)
  if settings.variant == "serial" then
    return shape[1] * ceil_div(shape[2], settings.tile_rows) * ceil_div(shape[3], SERIAL_COLUMNS)
  end
  local across = items_across(settings)
  return shape[1]
    * ceil_div(shape[2], settings.group // across * own_rows(settings, own))
    * ceil_div(shape[3], across * own)
end

--- Larger squares compute more for each load, but need enough tiles to fill the device, and must fill those.
---@param shape integer[]
---@param most_sections integer
---@param settings lunacl.Settings
---@param size integer of an element
---@return integer
local function square_side(shape, most_sections, settings, size)
  local own = (settings.square_bytes or size) // size
  while own > 2 do
    local tiles = tile_count(shape, settings, own)
    local fills_tiles = 3 * shapes.size(shape) >= 2 * tiles * settings.group * own * own_rows(settings, own)
    if fills_tiles and tiles * most_sections >= settings.compute_units then break end
    own = own // 2
  end
  return own
end

--- All the memory from an array's first element to its last, and its strides in elements.
---@param a lunacl.Array with no negative stride
---@return lunacl.Array
---@return integer[]
local function span_of(a)
  local size, strides, last = dtypes.facts(a.dtype).size, a.strides, 0
  for axis, extent in ipairs(a.shape) do
    strides[axis] = extent == 1 and 0 or strides[axis] // size
    last = last + (extent - 1) * strides[axis]
  end
  return core.view(a:eval(), last + 1, { size }, a.offset, a.dtype), strides
end

--- Whether a GPU can read a batch 16 bytes at a time, along whichever axis is dense.
---@param a lunacl.Array
---@param strides integer[] in elements
---@return boolean
local function is_packed(a, strides)
  local pack, shape = 16 // dtypes.facts(a.dtype).size, a.shape
  local leading = strides[3] == 1 and strides[2] or strides[3]
  return a.offset % 16 == 0
    and (strides[1] | leading | shape[2] | shape[3]) % pack == 0
    and (strides[2] == 1 or strides[3] == 1)
end

--- Multiplies two batches of floats, or of integers of 32 or 64 bits. Each spans fewer than 2^31 elements.
---@param a lunacl.Array
---@param b lunacl.Array
---@return lunacl.Array partials which are still to be summed along their first axis
function products.multiply(a, b)
  local queue, inner, shape = a.queue, a.shape[3], { #a, a.shape[2], b.shape[3] }
  local settings = tuning.settings(queue, "matmul")
  local most_sections = ceil_div(inner, SHORTEST_SECTION)
  local own = square_side(shape, most_sections, settings, dtypes.facts(a.dtype).size)
  local wanted = settings.compute_units * settings.groups_per_unit // tile_count(shape, settings, own)
  local section_size = math.min(ceil_div(most_sections, math.max(wanted, 1)) * SHORTEST_SECTION, LONGEST_SECTION)
  local partials = core.empty(queue, { ceil_div(inner, section_size), table.unpack(shape) }, a.dtype)
  local left <close>, a_strides = span_of(a)
  local right <close>, b_strides = span_of(b)
  local plan <close>, signature =
    core.plan { queue = queue, shape = partials.shape, whole_inputs = { left, right }, whole_outputs = { partials } }
  local function flag(holds)
    return settings.variant ~= "serial" and holds and 1 or 0
  end
  local are_packed = is_packed(a, a_strides) and is_packed(b, b_strides)
  local template = template_for(a.dtype, own, flag(a_strides[3] == 1), flag(b_strides[3] ~= 1), flag(are_packed))
  local arguments =
    { matrices = shape[1], rows = shape[2], columns = shape[3], inner = inner, section_size = section_size }
  arguments.a_matrix, arguments.a_row, arguments.a_inner = table.unpack(a_strides)
  arguments.b_matrix, arguments.b_inner, arguments.b_column = table.unpack(b_strides)
  kernel_cache.launch(queue, template, signature, settings, function(compiled)
    local groups = #partials * tile_count(shape, compiled.settings, own)
    return core.run(plan, { kernel = compiled.multiply, groups = groups, arguments = arguments })
  end)
  return partials
end

return products
