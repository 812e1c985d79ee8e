--- Finds every file that a program may include, for the cache's key. Which of them it does include,
--- and how often, is for the driver's preprocessor to decide.

local core = require "lunacl.core"
local directives = require "lunacl.program.directives"
local files = require "lunacl.base.files"
local system = require "lunacl.base.system"
local text = require "lunacl.program.text"

local includes = {}

local MOST_BYTES = 1 << 26
local LONGEST_NAME = 255

--- A piece of the main source, an entry of `headers`, or a file on disk.
---@class lunacl.SourceFile: lunacl.Piece
---@field identity? string the same for every path to it; a piece has none
---@field is_header? boolean whether it is an entry of `headers`
---@field number? integer its place in `lunacl.Includes.files`
---@field directives? lunacl.Directive[]
---@field is_complete? boolean whether those name every file that it may read

---@class lunacl.Includes
---@field pieces lunacl.SourceFile[] the main source
---@field files lunacl.SourceFile[]
---@field folders string[]
---@field headers table<string, string>
---@field key string differs whenever an included file does; empty if the source names no file
---@field is_complete boolean false if the compiler may read files that were not found here
---@field is_ambiguous boolean whether a driver's own search might take another file of the same name

--- Whether an entry of `headers` can be written under its name into a folder that has the others.
---@param name string
---@param headers table<string, string>
---@return boolean
function includes.is_file_name(name, headers)
  for part, after in (name .. "/"):gmatch "([^/]*)()/" do
    if part == "" or part == "." or part == ".." or after <= #name and headers[name:sub(1, after - 1)] then
      return false
    end
  end
  return #name <= LONGEST_NAME
end

--- A relative path without its "." and ".." steps.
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
---@return lunacl.SourceFile? whose text is still to be read
local function in_folder(folder, name)
  local path = (system.is_absolute(name) and "" or system.with_separator(folder)) .. name
  local info = not path:find("\0", 1, true) and core.file_info(path)
  return info and { text = "", name = path, folder = system.folder_of(path), identity = info.identity } or nil
end

--- Looks for a file in the order that the manual gives.
---@param self lunacl.Includes
---@param directive lunacl.Directive
---@param includer lunacl.SourceFile
---@return lunacl.SourceFile?
local function search(self, directive, includer)
  local name = directive.name --[[@as string]]
  local header, here, beside = in_headers(self, name), in_folder("", name), nil
  if directive.is_quoted and includer.is_header then
    header = not system.is_absolute(name) and in_headers(self, includer.folder .. name) or header
  elseif directive.is_quoted and includer.folder then
    beside = in_folder(includer.folder, name)
  end
  local on_path = header
  for _, folder in ipairs(self.folders) do
    on_path = on_path or in_folder(folder, name)
  end
  local found = header or beside or on_path or here

  -- A driver looks beside an included file first, but it does not know where the main source came
  -- from. It may look in the current folder before the folders of -I, or after them.
  local first = includer.identity and beside
  local early, late = first or here or on_path, first or on_path or here
  if found and (early.identity ~= found.identity or late.identity ~= found.identity) then self.is_ambiguous = true end
  -- It finds `headers` in a temporary folder, which cannot hold every name, and which ".." leads out of.
  if header and not includes.is_file_name(header.name, self.headers) then self.is_ambiguous = true end
  if next(self.headers) and not first and name:find "%.%./" then self.is_ambiguous = true end
  return found
end

--- Adds a file to the list, unless it is there. Gives nothing if it cannot be read.
---@param self lunacl.Includes
---@param file lunacl.SourceFile
---@param known table<string, lunacl.SourceFile>
---@return lunacl.SourceFile?
local function add(self, file, known)
  -- Through a link in another folder, the same file has other files beside it.
  local place = file.identity .. "\0" .. (not file.is_header and core.real_path(file.folder .. ".") or "")
  if known[place] then return known[place] end
  local code = file.is_header and file.text or files.read(file.name, MOST_BYTES)
  if not code then
    self.is_complete = false
    return nil
  end
  file.text, file.number = text.normalize(code), #self.files + 1
  self.files[file.number], known[place] = file, file
  return file
end

--- The key holds each file, and which file each name stands for.
---@param self lunacl.Includes
---@param targets integer[]
---@return string
local function key_of(self, targets)
  -- Where files are unknown, only a key that is never used again is safe.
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
    headers = headers or {},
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
        local found = search(self, directive, file)
        directive.target = found and add(self, found, known)
        targets[#targets + 1] = directive.target and directive.target.number or 0
      end
    end
  end
  for place, piece in ipairs(pieces) do
    self.pieces[place] = { text = piece.text, name = piece.name, folder = piece.folder }
    -- The library's own pieces have no name, and include nothing.
    if piece.name and piece.text:find "[#%%?]" then
      self.pieces[place].text = text.normalize(piece.text)
      follow(self.pieces[place])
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
