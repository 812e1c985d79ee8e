---@meta _
--- # Generators
---
--- A generator turns fragments of OpenCL C into a Lua function, which runs on the same tuned kernels as the built-in
--- operations. The [guide](../generators.md) explains the declarations, and what the fragments can see. An expression
--- may also be a braced list, or statements that `return`.

---@class lunacl
local cl = {}

---@class lunacl.GeneratorDefinition
---@field inputs? string declarations, as in `"T x, float *table"`
---@field preamble? string OpenCL C that the fragments can use
---@field name? string for errors and profiles
---@field options? string|string[] build options

---@class lunacl.ElementwiseDefinition: lunacl.GeneratorDefinition
---@field outputs string declarations of the results
---@field body string statements that run for each element

---@class lunacl.CombiningDefinition: lunacl.GeneratorDefinition
---@field type string that of the items that are combined. It may be a vector or a struct
---@field map? string an element's item; by default, the only input
---@field combine string joins `a` with `b`, which comes after it. It must be associative
---@field neutral string the item that changes no other

---@class lunacl.ReductionDefinition: lunacl.CombiningDefinition
---@field ordered? boolean must be `true` if `combine` is not commutative
---@field finish? string makes the result from the reduced item `a` and the count `n`
---@field result? string the type that `finish` gives, if it is not `type`

---@class lunacl.ScanDefinition: lunacl.CombiningDefinition
---@field commutative? boolean says that `combine` is, which makes the scan faster
---@field segment? string is true where the scan starts again
---@field outputs? string declarations of what `store` writes
---@field store? string statements that run in place of returning the scan. They see the inputs, `item` and `prev_item`,
--- so a call's `exclusive` changes nothing
---@field total? boolean also gives the scan's last item, which is the total of the last segment

--- Makes a function that runs statements for each element. It takes the inputs, and then these options:
---
--- - `out`: an array, or a list of them, to receive the outputs
--- - `shape`: the shape of the work, for when no input gives it
--- - `queue`: where it runs
---
--- ```lua
--- > blend = cl.elementwise { inputs = "T a, T b", outputs = "T c", body = "c = (a + b) / 2" }
--- > blend(cl.array { 1.0, 3 }, 5)
--- array {2} of float32:
--- {3.0, 4.0}
--- ```
---@param definition lunacl.ElementwiseDefinition
---@return function # it gives the outputs
function cl.elementwise(definition) end

--- Makes a function that reduces its inputs. It takes them, and then these options:
---
--- - `axis`, `keepdims`, `dtype`, `out`: as for `cl.sum`
--- - `shape`: the shape of the work, for when no input gives it
--- - `queue`: where it runs
---
--- ```lua
--- > length = cl.reduction {
--- >>   inputs = "T x", type = "T", map = "x * x", combine = "a + b", neutral = "0", finish = "sqrt(a)",
--- >> }
--- > length(cl.array { 3.0, 4 })
--- 5.0
--- ```
---@param definition lunacl.ReductionDefinition
---@return function # it gives a Lua value or an array, as `cl.sum` does
function cl.reduction(definition) end

--- Makes a function that scans its inputs. It takes them, and then these options:
---
--- - `axis`, `exclusive`, `dtype`, `out`: as for `cl.cumsum`
--- - `total`: as in the definition
--- - `shape`: the shape of the work, for when no input gives it
--- - `queue`: where it runs
---
--- ```lua
--- > running = cl.scan {
--- >>   inputs = "long x, bool head", type = "long", map = "x", combine = "a + b", neutral = "0", segment = "head",
--- >> }
--- > running(cl.array { 1, 2, 3, 4 }, cl.array { true, false, true, false })
--- array {4} of int64:
--- {1, 3, 3, 7}
--- ```
---@param definition lunacl.ScanDefinition
---@return function # it gives the scan or else the outputs, and then any total
function cl.scan(definition) end

--- Makes a function that builds a list of any length for each element. The body calls `append_NAME(value)` for an
--- output of that name. It runs twice, to count and then to write, and must append the same both times. The function
--- takes the inputs, and then these options:
---
--- - `origin`: 0 or 1, from which the starts count; 1 by default
--- - `shape`: the shape of the work, for when no input gives it
--- - `queue`: where it runs
---
--- ```lua
--- > divisors = cl.list_builder {
--- >>   inputs = "long k", outputs = "int d", body = "for (int j = 1; j <= k; j++) if (k % j == 0) append_d(j);",
--- >> }
--- > found = divisors(cl.array { 6, 7 }).d
--- > found.values
--- array {6} of int32:
--- {1, 2, 3, 6, 1, 7}
--- > found.starts
--- array {3} of int32:
--- {1, 5, 7}
--- ```
---@param definition lunacl.ElementwiseDefinition
---@return function # it gives `{values, starts}` under each output's name. Element k has the values from `starts[k]` to
--- `starts[k + 1] - 1`
function cl.list_builder(definition) end
