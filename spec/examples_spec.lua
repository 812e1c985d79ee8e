local cl = require "lunacl"
local parts = require "lunacl.base.parts"
local support = require "support"

describe("examples", function()
  local path = support.scratch()

  local function run(name, ...)
    local command = { support.lua, "examples/" .. name .. ".lua" }
    for _, argument in ipairs { ... } do
      command[#command + 1] = support.quote(argument)
    end
    return support.shell(table.concat(command, " "))
  end

  for _, name in ipairs {
    "first_kernel",
    "transpose",
    "pipeline",
    "monte_carlo",
    "kmeans",
    "heat",
    "particles",
    "life",
    "nbody",
    "mandelbrot",
  } do
    it(name .. " passes its own check", function()
      local output, status = run(name, path((name == "heat" or name == "mandelbrot") and "out.png" or "trace.json"))
      assert.equal(0, status, output)
    end)
  end

  for name, part in pairs { vortices = "fft", cells = "tiff" } do
    support.it_if(not parts.problem(part), part)(name .. " passes its own check, and draws a picture", function()
      -- On llvmpipe, the whole flow would take many minutes.
      local output, status = run(name, path "out.png", name == "vortices" and support.is_llvmpipe and "20" or nil)
      assert.equal(0, status, output)
      assert.equal(256, cl.image.info(path "out.png").height)
    end)
  end

  it("enhance spreads a dull picture over all levels", function()
    local output, status = run("enhance", "", path "out.png")
    assert.equal(0, status, output)
    assert.is_truthy(output:find(cl.current().device.name, 1, true))
    local quarters, bytes = { 0, 0, 0, 0 }, cl.image.load(path "out.png", { channels = 1 }):tobytes()
    for k = 1, #bytes do
      local quarter = bytes:byte(k) // 64 + 1
      quarters[quarter] = quarters[quarter] + 1 / #bytes
    end
    support.same({ 0.25, 0.25, 0.25, 0.25 }, quarters, 0.08)
  end)

  it("undistort passes its own check, and thumbnail shrinks what methods draws", function()
    assert.equal(0, select(2, run "undistort"))
    assert.equal(0, select(2, run("methods", path "methods.png")))
    local output, status = run("thumbnail", "103", path "", path "absent.png", path "methods.png")
    assert.matches("absent.png: No such file", output)
    support.same({ 1, { 20, 103, 3 } }, { status, cl.image.load(path "methods.png.thumb.png").shape })
  end)

  it("enhance says which file it cannot read", function()
    local output, status = run("enhance", path "absent.jpg", path "out.png")
    assert.matches("absent.jpg: No such file", output)
    assert.equal(1, status)
  end)
end)
