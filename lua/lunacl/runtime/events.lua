--- Waiting, and callbacks. A callback runs inside a wait or poll, so never on a driver's thread.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local options = require "lunacl.base.options"

local check = options.check
local events = {}

--- `own` keeps the event, in case the user releases theirs.
---@alias lunacl.Watcher {event: lunacl.Event, own: lunacl.Event, callback: function}

---@type lunacl.Watcher[]
local waiting = {}

--- Those whose events are done, the next to run last. They stay here if one before them raises.
---@type lunacl.Watcher[]
local ready = {}

--- Runs the callbacks of the events that are done by now, and gives their number.
---@return integer
function events.poll()
  if not (waiting[1] or ready[1]) then return 0 end
  local done, rest, next_last, count = {}, {}, {}, 0
  for _, watcher in ipairs(waiting) do
    table.insert(watcher.own:done() and done or rest, watcher)
  end
  for place = #done, 1, -1 do
    next_last[#next_last + 1] = done[place]
  end
  waiting, ready = rest, table.move(ready, 1, #ready, #next_last + 1, next_last)
  while ready[1] do
    -- Taken off first, since it may raise or wait.
    local watcher = table.remove(ready)
    watcher.callback(core.is_released(watcher.event) and watcher.own or watcher.event)
    count = count + 1
  end
  return count
end

--- Callbacks also run after a wait that fails.
---@param wait function
---@param object any
local function wait_and_poll(wait, object)
  if not (waiting[1] or ready[1]) then return wait(object) end
  local has_worked, problem = pcall(wait, object)
  if has_worked then return events.poll() end
  local has_polled, raised = pcall(events.poll)
  error(has_polled and problem or ("%s\nand then a callback raised: %s"):format(problem, raised), 0)
end

--- Waits for an event or a list of them.
---@param list lunacl.Event|lunacl.Event[]
function events.wait(list)
  if type(list) ~= "table" then
    wait_and_poll(core.wait, list)
    return
  end
  for place = 1, #core.check_list(list) do
    wait_and_poll(core.wait, list[place])
  end
end

--- Waits for a queue's work, or with no queue for that of all.
---@param queue? lunacl.Queue
function events.finish(queue)
  for _, each in ipairs(queue ~= nil and { queue } or core.queues()) do
    wait_and_poll(core.finish, each)
  end
  events.poll()
end

--- Calls `callback(event)` once, inside a later wait, finish or poll.
---@param event lunacl.Event
---@param callback fun(event: lunacl.Event)
---@return lunacl.Event
function events.on_complete(event, callback)
  check("on_complete", "the callback", callback, "function")
  waiting[#waiting + 1] = { event = event, own = core.share_event(event), callback = callback }
  return event
end

--- Yields the event until it is done; waits where it cannot yield.
---@param event lunacl.Event
function events.await(event)
  check("await", "the event", event, "event")
  while coroutine and coroutine.isyieldable() and not event:done() do
    coroutine.yield(event)
  end
  events.wait(event)
end

---@param given? {queue: lunacl.Queue?}
---@return lunacl.Event
function events.user_event(given)
  return core.user_event((options.read("user_event", given, { queue = "queue" }).queue or device.current()).context)
end

---@param event lunacl.Event
function events.complete(event)
  core.end_user_event(event, false)
end

--- Fails a user event, and so the work that waits for it.
---@param event lunacl.Event
function events.fail(event)
  core.end_user_event(event, true)
end

--- Waits, and gives the device's clock in nanoseconds at each stage.
---@param event lunacl.Event
---@return {queued: integer, submit: integer, start: integer, end: integer}
function events.times(event)
  core.wait(event)
  local queued, submit, start, finish = core.event_times(event)
  return { queued = queued, submit = submit, start = start, ["end"] = finish }
end

--- Waits, and gives how long the command ran.
---@param event lunacl.Event
---@return number
function events.seconds(event)
  local times = events.times(event)
  return (times["end"] - times.start) / 1e9
end

return events
