local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local device = cl.current().device
local program = cl.program [[
  kernel void bump(global uchar *x) { x[get_global_id(0)] += 1; }
  kernel void locate(global ulong *x) { *x = (ulong)x; }]]

describe("buffers", function()
  it("read and write any range", function()
    local buffer, host = cl.buffer "abcdef", cl.host("uint8", 2)
    buffer:write("XYZ", { offset = 1, size = 2 })
    buffer:read(host, { offset = 2, blocking = false })
    same({ "aXYdef", "de", "Yd" }, { buffer:read(), buffer:read { offset = 3, size = 2 }, host:tobytes() })
    assert.equal("", cl.buffer(0):read())
    fails(function() buffer:write("abc", { offset = 4 }) end, "3 bytes at offset 4", "6 bytes")
    fails(function() buffer:read(host, { size = 3 }) end, "host memory of 2")
    fails(function() cl.buffer(1 << 60) end, "largest allocation")
  end)

  it("hold the source of a pending write", function()
    local buffer, user_event = cl.buffer(1 << 16), cl.user_event()
    buffer:write(("xy"):rep(1 << 15), { blocking = false, wait = { user_event } })
    collectgarbage()
    user_event:complete()
    assert.equal(("xy"):rep(1 << 15), buffer:read())
  end)

  it("carry many megabytes whole, from any offset", function()
    local pieces = support.list(2200, function(k) return string.pack("i4", k):rep(2500) .. "odd" end)
    local bytes = table.concat(pieces)
    local buffer <close> = cl.buffer(#bytes + 12)
    buffer:write(bytes, { offset = 5 })
    assert.is_true(bytes == buffer:read { offset = 5, size = #bytes })
    assert.equal(pieces[1500], buffer:read { offset = 5 + 1499 * #pieces[1], size = #pieces[1] })
    assert.is_true(bytes == cl.frombytes(bytes, "uint8"):tobytes())
  end)

  it("have sub-buffers at any offset, nested too", function()
    local buffer = cl.buffer(("a"):rep(1024))
    program.bump(2, buffer:sub(512, 100):sub(1, 2))
    program.bump(1, buffer:sub(512))
    assert.equal("abbba", buffer:read { offset = 511, size = 5 })
    assert.is_true(buffer:sub(3, 4) == buffer:sub(3, 4) and buffer:sub(3, 4) ~= buffer)
    fails(function() buffer:sub(1000, 25) end, "25 bytes at offset 1000")
  end)

  it("fill with any pattern", function()
    local buffer = cl.buffer(12)
    buffer:fill "abc"
    buffer:fill(cl.dtype("uint16"):value(0x5858), { offset = 1, size = 4 })
    buffer:fill(33, { offset = 11 })
    assert.equal("aXXXXcabcab!", buffer:read())
    fails(function() buffer:fill "abcde" end, "5 bytes", "12")
  end)

  it("copy, within themselves too", function()
    local buffer = cl.buffer "abcdef"
    buffer:copy(buffer, { offset = 1, size = 4 })
    buffer:copy(cl.buffer "123", { source_offset = 2 })
    assert.equal("3abcdf", buffer:read())
  end)

  it("move rectangles", function()
    local grid = cl.buffer "............"
    local middle = { region = { 2, 2 }, buffer_origin = { 1, 1 }, buffer_pitches = { 4 } }
    grid:write("abcd", { rect = middle })
    assert.equal(".....ab..cd.", grid:read())
    assert.equal("abcd", grid:read { rect = middle })
    grid:copy(
      grid,
      { rect = { region = { 2, 2 }, buffer_pitches = { 4 }, source_origin = { 1, 1 }, source_pitches = { 4 } } }
    )
    assert.equal("ab..cdb..cd.", grid:read())
    fails(function() grid:read { rect = { region = { 2, 4 }, buffer_pitches = { 4 } } } end, "14 bytes")
    fails(function() grid:read { rect = { region = { 5, 2 }, buffer_pitches = { 4 } } } end, "buffer_pitches")
  end)

  it("map, without changing pending expressions", function()
    local x = cl.array({ 1, 2, 3 }, "int32")
    local before = x + 0
    do
      local mapped <close> = x.buffer:map { dtype = "int32", offset = 4 }
      same({ 2, 3 }, mapped)
      mapped[1] = 20
    end
    same({ { 1, 20, 3 }, { 1, 2, 3 } }, { x:totable(), before:totable() })
    local seen <close> = x.buffer:map { access = "read_only" }
    fails(function() seen[1] = 0 end, "read_only")
  end)

  support.it_if(device.platform.name ~= "Oclgrind", "a driver that lets kernels read what is mapped")(
    "order what touches a mapping with the work on its arrays",
    function()
      for _ = 1, 20 do
        local x = cl.ones(4)
        local mapped = x.buffer:map { dtype = "float32" }
        local next_ones = x + 1
        mapped[1] = 50
        mapped:release()
        same({ 2, 50 }, { next_ones[1], x[1] })
      end
    end
  )

  it("migrate, and move through pinned memory", function()
    local pinned, buffer = cl.host("int16", { 1, 2 }, { pinned = true }), cl.buffer(4)
    buffer:write(pinned, { blocking = false })
    pinned:release()
    buffer:migrate(cl.queue(device)):wait()
    assert.equal(string.pack("i2i2", 1, 2), buffer:read())
  end)

  support.it_if(#(device.svm_capabilities or {}) > 0 and not support.is_wine, "shared virtual memory")(
    "share addresses with kernels",
    function()
      local shared = cl.svm(64)
      program.locate(1, shared:sub(8))
      local mapped <close> = shared:map { dtype = "uint64" }
      assert.equal(tonumber(("%p"):format(shared.pointer)) + 8, mapped[2])
    end
  )

  it("are not reused while another queue still reads them", function()
    local reader, user_event, host = cl.queue(device), cl.user_event(), cl.host("uint8", 4096)
    local buffer = cl.buffer(("o"):rep(4096))
    buffer:read(host, { queue = reader, blocking = false, wait = user_event })
    buffer:release()
    cl.buffer(("n"):rep(4096))
    user_event:complete()
    assert.equal(("o"):rep(4096), host:tobytes())
  end)
end)

describe("handles", function()
  it("wrap into equal objects that outlive the first", function()
    local buffer = cl.buffer(("a"):rep(250))
    local objects = {
      device = device,
      context = cl.context(device),
      queue = cl.queue(device),
      buffer = buffer,
      program = program,
      kernel = program.bump,
      event = cl.current():marker(),
    }
    for kind, object in pairs(objects) do
      assert.is_true(cl.wrap(kind, object.handle) == object, kind)
    end
    local other = cl.wrap("buffer", buffer.handle)
    buffer:release()
    cl.wrap("kernel", program.bump.handle)(1, other):wait()
    assert.equal("ba", other:read { size = 2 })
  end)

  it("of a sub-buffer stay tied to its parent", function()
    local whole = cl.buffer(("a"):rep(4096) .. "bcde")
    local part = whole:sub(4096)
    local wrapped = cl.wrap("buffer", part.handle)
    assert.is_true(wrapped == part and wrapped.handle == part.handle)
    cl.frombuffer(wrapped, "uint8"):set(cl.frombuffer(whole, "uint8")[{ { 4096, 4099 } }])
    program.bump(1, wrapped)
    assert.equal("abbcd", whole:read { offset = 4095 })
  end)

  it("are refused when they are plainly wrong", function()
    local queue = cl.current()
    fails(function() cl.wrap("buffer", queue.handle) end, "queue", "buffer")
    fails(function() cl.wrap("queue", 12) end, "light userdata")
    fails(function() cl.wrap("qeue", queue.handle) end, "'queue'")
  end)
end)
