--- Makes a call's launches, and hands them to the core to repeat; see src/graph/replay.h.

local core = require "lunacl.core"

local replay = {}

--- Gives false if the device refused a group. A call that `is_repeatable` must return just its
--- outputs and `result`, all of them new.
---@param call lunacl.Call
---@param plan lunacl.Object
---@param signature lunacl.Signature
---@param launches lunacl.Launch[]
---@param result? lunacl.Array one that is among those arguments; any other array there is scratch
---@return boolean
function replay.run(call, plan, signature, launches, result)
  for _, launch in ipairs(launches) do
    if not core.run(plan, launch) then return false end
  end
  -- A loop over ever new shapes would only waste time on this, so it waits for a second call.
  if call.is_repeatable and call.is_repeated then
    local cache = core.device_cache(call.queue)
    cache.cached_calls = cache.cached_calls or setmetatable({}, { __mode = "k" })
    local cached = cache.cached_calls[call.specialization] or core.cached_call(call, result)
    cache.cached_calls[call.specialization], signature[cached] = cached, core.launch_list(launches, result)
  end
  return true
end

return replay
