--- Caches the results of a function by its arguments.

local dtypes = require "lunacl.base.dtypes"

local RESULT = {}

--- Returns a function that calls `make` once for each list of arguments, and remembers the result.
--- No argument may be nil.
---@generic G
---@param make fun(...): G
---@return fun(...): G
local function memoize(make)
  -- The cache is a tree with one level for each argument. No argument can equal the key RESULT.
  local root, generation = {}, dtypes.generation
  return function(...)
    if generation ~= dtypes.generation then
      root, generation = {}, dtypes.generation
    end
    local branch, keys = root, { ... }
    for index = 1, #keys do
      local key = keys[index]
      branch[key] = branch[key] or {}
      branch = branch[key]
    end
    branch[RESULT] = branch[RESULT] or make(...)
    return branch[RESULT]
  end
end

return memoize
