--- Saves and loads NumPy's `.npz` files, which are zip archives of `.npy` files.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local npy = require "lunacl.array.npy"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local parts = require "lunacl.base.parts"

local check, fail = options.check, options.fail
local npz = {}

--- libzip writes no archive that has no members.
local EMPTY_ARCHIVE = "PK\5\6" .. ("\0"):rep(18)

local LONGEST_NAME, PIECE_BYTES = 65000, 1 << 16

--- Gives the bytes of an archive.
---@param contents table<string, lunacl.Array|number|boolean>
---@param compresses? boolean
---@return lunacl.Host|string?
---@return string? problem
function npz.encode(contents, compresses)
  local keep <close>, arrays, members = operands.temporaries(), {}, {}
  for name, a in pairs(contents) do
    if math.type(name) then fail "save: each name must be a string, so write { a = a, b = b } and not a list" end
    if #check("save", "each name", name, "text") > LONGEST_NAME or utf8 and not utf8.len(name) then
      fail("save: a name must be UTF-8 of at most %d bytes, got %s", LONGEST_NAME, core.describe(name))
    end
    -- libzip does not take such a name for UTF-8, though it allows tabs and line ends.
    if name:find "[\1-\8\11\12\14-\31]" and name:find "[\128-\255]" then
      fail("save: a name with a control character must be ASCII, got %s", core.describe(name))
    end
    local is_value = type(a) == "number" or type(a) == "boolean"
    arrays[name] = is_value and keep(core.fromvalue(device.current(), a, math.type(a) == "float" and "float64" or nil))
      or check("save", core.describe(name), a, "array")
  end
  if next(arrays) == nil then return EMPTY_ARCHIVE end
  local problem = parts.problem "zip"
  if problem then return nil, problem end
  for place, name in ipairs(options.sorted_keys(arrays)) do
    local header, numbers = npy.header_of(arrays[name])
    members[place] = { name = name .. ".npy", header = header, host = keep(core.tohost(numbers, true)) }
  end
  return core.write_zip(members, compresses or false)
end

--- Reads to the end of the selected member, where its checksum is tested.
---@param archive table
---@param most integer the bytes that it claims to have
---@return string? problem
local function finish_member(archive, most)
  repeat
    local piece, problem = archive:read(PIECE_BYTES)
    most = most - #(piece or "")
    if not piece or most < 0 then return problem or "it is longer than the archive says" end
  until piece == ""
  return nil
end

---@param archive table
---@param place integer
---@param member {name: string, size: integer}
---@param queue lunacl.Queue
---@return lunacl.Array?
---@return string? problem
---@return boolean? is_unsupported true if it is sound, but holds no numbers
local function read_member(archive, place, member, queue)
  local is_open, problem = archive:select(place)
  if not is_open then return nil, problem end
  local a, cause, is_unsupported = npy.read(archive:read(npy.START_BYTES) or "", archive, member.size, queue)
  is_unsupported = is_unsupported or not a and not member.name:find "%.npy$"
  if is_unsupported then return nil, cause, true end
  problem = finish_member(archive, member.size)
  if problem or not a then return nil, problem or cause end
  return a
end

--- Gives the arrays of an archive, by name.
---@param path string for errors
---@param source lunacl.File|string
---@param size integer
---@param queue lunacl.Queue
---@param max_bytes integer
---@return table<string, lunacl.Array>?
---@return string? problem
function npz.decode(path, source, size, queue, max_bytes)
  local missing = parts.problem "zip"
  if missing then return nil, missing end
  local archive <close>, members = core.read_zip(source, size)
  if not archive then return nil, ("damaged zip archive (.npz), or one that is cut short: %s"):format(members) end
  local claimed, arrays, reasons = 0.0, {}, {}
  for _, member in ipairs(members) do
    claimed = claimed + member.size
  end
  if claimed > max_bytes then
    return nil,
      ("it claims %.0f bytes, which is more than the limit of %d (max_bytes raises it)"):format(claimed, max_bytes)
  end
  for place, member in ipairs(members) do
    local name, a, problem, is_unsupported = member.name:gsub("%.npy$", ""), read_member(archive, place, member, queue)
    if not (a or is_unsupported) then return nil, ("member %s: %s"):format(core.describe(name), problem) end
    arrays[name], reasons[name] = a, problem
  end
  if next(reasons) == nil then return arrays end
  setmetatable(arrays, {
    __index = function(_, name)
      if reasons[name] then fail("%s: member %s was left out: %s", path, core.describe(name), reasons[name]) end
    end,
  })
  return arrays
end

return npz
