-- What the specs share.

local assert = require "luassert"
local busted = require "busted"
local cl = require "lunacl"
local tuning = require "lunacl.launch.tuning"

local support = {}

--- Simulators and sanitizers are too slow for long arrays.
support.is_small = os.getenv "SPEC_SIZES" == "small"

support.is_windows = package.config:sub(1, 1) == "\\"

--- Wine's OpenCL.dll has no calls of OpenCL 2, no separate compilation and no native kernels.
support.is_wine = support.is_windows and os.getenv "WINEPREFIX" ~= nil

--- A name with a space, and a letter outside ASCII where Lua's `io` takes UTF-8.
support.odd_name = support.is_windows and "my cafe" or "my café"

support.has_float64 = cl.current().device:has "cl_khr_fp64"

support.is_llvmpipe = cl.current().device.name:find "^llvmpipe" ~= nil

--- Makes the device run a kind of kernels, as `tuning.force` does. SPEC_WARPS can change the settings of the
--- warp layer, as in "warp=8 has_shuffle=0".
function support.force(kind)
  local changes = {}
  for name, value in (os.getenv "SPEC_WARPS" or ""):gmatch "([%l_]+)=(%d+)" do
    changes[name] = tonumber(value)
  end
  tuning.force(kind, changes)
end

--- Declares the specs once for the CPU's kernels and once for the GPU's, whatever the device. With
--- LUNACL_KERNELS, it declares them only for that family.
function support.each_variant(name, declare)
  local requested = os.getenv "LUNACL_KERNELS"
  -- llvmpipe takes minutes to build the GPU's kernels.
  local kinds = support.is_llvmpipe and { "llvmpipe" } or { "cpu", "gpu" }
  for _, kind in ipairs(requested and { requested == "cpu" and kinds[1] or "gpu" } or kinds) do
    busted.describe(("%s, %s kernels"):format(name, kind), function()
      busted.lazy_setup(function() support.force(kind) end)
      busted.lazy_teardown(function() tuning.force(nil) end)
      busted.before_each(function() math.randomseed(7) end)
      declare(kind)
    end)
  end
end

--- `it`, or `pending` where something is lacking.
function support.it_if(condition, lacking)
  if condition then return busted.it end
  return function(name) busted.pending(("%s (needs %s)"):format(name, lacking)) end
end

support.it_if_large = support.it_if(not support.is_small, "a fast device")

--- 0, 1, and each side of every power of two: all tiles and chunks are among them.
function support.edge_lengths(most)
  local lengths, edge = { 0, 1, 2, 3, 10, 1019, 1029 }, 4
  while edge <= (support.is_small and 2048 or most) do
    for length = edge - 1, edge + 1 do
      lengths[#lengths + 1] = length
    end
    edge = edge * (support.is_small and 8 or 2)
  end
  return lengths
end

function support.list(count, make)
  local values = {}
  for k = 1, count do
    values[k] = make(k)
  end
  return values
end

function support.integers(count, low, high)
  return support.list(count, function() return math.random(low, high) end)
end

--- The entries from `first` to `last` by `step`.
function support.slice(values, first, last, step)
  local part = {}
  for k = first, last, step or 1 do
    part[#part + 1] = values[k]
  end
  return part
end

local function is_less(a, b) return a < b end

--- The indices of a stable sort, with NaNs last.
function support.order_of(keys, is_descending, less)
  less = less or is_less
  local order = support.list(#keys, function(k) return k end)
  table.sort(order, function(j, k)
    local a, b = keys[j], keys[k]
    if a ~= a or b ~= b then return a == a or b ~= b and j < k end
    if a == b then return j < k end
    return less(a, b) ~= (is_descending or false)
  end)
  return order
end

function support.float32(value) return (string.unpack("f", string.pack("f", value))) end

local function compare(expected, actual, tolerance, location)
  if type(expected) == "table" and type(actual) == "table" then
    if #expected ~= #actual then return ("%s: expected %d entries, got %d"):format(location, #expected, #actual) end
    for key, value in pairs(expected) do
      if value ~= actual[key] then
        local problem = compare(value, actual[key], tolerance, ("%s[%s]"):format(location, key))
        if problem then return problem end
      end
    end
    return nil
  end
  if expected == actual or expected ~= expected and actual ~= actual then return nil end
  local is_number = type(expected) == "number" and type(actual) == "number"
  if is_number and tolerance and math.abs(expected - actual) <= tolerance * math.max(math.abs(expected), 1) then
    return nil
  end
  return ("%s: expected %s, got %s"):format(location, expected, actual)
end

--- Compares nested lists or an array with them, and names only the first difference. NaN equals
--- NaN. The tolerance is relative, and absolute below 1.
function support.same(expected, actual, tolerance, label)
  if type(actual) == "userdata" then actual = actual:totable() end
  local problem = compare(expected, actual, tolerance, label or "value")
  assert.is_true(problem == nil, problem)
end

--- The arrays as a list of tables.
function support.tables(...)
  local arrays = { ... }
  return support.list(#arrays, function(k) return arrays[k]:totable() end)
end

--- Asserts an error at the spec's own line that holds each of the texts.
function support.fails(work, ...)
  local works, problem = pcall(function() return work(), nil end)
  assert.is_false(works, "expected an error")
  assert.is_truthy(problem:find "^[^:]*spec[^:]*%.lua:%d+: ", "not at the caller's line: " .. problem)
  for _, text in ipairs { ... } do
    assert.is_truthy(problem:find(text, 1, true), ("expected '%s' in: %s"):format(text, problem))
  end
end

function support.quote(word) return "'" .. word:gsub("'", "'\\''") .. "'" end

local function run_in_shell(command)
  local pipe = assert(io.popen(command .. " 2>&1"))
  local output = pipe:read "a"
  local _, how, status = pipe:close()
  return output, how == "signal" and 128 + status or status
end

-- On Windows, popen runs cmd.exe. Under Wine that can start a Unix shell, but neither read from it nor wait for it.
local function run_as_script(command)
  local base = (os.getenv "SPEC_TEMP" or os.getenv "TEMP") .. "/lunacl" .. os.tmpname():match "[%w.]*$"
  local script = "(%s\n) >'%s.out' 2>&1; echo $? >'%s.new'; mv '%s.new' '%s.status'"
  support.write(base .. ".sh", script:format(command, base, base, base, base))
  assert(os.execute(("%s %s.sh"):format(os.getenv "SPEC_SHELL" or "sh", base)))
  local start = os.time()
  while not support.exists(base .. ".status") do
    assert(os.time() < start + 30 or support.exists(base .. ".out"), "the shell did not start")
    require("spec.process").sleep(0.01)
  end
  local output, status = support.read(base .. ".out"), tonumber(support.read(base .. ".status"))
  for _, ending in ipairs { ".sh", ".out", ".status" } do
    os.remove(base .. ending)
  end
  return output:gsub("\r\n", "\n"), status
end

--- A POSIX shell command's output, errors included, and its exit status; a signal gives 128 and more.
function support.shell(command)
  local output, status = (support.is_windows and run_as_script or run_in_shell)(command)
  -- Oclgrind counts its warnings aloud, whatever the options.
  if support.is_small then output = output:gsub("%d+ warnings? generated%.\n", "") end
  -- Mesa warns aloud of some kernels that it runs correctly.
  if support.is_llvmpipe then output = output:gsub("MESA: warning: [^\n]*\n", "") end
  return output, status
end

--- Runs a command in a folder, asserts that it succeeds, and gives its output.
function support.shell_in(folder, command)
  local output, status = support.shell(("(cd %s && %s)"):format(folder, command))
  assert.equal(0, status, output)
  return output
end

support.lua = os.getenv "LUA" or "lua5.4"

--- Runs Lua code in a new process, with `cl` loaded.
function support.script(code, environment)
  local words = { "env" }
  for name, value in pairs(environment or {}) do
    table.insert(words, value and #words + 1 or 2, value and support.quote(name .. "=" .. value) or "-u " .. name)
  end
  return support.shell(
    ("%s timeout 120 %s -W -e %s"):format(
      table.concat(words, " "),
      support.lua,
      support.quote('local cl = require "lunacl"; ' .. code)
    )
  )
end

function support.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

function support.write(path, contents)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(contents))
  return path
end

function support.exists(path)
  local file <close> = io.open(path)
  return file ~= nil
end

--- A function that gives paths in a folder, which lasts as long as the `describe` block.
function support.scratch()
  local folder
  busted.lazy_setup(function() folder = support.shell("mktemp -d"):match "[^\n]*" end)
  busted.lazy_teardown(function() support.shell("rm -rf " .. support.quote(folder)) end)
  return function(name) return folder .. "/" .. name end
end

--- The first Python that has NumPy, SciPy and Pillow, and any other module that is named.
function support.find_python(other)
  for _, python in ipairs { os.getenv "PYTHON" or "python3", "/usr/bin/python3" } do
    local command = ("%s -c 'import numpy, scipy, PIL, %s'"):format(python, other or "sys")
    if select(2, support.shell(command)) == 0 then return python end
  end
end

--- A folder with `pngsuite/` and `photos/`; specs that need it are pending without it.
support.data = os.getenv "LUNACL_TEST_DATA"

return support
