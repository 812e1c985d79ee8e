local support = require "support"

describe("the manual", function()
  for page in support.shell("ls README.md docs/*.md"):gmatch "%S+" do
    local code = {}
    for block in support.read(page):gmatch "```lua\n(.-)```" do
      code[#code + 1] = "do\n" .. block .. "end\n"
    end
    if #code > 0 then
      it("has examples that run in " .. page, function()
        local output, status = support.script(table.concat(code))
        assert.equal(0, status, output)
      end)
    end
  end
end)
