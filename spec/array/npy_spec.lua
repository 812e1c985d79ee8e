local cl = require "lunacl"
local support = require "support"

local same = support.same
local python = support.find_python()
local it_with_numpy = support.it_if(python, "NumPy")

describe(".npy files", function()
  local path = support.scratch()

  local function numpy(code)
    local output, status =
      support.shell(("cd %s && %s -c %s"):format(path "", python, support.quote("import numpy as np\n" .. code)))
    assert.equal(0, status, output)
    return output
  end

  it_with_numpy("load from NumPy in any version, byte order and layout", function()
    numpy [[
m = np.arange(6).reshape(2, 3)
for version in 1, 2, 3:
    np.lib.format.write_array(open(f"v{version}.npy", "wb"), m.astype("<i2"), (version, 0))
np.save("columns.npy", np.asfortranarray(m.astype(">f4")))
np.save("complex.npy", np.array([1 + 2j], ">c8"))
np.save("single.npy", np.float16(1.5))
np.save("empty.npy", np.zeros((0, 3), bool))
np.save("packed.npy", np.array([(7, (1.5, 2.5))], [("id", "u1"), ("p", ">f4", (2,))]))]]
    for _, name in ipairs { "v1", "v2", "v3", "columns" } do
      same({ { 0, 1, 2 }, { 3, 4, 5 } }, assert(cl.load(path(name .. ".npy"))))
    end
    same({ { 1, 2 } }, cl.load(path "complex.npy"))
    same({ {}, 1.5 }, { cl.load(path "single.npy").shape, cl.load(path "single.npy"):item() })
    same({ 0, 3 }, cl.load(path "empty.npy").shape)
    same({ { id = 7, p = { 1.5, 2.5 } } }, cl.load(path "packed.npy"))
  end)

  it_with_numpy("save for NumPy", function()
    cl.struct("Marker", "uchar id; float3 p;")
    assert.is_true(cl.save(path "three.npy", cl.array { 1, 2, 3 }))
    cl.save(path "view.npy", cl.array({ { 1, 2 }, { 3, 4 } }):transpose())
    cl.save(path "struct.npy", cl.array({ { id = 7, p = { 1, 2, 3 } } }, "Marker"))
    assert.is_truthy(support.read(path "three.npy"):find("'shape': (3,)", 1, true))
    assert.equal(
      "[[1, 3], [2, 4]] [[1.0, 2.0, 3.0]]\n",
      numpy 'print(np.load("view.npy").tolist(), np.load("struct.npy")["p"].tolist())'
    )
    assert.equal("Marker", cl.load(path "struct.npy").dtype)
  end)

  it_with_numpy("keep the shapes of fields", function()
    numpy [[
inner = np.dtype([("k", ">i2", (2, 1, 2))])
for name, shape in ("wide", (2, 3)), ("tall", (3, 2)), ("flat", (6,)):
    a = np.zeros(2, [("id", "u1"), ("m", "<f4", shape), ("inner", inner, (1, 2))])
    a["m"].flat, a["inner"]["k"].flat = range(12), range(16)
    np.save(name, a)]]
    for _, name in ipairs { "wide", "tall", "flat" } do
      assert(cl.save(path(name .. "2.npy"), assert(cl.load(path(name .. ".npy")))))
    end
    local wide = cl.load(path "wide.npy")
    same({ { 6, 7, 8 }, { 9, 10, 11 } }, wide[2].m)
    same({ 2, 1, 2, 2, 1, 2 }, wide:field("inner"):field("k").shape)
    assert.equal(wide.dtype, cl.load(path "wide2.npy").dtype)
    numpy [[
for name in "wide", "tall", "flat":
    a, b = np.load(name + ".npy"), np.load(name + "2.npy")
    assert np.array_equal(a["m"], b["m"]) and np.array_equal(a["inner"]["k"], b["inner"]["k"]), name]]
  end)

  it_with_numpy("give an array of vectors a last axis for the lanes", function()
    cl.struct("Segment", "short2 ends[2];")
    cl.save(path "segment.npy", cl.array({ { ends = { { 1, 2 }, { 3, 4 } } } }, "Segment"))
    local printed = numpy [[
print(np.load("segment.npy")["ends"].tolist())
np.save("lanes.npy", np.array([([1, 2, 3, 4],)], [("ends", "i2", (4,))]))]]
    assert.equal("[[[1, 2], [3, 4]]]\n", printed)
    for _, name in ipairs { "segment.npy", "lanes.npy" } do
      local a = cl.load(path(name))
      same({ "Segment", { { 1, 2 }, { 3, 4 } } }, { a.dtype, a[1].ends })
    end
  end)

  it_with_numpy("may name their fields anything", function()
    numpy [[
names = "x M_PI NAN kernel float global __global uchar float4 sin pipe GROUP cl_khr_fp64 lunacl_member_1 _Bool".split()
names += ["two words", "2nd", "é", "it's \"a\" \\ \n\xa0\u200b", "%s $ */", "long" * 30]
for file, extra in ("latin", []), ("unicode", ["温度🙂"]):
    inner = [(name, "<i2") for name in names + extra]
    a = np.arange(3 * (2 * len(inner) + 1), dtype="<i2").view(inner + [("local", inner), (("A title", "T"), "<i2")])
    np.save(file, a)]]
    for _, file in ipairs { "latin", "unicode" } do
      local a = assert(cl.load(path(file .. ".npy")))
      local reversed = { a:flip():copy(), a:take { 3, 2, 1 }, (select(2, cl.sort_by_key(cl.array { 3, 2, 1 }, a))) }
      assert(cl.save(path(file .. "2.npy"), cl.stack(reversed)))
      same({ 1, 17, 18 }, { a[1].M_PI, a:field("é")[1] - a[1].x, a[1]['it\'s "a" \\ \n\u{a0}\u{200b}'] })
      local get = cl.elementwise { inputs = a.dtype .. " s", outputs = "short y", body = "y = s.x + s.GROUP + s.sin" }
      assert.equal(0 + 11 + 9, get(a)[1])
    end
    numpy [[
for file in "latin", "unicode":
    a, b = np.load(file + ".npy"), np.load(file + "2.npy")
    assert a.dtype.names == b.dtype.names == b.dtype["local"].names + ("local", "T")
    assert b.tolist() == [a[::-1].tolist()] * 3]]
  end)

  support.it_if_large("pass in pieces when they are large", function()
    local a = cl.range(1, 5000003)
    cl.save(path "large.npy", a)
    assert.is_true(a:tobytes() == cl.load(path "large.npy"):tobytes())
  end)

  it("give the path and the cause, before any large allocation", function()
    local function file(descr, shape)
      return ("<c8s2"):pack(
        "\x93NUMPY\1\0",
        ("{'descr': %s, 'fortran_order': False, 'shape': %s}"):format(descr, shape)
      )
    end
    local allocations = cl.stats().allocations
    for contents, cause in pairs {
      [""] = "not an .npy",
      ["PK\3\4rest"] = "zip",
      [file("'<f4'", "(3,)") .. "12345678"] = "cut short",
      [file("'<f4'", "(3,)"):sub(1, 30)] = "cut short",
      [file("'<f8'", "(4611686018427387904, 4611686018427387904)")] = "cut short",
      [file("'|O'", "(1,)")] = "pickled",
      [file("'<U3'", "(0,)")] = "not supported",
      [file("[('a', '<f4'), ('a', '<f4')]", "(0,)")] = "two fields named 'a'",
      [file("[('a\\x00', '<f4')]", "(0,)")] = "zero byte",
      [file("[('a\\x4', '<f4')]", "(0,)")] = "damaged",
      [file("'<f4'", "(-1,)")] = "damaged",
      [file("'<f4'", "(0, 1, 1, 1, 1, 1, 1, 1, 1)")] = "9 axes",
      [file(("["):rep(9999), "()")] = "too deep",
      ["\x93NUMPY\2\0\255\255\255\255"] = "claims",
      ["\x93NUMPY\9\0"] = "version 9",
    } do
      local a, problem = cl.load(support.write(path "bad.npy", contents))
      assert.is_nil(a)
      assert.is_truthy(problem:find(path "bad.npy: ", 1, true) and problem:find(cause, 1, true), problem)
    end
    assert.equal(allocations, cl.stats().allocations)
  end)

  it("stay whole when a save fails", function()
    local code = ("print(cl.save(%q, cl.empty(1 << 20)))"):format(support.write(path "old.npy", "old"))
    local output =
      support.shell(("trap '' XFSZ; ulimit -f 2000; %s -l cl=lunacl -e %s"):format(support.lua, support.quote(code)))
    -- Windows has no such limit, and so Wine has no error for it.
    assert.matches("nil.*old.npy: " .. (support.is_wine and "Invalid argument" or "File too large"), output)
    assert.equal("old", support.read(path "old.npy"))
    assert.is_nil(support.shell("ls -A " .. path ""):find "lunacl")
  end)
end)
