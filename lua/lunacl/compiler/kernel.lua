--- `cl.kernel` makes a Lua function into something that is launched like any kernel. It is compiled
--- at launch, once for each combination of argument types.

local bounds = require "lunacl.compiler.bounds"
local build = require "lunacl.program.build"
local bytecode = require "lunacl.compiler.bytecode"
local compiler = require "lunacl.compiler"
local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local emit = require "lunacl.compiler.emit"
local environment = require "lunacl.compiler.environment"
local events = require "lunacl.runtime.events"
local infer = require "lunacl.compiler.infer"
local kernel_cache = require "lunacl.launch.kernel_cache"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"
local private = require "lunacl.base.private"
local resuming = require "lunacl.compiler.resuming"
local shapes = require "lunacl.base.shapes"
local source = require "lunacl.codegen.source"
local work_items = require "lunacl.compiler.work_items"

local check, fail = options.check, options.fail
local kernel = {}

local OPTIONS = { float = { "float32", "float64" }, interpret = "boolean", name = "text", queue = "queue" }
local WEAK_KEYS = { __mode = "k" }

---@class lunacl.KernelState
---@field name string
---@field opts table
---@field count integer how many parameters it has
---@field names string[] those of its parameters
---@field given any[] the arguments as they were passed, to tell which are the same
---@field last? table what `build_kernel` gave for the last launch, with its unit, device cache and target
---@field roots any[] the function, then the arguments that are set
---@field is_set boolean[]
---@field built table<table, table<lunacl.Unit, table<string, table>>> by device cache, then unit, then target

local LuaKernel = {}

local states = private.states "kernel"

---@param state lunacl.KernelState
---@param unit lunacl.Unit
---@param target lunacl.Target
---@param queue lunacl.Queue
---@return {kernel: lunacl.Kernel, layout: lunacl.Environment, source: string}
local function build_kernel(state, unit, target, queue)
  local items, most = shapes.size(target.group or {}), queue.device.max_work_group_size
  if items > most then
    fail("kernel '%s': a group has at most %d work-items, got %d (CL_INVALID_WORK_GROUP_SIZE)", state.name, most, items)
  end
  local functions, layout = compiler.source(unit, target, queue)
  local parameters = {}
  for index, parameter in ipairs(layout.parameters) do
    local ctype = parameter.is_whole and environment.pointer(parameter.dtype, parameter.is_written)
    parameters[index] = (ctype or dtypes.facts(parameter.dtype).ctype .. " ") .. parameter.name
  end
  local entry = "lua_" .. state.name:gsub("[^%w_]", "_"):sub(1, 40)
  local body = layout.prologue .. emit.call(unit.entry, unit.arguments)
  local text = ("%s%skernel %svoid %s(%s) {\n%s%s\n}\n"):format(
    source.file "common/extensions.cl",
    functions,
    target.group and not target.resumes and "__attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, GROUP_Z))) " or "",
    entry,
    table.concat(parameters, ", "),
    layout.arrays,
    target.resumes and resuming.turns(body, layout.stops) or body
  )
  local program <close> = build.program {
    queue = queue,
    pieces = { { text = text } },
    name = ("'%s'"):format(state.name),
    flags = kernel_cache.flags(queue.device),
    is_generated = true,
  }
  core.attachments(program).source = text
  return { kernel = kernels.kernel(program, entry), layout = layout, source = text }
end

---@param self lunacl.LuaKernel
---@param index integer from 1
---@param value any
---@return lunacl.LuaKernel
function LuaKernel.set_arg(self, index, value)
  local state = states:of(self)
  index = check(state.name, "the argument's place", index, "integer")
  if index < 1 or index > state.count then
    fail("kernel '%s' has no argument %d: it has %d, counted from 1", state.name, index, state.count)
  end
  -- The kernel keeps its own view, which stays valid if the caller releases the array.
  state.roots[index + 1] = core.kind(value) == "array" and core.on_queue(value, value.queue) or value
  state.is_set[index], state.given[index] = true, value
  return self
end

---@param self lunacl.LuaKernel
---@param ... any
---@return lunacl.LuaKernel
function LuaKernel.set_args(self, ...)
  local state, arguments = states:of(self), table.pack(...)
  if arguments.n ~= state.count then
    fail(
      "kernel '%s' takes %d argument%s besides its range, got %d",
      state.name,
      state.count,
      state.count == 1 and "" or "s",
      arguments.n
    )
  end
  for index = 1, arguments.n do
    LuaKernel.set_arg(self, index, arguments[index])
  end
  return self
end

--- Floats are as wide as Lua's own, unless an argument is an array of narrower floats.
---@param state lunacl.KernelState
---@param unit lunacl.Unit
---@param queue lunacl.Queue
---@return string
local function float_dtype(state, unit, queue)
  if state.opts.float or unit.has_float64 then return state.opts.float or "float64" end
  for _, capture in ipairs(unit.arguments) do
    if capture.memory and dtypes.has_floats(capture.memory.dtype) then return "float32" end
  end
  return dtypes.widest_float(queue.device)
end

--- With no device there are no events, so this stands for one that is complete.
local FINISHED = setmetatable({}, {
  __metatable = "lunacl.event",
  __index = {
    status = "complete",
    wait = function() end,
    release = function() end,
    done = function()
      return true
    end,
  },
})

---@param state lunacl.KernelState
---@param range any
---@return any event
local function interpret(state, range)
  local arguments, first_of = {}, {}
  for index = 1, state.count do
    local given = state.given[index]
    arguments[index] = first_of[given] or state.roots[index + 1]
    if core.kind(given) then first_of[given] = arguments[index] end
  end
  local sizes = core.range(range, state.name)
  if type(range) == "table" and range.wait then events.wait(range.wait) end
  work_items.run(state.name, state.roots[1], sizes, arguments, state.names)
  return device.available() and device.current():marker() or FINISHED
end

--- Whether the arguments have a list and no array.
---@param state lunacl.KernelState
---@return boolean
local function has_only_lists(state)
  local has_list = false
  for index = 2, state.count + 1 do
    local value = state.roots[index]
    if core.kind(value) then return false end
    has_list = has_list or type(value) == "table" and #value > 0
  end
  return has_list
end

---@param self lunacl.LuaKernel
---@param range any
---@return lunacl.Event
function LuaKernel.enqueue(self, range)
  local state = states:of(self)
  for index = 1, state.count do
    if not state.is_set[index] then fail("kernel '%s', argument %d: it was never set", state.name, index) end
  end
  -- A list may also be a few constants for a kernel whose arrays are upvalues, and that compiles.
  if state.opts.interpret or has_only_lists(state) and not pcall(compiler.unit, state.name, state.roots) then
    return interpret(state, range)
  end
  local unit, values = compiler.unit(state.name, state.roots)
  local sizes = core.range(range, state.name)
  local queue = type(range) == "table" and range.queue or compiler.captured_queue(unit, values) or state.opts.queue
  if not (queue or device.available()) then return interpret(state, range) end
  queue = queue or device.current()
  for _, capture in ipairs(unit.captures) do
    if capture.memory then core.check_use(values[capture.id], queue, capture.memory.is_written) end
  end
  local cache, built, arguments = core.device_cache(queue), state.last, {}
  if
    not (built and built.unit == unit and built.cache == cache and compiler.has_target(built.target, values, sizes))
  then
    local launch = { real = float_dtype(state, unit, queue), queue = queue, values = values, range = sizes }
    local target = compiler.target(state.name, unit, launch)
    state.built[cache] = state.built[cache] or setmetatable({}, WEAK_KEYS)
    local by_target = state.built[cache][unit] or {}
    by_target[target.key] = by_target[target.key] or build_kernel(state, unit, target, queue)
    built = options.merge(by_target[target.key], { unit = unit, cache = cache, target = target })
    state.built[cache][unit], state.last = by_target, built
  end
  local report = environment.append_arguments(built.layout, values, queue, arguments)
  local event = built.kernel(built.target.resumes and resuming.range(range, sizes) or range, table.unpack(arguments))
  if report then bounds.check(state.name, report, built.layout.sites, #sizes.global) end
  return event
end

--- Gives its `name`, `num_args` and the names of its `parameters`. After a launch on a device, it also has the
--- OpenCL C as `source`, and what `:info()` gives for that kernel.
---@param self lunacl.LuaKernel
---@return table
function LuaKernel.info(self)
  local state = states:of(self)
  local info = state.last and state.last.kernel:info() or core.printable {}
  info.name, info.num_args, info.source = state.name, state.count, state.last and state.last.source
  info.parameters = core.printable {}
  for index, name in ipairs(state.names) do
    info.parameters[index] = { name = name }
  end
  return info
end

---@param self lunacl.LuaKernel
function LuaKernel.release(self)
  local state = states:release(self)
  for _, by_unit in pairs(state and state.built or {}) do
    for _, by_target in pairs(by_unit) do
      for _, built in pairs(by_target) do
        built.kernel:release()
      end
    end
  end
end

local metatable

--- Makes another kernel of the same function, with the same arguments.
---@param self lunacl.LuaKernel
---@return lunacl.LuaKernel
function LuaKernel.clone(self)
  local state = options.merge(states:of(self), { built = {} })
  state.roots, state.is_set, state.given =
    options.merge(state.roots), options.merge(state.is_set), options.merge(state.given)
  state.last = nil
  return states:new(metatable, state)
end

metatable = {
  __name = "lunacl.kernel written in Lua",
  __metatable = "lunacl.kernel",
  __index = core.check_spelling(LuaKernel, "kernel"),
  __close = LuaKernel.release,
  __call = function(self, range, ...)
    return LuaKernel.enqueue(LuaKernel.set_args(self, ...), range)
  end,
}

--- Makes a kernel of a Lua function, in which `cl.id` gives the work-item's index.
---@param fn function
---@param given? lunacl.KernelOptions
---@return lunacl.LuaKernel
function kernel.kernel(fn, given)
  local opts = options.read("kernel", given, OPTIONS)
  fn = compiler.check_function("kernel", fn, math.maxinteger)
  if not opts.interpret then compiler.check_statements(opts.name or "kernel", fn) end
  local prototype, names = infer.prototype("kernel", fn), {}
  for index = 1, prototype.parameter_count do
    names[index] = bytecode.local_name(prototype, index - 1, 1) or ("argument " .. index)
  end
  return states:new(metatable, {
    name = opts.name or "kernel",
    opts = opts,
    count = #names,
    names = names,
    given = {},
    roots = { fn },
    is_set = {},
    built = {},
  })
end

return kernel
