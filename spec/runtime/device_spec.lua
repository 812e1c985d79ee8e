local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

describe("loading", function()
  it("sets no global and opens no OpenCL library", function()
    local output = support.script [[
      print(rawget(_G, "cl"), rawget(_G, "lunacl"), (io.open("/proc/self/maps"):read("a"):find "libOpenCL"))]]
    assert.equal("nil\tnil\tnil\n", output)
  end)

  local path = support.scratch()

  it("says what to install when the loader or every driver is missing", function()
    local code = "print(cl.available()); cl.zeros(1)"
    local output, status = support.script(code, { LUNACL_LIBRARY = path "absent.so" })
    assert.matches("^false\t.*absent%.so.*%(command line%):1: .*install", output)
    assert.equal(1, status)
    output, status = support.script(code, { OCL_ICD_VENDORS = path "" })
    assert.matches(
      "^false\t.*%(command line%):1: no OpenCL device.*" .. (support.is_windows and "Intel" or "pocl"),
      output
    )
    assert.equal(1, status)
  end)
end)

describe("devices", function()
  local device = cl.current().device

  it("are selected by type, name or index", function()
    assert.is_true(cl.available())
    assert.equal(device.type, cl.device(device.type).type)
    assert.equal(device.name, cl.device(device.name:upper()).name)
    assert.equal(cl.devices()[1], cl.device(1))
    same({}, cl.devices "no such thing")
    fails(function() cl.context {} end, "empty")
    fails(function() cl.device "no such thing" end, "no such thing", device.name)
    assert.matches("LUNACL_DEVICE", (support.script("cl.current()", { LUNACL_DEVICE = "no such thing" })))
  end)

  it("share a context between their queues", function()
    assert.equal(cl.current().device.platform, cl.current().context.properties.platform)
    local queue = cl.queue(device)
    assert.equal(cl.current().context, queue.context)
    same({ 3 }, cl.array({ 1 }, { queue = queue }) + cl.array { 2 })
  end)

  local can_split = device.max_compute_units > 1 and table.concat(device.partition_properties or {}):find "equally"
  support.it_if(can_split, "sub-devices")("split into sub-devices that share a context", function()
    local parts = device:partition { equally = device.max_compute_units // 2 }
    same({ device.max_compute_units // 2, true }, { parts[2].max_compute_units, parts[2].parent_device == device })
    local context = cl.context { parts[1], parts[2] }
    local first, second = cl.queue(context), cl.queue(context, { device = parts[2] })
    same({ 3 }, cl.array({ 1 }, { queue = second }) + cl.array({ 2 }, { queue = first }))
    assert.equal(parts[1], cl.queue(context, { device = device.type }).device)
    fails(function() device:partition { counts = { 1, 1 << 20 } } end, "compute units")
  end)

  it("point to :to when contexts are mixed", function()
    local queue = cl.queue(cl.context(device))
    local far = cl.array({ 1 }, { queue = queue })
    fails(function() local _ = far + cl.array { 2 } end, ":to(")
    same({ 3 }, far:to(cl.current()) + cl.array { 2 })
  end)

  it("restore the current queue when a use is closed", function()
    local before, queue = cl.current(), cl.queue(device)
    do
      local _ <close> = cl.use(queue)
      assert.equal(queue, cl.zeros(1).queue)
    end
    assert.equal(before, cl.current())
  end)
end)
