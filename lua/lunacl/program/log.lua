--- Turns a compiler's log into a message that quotes the user's own lines.

local core = require "lunacl.core"
local files = require "lunacl.base.files"
local system = require "lunacl.base.system"
local text = require "lunacl.program.text"

local log = {}

--- A section is a run of lines in the joined source that the user wrote.
---@class lunacl.Section
---@field name string
---@field first integer its first line in the source
---@field last integer
---@field line integer the number of that first line in the user's own file

--- A listing has the lines of a file that the log names, and the sections that they belong to.
---@alias lunacl.Listing {lines: string[], sections: lunacl.Section[]}

--- These match the file names that drivers give to the main source in a log.
local SOURCE_NAMES = { "^<%a+>$", "^%d+$", "^input%.cl$", "tempfile_[^/]*%.cl$", "/OCL[^/]*%.cl$" }

---@param entry string
---@return boolean
local function is_noise(entry)
  return entry == ""
    or entry:find "is a kernel, so overriding noinline attribute" ~= nil -- See QUIRK_WARNS_OF_NOINLINE.
    or entry:find "^In file included from " ~= nil -- Its line numbers are not the user's.
end

---@param file string
---@return boolean
local function is_main_source(file)
  for _, pattern in ipairs(SOURCE_NAMES) do
    if file:find(pattern) then return true end
  end
  return false
end

---@alias lunacl.Diagnostic {file: string, line: integer?, column: integer?, message: string}

--- Parses a line of the log, or returns nil if it has no location. The severity may come before the
--- location or after it. See QUIRK_SEVERITY_BEFORE_PLACE.
---@param entry string
---@return lunacl.Diagnostic?
local function parse(entry)
  local severity, rest = entry:match "^(%a[%a ]*): (.*)"
  local file, line, column, message = (rest or entry):match "^(.-):(%d+):(%d+)(.*)"
  if not file then return nil end
  message = message:gsub("^ <Spelling=.-:%d+:%d+>", ""):gsub("^:%s*", "")
  if severity then message = severity .. ": " .. message end
  file = system.with_slashes(file)
  return { file = file, line = math.tointeger(line), column = math.tointeger(column), message = message }
end

---@param contents string
---@return string[]
local function lines_of(contents)
  local lines = {}
  for line in (contents .. "\n"):gmatch "(.-)\r?\n" do
    lines[#lines + 1] = line
  end
  return lines
end

--- Finds the section that holds a line. An error just after a section, such as a missing bracket, belongs to it.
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

--- Replaces each folder's path, as the driver knows it, with the user's name for that folder.
---@param message string
---@param folders lunacl.SearchFolder[]
---@return string
local function with_user_names(message, folders)
  return (
    message:gsub("[^%s'\"=<]+", function(word)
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

---@param file string
---@param prepared lunacl.Input
---@return lunacl.Listing
local function listing_of(file, prepared)
  local name = with_user_names(file, prepared.folders)
  -- A driver may put one of its search folders before the path.
  local is_bundle = prepared.source_path and file:sub(-#prepared.source_path) == prepared.source_path
  if is_bundle or name == file and is_main_source(file) then
    return { lines = lines_of(prepared.source.text), sections = prepared.source.sections }
  end
  local code = core.file_info(file) and files.read(file, text.MAX_FILE_BYTES)
  if not code then return { lines = {}, sections = {} } end
  local lines = lines_of(text.normalize(code))
  return { lines = lines, sections = { { name = name, first = 1, last = #lines, line = 1 } } }
end

--- Rewrites a diagnostic with the user's file and line number, and adds that line with a caret under the column.
---@param diagnostic lunacl.Diagnostic
---@param listing lunacl.Listing
---@param folders lunacl.SearchFolder[]
---@return string? report nil if the user did not write that line
---@return string? quoted the line's text
local function quote(diagnostic, listing, folders)
  local section = diagnostic.line and section_at(listing.sections, diagnostic.line)
  if not section then return nil end
  -- An error past the end of a section points to the end of its last line.
  local line = math.min(diagnostic.line --[[@as integer]], section.last)
  local quoted = listing.lines[line] or ""
  local column = line == diagnostic.line and diagnostic.column or #quoted + 1
  -- The indent has one space for each UTF-8 character, and keeps tabs.
  local indent = quoted:sub(1, column - 1):gsub("[\x80-\xbf]", ""):gsub("[^\t]", " ")
  local location = ("%s:%d:%d"):format(section.name, line - section.first + section.line, column)
  return ("%s: %s\n  %s\n  %s^"):format(location, with_user_names(diagnostic.message, folders), quoted, indent), quoted
end

--- Returns the log with the user's file names and line numbers, and with the text of each line that it names.
---@param driver_log string
---@param prepared? lunacl.Input must still be open, because the log may name its temporary files
---@return string
function log.explain(driver_log, prepared)
  if not driver_log:find "%S" then return "" end
  local folders, listings, explained = prepared and prepared.folders or {}, {}, {}
  local last_quoted
  for _, entry in ipairs(lines_of(driver_log)) do
    local diagnostic = parse(entry)
    local report, quoted
    if diagnostic and prepared then
      listings[diagnostic.file] = listings[diagnostic.file] or listing_of(diagnostic.file, prepared)
      report, quoted = quote(diagnostic, listings[diagnostic.file], folders)
    end
    -- Some drivers quote the line and draw a caret themselves, which would then show twice.
    local repeats_quote = last_quoted and (entry == last_quoted or entry:find "^[%s~^]*$")
    if report then
      explained[#explained + 1], last_quoted = report, quoted
    elseif not repeats_quote and not is_noise(entry) then
      explained[#explained + 1], last_quoted = with_user_names(entry, folders), nil
    end
  end
  return table.concat(explained, "\n")
end

return log
