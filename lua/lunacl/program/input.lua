--- Prepares the text and the -I options with which a driver's compiler finds a program's included files.

local bundle = require "lunacl.program.bundle"
local core = require "lunacl.core"
local files = require "lunacl.base.files"
local includes = require "lunacl.program.includes"
local options = require "lunacl.base.options"
local system = require "lunacl.base.system"

local input = {}

--- Both fields end in a separator, unless they are empty.
---@class lunacl.SearchFolder
---@field path string as the driver is given it
---@field name string as the user knows it

--- An input is what the compiler receives. Closing it removes its temporary files.
---@class lunacl.Input
---@field text string the source to pass to the driver
---@field options string the -I options, each with a space before it
---@field source lunacl.Source the text that the driver's log counts lines in
---@field source_path? string the file that holds `source`, if `text` only includes it
---@field folders lunacl.SearchFolder[]
---@field package temporary? lunacl.TemporaryFolder
local Input = {}

---@param self lunacl.Input
function Input.__close(self)
  if self.temporary then self.temporary:release() end
end

---@param is_done any
---@param problem? string
local function check_written(is_done, problem)
  if not is_done then
    options.fail("cannot prepare the included files (see %s): %s", system.TEMPORARY_VARIABLE, problem)
  end
end

--- Returns a path in the temporary folder, which is made at first use. The folder's own path must need no
--- quotes. See QUIRK_SPACE_IN_INCLUDE_PATH.
---@param self lunacl.Input
---@param name string
---@return string
local function temporary_path(self, name)
  if not self.temporary then
    local parent = core.real_path(system.temporary_folder())
    local folder, problem = parent and system.is_plain_path(parent) and core.temporary_folder(parent), nil
    if not folder then
      folder, problem = core.temporary_folder(system.DEFAULT_TEMPORARY_FOLDER)
    end
    check_written(folder, problem)
    self.temporary = folder
  end
  return system.join(self.temporary.path, name)
end

---@param self lunacl.Input
---@param path string
---@param name string
local function add_folder(self, path, name)
  table.insert(self.folders, { path = system.with_separator(path), name = system.with_separator(name) })
end

---@param self lunacl.Input
---@param headers table<string, string>
local function write_headers(self, headers)
  local root = temporary_path(self, "headers")
  for name, code in pairs(headers) do
    if includes.is_file_name(name, headers) then
      for after in ("/" .. name):gmatch "()/" do
        check_written(core.make_folder(system.join(root, name:sub(1, after - 1))))
      end
      check_written(files.write(system.join(root, name), code))
    end
  end
  add_folder(self, root, "")
end

--- Makes an -I option for each folder that exists. A path that would need quotes is replaced by a link in
--- the temporary folder, if the system has links. See QUIRK_SPACE_IN_INCLUDE_PATH.
---@param self lunacl.Input
---@param headers table<string, string>
---@param folders string[]
local function set_search_path(self, headers, folders)
  if next(headers) then write_headers(self, headers) end
  for number, name in ipairs(folders) do
    local path = core.real_path(system.join(name, "."))
    if path and system.HAS_LINKS and not system.is_plain_path(path) then
      local link = temporary_path(self, tostring(number))
      check_written(core.make_link(path, link))
      path = link
    end
    if path then add_folder(self, path, name) end
  end
  add_folder(self, ".", "")
  local words = {}
  for index, folder in ipairs(self.folders) do
    local path = system.without_separator(folder.path)
    -- Only on Windows can a path need quotes here, and there it cannot hold one.
    words[index] = (path == "." or system.is_plain_path(path)) and " -I" .. path or (' -I"%s"'):format(path)
  end
  self.options = table.concat(words)
end

--- Returns the search path for a bundle. A bundled file may include a neighbour through a macro, so its
--- own folder must be searched too.
---@param included lunacl.Includes
---@return string[]
local function folders_for_bundle(included)
  local folders = table.move(included.folders, 1, #included.folders, 1, {})
  for _, file in ipairs(included.files) do
    if not file.is_complete and not file.is_header and file.folder ~= "" then folders[#folders + 1] = file.folder end
  end
  return folders
end

--- Whether any of the devices is on a server. QUIRK_HANGS_WITHOUT_SERVER marks exactly those devices.
---@param devices lunacl.Device[]
---@return boolean
local function has_remote(devices)
  for _, device in ipairs(devices) do
    if core.has_quirk(device, "QUIRK_HANGS_WITHOUT_SERVER") then return true end
  end
  return false
end

---@param self lunacl.Input
---@param included lunacl.Includes
---@param is_remote boolean
local function provide_includes(self, included, is_remote)
  -- A bundle needs no -I option unless a macro names a file, so it also does without links.
  local is_bundled = is_remote or included.is_ambiguous or not system.HAS_LINKS
  if not is_bundled or not included.is_complete then
    set_search_path(self, included.headers, is_bundled and folders_for_bundle(included) or included.folders)
  end
  if is_remote then
    -- A server compiles the text itself, and may see none of this machine's files.
    self.source = bundle.join(included, "__FILE__")
    self.text = self.source.text
  elseif is_bundled then
    -- Some drivers hold the text in memory, where it cannot include itself.
    self.source_path = temporary_path(self, "source.cl")
    self.source = bundle.join(included, ('"%s"'):format(self.source_path))
    check_written(files.write(self.source_path, self.source.text))
    self.text = ('#include "%s"\n'):format(self.source_path)
  end
  -- A driver may keep a cache that is keyed on the text alone, so the text must change with the files.
  self.text = ("%s// included files: %016x\n"):format(self.text, core.checksum(included.key))
end

---@param source lunacl.Source
---@param included lunacl.Includes
---@param devices lunacl.Device[]
---@return lunacl.Input
function input.prepare(source, included, devices)
  local self = setmetatable({ text = source.text, options = "", source = source, folders = {} }, Input)
  if included.key == "" then return self end
  local is_ready, problem = pcall(provide_includes, self, included, has_remote(devices))
  if not is_ready then
    Input.__close(self)
    error(problem, 0)
  end
  return self
end

return input
