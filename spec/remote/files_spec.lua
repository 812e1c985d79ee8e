-- The client keeps its files on a mount of its own, which the servers cannot see.

local support = require "support"

local SCRIPT = [[
  local cl, folder = require "lunacl", os.getenv "TMPDIR"
  local function write(name, code) assert(assert(io.open(folder .. "/" .. name, "w")):write(code)):close() end
  write("t.h", '#ifndef EACH\n#include "each.h"\n#else\n#pragma once\nenum { VALUE = EACH };\n#endif')
  for value = 1, 2 do
    write("each.h", ('#include <ten.h>\n#define EACH TEN + %d\n#include "t.h"'):format(value))
    local source = '#include "t.h"\n#include "t.h"\nkernel void f(global int *x) { *x = VALUE; }'
    local x = cl.zeros(1, "int32")
    cl.program(source, { include = folder, headers = { ["ten.h"] = "#define TEN 10" } }).f(1, x)
    print(x[1])
  end
  write("bad.h", "\nint broken = ;")
  print(select(2, pcall(cl.program, '#include "bad.h"', { include = folder })))
]]

describe("a server that cannot see the client's files", function()
  local path = support.scratch()

  it("builds with them, and locates errors in them", function()
    local client = ("export TMPDIR=%s && mount -t tmpfs none $TMPDIR && timeout 100 %s -W -e %s"):format(
      support.quote(path ""),
      support.lua,
      support.quote(SCRIPT)
    )
    local output, status = support.shell("sh tools/with-servers.sh unshare --mount sh -c " .. support.quote(client))
    assert.equal(0, status, output)
    assert.matches("^11\n12\n.*/bad%.h:2:14: [^\n]*\n  int broken = ;\n", output)
    assert.is_false(support.exists(path "t.h"))
  end)
end)
