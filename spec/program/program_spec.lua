local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local device = cl.current().device
local STORE = "kernel void f(float a, global float *x) { *x = a * (VALUE); }"

local function value_of(program)
  local x = cl.zeros(1)
  program.f(1, 1, x)
  return x[1]
end

describe("programs", function()
  local path = support.scratch()

  it("take defines and options as text", function()
    assert.equal(-6, value_of(cl.program(STORE, { defines = { VALUE = "A - B", A = -2.5, B = 3.5 } })))
    assert.equal(5, value_of(cl.program(STORE, { options = "-D 'VALUE=2 + 3'  -cl-mad-enable" })))
    fails(function() cl.program(STORE, { defines = { VALUE = "1\n#error" } }) end, "one line")
    fails(function() cl.program(STORE, { defines = { ["A -w"] = 1 } }) end, "macro's name")
    fails(function() cl.program(STORE, { options = "-D 'x" }) end, "quotation")
    fails(function() cl.program(STORE, { option = "" }) end, "'options'")
  end)

  it("include files from any folder, and locate errors in them", function()
    support.shell("mkdir -p " .. support.quote(path(support.odd_name .. "/deep")))
    support.write(
      path(support.odd_name .. "/deep/a.h"),
      '#pragma once\n#include "b.h" /* and\n so on */\nint one(void) { return 1; }\n'
    )
    support.write(
      path(support.odd_name .. "/deep/b.h"),
      "#ifndef B\n#define B\n#include <deep/a.h>\n#define VALUE 7 * one()\n#endif"
    )
    support.write(path(support.odd_name .. "/bad.h"), "\n\nint broken = ;\n")
    local source = '// #include "bad.h"\n#include "deep/a.h"\n#include "deep/a.h"\n' .. STORE
    assert.equal(7, value_of(cl.program(source, { include = { path(support.odd_name) } })))
    assert.equal(7, value_of(cl.program(source, { options = { "-I " .. path(support.odd_name) } })))
    assert.equal(7, value_of(cl.load_program(support.write(path(support.odd_name .. "/main.cl"), source))))
    fails(
      function() cl.program('#include "bad.h"', { include = path(support.odd_name) }) end,
      "bad.h:3:",
      "int broken = ;"
    )
    fails(
      function() cl.program(source .. "\noops", { include = path(support.odd_name), defines = { A = 1 } }) end,
      "source:5:",
      "oops"
    )
    assert.matches("absent.cl: No such file", select(2, cl.load_program(path "absent.cl")))
  end)

  it("include what a C compiler would", function()
    support.shell(("mkdir -p %s %s"):format(path "one", path "two"))
    for folder, value in pairs { one = "#define ONE 1", two = "#define VALUE ONE + 4" } do
      support.write(path(folder .. "/same.h"), '#pragma once\n#include "own.h"')
      support.write(path(folder .. "/own.h"), value)
    end
    local headers = {
      ["empty.h"] = "",
      ["five.h"] = "#define VALUE 5",
      ["late.h"] = '#include "early.h"\n#ifndef VALUE\n#define VALUE 5\n#endif',
      ["early.h"] = '#ifndef EARLY\n#define EARLY\n#include "late.h"\n#endif',
      ["self.h"] = '#ifndef AGAIN\n#define AGAIN\n#include "self.h"\n#else\n#include "five.h"\n#endif',
    }
    for _, head in ipairs {
      '#include "empty.h" // see lib/*.cl\n#define VALUE 5\n/* end */',
      '/* a\n b */ #/**/include /* c */ "five.h" /* d\n e */',
      '#if __has_include("one/own.h") && !__has_include(<absent.h>)\n#define VALUE 5\n#endif',
      '#include "one/same.h"\n#include "two/same.h"\n#include "two/../one/same.h"',
      '#include "self.h"',
      '#include "late.h"',
      '#include "five.h"\n// so on \\\n#include "two/own.h"',
      'constant char text[] = "__has_include(<five.h>)";\n#define VALUE (text[0] == 95 ? 5 : 0)',
    } do
      local source = head .. "\n#ifndef VALUE\n#define VALUE 0\n#endif\n" .. STORE
      assert.equal(5, value_of(cl.program(source, { headers = headers, include = path "" })), head)
    end
  end)

  it("of a new generator see a changed header", function()
    for value = 7, 8 do
      local preamble = ('#include "%s"'):format(support.write(path "changing.h", "#define VALUE " .. value))
      local add = cl.elementwise { inputs = "int a", outputs = "int b", preamble = preamble, body = "b = a + VALUE" }
      same({ value }, add(cl.zeros(1, "int32")))
    end
  end)

  it("come back from their binaries with their types, and refuse damaged ones", function()
    local binary = cl.program(STORE, { defines = { VALUE = 3 } }):binaries()[1]
    assert.equal(3, value_of(cl.program_from_binary(binary)))
    for _, damaged in ipairs { "", binary:sub(1, 5), binary:sub(1, #binary // 2), binary:sub(1, -2) .. "\xa5" } do
      fails(function() cl.program_from_binary(damaged) end, "damaged")
    end
  end)

  it("come back from an envelope of version 1, written as docs/programs.md gives it", function()
    local raw = cl.program(STORE, { defines = { VALUE = 3 } }):binaries({ raw = true })[1]
    local made_for = ("%s, driver %s, %s"):format(device.name, device.driver_version, device.platform.version)
    local body = ("<s4s4I4I4s4s4I4"):pack(made_for, "", 1, 1, raw, "f", 2)
      .. ("<s4s4s4B"):rep(2):pack("a", "float", "value", 0, "x", "float", "global", 0)
    local hash = 0xcbf29ce484222325
    for index = 1, #body do
      hash = (hash ~ body:byte(index)) * 0x100000001b3
    end
    assert.equal(3, value_of(cl.program_from_binary(("<c8I4i8"):pack("\x89lunacl\n", 1, hash) .. body)))
  end)

  support.it_if(not support.is_wine, "clCompileProgram, which Wine lacks")("compile apart, and link", function()
    local main =
      cl.compile('#include "six.h"\n#define VALUE six()\n' .. STORE, { headers = { ["six.h"] = "int six(void);" } })
    fails(function() local _ = main.f end, "cl.link")
    assert.equal(6, value_of(cl.link { main, cl.compile "int six(void) { return 6; }" }))
    fails(function() cl.link {} end, "program 1")
  end)

  local takes_spirv = (device.il_version or ""):find "SPIR%-V" and not support.is_wine
  support.it_if(takes_spirv, "SPIR-V")("load SPIR-V", function()
    local x = cl.zeros(1, "uint32")
    cl.program_from_il((require "support.spirv")).f(1, x)
    assert.equal(42, x[1])
  end)

  support.it_if(takes_spirv, "SPIR-V")("set the constants of SPIR-V", function()
    local x, module = cl.zeros(1, "uint32"), require "support.spirv"
    cl.program_from_il(module, { constants = { [7] = 4000000000 } }).f(1, x)
    assert.equal(4000000000, x[1])
  end)

  it("refuse what is not whole SPIR-V, and constants that it cannot take", function()
    for problem, constants in pairs {
      ["does not fit"] = { [7] = 1 << 32 },
      ["ID is 8"] = { [8] = 1 },
      integer = { [7] = 0.5 },
    } do
      fails(function() cl.program_from_il(require "support.spirv", { constants = constants }) end, problem)
    end
    fails(function() cl.program_from_il(require("support.spirv"):sub(1, -5)) end, "SPIR-V")
    fails(function() cl.program_from_il "kernel" end, "SPIR-V")
  end)

  it("give every query as a field, where a method wins, then a field, then a kernel", function()
    local source = "kernel void info(void) {} kernel void source(void) {} kernel void other(void) {}"
    local program = cl.program(source)
    same({ source, "other", "source" }, { program.source, program.other.name, program:kernel("source").name })
    assert.equal(3, program:info().num_kernels)
    assert.equal(device.max_work_group_size, device:info().max_work_group_size)
    assert.equal(cl.current().context, program.other:info().context)
  end)

  it("give the sizes and the limit when a group is too large", function()
    local size = 2 * device.max_work_group_size
    fails(
      function() cl.program("kernel void k(void) {}").k { size, group = size } end,
      "'k'",
      tostring(size),
      "at most"
    )
  end)
end)
