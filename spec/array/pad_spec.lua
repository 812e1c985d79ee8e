local cl = require "lunacl"
local support = require "support"

local same, fails = support.same, support.fails

describe("pad", function()
  local a = cl.array { 1, 2, 3 }

  it("gives the borders of numpy.pad", function()
    for border, expected in pairs {
      constant = { 0, 0, 0, 0, 1, 2, 3, 0 },
      clamp = { 1, 1, 1, 1, 1, 2, 3, 3 },
      wrap = { 3, 1, 2, 3, 1, 2, 3, 1 },
      reflect = { 3, 3, 2, 1, 1, 2, 3, 3 },
      mirror = { 1, 2, 3, 2, 1, 2, 3, 2 },
    } do
      same(expected, a:pad({ { 4, 1 } }, { border = border }), nil, border)
    end
  end)

  it("takes one width, or one or two for each axis, and a fill", function()
    same({ 9, 1, 2, 3, 9 }, a:pad(1, { fill = 9 }))
    same({ 1, 2, 3, 0, 0 }, a:pad { 0, 2 })
    same({ { 0, 0 }, { 5, 0 }, { 0, 0 } }, cl.array({ { 5 } }):pad { 1, { 0, 1 } })
    same({ 7, 7 }, cl.zeros(0):pad(1, { fill = 7 }))
    same({ { 0, 0 }, { 1, 2 } }, cl.array({ { 1, 2 } }, "complex64"):pad { 1, 0 })
  end)

  it("refuses what is wrong", function()
    fails(function() return a:pad(-1) end, "width")
    fails(function() return a:pad { 1, 2, 3 } end, "3 widths")
    fails(function() return a:pad(1 << 62) end, "too large")
    fails(function() return a:pad(1, { border = "wrap", fill = 1 }) end, "constant")
    fails(function() return cl.zeros(0):pad(1, { border = "clamp" }) end, "empty")
  end)
end)

describe("take_along_axis", function()
  local m = cl.array { { 30, 10, 20 }, { 5, 6, 4 } }

  it("takes from each row what its indices name", function()
    same({ { 10, 20, 30 }, { 4, 5, 6 } }, m:take_along_axis(m:argsort(), 2))
    same({ { 30 }, { 6 } }, m:take_along_axis(m:argmax { axis = 2, keepdims = true }))
    same({ { 5, 10, 4 } }, m:take_along_axis({ { 2, 1, -1 } }, 1))
    same({ { 20, 30 }, { 4, 5 } }, m:take_along_axis({ { 3, 1 } }, 2))
  end)

  it("refuses what is wrong at the call", function()
    fails(function() return m:take_along_axis({ { 4 }, { 1 } }, 2) end, "out of range")
    fails(function() return m:take_along_axis({ 1, 2 }, 2) end, "2 axes")
    fails(function() return m:take_along_axis({ { 1 }, { 1 }, { 1 } }, 2) end, "do not go with")
  end)
end)

describe("rolling and padding pixels of a few channels", function()
  it("gives what it does for a pending array, and is still lazy", function()
    local a = cl.range(1, 4 * 21 * 3, "int16"):reshape({ 4, 21, 3 }):eval()
    local before = cl.stats().launches
    local rolled, padded = a:roll(-23, 2), a:pad({ 1, { 2, 5 }, 0 }, { fill = 9 })
    assert.equal(before, cl.stats().launches)
    support.same((a + 0):roll(-23, 2):totable(), rolled)
    support.same((a + 0):pad({ 1, { 2, 5 }, 0 }, { fill = 9 }):totable(), padded)
    support.same(
      { a[{ 2, 3 }]:totable(), a[{ 1, 1 }]:totable() },
      { rolled[{ 2, 1 }]:totable(), padded[{ 2, 3 }]:totable() }
    )
  end)
end)
