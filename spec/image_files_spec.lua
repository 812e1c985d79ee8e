local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local python = support.find_python()
local it_with_data = support.it_if(support.data and python, "LUNACL_TEST_DATA and Pillow")

local function noise(shape, dtype)
  local count = shape[1] * shape[2] * (shape[3] or 1) * cl.dtype(dtype).size
  return cl.frombytes(string.char(table.unpack(support.integers(count, 0, 255))), dtype, shape)
end

describe("image files", function()
  local path = support.scratch()

  it("keep every sample in a PNG, under any name", function()
    for _, dtype in ipairs { "uint8", "uint16" } do
      for _, shape in ipairs { { 1, 1 }, { 5, 7, 2 }, { 7, 5, 3 }, { 3, 9, 4 } } do
        local a, name = noise(shape, dtype), path "my café.PNG"
        assert.is_true(cl.image.save(name, a))
        os.rename(name, path "really.jpg")
        local back = assert(cl.image.load(path "really.jpg"))
        same({ dtype, shape, a:tobytes() }, { back.dtype, back.shape, back:tobytes() })
      end
    end
  end)

  it(
    "save floats from 0 to 1 as 8 bits",
    function()
      same(
        { { 0, 0, 128, 255, 255, 0 } },
        cl.image.decode(cl.image.encode(cl.array { { -1, 0, 0.501, 1, 9, 0 / 0 } }, "png"))
      )
    end
  )

  it(
    "round float16 once",
    function() same({ { 255 } }, cl.image.decode(cl.image.encode(cl.array({ { 1 - 2 ^ -9 } }, "float16"), "png"))) end
  )

  it("convert to the channels asked for", function()
    local colour = cl.image.encode(cl.array({ { { 200, 100, 50 } } }, "uint8"), "png")
    same({ { 124 } }, cl.image.decode(colour, { channels = 1 }))
    same({ { { 200, 100, 50, 255 } } }, cl.image.decode(colour, { channels = 4 }))
    same(
      { { { 9, 9, 9 } } },
      cl.image.decode(cl.image.encode(cl.array({ { { 9, 1 } } }, "uint8"), "png"), { channels = 3 })
    )
  end)

  it("give nil and the path for a file that is missing, unknown, cut short or too large", function()
    local function problem_with(name, contents, opts)
      local a, problem = cl.image.load(contents and support.write(path(name), contents) or path(name), opts)
      assert.is_nil(a)
      assert.is_truthy(problem:find(path(name), 1, true))
      return problem
    end
    assert.matches("No such file", problem_with "absent.png")
    assert.matches("not a PNG or JPEG", problem_with("text.png", "hello"))
    for _, format in ipairs { "png", "jpeg" } do
      local bytes = cl.image.encode(noise({ 20, 30, 3 }, "uint8"), format)
      for length = 9, #bytes - 20, 97 do
        assert.matches("damaged", problem_with("cut", bytes:sub(1, length)))
      end
      assert.matches("30 by 20.*max_pixels", problem_with("large", bytes, { max_pixels = 599 }))
    end
  end)

  it("leave the old file whole when a save fails", function()
    local name = support.write(path "old.jpg", "old")
    fails(function() cl.image.save(name, noise({ 2, 2, 4 }, "uint8")) end, "alpha")
    fails(function() cl.image.save(name, cl.empty({ 2, 2 }, "int32")) end, "astype")
    assert.matches("old.jpg", select(2, cl.image.save(name, cl.zeros({ 1, 70000 }, "uint8"))))
    assert.equal("old", support.read(name))
    assert.matches("No such file", select(2, cl.image.save(path "no/folder.png", noise({ 1, 1 }, "uint8"))))
    assert.matches("%.png", select(2, cl.image.save(path "a.gif", noise({ 1, 1 }, "uint8"))))
  end)

  -- Each line that the reference prints is a file and the file of its samples.
  local function check_against_reference(arguments, least, tolerance)
    local listing, status =
      support.shell(("%s spec/support/pictures.py %s %s"):format(python, support.quote(path ""), arguments))
    assert.equal(0, status, listing)
    local count = 0
    for file, samples, shape in listing:gmatch "([^\t\n]+)\t([^\t]+)\t([^\n]+)" do
      local a = assert(cl.image.load(file))
      assert.equal(shape, table.concat(a.shape, " "), file)
      if tolerance then
        assert.is_true(
          (a:astype "int16" - cl.frombytes(support.read(samples), "uint8", a.shape)):abs():max() <= tolerance,
          file
        )
      else
        assert.is_true(a:tobytes() == support.read(samples), file)
      end
      count = count + 1
    end
    assert.is_true(count >= least)
  end

  support.it_if(python, "Pillow")(
    "read baseline, progressive, grey and CMYK JPEG as Pillow does",
    function() check_against_reference("jpeg", 4, 2) end
  )

  it_with_data("read PngSuite to the right pixels", function()
    check_against_reference("png " .. support.quote(support.data .. "/pngsuite"), 100)
    local deep = cl.image.load(support.data .. "/pngsuite/basn0g16.png")
    same({ { 0, 2304, 4608, 6912 }, 37857070 }, { deep[{ 1, { 1, 4 } }]:totable(), deep:sum() })
  end)

  it_with_data(
    "turn the eight orientations upright",
    function() check_against_reference("photos " .. support.quote(support.data .. "/photos"), 8, 2) end
  )
end)
