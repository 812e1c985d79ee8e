---@meta _
--- # Sorting, selecting and counting
---
--- Sorts are stable in both directions. NaNs go last, and the two zeros are equal. A sort needs one more copy of its
--- data, and at most 5% more, beyond its input and its result. Arrays of indices are `int32`, or `int64` from 2^31
--- elements on.

---@class lunacl
local cl = {}

---@class lunacl.Array
local Array = {}

---@class lunacl.KeyOptions
---@field descending? boolean puts the greatest first
---@field bits? integer promises that unsigned keys fit in so many bits, which saves passes

---@class lunacl.SortTable: lunacl.KeyOptions
---@field axis? integer the last by default

---@alias lunacl.SortOptions integer|lunacl.SortTable

---@class lunacl.OriginOptions
---@field origin? 0|1 the first index; 1 by default

---@class lunacl.ArgsortTable: lunacl.SortTable, lunacl.OriginOptions

---@class lunacl.TopTable: lunacl.OriginOptions
---@field axis? integer the last by default
---@field descending? boolean `false` gives the smallest values

---@class lunacl.IndexTable: lunacl.OriginOptions
---@field axis? integer the axis that the indices run along
---@field mode? "raise"|"clip"|"wrap" what an index that is out of range does. `"raise"`, the default, waits for the
--- device to check them. With the others, a negative index is simply before the start, so under `"wrap"` 0 is the last
--- element

---@alias lunacl.IndexOptions integer|lunacl.IndexTable

---@class lunacl.SearchOptions: lunacl.OriginOptions
---@field side? "left"|"right" whether a value goes before its equals, which is the default, or after them

---@class lunacl.InterpOptions
---@field left? number the result before the first point; by default, the first of `fp`
---@field right? number the result after the last point; by default, the last of `fp`

---@class lunacl.UniqueOptions: lunacl.OriginOptions
---@field inverse? boolean also gives each element's place among the values

---@class lunacl.BincountOptions
---@field weights? lunacl.Array are summed, in place of counting
---@field origin? 0|1 the value of the first bin; 1 by default

---@class lunacl.HistogramOptions
---@field bins? integer|number[]|lunacl.Array their count, or their edges; 10 by default
---@field range? number[] `{low, high}`; by default, the least and the greatest element
---@field weights? lunacl.Array are summed, in place of counting

---@class lunacl.GroupOptions: lunacl.OriginOptions
---@field count? integer gives a group to each of the keys 1 to `count`, even an empty one. The values of other keys lie
--- before the first group or after the last

---@class lunacl.ByKeyOptions
---@field op? "sum"|"prod"|"min"|"max" `"sum"` by default
---@field dtype? string the type of the totals

--- Gives the elements in order, along an axis. The array itself does not change.
---
--- ```lua
--- > cl.array({ 3, 1, 2 }):sort()
--- array {3} of int64:
--- {1, 2, 3}
--- ```
---@param a lunacl.Array
---@param options? lunacl.SortOptions
---@return lunacl.Array
function cl.sort(a, options) end
Array.sort = cl.sort

--- Gives the indices that would sort an array.
---
--- ```lua
--- > cl.array({ 30, 10, 20 }):argsort()
--- array {3} of int32:
--- {2, 3, 1}
--- ```
---@param a lunacl.Array
---@param options? integer|lunacl.ArgsortTable
---@return lunacl.Array
function cl.argsort(a, options) end
Array.argsort = cl.argsort

--- Sorts a vector of keys, and reorders other arrays along their first axis to match.
---
--- ```lua
--- > ages, ids = cl.sort_by_key(cl.array { 40, 25, 31 }, cl.array { 1, 2, 3 })
--- > ids
--- array {3} of int64:
--- {2, 3, 1}
--- ```
---@param keys lunacl.Array
---@param ... lunacl.Array|lunacl.KeyOptions the arrays of values, and then any options
---@return lunacl.Array ... the keys, and each array of values
function cl.sort_by_key(keys, ...) end
Array.sort_by_key = cl.sort_by_key

--- Finds the largest values along an axis. It sorts only a small part of a large array.
---
--- ```lua
--- > values, indices = cl.array({ 5, 9, 2, 7 }):topk(2)
--- > values
--- array {2} of int64:
--- {9, 7}
--- > indices
--- array {2} of int32:
--- {2, 4}
--- ```
---@param a lunacl.Array
---@param k integer how many
---@param options? integer|lunacl.TopTable
---@return lunacl.Array # the values, largest first, as a stable sort would give them
---@return lunacl.Array # their indices
function cl.topk(a, k, options) end
Array.topk = cl.topk

--- Reads the elements at some indices. With no axis, they are indices into the flattened array.
---
--- ```lua
--- > cl.array({ 10, 20, 30 }):take { 3, 1, 1 }
--- array {3} of int64:
--- {30, 10, 10}
--- ```
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List
---@param options? lunacl.IndexOptions
---@return lunacl.Array
function cl.take(a, indices, options) end
Array.take = cl.take

--- Reads, from each row along an axis, the elements that the matching row of indices names.
---
--- ```lua
--- > m = cl.array { { 1, 2 }, { 3, 4 } }
--- > m:take_along_axis({ { 2 }, { 1 } }, 2)
--- array {2, 1} of int64:
--- {{2},
---  {3}}
--- ```
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List with as many axes as `a`. Its other axes broadcast
---@param options? lunacl.IndexOptions the axis is the last by default
---@return lunacl.Array
function cl.take_along_axis(a, indices, options) end
Array.take_along_axis = cl.take_along_axis

--- Writes values at some indices, in place. With no axis, they are indices into the flattened array. If an index
--- repeats, any one of its values wins.
---
--- ```lua
--- > cl.zeros(4, "int64"):put({ 1, 3 }, { 7, 8 })
--- array {4} of int64:
--- {7, 0, 8, 0}
--- ```
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List
---@param values any they broadcast
---@param options? lunacl.IndexOptions
---@return lunacl.Array # `a` itself
function cl.put(a, indices, values, options) end
Array.put = cl.put

--- Adds values at some indices, in place. If an index repeats, all its values are added. On one device, floats give the
--- same bits on every run.
---
--- ```lua
--- > cl.zeros(3, "int64"):scatter_add({ 1, 3, 3 }, { 5, 6, 7 })
--- array {3} of int64:
--- {5, 0, 13}
--- ```
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List
---@param values any they broadcast
---@param options? lunacl.IndexOptions
---@return lunacl.Array # `a` itself
function cl.scatter_add(a, indices, values, options) end
Array.scatter_add = cl.scatter_add

--- Keeps the elements where a mask is true, as `a[mask]` does. A mask of the leading axes keeps whole rows.
---
--- ```lua
--- > a = cl.array { 1, 5, 2, 8 }
--- > a:compress(a:gt(3))
--- array {2} of int64:
--- {5, 8}
--- ```
---@param a lunacl.Array
---@param mask lunacl.Array|lunacl.List
---@return lunacl.Array
function cl.compress(a, mask) end
Array.compress = cl.compress

--- Splits the elements by a mask. Both parts keep their order.
---
--- ```lua
--- > a = cl.array { 1, 5, 2, 8 }
--- > large, small = a:partition(a:gt(3))
--- > small
--- array {2} of int64:
--- {1, 2}
--- ```
---@param a lunacl.Array
---@param mask lunacl.Array|lunacl.List
---@return lunacl.Array # those where the mask is true
---@return lunacl.Array # the others
function cl.partition(a, mask) end
Array.partition = cl.partition

--- Finds the elements that are not zero or `false`.
---
--- ```lua
--- > cl.array({ 0, 7, 0, 9 }):nonzero()
--- array {2} of int32:
--- {2, 4}
--- ```
---@param a lunacl.Array
---@param options? lunacl.OriginOptions
---@return lunacl.Array # their indices in the flattened array
function cl.nonzero(a, options) end
Array.nonzero = cl.nonzero

--- Finds where each value would have to be inserted to keep a vector sorted.
---
--- ```lua
--- > cl.array({ 10, 20, 30 }):searchsorted { 5, 20, 35 }
--- array {3} of int32:
--- {1, 2, 4}
--- ```
---@param sorted lunacl.Array
---@param values lunacl.Array|lunacl.List|number
---@param options? lunacl.SearchOptions
---@return any # indices from 1 to `#sorted + 1`; a number gives a number
function cl.searchsorted(sorted, values, options) end
Array.searchsorted = cl.searchsorted

--- Interpolates linearly between points.
---
--- ```lua
--- > cl.array({ 0.5, 1.5 }):interp({ 0, 1, 2 }, { 0, 10, 30 })
--- array {2} of float32:
--- {5.0, 20.0}
--- ```
---@param x lunacl.Array where the results are wanted
---@param xp lunacl.Array|number[] the points' positions, in rising order
---@param fp lunacl.Array|number[] their values
---@param options? lunacl.InterpOptions
---@return lunacl.Array
function cl.interp(x, xp, fp, options) end
Array.interp = cl.interp

--- Tests whether each element is among some values. NaN is among none.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):isin { 3, 1 }
--- array {3} of bool:
--- {true, false, true}
--- ```
---@param a lunacl.Array
---@param values lunacl.Array|lunacl.List|number of any shape
---@return lunacl.Array # a mask
function cl.isin(a, values) end
Array.isin = cl.isin

--- Finds the distinct values.
---
--- ```lua
--- > values, counts = cl.array({ 9, 5, 9, 9 }):unique()
--- > values
--- array {2} of int64:
--- {5, 9}
--- > counts
--- array {2} of int64:
--- {1, 3}
--- ```
---@param a lunacl.Array
---@param options? lunacl.UniqueOptions
---@return lunacl.Array # the values, in order
---@return lunacl.Array # how often each occurs
---@return lunacl.Array? # with `inverse`, the places, in the shape of `a`
function cl.unique(a, options) end
Array.unique = cl.unique

--- Counts how often each of the integers 1 to `count` occurs. Other values are left out.
---
--- ```lua
--- > cl.array({ 1, 3, 3 }):bincount(4)
--- array {4} of int64:
--- {1, 0, 2, 0}
--- ```
---@param a lunacl.Array
---@param count integer
---@param options? lunacl.BincountOptions
---@return lunacl.Array
function cl.bincount(a, count, options) end
Array.bincount = cl.bincount

--- Counts the elements in bins. Each bin has its lower edge, and the last also its upper edge.
---
--- ```lua
--- > counts, edges = cl.array({ 0.1, 0.2, 0.9 }):histogram { bins = 2, range = { 0, 1 } }
--- > counts
--- array {2} of int64:
--- {2, 1}
--- > edges
--- array {3} of float32:
--- {0.0, 0.5, 1.0}
--- ```
---@param a lunacl.Array
---@param options? lunacl.HistogramOptions
---@return lunacl.Array # the counts
---@return lunacl.Array # the edges. They are `float32`, or `float64` if the array is or if `float32` would blur them.
--- Integer edges beyond 2^53 stay integers
function cl.histogram(a, options) end
Array.histogram = cl.histogram

--- Sorts values into groups by their keys. Group k has the values from `starts[k]` to `starts[k + 1] - 1`.
---
--- ```lua
--- > keys, starts, values = cl.group_by(cl.array { 2, 1, 2 }, cl.array { 10, 20, 30 })
--- > starts
--- array {3} of int32:
--- {1, 2, 4}
--- > values
--- array {3} of int64:
--- {20, 10, 30}
--- ```
---@param keys lunacl.Array
---@param values lunacl.Array
---@param options? lunacl.GroupOptions
---@return lunacl.Array # the key of each group
---@return lunacl.Array # the starts
---@return lunacl.Array # the values
function cl.group_by(keys, values, options) end
Array.group_by = cl.group_by

--- Combines the values that have the same key. On one device, floats give the same bits on every run.
---
--- ```lua
--- > keys, totals = cl.reduce_by_key(cl.array { 2, 1, 2 }, cl.array { 10, 20, 30 })
--- > totals
--- array {2} of int64:
--- {20, 40}
--- ```
---@param keys lunacl.Array
---@param values lunacl.Array
---@param options? lunacl.ByKeyOptions
---@return lunacl.Array # the distinct keys, in order
---@return lunacl.Array # the total of each
function cl.reduce_by_key(keys, values, options) end
Array.reduce_by_key = cl.reduce_by_key
