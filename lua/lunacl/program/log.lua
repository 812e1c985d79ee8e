--- Turns a compiler's log into a message that quotes the user's own lines.

local log = {}

--- A stretch of the source that a person wrote.
---@class lunacl.Section
---@field name string
---@field first integer its first line in the source
---@field last integer
---@field line integer what its first line is numbered, where it came from

--- What drivers call the text that they were given.
local SOURCE_NAMES = { "^<%a+>$", "^%d+$", "^input%.cl$", "tempfile_[^/]*%.cl$", "/OCL[^/]*%.cl$" }

local NOISE = "is a kernel, so overriding noinline attribute" -- NVIDIA says so of every kernel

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

--- The log with each place given in the user's terms, and followed by that line's text.
---@param text string the driver's log
---@param source {text: string, sections: lunacl.Section[]}
---@return string
function log.explain(text, source)
  if not text:find "%S" then return "" end
  local source_lines, sections, explained = lines_of(source.text), source.sections, {}
  local quoted -- drivers that quote the line themselves would show it twice
  for _, entry in ipairs(lines_of(text)) do
    local file, line, column, message = parse(entry)
    local section = file and line and is_main_source(file) and section_at(sections, line)
    if section then
      local shown = math.min(line --[[@as integer]], section.last)
      quoted = source_lines[shown] or ""
      local at = shown == line and column or #quoted + 1
      local indent = quoted:sub(1, at - 1):gsub("[\x80-\xbf]", ""):gsub("[^\t]", " ")
      explained[#explained + 1] = ("%s:%d:%d: %s\n  %s\n  %s^"):format(
        section.name,
        shown - section.first + section.line,
        at,
        message,
        quoted,
        indent
      )
    elseif not (quoted and (entry == quoted or entry:find "^[%s~^]*$")) and entry ~= "" and not entry:find(NOISE) then
      quoted = nil
      explained[#explained + 1] = entry
    end
  end
  return table.concat(explained, "\n")
end

return log
