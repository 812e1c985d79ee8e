--- Holds what the Lua modules know of the operating system: how paths are spelled, and where things are kept.

local core = require "lunacl.core"

local system = {}

local IS_WINDOWS = core.system == "windows"

--- Making a link needs a privilege on Windows.
system.HAS_LINKS = not IS_WINDOWS

--- The environment variable that names the folder for temporary files.
system.TEMPORARY_VARIABLE = IS_WINDOWS and "TEMP" or "TMPDIR"

local SEPARATOR, NO_SEPARATOR = IS_WINDOWS and "[/\\]" or "/", IS_WINDOWS and "[^/\\]" or "[^/]"
local DRIVE = IS_WINDOWS and "^%a:" or "^"
local GRAPHICS_CARDS = "/sys/class/drm"

---@param folder string
---@param name string
---@return string
function system.join(folder, name)
  return folder .. "/" .. name
end

---@param path string
---@return boolean
function system.is_absolute(path)
  return path:find("^" .. SEPARATOR) ~= nil or IS_WINDOWS and path:find(DRIVE) ~= nil
end

--- Spells a path with "/" as its only separator.
---@param path string
---@return string
function system.with_slashes(path)
  return (path:gsub(SEPARATOR, "/"))
end

system.DEFAULT_TEMPORARY_FOLDER = IS_WINDOWS
    and system.with_slashes(core.getenv "SystemRoot" or "C:/Windows") .. "/Temp"
  or "/tmp"

--- Whether a real path has no character that would need quotes in a build option.
---@param path string
---@return boolean
function system.is_plain_path(path)
  return path:find(DRIVE .. "/[A-Za-z0-9_./+-]*$") ~= nil
end

--- Returns the folder of a path with its final separator, or "" for a bare name.
---@param path string
---@return string
function system.folder_of(path)
  return path:match("^.*" .. SEPARATOR) or path:match(DRIVE) or ""
end

--- Ends a folder with a separator, so that a name can follow. "" is the current folder, and stays empty.
---@param folder string
---@return string
function system.with_separator(folder)
  return system.folder_of(folder) == folder and folder or folder .. "/"
end

--- Removes a folder's final separator, unless the folder is a root.
---@param folder string
---@return string
function system.without_separator(folder)
  return folder:find(DRIVE .. "/$") and folder or (folder:gsub("(.)/$", "%1"))
end

--- Lists the folders that lead to a folder, and then the folder itself: "/a/b" gives "/a" and "/a/b".
---@param folder string
---@return string[]
function system.folders_down_to(folder)
  local folders = {}
  for separator in (folder .. "/"):gmatch(NO_SEPARATOR .. "()" .. SEPARATOR) do
    folders[#folders + 1] = folder:sub(1, separator - 1)
  end
  return folders
end

--- Returns the folder for the user's caches, or nil if the environment names none.
---@return string?
function system.user_cache_folder()
  if IS_WINDOWS then return core.getenv "LOCALAPPDATA" end
  local folder = core.getenv "XDG_CACHE_HOME"
  if folder and system.is_absolute(folder) then return folder end
  local home = core.getenv "HOME"
  return home and system.join(home, core.system == "macos" and "Library/Caches" or ".cache")
end

---@return string
function system.temporary_folder()
  return core.getenv(system.TEMPORARY_VARIABLE) or system.DEFAULT_TEMPORARY_FOLDER
end

--- Returns the folder in which drivers register with the ICD loader, each by an .icd file. Windows has
--- them in its registry, and macOS has no ICD loader.
---@return string?
function system.icd_folder()
  return core.getenv "OCL_ICD_VENDORS" or core.system == "linux" and "/etc/OpenCL/vendors" or nil
end

--- Lists the files that may hold a graphics card's PCI vendor ID, such as "0x10de".
---@return string[]
function system.gpu_vendor_files()
  local paths = {}
  for index, card in ipairs(core.list_folder(GRAPHICS_CARDS)) do
    paths[index] = ("%s/%s/device/vendor"):format(GRAPHICS_CARDS, card)
  end
  return paths
end

return system
