--- Turns a compiler's log into a message that quotes the user's own lines.

local core = require "lunacl.core"
local files = require "lunacl.base.files"
local normalize = require("lunacl.program.text").normalize

local log = {}

local MOST_FILE_BYTES = 1 << 26

--- A stretch of the source that a person wrote.
---@class lunacl.Section
---@field name string
---@field first integer its first line in the source
---@field last integer
---@field line integer what its first line is numbered, where it came from

--- What drivers call the text that they were given.
local SOURCE_NAMES = { "^<%a+>$", "^%d+$", "^input%.cl$", "tempfile_[^/]*%.cl$", "/OCL[^/]*%.cl$" }

---@param entry string
---@return boolean
local function is_noise(entry)
  return entry == ""
    or entry:find "is a kernel, so overriding noinline attribute" ~= nil -- NVIDIA says so of every kernel.
    or entry:find "^In file included from " ~= nil -- It counts the lines of the joined source, not the user's.
end

---@param file string
---@return boolean
local function is_main_source(file)
  for _, pattern in ipairs(SOURCE_NAMES) do
    if file:find(pattern) then return true end
  end
  return false
end

--- File, line, column and message. PoCL puts the severity first, the others after the place.
---@param entry string
---@return string?, integer?, integer?, string?
local function parse(entry)
  local severity, rest = entry:match "^(%a[%a ]*): (.*)"
  local file, line, column, message = (rest or entry):match "^(.-):(%d+):(%d+)(.*)"
  if not file then return end
  message = message:gsub("^ <Spelling=.->", ""):gsub("^:%s*", "")
  return file, math.tointeger(line), math.tointeger(column), severity and severity .. ": " .. message or message
end

---@param text string
---@return string[]
local function lines_of(text)
  local lines = {}
  for line in (text .. "\n"):gmatch "(.-)\r?\n" do
    lines[#lines + 1] = line
  end
  return lines
end

--- The section that holds a line. An error just after one, such as a missing bracket, is its too.
---@param sections lunacl.Section[]
---@param line integer
---@return lunacl.Section?
local function section_at(sections, line)
  local found
  for _, section in ipairs(sections) do
    if line >= section.first and line <= section.last + 2 then found = section end
  end
  return found
end

--- The text with each folder that the driver was given replaced by the user's name for it.
---@param text string
---@param folders lunacl.SearchFolder[]
---@return string
local function with_user_names(text, folders)
  return (
    text:gsub("[^%s'\"=<]+", function(word)
      local best
      for _, folder in ipairs(folders) do
        if word:sub(1, #folder.path) == folder.path and #folder.path > #(best and best.path or "") then
          best = folder
        end
      end
      return best and best.name .. word:sub(#best.path + 1)
    end)
  )
end

--- A file that the log names, as its lines and the sections that they belong to.
---@param file string
---@param given lunacl.Input
---@return {lines: string[], sections: lunacl.Section[]}
local function listing_of(file, given)
  local name = with_user_names(file, given.folders)
  if file == given.source_path or name == file and is_main_source(file) then
    return { lines = lines_of(given.source.text), sections = given.source.sections }
  end
  local code = core.file_info(file) and files.read(file, MOST_FILE_BYTES)
  if not code then return { lines = {}, sections = {} } end
  local lines = lines_of(normalize(code))
  return { lines = lines, sections = { { name = name, first = 1, last = #lines, line = 1 } } }
end

--- The log with each place given in the user's terms, and followed by that line's text.
---@param text string the driver's log
---@param given? lunacl.Input still open, since the log may name its temporary files
---@return string
function log.explain(text, given)
  if not text:find "%S" then return "" end
  local listings, explained = {}, {}
  local quoted -- drivers that quote the line themselves would show it twice
  for _, entry in ipairs(lines_of(text)) do
    local file, line, column, message = parse(entry)
    if file and given then listings[file] = listings[file] or listing_of(file, given) end
    local section = listings[file] and line and section_at(listings[file].sections, line)
    if section then
      local shown = math.min(line --[[@as integer]], section.last)
      quoted = listings[file].lines[shown] or ""
      local at = shown == line and column or #quoted + 1
      local indent = quoted:sub(1, at - 1):gsub("[\x80-\xbf]", ""):gsub("[^\t]", " ")
      explained[#explained + 1] = ("%s:%d:%d: %s\n  %s\n  %s^"):format(
        section.name,
        shown - section.first + section.line,
        at,
        with_user_names(message --[[@as string]], given and given.folders or {}),
        quoted,
        indent
      )
    elseif not (quoted and (entry == quoted or entry:find "^[%s~^]*$")) and not is_noise(entry) then
      quoted = nil
      explained[#explained + 1] = with_user_names(entry, given and given.folders or {})
    end
  end
  return table.concat(explained, "\n")
end

return log
