--- Writes the loader: the OpenCL C that gives an element's inputs, by computing a signature's
--- expressions over its views. Every primitive reads and writes its arrays through it.
--- kernels/common/cursor.cl lists what it defines.

local dtypes = require "lunacl.base.dtypes"
local operations = require "lunacl.codegen.operations"
local parameters = require "lunacl.codegen.parameters"

local ctype = operations.ctype
local loader = {}

--- The type that loads or stores a pack in one access, by the pack's size in bytes.
local WORDS = { [2] = "ushort", [4] = "uint", [8] = "uint2", [16] = "uint4" }

--- Gives a list of lines, and a function that formats a line and appends it.
---@return string[] lines
---@return fun(format: string, ...: any) add
local function writer()
  local lines = {}
  return lines, function(format, ...)
    lines[#lines + 1] = format:format(...)
  end
end

---@param array lunacl.PlanArray
---@return boolean
local function is_written(array)
  return array.role == "output" or array.role == "whole_output"
end

---@param array lunacl.PlanArray
---@return string
local function qualifier(array)
  return is_written(array) and "global" or "global const"
end

--- The type of a pointer to an array's elements.
---@param array lunacl.PlanArray
---@return string
function loader.pointer_type(array)
  return ("%s %s *"):format(qualifier(array), ctype(array.dtype))
end

--- The pointer types of an array's data: as the kernel's parameter, and as the member of Args.
--- They differ for a whole array, whose offset is counted in bytes.
---@param array lunacl.PlanArray
---@return string parameter
---@return string member
local function data_types(array)
  local of_elements, of_bytes = loader.pointer_type(array), qualifier(array) .. " uchar *"
  if array.stride_kind == "bytes" then return of_bytes, of_bytes end
  return array.stride_kind == "none" and of_bytes or of_elements, of_elements
end

---@param signature lunacl.Signature
---@param parameter lunacl.PlanParameter
---@return string
local function declare_parameter(signature, parameter)
  if parameter.value == "layout_buffer" then return "global const long *restrict " .. parameter.name end
  if parameter.value ~= "data" then return ("%s %s"):format(ctype(parameter.dtype or "int64"), parameter.name) end
  local array = signature.arrays[parameter.index]
  -- An array that is read is a snapshot, so only two written arrays can share a buffer.
  return ("%s%s%s"):format(data_types(array), is_written(array) and "" or "restrict ", parameter.name)
end

--- Defines PLAN_PARAMETERS, the struct Args that holds their values, and its initializer ARGS.
---@param signature lunacl.Signature
---@param list lunacl.PlanParameter[]
---@return string
local function declare_args(signature, list)
  local declarations, value_of, buffered = {}, {}, 0
  for _, parameter in ipairs(list) do
    if parameter.is_buffered then
      value_of[parameter.name], buffered = ("layout[%d]"):format(buffered), buffered + 1
    else
      value_of[parameter.name] = parameter.name
      declarations[#declarations + 1] = declare_parameter(signature, parameter)
    end
  end

  local members, member = writer()
  local values, value = writer()
  local extents = { "0" }
  for _, parameter in ipairs(list) do
    local name = parameter.name
    if parameter.value == "extent" then
      extents[parameter.axis] = value_of[name]
    elseif parameter.value == "data" then
      local _, pointer = data_types(signature.arrays[parameter.index])
      member("%s%s;", pointer, name)
      value(", (%s)(%s + %s)", pointer, name, value_of["offset" .. parameter.index])
    elseif parameter.value == "stride" or parameter.value == "scalar" then
      member("%s %s;", parameter.dtype and ctype(parameter.dtype) or "Index", name)
      value(", %s", value_of[name])
    end
  end
  return ([[
typedef struct {
  Index size, extent[AXES];
  %s
} Args;
#define PLAN_PARAMETERS %s
#define ARGS {size, {%s}%s}]]):format(
    table.concat(members, "\n  "),
    table.concat(declarations, ", "),
    table.concat(extents, ", "),
    table.concat(values)
  )
end

--- An array's element `k` places after the cursor.
---@param signature lunacl.Signature
---@param array lunacl.PlanArray
---@param k string
---@return string
local function element(signature, array, k)
  local terms, term = writer()
  for axis = 1, signature.ndim - 1 do
    term("c.at[%d] * args->stride%d_%d", axis - 1, array.id, axis)
  end
  if parameters.stride_count(signature, array) == signature.ndim then
    term("(c.at[AXES - 1] + %s) * args->stride%d_%d", k, array.id, signature.ndim)
  else
    term(array.stride_kind == "zero" and "0" or "c.at[AXES - 1] + %s", k)
  end
  -- An index array has no memory, and its offset is always 0.
  if array.role == "index" then return table.concat(terms, " + ") end
  local address = ("args->data%d + (%s)"):format(array.id, table.concat(terms, " + "))
  return array.stride_kind == "bytes" and ("*(%s)(%s)"):format(loader.pointer_type(array), address)
    or ("*(%s)"):format(address)
end

--- The declaration of an array's pack, and the place in memory that holds it.
---@param signature lunacl.Signature
---@param array lunacl.PlanArray
---@return string declaration
---@return string memory
local function pack_of(signature, array)
  local word = WORDS[dtypes.facts(array.dtype).size * signature.pack]
  return ("union { %s all; %s each[PACK]; } pack%d;"):format(word, ctype(array.dtype), array.id),
    ("*(%s %s *)&%s"):format(qualifier(array), word, element(signature, array, "0"))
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

--- Defines `evaluate`, which computes the inputs from the loaded elements, and each step only once.
---@param signature lunacl.Signature
---@return string
local function define_evaluate(signature)
  local lines, line = writer()
  local declarations, functions = { "const Args *args" }, {}
  for id, step in ipairs(signature.steps) do
    local expression, needed
    if step.array then
      declarations[#declarations + 1] = ("%s loaded%d"):format(ctype(step.dtype), id)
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
    table.concat(declarations, ", "),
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
    local array = step.array
    if array then
      single[#single + 1] = element(signature, array, "k")
      packed[#packed + 1] = array.stride_kind == "aligned" and ("pack%d.each[k]"):format(array.id) or single[#single]
      if array.role ~= "index" and (array.stride_kind == "aligned" or array.stride_kind == "unit") then
        fetch("  fetch_line(&%s);\n", element(signature, array, "0"))
      end
      if array.role == "index" and array.stride_kind == "unit" and signature.ndim == 1 then
        -- Written this way, the compiler sees that a pack's positions share one block of random bits.
        packed[#packed] = "(ulong)c.at[0] / PACK * PACK | k"
      elseif array.stride_kind == "aligned" then
        local declaration, memory = pack_of(signature, array)
        pack("  %s\n  pack%d.all = %s;\n", declaration, array.id, memory)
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
---@param outputs lunacl.PlanArray[]
---@return string
local function define_stores(signature, outputs)
  local singles, single = writer()
  local packs, pack = writer()
  for place, array in ipairs(outputs) do
    local destination = element(signature, array, "k")
    single("  %s = out.out%d;\n", destination, place)
    if array.stride_kind == "aligned" then
      local declaration, memory = pack_of(signature, array)
      pack(
        "  %s\n  FOR_UNROLLED (int k = 0; k < PACK; k++) pack%d.each[k] = out[k].out%d;\n  %s = pack%d.all;\n",
        declaration,
        array.id,
        place,
        memory,
        array.id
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
---@param role lunacl.Role
---@return lunacl.PlanArray[]
function loader.arrays(signature, role)
  local arrays = {}
  for _, array in ipairs(signature.arrays) do
    if array.role == role then arrays[#arrays + 1] = array end
  end
  return arrays
end

---@param signature lunacl.Signature
---@param plan_parameters lunacl.PlanParameter[]
---@param is_wide boolean whether to index with 64 bits
---@return string
function loader.source(signature, plan_parameters, is_wide)
  local outputs = loader.arrays(signature, "output")
  local is_crossed = false
  for _, array in ipairs(signature.arrays) do
    is_crossed = is_crossed or signature.ndim > 1 and array.stride_kind == "elements" and array.role ~= "index"
  end
  local has_draws = false
  for _, step in ipairs(signature.steps) do
    has_draws = has_draws or step.name:find "^random_" ~= nil
  end
  return table.concat({
    ("#define IS_CROSSED %d\n#define HAS_DRAWS %d"):format(is_crossed and 1 or 0, has_draws and 1 or 0),
    ("#define AXES %d\n#define PACK %d"):format(signature.ndim, signature.pack),
    ("typedef %s Index;"):format(is_wide and "long" or "int"),
    declare_args(signature, plan_parameters),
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
