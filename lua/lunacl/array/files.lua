--- Implements `cl.save` and `cl.load`, which choose between `.npy` and `.npz`.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local disk = require "lunacl.base.files"
local npy = require "lunacl.array.npy"
local npz = require "lunacl.array.npz"
local options = require "lunacl.base.options"

local check = options.check
local files = {}

--- Writes an array as `.npy`, or a table of arrays by name as `.npz`. A vector's lanes become a last axis.
--- A failure leaves any existing file intact.
---@param path string
---@param contents lunacl.Array|table<string, lunacl.Array>
---@param given? lunacl.SaveArrayOptions
---@return true?
---@return string? problem
function files.save(path, contents, given)
  check("save", "the path", path, "text")
  local compresses = options.read("save", given, { compress = "boolean" }).compress
  if type(contents) ~= "table" then
    if compresses then options.fail "save: only a table of arrays, as in { name = a }, can be compressed" end
    return npy.save(path, check("save", "the second argument", contents, "array"))
  end
  local bytes, problem = npz.encode(contents, compresses)
  if not bytes then return nil, ("%s: %s"):format(path, problem) end
  return disk.write(path, bytes)
end

--- Loads the array in an `.npy` file, or a table of those in an `.npz` file. On failure, returns nil and a message.
---@param path string
---@param given? lunacl.LoadArrayOptions
---@return any array or table of arrays
---@return string? problem
function files.load(path, given)
  local opts = options.read("load", given, { queue = "queue", max_bytes = "positive" })
  local queue = opts.queue or device.current()
  local file <close>, problem = core.open_file(check("load", "the path", path, "text"), "read")
  if not file then return nil, problem end
  local size, loaded = (core.file_info(path) or {}).size, nil
  local start, cause = file:read(npy.START_BYTES)
  if start and start:find "^PK" then
    local max_bytes = opts.max_bytes or queue.device.global_mem_size
    -- An archive is read from its end, which a pipe does not allow.
    ---@type string?, string?
    local bytes, failure = "", nil
    if not size then
      bytes, failure = disk.read_rest(file, start, max_bytes)
    end
    if bytes then
      loaded, failure = npz.decode(path, size and file or bytes, size or #bytes, queue, max_bytes)
    end
    cause = failure
  elseif start then
    loaded, cause = npy.read(start, file, size, queue)
  end
  if not loaded then return nil, ("%s: %s"):format(path, cause) end
  return loaded
end

return files
