--- Reads, writes, copies and fills buffers, by a range of bytes or by a rectangle.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local check, fail = options.check, options.fail
local transfer = {}

transfer.ACCESSES = { "read_write", "read_only", "write_only" }

local COMMON_OPTIONS = { offset = "count", size = "count", blocking = "boolean", wait = "any", queue = "queue" }
local EXCHANGE_OPTIONS = options.merge(COMMON_OPTIONS, { rect = "table" })
local COPY_OPTIONS = options.merge(EXCHANGE_OPTIONS, { source_offset = "count" })

--- Below this many bytes, arithmetic on a rectangle's offsets cannot overflow.
local MAX_RECT_BYTES = 2 ^ 62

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

--- Makes a sub-buffer, and raises if it would not fit.
---@param caller string
---@param buffer lunacl.Buffer
---@param offset? integer
---@param size? integer by default, up to the end
---@return lunacl.Buffer
function transfer.sub_buffer(caller, buffer, offset, size)
  local buffer_size = check(caller, "the buffer", buffer, "buffer").size
  offset = offset or 0
  size = size or math.max(buffer_size - offset, 0)
  if offset > buffer_size or size > buffer_size - offset then
    fail("%s: %d bytes at offset %d do not fit in a buffer of %d bytes", caller, size, offset, buffer_size)
  end
  return core.sub_buffer(buffer, offset, size)
end

--- Checks a list of up to three counts, and pads it to three with `default`.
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

--- Where a region lies on one side of a transfer, in bytes. A flat range needs no pitches.
---@alias lunacl.TransferSide {offset: integer, row_pitch: integer, slice_pitch: integer}

---@param offset? integer
---@return lunacl.TransferSide
local function flat_side(offset)
  return { offset = offset or 0, row_pitch = 0, slice_pitch = 0 }
end

--- Returns where a rectangle lies on one side of a transfer.
---@param caller string
---@param rect table
---@param name "buffer"|"host"|"source" the prefix of that side's options
---@param region integer[]
---@return lunacl.TransferSide
local function side_of(caller, rect, name, region)
  local origin = transfer.triple(caller, name .. "_origin", rect[name .. "_origin"], 0)
  local pitches = transfer.triple(caller, name .. "_pitches", rect[name .. "_pitches"], 0)
  local row = pitches[1] > 0 and pitches[1] or region[1]
  local slice = pitches[2] > 0 and pitches[2] or row * region[2]
  -- These are floats, so that huge values cannot wrap around.
  local slice_count, slice_bytes = origin[3] + 0.0 + region[3], math.max(slice, (row + 0.0) * region[2])
  local end_bound = slice_count * slice_bytes + (origin[2] + 0.0) * row + origin[1]
  if end_bound > MAX_RECT_BYTES then fail("%s: the rectangle is too large", caller) end
  local covers_region = row >= region[1] and slice >= row * region[2]
  local has_whole_rows = row == 0 or slice % row == 0
  if not (covers_region and has_whole_rows) then
    fail("%s: %s_pitches must cover the region, and a slice must be whole rows", caller, name)
  end
  return { offset = origin[1] + origin[2] * row + origin[3] * slice, row_pitch = row, slice_pitch = slice }
end

--- Returns a transfer's region, and where it lies in this buffer and on the other side.
---@param caller string
---@param opts table
---@param other "host"|"source" the prefix of the other side's options
---@param size integer the bytes to move, unless an option gives them
---@return integer[] region
---@return lunacl.TransferSide own_side
---@return lunacl.TransferSide other_side
local function geometry(caller, opts, other, size)
  if not opts.rect then return { opts.size or size, 1, 1 }, flat_side(opts.offset), flat_side(opts.source_offset) end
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
  if region[1] == 0 or region[2] == 0 or region[3] == 0 then return { 0, 1, 1 }, flat_side(), flat_side() end
  return region, side_of(caller, rect, "buffer", region), side_of(caller, rect, other, region)
end

--- Writes a string or host memory into the buffer.
---@param self lunacl.Buffer
---@param data string|lunacl.Host
---@param given? lunacl.TransferOptions
---@return lunacl.Event
function transfer.write(self, data, given)
  check("write", "the buffer", self, "buffer")
  local opts = options.read("write", given, EXCHANGE_OPTIONS)
  local host = transfer.as_host("write", data)
  -- Host memory that was made here from a string is released on return.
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

--- Reads into host memory and returns the event. With no host memory, it returns the bytes as a string.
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
  local extent = other.offset + (region[3] - 1) * other.slice_pitch + (region[2] - 1) * other.row_pitch + region[1]
  local staging <close> = core.host("uint8", opts.rect and extent or math.min(extent, size))
  core.exchange(queue, opts.wait, region, self, own, staging, other, false, true):release()
  return staging:tobytes()
end

---@param event lunacl.Event
---@param opts table
---@return lunacl.Event
local function wait_if_blocking(event, opts)
  if opts.blocking then core.wait(event) end
  return event
end

--- Copies from another buffer, or from elsewhere in this one. The two ranges may overlap.
---@param self lunacl.Buffer
---@param source lunacl.Buffer
---@param given? lunacl.CopyOptions
---@return lunacl.Event
function transfer.copy(self, source, given)
  check("copy", "the buffer", self, "buffer")
  check("copy", "the source", source, "buffer")
  local opts = options.read("copy", given, COPY_OPTIONS)
  local queue = opts.queue or self.queue
  local region, to, from = geometry("copy", opts, "source", math.max(source.size - (opts.source_offset or 0), 0))
  local event = core.copy_buffer(queue, opts.wait, region, self, to, source, from)
  if event then return wait_if_blocking(event, opts) end

  -- The core returns no event if the two may overlap, so copy through a temporary buffer.
  local staging <close> = core.buffer(queue, true, region[1] * region[2] * region[3], "read_write")
  local packed = { offset = 0, row_pitch = region[1], slice_pitch = region[1] * region[2] }
  core.copy_buffer(queue, opts.wait, region, staging, packed, source, from):release()
  return wait_if_blocking(core.copy_buffer(queue, nil, region, self, to, staging, packed), opts)
end

--- Fills the buffer with a repeated pattern: bytes, host memory, `dtype:value(v)`, or one byte as a number.
---@param self lunacl.Buffer
---@param pattern string|lunacl.Host|integer
---@param given? lunacl.FillOptions
---@return lunacl.Event
function transfer.fill(self, pattern, given)
  local opts = options.read("fill", given, COMMON_OPTIONS)
  local part <close> = transfer.sub_buffer("fill", self, opts.offset, opts.size)
  if type(pattern) == "number" and not dtypes.holds("uint8", pattern) then
    fail("fill: a number is one byte, from 0 to 255; for another type pass cl.dtype(name):value(%s)", pattern)
  end
  local bytes = type(pattern) == "number" and string.char(pattern) or transfer.as_host("fill", pattern):tobytes()
  if #bytes == 0 or part.size % #bytes ~= 0 then
    fail("fill: a pattern of %d bytes does not divide %d bytes", #bytes, part.size)
  end
  local queue = opts.queue or self.queue
  local event = core.fill_buffer(queue, opts.wait, part, bytes)
  if event then return wait_if_blocking(event, opts) end

  -- The core returns no event if the driver cannot do this fill, as with QUIRK_FILL_FAULTS_PAST_2_GIB.
  -- So write the pattern once, and double it by copies.
  local filled = math.min(#bytes, part.size)
  event = transfer.write(part, bytes, { size = filled, blocking = false, wait = opts.wait, queue = queue })
  while filled < part.size do
    event = transfer.copy(part, part, { offset = filled, size = math.min(filled, part.size - filled), queue = queue })
    filled = 2 * filled
  end
  return wait_if_blocking(event, opts)
end

return transfer
