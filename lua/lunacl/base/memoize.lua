--- Returns a function that calls `make` once for each list of arguments, and remembers the result.
--- No argument may be nil.
---@generic G
---@param make fun(...): G
---@return fun(...): G
local function memoize(make)
  local root = {}
  return function(...)
    local branch, keys = root, { ... }
    for place = 1, #keys do
      local key = keys[place]
      branch[key] = branch[key] or {}
      branch = branch[key]
    end
    branch[root] = branch[root] or make(...)
    return branch[root]
  end
end

return memoize
