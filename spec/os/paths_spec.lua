local cl = require "lunacl"
local support = require "support"

local quote = support.quote
local it_on_windows = support.it_if(support.is_windows, "Windows")

describe("paths", function()
  local path = support.scratch()
  local values = { 13, 10, 26, 10, 0, 255 }

  -- Lua's own `io` cannot open every name on Windows, so the shell looks at the files.
  local function shell(command) return support.shell_in(path "", command) end

  local function round_trip(name)
    assert(cl.save(name, cl.array(values, "uint8")))
    support.same(values, assert(cl.load(name)))
  end

  it("may hold spaces and any letters, and files keep their line ends and end-of-file marks", function()
    shell "mkdir 'año 日本'"
    round_trip(path "año 日本/é.npy")
    assert.equal(" 0d 0a 1a 0a 00 ff\n", shell "tail -c 6 'año 日本/é.npy' | od -An -tx1")
  end)

  it("of included files may hold them too", function()
    shell "mkdir 'ü 日' && echo '#define N 7' >'ü 日/ñ.h'"
    local x = cl.zeros(1, "int32")
    cl.program('#include "ñ.h"\nkernel void f(global int *x) { *x = N; }', { include = path "ü 日" }).f(1, x)
    assert.equal(7, x[1])
  end)

  it("may be longer than 260 letters", function()
    local folder = ("a-long-name/"):rep(30)
    shell("mkdir -p " .. folder)
    round_trip(path(folder .. "a.npy"))
  end)

  it("lead to a file that is replaced whole, under all its names", function()
    shell "mkdir names && cd names && seq 1000 >one && ln one two && seq 1000 >alone"
    round_trip(path "names/one")
    round_trip(path "names/alone")
    assert.equal("alone\none\ntwo\n", shell "cd names && cmp one two && cmp one alone && ls -A")
  end)

  it("lead to a file that is open elsewhere", function()
    local _ <close> = assert(io.open(support.write(path "open.npy", "old")))
    round_trip(path "open.npy")
  end)

  it("are named in the message when they lead nowhere, or to a folder", function()
    assert.matches("no/a.npy: No such file", (select(2, cl.save(path "no/a.npy", cl.zeros(1)))))
    shell "mkdir folder"
    assert.matches("folder: Is a directory", (select(2, cl.save(path "folder", cl.zeros(1)))))
  end)

  it("of the demo may hold a space and a letter outside ASCII", function()
    shell "mkdir 'my fotos é'"
    local from, to = path "my fotos é/in.jpg", path "my fotos é/out é.png"
    assert(cl.image.save(from, cl.random.new(1):uniform { 3, 600, 3 }))
    local output, status = support.shell(("%s examples/enhance.lua %s %s"):format(support.lua, quote(from), quote(to)))
    assert.equal(0, status, output)
    assert.same({ 6, 1200, 3 }, assert(cl.image.load(to)).shape)
  end)

  it_on_windows("may have backslashes, and a drive", function()
    local folder = require("lunacl.core").real_path(path ""):gsub("/", "\\")
    assert.matches("^%a:\\", folder)
    round_trip(folder .. "\\back.npy")
    shell [[mkdir sub && echo '#define N 5' >sub/n.h && echo '#include "n.h"' >sub/a.h]]
    support.write(path "k.cl", '#include "sub\\a.h"\nkernel void f(global int *x) { *x = N; }')
    local x = cl.zeros(1, "int32")
    cl.load_program(folder .. "\\k.cl").f(1, x)
    assert.equal(5, x[1])
    for _, form in ipairs { "-I %s\\sub", '-I"%s\\sub\\" -DX=1' } do
      x:set(0)
      cl.program("#include <n.h>\nkernel void f(global int *x) { *x = N; }", { options = form:format(folder) }).f(1, x)
      assert.equal(5, x[1])
    end
  end)

  it_on_windows("of the modules may have backslashes, and errors are still at the caller's line", function()
    local output = support.script(
      "print(pcall(function() return cl.zeros(2):sum { axes = 1 }, 0 end))",
      { LUA_PATH = package.path:gsub("/", "\\") }
    )
    assert.matches("^false\t%(command line%):1: ", output)
  end)

  it("of the cache follow each system's custom", function()
    local core, name = require "lunacl.core", "lunacl.base.system"
    local real_system, real_getenv, real_module = core.system, core.getenv, package.loaded[name]
    finally(function()
      core.system, core.getenv, package.loaded[name] = real_system, real_getenv, real_module
    end)
    function core.getenv(variable) return ({ HOME = "/h", LOCALAPPDATA = "C:\\Users\\é\\AppData\\Local" })[variable] end
    for system, folder in pairs {
      linux = "/h/.cache",
      macos = "/h/Library/Caches",
      windows = "C:\\Users\\é\\AppData\\Local",
    } do
      core.system, package.loaded[name] = system, nil
      assert.equal(folder, require(name).user_cache_folder())
    end
  end)
end)
