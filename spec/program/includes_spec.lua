-- The expected values follow from C's rules for the preprocessor.

local cl = require "lunacl"
local support = require "support"

local STORE = "\nkernel void f(global int *x) { *x = (VALUE); }"

-- Windows allows no quote or backslash in a name, and Lua's `io` there takes no UTF-8.
local ODD_NAME = support.is_windows and " it's -D" or [[ it's "é" -D\]]

local function value_of(program)
  local x = cl.zeros(1, "int32")
  program.f(1, x)
  return x[1]
end

--- Each case has a value, the head of a program, and its files.
local CASES = {
  ["<> skips the includer's folder, and quotes begin there"] = {
    12,
    '#include "sub/a.h"\n#define VALUE 10 * ANGLED + QUOTED',
    ["sub/a.h"] = '#include <config.h>\nenum { ANGLED = C };\n#undef C\n#include "config.h"\n#define QUOTED C',
    ["sub/config.h"] = "#define C 2",
    ["config.h"] = "#define C 1",
  },
  ["#pragma once counts only where it is reached"] = {
    21,
    'enum { VALUE = 0\n#include "a.h"\n#include "a.h"\n#include "b.h"\n#include "sub/../b.h"\n};',
    ["a.h"] = "#ifdef NEVER\n#pragma once\n#endif\n+ 10",
    ["b.h"] = '#if 1\n#pragma once\n#endif\n+ 1\n#include "b.h"',
    ["sub/unused.h"] = "",
  },
  ["a header is included again from within itself"] = {
    7,
    '#include "t.h"',
    ["t.h"] = '#ifndef EACH\n#include "each.h"\n#else\n#define VALUE EACH\n#endif',
    ["each.h"] = '#define EACH 7\n#include "t.h"',
  },
  ["recursion goes as deep as its conditions say"] = {
    4,
    'enum { VALUE = 0\n#include "r.h"\n};',
    ["r.h"] = "+ 1\n#if !defined A\n#define A\n#elif !defined B\n#define B\n#elif !defined C\n#define C\n"
      .. '#else\n#define DONE\n#endif\n#ifndef DONE\n#include "r.h"\n#endif',
  },
  ["a missing header matters only where it is reached"] = {
    3,
    '#if 0\n#include "absent.h"\n#include NAME\n#endif\n#include "sub/a.h"',
    ["sub/a.h"] = '#if __has_include("b.h") && !__has_include(<b.h>)\n#include "b.h"\n#endif',
    ["sub/b.h"] = '#include "../c.h"',
    ["c.h"] = "#define VALUE 3",
  },
  ["directives are read through continued lines, comments, marks and any line ending"] = {
    15,
    '\xef\xbb\xbf#inc\\\r\nlude \\\n"a.h"\r\n# /* one\n two */ include <b.h> /* 3\n */\n#define VALUE A + B + C + D',
    ["a.h"] = '\xef\xbb\xbf#include "c.h"\r\n#define A \\\r\n 1\r\n// \\\r\n#include "bad.h"\r\n',
    ["b.h"] = '// one\r%:include "d.h"\r#define B 2',
    ["c.h"] = "#define C 4",
    ["d.h"] = "#define D 8 // no line end",
    ["bad.h"] = "#error",
  },
}

describe("included files", function()
  local path = support.scratch()
  local count = 0

  --- Writes files into a new folder, and gives its path.
  local function folder_with(contents, name)
    count = count + 1
    local folder = path(count .. (name or ""))
    for file, code in pairs(contents) do
      support.shell("mkdir -p " .. support.quote((folder .. "/" .. file):match "^.*/"))
      support.write(folder .. "/" .. file, code)
    end
    return folder
  end

  for title, case in pairs(CASES) do
    it(title, function()
      local source, contents = case[2] .. STORE, {}
      for name, code in pairs(case) do
        if type(name) == "string" then contents[name] = code end
      end
      assert.equal(case[1], value_of(cl.program(source, { include = folder_with(contents, ODD_NAME) })))
      assert.equal(case[1], value_of(cl.program(source, { headers = contents })))
      -- No file can have this name, so the files reach the driver as one text.
      local bundled = { include = folder_with(contents), headers = { ["../up.h"] = "" } }
      assert.equal(case[1], value_of(cl.program(source .. '\n#include "../up.h"', bundled)))
    end)
  end

  it("may be named by a macro", function()
    -- Without links, a space would reach PoCL's options. See QUIRK_SPACE_IN_INCLUDE_PATH.
    local folder = folder_with({
      ["sub/a.h"] = "#define TEXT(name) #name\n#include TEXT(b.h)\n#include OTHER",
      ["sub/b.h"] = "#define B 5",
    }, support.is_windows and "" or " x")
    local given = { include = folder, defines = { OTHER = "<c.h>" }, headers = { ["c.h"] = "#define VALUE B + 1" } }
    assert.equal(6, value_of(cl.program('#include "sub/a.h"' .. STORE, given)))
  end)

  it("come from headers, the includer's folder, the given folders and the current one, in that order", function()
    local function defining(value, names)
      local contents = {}
      for name in names:gmatch "." do
        contents[name .. ".h"] = ("#define %s %d"):format(name:upper(), value)
      end
      return contents
    end
    local own = defining(2, "abe")
    own["main.cl"] = '#include "a.h"\n#include "b.h"\n#include "c.h"\n#include "d.h"\n#include <e.h>\n'
      .. "#define VALUE A * 10000 + B * 1000 + C * 100 + D * 10 + E"
      .. STORE
    local script = ([[
      local x = require("lunacl").zeros(1, "int32")
      require("lunacl").load_program(%q, { include = %q, headers = { ["a.h"] = "#define A 1" } }).f(1, x)
      print(x[1])]]):format(folder_with(own) .. "/main.cl", folder_with(defining(3, "abce")))
    local current = folder_with(defining(4, "abcde"))
    -- Under Wine, the driver finds a drive by a link in the current folder.
    if support.is_windows then support.shell("cp -P ?: " .. current) end
    local command = ("cd %s && %s -e %s"):format(current, support.lua, support.quote(script))
    assert.equal("12343\n", (support.shell(command)))
  end)

  it("have their errors reported under the user's name for them", function()
    local contents =
      { ["a.h"] = '#pragma once\n#include "sub/b.h"', ["sub/b.h"] = '\n#include "../a.h"\nint broken = ;' }
    local function check(given, name, head)
      local problem = select(2, pcall(cl.program, (head or "") .. '#include "a.h"\nint late = ;', given))
      for _, expected in ipairs { "\n" .. name .. ":3:14: ", "\n  int broken = ;\n", "\n  int late = ;\n" } do
        assert.is_truthy(problem:find(expected, 1, true), problem)
      end
      assert.is_falsy(problem:find "lunacl%-%w+/", problem)
    end
    for _, folder in ipairs { folder_with(contents), folder_with(contents, " x") } do
      check({ include = folder }, folder .. "/sub/b.h")
      check({ include = folder, headers = { ["../up.h"] = "" } }, folder .. "/sub/b.h", '#include "../up.h"\n')
    end
    check({ headers = contents }, "sub/b.h")
    support.fails(function() cl.program '\n#include "absent.h"' end, "source:2:", "absent.h")
  end)

  it("that a macro names, and that are missing, are reported in plain words", function()
    local problem = select(2, pcall(cl.program, "#define TEXT(name) #name\n#include TEXT(absent.h)"))
    assert.matches("source:2:%d+: [%a ]*error: 'absent.h' file not found", problem)
  end)

  it("that include themselves for ever give an error", function()
    local headers = { ["a.h"] = '#include "a.h"' }
    support.fails(function() cl.program('#include "a.h"', { headers = headers }) end, "too deep")
  end)

  it("are never stale, in a program or in a new generator", function()
    local folder, later = folder_with { ["a.h"] = '#include "b.h"' }, folder_with { ["b.h"] = "#define VALUE 1" }
    local output, status = support.script(
      ([[
      local first, later, x = %q, %q, cl.zeros(1, "int32")
      local function show()
        for _, head in ipairs { '#include "a.h"', '#define NAME "a.h"\n#include NAME' } do
          cl.program(head .. %q, { include = { first, later } }).f(1, x)
          local add = cl.elementwise {
            inputs = "int a", outputs = "int b", preamble = head, body = "b = a + 10 * VALUE",
            options = { "-I" .. first, "-I" .. later },
          }
          io.write(add(x)[1], " ")
        end
      end
      show()
      for value, folder in ipairs { later, first } do
        assert(assert(io.open(folder .. "/b.h", "w")):write("#define VALUE ", value + 1)):close()
        show()
      end]]):format(folder, later, STORE),
      { LUNACL_CACHE = path "cache" }
    )
    assert.same({ "11 11 22 22 33 33 ", 0 }, { output, status })
  end)

  support.it_if(not support.is_wine, "a TEMP that Wine does not set again")(
    "leave no temporary files, and lose none of the user's",
    function()
      local folder, temporary = folder_with({ ["a.h"] = "#include <sub/b.h>" }, " x"), folder_with { kept = "" }
      local output = support.script(
        ([[
      collectgarbage "stop"
      for _, code in ipairs { "kernel void k(int x) {}", "#error" } do
        print((pcall(cl.program, '#include "a.h"', { include = %q, headers = { ["sub/b.h"] = code } })))
      end
      for _, name in ipairs(require("lunacl.core").list_folder(%q)) do
        if name:find "lunacl" or name == "kept" then print(name) end
      end]]):format(folder, temporary),
        { TMPDIR = temporary, TEMP = temporary }
      )
      assert.equal("true\nfalse\nkept\n", (output:gsub("%d+ errors? generated%.\n", "")))
      assert.equal("#include <sub/b.h>", support.read(folder .. "/a.h"))
    end
  )
end)
