-- Rules of OpenCL C that the drivers here let pass, and others do not.

local support = require "support"

--- Lists the files under kernels/ whose code, without its comments, has a pattern.
local function files_with(pattern)
  local found = {}
  for path in support.shell("ls kernels/*/*.cl"):gmatch "%S+" do
    if support.read(path):gsub("/%*.-%*/", ""):find(pattern) then found[#found + 1] = path end
  end
  return found
end

describe("the library's kernels", function()
  it("have no variadic macros", function() assert.same({}, files_with "%.%.%.%)") end)

  it("use no reserved word as a name", function()
    for word in ("complex generic imaginary pipe quad uniform"):gmatch "%S+" do
      assert.same({}, files_with("[^%w_/]" .. word .. "[^%w_]"), word)
    end
  end)
end)
