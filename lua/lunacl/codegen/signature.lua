--- Parses the signature that the core makes for a launch. src/graph/plan.h gives its grammar.

local signature = {}

--- How an array's elements lie along the innermost axis; see StrideKind in src/graph/plan.h.
---@alias lunacl.StrideKind "aligned"|"unit"|"zero"|"elements"|"bytes"|"none"

--- An array of the role "index" has no memory: each element is its own position.
---@alias lunacl.Role "input"|"output"|"whole_input"|"whole_output"|"index"

---@class lunacl.PlanArray
---@field id integer
---@field role lunacl.Role
---@field dtype string
---@field stride_kind lunacl.StrideKind

--- One value of an element: a load, a scalar, or an operation on earlier steps.
---@class lunacl.Step
---@field id integer
---@field name string "load", "scalar", or the operation's
---@field dtype string
---@field array? lunacl.PlanArray the one that a load reads
---@field operands {step: lunacl.Step, dtype: string}[]

---@class lunacl.Signature
---@field ndim integer
---@field pack integer the elements in one vector access
---@field is_wide boolean whether indices need 64 bits
---@field arrays lunacl.PlanArray[]
---@field steps lunacl.Step[]
---@field inputs lunacl.Step[]

---@param text string
---@return any[]
local function words_of(text)
  local words = {}
  for word in text:gmatch "%S+" do
    words[#words + 1] = word:find "^%d+$" and math.tointeger(word) or word
  end
  return words
end

---@param text string
---@return lunacl.Signature
function signature.parse(text)
  local header, arrays, steps, inputs = text:match "^(.-)|(.-)|(.-)|(.*)$"
  local ndim, pack, index = table.unpack(words_of(header))
  local parsed = { ndim = ndim, pack = pack, is_wide = index == "long", arrays = {}, steps = {}, inputs = {} }
  for entry in arrays:gmatch "[^,]+" do
    local role, dtype, stride_kind = table.unpack(words_of(entry))
    table.insert(parsed.arrays, { id = #parsed.arrays + 1, role = role, dtype = dtype, stride_kind = stride_kind })
  end
  for entry in steps:gmatch "[^,]+" do
    local words = words_of(entry)
    local step = { id = #parsed.steps + 1, name = words[1], dtype = words[2], operands = {} }
    if step.name == "load" then
      step.array = parsed.arrays[words[3]]
    else
      for place = 3, #words, 2 do
        table.insert(step.operands, { step = parsed.steps[words[place]], dtype = words[place + 1] })
      end
    end
    parsed.steps[step.id] = step
  end
  for place, id in ipairs(words_of(inputs)) do
    parsed.inputs[place] = parsed.steps[id]
  end
  return parsed
end

return signature
