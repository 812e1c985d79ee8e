-- Times lunacl beside its peers on the current device: lua bench/run.lua [row...]
-- PYTHON names the interpreter that has the peers. docs/performance.md gives the method.

local folder = arg[0]:match "(.*)/" or "."
package.path = folder .. "/?.lua;" .. package.path

local cl = require "lunacl"
local measure = require "measure"
local programs = require "programs"
local rows = require "rows"

table.move(programs, 1, #programs, #rows + 1, rows)

local device = cl.current().device
local is_cpu = device.type == "cpu"
local size = is_cpu and 1 << 24 or 1 << 26

local function quote(word) return "'" .. word:gsub("'", "'\\''") .. "'" end

local chosen, names = {}, {}
for _, row in ipairs(rows) do
  if #arg == 0 or (" " .. table.concat(arg, " ") .. " "):find(" " .. row.name .. " ", 1, true) then
    chosen[#chosen + 1], names[#names + 1] = row, row.name
  end
end
assert(#chosen > 0, "no such row")

-- Peers print "time <row> <peer> <seconds>", and notes.
local function peer_times(command, times)
  local pipe <close> = assert(io.popen(command))
  for line in pipe:lines() do
    local row, peer, seconds = line:match "^time (%S+) (%S+) (%S+)"
    if row then
      times[row] = times[row] or {}
      table.insert(times[row], { name = peer, seconds = tonumber(seconds) })
    else
      print(line)
    end
  end
end

local function show(seconds)
  return seconds < 1e-3 and ("%.1f us"):format(seconds * 1e6) or ("%.2f ms"):format(seconds * 1e3)
end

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

peer_times(
  ("%s %s %s %s %d %s"):format(
    quote(os.getenv "PYTHON" or "python3"),
    quote(folder .. "/peers.py"),
    is_cpu and "cpu" or "gpu",
    quote(device.name),
    size,
    table.concat(names, " ")
  ),
  times
)
if device.platform.name:find "CUDA" then
  peer_times(("sh %s %d %s"):format(quote(folder .. "/cub.sh"), size, table.concat(names, " ")), times)
end

print "\n| Work | lunacl | Share of copy bandwidth | Peers, fastest first, and how many times as fast lunacl is |"
print "| --- | --- | --- | --- |"
for _, row in ipairs(chosen) do
  local peers, cells, seconds = times[row.name] or {}, {}, own[row.name]
  table.sort(peers, function(a, b) return a.seconds < b.seconds end)
  for place, peer in ipairs(peers) do
    cells[place] = ("%s %s: %.2f"):format(peer.name, show(peer.seconds), peer.seconds / seconds)
  end
  local share = row.bytes and own.copy and ("%.0f%%"):format(100 * row.bytes / 8 * own.copy / seconds) or ""
  print(("| %s | %s | %s | %s |"):format(row.title, show(seconds), share, table.concat(cells, "; ")))
end
