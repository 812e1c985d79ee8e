local cl = require "lunacl"
local families = require "lunacl.launch.families"
local jobs = require "lunacl.cli.tuning_jobs"
local support = require "support"

local device = cl.current().device
local usual = families.usual(device)

describe("LUNACL_KERNELS", function()
  local SUM = "print(cl.range(1, 3000, 'int32'):eval():cumsum()[3000], "
    .. "require('lunacl.launch.tuning').family(cl.current().device))"

  it("picks each family that the device can run, and refuses the others", function()
    for _, family in ipairs { "cpu", "portable", "subgroups", "nvidia" } do
      local output, status = support.script(SUM, { LUNACL_KERNELS = family })
      local obstacle = families.obstacle(device, family)
      assert.equal(obstacle and 1 or 0, status, output)
      assert.is_truthy(output:find(obstacle or "4501500\t" .. family, 1, true), output)
    end
  end)

  it("names the nearest family for a misspelt one", function()
    local output, status = support.script(SUM, { LUNACL_KERNELS = "portible" })
    assert.equal(1, status)
    assert.matches("must be cpu, portable, subgroups or nvidia, got 'portible'.*'portable'", output)
  end)

  it(
    "counts as unset when it is empty",
    function() assert.equal(("4501500\t%s\n"):format(usual), (support.script(SUM, { LUNACL_KERNELS = "" }))) end
  )
end)

describe("lunacl tune", function()
  local path = support.scratch()

  -- Only the running sum is checked and tuned, and the device is taken for a GPU with no sub-groups.
  local SHORT_SEARCH = [[
    local jobs, source = require "lunacl.cli.tuning_jobs", require "lunacl.codegen.source"
    for _, job in ipairs(jobs.list) do
      if job.name == "running sum" then jobs.list = { job } end
    end
    jobs.candidates = { cpu = {}, gpu = { single_pass = { packs = { 1 } } } }
    require("lunacl.launch.families").usual = function() return "portable", "the spec says so" end
    local run, assemble = require("lunacl.cli.tune").run, source.assemble
    require("lunacl.cli.tune").run = function(device, report) return run(device, report, 20000) end
    local function on_build(change)
      source.assemble = function(signature, settings, parts)
        local pieces, own_parameters = assemble(signature, settings, parts)
        pieces[1].text = settings.variant == "single_pass" and change(settings, pieces[1].text) or pieces[1].text
        return pieces, own_parameters
      end
    end
    local function spoil(text) return (text:gsub("value%.item = item;", "value.item = item + 1;")) end
    -- By this clock, any settings but the usual ones take half the time.
    local function favour_changes()
      local core, now, step = require "lunacl.core", 0, 1
      core.seconds = function() now = now + step; return now end
      local tuning = require "lunacl.launch.tuning"
      local override = tuning.override
      tuning.override = function(queue, primitive, changes)
        step = next(changes) and 0.5 or 1
        return override(queue, primitive, changes)
      end
    end
  ]]

  local function lunacl(folder, words, before)
    local code = ("%s %s os.exit(require('lunacl.cli').main { %s }, true)"):format(SHORT_SEARCH, before or "", words)
    return support.script(code, { LUNACL_CACHE = folder == "off" and folder or path(folder), LUNACL_KERNELS = false })
  end

  local function packs_in(folder)
    local code = SHORT_SEARCH .. "print(require('lunacl.launch.tuning').settings(cl.current(), 'single_pass').packs)"
    return tonumber((support.script(code, { LUNACL_CACHE = path(folder), LUNACL_KERNELS = false })))
  end

  local it_if_timed = support.it_if(not support.is_llvmpipe and not support.is_small, "a fast device")

  it_if_timed("keeps a faster setting for later runs, until it is reset or its file is damaged", function()
    local before = packs_in "faster"
    local output, status = lunacl("faster", "'tune'", "favour_changes()")
    assert.equal(0, status, output)
    assert.matches("the portable kernels are right.*single_pass: packs = 1", output)
    assert.equal(1, packs_in "faster")
    assert.matches("has set single_pass.packs = 1", (lunacl("faster", "'doctor'")))

    local file = output:match "kept in ([^\n]*)"
    local text = support.read(file)
    support.write(file, (text:gsub("packs 1", "packs 3")))
    assert.equal(before, packs_in "faster")
    support.write(file, text)
    assert.equal(1, packs_in "faster")

    assert.equal(0, select(2, lunacl("faster", "'tune', '--reset'")))
    assert.equal(before, packs_in "faster")
  end)

  it_if_timed("never keeps a setting that gives a wrong result", function()
    local fault = "favour_changes() on_build(function(settings, text) return settings.packs == 1 and spoil(text) end)"
    assert.matches("single_pass: the usual settings are best", (lunacl("wrong-setting", "'tune'", fault)))
  end)

  it_if_timed("falls back to a safer family where a result is wrong, and doctor says why", function()
    local output, status = lunacl("wrong", "'tune'", "on_build(function(_, text) return spoil(text) end)")
    assert.equal(0, status, output)
    assert.matches("the portable kernels get 'running sum' wrong\nthe cpu kernels are right", output)
    assert.matches(
      "gets the cpu kernels, because .* portable kernels get 'running sum' wrong",
      (lunacl("wrong", "'doctor'"))
    )
  end)

  it_if_timed("loses nothing if it is killed", function()
    lunacl("killed", "'tune'", "favour_changes()")
    local _, status =
      lunacl("killed", "'tune'", "on_build(function(settings) if settings.packs == 1 then os.exit(9) end end)")
    assert.equal(9, status)
    assert.equal(1, packs_in "killed")
  end)

  it("refuses an unknown device, and a cache that is off", function()
    local output, status = lunacl("none", "'tune', 'no such device'")
    assert.same({ 1, true }, { status, output:find "no OpenCL device matches" ~= nil }, output)
    output, status = lunacl("off", "'tune'")
    assert.same({ 1, true }, { status, output:find "needs the kernel cache, which is off" ~= nil }, output)
  end)

  support.it_if_large("has checks that accept each job's result, and refuse one with an element changed", function()
    local size = 20 * jobs.WIDTH
    for _, job in ipairs(jobs.list) do
      local inputs = jobs.inputs(job, size)
      assert.is_true(jobs.is_right(job, size, inputs), job.name)
      local spoilt = setmetatable({
        work = function(...)
          local result = job.work(...):copy()
          local middle = result:reshape(result.size)[{ { result.size // 2 + 1 + (result.size > 9000 and 5 or 0), -1 } }]
          middle[1] = middle[1] - 1
          return result
        end,
      }, { __index = job })
      assert.is_false(jobs.is_right(spoilt, size, inputs), job.name)
    end
  end)
end)
