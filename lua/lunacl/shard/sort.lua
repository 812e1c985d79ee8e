--- Sorts a sharded array with a sample sort. First each piece is sorted. Samples from all of them then
--- choose the splitters. Each device receives one slice from every piece, and sorts what it received.
--- Ties are broken by a key's piece and position, so the sort is stable, and balanced for any keys.

local core = require "lunacl.core"
local elementwise = require("lunacl.generators.elementwise").elementwise
local move = require "lunacl.array.move"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local pieces = require "lunacl.shard.pieces"
local search = require "lunacl.array.search"
local shapes = require "lunacl.base.shapes"
local sort = require "lunacl.array.sort"
local views = require "lunacl.array.views"

local sample_sort = {}

--- The samples taken from each piece. A cut misses its target by at most 1 / SAMPLES of the whole.
local SAMPLES = 1024

--- Counts the sorted keys that come before a splitter. With `takes_equal`, equal keys count too.
local count_before = elementwise {
  name = "sample sort",
  inputs = "T *sorted, long length, T value, bool takes_equal, bool is_descending",
  outputs = "long cut",
  body = search.count_before("T", "takes_equal", "is_descending") .. "cut = before;",
}

--- A sample is the key at `offset` in a sorted piece. It stands for the `count` keys from there on.
---@alias lunacl.Sample {piece: integer, offset: integer, count: integer}

---@param sorted lunacl.Array[]
---@return lunacl.Array keys
---@return lunacl.Sample[]
local function take_samples(sorted)
  local keys, samples = {}, {}
  for piece, part in ipairs(sorted) do
    local step = math.max(shapes.pieces(#part, SAMPLES), 1)
    keys[piece] = part[{ { 1, -1, step } }]
    for offset = 0, #part - 1, step do
      table.insert(samples, { piece = piece, offset = offset, count = math.min(step, #part - offset) })
    end
  end
  local joined = move.joined(keys, sorted[1].queue)
  pieces.release(keys)
  return joined, samples
end

--- Chooses the sample that each piece after the first will start with, and returns their indices.
--- Pieces at the end get none if the samples run out.
---@param order integer[] the indices of the samples, sorted by key
---@param samples lunacl.Sample[]
---@param placements lunacl.Placement[]
---@return integer[]
local function choose_splitters(order, samples, placements)
  local chosen, keys_before = {}, 0
  for _, index in ipairs(order) do
    -- The k-th splitter starts piece k + 1.
    while placements[#chosen + 2] and placements[#chosen + 2].offset <= keys_before do
      table.insert(chosen, index)
    end
    keys_before = keys_before + samples[index].count
  end
  return chosen
end

--- Finds where to cut each sorted piece. Its keys from `cuts[piece][k - 1]` up to `cuts[piece][k]`,
--- counted from 0, go to piece k of the result.
---@param sorted lunacl.Array[]
---@param placements lunacl.Placement[]
---@param opts table
---@return integer[][]
local function find_cuts(sorted, placements, opts)
  local keys <close>, samples = take_samples(sorted)
  local chosen, cuts = choose_splitters(sort.argsort(keys, opts):totable(), samples, placements), {}
  local splitters = chosen[1] and keys:take(chosen)
  for piece, part in ipairs(sorted) do
    local counts = {}
    if splitters then
      -- Keys that equal a splitter come before it if their piece comes before the splitter's.
      local takes_equal = {}
      for destination, index in ipairs(chosen) do
        takes_equal[destination] = piece < samples[index].piece
      end
      local local_splitters = pieces.on(splitters, part.queue)
      counts = count_before(part, #part, local_splitters, takes_equal, opts.descending or false):totable()
    end
    cuts[piece] = { [0] = 0 }
    for destination = 1, #placements do
      local splitter = samples[chosen[destination]]
      if not splitter then
        cuts[piece][destination] = #part
      elseif splitter.piece == piece then
        cuts[piece][destination] = splitter.offset
      else
        cuts[piece][destination] = counts[destination]
      end
    end
  end
  return cuts
end

--- Sorts each array in turn. Releasing each once it is sorted keeps only a few copies alive at a time.
---@param parts lunacl.Array[]
---@param opts table
---@param releases_parts boolean
---@return lunacl.Array[]
local function sort_each(parts, opts, releases_parts)
  local sorted = {}
  for piece, part in ipairs(parts) do
    sorted[piece] = sort.sort(part, opts)
    part.queue:flush()
    if releases_parts then part:release() end
  end
  return sorted
end

--- Returns the values in order, in pieces about as long as the argument's.
---@param a lunacl.Sharded
---@param given? lunacl.SortOptions
---@return lunacl.Sharded
function sample_sort.sort(a, given)
  local opts = options.read_with_axis("sort", given, sort.OPTIONS)
  operands.check_real("sort", options.check("sort", "the first argument", a, "sharded"))
  local is_across = shapes.axis("sort", opts.axis or -1, a.ndim) == 1
  if is_across and a.ndim > 1 then
    options.fail "sort: a sharded matrix cannot be sorted along axis 1; :gather() it first"
  end
  local sorted, placements, received = sort_each(pieces.of(a), opts, false), pieces.placements(a), {}
  if not is_across or #sorted == 1 then return core.sharded(sorted) end
  local cuts = find_cuts(sorted, placements, opts)
  for destination, placement in ipairs(placements) do
    local slices = {}
    for piece, part in ipairs(sorted) do
      local offset = cuts[piece][destination - 1]
      slices[piece] = views.stretch(part, 1, offset, cuts[piece][destination] - offset)
    end
    received[destination] = move.joined(slices, placement.queue)
    pieces.release(slices)
  end
  pieces.release(sorted)
  return core.sharded(sort_each(received, opts, true))
end

return sample_sort
