local cl = require "lunacl"
local core = require "lunacl.core"
local source = require "lunacl.codegen.source"
local support = require "support"
local tuning = require "lunacl.launch.tuning"
local warps = require "lunacl.launch.warps"

local same, tables = support.same, support.tables
local device = cl.current().device

--- Checks the kernels that look back, on so many numbers.
local function check_look_backs(count)
  local values, sums, odd = support.integers(count, 0, 255), {}, {}
  for k, value in ipairs(values) do
    sums[k] = (sums[k - 1] or 0) + value
    if value % 2 == 1 then odd[#odd + 1] = value end
  end
  local a = cl.array(values, "uint32")
  table.sort(values)
  same({ sums, odd, values }, tables(a:cumsum(), a[(a & 1):eq(1)], a:sort { bits = 8 }))
end

describe("a look-back", function()
  local file = source.assemble

  --- Numbers the work-groups backwards, so that each starts before all the tiles that it needs.
  local function start_groups_backwards()
    source.assemble = function(...)
      local pieces, own_parameters = file(...)
      pieces[1].text = "size_t from_last(void) { return get_num_groups(0) - 1 - get_group_id(0); }\n"
        .. pieces[1].text:gsub("get_group_id%(0%)", "from_last()")
      return pieces, own_parameters
    end
  end

  local function use_small_tiles()
    support.force "gpu"
    tuning.override(cl.current(), "single_pass", { group = 64, packs = 1, spins = 2, min_length = 1 })
    tuning.override(cl.current(), "compact", { group = 64, item_bytes = 16, spins = 2 })
    tuning.override(cl.current(), "sort", { group = 64, item_bytes = 16, spins = 2, row_items = 0 })
  end

  after_each(function()
    source.assemble = file
    tuning.force(nil)
  end)

  it("is right when every earlier tile is late", function()
    use_small_tiles()
    start_groups_backwards()
    check_look_backs(support.is_small and 1100 or 9001)
  end)

  support.it_if(support.is_llvmpipe, "a limit on loops")("is right with late tiles at its longest row", function()
    support.force "gpu"
    start_groups_backwards()
    for _, primitive in ipairs { "sort", "single_pass", "compact" } do
      check_look_backs(tuning.settings(cl.current(), primitive).max_elements)
    end
  end)

  it("keeps no bytes from past the end of the last tile", function()
    support.force "gpu"
    for _, count in ipairs { 100, 3001 } do
      local values, odd = support.integers(count, 0, 255), {}
      for _, value in ipairs(values) do
        if value % 2 == 1 then odd[#odd + 1] = value end
      end
      local a = cl.array(values, "uint8")
      same(odd, a[(a & 1):eq(1)])
    end
  end)

  support.it_if(not support.is_small and not support.is_llvmpipe, "a fast device")(
    "gives a running sum of floats the same bits when tiles are late, through three levels of them",
    function()
      local size = 300001
      local tenths, exact = cl.full(size, 0.1):eval(), (cl.range(1, size, "float32") * support.float32(0.1)):eval()
      use_small_tiles()
      local in_order = tenths:cumsum():eval()
      use_small_tiles()
      start_groups_backwards()
      local backwards = tenths:cumsum():eval()
      same(in_order:totable(), backwards)
      source.assemble = file
      tuning.force(nil)
      assert.is_true(in_order:allclose(exact, { rtol = 1e-5 }))
    end
  )
end)

describe("sub-groups", function()
  local it_if_offered = support.it_if(warps.has_subgroups(device), "sub-groups")
  local generated_kernel, platform_version = core.generated_kernel, core.platform_version

  after_each(function()
    core.generated_kernel, core.platform_version = generated_kernel, platform_version
    tuning.force(nil)
  end)

  local function check_all()
    local rows = { support.integers(700, 0, 99), support.integers(700, 0, 99) }
    local sums = { 0, 0 }
    for k = 1, 700 do
      sums[1], sums[2] = sums[1] + rows[1][k], sums[2] + rows[2][k]
    end
    local a = cl.array(rows, "int32")
    same({ sums, sums }, tables(a:sum(2), a:cumsum(2)[{ {}, 700 }]))
    check_look_backs(16001)
  end

  local function has_everything() return true end

  it("are required to have a width only if the device lists it", function()
    local wide = warps.for_subgroups { has = has_everything, sub_group_sizes_intel = { 32, 64 } }
    local any = warps.for_subgroups { has = has_everything, sub_group_sizes_intel = { 8, 16, 32 } }
    assert.same({ 0, 1, 16 }, { wide.sets_width, any.sets_width, any.warp })
  end)

  it("are not used on a device of OpenCL 1.2, whatever its platform", function()
    core.platform_version = function() return 210 end
    assert.is_false(warps.has_subgroups { has = has_everything, version = "OpenCL 1.2 " })
    assert.is_true(warps.has_subgroups { has = has_everything, version = "OpenCL 2.0 " })
  end)

  it_if_offered("are as wide as the built kernel says, where the width cannot be chosen", function()
    tuning.force("subgroups", { sets_width = 0, warp = 32 })
    tuning.override(cl.current(), "sort", { prefers_ballot = 1 })
    check_all()
  end)

  it_if_offered("work with Intel's shuffles, and with no ballot", function()
    tuning.force("subgroups", { has_intel_shuffle = device:has "cl_intel_subgroups" and 1 or 0, has_ballot = 0 })
    check_all()
  end)

  it_if_offered("work with neither shuffles nor ballots, 64 wide", function()
    tuning.force("subgroups", { has_shuffle = 0, has_ballot = 0, warp = 64 })
    check_all()
  end)

  it_if_offered("give way to barriers if the width changes with each build", function()
    local widths = 0
    core.generated_kernel = function(program, fields)
      local kernel, largest = generated_kernel(program, fields)
      widths = widths + (fields.has_subgroups and 1 or 0)
      return kernel, largest, 8 << widths % 2 * 3
    end
    tuning.force "subgroups"
    same({ 55, 155 }, cl.range(1, 20, "int32"):reshape({ 2, 10 }):eval():cumsum(2)[{ {}, 10 }])
    assert.is_true(widths > 0)
  end)
end)
