local examples = require "support.examples"
local support = require "support"

local PAGES = {}
for page in support.shell("ls README.md CHANGELOG.md docs/*.md docs/reference/*.md"):gmatch "%S+" do
  PAGES[#PAGES + 1] = page
end

-- Gives a page's examples as transcripts. The block of text that follows a program is what it prints.
local function examples_in(page)
  local texts, text = {}, support.read(page)
  for code, finish in text:gmatch "```lua\n(.-)\n```\n()" do
    local output = text:match("^\n```text\n([^>].-)```", finish) or "...\n"
    texts[#texts + 1] = "> " .. code:gsub("\n", "\n>> ") .. "\n" .. output
  end
  for transcript in text:gmatch "```text\n(> .-)```" do
    texts[#texts + 1] = transcript
  end
  return texts
end

local function has_anchor(page, anchor)
  for heading in ("\n" .. support.read(page)):gmatch "\n#+ ([^\n]*)" do
    if heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor then return true end
  end
  return false
end

describe("the manual", function()
  local path = support.scratch()

  for _, page in ipairs(PAGES) do
    local texts = page:find "reference" and {} or examples_in(page)
    if #texts > 0 then examples.declare(page, texts, path) end
  end

  it("has no broken link", function()
    for _, page in ipairs(PAGES) do
      for file, anchor in support.read(page):gsub("```.-```", ""):gmatch "%]%(([^)#]*)#?([^)]*)%)" do
        local target = file == "" and page or page:gsub("[^/]*$", "") .. file
        assert.is_true(
          support.exists(target) or select(2, support.shell("test -d " .. target)) == 0,
          page .. " links to " .. file
        )
        assert.is_true(anchor == "" or has_anchor(target, anchor), ("%s links to %s#%s"):format(page, file, anchor))
      end
    end
  end)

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
