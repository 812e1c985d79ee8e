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
---@field identity? string the same for every path to its file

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
      while opening == "//" and last < #code and code:sub(last - 1, last) == "\\\n" do
        last = code:find("\n", last + 1, true) or #code
      end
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
---@field open table<any, integer> how many times each file is being included, by its identity
---@field guards table<any, integer> numbers for the files with `#pragma once`, by their identities
---@field guard_count integer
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
  if self.headers[name] then return { text = self.headers[name], name = name, identity = "header " .. name } end
  local candidates = { name:find "^/" and name or own_folder .. name }
  for _, folder in ipairs(name:find "^/" and {} or self.folders) do
    candidates[#candidates + 1] = folder .. "/" .. name
  end
  table.insert(candidates, name)
  if own_folder == "" then table.remove(candidates, 1) end
  for _, path in ipairs(candidates) do
    local info = core.file_info(path)
    if info then
      local code, problem = files.read(path, MOST_BYTES)
      code = code or options.fail("cannot include %s", problem)
      return { text = code, name = path, folder = files.folder_of(path), identity = info.identity }
    end
  end
end

--- The code with 1 for each `__has_include` of a file that is found here. The others are the compiler's.
---@param self lunacl.Joiner
---@param code string
---@param folder string
---@return string
local function answer_queries(self, code, folder)
  return (
    code:gsub("[^\n]+", function(line)
      if not line:find("__has_include", 1, true) then return nil end
      if line:find "^%s*#" then
        line = line:gsub('(__has_include%s*%(%s*["<]([^">]+)[">]%s*%))', function(query, name)
          return find(self, name, folder) and "1" .. (" "):rep(#query - 1)
        end)
      end
      if line:find "__has_include%s*%(" then self.is_whole = false end
      return line
    end)
  )
end

--- The lines that let only the first use of a file through, up to an `#endif`.
---@param self lunacl.Joiner
---@param identity any
---@return string
local function guard(self, identity)
  if not self.guards[identity] then
    self.guard_count = self.guard_count + 1
    self.guards[identity] = self.guard_count
  end
  return (("#ifndef LUNACL_ONCE_$\n#define LUNACL_ONCE_$\n"):gsub("%$", self.guards[identity]))
end

---@param self lunacl.Joiner
---@param piece lunacl.Piece
---@param depth integer
---@param includer? any its identity
local function add(self, piece, depth, includer)
  local code = piece.text:gsub("^\xef\xbb\xbf", "") .. "\n"
  if not piece.name or not code:find("include", 1, true) and not code:find("once", 1, true) then
    return append(self, code, piece.name, 1)
  end
  if depth > DEEPEST then options.fail("%s: includes nest more than %d deep", piece.name, DEEPEST) end
  local identity, folder = piece.identity or piece, piece.folder or ""
  code = answer_queries(self, code, folder)
  local plain, from, line = text.without_comments(code), 1, 1
  local is_once, times = plain:find "#%s*pragma%s+once", self.open[identity] or 0
  -- Within itself a file is taken to be skipped by its guard, unless it includes itself for a second pass.
  if times > 0 and (is_once or includer ~= identity) then return end
  -- Only the compiler knows whether it gets this far.
  if times == 2 then return append(self, "#error this file includes itself more than once\n", piece.name, 1) end
  self.open[identity] = times + 1
  if is_once then append(self, guard(self, identity)) end
  for line_start, whole in plain:gmatch "()([^\n]*)\n" do
    local hash, directive, after = whole:match "^%s*()#%s*(%a*)%s*()"
    local name, stop
    if directive == "include" then
      name, stop = code:match('^["<]([^">\n]+)[">]()', line_start + after - 1)
    elseif directive == "pragma" and whole:find("^once%s*$", after) then
      stop = line_start + after - 1 + #"once"
    end
    local included = name and find(self, name, folder)
    if included or stop and not name then
      -- Comments around the directive stay, since they may go on in other lines.
      local before = code:sub(from, line_start + hash - 2)
      append(self, before .. "\n", piece.name, line)
      from, line = stop, line + select(2, before:gsub("\n", ""))
      if included then add(self, included, depth + 1, identity) end
    elseif directive == "include" then
      self.is_whole = false
    end
  end
  append(self, code:sub(from), piece.name, line)
  if is_once then append(self, "#endif\n") end
  self.open[identity] = times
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
    guards = {},
    guard_count = 0,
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
