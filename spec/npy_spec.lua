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
      ["PK\3\4rest"] = ".npz",
      [file("'<f4'", "(3,)") .. "12345678"] = "cut short",
      [file("'<f4'", "(3,)"):sub(1, 30)] = "cut short",
      [file("'<f8'", "(4611686018427387904, 4611686018427387904)")] = "cut short",
      [file("'|O'", "(1,)")] = "pickled",
      [file("'<U3'", "(0,)")] = "not supported",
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
    assert.matches("nil.*old.npy: File too large", output)
    assert.equal("old", support.read(path "old.npy"))
    assert.is_nil(support.shell("ls -A " .. path ""):find "lunacl")
  end)
end)
