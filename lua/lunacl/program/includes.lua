--- Finds every file that a program may include, so that the cache's key can cover them. The driver's
--- preprocessor still decides which of them are included, and how often.

local core = require "lunacl.core"
local directives = require "lunacl.program.directives"
local files = require "lunacl.base.files"
local options = require "lunacl.base.options"
local own_headers = require "lunacl.program.headers"
local system = require "lunacl.base.system"
local text = require "lunacl.program.text"

local includes = {}

local MAX_NAME_LENGTH = 255

--- A piece of the main source, an entry of `headers`, or a file on disk.
---@class lunacl.SourceFile: lunacl.Piece
---@field identity? string is the same for every path to the file, and nil for the main source
---@field is_header? boolean whether it is an entry of `headers`
---@field number? integer its index in `lunacl.Includes.files`
---@field directives? lunacl.Directive[]
---@field is_complete? boolean whether its directives name every file that it may read

---@class lunacl.Includes
---@field pieces lunacl.SourceFile[] the main source
---@field files lunacl.SourceFile[]
---@field folders string[]
---@field headers table<string, string>
---@field key string differs whenever an included file does; empty if the source names no file
---@field is_complete boolean false if the compiler may read files that were not found here
---@field is_ambiguous boolean whether a driver's own search might take another file of the same name

--- Whether an entry of `headers` can be written as a file of that name, in one folder with the other entries.
---@param name string
---@param headers table<string, string>
---@return boolean
function includes.is_file_name(name, headers)
  for part, after in (name .. "/"):gmatch "([^/]*)()/" do
    local is_folder_also_file = after <= #name and headers[name:sub(1, after - 1)]
    if part == "" or part == "." or part == ".." or is_folder_also_file then return false end
  end
  return #name <= MAX_NAME_LENGTH
end

--- Returns a relative path without its "." and ".." steps.
---@param path string
---@return string
local function simplified(path)
  local parts = {}
  for part in path:gmatch "[^/]+" do
    if part == ".." and #parts > 0 and parts[#parts] ~= ".." then
      parts[#parts] = nil
    elseif part ~= "." then
      parts[#parts + 1] = part
    end
  end
  return table.concat(parts, "/")
end

---@param self lunacl.Includes
---@param name string
---@return lunacl.SourceFile?
local function in_headers(self, name)
  if not self.headers[name] and not system.is_absolute(name) then name = simplified(name) end
  local code = self.headers[name]
  return code
    and { text = code, name = name, folder = system.folder_of(name), identity = "=" .. name, is_header = true }
end

---@param folder string empty for the current folder
---@param name string
---@return lunacl.SourceFile? file its text is not read yet
local function in_folder(folder, name)
  local path = (system.is_absolute(name) and "" or system.with_separator(folder)) .. name
  local info = not path:find("\0", 1, true) and core.file_info(path)
  return info and { text = "", name = path, folder = system.folder_of(path), identity = info.identity } or nil
end

--- Looks for a file in the order that docs/programs.md gives, and notes if a driver might find another.
---@param self lunacl.Includes
---@param directive lunacl.Directive
---@param includer lunacl.SourceFile
---@return lunacl.SourceFile?
local function search(self, directive, includer)
  local name = directive.name --[[@as string]]
  local header, in_current, beside = in_headers(self, name), in_folder("", name), nil
  if directive.is_quoted and includer.is_header then
    header = not system.is_absolute(name) and in_headers(self, includer.folder .. name) or header
  elseif directive.is_quoted and includer.folder then
    beside = in_folder(includer.folder, name)
  end
  local on_path = header
  for _, folder in ipairs(self.folders) do
    on_path = on_path or in_folder(folder, name)
  end
  local found = header or beside or on_path or in_current

  -- A driver looks beside an included file first, but it does not know the folder of the main source.
  -- It may look in the current folder before the -I folders or after them, so both orders must agree.
  local driver_beside = includer.identity and beside
  local current_first = driver_beside or in_current or on_path
  local current_last = driver_beside or on_path or in_current
  if found and (current_first.identity ~= found.identity or current_last.identity ~= found.identity) then
    self.is_ambiguous = true
  end
  -- A driver finds `headers` in a temporary folder. Not every name can be a file there, and ".." leads out of it.
  if header and not includes.is_file_name(header.name, self.headers) then self.is_ambiguous = true end
  if next(self.headers) and not driver_beside and name:find "%.%./" then self.is_ambiguous = true end
  return found
end

--- Reads a file and adds it to the list, unless it is already there. Returns nil if it cannot be read.
---@param self lunacl.Includes
---@param file lunacl.SourceFile
---@param known table<string, lunacl.SourceFile>
---@return lunacl.SourceFile?
local function add(self, file, known)
  -- A file that is reached through a link in another folder has other neighbours, so it counts separately.
  local location = file.identity .. "\0" .. (not file.is_header and core.real_path(file.folder .. ".") or "")
  if known[location] then return known[location] end
  local code = file.is_header and file.text or files.read(file.name, text.MAX_FILE_BYTES)
  if not code then
    self.is_complete = false
    return nil
  end
  file.text, file.number = text.normalize(code), #self.files + 1
  self.files[file.number], known[location] = file, file
  return file
end

--- Returns a key that covers the text of each file, and which file each directive found.
---@param self lunacl.Includes
---@param targets integer[] the number of the file that each directive found, or 0
---@return string
local function key_of(self, targets)
  -- If some files are unknown, the key must be unique, so that no cache ever matches it.
  if not self.is_complete then return ("\0%.9f %p"):format(core.seconds(), self) end
  if #targets == 0 then return "" end
  local parts, numbers = { "\0", table.concat(targets, " "), "\0" }, {}
  for _, file in ipairs(self.files) do
    numbers[file.identity] = numbers[file.identity] or file.number
    parts[#parts + 1] = ("<I4s4s4"):pack(numbers[file.identity], file.name, file.text)
  end
  return table.concat(parts)
end

---@param pieces lunacl.Piece[]
---@param folders string[]
---@param headers? table<string, string> by the name that includes them
---@return lunacl.Includes
function includes.find(pieces, folders, headers)
  ---@type lunacl.Includes
  local self = {
    pieces = {},
    files = {},
    folders = folders,
    headers = options.merge(headers or {}),
    key = "",
    is_complete = true,
    is_ambiguous = false,
  }
  local known, targets = {}, {}
  local function follow(file)
    file.directives, file.is_complete = directives.list(file.text)
    self.is_complete = self.is_complete and file.is_complete
    for _, directive in ipairs(file.directives) do
      if directive.name then
        local found, own = search(self, directive, file), own_headers.find(directive.name)
        if own and not found then
          self.headers[directive.name] = own
          found = search(self, directive, file)
        end
        directive.target = found and add(self, found, known)
        targets[#targets + 1] = directive.target and directive.target.number or 0
      end
    end
  end
  for index, piece in ipairs(pieces) do
    self.pieces[index] = { text = piece.text, name = piece.name, folder = piece.folder }
    -- The library's own pieces have no name, and include nothing.
    if piece.name and piece.text:find "[#%%?]" then
      self.pieces[index].text = text.normalize(piece.text)
      follow(self.pieces[index])
    end
  end
  -- The list grows as its files are followed.
  for _, file in ipairs(self.files) do
    follow(file)
  end
  self.key = key_of(self, targets)
  return self
end

return includes
