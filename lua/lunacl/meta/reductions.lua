---@meta _
--- # Reductions and scans
---
--- A reduction with none of `axis`, `keepdims` and `out` gives a Lua value, and so waits for the device. That value may
--- have more digits than `float32`. Otherwise it gives an array. A number in place of the options is the axis.
---
--- Sums of floats are taken in blocks, so their error hardly grows with their length, and on one device they give the
--- same bits on every run. Their order follows the layout that they read, so the last bits may differ between a view or
--- an expression and its evaluated copy. `mean`, `var`, `std`, `norm` and `quantile` give their result whenever it
--- fits, even if the plain sum or squares would overflow or underflow.

---@class lunacl
local cl = {}

---@class lunacl.Array
local Array = {}

---@class lunacl.ReduceTable
---@field axis? integer|integer[] the axes to reduce; all by default
---@field keepdims? boolean keeps those axes, with length 1
---@field dtype? string the type of the result
---@field out? lunacl.Array receives the result. Floats are worked with as many digits as it has

---@alias lunacl.ReduceOptions integer|integer[]|lunacl.ReduceTable

---@class lunacl.SkippingTable: lunacl.ReduceTable
---@field skip_nan? boolean leaves NaNs out

---@alias lunacl.SkippingOptions integer|integer[]|lunacl.SkippingTable

---@class lunacl.VarianceTable: lunacl.SkippingTable
---@field ddof? number is taken from the count in the divisor; 0 by default, and 1 for a sample's variance

---@alias lunacl.VarianceOptions integer|integer[]|lunacl.VarianceTable

---@class lunacl.ExtremeTable: lunacl.ReduceTable
---@field origin? 0|1 the first index; 1 by default

---@alias lunacl.ExtremeOptions integer|lunacl.ExtremeTable

---@class lunacl.NormTable: lunacl.ReduceTable
---@field ord? number|"fro"|"nuc" which norm. With it, two axes hold matrices and any other number of axes holds
--- vectors, as in NumPy

---@alias lunacl.NormOptions integer|integer[]|lunacl.NormTable

---@class lunacl.QuantileTable
---@field axis? integer|integer[] the axes to reduce; all by default
---@field keepdims? boolean keeps those axes, with length 1
---@field dtype? string the type of the result. Integers give `float32` by default, or `float64` if a result is beyond
--- 2^24
---@field skip_nan? boolean leaves NaNs out

---@alias lunacl.QuantileOptions integer|integer[]|lunacl.QuantileTable

---@class lunacl.CloseOptions
---@field rtol? number 1e-5 by default
---@field atol? number 1e-8 by default

---@class lunacl.ScanTable
---@field axis? integer without it, the array is flattened
---@field exclusive? boolean leaves each element out of its own result. The first is then the neutral value: 0, 1, or an
--- end of the dtype's range
---@field dtype? string the type of the result
---@field out? lunacl.Array receives the result

---@alias lunacl.ScanOptions integer|lunacl.ScanTable

--- Adds the elements. Integers and `bool` are summed in 64 bits. A sum of floats overflows if a partial sum does, as in
--- NumPy.
---
--- ```lua
--- > m = cl.array { { 1, 2, 3 }, { 4, 5, 6 } }
--- > m:sum()
--- 21
--- > m:sum(2)
--- array {2} of int64:
--- {6, 15}
--- ```
---@param a lunacl.Array
---@param options? lunacl.SkippingOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.sum(a, options) end
Array.sum = cl.sum

--- Multiplies the elements. Integers are multiplied in 64 bits.
---
--- ```lua
--- > cl.range(1, 5):prod()
--- 120
--- ```
---@param a lunacl.Array
---@param options? lunacl.SkippingOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.prod(a, options) end
Array.prod = cl.prod

--- Finds the least element, or NaN if there is one. To compare two arrays, use `cl.minimum`.
---
--- ```lua
--- > cl.array({ 3, 1, 2 }):min()
--- 1
--- ```
---@param a lunacl.Array not empty
---@param options? lunacl.SkippingOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.min(a, options) end
Array.min = cl.min

--- Finds the greatest element, or NaN if there is one. To compare two arrays, use `cl.maximum`.
---
--- ```lua
--- > cl.array({ 3, 0 / 0, 2 }):max { skip_nan = true }
--- 3.0
--- ```
---@param a lunacl.Array not empty
---@param options? lunacl.SkippingOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.max(a, options) end
Array.max = cl.max

--- Finds the index of the first least element. With no axis, it is an index into the flattened array.
---
--- ```lua
--- > cl.array({ 3, 1, 2 }):argmin()
--- 2
--- ```
---@param a lunacl.Array not empty
---@param options? lunacl.ExtremeOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.argmin(a, options) end
Array.argmin = cl.argmin

--- Finds the index of the first greatest element. With no axis, it is an index into the flattened array.
---
--- ```lua
--- > cl.array({ 3, 1, 7 }):argmax()
--- 3
--- ```
---@param a lunacl.Array not empty
---@param options? lunacl.ExtremeOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.argmax(a, options) end
Array.argmax = cl.argmax

--- Averages the elements. Integers are summed exactly before the division.
---
--- ```lua
--- > cl.array({ { 1.0, 2 }, { 3, 6 } }):mean(1)
--- array {2} of float32:
--- {2.0, 4.0}
--- ```
---@param a lunacl.Array
---@param options? lunacl.SkippingOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.mean(a, options) end
Array.mean = cl.mean

--- Gives the variance, which is the mean squared distance from the mean.
---
--- ```lua
--- > cl.array({ 1.0, 3, 5 }):var { ddof = 1 }
--- 4.0
--- ```
---@param a lunacl.Array
---@param options? lunacl.VarianceOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.var(a, options) end
Array.var = cl.var

--- Gives the standard deviation, which is the root of the variance.
---
--- ```lua
--- > cl.array({ 1.0, 5 }):std()
--- 2.0
--- ```
---@param a lunacl.Array
---@param options? lunacl.VarianceOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.std(a, options) end
Array.std = cl.std

--- Gives the middle value, or the mean of the two in the middle.
---
--- ```lua
--- > cl.array({ 7.0, 1, 4, 2 }):median()
--- 3.0
--- ```
---@param a lunacl.Array not empty
---@param options? lunacl.QuantileOptions
---@return any # a Lua value, or an array if there is an `axis`, `keepdims` or a list
function cl.median(a, options) end
Array.median = cl.median

--- Gives quantiles, by linear interpolation. Up to three of them need no sort of a long row.
---
--- ```lua
--- > cl.array({ 0.0, 10, 20 }):quantile { 0.25, 0.75 }
--- array {2} of float32:
--- {5.0, 15.0}
--- ```
---@param a lunacl.Array not empty
---@param q number|number[] from 0 to 1. A list adds a first axis to the result
---@param options? lunacl.QuantileOptions
---@return any # a Lua value, or an array if there is an `axis`, `keepdims` or a list
function cl.quantile(a, q, options) end
Array.quantile = cl.quantile

--- Gives a norm. By default that is the root of the sum of the squares.
---
--- ```lua
--- > v = cl.array { 3.0, -4 }
--- > v:norm(), v:norm { ord = 1 }
--- 5.0    7.0
--- ```
---@param a lunacl.Array
---@param options? lunacl.NormOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.norm(a, options) end
Array.norm = cl.norm

--- Sums the elementwise products. That holds for matrices too, where NumPy's `dot` is `cl.matmul`. Integers are
--- multiplied in 64 bits, and complex numbers are not conjugated.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):dot { 4, 5, 6 }
--- 32
--- ```
---@param a lunacl.Array
---@param b lunacl.ArrayLike it broadcasts with `a`
---@param options? lunacl.ReduceOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.dot(a, b, options) end
Array.dot = cl.dot

--- Tests whether some element is not zero or `false`.
---
--- ```lua
--- > cl.array({ 1, 5 }):gt(3):any()
--- true
--- ```
---@param a lunacl.Array
---@param options? lunacl.ReduceOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.any(a, options) end
Array.any = cl.any

--- Tests whether no element is zero or `false`.
---
--- ```lua
--- > cl.array({ 1, 5 }):gt(3):all()
--- false
--- ```
---@param a lunacl.Array
---@param options? lunacl.ReduceOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.all(a, options) end
Array.all = cl.all

--- Counts the elements that are not zero or `false`.
---
--- ```lua
--- > cl.array({ 0, 4, 0, 9 }):count_nonzero()
--- 2
--- ```
---@param a lunacl.Array
---@param options? lunacl.ReduceOptions
---@return any # a Lua value, or an array if `axis`, `keepdims` or `out` is given
function cl.count_nonzero(a, options) end
Array.count_nonzero = cl.count_nonzero

--- Tests whether `|a - b| <= atol + rtol * |b|` everywhere. Infinities must be equal, and NaN is close to nothing.
---
--- ```lua
--- > cl.array({ 1.0, 2 }):allclose { 1.000001, 2 }
--- true
--- ```
---@param a lunacl.Array
---@param b lunacl.ArrayLike
---@param options? lunacl.CloseOptions
---@return boolean
function cl.allclose(a, b, options) end
Array.allclose = cl.allclose

--- Gives the running sum. Integers and `bool` are summed in 64 bits.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):cumsum()
--- array {3} of int64:
--- {1, 3, 6}
--- > cl.array({ 1, 2, 3 }):cumsum { exclusive = true }
--- array {3} of int64:
--- {0, 1, 3}
--- ```
---@param a lunacl.Array
---@param options? lunacl.ScanOptions
---@return lunacl.Array
function cl.cumsum(a, options) end
Array.cumsum = cl.cumsum

--- Gives the running product.
---
--- ```lua
--- > cl.array({ 1, 2, 3, 4 }):cumprod()
--- array {4} of int64:
--- {1, 2, 6, 24}
--- ```
---@param a lunacl.Array
---@param options? lunacl.ScanOptions
---@return lunacl.Array
function cl.cumprod(a, options) end
Array.cumprod = cl.cumprod

--- Gives the least element so far.
---
--- ```lua
--- > cl.array({ 3, 4, 1, 2 }):cummin()
--- array {4} of int64:
--- {3, 3, 1, 1}
--- ```
---@param a lunacl.Array
---@param options? lunacl.ScanOptions
---@return lunacl.Array
function cl.cummin(a, options) end
Array.cummin = cl.cummin

--- Gives the greatest element so far.
---
--- ```lua
--- > cl.array({ 1, 3, 2, 4 }):cummax()
--- array {4} of int64:
--- {1, 3, 3, 4}
--- ```
---@param a lunacl.Array
---@param options? lunacl.ScanOptions
---@return lunacl.Array
function cl.cummax(a, options) end
Array.cummax = cl.cummax
