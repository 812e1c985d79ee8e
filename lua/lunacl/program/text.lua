--- Joins pieces of source, with their included files in place. So any path works on any driver,
--- and the text alone says whether a cached program is still right.

local core = require "lunacl.core"
local files = require "lunacl.files"
local options = require "lunacl.options"

local text = {}

local MOST_BYTES = 1 << 26
local DEEPEST = 64

--- A piece with a name is quoted in compile errors.
---@class lunacl.Piece
---@field text string
---@field name? string
---@field folder? string where its own includes are looked for first

---@class lunacl.Source
---@field text string
---@field sections lunacl.Section[]
---@field is_whole boolean false if the compiler may still include files itself

--- The code with each comment blanked out, so that every place stays where it is.
---@param code string
---@return string
function text.without_comments(code)
  local parts, from, at = {}, 1, 1
  while true do
    at = code:find("[/\"']", at)
    if not at then return table.concat(parts) .. code:sub(from) end
    local opening = code:sub(at, at + 1)
    if opening == "//" or opening == "/*" then
      local last = select(2, code:find(opening == "//" and "\n" or "*/", at + 2, true)) or #code
      parts[#parts + 1] = code:sub(from, at - 1) .. code:sub(at, last):gsub("[^\n]", " ")
      from, at = last + 1, last
    elseif opening:find "^[\"']" then
      local stops = "[\\\n" .. opening:sub(1, 1) .. "]"
      at = code:find(stops, at + 1) or #code
      while at < #code and code:sub(at, at) == "\\" do
        at = code:find(stops, at + 2) or #code
      end
    end
    at = at + 1
  end
end

---@class lunacl.Joiner
---@field parts string[]
---@field sections lunacl.Section[]
---@field lines integer
---@field bytes integer
---@field folders string[]
---@field headers table<string, string>
---@field open table<string, integer> how many times each file is being included
---@field is_whole boolean

---@param self lunacl.Joiner
---@param code string whole lines
---@param name? string
---@param line? integer the first one's number there
local function append(self, code, name, line)
  local first = self.lines + 1
  self.lines, self.bytes = self.lines + select(2, code:gsub("\n", "")), self.bytes + #code
  if self.bytes > MOST_BYTES then options.fail("the source with its included files is over %d bytes", MOST_BYTES) end
  table.insert(self.parts, code)
  if name and self.lines >= first then
    table.insert(self.sections, { name = name, first = first, last = self.lines, line = line })
  end
end

---@param self lunacl.Joiner
---@param name string
---@param own_folder string
---@return lunacl.Piece?
local function find(self, name, own_folder)
  if self.headers[name] then return { text = self.headers[name], name = name } end
  local candidates = { name:find "^/" and name or own_folder .. name }
  for _, folder in ipairs(name:find "^/" and {} or self.folders) do
    candidates[#candidates + 1] = folder .. "/" .. name
  end
  table.insert(candidates, name)
  if own_folder == "" then table.remove(candidates, 1) end
  for _, path in ipairs(candidates) do
    if core.file_info(path) then
      local code, problem = files.read(path, MOST_BYTES)
      return { text = code or options.fail("cannot include %s", problem), name = path, folder = files.folder_of(path) }
    end
  end
end

---@param self lunacl.Joiner
---@param piece lunacl.Piece
---@param depth integer
local function add(self, piece, depth)
  local code = piece.text:gsub("^\xef\xbb\xbf", "") .. "\n"
  if not piece.name or not code:find "#%s*include" and not code:find "#%s*pragma%s+once" then
    return append(self, code, piece.name, 1)
  end
  local plain, from, line = text.without_comments(code), 1, 1
  local identity = ("%016x"):format(core.checksum(code))
  -- Within itself, a file can only be skipped by its own guard.
  if self.open[identity] then return end
  if depth > DEEPEST then options.fail("%s: includes nest more than %d deep", piece.name, DEEPEST) end
  self.open[identity] = depth
  local is_once = plain:find "#%s*pragma%s+once"
  if is_once then append(self, (("#ifndef LUNACL_ONCE_$\n#define LUNACL_ONCE_$\n"):gsub("%$", identity))) end
  local stop = 1
  for whole in plain:gmatch "[^\n]*\n" do
    local start, directive, rest = stop, whole:match "^%s*#%s*(%a*)(.*)"
    stop = stop + #whole
    local is_include = directive == "include"
    local name = is_include and code:match('^[^\n]-include%s*["<]([^">\n]+)[">]', start)
    local included = name and find(self, name, piece.folder or "")
    if included or directive == "pragma" and rest:find "^%s+once%s*$" then
      local before = code:sub(from, start - 1)
      append(self, before, piece.name, line)
      if included then add(self, included, depth + 1) end
      -- A comment that opens on this line must still open.
      local remainder = code:sub(start, stop - 1):match "/%*.*" or "\n"
      line = line + select(2, before:gsub("\n", ""))
      append(self, remainder, piece.name, line)
      from, line = stop, line + 1
    elseif is_include then
      self.is_whole = false
    end
  end
  append(self, code:sub(from), piece.name, line)
  if is_once then append(self, "#endif\n") end
  self.open[identity] = nil
end

---@param pieces lunacl.Piece[]
---@param folders string[]
---@param headers? table<string, string> by the name that includes them
---@return lunacl.Source
function text.join(pieces, folders, headers)
  local self = {
    parts = {},
    sections = {},
    lines = 0,
    bytes = 0,
    folders = folders,
    headers = headers or {},
    open = {},
    is_whole = true,
  }
  for _, piece in ipairs(pieces) do
    if piece.text ~= "" then add(self, piece, 0) end
  end
  return {
    text = #self.parts > 0 and table.concat(self.parts) or "\n",
    sections = self.sections,
    is_whole = self.is_whole,
  }
end

return text
