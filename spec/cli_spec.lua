local support = require "support"

describe("the lunacl command", function()
  local path = support.scratch()

  local function lunacl(arguments, environment)
    return support.shell(("%s %s bin/lunacl %s"):format(environment or "", support.lua, arguments))
  end

  it("lists devices, and finds them well", function()
    local name = require("lunacl").current().device.name
    for _, command in ipairs { "info", "doctor" } do
      local output, status = lunacl(command)
      assert.equal(0, status, output)
      assert.is_truthy(output:find(name, 1, true))
    end
  end)

  it("prints what cl.help gives", function()
    assert.same({ require("lunacl").help "image.resize" .. "\n", 0 }, { lunacl "help image.resize" })
    assert.matches("^usage: .* image%.resize ", (lunacl "help"))
    assert.same({ "lunacl: help: there is no entry for 'summ' (did you mean 'sum'?)\n", 1 }, { lunacl "help summ" })
  end)

  it("says what to install, and fails", function()
    local driver = support.is_windows and "the driver of your GPU" or "pocl-opencl-icd"
    for environment, advice in pairs { ["LUNACL_LIBRARY="] = "install", ["OCL_ICD_VENDORS="] = driver } do
      local output, status = lunacl("doctor", environment .. path "")
      assert.equal(1, status)
      assert.is_truthy(output:find(advice, 1, true), output)
      assert.equal(1, select(2, lunacl("info", environment .. path "")))
    end
  end)

  it("shows and clears the cache", function()
    local environment = "LUNACL_CACHE=" .. path "cache"
    lunacl("doctor", environment)
    assert.matches("cache: [1-9]%d* entries", (lunacl("cache", environment)))
    assert.matches("cache: 0 entries", (lunacl("cache clear", environment)))
  end)

  it("gives the version, and the family of kernels", function()
    assert.equal(("lunacl %s\n"):format(require("lunacl").version), (lunacl "--version"))
    assert.matches("gets the cpu kernels, because LUNACL_KERNELS says so", (lunacl("doctor", "LUNACL_KERNELS=cpu")))
    assert.equal(1, select(2, lunacl("doctor", "LUNACL_KERNELS=fastest")))
  end)

  it("has help, and refuses other words", function()
    assert.equal(0, select(2, lunacl "--help"))
    local output, status = lunacl "docter"
    assert.matches("'doctor'.*usage", output)
    assert.equal(2, status)
  end)
end)
