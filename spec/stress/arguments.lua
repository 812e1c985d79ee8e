-- Calls every public function with wrong, missing, released, huge and cyclic arguments. Prints each
-- error that is not in the user's terms. Run it in an empty folder: some calls write files.
--
--   lua arguments.lua SEED CALLS

local cl = require "lunacl"
local methods = require("lunacl.core").methods
local sorted_keys = require("lunacl.base.options").sorted_keys

math.randomseed(math.tointeger(arg[1]))

local function pick(list) return list[math.random(#list)] end

local function constant(value)
  return function() return value end
end

local function nested(depth, value)
  for _ = 1, depth do
    value = { value }
  end
  return value
end

local cyclic, vast = {}, { 1, 1 }
cyclic[1], cyclic.axis, cyclic.rect = cyclic, cyclic, cyclic
for _ = 1, 7 do
  vast = { table.unpack(setmetatable({}, { __index = constant(vast) }), 1, 200) }
end

local PROGRAM = cl.program "kernel void nothing(int n, global float *x) {}"
local OBJECTS = {
  array = function() return cl.array { { 1.0, 2 }, { 3, 4 } } end,
  sharded = function() return cl.shard(cl.ones(3), { cl.current(), cl.current() }) end,
  buffer = function() return cl.buffer(16) end,
  host = function() return cl.host("float32", 4) end,
  image = function() return cl.image.new { width = 2, height = 2 } end,
  event = function() return cl.current():marker() end,
  queue = cl.current,
  device = function() return cl.current().device end,
  context = function() return cl.current().context end,
  platform = function() return cl.platforms()[1] end,
  program = function() return PROGRAM.nothing.program end,
  kernel = function() return PROGRAM.nothing end,
}

local MAKERS = {
  function() return cl.ones(3) end,
  function() return cl.zeros(0) end,
  function() return cl.zeros {} end,
  function() return cl.zeros(2, "float4") end,
  function() return cl.array({ 1, 2 }, "int32") end,
  function() return cl.random.new(1) end,
  function() return cl.dtype "float" end,
  function()
    return cl.kernel(function() end)
  end,
  function() return nil end,
  function() return {} end,
}
for _, value in ipairs {
  0,
  1,
  2,
  -1,
  0.5,
  1 << 62,
  math.maxinteger,
  math.mininteger,
  1e308,
  math.huge,
  0 / 0,
  true,
  false,
  "",
  "float32",
  "int64",
  "png",
  "tiff",
  "cpu",
  "a\0b",
  "%s%n",
  ("x"):rep(70000),
  "float x",
  "T *a",
  print,
  constant(1),
  coroutine.create(print),
  io.stdout,
  cyclic,
  vast,
  nested(9, 1),
  nested(5000, 1),
  { 1, 2 },
  { 2, 2 },
  { { 1, 2 }, { 3 } },
  { 1 << 40, 1 << 40 },
  { 1, 1, 1, 1, 1, 1, 1, 1, 1 },
  { -1 },
  { "a" },
  { 0 / 0 },
  { [2] = 1 },
  { { 1, 0, 0 }, { 0, 1, 0 } },
} do
  MAKERS[#MAKERS + 1] = constant(value)
end

local KEYS = {}
for key in
  ([[axis keepdims dtype out queue origin shape width height scale method border fill offset size wait rect
  bins range weights count mode op descending bits low high std ddof channels quality inputs outputs body type map
  combine neutral finish segment store name options defines include headers group equally counts depth layers order
  at region access trace float total exclusive sigma device pinned n axes norm ord skip_nan inverse into indexing
  volume connectivity colormap page pages icc compress rcond replace]]):gmatch "%S+"
do
  KEYS[#KEYS + 1] = key
end

local KINDS = sorted_keys(OBJECTS)

local function value(depth)
  local choice = math.random(depth and 14 or 20)
  if choice <= 10 then return pick(MAKERS)() end
  if choice <= 14 then
    local object = OBJECTS[choice == 11 and "array" or pick(KINDS)]()
    if choice == 14 then object:release() end
    return object
  end
  if choice <= 15 then return { value(1), value(1) } end
  return { [pick(KEYS)] = value(1), [pick(KEYS)] = math.random(2) == 1 and value(1) or nil }
end

local targets = {}

local function add(prefix, functions, make_self)
  for _, name in ipairs(sorted_keys(functions)) do
    -- Clearing the cache takes no argument, and would only make later calls slow.
    if type(functions[name]) == "function" and name ~= "clear_cache" then
      targets[#targets + 1] = { name = prefix .. name, call = functions[name], make_self = make_self }
    end
  end
end

add("cl.", cl, OBJECTS.array)
add("cl.image.", cl.image, OBJECTS.array)
add("cl.fft.", cl.fft, OBJECTS.array)
add("cl.linalg.", cl.linalg, OBJECTS.array)
add("cl.random.", cl.random)
for _, kind in ipairs(KINDS) do
  add(kind .. ":", methods[kind], OBJECTS[kind])
  add(kind .. " ", {
    index = function(self, key) return self[key] end,
    assignment = function(self, key, new) self[key] = new end,
    call = function(self, ...) return getmetatable(self) == "lunacl.kernel" and self(...) end,
    tostring = function(self) return type(self) == "userdata" and tostring(self) end,
  }, OBJECTS[kind])
end

local log <close>, home, reported = assert(io.open("calls.log", "w")), cl.current(), {}
log:setvbuf "no"
for number = 1, math.tointeger(arg[2]) do
  local target, arguments, count = targets[number % #targets + 1], {}, math.random(0, 4)
  for index = 1, count do
    arguments[index] = value()
  end
  if target.make_self and (math.random(3) > 1 or target.name:find " ") then
    count, arguments[1] = math.max(count, 1), target.make_self()
  end
  log:write(number, " ", target.name, "\n")
  local has_worked, problem = pcall(function() return target.call(table.unpack(arguments, 1, count)), nil end)
  cl.use(home)
  local is_internal = not has_worked and (type(problem) ~= "string" or not problem:find "^[^:]*arguments%.lua:%d+: ")
  if is_internal and not reported[problem] then
    print(("%d %s: %s"):format(number, target.name, tostring(problem):sub(1, 200)))
    reported[problem] = true
  end
end
print "done"
