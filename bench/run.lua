-- Times lunacl beside its peers on the current device: lua bench/run.lua [row...]
-- PYTHON names the interpreter that has the peers. docs/performance.md gives the method.

local folder = arg[0]:match "(.*)/" or "."
package.path = folder .. "/?.lua;" .. package.path

local cl = require "lunacl"
local measure = require "measure"
local rows = require "rows"

for _, others in ipairs { (require "operations"), (require "programs") } do
  table.move(others, 1, #others, #rows + 1, rows)
end

local device = cl.current().device
local is_cpu = device.type == "cpu"
local size = is_cpu and 1 << 24 or 1 << 26

local chosen, names = {}, {}
for _, row in ipairs(rows) do
  if #arg == 0 or (" " .. table.concat(arg, " ") .. " "):find(" " .. row.name .. " ", 1, true) then
    chosen[#chosen + 1], names[#names + 1] = row, row.name
  end
end
assert(#chosen > 0, "no such row")

local peer_times, show = measure.peer_times, measure.show

print(("device: %s (%s), %d elements"):format(device.name, device.platform.version, size))
local own, times = {}, {}
for _, row in ipairs(chosen) do
  local work, is_right, from_c = row.prepare(size)
  assert(is_right(work()), "wrong result in " .. row.name)
  local seconds, c_seconds = measure.medians { work, from_c }
  own[row.name] = seconds / (row.repeats or 1)
  if from_c then times[row.name] = { { name = "C", seconds = c_seconds / row.repeats } } end
  collectgarbage()
  cl.trim()
end

local python, kind = os.getenv "PYTHON" or "python3", is_cpu and "cpu" or "gpu"
peer_times(measure.command(python, folder .. "/peers.py", kind, device.name, size, table.unpack(names)), times)
if device.platform.name:find "CUDA" then
  peer_times(measure.command("sh", folder .. "/cub.sh", size, table.unpack(names)), times)
end

print "\n| Work | lunacl | Share of copy bandwidth | Peers, fastest first, and how many times as fast lunacl is |"
print "| --- | --- | --- | --- |"
for _, row in ipairs(chosen) do
  local peers, cells, seconds = times[row.name] or {}, {}, own[row.name]
  for place, peer in ipairs(peers) do
    cells[place] = ("%s %s: %.2f"):format(peer.name, show(peer.seconds), peer.seconds / seconds)
  end
  local share = row.bytes and own.copy and ("%.0f%%"):format(100 * row.bytes / 8 * own.copy / seconds) or ""
  print(("| %s | %s | %s | %s |"):format(row.title, show(seconds), share, table.concat(cells, "; ")))
end
