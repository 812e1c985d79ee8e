-- A little work in each area of the library. Each function gives true if its results are right.

local cl = require "lunacl"

local FILL = "kernel void fill(float a, global float *x) { x[get_global_id(0)] = a; }"
local areas = {}

local function area(name, work) areas[#areas + 1] = { name = name, work = work } end

area("devices", function()
  local queue = cl.queue(cl.context(cl.devices()[1]), { profiling = true })
  local event = cl.buffer(4, { queue = queue }):write "abcd"
  return #queue.device.name > 0 and event:seconds() >= 0 and cl.wrap("queue", queue.handle) == queue
end)

area("programs", function()
  local x = cl.zeros(40)
  cl.program(FILL).fill(4, 3, x[{ { 33, 36 } }])
  cl.program_from_binary(cl.program(FILL):binaries()).fill(2, 5, x[{ { 1, 4, 3 } }])
  return x[4] == 5 and x[33] == 3
end)

area("compiling and linking", function()
  local x = cl.zeros(2)
  cl.link({ cl.compile(FILL) }).fill(2, 3, x)
  return x[2] == 3
end)

area("shared virtual memory", function()
  local memory = cl.svm(8)
  cl.program(FILL).fill(2, 3, memory):wait()
  return memory:read() == ("ff"):pack(3, 3)
end)

area("buffers", function()
  local buffer, host = cl.buffer "abcdefgh", cl.host("uint8", 8, { pinned = true })
  buffer:sub(0, 2):fill "z"
  buffer:copy(buffer, { offset = 6, size = 2 })
  buffer:write("12", { rect = { region = { 1, 2 }, buffer_origin = { 2 }, buffer_pitches = { 2 } } })
  do
    local mapped <close> = buffer:map()
    mapped[4] = 33
  end
  buffer:read(host, { blocking = false })
  return host:tobytes() == "zz1!2fzz"
end)

area("events", function()
  local other, user_event = cl.queue { out_of_order = true }, cl.user_event()
  user_event:complete()
  local a = cl.array({ 1.0, 2 }, { queue = other })
  other:barrier { user_event, cl.current():marker() }:wait()
  return a:to(cl.current())[2] == 2
end)

area("callbacks", function()
  local event, has_run = cl.current():marker(), false
  event:on_complete(function() has_run = true end)
  event:wait()
  return has_run
end)

area("expressions", function()
  local a = cl.array { { 1.0, 2 }, { 3, 4 } }
  local b = a * 2 + a:transpose()
  a[1] = 0
  return b[{ 1, 2 }] == 7 and a:sum() == 7 and a:cumsum()[4] == 7
end)

area("generated kernels from the cache", function()
  require("lunacl.launch.tuning").force(nil) -- forgets those in memory
  return (cl.ones(3) + 1):sum() == 6
end)
areas[#areas].forgets_kernels = true

area("generators", function()
  local a = cl.array({ 1, 2, 3 }, "int32")
  local product = { inputs = "int x", type = "int", combine = "a * b", neutral = "1" }
  local twice = cl.elementwise { inputs = "T x", outputs = "T y", body = "y = 2 * x" }
  local odd = cl.list_builder { inputs = "int k", outputs = "int found", body = "if (k % 2) append_found(k);" }
  return cl.reduction(product)(twice(a)) == 48 and cl.scan(product)(a)[3] == 6 and odd(a).found.values[2] == 3
end)

area("element types", function()
  local pair = cl.struct("Pair", "int id; float2 at;")
  return cl.array({ { id = 7, at = { 1, 2 } } }, pair):field("at"):field("y")[1] == 2
end)

area("matrices", function()
  local m = cl.array { { 1.0, 2 }, { 3, 4 } }
  return m:matmul(m:transpose())[{ 1, 2 }] == 11
end)

area("files", function()
  assert(cl.save("area.npy", cl.array { 1, 2 }))
  return assert(cl.load "area.npy")[2] == 2
end)

area("archives and TIFF files", function()
  local a = cl.array({ { 1, 2 } }, "uint16")
  assert(cl.save("area.npz", { a = a }, { compress = true }))
  assert(cl.image.save("area.tif", assert(cl.load "area.npz").a))
  return assert(cl.image.load "area.tif")[{ 1, 2 }] == 2
end)

area("transforms", function() return cl.fft.rfft(cl.array { 1.0, 2, 3, 4 })[1].re == 10 end)

area("linear algebra", function()
  local m = cl.array { { 0.0, 2 }, { 4, 0 } }
  return cl.linalg.solve(m, { 2, 8 })[1] == 2 and select(2, cl.linalg.svd(m))[1] == 4
end)

area("windows and labels", function()
  local a = cl.array({ { 5, 0, 1 } }, "uint8")
  return cl.image.median_filter(a, 3)[{ 1, 2 }] == 1 and select(2, cl.image.label(a)) == 2
end)

area("groups and statistics", function()
  local a = cl.array({ 3, 1, 3 }, "int32")
  a:scatter_add({ 2 }, 1)
  return select(2, a:unique())[2] == 2 and a:median() == 3 and a:argmin() == 2 and a:searchsorted(9) == 4
end)

area("sorts and selections", function()
  local a = cl.array({ 3, 1, 2 }, "int32")
  return a:argsort()[1] == 2 and a[a:gt(1)][2] == 2 and a:take({ 3 })[1] == 2 and a:bincount(3)[3] == 1
end)

area("random numbers", function() return cl.random.new(0):bits(4)[1] == 0x6627e8d5 end)

area("pictures", function()
  local wide = cl.image.resize(cl.array({ { 0, 100 } }, "uint8"), { width = 4, height = 1 })
  return cl.image.decode(cl.image.encode(wide, "png"))[{ 1, 2 }] == 25
end)

area("filters", function()
  local turned = cl.image.rotate(cl.image.gaussian_blur(cl.ones { 3, 3 }, 1), 90, { method = "spline" })
  return math.abs(turned[{ 2, 2 }] - cl.image.sample(turned, cl.ones(1), cl.ones(1), { hardware = true })[1]) < 1e-3
end)

area("image objects", function()
  local image = cl.image.from_array(cl.ones { 2, 2, 4 })
  image:fill(2)
  return image:to_array()[{ 2, 2, 1 }] == 2 and cl.sampler({}).handle ~= nil
end)

local function halve(x) return x // 2 end
local function number(a) a[cl.id()] = cl.id() end

area("Lua kernels", function()
  local a = cl.zeros(4, "int32")
  cl.kernel(number)(4, a)
  return cl.map(halve, a)[4] == 2
end)

local apart

area("shards", function()
  apart = apart or cl.queue(cl.context())
  local s = cl.shard(cl.array({ 4, 3, 2, 1 }, "int32"), { cl.current(), apart })
  return s:sum() == 10 and s:cumsum()[4] == 10 and s:sort()[1] == 1
end)

area("profiles", function()
  return #cl.profile(function() (cl.ones(3) + 1):eval() end) > 0
end)

return areas
