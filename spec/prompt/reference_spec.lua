-- The reference is true: its pages are current, its examples print what they show, and it has every option.

local cl = require "lunacl"
local entries = require "lunacl.prompt.entries"
local support = require "support"
local transcripts = require "support.transcripts"

local device = cl.current().device
local has_parts = true
for _, part in ipairs(require("lunacl.base.parts").list) do
  has_parts = has_parts and not require("lunacl.base.parts").problem(part.name)
end

-- The examples that a device or a build may be unable to run, by a pattern for their text.
local NEEDS = {
  { '"float64"', support.has_float64, "float64" },
  { "group = %d", device.max_work_group_size >= 3, "groups of three" },
  { "cl%.svm%(", #(device.svm_capabilities or {}) > 0 and not support.is_wine, "shared virtual memory" },
  { "cl%.compile", not support.is_wine, "separate compilation" },
  { "partition%({ counts", device.type == "cpu" and (device.partition_max_sub_devices or 0) > 1, "sub-devices" },
  { "cl%.image%.[nf][eor][wro]", device.image_support, "images" },
  { "cl%.sampler", device.image_support, "images" },
  { "%.npz", has_parts, "the optional parts" },
  { "cl%.fft%.", has_parts, "the optional parts" },
  { "cl%.linalg%.[qselp][rvis]", has_parts, "the optional parts" },
}

local function example_of(entry) return (assert(entry.text:match "```text\n(.-)```", entry.name)) end

local function lacking(example)
  for _, need in ipairs(NEEDS) do
    if example:find(need[1]) and not need[2] then return need[3] end
  end
end

-- This runs in a scratch folder, since examples write files. It also prints the options that each call accepts.
local RUN_EXAMPLES = [[
  local options, transcripts = require "lunacl.base.options", dofile(%q)
  local read = options.read
  function options.read(caller, given, rules)
    -- A generator of the library may have the name of a public function.
    for key in pairs(debug.traceback():find "generators.call" and {} or rules) do print("option", caller, key) end
    return read(caller, given, rules)
  end
  for example in io.open("examples.txt"):read("a"):gmatch "(.-)\f" do
    print(transcripts.check(example) or "agrees")
  end]]

describe("the comparison of an example with its output", function()
  it("fails for another value, text or count of lines", function()
    assert.is_nil(transcripts.check "> x = 2\n> x * 3, 1e-20\n6    1e-20\n")
    for _, wrong in ipairs { "7 1e-20\n", "6.0 1e-20\n", "6 2e-20\n", "6 0.1\n", "6\n", "", "6 1e-20\nmore\n" } do
      assert.matches("got:\n6", transcripts.check("> x = 2\n> x * 3, 1e-20\n" .. wrong))
    end
    assert.matches("got:\nstdin:1: no", transcripts.check "> error 'no'\n")
    assert.is_false(transcripts.agree("1.0+2.0i\n", "1.0-2.0i\n"))
    assert.is_true(transcripts.agree("{0.1, -2.0+0.0i}\n", "{0.10000001,  -2.0-1e-09i}\n"))
  end)
end)

describe("the reference", function()
  local path = support.scratch()
  local accepted = {}

  it("is what `make reference` writes", function()
    support.shell_in(".", ("mkdir %s && %s tools/reference.lua %s"):format(path "pages", support.lua, path "pages"))
    support.shell_in(".", "diff -r docs/reference " .. path "pages")
  end)

  for _, page in ipairs(entries.pages()) do
    local examples = {}
    for _, entry in ipairs(page.entries) do
      local need = lacking(example_of(entry))
      if need then pending(("runs the example of %s (needs %s)"):format(entry.name, need)) end
      examples[#examples + 1] = not need and example_of(entry) .. "\f" or nil
    end
    it("has examples that print what they show, in " .. page.name, function()
      support.write(path "examples.txt", table.concat(examples))
      support.write(path "transcripts.lua", support.read "spec/support/transcripts.lua")
      support.write(path "run.lua", RUN_EXAMPLES:format "transcripts.lua")
      local output = support.shell_in(path "", ("LUNACL_CACHE=off %s run.lua"):format(support.lua))
      output = output:gsub("option\t([^\t]+)\t(%S+)\n", function(caller, key)
        accepted[caller] = accepted[caller] or {}
        accepted[caller][key] = true
        return ""
      end)
      assert.equal(("agrees\n"):rep(#examples), output)
    end)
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
        nested[own][key] = not lacking(example_of(entry)) or nil
      end
    end)
    for caller, keys in pairs(accepted) do
      for key in pairs(listed[caller] and keys or {}) do
        assert.is_true(listed[caller][key], ("%s takes the option %s, which has no entry"):format(caller, key))
        count = count + 1
      end
      for key in pairs(nested[caller] or {}) do
        assert.is_true(keys[key], ("%s does not take its option %s"):format(caller, key))
      end
    end
    assert.is_true(count > 400, count)
  end)
end)
