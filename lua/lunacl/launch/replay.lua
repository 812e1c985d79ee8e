--- Makes a call's launches, and hands them to the core to repeat; see src/graph/replay.h.

local core = require "lunacl.core"

local replay = {}

local MOST_CALLS = 64 -- for each generator on each device

---@param bound lunacl.Call
---@param signature string
---@param launches lunacl.Launch[]
---@param result? lunacl.Array
local function remember(bound, signature, launches, result)
  local cache, key = core.device_cache(bound.queue), bound.definition.key
  local calls = cache[key]
  if not calls or calls.count == MOST_CALLS then
    calls = { count = 0 } --[[@as table]]
    cache[key] = calls
  end
  if not calls[bound.key] then
    calls[bound.key], calls.count = core.cached_call(bound, result), calls.count + 1
  end
  core.add_launches(calls[bound.key], launches, result, signature)
end

--- Gives false if the device refused a group. A call that `is_repeatable` must return just its
--- outputs and `result`, all of them new.
---@param bound lunacl.Call
---@param plan lunacl.Object
---@param signature string
---@param launches lunacl.Launch[]
---@param result? lunacl.Array one that is among those arguments; any other array there is scratch
---@return boolean
function replay.run(bound, plan, signature, launches, result)
  for _, launch in ipairs(launches) do
    if not core.run(plan, launch) then return false end
  end
  if bound.is_repeatable then remember(bound, signature, launches, result) end
  return true
end

--- A generator that calls `run` only where the core has nothing to repeat, and no argument is sharded.
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param kind string of generator
---@param run function
---@return function
function replay.around(definition, rules, kind, run)
  local key, count = definition.key, #definition.inputs
  return function(...)
    local results = { core.replay(key, count, ...) }
    if results[1] then return table.unpack(results) end
    if core.has_sharded(...) then return core.sharding[kind](definition, rules, ...) end
    return run(...)
  end
end

return replay
