-- Streams batches through the device: one goes up, one is worked on and one comes down, all at once.
-- Each stage has a queue. Buffers and host memory order their own uses, so no event is passed.

local cl = require "lunacl"

local BATCHES, SIZE, SLOTS = 12, 1 << 18, 3
local device = cl.device()
local upload, work, download = cl.queue(device), cl.queue(device), cl.queue(device)

local program = cl.program [[
  kernel void root(global const float *x, global float *y) {
    size_t i = get_global_id(0);
    float guess = x[i];
    for (int step = 0; step < 24; step++) guess = (guess + x[i] / guess) / 2;
    y[i] = guess;
  }]]

local slots = {}
for k = 1, SLOTS do
  slots[k] = {
    input = cl.host("float32", SIZE, { pinned = true }),
    output = cl.host("float32", SIZE, { pinned = true }),
    x = cl.buffer(4 * SIZE),
    y = cl.buffer(4 * SIZE),
  }
end

local function send(slot, batch)
  for k = 1, SIZE do
    slot.input[k] = batch + k
  end
  slot.x:write(slot.input, { queue = upload, blocking = false })
  program.root({ SIZE, queue = work }, slot.x, slot.y)
  slot.y:read(slot.output, { queue = download, blocking = false })
  download:flush()
end

-- Reading host memory waits for its own transfer, and for no later one.
local function receive(slot, batch)
  for k = 1, SIZE, 997 do
    assert(math.abs(slot.output[k] / math.sqrt(batch + k) - 1) < 1e-5)
  end
end

print(cl.profile(function()
  for batch = 1, BATCHES + SLOTS do
    local slot = slots[batch % SLOTS + 1]
    if batch > SLOTS then receive(slot, batch - SLOTS) end
    if batch <= BATCHES then send(slot, batch) end
  end
end, { trace = arg[1] }))
