-- Lua tables as lists: every entry counts, or the call raises.

local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

local function proxy(entries)
  return setmetatable({ inner = true }, { __len = function() return #entries end, __index = entries })
end

describe("a list", function()
  local READERS = {
    array = cl.array,
    row = function(list) return cl.array { { 1, 2 }, list } end,
    host = function(list) return cl.host("int32", list) end,
    operand = function(list) return cl.ones(2) + list end,
    assignment = function(list) return cl.ones(2):set(list) end,
    vector = function(list) return cl.array({ list }, "int2") end,
    complex = function(list) return cl.array(list, "complex64") end,
    indices = function(list) return cl.range(1, 3):take(list) end,
    index = function(list) return cl.range(1, 12):reshape({ 2, 2, 3 })[list] end,
    shape = cl.zeros,
    map = function(list) return cl.array(cl.map(math.abs, list)) end,
    edges = function(list) return (cl.range(1, 3):histogram { bins = list }) end,
  }

  it("with a gap is refused as a program's options or folders", function()
    fails(function() cl.program("kernel void k() {}", { options = { "-DA", [3] = "-DB" } }) end, "no gap")
    fails(function() cl.program("kernel void k() {}", { include = { ".", [3] = ".." } }) end, "no gap")
  end)

  for name, read in pairs(READERS) do
    it("with a gap or an entry at 0 is refused as " .. name, function()
      fails(function() return read { 1, 2, [4] = 3 } end)
      fails(function() return read { [0] = 9, 1, 2 } end)
      fails(function() return read(table.pack(1, 2, nil)) end)
    end)

    it(
      "with __len and __index gives its entries as " .. name,
      function() assert.same(read({ 1, 2 }):totable(), read(proxy { 1, 2 }):totable()) end
    )
  end

  it("names the key that would be lost, however long it is", function()
    fails(function() return cl.array { 1, [3] = 3 } end, "3 after 1")
    local long = {}
    for k = 1000, 0, -1 do
      long[k] = k
    end
    fails(function() return cl.array(long) end, "0 after 1000")
    fails(function() return cl.array(setmetatable({}, { __index = { 1, 2 } })) end, "__len")
    fails(function() return cl.ones(4):reshape { -1, [3] = 2 } end, "no gap")
    same({ 1, 2 }, cl.array(table.pack(1, 2)))
  end)

  it("may be a proxy of proxies, of axes or of arrays", function()
    local m = cl.array(proxy { proxy { 1, 2 }, proxy { 3.5, 4 } })
    same({ { 1, 2 }, { 3.5, 4 } }, m)
    same({ { 3, 7.5 }, { 3, 7.5 } }, { m:sum(proxy { 2 }):totable(), m:sum({ axis = proxy { 2 } }):totable() })
    same({ 1, 2, 3.5, 4 }, cl.concatenate(proxy { m[1], m[2] }))
  end)

  it("cannot release an array that is being worked on", function()
    local a = cl.ones(2)
    local sum = a
      + setmetatable({}, { __len = function() return 2 end, __index = function() return a:release() or 1 end })
    same({ 2, 2 }, sum)
    fails(function() return a + 1 end, "released")
    fails(function()
      return cl.array(setmetatable({}, { __len = function() return 1 << 40 end }))
    end, "at most")
  end)
end)
