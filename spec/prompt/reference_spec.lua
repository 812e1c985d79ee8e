-- The reference is true: its pages are current, its examples print what they show, and it has every option.

local entries = require "lunacl.prompt.entries"
local examples = require "support.examples"
local support = require "support"
local transcripts = require "support.transcripts"

local function example_of(entry) return (assert(entry.text:match "```text\n(.-)```", entry.name)) end

describe("the comparison of an example with its output", function()
  it("fails for another value, text or count of lines", function()
    assert.is_nil(transcripts.check "> x = 2\n> x * 3, 1e-20\n6    1e-20\n")
    for _, wrong in ipairs { "7 1e-20\n", "6.0 1e-20\n", "6 2e-20\n", "6 0.1\n", "6\n", "", "6 1e-20\nmore\n" } do
      assert.matches("got:\n6", transcripts.check("> x = 2\n> x * 3, 1e-20\n" .. wrong))
    end
    assert.matches("got:\nstdin:1: no", transcripts.check "> error 'no'\n")
    assert.matches("got:\nstdin:1: no", transcripts.check "> error 'no'\n...\n")
    assert.is_false(transcripts.agree("1.0+2.0i\n", "1.0-2.0i\n"))
    assert.is_true(transcripts.agree("{0.1, -2.0+0.0i}\n", "{0.10000001,  -2.0-1e-09i}\n"))
  end)
end)

describe("the reference", function()
  local path = support.scratch()

  it("is what `make reference` writes", function()
    support.shell_in(".", ("mkdir %s && %s tools/reference.lua %s"):format(path "pages", support.lua, path "pages"))
    support.shell_in(".", "diff -r docs/reference " .. path "pages")
  end)

  for _, page in ipairs(entries.pages()) do
    examples.declare(page.name, support.list(#page.entries, function(k) return example_of(page.entries[k]) end), path)
  end

  it("lists the options that each function takes, and no others", function()
    local listed, nested, count = {}, {}, 0
    entries.each(function(name, entry)
      local own = select(2, entries.split(name))
      listed[own], nested[own] = listed[own] or {}, nested[own] or {}
      for item in entry.text:gmatch "\n *%- (`[%w_`, ]*`)" do
        for key in item:gmatch "[%w_]+" do
          listed[own][key] = true
        end
      end
      for key in entry.text:gsub("\n%- Result.*", ""):gmatch "\n  %- `([%w_]+)`" do
        nested[own][key] = not examples.lacking(example_of(entry)) or nil
      end
    end)
    for caller, keys in pairs(examples.accepted) do
      for key in pairs(listed[caller] and keys or {}) do
        assert.is_true(listed[caller][key], ("%s takes the option %s, which has no entry"):format(caller, key))
        count = count + 1
      end
      for key in pairs(nested[caller] or {}) do
        assert.is_true(keys[key], ("%s does not take its option %s"):format(caller, key))
      end
    end
    assert.is_true(count > 300, count)
  end)
end)
