--- Implements LUNACL_DEBUG=bounds, under which a bad index is an error.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local bounds = {}

--- A statement that indexes an array.
---@alias lunacl.IndexSite {position: string, name: string, is_float: boolean}

---@return boolean
function bounds.is_on()
  return (core.getenv "LUNACL_DEBUG" or ""):find "bounds" ~= nil
end

--- Makes the memory that `report_index` of kernels/compiler/lua.cl fills.
---@param queue lunacl.Queue
---@return lunacl.Array
function bounds.new_report(queue)
  return core.constant(queue, 7, "int64", 0):eval()
end

---@param index number
---@param extent integer
---@param name string
---@param work_item? integer[]
---@return string
function bounds.describe(index, extent, name, work_item)
  local problem = index % 1 ~= 0 and "is not a whole number" or ("is out of the range 1 to %d"):format(extent)
  local where = work_item and (", in work-item {%s}"):format(table.concat(work_item, ", ")) or ""
  return ("index %s of '%s' %s%s"):format(math.tointeger(index) or ("%.7g"):format(index), name, problem, where)
end

--- Waits for a launch, and raises if it had a bad index.
---@param caller string
---@param report lunacl.Array
---@param sites lunacl.IndexSite[]
---@param dimensions? integer those of a kernel's range
function bounds.check(caller, report, sites, dimensions)
  -- A generator takes the report as an input, so nothing else orders this read after it.
  report.queue:finish()
  local fault = report:totable()
  local site = sites[fault[2]]
  if not site then return end
  local index = site.is_float and ("f"):unpack(("I4"):pack(fault[3])) or fault[3]
  local work_item = dimensions and { table.unpack(fault, 5, 4 + dimensions) }
  options.fail("%s: %s: %s", caller, site.position, bounds.describe(index, fault[4], site.name, work_item))
end

return bounds
