-- Times every array and image function beside its peers, and prints the worst ratios first:
-- lua bench/sweep.lua [text...] takes only the cases that have one of the texts. SIDE sets the side of
-- the matrices, and PYTHON names the interpreter that has the peers. bench/sweep_cases.lua has the cases.

local folder = arg[0]:match "(.*)/" or "."
package.path = folder .. "/?.lua;" .. package.path

local cases = require "sweep_cases"
local cl = require "lunacl"
local measure = require "measure"

local SIDE = math.tointeger(tonumber(os.getenv "SIDE")) or 2048
local SIZE, PICTURE_SIDE = SIDE * SIDE, math.ceil(SIDE / math.sqrt(3))
local LAYOUTS = { "contiguous", "strided", "transposed" }

local device, random = cl.current().device, cl.random.new(1)

local function draw(shape, dtype)
  if dtype == "bool" then return random:uniform(shape):lt(0.5):eval() end
  if dtype:find "int" then return random:integers(shape, 1, 100, dtype):eval() end
  if dtype ~= "complex64" then return random:uniform(shape):astype(dtype) end
  return (random:uniform(shape) + random:uniform(shape) * cl.array({ { 0, 1 } }, dtype)):eval()
end

local function inputs_of(dtype, layout)
  local step = layout == "strided" and 2 or 1
  local function matrix()
    local m = draw({ SIDE, step * SIDE }, dtype)[{ {}, { 1, -1, step } }]
    return layout == "transposed" and m:transpose() or m
  end
  local function vector() return draw(step * SIZE, dtype)[{ { 1, -1, step } }] end
  return {
    cl = cl,
    a = matrix(),
    b = matrix(),
    x = vector(),
    y = vector(),
    p = draw({ PICTURE_SIDE, PICTURE_SIDE, 3 }, dtype),
  }
end

local function is_chosen(title)
  for _, text in ipairs(arg) do
    if title:find(text, 1, true) then return true end
  end
  return #arg == 0
end

-- The runs that share their inputs go together.
local groups = {}
for _, case in ipairs(cases) do
  local layouts = case.is_plain and 1 or case.lua:find "%f[%w]a%f[%W]" and 3 or 2
  for dtype in case.dtypes:gmatch "%S+" do
    for _, layout in ipairs { table.unpack(LAYOUTS, 1, layouts) } do
      local key = dtype .. " " .. layout
      local run = { case = case, title = ("`%s` | %s"):format(case.lua, key) }
      if is_chosen(run.title) then
        if not groups[key] then
          groups[key] = { dtype = dtype, layout = layout }
          table.insert(groups, groups[key])
        end
        table.insert(groups[key], run)
      end
    end
    layouts = 1
  end
end

print(("device: %s (%s), %d elements"):format(device.name, device.platform.version, SIZE))
local keys, places = cl.eval(random:integers(SIZE, 1, 1000, "int32"), random:integers(SIZE, 1, SIZE, "int32"))
local mask, runs, listing = draw(SIZE, "bool"), {}, os.tmpname()
local file = assert(io.open(listing, "w"))
for _, group in ipairs(groups) do
  local inputs = inputs_of(group.dtype, group.layout)
  inputs.keys, inputs.places, inputs.mask = keys, places, mask
  for _, run in ipairs(group) do
    run.seconds = measure.medians({ assert(load("return " .. run.case.lua, run.title, "t", inputs)) }, 0.03)
    table.insert(runs, run)
    file:write(table.concat({ #runs, group.dtype, group.layout, table.unpack(run.case.python) }, "\t"), "\n")
    collectgarbage()
  end
end
file:close()
cl.trim()

local python = measure.command(os.getenv "PYTHON" or "python3", folder .. "/sweep.py", device.type, SIDE, listing)
for number, peers in pairs(measure.peer_times(python, {})) do
  local run = runs[tonumber(number)]
  run.peer, run.ratio = peers[1], peers[1].seconds / run.seconds
end
os.remove(listing)

table.sort(runs, function(a, b) return (a.ratio or math.huge) < (b.ratio or math.huge) end)
print "\n| Work | Input | lunacl | Fastest peer | Times as fast |\n| --- | --- | --- | --- | --- |"
for _, run in ipairs(runs) do
  local peer = run.peer and ("%s %s | %.2f"):format(run.peer.name, measure.show(run.peer.seconds), run.ratio)
    or "none |"
  print(("| %s | %s | %s |"):format(run.title, measure.show(run.seconds), peer))
end
