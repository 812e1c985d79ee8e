--- Waiting, and callbacks. A callback runs inside a wait or poll, so never on a driver's thread.

local core = require "lunacl.core"
local device = require "lunacl.device"
local options = require "lunacl.options"

local check = options.check
local events = {}

--- `own` keeps the event, in case the user releases theirs.
---@type {event: lunacl.Event, own: lunacl.Event, callback: function}[]
local waiting = {}

--- Runs the callbacks of the events that are done, and gives their number.
---@return integer
function events.poll()
  local count, place = 0, 1
  while waiting[place] do
    if waiting[place].own:done() then
      -- Taken off first, since it may raise, wait or add others.
      local entry = table.remove(waiting, place)
      entry.callback(core.is_released(entry.event) and entry.own or entry.event)
      count, place = count + 1, 1
    else
      place = place + 1
    end
  end
  return count
end

--- Callbacks also run after a wait that fails.
---@param wait function
---@param object any
local function wait_and_poll(wait, object)
  if not waiting[1] then return wait(object) end
  local has_worked, problem = pcall(wait, object)
  events.poll()
  if not has_worked then error(problem, 0) end
end

--- Waits for an event or a list of them.
---@param list lunacl.Event|lunacl.Event[]
function events.wait(list)
  for _, event in ipairs(type(list) == "table" and core.check_list(list) or { list == nil or list }) do
    wait_and_poll(core.wait, event)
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
