--- Waits for events and runs their callbacks. A callback runs inside a wait or poll, never on a driver's thread.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local options = require "lunacl.base.options"

local check = options.check
local events = {}

---@class lunacl.Watcher
---@field event lunacl.Event the user's object
---@field retained lunacl.Event a second reference, in case the user releases theirs
---@field callback fun(event: lunacl.Event)

---@type lunacl.Watcher[]
local waiting = {}

--- This stack holds the watchers whose events are done. If a callback raises, the rest stay for the next poll.
---@type lunacl.Watcher[]
local ready = {}

--- Moves the watchers whose events are done to the bottom of the stack, so that callbacks run oldest first.
local function collect_ready()
  local done, pending, stack = {}, {}, {}
  for _, watcher in ipairs(waiting) do
    table.insert(watcher.retained:done() and done or pending, watcher)
  end
  for index = #done, 1, -1 do
    stack[#stack + 1] = done[index]
  end
  table.move(ready, 1, #ready, #stack + 1, stack)
  waiting, ready = pending, stack
end

--- Runs the callbacks of the events that are done, and returns how many ran.
---@return integer
function events.poll()
  if not (waiting[1] or ready[1]) then return 0 end
  collect_ready()
  local count = 0
  while ready[1] do
    -- Remove the watcher before the call, because its callback may raise or poll again.
    local watcher = table.remove(ready)
    watcher.callback(core.is_released(watcher.event) and watcher.retained or watcher.event)
    count = count + 1
  end
  return count
end

--- Calls `wait(object)` and then runs the callbacks, even if the wait fails.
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
  for index = 1, #core.check_list(list) do
    wait_and_poll(core.wait, list[index])
  end
end

--- Waits for the work of one queue, or of every queue if none is given.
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
  waiting[#waiting + 1] = { event = event, retained = core.share_event(event), callback = callback }
  return event
end

--- Yields the event until it is done. Where it cannot yield, as outside a coroutine, it blocks.
---@param event lunacl.Event
function events.await(event)
  check("await", "the event", event, "event")
  while coroutine and coroutine.isyieldable() and not event:done() do
    coroutine.yield(event)
  end
  events.wait(event)
end

--- Makes a user event in the queue's context.
---@param given? lunacl.QueueOptions
---@return lunacl.Event
function events.user_event(given)
  local queue = options.read("user_event", given, { queue = "queue" }).queue or device.current()
  return core.user_event(queue.context)
end

--- Completes a user event, which lets the work that waits for it start.
---@param event lunacl.Event
function events.complete(event)
  core.end_user_event(event, false)
end

--- Fails a user event, which also fails the work that waits for it.
---@param event lunacl.Event
function events.fail(event)
  core.end_user_event(event, true)
end

--- Waits for the command, and returns the device's clock at each of its stages, in nanoseconds.
---@param event lunacl.Event
---@return {queued: integer, submit: integer, start: integer, end: integer}
function events.times(event)
  core.wait(event)
  local queued, submit, start, finish = core.event_times(event)
  return core.printable { queued = queued, submit = submit, start = start, ["end"] = finish }
end

--- Waits for the command, and returns how long it ran.
---@param event lunacl.Event
---@return number
function events.seconds(event)
  local times = events.times(event)
  return (times["end"] - times.start) / 1e9
end

return events
