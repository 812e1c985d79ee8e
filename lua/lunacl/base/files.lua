--- Whole files, for states that may have no `io`. Failures give nil and a message with the path.

local core = require "lunacl.core"

local files = {}

local PIECE = 1 << 20

---@param path string
---@param most integer bytes
---@return string?
---@return string? problem
function files.read(path, most)
  local file <close>, problem = core.open_file(path, "read")
  if not file then return nil, problem end
  local pieces, size = {}, (core.file_info(path) or {}).size or 0
  while size <= most do
    local piece, failure = file:read(PIECE)
    if not piece then return nil, failure end
    pieces[#pieces + 1] = piece
    if #piece < PIECE then return table.concat(pieces) end
    size = math.max(size, #pieces * PIECE)
  end
  return nil, ("%s: larger than %d bytes"):format(path, most)
end

--- A failure leaves the old file whole.
---@param path string
---@param bytes string
---@param mode? "write"|"private"
---@return true?
---@return string? problem
function files.write(path, bytes, mode)
  local file <close>, problem = core.open_file(path, mode or "write")
  if not file then return nil, problem end
  local written, failure = file:write(bytes)
  if not written then return nil, failure end
  return file:commit()
end

return files
