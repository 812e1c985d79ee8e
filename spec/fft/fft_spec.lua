local cl = require "lunacl"
local core = require "lunacl.core"
local peers = require "support.peers"
local plans = require "lunacl.fft.plans"
local support = require "support"

local fails, fft = support.fails, cl.fft

if not core.plan_fft then return pending "FFTs (needs VkFFT)" end

describe("an FFT", function()
  local common = { dtypes = peers.INEXACT .. " float16 int32 uint8 bool", tolerance = 16 }

  local function along(length) return { "cl.fft.fft(a)", "np.fft.fft(a)", a = { 2, length } } end
  local long = support.is_small and 64 or 1 << 17
  peers.agree(
    "has any length",
    common,
    { along(1), along(2), along(1001), along(17), along(long), along(long // 4 + 3) }
  )

  peers.agree("takes NumPy's options", common, {
    {
      "cl.fft.ifft(a, { axis = 1, n = 12, norm = 'ortho' })",
      "np.fft.ifft(a, 12, 0, 'ortho')",
      a = { 7, 19 },
      empty = { a = { 0, 2 } },
    },
    {
      "cl.fft.fft2(a, { norm = 'forward' })",
      "np.fft.fft2(a, norm='forward')",
      a = { 3, 8, 6 },
      empty = { a = { 0, 2, 2 } },
    },
    { "cl.fft.ifftn(a, { axes = { 3, 1 }, shape = { 4, 17 } })", "np.fft.ifftn(a, (4, 17), (2, 0))", a = { 3, 2, 6 } },
    { "cl.fft.fft(a, { axis = 1 })", "np.fft.fft(a, axis=0)", a = { 56, 8 }, dtypes = "complex64" },
    {
      "cl.fft.fftshift(a), cl.fft.ifftshift(a, { axes = 2 })",
      "np.fft.fftshift(a), np.fft.ifftshift(a, 1)",
      a = { 4, 5 },
      tolerance = 0,
    },
    {
      "cl.fft.fftfreq(7, 0.1), cl.fft.fftfreq(4), cl.fft.rfftfreq(9, 2)",
      "np.fft.fftfreq(7, 0.1), np.fft.fftfreq(4), np.fft.rfftfreq(9, 2)",
    },
  })

  peers.agree("of real numbers has half the frequencies", { dtypes = peers.FLOATS .. " int16", tolerance = 16 }, {
    {
      "cl.fft.rfft(a), cl.fft.rfft(a, { n = 2 })",
      "np.fft.rfft(a), np.fft.rfft(a, 2)",
      a = { 3, 20 },
      empty = { a = { 0, 4 } },
    },
    { "cl.fft.rfftn(a, { axes = { 2, 1 } })", "np.fft.rfftn(a, axes=(1, 0))", a = { 9, 4 } },
    {
      "cl.fft.irfft(a), cl.fft.irfft(a, { n = 7 })",
      "np.fft.irfft(a), np.fft.irfft(a, 7)",
      a = { 2, 6 },
      dtypes = peers.INEXACT,
    },
    {
      "cl.fft.irfft2(cl.fft.rfft2(a)), cl.fft.irfftn(a, { shape = { 2, 1 } })",
      "a, np.fft.irfftn(a, (2, 1))",
      a = { 6, 36 },
    },
  })

  peers.agree("works where VkFFT's kernels cannot run", { dtypes = "complex64", tolerance = 16 }, {
    {
      "local plans = require 'lunacl.fft.plans'; local suit = plans.suit; plans.suit = function() end; "
        .. "local x = cl.fft.ifft2(a); plans.suit = suit; return x",
      "np.fft.ifft2(a)",
      a = { 4, 3 },
    },
  })

  local it_with_plans = support.it_if(plans.suit(cl.current()), "VkFFT's kernels")

  it_with_plans("leaves its input alone, keeps the order of queues, and shows in a profile", function()
    local other = cl.queue { out_of_order = true }
    local z = cl.zeros(8, { dtype = "complex64", queue = other })
    z[1] = 3
    local spectrum
    local profile = cl.profile(function() spectrum = fft.fft(z) end)
    z[1] = 0
    support.same(support.list(8, function() return { 3, 0 } end), spectrum)
    assert.matches("fft", tostring(profile))
  end)

  it_with_plans("keeps its plans with their context, and builds each once", function()
    local function count_objects()
      for _ = 1, 3 do
        collectgarbage()
      end
      return cl.stats().objects
    end
    local before = count_objects()
    do
      local z = cl.empty(8, { dtype = "complex64", queue = cl.queue(cl.context(cl.current().device)) })
      fft.fft(z)
      local stats = cl.stats()
      fft.fft(z).queue:finish()
      assert.equal(stats.builds + stats.cache_hits, cl.stats().builds + cl.stats().cache_hits)
    end
    assert.equal(before, count_objects())
  end)

  it_with_plans("plans again with smaller work-groups if the device refuses one", function()
    local run, refusals = core.run_fft_pass, 0
    finally(function() core.run_fft_pass = run end)
    core.run_fft_pass = function()
      core.run_fft_pass, refusals = run, refusals + 1
      return false
    end
    support.same({ { 3, 0 }, { -1, 0 } }, fft.fft(cl.array { 1, 2 }))
    assert.equal(1, refusals)
  end)

  it("comes to an end on a device with small work-groups", function()
    -- The transform of ones is their count, and then zeros.
    local code = 'print(("%.0f"):format(cl.fft.fft(cl.ones { 65, 2 }, { axis = 1 }):abs():sum()))'
    assert.equal("130\n", (support.script(code, { POCL_MAX_WORK_GROUP_SIZE = "64" })))
  end)

  it("refuses what is wrong", function()
    local a = cl.ones(4)
    fails(function() return fft.fft2(a) end, "2 or more axes")
    fails(function() return fft.fft(cl.ones(0)) end, "too short")
    fails(function() return fft.irfft(cl.ones(1)) end, "too short")
    fails(function() return fft.rfft(a:astype "complex64") end, "real numbers")
    fails(function() return fft.fft(a, { norm = "orto" }) end, "'ortho'")
    fails(function() return fft.fftn(a, { axes = { 1 }, shape = { 2, 2 } }) end, "2 lengths")
    fails(function() return fft.fft(a, { n = 1 << 50 }) end, "")
    fails(function() return fft.fftfreq(4, 0) end, "spacing")
  end)
end)
