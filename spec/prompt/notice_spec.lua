local support = require "support"

local it_on_unix = support.it_if(not support.is_windows, "a terminal of Unix")

describe("a long build", function()
  local path = support.scratch()
  local TEXT = "lunacl: building kernels for this device..."

  -- Gives the command for a script whose build takes so much longer.
  local function command(program, milliseconds)
    support.write(path "build.lua", 'require("lunacl").program "kernel void f(int x) {}" io.write "done"')
    local driver = package.searchpath("spec.faulty", package.cpath)
    local format = "env LUNACL_CACHE=off LUNACL_LIBRARY=%s FAULT_BUILD_MILLISECONDS=%d %s %s"
    return format:format(driver, milliseconds, program, path "build.lua")
  end

  local function on_terminal(line)
    return (support.shell(("script -qec %s /dev/null </dev/null"):format(support.quote(line))))
  end

  it_on_unix(
    "says so on a terminal, and then erases the line",
    function() assert.equal(TEXT .. ("\b \b"):rep(#TEXT) .. "done", on_terminal(command(support.lua, 1300))) end
  )

  it_on_unix("says nothing to a pipe, or in a host", function()
    assert.equal("done", (support.shell(command(support.lua, 1300))))
    -- A link with another name would not do, since the sanitizers' Lua is a script that runs the interpreter.
    assert.equal("done", on_terminal(command(support.lua .. " -e 'arg[-1], arg[-2] = \"game\"'", 1300)))
  end)
end)
