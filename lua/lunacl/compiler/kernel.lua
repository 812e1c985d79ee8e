--- `cl.kernel`: a Lua function that is launched like any kernel. It is compiled at a launch, for
--- the types of the arguments.

local build = require "lunacl.program.build"
local compiler = require "lunacl.compiler"
local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local emit = require "lunacl.compiler.emit"
local kernel_cache = require "lunacl.launch.kernel_cache"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"
local outside = require "lunacl.compiler.environment"
local private = require "lunacl.base.private"
local source = require "lunacl.codegen.source"

local check, fail = options.check, options.fail
local kernel = {}

local OPTIONS = { float = { "float32", "float64" }, name = "text", queue = "queue" }
local WEAK_KEYS = { __mode = "k" }

---@class lunacl.KernelState
---@field name string
---@field opts table
---@field count integer of its parameters
---@field roots any[] the function, then the arguments that are set
---@field is_set boolean[]
---@field built table<table, table<lunacl.Unit, table<string, table>>> by cache, unit and dialect

---@class lunacl.LuaKernel
---@overload fun(range: any, ...): lunacl.Event
local LuaKernel = {}

local states = private.states "kernel"

---@param state lunacl.KernelState
---@param unit lunacl.Unit
---@param dialect string
---@param queue lunacl.Queue
---@return {kernel: lunacl.Kernel, plan: lunacl.Outside}
local function build_kernel(state, unit, dialect, queue)
  local functions, plan = compiler.source(unit, dialect, queue)
  local parameters = {}
  for place, carrier in ipairs(plan.carriers) do
    local ctype = carrier.is_whole and outside.pointer(carrier.dtype, carrier.is_written)
    parameters[place] = (ctype or dtypes.facts(carrier.dtype).ctype .. " ") .. carrier.name
  end
  local entry = "lua_" .. state.name:gsub("[^%w_]", "_"):sub(1, 40)
  local text = ("%s%skernel void %s(%s) {\n%s%s\n}\n"):format(
    source.file "common/extensions.cl",
    functions,
    entry,
    table.concat(parameters, ", "),
    plan.gathering,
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
  return { kernel = kernels.kernel(program, entry), plan = plan }
end

---@param self lunacl.LuaKernel
---@param place integer from 1
---@param value any
---@return lunacl.LuaKernel
function LuaKernel.set_arg(self, place, value)
  local state = states:of(self)
  place = check(state.name, "the argument's place", place, "integer")
  if place < 1 or place > state.count then
    fail("kernel '%s' has no argument %d: it has %d, counted from 1", state.name, place, state.count)
  end
  -- A view of its own outlives the caller's release of the array.
  state.roots[place + 1] = core.kind(value) == "array" and core.on_queue(value, value.queue) or value
  state.is_set[place] = true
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
  for place = 1, arguments.n do
    LuaKernel.set_arg(self, place, arguments[place])
  end
  return self
end

--- Floats are as wide as Lua's own, unless an argument is an array of narrower ones.
---@param state lunacl.KernelState
---@param unit lunacl.Unit
---@param queue lunacl.Queue
---@return string
local function real_for(state, unit, queue)
  if state.opts.float or unit.has_float64 then return state.opts.float or "float64" end
  for _, link in ipairs(unit.arguments) do
    if link.rows and dtypes.facts(link.dtype).is_float then return "float32" end
  end
  return dtypes.widest_float(queue.device)
end

---@param self lunacl.LuaKernel
---@param range any
---@return lunacl.Event
function LuaKernel.enqueue(self, range)
  local state = states:of(self)
  for place = 1, state.count do
    if not state.is_set[place] then fail("kernel '%s', argument %d: it was never set", state.name, place) end
  end
  local unit, values = compiler.unit(state.name, state.roots)
  local queue = options.read(state.name, type(range) == "table" and { queue = range.queue } or nil, OPTIONS).queue
  for _, link in ipairs(unit.links) do
    queue = queue or link.rows and values[link.id].queue
    if link.rows then core.check_use(values[link.id], queue, link.is_written) end
  end
  queue = queue or state.opts.queue or device.current()
  local dialect = compiler.dialect(real_for(state, unit, queue), queue)
  local cache = core.device_cache(queue)
  state.built[cache] = state.built[cache] or setmetatable({}, WEAK_KEYS)
  local built = state.built[cache][unit] or {}
  state.built[cache][unit], built[dialect] = built, built[dialect] or build_kernel(state, unit, dialect, queue)
  local arguments = {}
  outside.append(built[dialect].plan, values, queue, arguments)
  return built[dialect].kernel(range, table.unpack(arguments))
end

---@param self lunacl.LuaKernel
function LuaKernel.release(self)
  local state = states:release(self)
  for _, by_unit in pairs(state and state.built or {}) do
    for _, by_dialect in pairs(by_unit) do
      for _, built in pairs(by_dialect) do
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

--- Makes a kernel of a Lua function, in which `cl.id` gives the work-item's place.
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
