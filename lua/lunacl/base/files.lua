--- Reads and writes whole files without Lua's `io` library, which a host may leave out.
--- A failure returns nil and a message that names the path.

local core = require "lunacl.core"

local files = {}

local CHUNK_BYTES = 1 << 20

--- Reads what is left of an open file. Here a message does not name the path.
---@param file lunacl.File
---@param start string what has been read of it
---@param max_bytes integer
---@param size? integer the whole file's, if that is known
---@return string?
---@return string? problem
function files.read_rest(file, start, max_bytes, size)
  local chunks = { start }
  -- A pipe has no size, and a file may grow, so the bytes read count against the limit too.
  while math.max(size or 0, (#chunks - 1) * CHUNK_BYTES) <= max_bytes do
    local chunk, failure = file:read(CHUNK_BYTES)
    if not chunk then return nil, failure end
    chunks[#chunks + 1] = chunk
    if #chunk < CHUNK_BYTES then return table.concat(chunks) end
  end
  return nil, ("larger than %d bytes"):format(max_bytes)
end

---@param path string
---@param max_bytes integer
---@return string?
---@return string? problem
function files.read(path, max_bytes)
  local file <close>, problem = core.open_file(path, "read")
  if not file then return nil, problem end
  local bytes, cause = files.read_rest(file, "", max_bytes, (core.file_info(path) or {}).size)
  if not bytes then return nil, ("%s: %s"):format(path, cause) end
  return bytes
end

--- Replaces a file. If that fails, the old file stays intact.
---@param path string
---@param bytes string|lunacl.Host
---@param mode? "write"|"private" a private file is for this user alone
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
