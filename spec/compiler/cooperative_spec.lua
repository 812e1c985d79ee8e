-- Tests kernels whose work-items cooperate. Each runs on the device and in the interpreter.

local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails
local device = cl.current().device
local it_with_groups = support.it_if(device.max_work_group_size >= 8, "work-groups")

-- Calls `check` with the function as a kernel of each kind.
local function both(fn, check)
  for _, interprets in ipairs { false, true } do
    check(cl.kernel(fn, { interpret = interprets }))
  end
end

local function compiled(body)
  local source = "local cl = ...; return function(a, n) local i, me = cl.id(), cl.local_id()\n%s\nend"
  return cl.kernel(assert(load(source:format(body), "@kernel.lua"))(cl))
end

describe("work-items", function()
  it_with_groups("know their places, in a range that is rounded up", function()
    both(function(out)
      local row = out[cl.id(2)][cl.id(1) - 10]
      row[1], row[2] = cl.local_id() * 10 + cl.local_id(2), cl.group_id() * 10 + cl.group_id(2)
      row[3] = cl.global_size() * 1000 + cl.group_size(2) * 100 + cl.group_size(3) * 10 + cl.local_id(9)
    end, function(kernel)
      local out = cl.zeros({ 2, 3, 3 }, "int32")
      kernel({ 3, 2, group = { 2, 2 }, offset = { 10, 0 }, round_up = true }, out)
      same({ { 11, 11, 4211 }, { 21, 11, 4211 }, { 11, 21, 4211 } }, out[1])
      same({ 12, 21, 4211 }, out[{ 2, 3 }])
      fails(function() kernel({ 3, round_up = true }, out) end, "needs a group")
    end)
  end)

  it_with_groups("keep each integer across a barrier, however it came from their place", function()
    local step = 3
    both(function(out)
      local me = cl.local_id()
      local scaled, chosen, carried, widened, before = me * step - 1, me, me, me, me
      if me % 2 == 0 then
        chosen, widened = -me, 0.5
      end
      for _ = 1, 2 do
        cl.barrier()
        carried, before = carried + me, carried
      end
      me = 100 + me
      cl.barrier()
      local row = out[cl.id()]
      row[1], row[2], row[3], row[4], row[5], row[6] = scaled, chosen, carried, widened, before, me
    end, function(kernel)
      local out = cl.zeros { 4, 6 }
      for _, own in ipairs { 3, 5 } do
        step = own
        kernel({ 4, group = 2 }, out)
        local odd, even = { step - 1, 1, 3, 1, 2, 101 }, { 2 * step - 1, -2, 6, 0.5, 4, 102 }
        same({ odd, even, odd, even }, out)
      end
    end)
  end)

  it_with_groups("share local arrays, which start as zeros each time", function()
    local function group_sum(value)
      local me, partial = cl.local_id(), cl.local_array(cl.group_size(), "int64")
      partial[me] = partial[me] + value
      local half = #partial // 2
      while half > 0 do
        cl.barrier()
        half = half // 2
        if me <= math.max(half * 2, 1) then partial[me] = partial[me] + partial[me + math.max(half * 2, 1)] end
      end
      cl.barrier()
      return partial[1]
    end
    both(function(a, sums)
      for power = 1, 2 do
        local sum = group_sum(cl.pow(a[cl.id()], power))
        if cl.local_id() == 1 then sums[power][cl.group_id()] = sum end
      end
    end, function(kernel)
      local sums = cl.zeros({ 2, 2 }, "int32")
      kernel({ 13, group = 8, round_up = true }, cl.range(1, 13), sums)
      same({ { 36, 55 }, { 204, 615 } }, sums)
      kernel({ 8, group = 4 }, cl.range(1, 13), sums)
      same({ { 10, 26 }, { 30, 174 } }, sums)
    end)
  end)

  for _, dtype in ipairs { "int32", "uint32", "float32", "int64", "float64" } do
    local is_offered = not dtype:find "64" or support.has_float64 and device:has "cl_khr_int64_base_atomics"
    support.it_if(is_offered and device.max_work_group_size >= 8, "work-groups and 64-bit atomics")(
      "update " .. dtype .. " atomically",
      function()
        both(function(a, tickets, winners)
          local i, own = cl.id(), cl.local_array(2, a.dtype)
          tickets[cl.atomic_add(a, 1, 1) + 1] = 1
          cl.atomic_min(a, 2, 100 - i)
          cl.atomic_max(own, 1, i)
          cl.atomic_add(own, 2, cl.atomic_add(own, 3, 5) + 2)
          winners[i] = cl.atomic_compare_exchange(a, 4, 7, 8) == 7
          cl.atomic_add(a, 6, cl.atomic_exchange(a, 5, 3))
          cl.barrier()
          if cl.local_id() == 1 then cl.atomic_add(a, 3, own[1] + own[2]) end
        end, function(kernel)
          local a, tickets, winners =
            cl.array({ 0, 90, 0, 7, 50, 0 }, dtype), cl.zeros(32, "int32"), cl.zeros(32, "bool")
          kernel({ 32, group = 8 }, a, tickets, winners)
          same({ 32, 68, 8 + 16 + 24 + 32 + 64, 8, 3, 50 + 31 * 3 }, a)
          assert.same({ 32, 1 }, { tickets:sum(), winners:sum() })
        end)
      end
    )
  end

  it("read and assign members", function()
    cl.struct("Body", "char tag; int id; float3 p; short m[2][3];")
    both(function(bodies, z)
      local i = cl.id()
      local body = bodies[i]
      body.id, body.p.y, body.p[3] = body.id + i + bodies[i + 9].id, z[i].im, #body.m[1]
      body.m[2][i], body.m[1][4], body.tag = 70000, 5, -i
      z[i].re, z[i].im = -z[i].im, z[i].re
    end, function(kernel)
      local bodies, z = cl.zeros(2, "Body"), cl.array({ { 1, 2 }, { 3, 4 } }, "complex64")
      kernel(3, bodies, z)
      same(
        { { 1, 2 }, { -1, -2 }, { 2, 4 } },
        support.tables(bodies:field "id", bodies:field "tag", bodies:field("p"):field "y")
      )
      same({ 0, 4, 3 }, bodies[2].p)
      same({ { 0, 0, 0 }, { 0, 70000 - 65536, 0 } }, bodies[2].m)
      same({ { -2, -4 }, { 1, 3 } }, support.tables(z:real(), z:imag()))
    end)
  end)

  it("run on lists, also with no device", function()
    local script = [[
      local a, b = { 1, 2, 3, 4 }, { 0, 0, 0, 0 }
      cl.kernel(function(from, to)
        local shared, me = cl.local_array(2, "float32"), cl.local_id()
        shared[me] = cl.hypot(from[cl.id()], from[0])
        cl.barrier()
        to[cl.id()] = shared[3 - me]
      end)({ 4, group = 2 }, a, b):wait()
      print(table.concat(b, " "))]]
    assert.equal("2.0 1.0 4.0 3.0\n", (support.script(script, {})))
    assert.equal("2.0 1.0 4.0 3.0\n", (support.script(script, { LUNACL_LIBRARY = "/no/such/library.so" })))
  end)

  it("are described by :info()", function()
    local kernel = compiled "a[i] = n"
    assert.same({ { name = "a" }, { name = "n" } }, kernel:info().parameters)
    local a = cl.zeros(1)
    kernel(1, a, 2)
    kernel:clone():set_arg(2, 5):enqueue(1)
    assert.equal(5, a[1])
    assert.is_true(kernel:info().work_group_size >= 1 and kernel:info().source:find "kernel void" ~= nil)
  end)
end)

describe("private arrays", function()
  local function vector(x, y) return { x, y, math.abs(x) } end

  it("are the function's own, and widen to what they are given", function()
    local count = 3
    local function fn(k)
      local u, v, sums, counts = vector(k, 1), vector(-5, k), { 0, 0 }, cl.private_array(count + 1, "uint8")
      for j = 1, #u do
        sums[j % 2 + 1] = sums[j % 2 + 1] + u[j] * v[j] / 2
        counts[(k + j) % #counts + 1] = 255 + j
      end
      return sums[1], sums[2], counts[1], #counts
    end
    for _ = 1, 2 do
      local results = { cl.map(fn, cl.range(1, 6)) }
      for k = 1, 6 do
        same({ fn(k) }, { results[1][k], results[2][k], results[3][k], results[4][k] })
      end
      count = 5
    end
  end)
end)

describe("an error gives the line:", function()
  for _, case in ipairs {
    { "if me == 1 then cl.barrier() end", "only some work-items", true },
    { "if i > 1 then return end cl.barrier()", "only some work-items", true },
    { "for _ = 1, me do cl.barrier() end", "only some work-items", true },
    { "local k = 1; if me > 1 then k = 2 end for _ = 1, k do cl.barrier() end", "only some work-items", true },
    { "local t = { 1 }; t[1] = me; if t[1] > 1 then cl.barrier() end", "only some work-items" },
    { "if a[i] > 0 then cl.barrier() end", "only some work-items" },
    { "if cl.atomic_add(a, 1, 1) > 0 then cl.barrier() end", "only some work-items" },
    { "while true do cl.barrier(); if me > n then break end end", "only some work-items" },
    { "if me > 1 then cl.local_array(4, 'int32') end", "only some work-items" },
    { "cl.local_array(me, 'int32')", "known at launch" },
    { "cl.local_array(n - 9, 'int32')", "1 or more" },
    { "cl.local_array(n << 40, 'int32')", "the limit is" },
    { "cl.private_array(5000, 'int32')", "the limit is 4096" },
    { "cl.local_array({ 8, 8 }, 'int32')", "one axis" },
    { "cl.local_array(4, 'flaot')", "name of a dtype" },
    { "local t = {}; t[1] = 1", "cl.private_array" },
    { "a[cl.id(0)] = 1", "count from 1" },
    { "local t = { { 1 } }", "cannot nest" },
    { "local t = { 1, true }", "not both" },
    { "cl.atomic_add({ 0 }, 1, 1)", "share" },
    { "cl.atomic_add(cl.local_array(1, 'int8'), 1, 1)", "32 or 64 bits" },
    { "local v = cl.private_array(2, 'float2'); v[1] = v[2]", "assign each member" },
    { "a[1] = cl.private_array(2, 'float2')[1].z", "no member 'z'" },
    { "a[1] = cl.sign(a)", "cl.sign with an array" },
  } do
    it(case[1], function()
      fails(function() compiled(case[1])({ 2, group = 1 }, cl.zeros(2), 2) end, "kernel.lua:2: ", case[2])
      local source = "local cl = ...; return function() local i, me = cl.id(), cl.local_id()\n%s\nend"
      local interpreted = cl.kernel(assert(load(source:format(case[1]), "@kernel.lua"))(cl), { interpret = true })
      if case[3] then fails(function() interpreted { 2, group = 2 } end, "kernel.lua:2: ", case[2]) end
    end)
  end

  it("for a bad index, under LUNACL_DEBUG=bounds", function()
    local output = support.script(
      [[local data = cl.ones { 2, 3 }
        local function fn(grid, step)
          local i = cl.id()
          grid[1][i] = grid[2][i * step]
        end
        for _, interprets in ipairs { false, true } do
          for _, step in ipairs { 1, 2, 1.5 } do
            print(select(2, pcall(cl.kernel(fn, { interpret = interprets }), 2, data, step)))
          end
        end
        print(select(2, pcall(cl.map, function(k) return data[k][1] end, cl.array { 1, 0 })))]],
      { LUNACL_DEBUG = "bounds" }
    )
    assert.equal(
      2,
      select(2, output:gsub(":%d+: index 4 of 'grid' is out of the range 1 to 3, in work%-item {2}", "")),
      output
    )
    assert.equal(
      2,
      select(2, output:gsub(":%d+: index 1.5 of 'grid' is not a whole number, in work%-item {1}", "")),
      output
    )
    assert.matches("index 0 of 'data' is out of the range 1 to 2", output)
    assert.equal(5, select(2, output:gsub("index", "")), output)
  end)

  it("for a bad index, with no promise to the driver that its report is only read", function()
    local output = support.script(
      [[local data = cl.ones(3)
        print(pcall(cl.kernel(function(a) a[4] = 0 end), 1, data))
        print(pcall(cl.reduce, function(total, k) return total + data[k] end, 0, cl.array { 1, 0 }))]],
      { LUNACL_DEBUG = "bounds,source" }
    )
    assert.matches("void lua_[%w_]*%(global long %*fault", output)
    local report = output:match "%(global const long %*%)args%->(data%d+)"
    assert.matches(("PLAN_PARAMETERS [^\n]*global const uchar %%*%s,"):format(report), output:match "// 'reduce'.*")
    assert.matches("index 4 of 'a' is out.*index 0 of 'data' is out", output)
  end)
end)

describe("elementwise functions", function()
  local core = require "lunacl.core"
  local counts =
    { modf = 1, fract = 1, frexp = 1, sincos = 1, lgamma_r = 1, angle = 1, remquo = 2, logaddexp = 2, clip = 3 }
  for name in pairs(core.operations) do
    counts[name] = name ~= "complex" and name ~= "popcount" and name ~= "clz" and core.operand_counts[name] or nil
  end
  local names = require("lunacl.base.options").sorted_keys(counts)

  -- The arrays' functions are compared with NumPy and mpmath elsewhere.
  support.it_if_large("give the same on numbers, in kernels and on arrays", function()
    local dtype, calls = support.has_float64 and "float64" or "float32", {}
    local xs, ys = { 0.3, 0.85, 1.75, -0.6, 2.25 }, { 1.2, 0.4, 2.25, 0.9, 3.0 }
    for first = 1, #names, 28 do
      for place, name in ipairs { table.unpack(names, first, math.min(first + 27, #names)) } do
        local second = (name == "ldexp" or name == "pown" or name == "rootn") and "3" or "y"
        local call = ("cl.%s(%s)"):format(name, table.concat({ "x", second, "3.5" }, ", ", 1, counts[name]))
        calls[place], calls[place + 1] = ("last(%s)"):format(call), nil
      end
      local source = "local cl = ...; local function last(a, b) if b then return b end return a end "
        .. "return function(x, y) return %s end"
      local fn = assert(load(source:format(table.concat(calls, ", ", 1, math.min(28, #names - first + 1)))))(cl)
      local x, y = cl.array(xs, dtype), cl.array(ys, dtype)
      local mapped, of_arrays = { cl.map(fn, x, y) }, { cl.eval(fn(x, y)) }
      for k = 1, #xs do
        for place, value in ipairs { fn(xs[k], ys[k]) } do
          local name = names[first + place - 1]
          local tolerance = support.has_float64 and 1e-12 or (name:find "^native" or name:find "^half") and 1e-2 or 1e-4
          same(of_arrays[place][k], value, tolerance, name)
          same(of_arrays[place][k], mapped[place][k], tolerance, name)
        end
      end
    end
  end)

  it("keep integers whole", function()
    local function fn(k)
      return cl.pow(k, 3), cl.popcount(k), cl.clz(k), cl.fmod(k, 4), cl.round(k), cl.sign(k), cl.fmax(k, 0)
    end
    assert.same({ -343, 62, 0, -3, -7, -1, 0 }, { fn(-7) })
    assert.same({ 216, 2, 61, 2, 6, 1, 6 }, { cl.map(fn, 6) })
    assert.equal("integer", math.type((fn(2))))
    fails(function() return cl.popcount(0.5) end, "needs integers")
    fails(function() return cl.erf(true) end, "a number")
  end)
end)
