--- Parses the signature that the core makes for a launch: its structure, types and layout classes.
---
--- "<axes> <pack> <int or long> [buffer]|<streams>|<steps>|<inputs>", with commas between streams and steps:
--- a stream is "<role> <dtype> <access>", and a step "load <dtype> <stream>", "scalar <dtype>" or
--- "<operation> <dtype>" followed by "<step> <dtype>" for each operand. Numbers count from 1.

local signature = {}

--- Along the last axis: "a" unit stride and aligned to the pack, "u" unit stride, "z" stride 0,
--- "s" any stride, "b" strides in bytes. "w" is a whole array, indexed by hand.
---@alias lunacl.Access "a"|"u"|"z"|"s"|"b"|"w"

---@class lunacl.Stream
---@field id integer
---@field role "input"|"output"|"whole_input"|"whole_output"|"index"
---@field dtype string
---@field access lunacl.Access

---@class lunacl.Step
---@field id integer
---@field name string
---@field dtype string
---@field stream? lunacl.Stream
---@field operands {step: lunacl.Step, dtype: string}[]

---@class lunacl.Signature
---@field ndim integer
---@field pack integer elements in one 16-byte access
---@field is_wide boolean whether indices need 64 bits
---@field has_layout_buffer boolean whether extents, offsets and strides are too many to be arguments
---@field streams lunacl.Stream[]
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
  local header, streams, steps, inputs = text:match "^(.-)|(.-)|(.-)|(.*)$"
  local ndim, pack, index, layout = table.unpack(words_of(header))
  local parsed = { ndim = ndim, pack = pack, is_wide = index == "long", arrays = {}, steps = {}, inputs = {} }
  parsed.has_layout_buffer = layout == "buffer"
  for entry in streams:gmatch "[^,]+" do
    local role, dtype, access = table.unpack(words_of(entry))
    table.insert(parsed.arrays, { id = #parsed.arrays + 1, role = role, dtype = dtype, access = access })
  end
  for entry in steps:gmatch "[^,]+" do
    local words = words_of(entry)
    local step = { id = #parsed.steps + 1, name = words[1], dtype = words[2], operands = {} }
    if step.name == "load" then
      step.stream = parsed.arrays[words[3]]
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
