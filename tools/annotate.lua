-- Prints lua/lunacl/meta/api.lua, which gives editors the names that init.lua adds at run time.
-- Each name refers to its module's function, so that types and comments have one source.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local HEAD = [[
---@meta lunacl
--- The public API, for editors. `make annotations` writes this file, which is never run.

---@class lunacl
---@field version string
---@field platforms fun(): lunacl.Platform[]
---@field local_memory fun(bytes: integer): lunacl.Object the argument for a `local` pointer
---@field trim fun() empties the memory pools
local cl = {}

---@class lunacl.ImageFunctions
cl.image = {}

---@class lunacl.FftFunctions
cl.fft = {}

---@class lunacl.LinalgFunctions
cl.linalg = {}

---@class lunacl.RandomFunctions
cl.random = {}

---@class lunacl.Array
local Array = {}

--- Enqueues the arrays together, sharing their common work, and returns all its arguments.
--- The arrays in a table count too.
---@param ... any
---@return any ...
function cl.eval(...) end

cl.copy, cl.set, cl.event = Array.copy, Array.set, Array.event
cl.totable, cl.tobytes, cl.item = Array.totable, Array.tobytes, Array.item

---@alias lunacl.Operands lunacl.Array|number|boolean|lunacl.List
---@type fun(a: lunacl.Operands, b?: lunacl.Operands, c?: lunacl.Operands): lunacl.Array
local lazy_elementwise
]]

print(HEAD)
local init <close> = assert(io.open(assert(package.searchpath("lunacl", package.path))))
for module, names, destinations in init:read("a"):gmatch '\nexport%(%s*"(%S+)",%s*"([^"]*)",([^)]*)%)' do
  for name in names:gmatch "%S+" do
    for destination in destinations:gmatch "[%w.]+" do
      local owner = destination == "methods.array" and "Array" or destination:match "^cl.*"
      if owner then print(('%s.%s = require("lunacl.%s").%s'):format(owner, name, module, name)) end
    end
  end
end
for _, name in ipairs(options.sorted_keys(core.operations)) do
  local form = name == "complex" and "Array.$ = lazy_elementwise"
    or "cl.$, Array.$ = lazy_elementwise, lazy_elementwise"
  print((form:gsub("%$", name)))
end
print "\nreturn cl"
