local cl = require "lunacl"
local support = require "support"

describe("a large transfer", function()
  it("moves every byte, from any offset", function()
    local pieces = support.list(2200, function(k) return string.pack("i4", k):rep(2500) .. "odd" end)
    local bytes = table.concat(pieces)
    local buffer <close> = cl.buffer(#bytes + 12)
    buffer:write(bytes, { offset = 5 })
    assert.is_true(bytes == buffer:read { offset = 5, size = #bytes })
    assert.equal(pieces[1500], buffer:read { offset = 5 + 1499 * #pieces[1], size = #pieces[1] })
  end)
end)
