-- Makes a thumbnail of each picture, upright and within a square.
--
--   lua5.4 examples/thumbnail.lua SIZE FOLDER PICTURE...

local cl = require "lunacl"

local size, folder = math.tointeger(tonumber(arg[1] or "")), arg[2]
if not size or size < 1 or not arg[3] then
  io.stderr:write "usage: thumbnail.lua SIZE FOLDER PICTURE...\n"
  os.exit(2)
end

local function make_thumbnail(path)
  local photo, problem = cl.image.load(path)
  if not photo then return nil, problem end
  local height, width, channels = table.unpack(photo.shape)
  local small = cl.image.resize(photo, {
    scale = math.min(size / math.max(height, width), 1),
    method = "lanczos",
    alpha = channels == 2 or channels == 4, -- so that clear pixels lend no colour
  })
  return cl.image.save(
    ("%s/%s.thumb.png"):format(folder, path:match("[^/" .. package.config:sub(1, 1) .. "]*$")),
    small
  )
end

local has_failed = false
for place = 3, #arg do
  local is_saved, problem = make_thumbnail(arg[place])
  if not is_saved then
    io.stderr:write("thumbnail: ", problem, "\n")
    has_failed = true
  end
end
os.exit(not has_failed)
