---@meta _
--- # Random numbers
---
--- The functions of `cl.random` draw from a default generator, which differs from run to run until `cl.random.seed` is
--- called. A seed gives the same numbers on every device, but for the last bits of those that go through a math
--- function. Draws are lazy, so a sum of them allocates nothing of their length.

---@class lunacl
local cl = {}

---@class lunacl.RandomFunctions
cl.random = {}

---@class lunacl.QueueOptions
---@field queue? lunacl.Queue by default, `cl.current()`

---@class lunacl.DrawOptions
---@field dtype? string `float32` by default
---@field queue? lunacl.Queue where the array is made

---@class lunacl.UniformOptions: lunacl.DrawOptions
---@field low? number 0 by default
---@field high? number 1 by default

---@class lunacl.NormalOptions: lunacl.DrawOptions
---@field mean? number 0 by default
---@field std? number the standard deviation; 1 by default

---@class lunacl.ExponentialOptions: lunacl.DrawOptions
---@field scale? number the mean; 1 by default

---@class lunacl.PermutationOptions: lunacl.OriginOptions, lunacl.QueueOptions

--- Starts the default generator again, so that a run can be repeated.
---
--- ```lua
--- > cl.random.seed(1)
--- > first = cl.random.uniform(1)[1]
--- > cl.random.seed(1)
--- > cl.random.uniform(1)[1] == first
--- true
--- ```
---@param seed? integer without it, the numbers differ each time
function cl.random.seed(seed) end

--- Draws floats evenly from `low` to just below `high`. The dtype may be a vector, such as `float4`.
---
--- ```lua
--- > cl.random.seed(1)
--- > cl.random.uniform(3, { low = -1 })
--- array {3} of float32:
--- {0.7805183, 0.78936934, 0.1714518}
--- ```
---@param shape lunacl.Shape
---@param options? string|lunacl.UniformOptions a string is the dtype
---@return lunacl.Array
function cl.random.uniform(shape, options) end

--- Draws floats from the normal distribution. The dtype may be a vector, such as `float4`.
---
--- ```lua
--- > cl.random.seed(1)
--- > cl.random.normal(3, { mean = 100, std = 15 })
--- array {3} of float32:
--- {105.70601, 96.2615, 109.40421}
--- ```
---@param shape lunacl.Shape
---@param options? string|lunacl.NormalOptions a string is the dtype
---@return lunacl.Array
function cl.random.normal(shape, options) end

--- Draws floats from the exponential distribution.
---
--- ```lua
--- > cl.random.seed(1)
--- > cl.random.exponential(3)
--- array {3} of float32:
--- {2.2096336, 2.2507963, 0.88122743}
--- ```
---@param shape lunacl.Shape
---@param options? string|lunacl.ExponentialOptions a string is the dtype
---@return lunacl.Array
function cl.random.exponential(shape, options) end

--- Draws counts from Poisson's distribution. A count that does not fit the dtype saturates.
---
--- ```lua
--- > cl.random.seed(1)
--- > cl.random.poisson(5, 3)
--- array {5} of int64:
--- {5, 5, 3, 0, 4}
--- ```
---@param shape lunacl.Shape
---@param mean number|lunacl.Array at most 10^15. An array broadcasts to the shape
---@param dtype? lunacl.Typed `int64` by default
---@return lunacl.Array
function cl.random.poisson(shape, mean, dtype) end

--- Draws integers from `low` to `high`, both included, with no bias.
---
--- ```lua
--- > cl.random.seed(1)
--- > cl.random.integers(5, 1, 6)
--- array {5} of int64:
--- {6, 6, 4, 1, 4}
--- ```
---@param shape lunacl.Shape
---@param low integer
---@param high integer
---@param dtype? lunacl.Typed `int64` by default
---@return lunacl.Array
function cl.random.integers(shape, low, high, dtype) end

--- Shuffles the integers from 1 to `count`. Index an array with them to shuffle it.
---
--- ```lua
--- > cl.random.seed(1)
--- > cl.random.permutation(5)
--- array {5} of int32:
--- {5, 4, 2, 3, 1}
--- ```
---@param count integer
---@param options? lunacl.PermutationOptions
---@return lunacl.Array
function cl.random.permutation(count, options) end

--- Draws random words. Word k of a new generator, from 0, is word `k % 4` of Philox4x32-10 at counter `k // 4`, keyed
--- by the seed.
---
--- ```lua
--- > cl.random.seed(0)
--- > ("%x"):format(cl.random.bits(1)[1])
--- 6627e8d5
--- ```
---@param shape lunacl.Shape
---@param options? lunacl.QueueOptions
---@return lunacl.Array # of `uint32`
function cl.random.bits(shape, options) end

--- Makes a generator with a sequence of its own. That costs nothing, so a run that must restart from a checkpoint can
--- make one for each step, seeded by the step's number.
---
--- ```lua
--- > cl.random.new(7):bits(1)[1] == cl.random.new(7):bits(1)[1]
--- true
--- ```
---@param seed? integer|table without it, each generator gives different numbers
---@param options? lunacl.QueueOptions where its draws are made, unless they name another queue
---@return lunacl.Random
function cl.random.new(seed, options) end

--- A generator of random numbers. Its methods are the draws of `cl.random`.
---
--- ```lua
--- > dice = cl.random.new(1)
--- > dice:integers(5, 1, 6)
--- array {5} of int64:
--- {6, 6, 4, 1, 4}
--- ```
---@class lunacl.Random: lunacl.Object
local Random = {}

--- Draws as `cl.random.uniform` does.
---
--- ```lua
--- > cl.random.new(1):uniform(3, { low = -1 })
--- array {3} of float32:
--- {0.7805183, 0.78936934, 0.1714518}
--- ```
---@param shape lunacl.Shape
---@param options? string|lunacl.UniformOptions a string is the dtype
---@return lunacl.Array
function Random:uniform(shape, options) end

--- Draws as `cl.random.normal` does.
---
--- ```lua
--- > cl.random.new(1):normal(3, { mean = 100, std = 15 })
--- array {3} of float32:
--- {105.70601, 96.2615, 109.40421}
--- ```
---@param shape lunacl.Shape
---@param options? string|lunacl.NormalOptions a string is the dtype
---@return lunacl.Array
function Random:normal(shape, options) end

--- Draws as `cl.random.exponential` does.
---
--- ```lua
--- > cl.random.new(1):exponential(3)
--- array {3} of float32:
--- {2.2096336, 2.2507963, 0.88122743}
--- ```
---@param shape lunacl.Shape
---@param options? string|lunacl.ExponentialOptions a string is the dtype
---@return lunacl.Array
function Random:exponential(shape, options) end

--- Draws as `cl.random.poisson` does.
---
--- ```lua
--- > cl.random.new(1):poisson(5, 3)
--- array {5} of int64:
--- {5, 5, 3, 0, 4}
--- ```
---@param shape lunacl.Shape
---@param mean number|lunacl.Array
---@param dtype? lunacl.Typed `int64` by default
---@return lunacl.Array
function Random:poisson(shape, mean, dtype) end

--- Draws as `cl.random.integers` does.
---
--- ```lua
--- > cl.random.new(1):integers(5, 1, 6)
--- array {5} of int64:
--- {6, 6, 4, 1, 4}
--- ```
---@param shape lunacl.Shape
---@param low integer
---@param high integer
---@param dtype? lunacl.Typed `int64` by default
---@return lunacl.Array
function Random:integers(shape, low, high, dtype) end

--- Shuffles as `cl.random.permutation` does.
---
--- ```lua
--- > cl.random.new(1):permutation(5)
--- array {5} of int32:
--- {5, 4, 2, 3, 1}
--- ```
---@param count integer
---@param options? lunacl.PermutationOptions
---@return lunacl.Array
function Random:permutation(count, options) end

--- Draws as `cl.random.bits` does.
---
--- ```lua
--- > ("%x"):format(cl.random.new(0):bits(1)[1])
--- 6627e8d5
--- ```
---@param shape lunacl.Shape
---@param options? lunacl.QueueOptions
---@return lunacl.Array # of `uint32`
function Random:bits(shape, options) end
