--- Writes the loader: the OpenCL C that gives an element's inputs, by computing a plan's expressions
--- over its views. The generators and the primitives read and write their arrays through it.
--- kernels/common/cursor.cl lists what it defines.

local access = require "lunacl.codegen.access"
local core = require "lunacl.core"
local emit = require "lunacl.codegen.emit"
local kernels = require "lunacl.schedule.kernel"
local lower = require "lunacl.codegen.lower"
local operations = require "lunacl.codegen.operations"
local parameters = require "lunacl.codegen.parameters"
local shapes = require "lunacl.base.shapes"
local space = require "lunacl.codegen.space"
local symbols = require "lunacl.schedule.symbols"
local terms = require "lunacl.codegen.terms"
local vectors = require "lunacl.codegen.vectors"
local writers = require "lunacl.codegen.writer"

local loader = {}

--- A signature also holds compiled kernels by their template, and launch lists by their call.
local WEAK_KEYS = { __mode = "k" }

local OWN_PARAMETER_BYTES = 8 * core.max_own_parameters

--- What a plan's kernels are compiled for. Plans with the same `source` share their kernels.
---@class lunacl.Signature
---@field source string the loader, which needs the type Index
---@field is_wide boolean whether indices need 64 bits
---@field pack integer the elements in one vector access
---@field dtypes string[] all that the loader names
---@field arrays {id: integer, role: string?, dtype: string, is_written: boolean}[] those with a role come first
---@field inputs {dtype: string, scalar: string?}[] `scalar` is the OpenCL C for one that is the same everywhere

---@param signature lunacl.Signature
---@param role "output"|"whole_input"|"whole_output"
---@return table[]
function loader.arrays(signature, role)
  local arrays = {}
  for _, array in ipairs(signature.arrays) do
    if array.role == role then arrays[#arrays + 1] = array end
  end
  return arrays
end

---@param name string
---@param prefix string
---@param items {dtype: string}[]
---@return string
local function declare_record(name, prefix, items)
  local members = { #items == 0 and "char nothing;" or nil }
  for place, item in ipairs(items) do
    members[place] = ("%s %s%d;"):format(operations.ctype(item.dtype), prefix, place)
  end
  return ("typedef struct { %s } %s;"):format(table.concat(members, " "), name)
end

---@class lunacl.Loading
---@field lowering lunacl.Lowering
---@field variables lunacl.Term[] one for each axis of a cursor
---@field inputs lunacl.Term[]
---@field functions table
local Loading = {}
Loading.__index = Loading

--- Defines a function of the loader, whose statements `write` gives.
---@param head string
---@param pack? integer the lanes; without them, the function takes the element `k` places after the cursor
---@param write fun(writer: lunacl.Writer, scope: lunacl.Scope)
---@param are_vectors? boolean whether the lanes are a CPU's vector, of which the first `count` are wanted
---@return string
function Loading:define(head, pack, write, are_vectors)
  local variables, scope = self.variables, writers.scope(lower.AXES_MASK)
  local lanes = { count = pack or 1, variable = pack and pack > 1 and variables[#variables] or nil }
  lanes.are_vectors, lanes.has_tail = are_vectors, are_vectors
  for axis, variable in ipairs(variables) do
    scope:line(
      "const Index %s = c.at[%d]%s;",
      variable.name,
      axis - 1,
      not pack and axis == #variables and " + k" or ""
    )
  end
  write(writers.new(lanes, self.lowering.parameters, self.functions), scope)
  return ("INLINE %s {\n%s\n}"):format(head, scope:text())
end

---@param pack integer
---@return string
function Loading:define_loads(pack)
  local single = self:define("Inputs load(const Args *args, Cursor c, Index k)", nil, function(writer, scope)
    local values = { #self.inputs == 0 and "0" or nil }
    for place, input in ipairs(self.inputs) do
      values[place] = emit.term(writer, scope, input).text
    end
    scope:line("const Inputs in = {%s};", table.concat(values, ", "))
    scope:line "return in;"
  end)
  local packed = self:define("void load_pack(const Args *args, Cursor c, Inputs *in)", pack, function(writer, scope)
    for place, input in ipairs(self.inputs) do
      local lane = writers.lane(emit.term(writer, scope, input), "l")
      scope:line("FOR_UNROLLED (int l = 0; l < PACK; l++) in[l].in%d = %s;", place, lane)
    end
  end)
  local early = self:define("void fetch_early(const Args *args, Cursor c)", 1, function(writer, scope)
    for _, load in ipairs(#self.variables > 0 and self.lowering.terms:of_kind "load" or {}) do
      if load.mask & ~scope.mask == 0 and terms.slope(load.form, self.variables[#self.variables]) == 1 then
        scope:line("fetch_line(&%s);", access.element(load.buffer, emit.address(writer, scope, load.form) "0"))
      end
    end
  end)
  return table.concat({ single, packed, early }, "\n")
end

---@return string
function Loading:define_vector_load()
  local members = {}
  for place, input in ipairs(self.inputs) do
    members[place] = ("%s in%d;"):format(vectors.ctype(input.dtype), place)
  end
  local head = "void load_vector(const Args *args, Cursor c, int count, InputVectors *in)"
  table.insert(self.functions, 1, '#include "common/vectors.cl"')
  return ("typedef struct { %s } InputVectors;\n"):format(table.concat(members, " "))
    .. self:define(head, vectors.LANES, function(writer, scope)
      for place, input in ipairs(self.inputs) do
        scope:line("in->in%d = %s;", place, vectors.spread(emit.term(writer, scope, input)))
      end
    end, true)
end

---@param pack integer
---@return string
function Loading:define_stores(pack)
  local function write(member)
    return function(writer, scope)
      for place, store in ipairs(self.lowering.stores) do
        local value = writer:define(scope, store.buffer.dtype, writer.lanes.count > 1, member .. place)
        access.store(writer, scope, store, emit.address(writer, scope, store.form), value)
      end
    end
  end
  return self:define("void store(const Args *args, Cursor c, Index k, Outputs out)", nil, write "out.out")
    .. "\n"
    .. self:define(
      "void store_pack(const Args *args, Cursor c, const Outputs *out)",
      pack,
      write(pack > 1 and "out[l].out" or "out->out")
    )
end

--- No pack may cross the end of a run or of a row.
---@param plan lunacl.Node
---@return integer
function Loading:choose_pack(plan)
  local last, accesses = self.variables[#self.variables], self.lowering.terms:of_kind "load"
  if not last then return 1 end
  table.move(self.lowering.stores, 1, #self.lowering.stores, #accesses + 1, accesses)
  local pack = space.widest_pack(last, accesses)
  local run = #self.variables > 1 and last.extent or 0
  local row = symbols.equal(plan.row_length, plan.size) and 0 or plan.row_length
  while not (symbols.equal(run % pack, 0) and symbols.equal(row % pack, 0)) do
    pack = pack // 2
  end
  return pack
end

--- Whether there are several axes, and an array that is strided along the last.
---@return boolean
function Loading:is_crossed()
  if #self.variables < 2 then return false end
  for _, accesses in ipairs { self.lowering.terms:of_kind "load", self.lowering.stores } do
    for _, each in ipairs(accesses) do
      local slope = terms.slope(each.form, self.variables[#self.variables])
      if slope and not symbols.is_constant(slope) and not each.buffer.is_in_bytes then return true end
    end
  end
  return false
end

--- Gives every output and whole array its buffer, in the order that the kernels number them.
---@param lowering lunacl.Lowering
---@param nodes lunacl.Node[]
---@param axes lunacl.AxisMap
local function add_arrays(lowering, nodes, axes)
  for _, node in ipairs(nodes) do
    if node.kind == "output" then
      lowering:add_store(node, axes)
      lowering:buffer(node, true).role = node.kind
    elseif node.kind == "whole_input" or node.kind == "whole_output" then
      lowering.parameters:add_buffer(node.operands[1] or node, node.kind == "whole_output").role = node.kind
    end
  end
end

---@param kernel lunacl.FusedKernel
---@param graph lunacl.Graph
---@return lunacl.Loading
local function start(kernel, graph)
  local plan, lowering = assert(kernel.plan), lower.start(kernel, parameters.new())
  local self, _, axes = { lowering = lowering, inputs = {}, functions = {} }, kernels.new(0, plan.shape)
  add_arrays(lowering, graph.nodes, axes)
  for _, node in ipairs(graph.nodes) do
    if node.kind == "input" then table.insert(self.inputs, lowering:input(node, axes)) end
  end
  local ordered = {}
  for _, axis in ipairs(plan.order) do
    ordered[#ordered + 1] = lowering.variables[axes[axis]]
  end
  self.variables = space.merge(ordered, lowering.terms.forms)
  return setmetatable(self, Loading)
end

---@param kernel lunacl.FusedKernel a plan's
---@param graph lunacl.Graph
---@param settings lunacl.Settings
---@return lunacl.GeneratedCode
---@return lunacl.Signature
function loader.generate(kernel, graph, settings)
  local self = start(kernel, graph)
  local lowering, plan = self.lowering, assert(kernel.plan)
  local pack, has_draws = self:choose_pack(plan), false
  local signature = { pack = pack, is_wide = lowering:is_wide(), arrays = {}, inputs = {}, dtypes = lowering:dtypes() }
  for place, input in ipairs(self.inputs) do
    signature.inputs[place] =
      { dtype = input.dtype, scalar = input.kind == "scalar" and lowering.parameters:scalar(input.node) or nil }
  end
  for id, buffer in ipairs(lowering.parameters.buffers) do
    signature.arrays[id] = { id = id, role = buffer.role, dtype = buffer.dtype, is_written = buffer.is_written }
  end
  for _, term in ipairs(lowering.terms:of_kind "apply") do
    has_draws = has_draws or term.name:find "^random_" ~= nil
  end

  local functions, extents = self:define_loads(pack) .. "\n" .. self:define_stores(pack), { "0" }
  if plan.has_vectors then functions = functions .. "\n" .. self:define_vector_load() end
  for axis = 2, #self.variables do
    extents[axis] = lowering.parameters:integer(self.variables[axis].extent)
  end
  local declarations, step =
    lowering.parameters:declare(graph.tape, settings.max_parameter_size - OWN_PARAMETER_BYTES, {
      { declaration = "Index size", value = lowering.parameters:integer(plan.size) },
      { declaration = "Index extent[AXES]", value = "{" .. table.concat(extents, ", ") .. "}" },
    })
  step.elements = symbols.number(graph.tape, plan.size)
  -- Programs are cached by this text, and some dtypes share a C type, as float16 and uint16 do.
  local names = {}
  for _, each in ipairs(shapes.joined(signature.inputs, signature.arrays)) do
    names[#names + 1] = each.dtype
  end
  signature.source = table.concat({
    ("/* %s */"):format(table.concat(names, " ")),
    ("#define IS_CROSSED %d\n#define HAS_DRAWS %d"):format(self:is_crossed() and 1 or 0, has_draws and 1 or 0),
    ("#define AXES %d\n#define PACK %d\n#define HAS_VECTORS %d"):format(#extents, pack, plan.has_vectors and 1 or 0),
    declarations .. declare_record("Inputs", "in", signature.inputs),
    declare_record("Outputs", "out", loader.arrays(signature, "output")),
    '#include "common/cursor.cl"\n#include "common/arithmetic.cl"',
    table.concat(self.functions, "\n"),
    functions,
  }, "\n")
  return { buffers = lowering.parameters.buffers, step = step }, setmetatable(signature, WEAK_KEYS)
end

return loader
