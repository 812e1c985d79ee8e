--- The fused loader: OpenCL C that turns a signature's expressions, views and broadcasting into
--- "the inputs at this place". Every primitive reads and writes its arrays through it.
--- kernels/common/cursor.cl states what is defined here.

local dtypes = require "lunacl.base.dtypes"
local operations = require "lunacl.codegen.operations"

local ctype = operations.ctype
local loader = {}

--- Whole accesses, by their size in bytes.
local WORDS = { [2] = "ushort", [4] = "uint", [8] = "uint2", [16] = "uint4" }

--- A list of lines that formats what it is given.
---@return string[] lines
---@return fun(format: string, ...: any) add
local function writer()
  local lines = {}
  return lines, function(format, ...)
    lines[#lines + 1] = format:format(...)
  end
end

---@param stream lunacl.Stream
---@return string
local function qualifier(stream)
  return (stream.role == "output" or stream.role == "whole_output") and "global" or "global const"
end

--- The type of a pointer to a stream's elements.
---@param stream lunacl.Stream
---@return string
function loader.pointer_type(stream)
  return ("%s %s *"):format(qualifier(stream), ctype(stream.dtype))
end

---@param signature lunacl.Signature
---@param stream lunacl.Stream
---@return integer
local function stride_count(signature, stream)
  if stream.access == "w" then return 0 end
  return signature.ndim - ((stream.access == "s" or stream.access == "b") and 0 or 1)
end

--- The kernel's first parameters, in the order in which the core binds them, and their struct.
---@param signature lunacl.Signature
---@return string
local function declare_streams(signature)
  local parameters, parameter = writer()
  local members, member = writer()
  local values, value = writer()
  local extents, buffered = { "0" }, 0
  --- The kernel's expression for the next extent, offset or stride.
  local function next_long(name)
    if not signature.has_layout_buffer then
      parameter("long %s", name)
      return name
    end
    buffered = buffered + 1
    return ("layout[%d]"):format(buffered - 1)
  end
  parameter "long size"
  for axis = 2, signature.ndim do
    extents[axis] = next_long("extent" .. axis)
  end
  member "Index size, extent[AXES];"
  value("size, {%s}", table.concat(extents, ", "))
  for id, stream in ipairs(signature.arrays) do
    if stream.role ~= "index" then
      local in_bytes = stream.access == "b" or stream.access == "w"
      local given = in_bytes and qualifier(stream) .. " uchar *" or loader.pointer_type(stream)
      local kept = stream.access == "w" and loader.pointer_type(stream) or given
      -- What is read is a snapshot, so only two written streams can be one buffer.
      parameter("%s%sdata%d", given, qualifier(stream) == "global" and "" or "restrict ", id)
      member("%sdata%d;", kept, id)
      value("(%s)(data%d + %s)", kept, id, next_long("offset" .. id))
    else
      next_long("offset" .. id)
    end
    for axis = 1, stride_count(signature, stream) do
      member("Index stride%d_%d;", id, axis)
      value("%s", next_long(("stride%d_%d"):format(id, axis)))
    end
  end
  for id, step in ipairs(signature.steps) do
    if step.name == "scalar" then
      parameter("%s scalar%d", ctype(step.dtype), id)
      member("%s scalar%d;", ctype(step.dtype), id)
      value("scalar%d", id)
    end
  end
  if signature.has_layout_buffer then parameter "global const long *restrict layout" end
  return ("typedef struct {\n  %s\n} Args;\n#define PLAN_PARAMETERS %s\n#define ARGS {%s}"):format(
    table.concat(members, "\n  "),
    table.concat(parameters, ", "),
    table.concat(values, ", ")
  )
end

--- A stream's element `k` places after the cursor.
---@param signature lunacl.Signature
---@param stream lunacl.Stream
---@param k string
---@return string
local function element(signature, stream, k)
  local terms, term = writer()
  for axis = 1, signature.ndim - 1 do
    term("c.at[%d] * args->stride%d_%d", axis - 1, stream.id, axis)
  end
  if stride_count(signature, stream) == signature.ndim then
    term("(c.at[AXES - 1] + %s) * args->stride%d_%d", k, stream.id, signature.ndim)
  else
    term(stream.access == "z" and "0" or "c.at[AXES - 1] + %s", k)
  end
  -- Positions always start at 0.
  if stream.role == "index" then return table.concat(terms, " + ") end
  local address = ("args->data%d + (%s)"):format(stream.id, table.concat(terms, " + "))
  return stream.access == "b" and ("*(%s)(%s)"):format(loader.pointer_type(stream), address)
    or ("*(%s)"):format(address)
end

--- The declaration of a stream's pack, and the place in memory that holds it.
---@param signature lunacl.Signature
---@param stream lunacl.Stream
---@return string declaration
---@return string memory
local function pack_of(signature, stream)
  local word = WORDS[dtypes.facts(stream.dtype).size * signature.pack]
  return ("union { %s all; %s each[PACK]; } pack%d;"):format(word, ctype(stream.dtype), stream.id),
    ("*(%s %s *)&%s"):format(qualifier(stream), word, element(signature, stream, "0"))
end

---@param name string
---@param prefix string
---@param items {dtype: string}[]
---@return string
local function declare_record(name, prefix, items)
  local members = { #items == 0 and "char nothing;" or nil }
  for place, item in ipairs(items) do
    members[place] = ("%s %s%d;"):format(ctype(item.dtype), prefix, place)
  end
  return ("typedef struct { %s } %s;"):format(table.concat(members, " "), name)
end

--- Writes the lines that convert a step's operands, and gives its expression.
---@param step lunacl.Step
---@param line fun(format: string, ...: any)
---@return string expression
---@return string? functions
local function compute(step, line)
  local working, result = operations.working_types(step)
  local function convert(value, from, to, name)
    if from == to then return value end
    line("  const %s %s = %s;", ctype(to), name, operations.convert(value, from, to))
    return name
  end
  local operands = {}
  for place, operand in ipairs(step.operands) do
    local name = ("v%d_%d"):format(step.id, place)
    local value = convert("v" .. operand.step.id, operand.step.dtype, operand.dtype, name)
    operands[place] = dtypes.facts(operand.dtype).is_float and convert(value, operand.dtype, working, name .. "w")
      or value
  end
  local expression, needed = operations.apply(step.name, working, operands, result)
  return operations.convert(expression, result, step.dtype), needed
end

--- The function from loaded elements to the inputs, with each step once.
---@param signature lunacl.Signature
---@return string
local function define_evaluate(signature)
  local lines, line = writer()
  local parameters, functions = { "const Args *args" }, {}
  for id, step in ipairs(signature.steps) do
    local expression, needed
    if step.stream then
      parameters[#parameters + 1] = ("%s loaded%d"):format(ctype(step.dtype), id)
      expression = "loaded" .. id .. (step.dtype == "bool" and " != 0" or "")
    elseif step.name == "scalar" then
      expression = "args->scalar" .. id
    else
      expression, needed = compute(step, line)
    end
    if needed and not functions[needed] then
      functions[needed], functions[#functions + 1] = true, needed .. "\n"
    end
    line("  const %s v%d = %s;", ctype(step.dtype), id, expression)
  end
  local results = { #signature.inputs == 0 and "0" or nil }
  for place, step in ipairs(signature.inputs) do
    results[place] = "v" .. step.id
  end
  return ("%sINLINE Inputs evaluate(%s) {\n%s\n  const Inputs in = {%s};\n  return in;\n}"):format(
    table.concat(functions),
    table.concat(parameters, ", "),
    table.concat(lines, "\n"),
    table.concat(results, ", ")
  )
end

---@param signature lunacl.Signature
---@return string
local function define_loads(signature)
  local packs, pack = writer()
  local fetches, fetch = writer()
  local single, packed = { "args" }, { "args" }
  for _, step in ipairs(signature.steps) do
    local stream = step.stream
    if stream then
      single[#single + 1] = element(signature, stream, "k")
      packed[#packed + 1] = stream.access == "a" and ("pack%d.each[k]"):format(stream.id) or single[#single]
      if stream.role ~= "index" and (stream.access == "a" or stream.access == "u") then
        fetch("  fetch_line(&%s);\n", element(signature, stream, "0"))
      end
      if stream.role == "index" and stream.access == "u" and signature.ndim == 1 then
        packed[#packed] = "(ulong)c.at[0] / PACK * PACK | k" -- so a compiler sees which share a random block
      elseif stream.access == "a" then
        local declaration, memory = pack_of(signature, stream)
        pack("  %s\n  pack%d.all = %s;\n", declaration, stream.id, memory)
      end
    end
  end
  return ([[
INLINE Inputs load(const Args *args, Cursor c, Index k) {
  return evaluate(%s);
}
INLINE void load_pack(const Args *args, Cursor c, Inputs *in) {
%s  FOR_UNROLLED (int k = 0; k < PACK; k++) in[k] = evaluate(%s);
}
INLINE void fetch_early(const Args *args, Cursor c) {
%s}]]):format(table.concat(single, ", "), table.concat(packs), table.concat(packed, ", "), table.concat(fetches))
end

---@param signature lunacl.Signature
---@param outputs lunacl.Stream[]
---@return string
local function define_stores(signature, outputs)
  local singles, single = writer()
  local packs, pack = writer()
  for place, stream in ipairs(outputs) do
    local destination = element(signature, stream, "k")
    single("  %s = out.out%d;\n", destination, place)
    if stream.access == "a" then
      local declaration, memory = pack_of(signature, stream)
      pack(
        "  %s\n  FOR_UNROLLED (int k = 0; k < PACK; k++) pack%d.each[k] = out[k].out%d;\n  %s = pack%d.all;\n",
        declaration,
        stream.id,
        place,
        memory,
        stream.id
      )
    else
      pack("  FOR_UNROLLED (int k = 0; k < PACK; k++) %s = out[k].out%d;\n", destination, place)
    end
  end
  return ([[
INLINE void store(const Args *args, Cursor c, Index k, Outputs out) {
%s}
INLINE void store_pack(const Args *args, Cursor c, const Outputs *out) {
%s}]]):format(table.concat(singles), table.concat(packs))
end

---@param signature lunacl.Signature
---@param role string
---@return lunacl.Stream[]
function loader.arrays(signature, role)
  local streams = {}
  for _, stream in ipairs(signature.arrays) do
    if stream.role == role then streams[#streams + 1] = stream end
  end
  return streams
end

---@param signature lunacl.Signature
---@param is_wide boolean whether to index with 64 bits
---@return string
function loader.source(signature, is_wide)
  local outputs = loader.arrays(signature, "output")
  local is_crossed = false
  for _, stream in ipairs(signature.arrays) do
    is_crossed = is_crossed or signature.ndim > 1 and stream.access == "s" and stream.role ~= "index"
  end
  local has_draws = false
  for _, step in ipairs(signature.steps) do
    has_draws = has_draws or step.name:find "^random_" ~= nil
  end
  return table.concat({
    ("#define IS_CROSSED %d\n#define HAS_DRAWS %d"):format(is_crossed and 1 or 0, has_draws and 1 or 0),
    ("#define AXES %d\n#define PACK %d"):format(signature.ndim, signature.pack),
    ("typedef %s Index;"):format(is_wide and "long" or "int"),
    declare_streams(signature),
    declare_record("Inputs", "in", signature.inputs),
    declare_record("Outputs", "out", outputs),
    '#include "common/cursor.cl"',
    '#include "common/arithmetic.cl"',
    define_evaluate(signature),
    define_loads(signature),
    define_stores(signature, outputs),
  }, "\n")
end

return loader
