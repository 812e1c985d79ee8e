-- These need several GiB, so `make test` leaves them to `make test-large`.

local cl = require "lunacl"
local support = require "support"

local same = support.same
local SIZE = (1 << 31) + 2
local it = support.it_if(cl.current().device.max_mem_alloc_size > SIZE, "an allocation of 2 GiB")

describe("more than 2^31 elements", function()
  it("reduce, scan, index and select", function()
    local a <close> = cl.zeros(SIZE, "uint8")
    a[SIZE], a[5] = 2, 1
    same({ 2147483650, 3, 2 }, { a:argmax(), a:sum(), a[-1] })
    same({ 2, 0, 1 }, a:take { SIZE, SIZE - 1, 5 })
    same({ 0, 2 }, a[{ { 2, -1, 1 << 31 } }]:copy())
    local running <close> = a:cumsum { dtype = "uint8" }
    same({ 0, 1, 1, 3 }, { running[4], running[5], running[SIZE - 1], running[SIZE] })
    assert.equal("int64", a:argmax({ keepdims = true }).dtype)
    assert.equal(SIZE + 3, (a + 1):sum())
  end)
end)

describe("a sort", function()
  it("needs one more copy of its data, and 5%", function()
    local output = support.script [[
      local a = cl.random.bits(1 << 24):eval()
      a:sort()
      print(cl.memory().peak <= 3.05 * 4 * #a)]]
    assert.equal("true\n", output)
  end)
end)
