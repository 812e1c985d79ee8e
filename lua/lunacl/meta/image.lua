---@meta _
--- # Pictures and filters
---
--- A picture is an array of shape `{height, width}` or `{height, width, channels}`. Pixel `a[{y, x}]` has its centre at
--- `(x, y)`. A filter's result keeps the input's dtype, and is rounded and saturated to fit it. The
--- [guide](../images.md) compares the methods and the borders.

---@class lunacl
local cl = {}

---@class lunacl.ImageFunctions
cl.image = {}

---@alias lunacl.Border "clamp"|"constant"|"wrap"|"reflect"|"mirror"

---@alias lunacl.Method "nearest"|"linear"|"cubic"|"spline"|"lanczos"

---@alias lunacl.Window integer|integer[]|table<string, integer>

---@class lunacl.LoadOptions
---@field channels? integer converts to 1 (grey), 2 (grey and alpha), 3 (RGB) or 4 (RGBA)
---@field page? integer which page of a TIFF; the first by default
---@field pages? boolean stacks all the pages along a first axis
---@field max_pixels? integer a file that claims more is refused; 2^30 by default
---@field queue? lunacl.Queue where the array is made

---@class lunacl.SaveOptions
---@field quality? integer of a JPEG, from 1 to 100; 90 by default
---@field pages? boolean makes a page of a TIFF from each entry of the first axis. Without it, a third axis is the
--- channels
---@field compress? boolean deflates a TIFF
---@field icc? string the bytes of a colour profile

---@class lunacl.PictureInfo
---@field format "png"|"jpeg"|"tiff"
---@field width integer
---@field height integer
---@field channels integer
---@field dtype string
---@field pages integer
---@field icc? string the bytes of its colour profile, if it has one

---@class lunacl.BorderOptions
---@field border? lunacl.Border what lies beyond the edge; `"clamp"` by default
---@field fill? number|number[] the `"constant"` border's value, or one for each channel
---@field dtype? string the type of the result. The scale stays the same

---@class lunacl.FilterOptions: lunacl.BorderOptions
---@field alpha? boolean weights the channels by the last one

---@class lunacl.VolumeOptions: lunacl.FilterOptions
---@field volume? boolean makes the axes depth, height and width, and then any channels

---@class lunacl.RankOptions: lunacl.BorderOptions
---@field volume? boolean makes the axes depth, height and width, and then any channels

---@class lunacl.HardwareOptions: lunacl.FilterOptions
---@field hardware? boolean uses the device's sampler, whose weights may have only 8 bits. It has `"nearest"` and
--- `"linear"`, no `"mirror"` and no antialiasing

---@class lunacl.ResizeOptions: lunacl.HardwareOptions
---@field width? integer one side alone keeps the ratio
---@field height? integer
---@field scale? number in place of the sides
---@field method? lunacl.Method|"area" `"linear"` by default
---@field antialias? boolean widens the filter when shrinking; `true` by default

---@class lunacl.SampleOptions: lunacl.HardwareOptions
---@field method? lunacl.Method `"linear"` by default
---@field origin? 0|1 the coordinate of the first pixel's centre; 1 by default. It matters only where you give
--- coordinates or a matrix

---@class lunacl.WarpOptions: lunacl.SampleOptions
---@field width? integer of the result; by default, that of `a`
---@field height? integer
---@field inverse? boolean makes the matrix go from the result to the source

---@class lunacl.RotateOptions: lunacl.SampleOptions
---@field expand? boolean enlarges the result to hold the whole picture

---@class lunacl.LabelOptions
---@field connectivity? integer 1, the default, joins pixels that share a side. 2 also joins those that share a corner,
--- or in a volume an edge, and 3 adds a volume's corners. The number of neighbours works too: 4 or 8, and in a volume
--- 6, 18 or 26
---@field volume? boolean is accepted, but changes nothing: three axes are always a volume

---@class lunacl.GrayOptions
---@field dtype? string the type of the result

---@class lunacl.ColorizeOptions
---@field range? number[] `{low, high}`; by default, that of the finite values
---@field colormap? "viridis"|"gray"|"coolwarm"|"diverging" `"viridis"` by default. The last two are the same

--- Reads a PNG, JPEG or TIFF file, which it knows by its contents, and turns the picture upright. A grey file has two
--- axes. PNG and JPEG load as `uint8` or `uint16`. TIFF keeps every real dtype, and one bit loads as `bool`.
---
--- ```lua
--- > cl.image.save("dark.png", cl.zeros({ 20, 30, 3 }, "uint8"))
--- true
--- > cl.image.load("dark.png").shape
--- {20, 30, 3}
--- ```
---@param path string
---@param options? lunacl.LoadOptions
---@return lunacl.Array? # or `nil` if the file is missing, damaged, too large or of a kind that is not read
---@return string? # the reason for that
function cl.image.load(path, options) end

--- Writes the format that the extension names: `.png`, `.jpg`, `.jpeg`, `.tif` or `.tiff`. In PNG and JPEG, floats from
--- 0 to 1 become 8 bits, others are clipped, and NaN is 0. JPEG scales `uint16` to 8 bits, and refuses alpha. TIFF
--- keeps every real dtype. A failure leaves the old file whole.
---
--- ```lua
--- > cl.image.save("grey.jpg", cl.full({ 8, 8 }, 128, "uint8"), { quality = 80 })
--- true
--- ```
---@param path string
---@param a lunacl.Array
---@param options? lunacl.SaveOptions
---@return true? # or `nil` if the file cannot be written
---@return string? # the reason for that
function cl.image.save(path, a, options) end

--- Describes a file's first page as `cl.image.load` would give it, without decoding the pixels.
---
--- ```lua
--- > cl.image.save("dark.png", cl.zeros({ 20, 30, 3 }, "uint8"))
--- true
--- > info = cl.image.info "dark.png"
--- > info.format, info.width, info.height, info.channels
--- png    30    20    3
--- ```
---@param path string
---@return lunacl.PictureInfo? # or `nil` if the file cannot be read
---@return string? # the reason for that
function cl.image.info(path) end

--- Gives the bytes that `cl.image.save` would write.
---
--- ```lua
--- > cl.image.encode(cl.zeros({ 2, 2 }, "uint8"), "png"):sub(2, 4)
--- PNG
--- ```
---@param a lunacl.Array
---@param format "png"|"jpeg"|"jpg"|"tiff"|"tif"
---@param options? lunacl.SaveOptions
---@return string
function cl.image.encode(a, format, options) end

--- Works as `cl.image.load` does, on the bytes of a file.
---
--- ```lua
--- > cl.image.decode(cl.image.encode(cl.array({ { 0, 255 } }, "uint8"), "png"))
--- array {1, 2} of uint8:
--- {{  0, 255}}
--- ```
---@param bytes string
---@param options? lunacl.LoadOptions
---@return lunacl.Array? # or `nil` if they are no picture that can be read
---@return string? # the reason for that
function cl.image.decode(bytes, options) end

--- Converts to grey, as Rec. 601 luma. Alpha is ignored.
---
--- ```lua
--- > cl.image.gray(cl.array({ { { 255, 0, 0 }, { 0, 255, 0 } } }, "uint8"))
--- array {1, 2} of uint8:
--- {{ 76, 150}}
--- ```
---@param a lunacl.Array
---@param options? lunacl.GrayOptions
---@return lunacl.Array # with two axes
function cl.image.gray(a, options) end

--- Turns a matrix into a colour picture. Values beyond the range get the colours of its ends, and NaN is black.
---
--- ```lua
--- > cl.image.colorize(cl.array { { 0.0, 1 } })
--- array {1, 2, 3} of uint8:
--- {{{ 68,   1,  84},
---   {253, 231,  37}}}
--- ```
---@param a lunacl.Array with two axes
---@param options? lunacl.ColorizeOptions
---@return lunacl.Array # RGB, of `uint8`
function cl.image.colorize(a, options) end

--- Enlarges or shrinks a picture. It rounds once, after both passes, so beside hard edges it differs from Pillow, which
--- saturates between them. It also differs near the border, where Pillow leaves the outside out. `"area"` is the exact
--- mean over each new pixel.
---
--- ```lua
--- > cl.image.resize(cl.array { { 0.0, 4 } }, { width = 4, height = 1 })
--- array {1, 4} of float32:
--- {{0.0, 1.0, 3.0, 4.0}}
--- ```
---@param a lunacl.Array
---@param options lunacl.ResizeOptions
---@return lunacl.Array
function cl.image.resize(a, options) end

--- Turns a picture anticlockwise about its centre.
---
--- ```lua
--- > cl.image.rotate(cl.array { { 1.0, 2 }, { 3, 4 } }, 90)
--- array {2, 2} of float32:
--- {{2.0, 4.0},
---  {1.0, 3.0}}
--- ```
---@param a lunacl.Array
---@param degrees number
---@param options? lunacl.RotateOptions
---@return lunacl.Array
function cl.image.rotate(a, degrees, options) end

--- Moves a picture, by whole pixels or by fractions.
---
--- ```lua
--- > cl.image.shift(cl.array { { 0.0, 2, 4 } }, 0.5, 0)
--- array {1, 3} of float32:
--- {{0.0, 1.0, 3.0}}
--- ```
---@param a lunacl.Array
---@param dx number to the right
---@param dy number down
---@param options? lunacl.SampleOptions
---@return lunacl.Array
function cl.image.shift(a, dx, dy, options) end

--- Transforms a picture by a matrix, which takes each `(x, y, 1)` of the source to its place in the result.
---
--- ```lua
--- > cl.image.warp(cl.array { { 1.0, 2, 3 } }, { { -1, 0, 4 }, { 0, 1, 0 } })
--- array {1, 3} of float32:
--- {{3.0, 2.0, 1.0}}
--- ```
---@param a lunacl.Array
---@param matrix number[][]|lunacl.Array 2 by 3 for an affine map, or 3 by 3 for a perspective one
---@param options? lunacl.WarpOptions
---@return lunacl.Array
function cl.image.warp(a, matrix, options) end

--- Interpolates a picture at coordinates, which broadcast. A coordinate that is NaN gives NaN, or 0 in an integer, or
--- the fill.
---
--- ```lua
--- > cl.image.sample(cl.array { { 0.0, 10 }, { 20, 30 } }, { 1.5, 2 }, 1.5)
--- array {2} of float32:
--- {15.0, 20.0}
--- ```
---@param a lunacl.Array
---@param x lunacl.ArrayLike
---@param y lunacl.ArrayLike
---@param options? lunacl.SampleOptions
---@return lunacl.Array # with the shape of the coordinates, and then any channels
function cl.image.sample(a, x, y, options) end

--- Works as `cl.image.sample` does, on a volume.
---
--- ```lua
--- > cl.image.sample3d(cl.array { { { 0.0 } }, { { 8 } } }, 1, 1, { 1.25 })
--- array {1} of float32:
--- {2.0}
--- ```
---@param volume lunacl.Array of shape `{depth, height, width}`, and then any channels
---@param x lunacl.ArrayLike
---@param y lunacl.ArrayLike
---@param z lunacl.ArrayLike
---@param options? lunacl.SampleOptions
---@return lunacl.Array
function cl.image.sample3d(volume, x, y, z, options) end

--- Convolves each channel. As in SciPy, and unlike a correlation, this flips the weights.
---
--- ```lua
--- > cl.image.convolve(cl.array { { 0.0, 0, 1, 0, 0 } }, { 1, 2, 3 })
--- array {1, 5} of float32:
--- {{0.0, 1.0, 2.0, 3.0, 0.0}}
--- ```
---@param a lunacl.Array a picture, or a signal with one axis
---@param weights lunacl.List|lunacl.Array if they have fewer axes, they belong to the last ones. So a flat list is one
--- row
---@param options? lunacl.VolumeOptions
---@return lunacl.Array
function cl.image.convolve(a, weights, options) end

--- Blurs with a Gaussian, which is cut off at four sigmas.
---
--- ```lua
--- > cl.image.gaussian_blur(cl.array({ { 0, 0, 100, 0, 0 } }, "uint8"), 1)
--- array {1, 5} of uint8:
--- {{ 5, 24, 40, 24,  5}}
--- ```
---@param a lunacl.Array a picture, or a signal with one axis
---@param sigma number|number[]|table<string, number> in pixels, and at most 10,000. It may be a list in the order of
--- the axes, or `{x =, y =, z =}`
---@param options? lunacl.VolumeOptions
---@return lunacl.Array
function cl.image.gaussian_blur(a, sigma, options) end

--- Gives the mean of the window round each pixel. The mean of integers is rounded, where SciPy truncates it.
---
--- ```lua
--- > cl.image.uniform_filter(cl.array { 0.0, 0, 9, 0, 0 }, 3)
--- array {5} of float32:
--- {0.0, 3.0, 3.0, 3.0, 0.0}
--- ```
---@param a lunacl.Array a picture, or a signal with one axis
---@param size lunacl.Window one length for all axes, a list in the order of the axes, or `{x =, y =, z =}`
---@param options? lunacl.VolumeOptions
---@return lunacl.Array
function cl.image.uniform_filter(a, size, options) end

--- Gives the median of the window round each pixel, which removes specks. Of an even number of values, it gives the
--- upper of the middle two. NaN counts as the greatest. A window has at most 65,535 values.
---
--- ```lua
--- > cl.image.median_filter(cl.array { 1.0, 1, 9, 2, 2 }, 3)
--- array {5} of float32:
--- {1.0, 1.0, 2.0, 2.0, 2.0}
--- ```
---@param a lunacl.Array a picture, or a signal with one axis
---@param size lunacl.Window one length for all axes, a list in the order of the axes, or `{x =, y =, z =}`
---@param options? lunacl.RankOptions
---@return lunacl.Array
function cl.image.median_filter(a, size, options) end

--- Gives the least value in the window round each pixel, which erodes a mask. It passes NaN on.
---
--- ```lua
--- > cl.image.minimum_filter(cl.array { 0.0, 1, 1, 1, 0 }, 3)
--- array {5} of float32:
--- {0.0, 0.0, 1.0, 0.0, 0.0}
--- ```
---@param a lunacl.Array a picture, or a signal with one axis
---@param size lunacl.Window one length for all axes, a list in the order of the axes, or `{x =, y =, z =}`
---@param options? lunacl.RankOptions
---@return lunacl.Array
function cl.image.minimum_filter(a, size, options) end

--- Gives the greatest value in the window round each pixel, which dilates a mask. It passes NaN on.
---
--- ```lua
--- > cl.image.maximum_filter(cl.array { 0.0, 0, 1, 0, 0 }, 3)
--- array {5} of float32:
--- {0.0, 1.0, 1.0, 1.0, 0.0}
--- ```
---@param a lunacl.Array a picture, or a signal with one axis
---@param size lunacl.Window one length for all axes, a list in the order of the axes, or `{x =, y =, z =}`
---@param options? lunacl.RankOptions
---@return lunacl.Array
function cl.image.maximum_filter(a, size, options) end

--- Numbers the connected regions of a mask from 1, in the order of their first pixels, as SciPy does. The background is
--- 0.
---
--- ```lua
--- > labels, count = cl.image.label(cl.array { { 1, 0, 1 }, { 1, 0, 0 } })
--- > labels
--- array {2, 3} of int32:
--- {{1, 0, 2},
---  {1, 0, 0}}
--- > count
--- 2
--- ```
---@param mask lunacl.Array with one to three axes. Any value but 0 counts as true
---@param options? lunacl.LabelOptions
---@return lunacl.Array # the labels, of `int32`
---@return integer # how many regions there are
function cl.image.label(mask, options) end
