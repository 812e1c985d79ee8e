local cl = require "lunacl"
local support = require "support"

local function read_rockspec(version)
  local fields = {}
  assert(loadfile(("rockspec/lunacl-%s-1.rockspec"):format(version), "t", fields))()
  return fields
end

describe("the release", function()
  local path = support.scratch()

  it("has one versioned rockspec, which is the development one but for its version", function()
    local expected = read_rockspec "scm"
    expected.version, expected.source.tag = cl.version .. "-1", "v" .. cl.version
    assert.same(expected, read_rockspec(cl.version), "run `make rockspec`")
    assert.equal(2, select(2, support.shell("ls rockspec"):gsub("\n", "")))
  end)

  it("heads the changelog", function() assert.equal(cl.version, support.read("CHANGELOG.md"):match "\n## (%S+)") end)

  it("refuses in one line to build for an older Lua", function()
    for _, version in ipairs { "5.1", "5.3" } do
      support.write(path "lua", "#!/bin/sh\necho " .. version)
      local command = "chmod +x %s && MAKEFLAGS= make --no-print-directory LUA=%s BUILD=%s"
      local output, status = support.shell(command:format(path "lua", path "lua", path "build"))
      assert.matches("^[^\n]*needs Lua 5.4 or 5.5, but [^\n]* is Lua " .. version .. "[^\n]*\n$", output)
      assert.equal(2, status)
    end
  end)
end)
