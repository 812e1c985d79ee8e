--- Reads the pages of docs/reference/, which are compiled into the core.

local core = require "lunacl.core"

local entries = {}

---@class lunacl.Entry
---@field name string as in "cl.image.resize", "Buffer:read" or "Buffer"
---@field page string
---@field text string Markdown, without its heading
---@field aliases string[] its other names, as in "Array:sum"

---@class lunacl.Page
---@field name string that of its file
---@field title string
---@field introduction string
---@field entries lunacl.Entry[]

---@type lunacl.Page[]?
local pages

---@param name string
---@return string
local function read(name)
  -- A checkout on Windows may have changed the ends of the lines.
  return (core.embedded_file(("reference/%s.md"):format(name)):gsub("\r", ""))
end

--- The call in each line of an entry's signature gives one of its names.
---@param text string
---@return string[]
local function aliases_in(text)
  local aliases = {}
  for name in (text:match "^```lua\n(.-)```" or ""):gmatch "([%w_.:]+)%(" do
    aliases[#aliases + 1] = name:gsub("^a:", "Array:")
  end
  return aliases
end

---@param name string
---@return lunacl.Page
local function read_page(name)
  local source = read(name) .. "\n## "
  local title, introduction, start = source:match "\n# (.-)\n\n(.-)\n()## "
  local page = { name = name, title = title, introduction = introduction, entries = {} }
  while true do
    local heading, text, finish = source:match("^## (%S+)\n\n(.-)\n()## ", start)
    if not heading then return page end
    table.insert(page.entries, { name = heading, page = name, text = text, aliases = aliases_in(text) })
    start = finish
  end
end

---@return lunacl.Page[]
function entries.pages()
  if not pages then
    local all = {}
    for name in read("README"):gmatch "\n## %[.-%]%((%S+)%.md%)" do
      all[#all + 1] = read_page(name)
    end
    pages = all
  end
  return pages
end

--- Calls `visit` for each name of each entry.
---@param visit fun(name: string, entry: lunacl.Entry)
function entries.each(visit)
  for _, page in ipairs(entries.pages()) do
    for _, entry in ipairs(page.entries) do
      visit(entry.name, entry)
      for _, alias in ipairs(entry.aliases) do
        if alias:lower() ~= entry.name:lower() then visit(alias, entry) end
      end
    end
  end
end

--- Splits "cl.image.resize" into "cl.image" and "resize". A class has no owner.
---@param name string
---@return string? owner
---@return string
function entries.split(name)
  local owner, own = name:match "^(.*)[.:](.*)$"
  return owner, own or name
end

--- The names in an entry's lists: its parameters and options, or the fields of a class.
---@param entry lunacl.Entry
---@return fun(): string?
function entries.listed_names(entry)
  return entry.text:gmatch "\n *%- `([%w_]+)`"
end

--- What NumPy, SciPy, OpenCV and PyTorch call by another name.
entries.FROM_PYTHON = {
  affine_transform = "cl.image.warp",
  amax = "cl.max",
  amin = "cl.min",
  arange = "cl.range",
  argwhere = "cl.nonzero",
  array_equal = "cl.all of cl.eq",
  asarray = "cl.array",
  binary_dilation = "cl.image.maximum_filter",
  binary_erosion = "cl.image.minimum_filter",
  cat = "cl.concatenate",
  clamp = "cl.clip",
  clone = "cl.copy",
  correlate = "cl.image.convolve",
  default_rng = "cl.random.new",
  digitize = "cl.searchsorted",
  dilate = "cl.image.maximum_filter",
  equal = "cl.eq",
  erode = "cl.image.minimum_filter",
  expand_dims = "cl.unsqueeze",
  fill = "cl.set",
  flatnonzero = "cl.nonzero",
  gaussian_filter = "cl.image.gaussian_blur",
  greater = "cl.gt",
  greater_equal = "cl.ge",
  hstack = "cl.concatenate",
  identity = "cl.eye",
  imread = "cl.image.load",
  imshow = "cl.show",
  imwrite = "cl.image.save",
  less = "cl.lt",
  less_equal = "cl.le",
  map_coordinates = "cl.image.sample",
  mod = "the operator %",
  not_equal = "cl.ne",
  open = "cl.image.load",
  percentile = "cl.quantile",
  permute = "cl.transpose",
  plot = "cl.show",
  power = "cl.pow",
  rand = "cl.random.uniform",
  randint = "cl.random.integers",
  randn = "cl.random.normal",
  ravel = "cl.flatten",
  sobel = "cl.image.convolve",
  square = "the operator ^",
  swapaxes = "cl.moveaxis",
  synchronize = "cl.finish",
  T = "cl.transpose",
  tensor = "cl.array",
  tolist = "cl.totable",
  vectorize = "cl.map",
  vstack = "cl.concatenate",
  zoom = "cl.image.resize",
}

return entries
