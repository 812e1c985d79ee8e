local support = require "support"

local HOST = os.getenv "SPEC_HOST" or "build/spec/host"

describe("a C host", function()
  local path = support.scratch()

  -- Gives what the script printed.
  local function run(script, mode)
    local command = ("LUNACL_CACHE=%s timeout 900 %s %s %s"):format(
      support.quote(path "cache"),
      HOST,
      support.quote('local host, cl = ..., require "lunacl"; ' .. script),
      mode or ""
    )
    local output, status = support.shell(command)
    assert.equal(0, status, output)
    return output
  end

  it(
    "shares its buffer with no copy, in a state without io, os and debug",
    function()
      assert.equal(
        "nil\t0\t10\t60\t13\n",
        run [[
      local m = host.array("int32", 8, 2, 3)
      m:set { { 1, 2, 3 }, { 4, 5, 6 } }
      local before = m * 10
      m:set(0)
      local one = 1
      local sorted = cl.map(function(x) return x + one end, cl.array { 12, 3 }):sort()
      print(io or os or debug, host.peek(8), before[{ 1, 1 }], before[{ 2, 3 }], sorted[2])]]
      )
    end
  )

  it(
    "writes to a script's array, in order with the work of other queues",
    function()
      assert.equal(
        "int32 1 8\n3\t15\t5\n",
        run [[
      local a, user_event = cl.range(1, 4, "int32"), cl.user_event()
      local earlier, other = a + 0, cl.zeros(4, { dtype = "int32", queue = cl.queue(cl.current().context) }):eval()
      a:event():wait()
      local event, summary = host.fill(a[{ { 3, 4 } }], 6, user_event)
      other:set(a)
      print(summary)
      user_event:complete()
      event:wait()
      print(earlier[3], other:sum(), (other + 4)[1])]]
      )
    end
  )

  it("gets its lent memory back before much of it has piled up", function()
    local script =
      "local most = 0; for _ = 1, 500 do most = math.max(most, select(2, host.frame())) end; print(most < 70)"
    assert.equal("true\n", (run(script)))
  end)

  it(
    "lends host memory, and gets it back once",
    function()
      assert.equal(
        "3\t24\t9\n",
        run "local h = host.memory(); print(#h, cl.array(h):sum(), h[-1]); host.memory():release()"
      )
    end
  )

  it(
    "takes and gives each kind of handle",
    function()
      assert.equal(
        "8\t5.0\n",
        run [[
      local program, same = cl.program "kernel void five(global float *x) { x[0] = 5; }", 0
      local queue, a = cl.current(), cl.zeros(1)
      for kind, object in pairs {
        device = queue.device, context = queue.context, queue = queue, buffer = cl.buffer(4), program = program,
        kernel = program.five, event = queue:marker(), image = cl.image.new { width = 2, height = 2 },
      } do
        same = same + (host.again(kind, object) == object and 1 or 0)
      end
      host.again("kernel", program.five)(1, a)
      print(same, a[1])]]
      )
    end
  )

  it(
    "stays in order while a profile is taken",
    function()
      assert.equal(
        "28\t9\n",
        run [[
      local a, user_event = cl.ones(4, "int32"):eval(), cl.user_event()
      cl.profile(function()
        host.fill(a, 7, user_event)
        local total = a:sum { keepdims = true }
        user_event:complete()
        host.array("int32", 0, 1):set(9)
        print(total[1], host.peek(1))
      end)]]
      )
    end
  )

  it("gets errors, at the script's line, for what does not fit", function()
    for script, message in pairs {
      ['host.array("int32", 4, 1024)'] = "do not fit in a buffer of 4096",
      ['host.array("int32", 2, 1)'] = "not a multiple of 4",
      ['host.array("int32", 0, -1)'] = "too large",
      ['host.array("int23", 0, 1)'] = "did you mean 'int32'",
      ['host.array("int32", 0, 1, 1, 1, 1, 1, 1, 1, 1, 1)'] = "0 to 8 axes",
      ["host.fill(cl.zeros(4):flip(), 1)"] = ":copy()",
      ["host.fill({}, 1)"] = "expected an array, got a table",
      ['host.again("event", cl.current())'] = "expected an event, got a queue",
      ["cl.zeros(1):sum { axes = 1 }"] = "unknown option",
    } do
      local output = run(("print(select(2, pcall(function() %s end)))"):format(script))
      assert.matches("^script:1: ", output)
      assert.matches(message, output, 1, true)
    end
  end)

  local WORK = [[
    local a = host.array("int32", 0, 100)
    a:set(cl.range(1, 100, "int32"))
    assert((a * 2):sum() == 10100 and host.peek(100) == 100 and host.memory()[1] == 7)]]

  it(
    "opens, uses and closes 50 states on each of four threads",
    function() assert.equal("", run(WORK, "threads 50")) end
  )

  it(
    "may refuse memory at any point",
    function() assert.equal("survived\n", run(WORK, "starve " .. (os.getenv "STARVE_STEP" or 151))) end
  )
end)
