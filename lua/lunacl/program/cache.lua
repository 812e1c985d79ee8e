--- Keeps built programs on disk. If the cache cannot be used, nothing raises: the program is built again.

local core = require "lunacl.core"
local envelope = require "lunacl.program.envelope"
local files = require "lunacl.base.files"
local system = require "lunacl.base.system"

local cache = {}

local MAX_BYTES = 256 << 20
local ENTRY_NAME = "^" .. ("%x"):rep(16) .. "%.bin$"

--- A process that dies while writing an entry leaves a file of this name.
local UNFINISHED_NAME = "^%.lunacl%-%d+%-%d+$"

---@return string? folder nil if the cache is off
function cache.folder()
  local setting = core.getenv "LUNACL_CACHE"
  if setting then return setting ~= "off" and setting or nil end
  local parent = system.user_cache_folder()
  return parent and system.join(parent, "lunacl")
end

---@param folder string
---@param key string
---@return string
local function path_of(folder, key)
  return system.join(folder, ("%016x.bin"):format(core.checksum(key)))
end

--- Lists the cache's own files, least recently used first.
---@return {path: string, size: integer, time: integer}[] entries
---@return integer bytes
function cache.entries()
  local folder, entries, bytes = cache.folder(), {}, 0
  if not folder then return entries, bytes end
  for _, name in ipairs(core.list_folder(folder)) do
    local path = system.join(folder, name)
    local info = (name:find(ENTRY_NAME) or name:find(UNFINISHED_NAME)) and core.file_info(path)
    if info then
      info.path, bytes = path, bytes + info.size
      entries[#entries + 1] = info
    end
  end
  table.sort(entries, function(a, b)
    return a.time < b.time
  end)
  return entries, bytes
end

--- Looks up a key. An entry is code that will run, so it is ignored if another user could have written it.
---@param key string
---@return lunacl.Envelope?
function cache.find(key)
  local folder = cache.folder()
  local path = folder and path_of(folder, key)
  local info = path and core.file_info(path)
  local bytes = info and info.is_private and files.read(path, MAX_BYTES)
  local contents = bytes and envelope.open(bytes)
  if not contents or contents.made_for ~= key then return nil end
  core.touch_file(path)
  return contents
end

--- Makes the cache's folder if needed, and returns whether it exists.
---@return boolean
function cache.prepare()
  local is_made = false
  for _, folder in ipairs(system.folders_down_to(cache.folder() or "")) do
    is_made = core.make_folder(folder) or false
  end
  return is_made
end

--- Stores an entry, and then removes the least recently used ones until the cache fits its limit.
---@param contents lunacl.Envelope its `made_for` is the key
function cache.store(contents)
  local folder = cache.folder()
  if not folder or not files.write(path_of(folder, contents.made_for), envelope.seal(contents), "private") then
    return
  end
  local entries, bytes = cache.entries()
  for _, entry in ipairs(entries) do
    if bytes > MAX_BYTES and core.remove_file(entry.path) then bytes = bytes - entry.size end
  end
end

--- Empties the kernel caches, in memory and on disk.
---@return true?
---@return string? problem why a file could not be removed
function cache.clear_cache()
  core.clear_device_caches()
  local problem
  for _, entry in ipairs((cache.entries())) do
    local _, failure = core.remove_file(entry.path)
    problem = failure or problem
  end
  return not problem or nil, problem
end

return cache
