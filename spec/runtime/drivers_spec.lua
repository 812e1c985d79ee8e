-- spec/support/faulty.c imitates drivers that are not installed here.

local support = require "support"

local function run(code, environment, library)
  environment.LUNACL_LIBRARY = assert(package.searchpath("spec." .. (library or "faulty"), package.cpath))
  local output, ending = support.script(code, environment)
  assert.equal(0, ending, output)
  return output
end

local _, status = support.script("assert(#cl.devices() == 2)", { POCL_DEVICES = "pthread pthread" })
local it_with_two = support.it_if(status == 0, "two devices")

describe("an OpenCL 1.1 platform", function()
  local OLD = { FAULT_OLD = "1" }

  it(
    "runs arrays, markers and fills through the older calls",
    function()
      assert.equal(
        "6\t0\tabab\n",
        run(
          [[
      local buffer = cl.buffer(4)
      buffer:fill "ab"
      buffer:migrate(cl.current())
      cl.current():barrier { cl.current():marker() }:wait()
      print(cl.array({ 1, 2, 3 }):sum(), cl.zeros(3, "int")[2], buffer:read())]],
          OLD
        )
      )
    end
  )

  it(
    "takes kernels' types from their source, or else from the arguments",
    function()
      assert.equal(
        "3.0\t4.0\n",
        run(
          [=[
      local program = cl.program [[
        #define SCALAR(name) float name
        __kernel void plain(const float a /* , b */, __global float *const restrict x) { x[0] = a; }
        kernel void hidden(SCALAR(a), global float *x) { x[1] = a; }]]
      local x = cl.zeros(2)
      program.plain(1, 3, x)
      assert(select(2, pcall(program.plain, 1, 3, cl.zeros(2, "int"))):find "float32")
      assert(select(2, pcall(program.hidden, 1, 4, x)):find "value")
      program.hidden(1, cl.dtype("float"):value(4), x)
      print(x[1], x[2])]=],
          OLD
        )
      )
    end
  )

  it("makes 2-D images with the older call, and names the version that others need", function()
    local output = run(
      [[
      print(cl.image.from_array(cl.array { { 1.0, 2 } }):to_array()[{ 1, 2 }])
      print(pcall(cl.image.new, { width = 4 }))
      print(pcall(cl.compile, "int f(void) { return 1; }"))
      print(pcall(cl.svm, 8))
      print(pcall(function() cl.device():partition { equally = 1 } end))]],
      OLD
    )
    assert.matches(
      "^2.0\n.*needs OpenCL 1.2 %(clCreateImage%).*1.1.*needs OpenCL 1.2 %(clCompileProgram%).*OpenCL 2.0.*OpenCL 1.2",
      output
    )
  end)
end)

describe("a loader that lacks symbols", function()
  it("fails only the calls that need them", function()
    local output = run(
      [[
      print(cl.array({ 1, 2, 3 })[{ { 2, 3 } }]:sum())
      print(pcall(cl.user_event))]],
      {},
      "bare"
    )
    assert.matches("^5\nfalse.*lacks clCreateUserEvent: install", output)
  end)
end)

describe("a GPU that refuses a queue", function()
  it_with_two("is passed over, unless it is asked for", function()
    local output = run(
      [[print(cl.devices()[1].type, cl.current().device.type, pcall(cl.device, "gpu"))]],
      { FAULT_NO_QUEUE = "1", POCL_DEVICES = "pthread pthread" }
    )
    assert.matches("^gpu\tcpu\tfalse.*no OpenCL device works.*CL_INVALID_VALUE", output)
  end)
end)

describe("a device that claims larger groups than it runs", function()
  for _, limit in ipairs { "1", "32" } do
    it(
      "gets smaller ones until it accepts " .. limit,
      function()
        assert.equal(
          "2000\n",
          run(
            [[
        require("lunacl.launch.tuning").force "gpu"
        print((cl.ones(1000, "int") * 2):eval():sum())]],
            { FAULT_GROUP = limit }
          )
        )
      end
    )
  end
end)

describe("a device with no float64", function()
  it("says so in one line, before any build", function()
    local output = run(
      [[
      local _, problem = pcall(cl.zeros, 3, "float64")
      assert(problem:find(cl.current().device.name, 1, true) and cl.stats().builds == 0)
      print(problem)
      print(cl.linspace(0, 1, 3)[2])]],
      { FAULT_NO_DOUBLES = "1" }
    )
    assert.matches("^[^\n]*float64[^\n]*\n0.5\n$", output)
  end)
end)

describe("a device with a small limit on the size of arguments", function()
  it("takes 25 strided inputs", function()
    local output = run(
      [[
      local names, arrays, ends = {}, {}, { 1, 3, 2 }
      for k = 1, 25 do
        names[k], arrays[k] = "x" .. k, cl.full({ 3, 3, 3, 3 }, k)[{ ends, ends, ends, ends }]
      end
      local inputs, body = "long " .. table.concat(names, ", long "), "y = " .. table.concat(names, " + ") .. ";"
      print(cl.elementwise { inputs = inputs, outputs = "long y", body = body }(table.unpack(arrays)):sum())]],
      { FAULT_ARGUMENTS = "1" }
    )
    assert.equal(16 * 325 .. "\n", output)
  end)
end)
