-- Feeds damaged input to each of our parsers for a while. Prints what raises an error that is not in
-- the user's terms, or is slow. Run it in an empty folder.
--
--   lua parsers.lua SEED SECONDS [PARSER]

local cl = require "lunacl"
local core = require "lunacl.core"
local envelope = require "lunacl.program.envelope"
local exif = require "lunacl.image.exif"

math.randomseed(math.tointeger(arg[1]))

local function pick(list) return list[math.random(#list)] end

local PIECES = {
  "\0",
  "\xff\xff\xff\x7f",
  "\xff",
  "(",
  ")",
  "[",
  "]",
  "{",
  "}",
  "'",
  '"',
  ",",
  ";",
  "*",
  " ",
  "\n",
  "\\",
  "%",
  "/*",
  "//",
  "-",
  "0",
  "9999999999999999999",
  "4294967296",
  "1e9",
  "struct ",
  "unsigned ",
  "\xc3\xa9",
  "L",
  "True",
}

local function mutate(text, samples)
  for _ = 1, math.random(4) do
    local first = math.random(#text + 1)
    local after, other = math.min(first + math.random(0, 6), #text + 1), pick(samples)
    local from, choice = math.random(#other), math.random(20)
    local middle = choice <= 8 and pick(PIECES)
      or choice <= 12 and other:sub(from, from + math.random(20))
      or choice <= 16 and string.char(math.random(0, 255))
      or choice == 17 and text:sub(first, after):rep(math.random(3000))
      or ""
    text = text:sub(1, first - 1) .. middle .. text:sub(choice == 20 and #text + 1 or after)
  end
  return text
end

local function load_file(bytes)
  assert(io.open("case.npy", "wb")):write(bytes):close()
  local array, problem = cl.load "case.npy"
  assert(array or problem:find "^case.npy: " and not problem:find "%.lua:%d+:", problem)
end

local function load_npy(header) load_file("\x93NUMPY\2\0" .. ("<s4"):pack(header) .. ("\0"):rep(48)) end

local function archive(compresses)
  assert(cl.save("sample.npz", { a = cl.array { 1, 2 }, b = cl.array { true } }, { compress = compresses }))
  local file <close> = assert(io.open("sample.npz", "rb"))
  return file:read "a"
end

local ENTRY = envelope.seal {
  made_for = "device",
  log = "log",
  binaries = { "one", "two" },
  declarations = { fill = { { name = "x", type = "float", passing = "global", is_const = true } } },
}
local names = 0

-- Each parser has samples, and says whether it may raise.
local PARSERS = {
  npy = {
    load_npy,
    "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 6), }",
    "{'descr': '>i2', 'fortran_order': True, 'shape': (24,), }",
    "{'descr': [('a', '<i4'), ('', '|V4'), ('b', '<f8', (2,))], 'fortran_order': False, 'shape': (2,)}",
    "{'descr': [('M_PI', '<i2', (2, 3)), (('t', 'a\\x27\\u00e9'), '|u1')], 'fortran_order': False, 'shape': (2,)}",
    "{'descr': [('p', [('x', '<f4'), ('y', '<f4')])], 'fortran_order': False, 'shape': (3, 2)}",
  },
  exif = {
    function(data) assert(exif.orientation { exif = data } <= 8) end,
    "II*\0\8\0\0\0\2\0\x0f\1\2\0\4\0\0\0abc\0\x12\1\3\0\1\0\0\0\6\0\0\0\0\0\0\0",
    "MM\0*\0\0\0\8\0\1\1\x12\0\3\0\0\0\1\0\3\0\0",
  },
  pictures = {
    function(bytes)
      local picture, problem = cl.image.decode(bytes, { max_pixels = 10000 })
      assert(picture or problem)
    end,
    cl.image.encode(cl.random.integers({ 9, 9, 3 }, 0, 255, "uint8"), "png"),
    cl.image.encode(cl.random.integers({ 9, 9, 3 }, 0, 255, "uint8"), "jpeg"),
  },
  tiff = {
    function(bytes)
      local picture, problem = cl.image.decode(bytes, { max_pixels = 10000, pages = true })
      assert(picture or problem)
    end,
    cl.image.encode(cl.random.integers({ 2, 3, 3, 3 }, 0, 255, "uint8"), "tiff", { pages = true }),
    cl.image.encode(cl.random.uniform { 3, 3 }, "tiff", { compress = true, icc = "profile" }),
  },
  npz = { load_file, archive(false), archive(true) },
  parameters = {
    function(text) cl.elementwise { inputs = text, outputs = "float out_", body = "out_ = 0" } end,
    "T x, global const float *table, unsigned int n",
    "complex64 z,float4 v",
    may_raise = true,
  },
  structs = {
    function(text)
      names = names % 2000 + 1
      assert(cl.struct("Fuzzed" .. names, text).size > 0)
    end,
    "int id; float x, y; float3 corners[4][2]; /* note */ unsigned char flag; // end",
    "struct Fuzzed1 inner[2]; half h;",
    may_raise = true,
  },
  cache = {
    function(body)
      envelope.open(ENTRY:sub(1, 20) .. body)
      envelope.open(ENTRY:sub(1, 12) .. ("<i8"):pack(core.checksum(body)) .. body)
    end,
    ENTRY:sub(21),
  },
}

for name, parser in pairs(arg[3] and { [arg[3]] = PARSERS[arg[3]] } or PARSERS) do
  local samples, reported, count = { table.unpack(parser, 2) }, {}, 0
  parser[1](samples[1])
  local finish = core.seconds() + tonumber(arg[2])
  while core.seconds() < finish do
    local text, start, launches = mutate(pick(samples), samples), os.clock(), cl.stats().launches
    local has_worked, problem = pcall(parser[1], text)
    local is_clean = has_worked or parser.may_raise and problem:find "^[^:]*parsers%.lua:%d+: "
    if is_clean then problem = os.clock() - start > 2 and cl.stats().launches == launches and "it was slow" end
    if problem and not reported[problem:sub(1, 60)] then
      print(("%s: %s\n  %q"):format(name, problem:sub(1, 200), text:sub(1, 300)))
      reported[problem:sub(1, 60)] = true
    end
    count = count + 1
  end
  print(("%s: %d cases"):format(name, count))
end
