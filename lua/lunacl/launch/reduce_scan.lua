--- Runs the kernels of a reduction or scan: how the work is cut, and in what order they go.

local core = require "lunacl.core"
local kernel_cache = require "lunacl.launch.kernel_cache"
local options = require "lunacl.base.options"
local replay = require "lunacl.launch.replay"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local pieces = shapes.pieces
local reduce_scan = {}

local FEW_PARTIALS = 32 -- a work-item joins this many faster than a group does

--- The work as `rows` sequences of `length` elements; see kernels/reduce/job.cl.
---@class lunacl.Job
---@field rows integer
---@field length integer
---@field kept integer[] the shape of the rows
---@field by_columns boolean whether neighbouring rows go together
---@field settings lunacl.Settings
---@field is_scan? boolean
---@field is_exclusive? boolean
---@field is_chained? boolean a scan in one pass
---@field order integer[] of the axes
---@field row_length integer that packs must divide
---@field template lunacl.KernelTemplate
---@field item string
---@field result string
---@field shape integer[] of the result
---@field item_size integer

--- Chooses the kernels for folding some axes, and the order of axes that suits them.
---@param bound {queue: lunacl.Queue, shape: integer[]}
---@param folded table<integer, true>
---@param item_size integer
---@return table job still without its template and types
function reduce_scan.job(bound, folded, item_size)
  local across, along, length = shapes.split(bound.shape, folded)
  local kept, is_innermost = shapes.reduced(bound.shape, folded), true
  for axis, extent in ipairs(bound.shape) do
    if extent > 1 then is_innermost = folded[axis] end
  end
  local rows, columns = shapes.size(kept), tuning.settings(bound.queue, "columns")
  local by_columns = length > 1 and rows >= columns.from_rows and (not is_innermost or length <= columns.short_row)
  local outer, inner = across, along
  if by_columns then
    outer, inner = along, across
  end
  return {
    order = table.move(inner, 1, #inner, #outer + 1, outer),
    row_length = by_columns and rows or length,
    rows = rows,
    length = length,
    kept = kept,
    by_columns = by_columns,
    item_size = item_size,
    settings = tuning.settings(bound.queue, by_columns and "columns" or "reduce", length),
  }
end

--- Gives a scan the single-pass kernel, if it is one long row and the device has one. That kernel
--- may read the input twice, and groups its operands in no fixed way.
---@param bound lunacl.Call
---@param job lunacl.Job
function reduce_scan.try_chaining(bound, job)
  local settings = tuning.settings(bound.queue, "chain")
  if settings and job.rows == 1 and job.length >= settings.from_length then
    job.settings, job.is_chained = settings, true
  end
end

--- A job for another kernel that goes through one row with a look back.
---@param length integer
---@param item_size integer
---@param settings lunacl.Settings
---@param template lunacl.KernelTemplate
---@return table
function reduce_scan.chained_job(length, item_size, settings, template)
  return {
    rows = 1,
    length = length,
    item_size = item_size,
    settings = settings,
    template = template,
    is_chained = true,
  }
end

--- The name of a job's kernels, under kernels/reduce/ and kernels/scan/.
---@param settings lunacl.Settings
---@return string
function reduce_scan.file(settings)
  return settings.from_rows and "columns.cl" or settings.variant .. ".cl"
end

--- Elements that a group takes at a time on a GPU.
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@return integer
function reduce_scan.tile(signature, settings)
  return settings.group * (settings.packs or 1) * signature.pack
end

--- Elements in a chunk, rows in a batch, and the number of groups.
---@param job lunacl.Job
---@param compiled lunacl.CompiledKernels
---@return integer chunk
---@return integer batch
---@return integer groups
local function cut(job, compiled)
  local settings, rows, length = compiled.settings, job.rows, math.max(job.length, 1)
  local chunk = settings.chunk
  if job.by_columns then
    local strips = pieces(rows, settings.strip or compiled.signature.pack)
    local wanted = settings.strip and settings.units or settings.units * settings.warps_per_unit * 32
    chunk = math.max(math.min(chunk, length * strips // wanted), 32)
    return chunk, 1, pieces(strips * pieces(length, chunk), settings.group)
  end
  if settings.variant == "serial" then
    local batch = math.max(chunk // length, 1)
    return chunk, batch, pieces(rows * pieces(length, chunk), batch)
  end
  if job.is_chained then return compiled.tile, 1, pieces(length, compiled.tile) end
  local warp = settings.ptx == 1 and 32 or settings.group
  local tile = warp * settings.packs * compiled.signature.pack
  chunk = tile * math.max(math.min(chunk, rows * length // (settings.units * settings.warps_per_unit)) // tile, 2)
  return chunk, 1, pieces(rows * pieces(length, chunk) * warp, settings.group)
end

---@param job lunacl.Job
---@param chunks integer
---@return integer bytes
local function scratch_size(job, chunks)
  if job.is_chained then return chunks * 8 * pieces(job.item_size, 4) end
  return chunks > 1 and job.rows * chunks * job.item_size or 1
end

--- Calls `add` with each launch's kernel, groups and batch of rows.
---@param job lunacl.Job
---@param compiled lunacl.CompiledKernels
---@param chunks integer
---@param batch integer
---@param groups integer
---@param add fun(kernel: lunacl.GeneratedKernel, groups: integer, batch: integer)
local function schedule(job, compiled, chunks, batch, groups, add)
  local group = compiled.settings.group
  if job.is_chained then
    add(compiled.clear, pieces(chunks, group), 1)
    add(compiled.chain, groups, 1)
    return
  end
  if chunks > 1 or not job.is_scan then add(compiled.reduce, groups, batch) end
  if compiled.join_by_group and chunks > math.max(FEW_PARTIALS, job.rows // FEW_PARTIALS) then
    add(compiled.join_by_group, job.rows, 1)
  elseif chunks > 1 then
    local rows_each = compiled.settings.variant == "serial" and pieces(4096, chunks) or 1
    add(compiled.join, pieces(job.rows, rows_each * group), rows_each)
  end
  if job.is_scan then add(compiled.scan, groups, batch) end
end

---@param bound table a call, or another request for `core.plan`
---@param job lunacl.Job
---@param results? lunacl.Array one for each row
function reduce_scan.run(bound, job, results)
  if job.rows == 0 then return end
  bound.order, bound.row_length = job.order, job.row_length
  local plan <close>, signature = core.plan(bound)
  kernel_cache.launch(bound.queue, job.template, signature, job.settings, function(compiled)
    local chunk, batch, groups = cut(job, compiled)
    local chunks, launches = math.max(pieces(job.length, chunk), 1), {}
    local partials <close> = core.empty(bound.queue, scratch_size(job, chunks), "uint8")
    local common = {
      rows = job.rows,
      length = job.length,
      chunk = chunk,
      chunks = chunks,
      partials = partials,
      results = results or partials,
      is_exclusive = job.is_exclusive and 1 or 0,
      has_total = results and 1 or 0,
    }
    schedule(job, compiled, chunks, batch, groups, function(kernel, count, rows)
      launches[#launches + 1] = { kernel = kernel, groups = count, arguments = options.merge(common, { batch = rows }) }
    end)
    return replay.run(bound, plan, signature, launches, results)
  end)
end

return reduce_scan
