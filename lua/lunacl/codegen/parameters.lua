--- The parameters of a generated kernel, in their order. This is the one place that decides it: the
--- loader declares them from these lists, and the core binds them from the same lists.

local core = require "lunacl.core"

local parameters = {}

--- No parameter is larger than a long, and none is aligned to more.
local PARAMETER_BYTES = 8

local IS_LAYOUT = { extent = true, offset = true, stride = true }

--- A parameter whose value comes from the plan.
---@class lunacl.PlanParameter
---@field value "size"|"extent"|"data"|"offset"|"stride"|"scalar"|"layout_buffer"
---@field name string in OpenCL C
---@field index integer which of the plan's arrays or scalars it belongs to, or 0
---@field axis integer of an extent or a stride, or 0
---@field dtype? string of a scalar
---@field is_buffered? boolean whether it is an element of the layout buffer, and no argument

--- How many of an array's strides the kernel is given. It knows an innermost one that is 0 or 1.
---@param signature lunacl.Signature
---@param array lunacl.PlanArray
---@return integer
function parameters.stride_count(signature, array)
  local kind = array.stride_kind
  if kind == "none" then return 0 end
  return (kind == "elements" or kind == "bytes") and signature.ndim or signature.ndim - 1
end

--- The parameters that every kernel for a signature starts with. If they would pass the device's
--- limit, the extents, offsets and strides come in one buffer.
---@param signature lunacl.Signature
---@param most_bytes integer the device's max_parameter_size
---@return lunacl.PlanParameter[]
function parameters.of_plan(signature, most_bytes)
  local list = {}
  local function add(value, name, index, axis, dtype)
    list[#list + 1] = { value = value, name = name, index = index or 0, axis = axis or 0, dtype = dtype }
  end
  add("size", "size")
  for axis = 2, signature.ndim do
    add("extent", "extent" .. axis, nil, axis)
  end
  for id, array in ipairs(signature.arrays) do
    if array.role ~= "index" then
      add("data", "data" .. id, id)
      add("offset", "offset" .. id, id)
    end
    for axis = 1, parameters.stride_count(signature, array) do
      add("stride", ("stride%d_%d"):format(id, axis), id, axis)
    end
  end
  local scalars = 0
  for id, step in ipairs(signature.steps) do
    if step.name == "scalar" then
      scalars = scalars + 1
      add("scalar", "scalar" .. id, scalars, nil, step.dtype)
    end
  end
  if (#list + core.max_own_parameters) * PARAMETER_BYTES <= most_bytes then return list end
  for _, parameter in ipairs(list) do
    parameter.is_buffered = IS_LAYOUT[parameter.value]
  end
  add("layout_buffer", "layout")
  return list
end

--- The names of each kernel's own parameters, which follow PLAN_PARAMETERS in its declaration.
--- Kernels may share some of them through a macro whose name ends in _PARAMETERS.
---@param source string the text of files under kernels/
---@return table<string, string[]> names by the kernel's name
function parameters.of_kernels(source)
  local macros, by_kernel = {}, {}
  for name, body in source:gsub("\\\n", " "):gmatch "#define (%u+_PARAMETERS) ([^\n]*)" do
    macros[name] = body
  end
  macros.PLAN_PARAMETERS = ""
  local function expand(text)
    return (text:gsub("%u+_PARAMETERS", function(name)
      return expand(macros[name])
    end))
  end
  for kernel, declaration in source:gmatch "\nKERNEL ([%w_]+)(%b())" do
    local names = {}
    for name in expand(declaration):gmatch "([%w_]+)%s*[,)]" do
      names[#names + 1] = name
    end
    by_kernel[kernel] = names
  end
  return by_kernel
end

return parameters
