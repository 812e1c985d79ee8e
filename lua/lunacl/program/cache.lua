--- The kernel cache on disk. Nothing that goes wrong here is an error: the program is just built.

local core = require "lunacl.core"
local envelope = require "lunacl.program.envelope"
local files = require "lunacl.base.files"
local system = require "lunacl.base.system"

local cache = {}

local MOST_BYTES = 256 << 20
local ENTRY = "^" .. ("%x"):rep(16) .. "%.bin$"
local LEFT_OVER = "^%.lunacl%-%d+%-%d+$" -- by a process that died while writing

---@return string? folder none if the cache is off
function cache.folder()
  local chosen = core.getenv "LUNACL_CACHE"
  if chosen then return chosen ~= "off" and chosen or nil end
  local parent = system.user_cache_folder()
  return parent and system.join(parent, "lunacl")
end

---@param folder string
---@param key string
---@return string
local function path_of(folder, key)
  return system.join(folder, ("%016x.bin"):format(core.checksum(key)))
end

--- The files that are ours, least recently used first.
---@return {path: string, size: integer, time: integer}[] entries
---@return integer bytes
function cache.entries()
  local folder, entries, bytes = cache.folder(), {}, 0
  if not folder then return entries, bytes end
  for _, name in ipairs(core.list_folder(folder)) do
    local path = system.join(folder, name)
    local info = (name:find(ENTRY) or name:find(LEFT_OVER)) and core.file_info(path)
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

--- An entry is code that will run, so one that another user could have written is ignored.
---@param key string
---@return lunacl.Envelope?
function cache.find(key)
  local folder = cache.folder()
  local path = folder and path_of(folder, key)
  local info = path and core.file_info(path)
  local bytes = info and info.is_private and files.read(path, MOST_BYTES)
  local contents = bytes and envelope.open(bytes)
  if not contents or contents.made_for ~= key then return nil end
  core.touch_file(path)
  return contents
end

--- Whether there is a folder to store in, once it is made.
---@return boolean
function cache.prepare()
  local is_made = false
  for _, folder in ipairs(system.folders_down_to(cache.folder() or "")) do
    is_made = core.make_folder(folder) or false
  end
  return is_made
end

---@param contents lunacl.Envelope made for its key
function cache.store(contents)
  local folder = cache.folder()
  if not folder or not files.write(path_of(folder, contents.made_for), envelope.seal(contents), "private") then
    return
  end
  local entries, bytes = cache.entries()
  for _, entry in ipairs(entries) do
    if bytes > MOST_BYTES and core.remove_file(entry.path) then bytes = bytes - entry.size end
  end
end

--- Empties the kernel caches, in memory and on disk.
---@return true?
---@return string? problem with a file that stays
function cache.clear_cache()
  core.clear_device_caches()
  local problem
  for _, entry in ipairs((cache.entries())) do
    problem = select(2, core.remove_file(entry.path)) or problem
  end
  return not problem or nil, problem
end

return cache
