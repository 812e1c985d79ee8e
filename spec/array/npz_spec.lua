local cl = require "lunacl"
local parts = require "lunacl.base.parts"
local support = require "support"

local python, fails = support.find_python "tifffile", support.fails
if parts.problem "zip" or not python then return pending ".npz files (needs libzip and NumPy)" end

describe("an .npz file", function()
  local path = support.scratch()

  local function run(job)
    assert.same({ "", 0 }, { support.shell(("%s spec/support/archives.py %s %s"):format(python, path "", job)) })
  end

  lazy_setup(function() run "write_archives" end)

  local function contents_of(arrays)
    local contents = {}
    for name, a in pairs(arrays) do
      contents[name] = a:totable()
    end
    return contents
  end

  local GRID = { { 0, 1, 2 }, { 3, 4, 5 } }
  local CONTENTS =
    { grid = GRID, columns = GRID, ["../a/b é"] = true, ["bell\a\x7f"] = false, ["é\t"] = true, none = {} }

  it("loads as NumPy wrote it: stored, deflated or ZIP64", function()
    for _, name in ipairs { "stored", "deflated", "zip64" } do
      assert.same(CONTENTS, contents_of(assert(cl.load(path(name .. ".npz")))))
    end
  end)

  it("leaves out what is not numbers, and says why when that is read", function()
    local arrays = cl.load(path "stored.npz")
    fails(function() return arrays.words end, "'words' was left out", "<U1")
    fails(function() return arrays.objects end, "pickled")
    fails(function() return arrays["notes.txt"] end, "not an .npy file")
    assert.is_nil(arrays.absent)
  end)

  it("keeps Lua numbers and booleans whole", function()
    local values = { step = 1 << 60 | 1, done = true, time = support.has_float64 and 0.1 or nil }
    assert(cl.save(path "values.npz", values))
    for name, a in pairs(cl.load(path "values.npz")) do
      assert.equal(values[name], a:item())
      values[name] = nil
    end
    assert.same({}, values)
  end)

  it("is saved for NumPy to read", function()
    local arrays = cl.load(path "deflated.npz")
    arrays.columns = arrays.columns:transpose():copy():transpose()
    assert(cl.save(path "ours stored.npz", arrays))
    assert(cl.save(path "ours deflated.npz", arrays, { compress = true }))
    assert(cl.save(path "ours empty.npz", {}))
    run "check_archives"
    assert.same({ CONTENTS, {} }, { contents_of(cl.load(path "ours deflated.npz")), cl.load(path "ours empty.npz") })
  end)

  support.it_if(not support.is_windows, "pipes")("goes through a pipe", function()
    local command = [[%s -e 'local cl = require "lunacl"; %s']]
    local writer = command:format(support.lua, 'cl.save("/dev/stdout", { a = cl.array { 7 } })')
    assert.equal(
      "7\n",
      (support.shell(writer .. " | " .. command:format(support.lua, 'print(cl.load("/dev/stdin").a[1])')))
    )
  end)

  it("is refused if it is damaged, cut short or too large", function()
    local bytes = support.read(path "zip64.npz")
    for cause, damaged in pairs {
      ["cut short"] = bytes:sub(1, #bytes // 2),
      ["member 'grid': CRC error"] = bytes:gsub(("<f"):pack(5), ("<f"):pack(6)),
      ["needs 4398046511104 bytes"] = support.read(path "short.npz"),
      ["more than the limit of 1000000"] = support.read(path "bomb.npz"),
    } do
      local arrays, problem = cl.load(support.write(path "bad.npz", damaged), { max_bytes = 1000000 })
      assert.is_nil(arrays)
      assert.is_truthy(problem:find(cause, 1, true), problem)
    end
    fails(function() return cl.save(path "zip64.npz", { cl.ones(1) }) end, "each name", "not a list")
    fails(function() return cl.save(path "zip64.npz", cl.ones(1):modf()) end, "options must be a table", "parentheses")
    fails(function() return cl.save(path "zip64.npz", { ["é\a"] = 1 }) end, "control character")
    fails(function() return cl.save(path "zip64.npz", { a = "1" }) end, "'a' must be an array")
    assert.equal(bytes, support.read(path "zip64.npz"))
  end)

  it("names the package to install if libzip is missing", function()
    local code = ("print(cl.load(%q))"):format(path "stored.npz")
    assert.matches("need libzip: install libzip4", (support.script(code, { LUNACL_ZIP = "no-such-library" })))
  end)
end)
