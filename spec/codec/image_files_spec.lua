local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local python = support.find_python()
local it_with_pillow = support.it_if(python, "Pillow")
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
        local a, name = noise(shape, dtype), path(support.odd_name .. ".PNG")
        assert.is_true(cl.image.save(name, a))
        os.remove(path "really.jpg")
        assert(os.rename(name, path "really.jpg"))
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
    assert.matches("not a PNG or JPEG picture, nor a TIFF", problem_with("text.png", "hello"))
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

  -- Each line that the reference script prints names a picture file and a file of its expected samples.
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

  it_with_pillow(
    "read baseline, progressive, grey and CMYK JPEG as Pillow does",
    function() check_against_reference("jpeg", 4, 2) end
  )

  it_with_pillow(
    "turn a PNG as Pillow does, however it says so",
    function() check_against_reference("orientations", 100) end
  )

  it("turn a JPEG by its XMP, unless its EXIF has an orientation", function()
    local bytes = cl.image.encode(noise({ 4, 6 }, "uint8"), "jpeg")
    local stored = cl.image.decode(bytes)
    local function with_segments(...)
      local segments = ""
      for _, data in ipairs { ... } do
        segments = segments .. "\xff\xe1" .. (">I2"):pack(#data + 2) .. data
      end
      return cl.image.decode(bytes:sub(1, 2) .. segments .. bytes:sub(3))
    end
    local xmp = 'http://ns.adobe.com/xap/1.0/\0<x tiff:Orientation="3"/>'
    local exif = "Exif\0\0MM" .. (">I2I4I2 I2I2I4I4 I4"):pack(42, 8, 1, 0x112, 4, 1, 5, 0)
    same(stored:flip({ 1, 2 }):totable(), with_segments(xmp))
    same(stored:transpose():totable(), with_segments(xmp, exif))
    same(stored:transpose():totable(), with_segments(exif:sub(1, 18), "Exif\0\0" .. exif:sub(19)))
  end)

  -- Cuts the file at every length. It must load from `whole` bytes on, and never load wrongly.
  local function check_cuts(bytes, whole, name)
    local expected = cl.image.decode(bytes):tobytes()
    for length = 8, #bytes do
      local a, problem = cl.image.decode(bytes:sub(1, length))
      local label = ("%s, %d of %d bytes: %s"):format(name, length, #bytes, problem)
      assert.is_true(
        a and a:tobytes() == expected or not a and length < whole and problem:find "cut short" ~= nil,
        label
      )
    end
  end

  it("need no end marker, but all their pixels", function()
    -- A PNG ends with two checksums of 4 bytes, and a chunk of 12.
    for format, ending in pairs { png = 19, jpeg = 2 } do
      local bytes = cl.image.encode(noise({ 9, 17, 3 }, "uint8"), format)
      check_cuts(bytes, #bytes - ending, format)
    end
  end)

  it_with_pillow("need every scan of a progressive JPEG", function()
    local code = [[
from PIL import Image
import sys
Image.effect_noise((24, 16), 40).convert("RGB").save(sys.argv[1], progressive=True)]]
    support.shell(("%s -c %s %s"):format(python, support.quote(code), path "scans.jpg"))
    local bytes = support.read(path "scans.jpg")
    check_cuts(bytes, #bytes - 2, "progressive")
    assert.matches("cut short", select(2, cl.image.decode(bytes:match "^(.*)\xff\xda")))
  end)

  it_with_data("need every pass of an interlaced PNG, and a right checksum", function()
    for _, name in ipairs { "basi0g08", "s01i3p01", "s07i3p02" } do
      local bytes = support.read(("%s/pngsuite/%s.png"):format(support.data, name))
      check_cuts(bytes, #bytes - 19, name)
      assert.matches("CRC", select(2, cl.image.decode(bytes:sub(1, -17) .. "\0\0\0\0")))
    end
  end)

  it("name a format that they do not read", function()
    local jpeg = cl.image.encode(noise({ 8, 8 }, "uint8"), "jpeg")
    local function with_frame(start) return (jpeg:gsub("\xff\xc0\0\11\8", start, 1)) end
    for name, bytes in pairs {
      ["12-bit JPEG"] = with_frame "\xff\xc1\0\11\12",
      ["lossless JPEG"] = with_frame "\xff\xcb\0\11\8",
      ["hierarchical JPEG"] = with_frame "\xff\xc5\0\11\8",
      ["JPEG-LS"] = with_frame "\xff\xf7\0\11\8",
      ["AVIF"] = "\0\0\0\24ftypmif1\0\0\0\0mif1avif",
      ["HEIC (HEIF)"] = "\0\0\0\24ftypheic\0\0\0\0mif1heic",
      ["JPEG XL"] = "\0\0\0\fJXL \r\n\x87\n",
    } do
      assert.matches(name .. " is not supported", select(2, cl.image.decode(bytes)), 1, true)
    end
  end)

  it_with_pillow("name the other formats that Pillow writes", function()
    local names = { "GIF", "BMP", "WebP", "JPEG 2000", "PPM", "ICO", "TGA", "PCX", "SGI", "DDS", "PDF" }
    local code = [[
from PIL import Image
import sys
for name in sys.argv[2].split(","):
    Image.new("RGB", (16, 16)).save(sys.argv[1] + name, name.replace(" ", ""))]]
    local listed = support.quote(table.concat(names, ","))
    assert.same({ "", 0 }, { support.shell(("%s -c %s %s %s"):format(python, support.quote(code), path "", listed)) })
    for _, name in ipairs(names) do
      assert.matches(": " .. name .. ".* is not supported", select(2, cl.image.load(path(name))))
    end
  end)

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
