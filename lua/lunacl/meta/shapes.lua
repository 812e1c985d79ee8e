---@meta _
--- # Views and rearranging
---
--- A view shares the memory of its parent, so a write to either shows in both. It costs no time to make. The other
--- functions here give new arrays. Axes count from 1, and -1 is the last.

---@class lunacl
local cl = {}

---@class lunacl.Array
local Array = {}

---@class lunacl.AxisTable
---@field axis? integer

---@alias lunacl.Axis integer|lunacl.AxisTable

---@class lunacl.AxesTable
---@field axis? integer|integer[]

---@alias lunacl.Axes integer|integer[]|lunacl.AxesTable

---@class lunacl.DiagonalOptions
---@field axes? integer[] the two axes that hold the matrices; by default the first two, as in NumPy

---@class lunacl.PadOptions
---@field border? lunacl.Border `"constant"`, the default, adds `fill`. `"clamp"` repeats the edge and `"wrap"` the
--- array. `"reflect"` turns back and repeats the edge, as `np.pad`'s `symmetric` does, and `"mirror"` does not repeat
--- it, as its `reflect`
---@field fill? any it is cast to the dtype; 0 by default

---@class lunacl.DiffOptions
---@field axis? integer the last by default
---@field n? integer how many times the difference is taken; 1 by default

--- Gives the same elements in another shape. The result is a view, unless no view can have that shape.
---
--- ```lua
--- > cl.range(1, 6):reshape { 2, -1 }
--- array {2, 3} of int64:
--- {{1, 2, 3},
---  {4, 5, 6}}
--- ```
---@param a lunacl.Array
---@param shape lunacl.Shape one length may be -1, and is then inferred
---@return lunacl.Array
function cl.reshape(a, shape) end
Array.reshape = cl.reshape

--- Gives the elements along one axis, in row-major order. The result is a view where it can be.
---
--- ```lua
--- > cl.array({ { 1, 2 }, { 3, 4 } }):flatten()
--- array {4} of int64:
--- {1, 2, 3, 4}
--- ```
---@param a lunacl.Array
---@return lunacl.Array
function cl.flatten(a) end
Array.flatten = cl.flatten

--- Reverses the order of the axes, or puts them in a given order.
---
--- ```lua
--- > cl.array({ { 1, 2 }, { 3, 4 } }):transpose()
--- array {2, 2} of int64:
--- {{1, 3},
---  {2, 4}}
--- ```
---@param a lunacl.Array
---@param axes? integer[] for each axis of the result, that of `a`
---@return lunacl.Array # a view
function cl.transpose(a, axes) end
Array.transpose = cl.transpose

--- Moves axes to new places. The others keep their order.
---
--- ```lua
--- > cl.empty({ 480, 640, 3 }):moveaxis(3, 1).shape
--- {3, 480, 640}
--- ```
---@param a lunacl.Array
---@param from integer|integer[]
---@param to integer|integer[] where each of those is in the result
---@return lunacl.Array # a view
function cl.moveaxis(a, from, to) end
Array.moveaxis = cl.moveaxis

--- Reverses the elements along some axes.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):flip()
--- array {3} of int64:
--- {3, 2, 1}
--- ```
---@param a lunacl.Array
---@param axis? lunacl.Axes all by default
---@return lunacl.Array # a view
function cl.flip(a, axis) end
Array.flip = cl.flip

--- Inserts an axis of length 1. That turns a vector into a column, which broadcasts against a row.
---
--- ```lua
--- > v = cl.array { 1, 2, 3 }
--- > v:unsqueeze(2) * v
--- array {3, 3} of int64:
--- {{1, 2, 3},
---  {2, 4, 6},
---  {3, 6, 9}}
--- ```
---@param a lunacl.Array
---@param axis lunacl.Axis its place in the result
---@return lunacl.Array # a view
function cl.unsqueeze(a, axis) end
Array.unsqueeze = cl.unsqueeze

--- Removes axes of length 1.
---
--- ```lua
--- > cl.empty({ 1, 5, 1 }):squeeze().shape
--- {5}
--- ```
---@param a lunacl.Array
---@param axis? lunacl.Axes by default, all that have that length
---@return lunacl.Array # a view
function cl.squeeze(a, axis) end
Array.squeeze = cl.squeeze

--- Repeats an array to fill a shape, with no copy.
---
--- ```lua
--- > cl.array({ 1, 2 }):broadcast_to { 2, 2 }
--- array {2, 2} of int64:
--- {{1, 2},
---  {1, 2}}
--- ```
---@param a lunacl.Array
---@param shape lunacl.Shape
---@return lunacl.Array # a view that cannot be written
function cl.broadcast_to(a, shape) end
Array.broadcast_to = cl.broadcast_to

--- Reads the same bytes as another dtype. If that has another size, the length of the last axis changes.
---
--- ```lua
--- > cl.array({ 258 }, "uint16"):view "uint8"
--- array {2} of uint8:
--- {2, 1}
--- ```
---@param a lunacl.Array
---@param dtype string
---@return lunacl.Array # a view
function cl.view(a, dtype) end
Array.view = cl.view

--- Views a diagonal, which becomes the last axis.
---
--- ```lua
--- > cl.array({ { 1, 2 }, { 3, 4 } }):diagonal()
--- array {2} of int64:
--- {1, 4}
--- ```
---@param a lunacl.Array
---@param k? integer|table how many columns it is to the right of the main one; 0 by default
---@param options? lunacl.DiagonalOptions
---@return lunacl.Array # a view
function cl.diagonal(a, k, options) end
Array.diagonal = cl.diagonal

--- Splits an array, with one part for each index of an axis.
---
--- ```lua
--- > cl.array({ { 1, 2 }, { 3, 4 } }):unstack(2)[1]
--- array {2} of int64:
--- {1, 3}
--- ```
---@param a lunacl.Array
---@param axis? lunacl.Axis the first by default
---@return lunacl.Array[] # a list of views
function cl.unstack(a, axis) end
Array.unstack = cl.unstack

--- Joins arrays along an axis that they have.
---
--- ```lua
--- > cl.concatenate { cl.array { 1, 2 }, cl.array { 3 } }
--- array {3} of int64:
--- {1, 2, 3}
--- ```
---@param arrays lunacl.Array[]
---@param axis? lunacl.Axis the first by default
---@return lunacl.Array
function cl.concatenate(arrays, axis) end

--- Joins arrays of one shape along a new axis.
---
--- ```lua
--- > cl.stack({ cl.array { 1, 2 }, cl.array { 3, 4 } }, 2)
--- array {2, 2} of int64:
--- {{1, 3},
---  {2, 4}}
--- ```
---@param arrays lunacl.Array[]
---@param axis? lunacl.Axis its place in the result; the first by default
---@return lunacl.Array
function cl.stack(arrays, axis) end

--- Shifts the elements towards the end. Those that fall off come back at the start.
---
--- ```lua
--- > cl.array({ 1, 2, 3, 4 }):roll(1)
--- array {4} of int64:
--- {4, 1, 2, 3}
--- ```
---@param a lunacl.Array
---@param count integer|integer[] a list has one count for each of the axes
---@param axis? lunacl.Axes without it, the array is shifted as if it were flat
---@return lunacl.Array
function cl.roll(a, count, axis) end
Array.roll = cl.roll

--- Extends every axis by a border.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):pad(1)
--- array {5} of int64:
--- {0, 1, 2, 3, 0}
--- > cl.array({ 1, 2, 3 }):pad({ { 2, 0 } }, { border = "mirror" })
--- array {5} of int64:
--- {3, 2, 1, 2, 3}
--- ```
---@param a lunacl.Array
---@param widths integer|(integer|integer[])[] one count for all sides, or for each axis a count or `{before, after}`
---@param options? lunacl.PadOptions
---@return lunacl.Array
function cl.pad(a, widths, options) end
Array.pad = cl.pad

--- Repeats the whole array along each axis.
---
--- ```lua
--- > cl.array({ 1, 2 }):tile(3)
--- array {6} of int64:
--- {1, 2, 1, 2, 1, 2}
--- ```
---@param a lunacl.Array
---@param counts integer|integer[] they belong to the last axes, and further ones add axes
---@return lunacl.Array
function cl.tile(a, counts) end
Array.tile = cl.tile

--- Repeats each element, as NumPy's `repeat` does.
---
--- ```lua
--- > cl.array({ 1, 2 }):repeat_elements(3)
--- array {6} of int64:
--- {1, 1, 1, 2, 2, 2}
--- ```
---@param a lunacl.Array
---@param counts integer|integer[]|lunacl.Array one for all, or one for each index of the axis
---@param axis? lunacl.Axis without it, the array is flattened
---@return lunacl.Array
function cl.repeat_elements(a, counts, axis) end
Array.repeat_elements = cl.repeat_elements

--- Subtracts from each element the one before it.
---
--- ```lua
--- > cl.array({ 1, 4, 9, 16 }):diff()
--- array {3} of int64:
--- {3, 5, 7}
--- ```
---@param a lunacl.Array
---@param options? integer|lunacl.DiffOptions a number is the axis
---@return lunacl.Array # shorter along the axis
function cl.diff(a, options) end
Array.diff = cl.diff

--- Makes a matrix with a vector on a diagonal, or else copies a diagonal of a matrix.
---
--- ```lua
--- > cl.array({ 1, 2 }):diag()
--- array {2, 2} of int64:
--- {{1, 0},
---  {0, 2}}
--- ```
---@param a lunacl.Array
---@param k? integer how many columns the diagonal is to the right of the main one; 0 by default
---@return lunacl.Array
function cl.diag(a, k) end
Array.diag = cl.diag

--- Keeps the lower triangle of each matrix in the last two axes, and makes the rest 0.
---
--- ```lua
--- > cl.array({ { 1, 2 }, { 3, 4 } }):tril()
--- array {2, 2} of int64:
--- {{1, 0},
---  {3, 4}}
--- ```
---@param a lunacl.Array
---@param k? integer the last diagonal that is kept; by default 0, the main one
---@return lunacl.Array
function cl.tril(a, k) end
Array.tril = cl.tril

--- Keeps the upper triangle of each matrix in the last two axes, and makes the rest 0.
---
--- ```lua
--- > cl.array({ { 1, 2 }, { 3, 4 } }):triu()
--- array {2, 2} of int64:
--- {{1, 2},
---  {0, 4}}
--- ```
---@param a lunacl.Array
---@param k? integer the first diagonal that is kept; by default 0, the main one
---@return lunacl.Array
function cl.triu(a, k) end
Array.triu = cl.triu
