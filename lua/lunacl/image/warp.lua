--- Implements `warp`, `rotate` and `shift`, which transform a picture by a matrix.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local sample = require "lunacl.image.sample"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local check, fail = options.check, options.fail
local warp = {}

--- Three rows of three, which act on the column (x, y, 1).
---@alias lunacl.Matrix number[][]

local WARP_OPTIONS = options.merge(sample.OPTIONS, { width = "positive", height = "positive", inverse = "boolean" })
local ROTATE_OPTIONS = options.merge(sample.OPTIONS, { expand = "boolean" })

--- Each work-item computes ROWS pixels of one column. Rows past the bottom recompute the bottom row.
local EACH_ROW = [[
#if TAPS <= 2
#pragma unroll
#else
#pragma unroll 1
#endif
  for (int k = 0; k < ROWS; k++) {
    const int row = LESSER(band * ROWS + k, rows - 1);
    %s
    sample_to((Offset)row * columns + column, x, y, position_of_fixed(0));
  }]]

--- Affine maps use 32.32 fixed point, which is accurate enough at any picture size and needs no doubles.
---@type lunacl.MappingCode
local AFFINE = {
  inputs = "int column, int band, int columns, int rows, long xx, long xy, long x0, long yx, long yy, long y0",
  body = EACH_ROW:format [[
    const Position x = position_of_fixed(xx * column + x0 + xy * (uint)row);
    const Position y = position_of_fixed(yx * column + y0 + yy * (uint)row);]],
}

---@type lunacl.MappingCode
local PERSPECTIVE = {
  inputs = "int column, int band, int columns, int rows, C xx, C xy, C x0, C yx, C yy, C y0, C wx, C wy, C w0",
  body = EACH_ROW:format [[
    const Coordinate w = wx * column + wy * row + w0;
    const Position x = position_of((xx * column + xy * row + x0) / w, 0, width);
    const Position y = position_of((yx * column + yy * row + y0) / w, 0, height);]],
}

--- A CPU takes a tile at a time, so that the source pixels stay in cache however the map turns them.
local TILE_ROWS, TILE_COLUMNS = 32, 128

---@param code lunacl.MappingCode
---@param before string OpenCL C that runs once for a tile
---@param each_row string that which writes `count` pixels to `run`, from the column `left` of a `row`
---@return lunacl.MappingCode
local function in_tiles(code, before, each_row)
  local body = [[
    const int top = band * %d, bottom = LESSER(top + %d, rows), left = column * %d, count = LESSER(%d, columns - left);
    %s
    for (long row = top; row < bottom; row++) {
      global Result *run = result + (row * columns + left) * CHANNELS;
      %s
    }]]
  body = body:format(TILE_ROWS, TILE_ROWS, TILE_COLUMNS, TILE_COLUMNS, before, each_row)
  return { inputs = code.inputs, vector_file = "image/warp.cl", body = body }
end

local IN_TILES = {
  [AFFINE] = in_tiles(
    AFFINE,
    "Ramp x = ramp_of(xx), y = ramp_of(yx);",
    [[
      x.first = xx * left + x0 + xy * row;
      y.first = yx * left + y0 + yy * row;
      write_affine_run(volume, x, y, count, run);]]
  ),
  [PERSPECTIVE] = in_tiles(
    PERSPECTIVE,
    "const double3 across = {xx, yx, wx}, down = {xy, yy, wy}, origin = {x0, y0, w0};",
    "write_perspective_run(volume, down * (double)row + origin, across, left, count, run);"
  ),
}

---@param a lunacl.Matrix
---@param b lunacl.Matrix
---@return lunacl.Matrix
local function multiply(a, b)
  local product, first, second, third = {}, b[1], b[2], b[3]
  for index, row in ipairs(a) do
    local x, y, z = row[1], row[2], row[3]
    product[index] = {
      x * first[1] + y * second[1] + z * third[1],
      x * first[2] + y * second[2] + z * third[2],
      x * first[3] + y * second[3] + z * third[3],
    }
  end
  return product
end

---@param dx number
---@param dy number
---@return lunacl.Matrix
local function translation(dx, dy)
  return { { 1.0, 0.0, dx }, { 0.0, 1.0, dy }, { 0.0, 0.0, 1.0 } }
end

--- Whether the determinant is no larger than the rounding error of its terms.
---@param m lunacl.Matrix
---@return boolean
local function is_singular(m)
  local a, b, c, determinant, scale = m[1], m[2], m[3], 0, 0
  for x = 1, 3 do
    local y, z = x % 3 + 1, (x + 1) % 3 + 1
    local added, taken = a[x] * b[y] * c[z], a[x] * b[z] * c[y]
    determinant, scale = determinant + added - taken, scale + math.abs(added) + math.abs(taken)
  end
  return determinant ~= determinant or math.abs(determinant) <= 1e-14 * scale
end

--- Returns the adjugate, which is the inverse up to a factor. A factor does not change a projective map.
---@param m lunacl.Matrix
---@return lunacl.Matrix
local function inverted(m)
  local cofactors = { {}, {}, {} }
  for row = 1, 3 do
    for column = 1, 3 do
      local r1, r2, c1, c2 = row % 3 + 1, (row + 1) % 3 + 1, column % 3 + 1, (column + 1) % 3 + 1
      cofactors[column][row] = m[r1][c1] * m[r2][c2] - m[r1][c2] * m[r2][c1]
    end
  end
  return cofactors
end

--- Whether a map is affine, and its coordinates over a result of this shape fit in fixed point.
---@param matrix lunacl.Matrix
---@param shape integer[]
---@return boolean
local function fits_fixed_point(matrix, shape)
  local last = matrix[3]
  local fits = last[1] == 0 and last[2] == 0
  for row = 1, 2 do
    local largest = math.abs(matrix[row][1]) * shape[2] + math.abs(matrix[row][2]) * shape[1] + math.abs(matrix[row][3])
    fits = fits and largest < 2 ^ 29 * math.abs(last[3])
  end
  return fits
end

--- Samples a picture where `matrix` maps each pixel of the result. Both count their pixels from 0.
---@param source lunacl.Picture
---@param opts table
---@param matrix lunacl.Matrix
---@param shape integer[]
---@return lunacl.Array
function warp.resample(source, opts, matrix, shape)
  local queue, last = source.pixels.queue, matrix[3]
  local is_affine = source.real ~= "float64" and fits_fixed_point(matrix, shape)
  local code, is_tiled = is_affine and AFFINE or PERSPECTIVE, sample.suits_vectors(source)
  local bands = shapes.pieces(shape[1], is_tiled and TILE_ROWS or tuning.settings(queue, "image").rows)
  local mapping = {
    code = is_tiled and IN_TILES[code] or code,
    dtype = is_affine and "float32" or dtypes.widest_float(queue.device),
    shape = shape,
    launch_shape = { bands, shapes.pieces(shape[2], is_tiled and TILE_COLUMNS or 1) },
  }
  function mapping.arguments(margin)
    local columns = core.positions(queue, mapping.launch_shape[2])
    local arguments = { columns, core.positions(queue, { bands, 1 }), shape[2], shape[1] } ---@type table
    local moved = margin > 0 and multiply(translation(margin, margin), matrix) or matrix
    for row = 1, is_affine and 2 or 3 do
      for _, entry in ipairs(moved[row]) do
        arguments[#arguments + 1] = is_affine and math.floor(entry / last[3] * 2 ^ 32 + 0.5) or entry
      end
    end
    return arguments
  end
  function mapping.coordinates()
    local rows, columns = core.positions(queue, { shape[1], 1 }), core.positions(queue, shape[2])
    local function along(row)
      return columns * row[1] + rows * row[2] + row[3]
    end
    return { along(matrix[1]) / along(last), along(matrix[2]) / along(last) }
  end
  return sample.run(source, opts, mapping)
end

---@param given any
---@return lunacl.Matrix
local function read_matrix(given)
  local rows = core.kind(given) == "array" and given.size <= 9 and given:totable() or core.check_list(given)
  local expected = "warp: the matrix must be 2 or 3 rows of 3 numbers, as in { { 1, 0, dx }, { 0, 1, dy } }"
  if type(rows) ~= "table" or #rows < 2 or #rows > 3 then fail(expected) end
  local matrix = translation(0, 0)
  for row = 1, #rows do
    if type(rows[row]) ~= "table" or #core.check_list(rows[row]) ~= 3 then fail(expected) end
    for column = 1, 3 do
      matrix[row][column] = check("warp", "each entry of the matrix", rows[row][column], "finite") + 0.0
    end
  end
  return matrix
end

--- Transforms a picture by a matrix that maps source (x, y) to result, or with `inverse` the other way.
---@param a lunacl.Array
---@param matrix number[][]|lunacl.Array 2 × 3 for an affine map, 3 × 3 for a perspective one
---@param given? lunacl.WarpOptions
---@return lunacl.Array
function warp.warp(a, matrix, given)
  local opts = options.read("warp", given, WARP_OPTIONS)
  local forward, origin = read_matrix(matrix), opts.origin or 1
  if is_singular(forward) then fail "warp: the matrix is singular" end
  local to_source = opts.inverse and forward or inverted(forward)
  if origin == 1 then to_source = multiply(translation(-1, -1), multiply(to_source, translation(1, 1))) end
  return picture.filter("warp", a, opts, function(source)
    local height = picture.check_side("warp", "height", opts.height or source.sizes[1])
    local width = picture.check_side("warp", "width", opts.width or source.sizes[2])
    return warp.resample(source, opts, to_source, { height, width })
  end)
end

--- Returns the cosine and sine of an angle. Both are exact at multiples of 90 degrees.
---@param degrees number
---@return number cosine
---@return number sine
local function cos_sin(degrees)
  local rest = math.rad(degrees % 90)
  local cosine, sine = math.cos(rest), math.sin(rest)
  for _ = 1, degrees % 360 // 90 do
    cosine, sine = -sine, cosine
  end
  return cosine, sine
end

--- Rotates a picture anticlockwise about its centre. With `expand`, the result grows to hold all of it.
---@param a lunacl.Array
---@param degrees number
---@param given? lunacl.RotateOptions
---@return lunacl.Array
function warp.rotate(a, degrees, given)
  local opts = options.read("rotate", given, ROTATE_OPTIONS)
  -- A tiny negative angle modulo 360 rounds to 360 itself, which the second modulo turns into 0.
  local cosine, sine = cos_sin(check("rotate", "the angle", degrees, "finite") % 360 % 360)
  return picture.filter("rotate", a, opts, function(source)
    local height, width = table.unpack(source.sizes)
    local shape = source.sizes
    if opts.expand then
      local c, s = math.abs(cosine), math.abs(sine)
      shape = { math.floor(height * c + width * s + 0.5), math.floor(width * c + height * s + 0.5) }
    end
    local about_zero = multiply(
      { { cosine, -sine, 0 }, { sine, cosine, 0 }, { 0, 0, 1 } },
      translation((1 - shape[2]) / 2, (1 - shape[1]) / 2)
    )
    return warp.resample(source, opts, multiply(translation((width - 1) / 2, (height - 1) / 2), about_zero), shape)
  end)
end

--- Shifts a picture right by `dx` and down by `dy` pixels.
---@param a lunacl.Array
---@param dx number
---@param dy number
---@param given? lunacl.SampleOptions
---@return lunacl.Array
function warp.shift(a, dx, dy, given)
  local opts = options.read("shift", given, sample.OPTIONS)
  local back = translation(0.0 - check("shift", "dx", dx, "finite"), 0.0 - check("shift", "dy", dy, "finite"))
  return picture.filter("shift", a, opts, function(source)
    return warp.resample(source, opts, back, source.sizes)
  end)
end

return warp
