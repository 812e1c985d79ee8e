--- `cl.kernel` makes a Lua function into something that is launched like any kernel. It is compiled
--- at launch, once for each combination of argument types.

local build = require "lunacl.program.build"
local compiler = require "lunacl.compiler"
local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local emit = require "lunacl.compiler.emit"
local environment = require "lunacl.compiler.environment"
local kernel_cache = require "lunacl.launch.kernel_cache"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"
local private = require "lunacl.base.private"
local source = require "lunacl.codegen.source"

local check, fail = options.check, options.fail
local kernel = {}

local OPTIONS = { float = { "float32", "float64" }, name = "text", queue = "queue" }
local WEAK_KEYS = { __mode = "k" }

---@class lunacl.KernelState
---@field name string
---@field opts table
---@field count integer how many parameters it has
---@field roots any[] the function, then the arguments that are set
---@field is_set boolean[]
---@field built table<table, table<lunacl.Unit, table<string, table>>> by device cache, then unit, then target

---@class lunacl.LuaKernel
---@overload fun(range: any, ...): lunacl.Event
local LuaKernel = {}

local states = private.states "kernel"

---@param state lunacl.KernelState
---@param unit lunacl.Unit
---@param target lunacl.Target
---@param queue lunacl.Queue
---@return {kernel: lunacl.Kernel, layout: lunacl.Environment}
local function build_kernel(state, unit, target, queue)
  local functions, layout = compiler.source(unit, target, queue)
  local parameters = {}
  for index, parameter in ipairs(layout.parameters) do
    local ctype = parameter.is_whole and environment.pointer(parameter.dtype, parameter.is_written)
    parameters[index] = (ctype or dtypes.facts(parameter.dtype).ctype .. " ") .. parameter.name
  end
  local entry = "lua_" .. state.name:gsub("[^%w_]", "_"):sub(1, 40)
  local text = ("%s%skernel void %s(%s) {\n%s%s\n}\n"):format(
    source.file "common/extensions.cl",
    functions,
    entry,
    table.concat(parameters, ", "),
    layout.prologue,
    (emit.call(unit.entry, unit.arguments))
  )
  local program <close> = build.program {
    queue = queue,
    pieces = { { text = text } },
    name = ("'%s'"):format(state.name),
    flags = kernel_cache.flags(queue.device),
    is_generated = true,
  }
  core.attachments(program).source = text
  return { kernel = kernels.kernel(program, entry), layout = layout }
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
  state.is_set[index] = true
  return self
end

---@param self lunacl.LuaKernel
---@param ... any
---@return lunacl.LuaKernel
function LuaKernel.set_args(self, ...)
  local state, arguments = states:of(self), table.pack(...)
  if arguments.n ~= state.count then
    fail(
      "kernel '%s' takes %d argument%s, got %d",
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
    if capture.rows and dtypes.facts(capture.dtype).is_float then return "float32" end
  end
  return dtypes.widest_float(queue.device)
end

---@param self lunacl.LuaKernel
---@param range any
---@return lunacl.Event
function LuaKernel.enqueue(self, range)
  local state = states:of(self)
  for index = 1, state.count do
    if not state.is_set[index] then fail("kernel '%s', argument %d: it was never set", state.name, index) end
  end
  local unit, values = compiler.unit(state.name, state.roots)
  local queue = options.read(state.name, type(range) == "table" and { queue = range.queue } or nil, OPTIONS).queue
  queue = queue or compiler.captured_queue(unit, values) or state.opts.queue or device.current()
  for _, capture in ipairs(unit.captures) do
    if capture.rows then core.check_use(values[capture.id], queue, capture.is_written) end
  end
  local target = compiler.target(float_dtype(state, unit, queue), queue)
  local cache = core.device_cache(queue)
  state.built[cache] = state.built[cache] or setmetatable({}, WEAK_KEYS)
  local built = state.built[cache][unit] or {}
  state.built[cache][unit], built[target.key] = built, built[target.key] or build_kernel(state, unit, target, queue)
  local arguments = {}
  environment.append_arguments(built[target.key].layout, values, queue, arguments)
  return built[target.key].kernel(range, table.unpack(arguments))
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

local metatable = {
  __name = "lunacl.kernel written in Lua",
  __metatable = "lunacl.kernel",
  __index = LuaKernel,
  __close = LuaKernel.release,
  __call = function(self, range, ...)
    return LuaKernel.set_args(self, ...):enqueue(range)
  end,
}

--- Makes a kernel of a Lua function, in which `cl.id` gives the work-item's index.
---@param fn function
---@param given? {float: "float32"|"float64"?, name: string?, queue: lunacl.Queue?}
---@return lunacl.LuaKernel
function kernel.kernel(fn, given)
  local opts = options.read("kernel", given, OPTIONS)
  fn = compiler.check_function("kernel", fn, math.maxinteger)
  compiler.check_statements(opts.name or "kernel", fn)
  return states:new(metatable, {
    name = opts.name or "kernel",
    opts = opts,
    count = core.arity(fn) or 0,
    roots = { fn },
    is_set = {},
    built = {},
  })
end

return kernel
