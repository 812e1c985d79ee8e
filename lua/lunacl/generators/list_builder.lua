--- `cl.list_builder`: each element appends any number of values. The body runs twice, first to
--- count them and then to write them.

local call = require "lunacl.generators.call"
local core = require "lunacl.core"
local definition = require "lunacl.generators.definition"
local dispatch = require "lunacl.generators.dispatch"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require "lunacl.generators.elementwise"
local options = require "lunacl.base.options"
local scan = require("lunacl.generators.scan").scan
local shapes = require "lunacl.base.shapes"

local list_builder = {}

local CALL_OPTIONS = { shape = "any", origin = "origin", queue = "queue" }

--- What each pass adds for a list, where $ is its name, @ its type and ~ a cast. A body that
--- appends more the second time still writes only within its own stretch.
local COUNTING = {
  outputs = "long $_count_",
  preamble = "#define append_$(...) ((void)(__VA_ARGS__), (void)$_count_++)",
}
local WRITING = {
  inputs = "long $_next_, long $_end_",
  outputs = "@ *$_values_",
  preamble = "#define append_$(...) ($_next_ < $_end_ ? (void)($_values_[$_next_++] = ~(__VA_ARGS__)) : (void)0)",
}

---@param defined lunacl.Definition
---@param pass table<string, string>
---@param ... string the dtype of each list, where the pass needs it
---@return function
local function generator_for(defined, pass, ...)
  local fields = options.merge(defined.fields, { name = defined.name, outputs = "" })
  for field, template in pairs(pass) do
    for place, list in ipairs(defined.outputs) do
      local addition = template:gsub("[$@~]", {
        ["$"] = list.name,
        ["@"] = list.letter or dtypes.facts(list.dtype).computed,
        ["~"] = ({ ... })[place] == "bool" and "(bool)" or "",
      })
      local before = fields[field] or ""
      fields[field] = before:find "%S" and before .. (field == "preamble" and "\n" or ", ") .. addition or addition
    end
  end
  local own = elementwise.define("elementwise", fields)
  return defined.is_piece and definition.for_pieces(own, "piece", elementwise.of_definition, {})
    or elementwise.of_definition(own)
end

local running_total = scan {
  name = "list starts",
  inputs = "long count",
  type = "long",
  combine = "a + b",
  neutral = "0",
  commutative = true,
  total = true,
}

---@param defined lunacl.Definition
---@return function
function list_builder.of_definition(defined)
  local count, writers = generator_for(defined, COUNTING), {}

  local function run(...)
    local bound = call.bind(defined, CALL_OPTIONS, ...)
    local queue, shape, size = bound.queue, bound.shape, shapes.size(bound.shape)
    local arguments = table.move({ ... }, 1, #defined.inputs, 1, {})
    local counting = table.move(arguments, 1, #arguments, 1, { [#arguments + 1] = { shape = shape, queue = queue } })
    local lists, out, types = {}, {}, {}
    for place, counts in ipairs { count(table.unpack(counting, 1, #arguments + 1)) } do
      local list, starts = defined.outputs[place], core.empty(queue, size + 1, "int64")
      local strides = shapes.strides(shape, 8)
      local firsts, ends =
        core.view(starts, shape, strides, 0, "int64"), core.view(starts, shape, strides, size > 0 and 8 or 0, "int64")
      starts[1] = 0
      local _, total = running_total(counts, { out = ends })
      for _, limit in ipairs { firsts, ends } do
        table.insert(arguments, #arguments + (defined.is_piece and -1 or 1), limit) -- a piece's position stays last
      end
      types[place] = call.dtype(bound, list)
      out[place] = core.empty(queue, total, types[place])
      lists[list.name] =
        { values = out[place], starts = core.cast(starts + (bound.opts.origin or 1), dtypes.for_indices(total + 1)) }
    end
    arguments[#arguments + 1] = { shape = shape, queue = queue, out = out }
    local key = table.concat(types, " ")
    writers[key] = writers[key] or generator_for(defined, WRITING, table.unpack(types))
    writers[key](table.unpack(arguments))
    return lists
  end
  return dispatch.generator("list_builder", defined, CALL_OPTIONS, run)
end

--- Makes a function that gives, for each output, `{values =, starts =}`: element k's values are
--- those from `starts[k]` to `starts[k + 1] - 1`.
---@param given lunacl.ElementwiseDefinition
---@return fun(...): table<string, {values: lunacl.Array, starts: lunacl.Array}>
function list_builder.list_builder(given)
  local defined = elementwise.define("list_builder", given)
  for _, list in ipairs(defined.outputs) do
    if list.is_whole then
      options.fail("list_builder: the output '%s' is one value of its list, so it has no *", list.name)
    end
  end
  return list_builder.of_definition(defined)
end

return list_builder
