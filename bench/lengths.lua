-- Looks for cliffs: times each operation over lengths, layouts, types and kinds of key, in
-- picoseconds for each byte of input. lua bench/lengths.lua [operation...]

package.path = (arg[0]:match "(.*)/" or ".") .. "/?.lua;" .. package.path

local cl = require "lunacl"
local measure = require "measure"

local device = cl.current().device
local TOP, MIDDLE = device.type == "cpu" and 26 or 28, device.type == "cpu" and 24 or 26

local OPERATIONS = {
  { "add", function(x) return (x + x):eval() end },
  { "max", function(x) return x:max { keepdims = true } end },
  { "cumsum", function(x) return x:cumsum { dtype = x.dtype } end },
  { "select", function(x) return x[(x & 1):eq(1)] end },
  { "sort", function(x) return x:sort() end },
}

local function bits(size, dtype) return cl.random.bits(size * cl.dtype(dtype).size // 4):view(dtype) end

local size, cases = 1 << MIDDLE, {}
for power = 8, TOP, 2 do
  cases[#cases + 1] = { "2^" .. power, function() return bits(1 << power, "uint32") end }
end
for _, case in ipairs {
  { "odd length", function() return bits(size - 13, "uint32") end },
  { "misaligned", function() return bits(size + 1, "uint32")[{ { 2, -1 } }] end },
  { "uint8", function() return bits(4 * size, "uint8") end },
  { "uint64", function() return bits(size // 2, "uint64") end },
  { "sorted", function() return cl.range(1, size, "uint32") end },
  { "constant", function() return cl.full(size, 7, "uint32") end },
  { "skewed", function() return (bits(size, "uint32") >> (bits(size, "uint32") & 31)):eval() end },
} do
  cases[#cases + 1] = case
end

local chosen, header = {}, "| Input |"
for _, operation in ipairs(OPERATIONS) do
  if #arg == 0 or table.concat(arg, " "):find(operation[1], 1, true) then
    chosen[#chosen + 1], header = operation[2], ("%s %s |"):format(header, operation[1])
  end
end
print(("device: %s; named inputs have the bytes of 2^%d uint32\n"):format(device.name, MIDDLE))
print(header .. "\n|" .. (" --- |"):rep(#chosen + 1))
for _, case in ipairs(cases) do
  local x <close>, line = case[2](), ("| %s |"):format(case[1])
  for _, operation in ipairs(chosen) do
    local seconds = measure.medians({ function() return operation(x) end }, 0.1)
    line = ("%s %.4g |"):format(line, seconds * 1e12 / (#x * cl.dtype(x.dtype).size))
  end
  print(line)
  collectgarbage()
  cl.trim()
end
