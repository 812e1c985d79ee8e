--- Moves bytes into, out of and between buffers, in a line or a rectangle.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local check, fail = options.check, options.fail
local transfer = {}

---@alias lunacl.AccessMode "read_write"|"read_only"|"write_only"
transfer.ACCESSES = { "read_write", "read_only", "write_only" }

local COMMON = { offset = "count", size = "count", blocking = "boolean", wait = "any", queue = "queue" }
local EXCHANGE_OPTIONS = options.merge(COMMON, { rect = "table" })
local COPY_OPTIONS = options.merge(EXCHANGE_OPTIONS, { source_offset = "count" })

---@param caller string
---@param data any
---@return lunacl.Host
function transfer.as_host(caller, data)
  if type(data) == "string" then return core.host("uint8", data) end
  if core.kind(data) ~= "host" then
    fail("%s: the data must be a string or host memory, got %s", caller, core.describe(data))
  end
  return data
end

---@param host lunacl.Host
---@return integer
function transfer.bytes_of(host)
  return #host * dtypes.facts(host.dtype).size
end

--- A sub-buffer.
---@param caller string
---@param buffer lunacl.Buffer
---@param offset? integer
---@param size? integer by default, the rest
---@return lunacl.Buffer
function transfer.part(caller, buffer, offset, size)
  local room = check(caller, "the buffer", buffer, "buffer").size
  offset = offset or 0
  size = size or math.max(room - offset, 0)
  if offset > room or size > room - offset then
    fail("%s: %d bytes at offset %d do not fit in a buffer of %d bytes", caller, size, offset, room)
  end
  return core.sub_buffer(buffer, offset, size)
end

--- Up to three counts, filled out with `default`.
---@param caller string
---@param what string
---@param given any
---@param default integer
---@return integer[]
function transfer.triple(caller, what, given, default)
  local list = given == nil and {} or check(caller, what, given, "list")
  if #list > 3 or given ~= nil and #list == 0 then fail("%s: %s must be a list of 1 to 3 numbers", caller, what) end
  local triple = {}
  for axis = 1, 3 do
    triple[axis] = list[axis] == nil and default or check(caller, "each of " .. what, list[axis], "count")
  end
  return triple
end

--- One end of a rectangle, as {offset, row pitch, slice pitch}.
---@param caller string
---@param rect table
---@param name string
---@param region integer[]
---@return integer[]
local function side_of(caller, rect, name, region)
  local origin = transfer.triple(caller, name .. "_origin", rect[name .. "_origin"], 0)
  local pitches = transfer.triple(caller, name .. "_pitches", rect[name .. "_pitches"], 0)
  local row = pitches[1] > 0 and pitches[1] or region[1]
  local slice = pitches[2] > 0 and pitches[2] or row * region[2]
  if
    (origin[3] + 0.0 + region[3]) * math.max(slice, (row + 0.0) * region[2]) + (origin[2] + 0.0) * row + origin[1]
    > 2 ^ 62
  then
    fail("%s: the rectangle is too large", caller)
  end
  if row < region[1] or slice < row * region[2] or row > 0 and slice % row ~= 0 then
    fail("%s: %s_pitches must cover the region, and a slice must be whole rows", caller, name)
  end
  return { origin[1] + origin[2] * row + origin[3] * slice, row, slice }
end

--- The region and its two ends: this buffer's, and that called `other`.
---@param caller string
---@param opts table
---@param other string
---@param size integer if no option says otherwise
---@return integer[] region
---@return integer[] own_side
---@return integer[] other_side
local function geometry(caller, opts, other, size)
  if not opts.rect then
    return { opts.size or size, 1, 1 }, { opts.offset or 0, 0, 0 }, { opts.source_offset or 0, 0, 0 }
  end
  if opts.offset or opts.size or opts.source_offset then
    fail("%s: rect takes the place of offsets and size", caller)
  end
  local rect = options.read(caller .. ": rect", opts.rect, {
    region = "table",
    buffer_origin = "table",
    buffer_pitches = "table",
    [other .. "_origin"] = "table",
    [other .. "_pitches"] = "table",
  })
  local region = transfer.triple(caller, "region", check(caller, "the rect's region", rect.region, "table"), 1)
  if region[1] == 0 or region[2] == 0 or region[3] == 0 then return { 0, 1, 1 }, { 0, 0, 0 }, { 0, 0, 0 } end
  return region, side_of(caller, rect, "buffer", region), side_of(caller, rect, other, region)
end

---@param self lunacl.Buffer
---@param data string|lunacl.Host
---@param given? lunacl.TransferOptions
---@return lunacl.Event
function transfer.write(self, data, given)
  check("write", "the buffer", self, "buffer")
  local opts = options.read("write", given, EXCHANGE_OPTIONS)
  local host = transfer.as_host("write", data)
  local _ <close> = type(data) == "string" and host or nil
  local region, own, other = geometry("write", opts, "host", transfer.bytes_of(host))
  return core.exchange(
    opts.queue or self.queue,
    opts.wait,
    region,
    self,
    own,
    host,
    other,
    true,
    opts.blocking ~= false
  )
end

--- Reads into host memory and gives the event, or with no host gives a string.
---@param self lunacl.Buffer
---@param host? lunacl.Host|lunacl.TransferOptions
---@param given? lunacl.TransferOptions
---@return lunacl.Event|string
function transfer.read(self, host, given)
  check("read", "the buffer", self, "buffer")
  if type(host) == "table" and given == nil then
    host, given = nil, host
  end
  local opts = options.read("read", given, EXCHANGE_OPTIONS)
  local queue, size = opts.queue or self.queue, math.max(self.size - (opts.offset or 0), 0)
  if host ~= nil then size = math.min(size, transfer.bytes_of(check("read", "the destination", host, "host"))) end
  local region, own, other = geometry("read", opts, "host", size)
  if host ~= nil then
    return core.exchange(queue, opts.wait, region, self, own, host, other, false, opts.blocking ~= false)
  end

  if opts.blocking == false then fail "read: blocking = false needs host memory to read into" end
  local extent = other[1] + (region[3] - 1) * other[3] + (region[2] - 1) * other[2] + region[1]
  local staging <close> = core.host("uint8", opts.rect and extent or math.min(extent, size))
  core.exchange(queue, opts.wait, region, self, own, staging, other, false, true):release()
  return staging:tobytes()
end

---@param event lunacl.Event
---@param opts table
---@return lunacl.Event
local function ended(event, opts)
  if opts.blocking then core.wait(event) end
  return event
end

--- Copies from another buffer, or from elsewhere in this one; the two may overlap.
---@param self lunacl.Buffer
---@param source lunacl.Buffer
---@param given? lunacl.TransferOptions|{source_offset: integer?}
---@return lunacl.Event
function transfer.copy(self, source, given)
  check("copy", "the buffer", self, "buffer")
  check("copy", "the source", source, "buffer")
  local opts = options.read("copy", given, COPY_OPTIONS)
  local queue = opts.queue or self.queue
  local region, to, from = geometry("copy", opts, "source", math.max(source.size - (opts.source_offset or 0), 0))
  local event = core.copy_buffer(queue, opts.wait, region, self, to, source, from)
  if event then return ended(event, opts) end
  local staging <close> = core.buffer(queue, true, region[1] * region[2] * region[3], "read_write")
  local tight = { 0, region[1], region[1] * region[2] }
  core.copy_buffer(queue, opts.wait, region, staging, tight, source, from):release()
  return ended(core.copy_buffer(queue, nil, region, self, to, staging, tight), opts)
end

--- Repeats a pattern: bytes, host memory, `dtype:value(v)`, or one byte as a number.
---@param self lunacl.Buffer
---@param pattern string|lunacl.Host|integer
---@param given? lunacl.TransferOptions
---@return lunacl.Event
function transfer.fill(self, pattern, given)
  local opts = options.read("fill", given, COMMON)
  local part <close> = transfer.part("fill", self, opts.offset, opts.size)
  if type(pattern) == "number" and not dtypes.holds("uint8", pattern) then
    fail("fill: a number is one byte, from 0 to 255; for another type pass cl.dtype(name):value(%s)", pattern)
  end
  local bytes = type(pattern) == "number" and string.char(pattern) or transfer.as_host("fill", pattern):tobytes()
  if #bytes == 0 or part.size % #bytes ~= 0 then
    fail("fill: a pattern of %d bytes does not divide %d bytes", #bytes, part.size)
  end
  local queue = opts.queue or self.queue
  local event = core.fill_buffer(queue, opts.wait, part, bytes)
  if event then return ended(event, opts) end

  -- Where the driver cannot fill, the pattern is written once and then doubled.
  local filled = math.min(#bytes, part.size)
  event = transfer.write(part, bytes, { size = filled, blocking = false, wait = opts.wait, queue = queue })
  while filled < part.size do
    event = transfer.copy(part, part, { offset = filled, size = math.min(filled, part.size - filled), queue = queue })
    filled = 2 * filled
  end
  return ended(event, opts)
end

return transfer
