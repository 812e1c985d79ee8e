---@meta _
--- # Products and linear algebra
---
--- The functions of `cl.linalg` follow NumPy's. The matrices are in the last two axes, and any leading axes are a
--- batch. `float64` and `complex128` keep their precision, and other dtypes are computed in single precision. The
--- [guide](../linear-algebra.md) says which calls run on the device, and which need LAPACK.

---@class lunacl
local cl = {}

---@class lunacl.LinalgFunctions
cl.linalg = {}

---@class lunacl.Array
local Array = {}

---@class lunacl.TraceOptions: lunacl.DiagonalOptions
---@field dtype? string the type of the result

---@class lunacl.CutoffOptions
---@field rcond? number singular values up to this share of the greatest count as 0

--- Multiplies matrices. A vector is a row on the left and a column on the right, and leading axes broadcast. Transposed
--- views and blocks are read where they lie.
---
--- ```lua
--- > m = cl.array { { 1.0, 2 }, { 3, 4 } }
--- > m:matmul(m)
--- array {2, 2} of float32:
--- {{ 7.0, 10.0},
---  {15.0, 22.0}}
--- ```
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@return any # an array, or a Lua value for two vectors
function cl.matmul(a, b) end
Array.matmul = cl.matmul

--- Multiplies every element of one array by every element of another. Both are flattened.
---
--- ```lua
--- > cl.array({ 1, 2 }):outer { 10, 20, 30 }
--- array {2, 3} of int64:
--- {{10, 20, 30},
---  {20, 40, 60}}
--- ```
---@param a lunacl.Array it runs down the rows
---@param b lunacl.Array|lunacl.List
---@return lunacl.Array
function cl.outer(a, b) end
Array.outer = cl.outer

--- Gives the cross products of the vectors of three along the last axis. The other axes broadcast.
---
--- ```lua
--- > cl.array({ 1, 0, 0 }):cross { 0, 1, 0 }
--- array {3} of int64:
--- {0, 0, 1}
--- ```
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@return lunacl.Array
function cl.cross(a, b) end
Array.cross = cl.cross

--- Sums the products over pairs of axes.
---
--- ```lua
--- > cl.ones({ 2, 3, 4 }):tensordot(cl.ones { 4, 5 }, 1).shape
--- {2, 3, 5}
--- ```
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@param axes? integer|(integer|integer[])[] how many last axes of `a` and first axes of `b`, or the axes of each; 2 by
--- default
---@return any # an array with the other axes of `a` and then those of `b`, or a Lua value if none is left
function cl.tensordot(a, b, axes) end
Array.tensordot = cl.tensordot

--- Sums the main diagonal.
---
--- ```lua
--- > cl.array({ { 1, 2 }, { 3, 4 } }):trace()
--- 5
--- ```
---@param a lunacl.Array
---@param options? lunacl.TraceOptions
---@return any # a Lua value for one matrix, and otherwise an array
function cl.trace(a, options) end
Array.trace = cl.trace

--- Solves `a x = b`. A matrix that is found singular is an error that names its place in the batch. Rounding
--- can hide that a large one is, so use `lstsq` if it may be.
---
--- ```lua
--- > cl.linalg.solve(cl.array { { 2.0, 1 }, { 1, 3 } }, { 4, 7 })
--- array {2} of float32:
--- {1.0, 2.0}
--- ```
---@param a lunacl.Array square matrices
---@param b lunacl.Array|lunacl.List a vector, matrices, or one vector for each matrix. If it could be either of the
--- last two, it is matrices
---@return lunacl.Array # `x`, in the form of `b`
function cl.linalg.solve(a, b) end

--- Inverts matrices. One that is found singular is an error, as in `solve`.
---
--- ```lua
--- > cl.linalg.inv(cl.array { { 2.0, 1 }, { 1, 1 } })
--- array {2, 2} of float32:
--- {{ 1.0, -1.0},
---  {-1.0,  2.0}}
--- ```
---@param a lunacl.Array square matrices
---@return lunacl.Array
function cl.linalg.inv(a) end

--- Gives determinants.
---
--- ```lua
--- > cl.linalg.det(cl.array { { 2.0, 1 }, { 1, 3 } }):item()
--- 5.0
--- ```
---@param a lunacl.Array square matrices
---@return lunacl.Array # that of one matrix has no axes, so read it with `:item()`
function cl.linalg.det(a) end

--- Gives determinants in a form that cannot overflow.
---
--- ```lua
--- > sign, logarithm = cl.linalg.slogdet(cl.array { { 2.0, 1 }, { 1, 3 } })
--- > sign:item(), logarithm:item()
--- 1.0    1.6094379425049
--- ```
---@param a lunacl.Array square matrices
---@return lunacl.Array # the signs; 0 for a singular matrix
---@return lunacl.Array # the logarithms of the magnitudes
function cl.linalg.slogdet(a) end

--- Factors a matrix as L times its conjugate transpose. It reads only the lower triangle. A matrix that is not positive
--- definite is an error.
---
--- ```lua
--- > cl.linalg.cholesky(cl.array { { 4.0, 2 }, { 2, 10 } })
--- array {2, 2} of float32:
--- {{2.0, 0.0},
---  {1.0, 3.0}}
--- ```
---@param a lunacl.Array square matrices
---@return lunacl.Array # the lower triangular L
function cl.linalg.cholesky(a) end

--- Gives the reduced QR decomposition of an m by n matrix, where k is the lesser of those.
---
--- ```lua
--- > q, r = cl.linalg.qr(cl.array { { 3.0 }, { 4 } })
--- > q:matmul(r)
--- array {2, 1} of float32:
--- {{3.0},
---  {4.0}}
--- ```
---@param a lunacl.Array
---@return lunacl.Array # `q`, which is m by k and has orthonormal columns
---@return lunacl.Array # `r`, which is k by n and upper triangular
function cl.linalg.qr(a) end

--- Gives the reduced singular value decomposition, `a = u diag(s) vh`.
---
--- ```lua
--- > u, s, vh = cl.linalg.svd(cl.array { { 0.0, 2 }, { 3, 0 } })
--- > s
--- array {2} of float32:
--- {3.0, 2.0}
--- ```
---@param a lunacl.Array
---@return lunacl.Array # `u`
---@return lunacl.Array # `s`, from the greatest to the least
---@return lunacl.Array # `vh`
function cl.linalg.svd(a) end

--- Gives the eigenvalues and eigenvectors of symmetric or Hermitian matrices. It reads only the lower triangle.
---
--- ```lua
--- > values, vectors = cl.linalg.eigh(cl.array { { 2.0, 1 }, { 1, 2 } })
--- > values
--- array {2} of float32:
--- {1.0, 3.0}
--- ```
---@param a lunacl.Array square matrices
---@return lunacl.Array # the eigenvalues, in rising order
---@return lunacl.Array # the eigenvectors, as columns
function cl.linalg.eigh(a) end

--- Finds the `x` that brings `a x` nearest to `b`, and the shortest if there are several. It works in `float64` where
--- the device has it. As in NumPy, `rcond` is by default that type's epsilon times the longer side. So give one such as
--- 1e-6 if `float32` columns may depend on each other.
---
--- ```lua
--- > line = cl.linalg.lstsq(cl.array { { 1.0, 0 }, { 1, 1 }, { 1, 2 } }, { 1, 3, 5 })
--- > line
--- array {2} of float32:
--- {1.0, 2.0}
--- ```
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List as for `solve`
---@param options? lunacl.CutoffOptions
---@return lunacl.Array # `x`
---@return lunacl.Array # each column's sum of squared residuals; empty unless `a` is tall and has full rank
---@return lunacl.Array # the rank
---@return lunacl.Array # the singular values
function cl.linalg.lstsq(a, b, options) end

--- Gives the Moore-Penrose pseudo-inverse. It works in `float64` where the device has it. By default `rcond` is that of
--- `lstsq`, but at least the epsilon of the input's dtype.
---
--- ```lua
--- > cl.linalg.pinv(cl.array { { 1.0, 1 } })
--- array {2, 1} of float32:
--- {{0.5},
---  {0.5}}
--- ```
---@param a lunacl.Array
---@param options? lunacl.CutoffOptions
---@return lunacl.Array
function cl.linalg.pinv(a, options) end
