---@meta _
--- # Fourier transforms
---
--- These follow NumPy's `fft`. `float64` and `complex128` keep their precision, and other dtypes are computed in single
--- precision. Any length works, and one whose prime factors are at most 13 is several times faster than others. They
--- need [VkFFT](../installing.md#optional-parts) when lunacl is built.

---@class lunacl
local cl = {}

---@class lunacl.FftFunctions
cl.fft = {}

---@alias lunacl.FftNorm "backward"|"ortho"|"forward"

---@class lunacl.FftOptions
---@field axis? integer the last by default
---@field n? integer the length of the signal. The input is cut, or padded with zeros, to fit it
---@field norm? lunacl.FftNorm which direction divides by the length: `"backward"` by default. With `"ortho"`, both
--- divide by its root

---@class lunacl.FftnOptions
---@field axes? integer[] the axes to transform
---@field shape? integer[] the signal's length along each. The input is cut, or padded with zeros, to fit them
---@field norm? lunacl.FftNorm which direction divides by the size: `"backward"` by default. With `"ortho"`, both divide
--- by its root

---@class lunacl.FrequencyOptions: lunacl.TypedOptions
---@field d? number the spacing, by NumPy's name for it

---@class lunacl.ShiftOptions
---@field axes? integer|integer[] all by default
---@field axis? integer|integer[] another name for `axes`

--- Gives the discrete Fourier transform along one axis.
---
--- ```lua
--- > cl.fft.fft(cl.array { 1.0, 2, 3, 4 })
--- array {4} of complex64:
--- {10.0+0.0i, -2.0+2.0i, -2.0+0.0i, -2.0-2.0i}
--- ```
---@param a lunacl.Array
---@param options? integer|lunacl.FftOptions
---@return lunacl.Array # complex numbers
function cl.fft.fft(a, options) end

--- Undoes `fft`.
---
--- ```lua
--- > cl.fft.ifft(cl.fft.fft(cl.array { 1.0, 2, 3, 4 })):real()
--- array {4} of float32:
--- {1.0, 2.0, 3.0, 4.0}
--- ```
---@param a lunacl.Array
---@param options? integer|lunacl.FftOptions
---@return lunacl.Array # complex numbers
function cl.fft.ifft(a, options) end

--- Transforms real numbers along one axis, and leaves out the negative frequencies.
---
--- ```lua
--- > cl.fft.rfft(cl.array { 1.0, 2, 3, 4 })
--- array {3} of complex64:
--- {10.0+0.0i, -2.0+2.0i, -2.0+0.0i}
--- ```
---@param a lunacl.Array
---@param options? integer|lunacl.FftOptions
---@return lunacl.Array # `n // 2 + 1` complex numbers along the axis
function cl.fft.rfft(a, options) end

--- Undoes `rfft`. The length is even unless `n` says otherwise.
---
--- ```lua
--- > cl.fft.irfft(cl.fft.rfft(cl.array { 1.0, 2, 3, 4 }))
--- array {4} of float32:
--- {1.0, 2.0, 3.0, 4.0}
--- ```
---@param a lunacl.Array
---@param options? integer|lunacl.FftOptions
---@return lunacl.Array # real numbers
function cl.fft.irfft(a, options) end

--- Transforms along two axes, which are the last two by default.
---
--- ```lua
--- > cl.fft.fft2(cl.array { { 1.0, 2 }, { 3, 4 } }):real()
--- array {2, 2} of float32:
--- {{10.0, -2.0},
---  {-4.0,  0.0}}
--- ```
---@param a lunacl.Array
---@param options? lunacl.FftnOptions
---@return lunacl.Array # complex numbers
function cl.fft.fft2(a, options) end

--- Undoes `fft2`.
---
--- ```lua
--- > cl.fft.ifft2(cl.array { { 4.0, 0 }, { 0, 0 } }):real()
--- array {2, 2} of float32:
--- {{1.0, 1.0},
---  {1.0, 1.0}}
--- ```
---@param a lunacl.Array
---@param options? lunacl.FftnOptions
---@return lunacl.Array # complex numbers
function cl.fft.ifft2(a, options) end

--- Transforms real numbers along two axes, and leaves out the negative frequencies of the second.
---
--- ```lua
--- > cl.fft.rfft2(cl.ones { 2, 4 }).shape
--- {2, 3}
--- ```
---@param a lunacl.Array
---@param options? lunacl.FftnOptions
---@return lunacl.Array # complex numbers
function cl.fft.rfft2(a, options) end

--- Undoes `rfft2`. Give `shape` if the last length was odd.
---
--- ```lua
--- > cl.fft.irfft2(cl.fft.rfft2(cl.ones { 2, 4 }))
--- array {2, 4} of float32:
--- {{1.0, 1.0, 1.0, 1.0},
---  {1.0, 1.0, 1.0, 1.0}}
--- ```
---@param a lunacl.Array
---@param options? lunacl.FftnOptions
---@return lunacl.Array # real numbers
function cl.fft.irfft2(a, options) end

--- Transforms along several axes, which are all of them by default.
---
--- ```lua
--- > cl.fft.fftn(cl.ones { 2, 2 })[{ 1, 1 }]
--- 4.0+0.0i
--- ```
---@param a lunacl.Array
---@param options? lunacl.FftnOptions
---@return lunacl.Array # complex numbers
function cl.fft.fftn(a, options) end

--- Undoes `fftn`.
---
--- ```lua
--- > cl.fft.ifftn(cl.fft.fftn(cl.ones { 2, 2 })):real()
--- array {2, 2} of float32:
--- {{1.0, 1.0},
---  {1.0, 1.0}}
--- ```
---@param a lunacl.Array
---@param options? lunacl.FftnOptions
---@return lunacl.Array # complex numbers
function cl.fft.ifftn(a, options) end

--- Transforms real numbers along several axes, and leaves out the negative frequencies of the last.
---
--- ```lua
--- > cl.fft.rfftn(cl.ones { 2, 4 }).shape
--- {2, 3}
--- ```
---@param a lunacl.Array
---@param options? lunacl.FftnOptions
---@return lunacl.Array # complex numbers
function cl.fft.rfftn(a, options) end

--- Undoes `rfftn`. Give `shape` if the last length was odd.
---
--- ```lua
--- > cl.fft.irfftn(cl.fft.rfftn(cl.ones { 2, 4 })).shape
--- {2, 4}
--- ```
---@param a lunacl.Array
---@param options? lunacl.FftnOptions
---@return lunacl.Array # real numbers
function cl.fft.irfftn(a, options) end

--- Gives the frequency of each element of `fft`, in cycles for each unit of the spacing.
---
--- ```lua
--- > cl.fft.fftfreq(4)
--- array {4} of float32:
--- {0.0, 0.25, -0.5, -0.25}
--- ```
---@param n integer the length of the signal
---@param spacing? number|string|table between its samples; 1 by default
---@param dtype? string|lunacl.FrequencyOptions `float32` by default
---@return lunacl.Array
function cl.fft.fftfreq(n, spacing, dtype) end

--- Gives the frequency of each element of `rfft`, in cycles for each unit of the spacing.
---
--- ```lua
--- > cl.fft.rfftfreq(4, 1 / 100)
--- array {3} of float32:
--- {0.0, 25.0, 50.0}
--- ```
---@param n integer the length of the signal
---@param spacing? number|string|table between its samples; 1 by default
---@param dtype? string|lunacl.FrequencyOptions `float32` by default
---@return lunacl.Array
function cl.fft.rfftfreq(n, spacing, dtype) end

--- Moves the frequency 0 to the middle.
---
--- ```lua
--- > cl.fft.fftshift(cl.array { 0, 1, -2, -1 })
--- array {4} of int64:
--- {-2, -1, 0, 1}
--- ```
---@param a lunacl.Array
---@param axes? integer|integer[]|lunacl.ShiftOptions
---@return lunacl.Array
function cl.fft.fftshift(a, axes) end

--- Undoes `fftshift`.
---
--- ```lua
--- > cl.fft.ifftshift(cl.array { -2, -1, 0, 1 })
--- array {4} of int64:
--- {0, 1, -2, -1}
--- ```
---@param a lunacl.Array
---@param axes? integer|integer[]|lunacl.ShiftOptions
---@return lunacl.Array
function cl.fft.ifftshift(a, axes) end
