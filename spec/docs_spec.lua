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

  it("troubleshoots only messages that exist", function()
    local source = support.shell("cat src/*.c src/*/*.c lua/lunacl/*.lua lua/lunacl/*/*.lua"):gsub('"%s+"', "")
    for cell in support.read("docs/troubleshooting.md"):gmatch "\n| (`[^|]*)" do
      for message in cell:gmatch "`(.-)`" do
        local is_known = source:find((message:gsub("^cannot complete", "complete")), 1, true) or message:find "^module"
        assert.is_truthy(is_known, message)
      end
    end
  end)
end)
