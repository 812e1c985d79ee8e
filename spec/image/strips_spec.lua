-- The filters that go in strips, tiles and vectors, against plain Lua, on both sides of the sizes that those take.

local cl = require "lunacl"
local support = require "support"

local same, list = support.same, support.list

local FILL = 40

local BORDERS = {
  clamp = function(place, size) return math.min(math.max(place, 1), size) end,
  constant = function(place, size) return place >= 1 and place <= size and place or nil end,
  wrap = function(place, size) return (place - 1) % size + 1 end,
}

local function random_picture(height, width, channels)
  return list(height, function()
    return list(width, function() return support.integers(channels, 0, 255) end)
  end)
end

--- Gives the function that reads a picture anywhere.
local function reader(picture, border)
  return function(y, x, channel)
    y, x = BORDERS[border](y, #picture), BORDERS[border](x, #picture[1])
    return y and x and picture[y][x][channel] or FILL
  end
end

local function picture_of(height, width, channels, value_at)
  return list(height, function(y)
    return list(width, function(x)
      return list(channels, function(channel) return value_at(y, x, channel) end)
    end)
  end)
end

local function convolved(picture, weights, border)
  local at, rows, columns = reader(picture, border), #weights, #weights[1]
  return picture_of(#picture, #picture[1], #picture[1][1], function(y, x, channel)
    local total = 0
    for j = 1, rows do
      for k = 1, columns do
        total = total + weights[j][k] * at(y + rows // 2 + 1 - j, x + columns // 2 + 1 - k, channel)
      end
    end
    return total
  end)
end

local function gaussian(sigma)
  local radius, total = math.floor(4 * sigma + 0.5), 0
  local weights = list(2 * radius + 1, function(k) return math.exp(-((k - 1 - radius) / sigma) ^ 2 / 2) end)
  for _, weight in ipairs(weights) do
    total = total + weight
  end
  return list(#weights, function(k) return weights[k] / total end)
end

local function blurred(picture, sigma, border)
  local weights = gaussian(sigma)
  return convolved(
    convolved(picture, list(#weights, function(k) return { weights[k] } end), border),
    { weights },
    border
  )
end

local function bilinear(at, y, x, channel)
  local top, left = math.floor(y), math.floor(x)
  local part = x - left
  local function across(row) return at(row, left, channel) * (1 - part) + at(row, left + 1, channel) * part end
  return across(top) * (top + 1 - y) + across(top + 1) * (y - top)
end

local function options_for(border)
  return { border = border, fill = border == "constant" and FILL or nil, dtype = "float32" }
end

support.each_variant("filters", function()
  local wide = support.is_small and 90 or 1500

  for border in pairs(support.is_small and { constant = true } or BORDERS) do
    it("convolve narrow and wide pictures under the border " .. border, function()
      for _, width in ipairs { 5, 23, wide } do
        local picture, weights = random_picture(19, width, 3), { { 1, 0, -2, 3 }, { 0, 0, 0, 0 }, { 5, 1, 0, -1 } }
        same(
          convolved(picture, weights, border),
          cl.image.convolve(cl.array(picture, "uint8"), weights, options_for(border))
        )
      end
    end)

    it("blur in one launch, in two, and beyond a strip, under the border " .. border, function()
      local cases = { { 18, 140, 1 }, { 3, 9, 2 }, { 2, wide, 2 }, { 2, 60, 6 }, { 1, 3, 200 } }
      for _, case in ipairs(support.is_small and { { 17, 90, 0.7 } } or cases) do
        local picture = random_picture(case[1], case[2], 3)
        same(
          blurred(picture, case[3], border),
          cl.image.gaussian_blur(cl.array(picture, "uint8"), case[3], options_for(border)),
          1e-5
        )
      end
    end)
  end

  support.it_if_large("take weights that are too wide or too high for a strip", function()
    local picture = random_picture(4, 6, 3)
    for _, shape in ipairs { { 1, 43 }, { 1, 44 }, { 1, 1400 }, { 40, 1 } } do
      local weights = list(shape[1], function() return support.integers(shape[2], -2, 2) end)
      same(
        convolved(picture, weights, "wrap"),
        cl.image.convolve(cl.array(picture, "uint8"), weights, options_for "wrap")
      )
    end
  end)

  it("round and saturate, and keep a NaN from where its weight is 0", function()
    local row = list(100, function(x) return x == 50 and 0 / 0 or x * 3 - 20.3 end)
    local expected = list(100, function(x) return x == 50 and 0 or math.min(math.max(x * 3 - 20, 0), 255) end)
    same(
      { expected },
      cl.image.convolve(cl.array { row }, { { 0, 0, 0 }, { 0, 1, 0 }, { 0, 0, 0 } }, { dtype = "uint8" })
    )
  end)

  support.it_if_large("resize pictures of several strips, with any number of channels", function()
    for _, case in ipairs { { 1, 3000, 7, 4100 }, { 5, 700, 20, 333 } } do
      local channels, width, to_height, to_width = table.unpack(case)
      local picture = random_picture(5, width, channels)
      local at = reader(picture, "clamp")
      same(
        picture_of(
          to_height,
          to_width,
          channels,
          function(y, x, channel)
            return bilinear(at, (y - 0.5) * 5 / to_height + 0.5, (x - 0.5) * width / to_width + 0.5, channel)
          end
        ),
        cl.image.resize(
          cl.array(picture, "uint16"),
          { width = to_width, height = to_height, antialias = false, dtype = "float32" }
        ),
        1e-4
      )
    end
  end)

  support.it_if_large("warp whole vectors as they do single pixels", function()
    local matrix = { { 0.875, 0.25, -3.125 }, { -0.125, 0.75, 14.5 } }
    for _, case in ipairs { { 3, "uint8" }, { 1, "uint8" }, { 3, "int16" }, { 2, "float32" }, { 5, "uint8" } } do
      local picture = random_picture(45, 150, case[1])
      local at, opts = reader(picture, "constant"), options_for "constant"
      opts.inverse = true
      same(
        picture_of(
          45,
          150,
          case[1],
          function(y, x, channel)
            return bilinear(at, -0.125 * x + 0.75 * y + 14.5, 0.875 * x + 0.25 * y - 3.125, channel)
          end
        ),
        cl.image.warp(cl.array(picture, case[2]), matrix, opts),
        1e-5
      )
    end
  end)

  support.it_if_large("warp in perspective", function()
    local picture, opts = random_picture(45, 150, 3), options_for "constant"
    local at = reader(picture, "constant")
    opts.inverse = true
    same(
      picture_of(45, 150, 3, function(y, x, channel)
        local w = 0.002 * x - 0.001 * y + 1
        return bilinear(at, (y + 0.1 * x - 4) / w, (1.2 * x + 0.1 * y) / w, channel)
      end),
      cl.image.warp(cl.array(picture, "uint8"), { { 1.2, 0.1, 0 }, { 0.1, 1, -4 }, { 0.002, -0.001, 1 } }, opts),
      support.has_float64 and 1e-4 or 1e-2
    )
  end)

  support.it_if_large("warp by each method as sampling does", function()
    local a = cl.array(random_picture(40, 70, 3), "uint8")
    local y, x = table.unpack { cl.indices { 40, 70 } }
    for _, method in ipairs { "nearest", "cubic", "lanczos" } do
      local opts = { method = method, dtype = method ~= "nearest" and "float32" or nil }
      same(cl.image.sample(a, x - 0.375, y + 1.75, opts):totable(), cl.image.shift(a, 0.375, -1.75, opts), 1e-4)
    end
  end)
end)
