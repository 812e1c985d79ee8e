local support = require "support"

local STORE = "kernel void f(float a, global float *x) { *x = a * (VALUE); }"

describe("the kernel cache", function()
  local path = support.scratch()

  local function run(environment)
    local output, status = support.script(
      ([[
      local x = cl.zeros(1)
      cl.program('#include "value.h"\n%s', { include = %q }).f(1, 1, x)
      print(x:sum(), cl.stats().builds, cl.stats().cache_hits)
      os.exit(0)]]):format(STORE, path ""),
      environment or { LUNACL_CACHE = path "new/cache" }
    )
    assert.equal(0, status, output)
    return output
  end

  it("builds nothing twice, notices a changed header, and survives damage", function()
    support.write(path "value.h", "#define VALUE 1")
    assert.equal("1.0\t2\t0\n", run())
    assert.equal("1.0\t0\t2\n", run())
    support.write(path "value.h", "#define VALUE 2")
    assert.equal("2.0\t1\t1\n", run())
    -- Wine shows a file that only its owner may use as mode 750.
    local modes = support.is_windows and ("750\n"):rep(4) or "700\n600\n600\n600\n"
    assert.equal(modes, (support.shell(("cd %s && stat -c %%a . *"):format(path "new/cache"))))
    support.shell(("cd %s && truncate -s -100 * && echo mine >notes"):format(path "new/cache"))
    assert.equal("2.0\t2\t0\n", run())
    support.shell(("chmod o+w %s/*"):format(path "new/cache"))
    assert.equal("2.0\t2\t0\n", run())
    support.script("assert(cl.clear_cache())", { LUNACL_CACHE = path "new/cache" })
    assert.equal("notes\n", (support.shell("ls -A " .. path "new/cache")))
  end)

  it("is harmless where it cannot be", function()
    support.write(path "value.h", "#define VALUE 2")
    for _, environment in ipairs {
      { LUNACL_CACHE = "off" },
      { LUNACL_CACHE = path "value.h/cache" },
      { LUNACL_CACHE = "/proc" },
        -- Wine always sets LOCALAPPDATA.
      not support.is_wine and { LUNACL_CACHE = false, HOME = false, XDG_CACHE_HOME = false, LOCALAPPDATA = false }
        or nil,
    } do
      assert.equal("2.0\t2\t0\n", run(environment))
    end
  end)

  it("drops its oldest entries when it is full", function()
    support.shell(
      ("mkdir %s && cd %s && truncate -s 300M 0123456789abcdef.bin && touch -d yesterday *"):format(
        path "full",
        path "full"
      )
    )
    support.write(path "value.h", "#define VALUE 2")
    run { LUNACL_CACHE = path "full" }
    assert.is_false(support.exists(path "full/0123456789abcdef.bin"))
    assert.equal("2.0\t0\t2\n", run { LUNACL_CACHE = path "full" })
  end)
end)
