--- Makes host memory and device buffers.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"
local transfer = require "lunacl.runtime.transfer"

local check, fail = options.check, options.fail
local buffer = {}

--- Makes typed host memory. Pinned memory moves faster to and from a GPU.
---@param dtype string
---@param contents integer|table|string a count, a list or bytes
---@param given? lunacl.HostOptions
---@return lunacl.Host
function buffer.host(dtype, contents, given)
  local opts = options.read("host", given, { pinned = "boolean", queue = "queue" })
  dtype = check("host", "dtype", dtype, "dtype")
  if not opts.pinned then return core.host(dtype, contents) end
  local values <close> = type(contents) ~= "number" and core.host(dtype, contents) or nil
  local count = values and #values or check("host", "the count", contents, "count")
  if count == 0 then return core.host(dtype, 0) end
  return core.pinned(opts.queue or device.current(), dtype, count, values)
end

--- Makes a device buffer, from a size in bytes or from data to copy. With `share`, it uses the host's memory itself.
---@param contents integer|string|lunacl.Host
---@param given? lunacl.BufferOptions
---@return lunacl.Buffer
function buffer.buffer(contents, given)
  local opts = options.read("buffer", given, { access = transfer.ACCESSES, share = "boolean", queue = "queue" })
  local queue, access = opts.queue or device.current(), opts.access or "read_write"
  if opts.share and #check("buffer", "the memory to share", contents, "host") > 0 then
    return core.shared_buffer(queue, opts.queue ~= nil, contents, access)
  end
  local host = type(contents) ~= "number" and transfer.as_host("buffer", contents)
  local size = host and transfer.bytes_of(host) or check("buffer", "the size", contents, "count")
  local made = core.buffer(queue, opts.queue ~= nil, size, access)
  if host then transfer.write(made, host):release() end
  return made
end

--- Makes a buffer in shared virtual memory. Its `.pointer` is its address on the host and in kernels.
---@param size integer
---@param given? lunacl.SvmOptions
---@return lunacl.Buffer
function buffer.svm(size, given)
  local opts = options.read("svm", given, { fine = "boolean", queue = "queue" })
  size = check("svm", "the size", size, "count")
  local queue = opts.queue or device.current()
  local capability = opts.fine and "fine_grain_buffer" or "coarse_grain_buffer"
  if not table.concat(queue.device.svm_capabilities or {}, " "):find(capability) then
    fail(
      "svm: '%s' has no %sshared virtual memory, which needs OpenCL 2.0 and a device with it",
      queue.device.name,
      opts.fine and "fine-grained " or ""
    )
  end
  return core.svm(queue, opts.queue ~= nil, size, opts.fine)
end

--- Makes a sub-buffer, which shares some of this buffer's bytes. The offset needs no alignment.
---@param self lunacl.Buffer
---@param offset integer
---@param size? integer by default, up to the end
---@return lunacl.Buffer
function buffer.sub(self, offset, size)
  return transfer.sub_buffer(
    "sub",
    self,
    check("sub", "the offset", offset, "count"),
    size ~= nil and check("sub", "the size", size, "count") or nil
  )
end

local MAP_OPTIONS =
  { offset = "count", size = "count", dtype = "dtype", access = transfer.ACCESSES, wait = "any", queue = "queue" }

--- Maps the buffer as host memory. Releasing that memory unmaps it.
---@param self lunacl.Buffer
---@param given? lunacl.MapOptions
---@return lunacl.Host
function buffer.map(self, given)
  local opts = options.read("map", given, MAP_OPTIONS)
  local part <close>, dtype = transfer.sub_buffer("map", self, opts.offset, opts.size), opts.dtype or "uint8"
  if part.size % dtypes.facts(dtype).size ~= 0 then
    fail("map: %d bytes are not a whole number of %s elements", part.size, dtype)
  end
  return core.map_buffer(opts.queue or self.queue, opts.wait, part, dtype, opts.access ~= "read_only")
end

--- Moves the bytes to a queue's device ahead of their use.
---@param self lunacl.Buffer
---@param queue? lunacl.Queue|lunacl.WaitOptions
---@param given? lunacl.WaitOptions
---@return lunacl.Event
function buffer.migrate(self, queue, given)
  check("migrate", "the buffer", self, "buffer")
  if type(queue) == "table" and given == nil then return buffer.migrate(self, nil, queue) end
  local target = queue == nil and self.queue or queue --[[@as lunacl.Queue]]
  return core.migrate(target, options.read("migrate", given, { wait = "any" }).wait, self)
end

return buffer
