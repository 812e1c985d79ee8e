local cl = require "lunacl"
local parts = require "lunacl.base.parts"
local support = require "support"

local python, image, fails = support.find_python "tifffile", cl.image, support.fails
if parts.problem "tiff" or not python then return pending "TIFF files (needs libtiff and tifffile)" end

describe("a TIFF", function()
  local path, names = support.scratch(), nil

  local function run(job)
    local output, status = support.shell(("%s spec/support/archives.py %s %s"):format(python, path "", job))
    assert.equal(0, status, output)
    return output
  end

  lazy_setup(function() names = run "write_tiffs" end)

  local function is_same(expected, actual, name)
    assert.same({ expected.shape, expected.dtype }, { actual.shape, actual.dtype }, name)
    assert.is_true(expected:tobytes() == actual:tobytes(), name)
  end

  local function problem_of(name, opts)
    local a, problem = image.load(path(name), opts)
    assert.is_nil(a)
    assert.equal(path(name), problem:sub(1, #path(name)))
    return problem
  end

  it("loads as tifffile and Pillow wrote it, and as `info` says", function()
    for name in names:gmatch "[^\n]+" do
      if support.has_float64 or not name:find "float64" then
        local expected, info = assert(cl.load(path(name .. ".npy"))), assert(image.info(path(name .. ".tif")))
        is_same(expected, assert(image.load(path(name .. ".tif"))), name)
        local height, width, channels = table.unpack(expected.shape)
        local fields = { height = height, width = width, channels = channels or 1, dtype = expected.dtype, pages = 1 }
        fields.format = "tiff"
        assert.same(fields, info, name)
      end
    end
  end)

  it("gives its first page, any other, or all", function()
    local stack = cl.load(path "stack.npy")
    is_same(stack[1], image.load(path "stack.tif"))
    is_same(stack[5], image.decode(support.read(path "stack.tif"), { page = 5 }))
    is_same(stack, image.load(path "stack.tif", { pages = true }))
    assert.same({ 5, 1 }, { image.info(path "stack.tif").pages, select("#", image.load(path "stack.tif")) == 1 and 1 })
    assert.matches("no page 6, but only 5", problem_of("stack.tif", { page = 6 }))
    assert.matches("page 2 is {5, 5, 3} of uint8", problem_of("mixed.tif", { pages = true }))
    assert.same({ 1, 33, 50, 3 }, image.load(path "profiled.png", { pages = true }).shape)
  end)

  it("keeps every real dtype, pages and a profile, for others to read", function()
    local function save(name, a, opts)
      assert(image.save(path("ours " .. name .. ".tif"), a, opts))
      assert(cl.save(path("ours " .. name .. ".npy"), a))
      is_same(a, image.load(path("ours " .. name .. ".tif"), { pages = opts and opts.pages }), name)
    end
    for name in names:gmatch "(%w+) strips" do
      if support.has_float64 or name ~= "float64" then save(name, cl.load(path(name .. " strips.npy"))) end
    end
    save("mask", cl.load(path "fax.npy"))
    save("bands", cl.load(path "bands.npy"), { compress = true })
    save("pages", cl.load(path "stack.npy")[{ { 1, 3 } }], { pages = true })
    for _, name in ipairs { "profiled.png", "profiled.jpg", "mixed.tif" } do
      local icc = image.info(path(name)).icc
      assert.equal(support.read(path "profile"), icc)
      assert(image.save(path("with profile" .. name:sub(-4)), image.load(path(name)), { icc = icc }))
    end
    run "check_tiffs"
  end)

  it("unpacks samples of 4 and of 12 bits", function()
    for bits, expected in pairs { [4] = { { 17, 34 } }, [12] = { { 0x123, 0x456 } } } do
      local bytes = image.encode(cl.array({ { 0x3412, 0x7856 } }, "uint16"), "tiff")
      support.same(expected, image.decode((bytes:gsub("\2\1\3\0\1\0\0\0\16", "\2\1\3\0\1\0\0\0" .. string.char(bits)))))
    end
  end)

  it("is refused if a JPEG in it lacks some of the picture's pixels", function()
    for _, name in ipairs { "narrow strip", "low strip", "narrow tile", "low tile" } do
      assert.matches("damaged TIFF: .*got 24x20", problem_of(name .. ".tif"))
    end
  end)

  it("says what is wrong with it, before any large allocation", function()
    assert.matches("YCbCr colours outside JPEG is not supported", problem_of "YCbCr.tif")
    assert.matches("a tile is missing", problem_of "sparse.tif")
    assert.matches("inks other than CMYK", problem_of "inks.tif")
    assert.matches("ImageJ stack of 5 images", problem_of("one page of five.tif", { pages = true }))
    assert.matches("frames have no pages", problem_of("truncated.tif", { pages = true }))
    assert.matches(
      "on 5 pages is more than the limit of 400",
      problem_of("stack.tif", { pages = true, max_pixels = 400 })
    )
    for _, name in ipairs { "uint16 tiles.tif", "uint8 strips.tif", "jpeg.tif", "stack.tif" } do
      local bytes = support.read(path(name))
      for _, length in ipairs { 6, 100, #bytes // 2 } do
        support.write(path "cut.tif", bytes:sub(1, length))
        assert.matches("damaged TIFF", problem_of("cut.tif", { pages = true }))
      end
    end
    local dot = image.encode(cl.zeros({ 1, 1 }, "uint8"), "tiff")
    for side, cause in pairs { ["\255\255"] = "limit", ["\0\100"] = "cut short" } do
      support.write(path "huge.tif", (dot:gsub("([\0\1]\1\3\0\1\0\0\0)\1\0", "%1" .. side)))
      assert.matches(cause, problem_of "huge.tif")
    end
    fails(function() return image.save(path "a.png", cl.ones { 2, 2, 2 }, { pages = true }) end, "only TIFF")
    fails(function() return image.save(path "a.tif", cl.ones({ 2, 2 }, "complex64")) end, "real numbers")
  end)

  it("names the package to install if libtiff is missing", function()
    local code = ("print(cl.image.load(%q))"):format(path "stack.tif")
    assert.matches(
      "TIFF files need libtiff.*install libtiff6",
      (support.script(code, { LUNACL_TIFF = "no-such-library" }))
    )
  end)
end)
