--- Host memory and device buffers.

local core = require "lunacl.core"
local device = require "lunacl.device"
local options = require "lunacl.options"

local buffer = {}

local BUFFER_OPTIONS = { access = { "read_write", "read_only", "write_only" }, queue = "queue" }
local TRANSFER_OPTIONS = { offset = "count", size = "count", blocking = "boolean", wait = "any", queue = "queue" }

--- Typed host memory.
---@param dtype string
---@param contents integer|table|string a count, a list or bytes
---@param given? table
---@return lunacl.Host
function buffer.host(dtype, contents, given)
  options.read("host", given, {})
  return core.host(options.check("host", "dtype", dtype, "dtype"), contents)
end

---@param caller string
---@param data any
---@return lunacl.Host
local function as_host(caller, data)
  if type(data) == "string" then return core.host("uint8", data) end
  if core.kind(data) ~= "host" then
    options.fail("%s: the data must be a string or host memory, got %s", caller, core.describe(data))
  end
  return data
end

---@param host lunacl.Host
---@return integer
local function bytes_of(host)
  return #host * core.dtype(host.dtype).size
end

--- A device buffer of a size in bytes, or holding a copy of some data.
---@param contents integer|string|lunacl.Host
---@param given? {access: string?, queue: lunacl.Queue?}
---@return lunacl.Buffer
function buffer.buffer(contents, given)
  local opts = options.read("buffer", given, BUFFER_OPTIONS)
  local host = type(contents) ~= "number" and as_host("buffer", contents)
  local size = host and bytes_of(host) or options.check("buffer", "the size", contents, "count")
  local made = core.buffer(opts.queue or device.current(), opts.queue ~= nil, size, opts.access or "read_write")
  if host then buffer.write(made, host) end
  return made
end

---@param self lunacl.Buffer
---@param data string|lunacl.Host
---@param given? lunacl.TransferOptions
---@return lunacl.Event
function buffer.write(self, data, given)
  options.check("write", "the buffer", self, "buffer")
  local opts = options.read("write", given, TRANSFER_OPTIONS)
  local host = as_host("write", data)
  return core.exchange(
    self,
    opts.queue or self.queue,
    true,
    host,
    opts.offset or 0,
    opts.size or bytes_of(host),
    opts.blocking ~= false,
    opts.wait
  )
end

--- Reads into host memory and gives the event, or with no host gives a string.
---@param self lunacl.Buffer
---@param host? lunacl.Host|lunacl.TransferOptions
---@param given? lunacl.TransferOptions
---@return lunacl.Event|string
function buffer.read(self, host, given)
  options.check("read", "the buffer", self, "buffer")
  if type(host) == "table" and given == nil then
    host, given = nil, host
  end
  local opts = options.read("read", given, TRANSFER_OPTIONS)
  local queue, offset = opts.queue or self.queue, opts.offset or 0
  local rest = math.max(self.size - offset, 0)
  if host ~= nil then
    local size = opts.size or math.min(rest, bytes_of(options.check("read", "the destination", host, "host")))
    return core.exchange(self, queue, false, host, offset, size, opts.blocking ~= false, opts.wait)
  end
  if opts.blocking == false then options.fail "read: blocking = false needs host memory to read into" end
  local size = opts.size or rest
  local staging <close> = core.host("uint8", math.min(size, rest))
  core.exchange(self, queue, false, staging, offset, size, true, opts.wait):release()
  return staging:tobytes()
end

return buffer
