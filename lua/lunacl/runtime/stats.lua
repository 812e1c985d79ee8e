--- Implements `cl.stats`, which adds the counts of builds and cache hits to the core's counters.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local stats = {}

local counts = { builds = 0, cache_hits = 0 }

---@param name "builds"|"cache_hits"
function stats.count(name)
  counts[name] = counts[name] + 1
end

---@return {launches: integer, builds: integer, cache_hits: integer, allocations: integer, objects: integer}
function stats.stats()
  return core.printable(options.merge(core.stats(), counts))
end

return stats
