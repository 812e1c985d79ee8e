--- A sample sort. Each piece is sorted; samples of them all choose where to cut; each device
--- receives one stretch from every piece, in their order, and sorts those.
--- Equal keys are told apart by where they come from, so it is stable, and balanced for any keys.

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

--- A cut misses its place by at most one part in this many of the whole.
local SAMPLES = 1024

--- Counts the sorted keys that come before a splitter, or with `takes_equal`, not after it.
local count_before = elementwise {
  name = "sample sort",
  inputs = "T *sorted, long length, T value, bool takes_equal, bool is_descending",
  outputs = "long cut",
  body = search.count_before("T", "takes_equal", "is_descending") .. "cut = before;",
}

--- A key that starts `count` keys of a sorted piece, after the first `skipped`.
---@alias lunacl.Sample {piece: integer, skipped: integer, count: integer}

---@param sorted lunacl.Array[]
---@return lunacl.Array keys
---@return lunacl.Sample[]
local function take_samples(sorted)
  local keys, samples = {}, {}
  for number, part in ipairs(sorted) do
    local step = math.max(shapes.pieces(#part, SAMPLES), 1)
    keys[number] = part[{ { 1, -1, step } }]
    for skipped = 0, #part - 1, step do
      table.insert(samples, { piece = number, skipped = skipped, count = math.min(step, #part - skipped) })
    end
  end
  local joined = move.joined(keys, sorted[1].queue)
  core.sharded(keys):release()
  return joined, samples
end

--- For each piece but the first, the number of the sample that it will start with; none at the end.
---@param order integer[] of the samples
---@param samples lunacl.Sample[]
---@param places lunacl.Place[]
---@return integer[]
local function choose_splitters(order, samples, places)
  local chosen, passed = {}, 0
  for _, number in ipairs(order) do
    while places[#chosen + 2] and places[#chosen + 2].skipped <= passed do
      table.insert(chosen, number)
    end
    passed = passed + samples[number].count
  end
  return chosen
end

--- For each sorted piece, how many of its keys come before each splitter.
---@param sorted lunacl.Array[]
---@param places lunacl.Place[]
---@param opts table
---@return integer[][]
local function find_cuts(sorted, places, opts)
  local keys <close>, samples = take_samples(sorted)
  local chosen, cuts = choose_splitters(sort.argsort(keys, opts):totable(), samples, places), {}
  local splitters = chosen[1] and keys:take(chosen)
  for number, part in ipairs(sorted) do
    local takes_equal = {}
    for place, sample in ipairs(chosen) do
      takes_equal[place] = number < samples[sample].piece
    end
    cuts[number] = splitters
        and count_before(part, #part, pieces.on(splitters, part.queue), takes_equal, opts.descending or false):totable()
      or {}
    for place = 1, #places do
      local sample = samples[chosen[place]]
      cuts[number][place] = not sample and #part or sample.piece == number and sample.skipped or cuts[number][place]
    end
    cuts[number][0] = 0
  end
  return cuts
end

--- Sorts each array in turn, and releases it if it is ours, so that only a few copies live at once.
---@param parts lunacl.Array[]
---@param opts table
---@param is_ours boolean
---@return lunacl.Array[]
local function sort_each(parts, opts, is_ours)
  local sorted = {}
  for number, part in ipairs(parts) do
    sorted[number] = sort.sort(part, opts)
    part.queue:flush()
    if is_ours then part:release() end
  end
  return sorted
end

--- The values in order, in pieces of about the same lengths.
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
  local sorted, places, received = sort_each(pieces.of(a), opts, false), pieces.places(a), {}
  if not is_across or #sorted == 1 then return core.sharded(sorted) end
  local cuts = find_cuts(sorted, places, opts)
  for destination, place in ipairs(places) do
    local stretches = {}
    for number, part in ipairs(sorted) do
      local skipped = cuts[number][destination - 1]
      stretches[number] = views.stretch(part, 1, skipped, cuts[number][destination] - skipped)
    end
    received[destination] = move.joined(stretches, place.queue)
    core.sharded(stretches):release()
  end
  core.sharded(sorted):release()
  return core.sharded(sort_each(received, opts, true))
end

return sample_sort
