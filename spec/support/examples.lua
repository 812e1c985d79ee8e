-- Declares the specs that run the examples of the manual.

local assert = require "luassert"
local busted = require "busted"
local cl = require "lunacl"
local parts = require "lunacl.base.parts"
local support = require "support"

local examples = {}

local device = cl.current().device
local has_parts = true
for _, part in ipairs(parts.list) do
  has_parts = has_parts and not parts.problem(part.name)
end

-- The examples that a device or a build may be unable to run, by a pattern for their text.
local NEEDS = {
  { '"float64"', support.has_float64, "float64" },
  { "group = %d", device.max_work_group_size >= 3, "groups of three" },
  { "cl%.link", not support.is_llvmpipe, "a linker that takes two versions of SPIR-V" },
  { "cl%.svm%(", #(device.svm_capabilities or {}) > 0 and not support.is_wine, "shared virtual memory" },
  { "cl%.user_event", not device.name:find "Oclgrind", "waiting for user events" },
  { "cl%.compile", not support.is_wine, "separate compilation" },
  { "partition%({ counts", device.type == "cpu" and (device.partition_max_sub_devices or 0) > 1, "sub-devices" },
  { "cl%.image%.new", device.image_support, "images" },
  { "cl%.image%.from_array", device.image_support, "images" },
  { "cl%.image%.formats", device.image_support, "images" },
  { "cl%.sampler", device.image_support, "images" },
  { "reducing axis", device.type == "cpu" and not os.getenv "LUNACL_KERNELS", "the plans of a CPU" },
  { "%.npz", has_parts, "the optional parts" },
  { "cl%.fft%.", has_parts, "the optional parts" },
  { "cl%.linalg%.", has_parts, "the optional parts" },
}

--- Names what the example needs and is missing here, if anything is.
function examples.lacking(text)
  for _, need in ipairs(NEEDS) do
    if text:find(need[1]) and not need[2] then return need[3] end
  end
end

--- The options that each call accepted while the examples ran, as a set for each name.
examples.accepted = {}

-- This runs in a scratch folder, since examples write files. It also prints the options that each call accepts.
local RUN_EXAMPLES = [[
  local options, transcripts = require "lunacl.base.options", dofile "transcripts.lua"
  local read = options.read
  function options.read(caller, given, rules)
    -- A generator of the library may have the name of a public function.
    for key in pairs(debug.traceback():find "generators.call" and {} or rules) do print("option", caller, key) end
    return read(caller, given, rules)
  end
  for example in io.open("examples.txt"):read("a"):gmatch "(.-)\f" do
    print(transcripts.check(example) or "agrees")
  end]]

--- Declares a spec that runs these transcripts in one process. `path` is from `support.scratch`.
function examples.declare(page, texts, path)
  local runnable = {}
  for _, text in ipairs(texts) do
    local need = examples.lacking(text)
    if need then busted.pending(("runs an example in %s (needs %s)"):format(page, need)) end
    runnable[#runnable + 1] = not need and text .. "\f" or nil
  end
  if #runnable == 0 then return end
  busted.it("has examples that print what they show, in " .. page, function()
    support.write(path "examples.txt", table.concat(runnable))
    support.write(path "transcripts.lua", support.read "spec/support/transcripts.lua")
    support.write(path "run.lua", RUN_EXAMPLES)
    local output = support.shell_in(path "", ("LUNACL_CACHE=off %s run.lua"):format(support.lua))
    output = output:gsub("option\t([^\t]+)\t(%S+)\n", function(caller, key)
      examples.accepted[caller] = examples.accepted[caller] or {}
      examples.accepted[caller][key] = true
      return ""
    end)
    assert.equal(("agrees\n"):rep(#runnable), output)
  end)
end

return examples
