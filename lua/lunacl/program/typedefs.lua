--- Finds which scalar or vector a parameter's typedef, enum or macro stands for. No driver reports that, so its
--- compiler is asked: the program is built again with a kernel whose required work-group size is the answer.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"

local typedefs = {}

--- Builds the program's source with a text after it.
---@alias lunacl.Rebuild fun(text: string): lunacl.Program

--- An answer is a place in each of these lists.
local SCALARS = { "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double", "half" }
local LANES = { "", "2", "3", "4", "8", "16" }

local EXTENSIONS = { double = "cl_khr_fp64", half = "cl_khr_fp16" }

--- Writes an enum for each type and scalar, whose value is the place in LANES, or else 0.
---@param scalar string
---@param count integer of types
---@return string
local function comparisons(scalar, count)
  -- The program may have a macro of the same name, as in `#define float double`.
  local lines = { "#undef " .. scalar }
  for index, lanes in ipairs(LANES) do
    local attribute = lanes ~= "" and (" __attribute__((ext_vector_type(%s)))"):format(lanes) or ""
    lines[#lines + 1] = ("typedef %s lunacl_%s_%d%s;"):format(scalar:gsub("^u", "unsigned "), scalar, index, attribute)
  end
  local absent = {}
  for place = 1, count do
    local terms = { scalar == "char" and ("__builtin_types_compatible_p(lunacl_%d, signed char)"):format(place) or "0" }
    for index in ipairs(LANES) do
      terms[index + 1] = ("%d * __builtin_types_compatible_p(lunacl_%d, lunacl_%s_%d)"):format(
        index,
        place,
        scalar,
        index
      )
    end
    lines[#lines + 1] = ("enum { lunacl_%d_%s = %s };"):format(place, scalar, table.concat(terms, " + "))
    absent[place] = ("enum { lunacl_%d_%s };"):format(place, scalar)
  end
  local text, extension = table.concat(lines, "\n"), EXTENSIONS[scalar]
  if not extension then return text end
  local guarded = "#ifdef %s\n#pragma OPENCL EXTENSION %s : enable\n%s\n#else\n%s\n#endif"
  return guarded:format(extension, extension, text, table.concat(absent, "\n"))
end

---@param names string[]
---@return string
local function question(names)
  local lines = { "" }
  for place, name in ipairs(names) do
    lines[#lines + 1] = ("typedef %s lunacl_%d;"):format(name, place)
  end
  for _, scalar in ipairs(SCALARS) do
    lines[#lines + 1] = comparisons(scalar, #names)
  end
  for place in ipairs(names) do
    local scalars, lanes = {}, {}
    for index, scalar in ipairs(SCALARS) do
      lanes[index] = ("lunacl_%d_%s"):format(place, scalar)
      scalars[index] = ("%d * !!%s"):format(index, lanes[index])
    end
    -- No size may be 0. The parameter is there for QUIRK_ARGUMENT_INFO_NEEDS_ARGUMENTS.
    local kernel = "kernel __attribute__((reqd_work_group_size(1 + %s, 1 + %s, 1))) void lunacl_type_%d(int lunacl) {}"
    lines[#lines + 1] = kernel:format(table.concat(scalars, " + "), table.concat(lanes, " + "), place)
  end
  return table.concat(lines, "\n") .. "\n"
end

--- Adds to `answers` the C type of each name. It is false for any other type, and for one that two sources disagree on.
---@param rebuild lunacl.Rebuild
---@param names string[]
---@param answers table<string, string|false>
local function ask(rebuild, names, answers)
  local program <close> = rebuild(question(names))
  for place, name in ipairs(names) do
    local kernel <close> = assert(core.kernel(program, "lunacl_type_" .. place))
    local size = kernel.compile_work_group_size
    local answer = SCALARS[size[1] - 1] and SCALARS[size[1] - 1] .. LANES[size[2] - 1] or false
    answers[name] = (answers[name] == nil or answers[name] == answer) and answer
  end
end

---@param declaration lunacl.Declaration
---@return boolean
local function is_unknown(declaration)
  local name = declaration.type
  if declaration.passing ~= "value" or declaration.is_struct or dtypes.from_ctype(name) then return false end
  return not (core.is_dtype(name) and dtypes.facts(name).category == "struct")
end

--- Sets `actual_type` in each declaration that passes a typedef by value. Returns whether there is any.
---@param by_kernel table<string, lunacl.Declaration[]>
---@param sources lunacl.Rebuild[] a linked program has several
---@return boolean
function typedefs.resolve(by_kernel, sources)
  local unknown, names, is_listed, answers = {}, {}, {}, {}
  for _, list in pairs(by_kernel) do
    for _, declaration in ipairs(list) do
      if is_unknown(declaration) then
        unknown[#unknown + 1], names[#names + 1] =
          declaration, not is_listed[declaration.type] and declaration.type or nil
        is_listed[declaration.type] = true
      end
    end
  end
  table.sort(names)
  for _, rebuild in ipairs(#names > 0 and sources or {}) do
    -- One name that the source's end does not know spoils the question. It then needs `dtype:value`.
    if not pcall(ask, rebuild, names, answers) and #names > 1 then
      for _, name in ipairs(names) do
        pcall(ask, rebuild, { name }, answers)
      end
    end
  end
  for _, declaration in ipairs(unknown) do
    declaration.actual_type = answers[declaration.type] or nil
  end
  return next(answers) ~= nil
end

return typedefs
