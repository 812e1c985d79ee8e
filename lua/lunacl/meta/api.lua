---@meta lunacl
--- The public API, for editors. The other files in this folder add its names, topic by topic, and `make reference`
--- writes docs/reference/ from them. None of them is ever run.

---@class lunacl
---@field version string
local cl = {}

return cl
