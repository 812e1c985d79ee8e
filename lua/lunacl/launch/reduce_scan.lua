--- Launches the kernels of a reduction or a scan. It chooses them, cuts the rows into chunks, and
--- puts the launches in order. kernels/reduce/job.cl explains rows, chunks and partials.

local core = require "lunacl.core"
local kernel_cache = require "lunacl.launch.kernel_cache"
local options = require "lunacl.base.options"
local replay = require "lunacl.launch.replay"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"
local warps = require "lunacl.launch.warps"

local ceil_div = shapes.pieces
local reduce_scan = {}

local FEW_PARTIALS = 32 -- One work-item combines this many faster than a work-group does.
local PARTIALS_PER_CPU_TASK = 4096
local MIN_COLUMN_CHUNK = 32
local MIN_TILES_PER_CHUNK = 2

--- A reduction or a scan, seen as `rows` independent rows of `length` elements.
---@class lunacl.Job
---@field rows integer
---@field length integer
---@field kept integer[] the extents of the axes that are not reduced, whose product is `rows`
---@field by_columns boolean whether a work-item takes neighbouring rows together
---@field settings lunacl.Settings
---@field is_scan? boolean
---@field is_exclusive? boolean
---@field is_single_pass? boolean whether it is one row, scanned in a single pass
---@field order integer[] the axes in the order that the kernels visit them, outermost first
---@field row_length integer the length of the innermost range, which a pack must not cross
---@field template lunacl.KernelTemplate
---@field item string the dtype of an accumulator
---@field item_size integer the bytes in an accumulator
---@field result string the dtype of a reduction's result
---@field shape integer[] the shape of a reduction's result

--- How a job is shared among work-groups.
---@class lunacl.Partition
---@field chunk_size integer
---@field batch integer the whole rows that one work-item takes
---@field groups integer

--- Chooses the kernels that reduce or scan some axes, and the order of axes that suits them.
---@param call {queue: lunacl.Queue, shape: integer[]}
---@param axes table<integer, true> the axes to reduce or scan
---@param item_size integer
---@return table job a lunacl.Job, to which the caller must add the template and the dtypes
function reduce_scan.job(call, axes, item_size)
  local across, along, length = shapes.split(call.shape, axes)
  local kept, is_innermost = shapes.reduced(call.shape, axes), true
  for axis, extent in ipairs(call.shape) do
    if extent > 1 then is_innermost = axes[axis] end
  end
  local rows, columns = shapes.size(kept), tuning.settings(call.queue, "columns")
  local by_columns = length > 1 and rows >= columns.min_rows and (not is_innermost or length <= columns.short_row)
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
    settings = tuning.settings(call.queue, by_columns and "columns" or "reduce", length),
  }
end

--- Switches a scan to the single-pass kernel, if it is one long row and the device has that kernel.
--- The kernel may read its input twice, so the scan must not be in place.
---@param call lunacl.Call
---@param job lunacl.Job
---@param item lunacl.TypeFacts
function reduce_scan.try_single_pass(call, job, item)
  local settings = (item.is_integer or item.name == "bool" or item.is_float)
    and tuning.settings(call.queue, "single_pass", job.length)
  if settings and job.rows == 1 and job.length >= settings.min_length then
    job.settings, job.is_single_pass = settings, true
  end
end

--- Returns a job for any other kernel that is built on kernels/scan/look_back.cl.
---@param length integer
---@param item_size integer
---@param settings lunacl.Settings
---@param template lunacl.KernelTemplate
---@return table job
function reduce_scan.single_pass_job(length, item_size, settings, template)
  return {
    rows = 1,
    length = length,
    item_size = item_size,
    settings = settings,
    template = template,
    is_single_pass = true,
  }
end

--- Returns the name of the file that has a job's kernels, in kernels/reduce/ or kernels/scan/.
---@param settings lunacl.Settings
---@return string
function reduce_scan.file(settings)
  local is_for_columns = settings.min_rows ~= nil
  return is_for_columns and "columns.cl" or settings.variant .. ".cl"
end

--- Returns the number of elements that a work-group takes at a time on a GPU.
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@return integer
function reduce_scan.tile(signature, settings)
  return settings.group * (settings.packs or 1) * signature.pack
end

--- Returns the `local_bytes` of a template whose accumulators have so many bytes.
---@param item_size integer
---@return fun(settings: lunacl.Settings): integer
function reduce_scan.local_bytes(item_size)
  return function(settings)
    return warps.shared_bytes(settings, item_size, settings.packs)
  end
end

--- A work-item takes one chunk of a strip of rows. Chunks shrink until there are enough to fill the device.
---@param rows integer
---@param length integer
---@param compiled lunacl.CompiledKernels
---@return lunacl.Partition
local function partition_columns(rows, length, compiled)
  local settings = compiled.settings
  local strips = ceil_div(rows, settings.strip or compiled.signature.pack)
  local work_items = settings.compute_units * (settings.strip and 1 or settings.warps_per_unit * settings.warp)
  local chunk_size = math.max(math.min(settings.chunk_size, length * strips // work_items), MIN_COLUMN_CHUNK)
  local tasks = strips * ceil_div(length, chunk_size)
  return { chunk_size = chunk_size, batch = 1, groups = ceil_div(tasks, settings.group) }
end

--- A work-item takes one chunk, or as many short rows as would fill one.
---@param rows integer
---@param length integer
---@param compiled lunacl.CompiledKernels
---@return lunacl.Partition
local function partition_serial(rows, length, compiled)
  local chunk_size = compiled.settings.chunk_size
  local batch = math.max(chunk_size // length, 1)
  return { chunk_size = chunk_size, batch = batch, groups = ceil_div(rows * ceil_div(length, chunk_size), batch) }
end

--- A warp takes one chunk of whole tiles. Chunks shrink until there are enough to fill the device.
---@param rows integer
---@param length integer
---@param compiled lunacl.CompiledKernels
---@return lunacl.Partition
local function partition_warps(rows, length, compiled)
  local settings = compiled.settings
  local tile = settings.warp * settings.packs * compiled.signature.pack
  local wanted = math.min(settings.chunk_size, rows * length // (settings.compute_units * settings.warps_per_unit))
  local chunk_size = tile * math.max(wanted // tile, MIN_TILES_PER_CHUNK)
  local chunks = rows * ceil_div(length, chunk_size)
  return { chunk_size = chunk_size, batch = 1, groups = ceil_div(chunks * settings.warp, settings.group) }
end

---@param job lunacl.Job
---@param compiled lunacl.CompiledKernels
---@return lunacl.Partition
local function partition_job(job, compiled)
  -- An empty row still needs a chunk, to write its neutral result.
  local length = math.max(job.length, 1)
  if job.by_columns then return partition_columns(job.rows, length, compiled) end
  if compiled.settings.variant == "serial" then return partition_serial(job.rows, length, compiled) end
  if job.is_single_pass then
    return { chunk_size = compiled.tile, batch = 1, groups = ceil_div(length, compiled.tile) }
  end
  return partition_warps(job.rows, length, compiled)
end

--- Returns the size of the memory for the partials, which is never 0.
---@param job lunacl.Job
---@param chunks integer
---@return integer bytes
local function partials_size(job, chunks)
  -- A single pass keeps its statuses there: two entries a tile, with 8 bytes for each 4 of an accumulator.
  if job.is_single_pass then return chunks * 16 * ceil_div(job.item_size, 4) end
  return chunks > 1 and job.rows * chunks * job.item_size or 1
end

--- Returns a job's launches in order. A reduction reduces each chunk and then combines the partials.
--- A scan does the same to find each chunk's prefix, and then scans the chunks.
---@param job lunacl.Job
---@param compiled lunacl.CompiledKernels
---@param partition lunacl.Partition
---@param arguments table the arguments that all the kernels share
---@return lunacl.Launch[]
local function launches_of(job, compiled, partition, arguments)
  local launches, group, chunks = {}, compiled.settings.group, arguments.chunks
  ---@param kernel lunacl.GeneratedKernel
  ---@param groups integer
  ---@param batch integer
  local function add(kernel, groups, batch)
    table.insert(
      launches,
      { kernel = kernel, groups = groups, arguments = options.merge(arguments, { batch = batch }) }
    )
  end

  if job.is_single_pass then
    add(compiled.clear_statuses, ceil_div(chunks, group), 1)
    add(compiled.single_pass, partition.groups, 1)
    return launches
  end
  if chunks > 1 or not job.is_scan then add(compiled.reduce, partition.groups, partition.batch) end
  if group > 1 and chunks > math.max(FEW_PARTIALS, job.rows // FEW_PARTIALS) then
    add(compiled.combine_partials_by_group, job.rows, 1)
  elseif chunks > 1 then
    local batch = compiled.settings.variant == "serial" and ceil_div(PARTIALS_PER_CPU_TASK, chunks) or 1
    add(compiled.combine_partials, ceil_div(job.rows, batch * group), batch)
  end
  if job.is_scan then add(compiled.scan, partition.groups, partition.batch) end
  return launches
end

--- Launches a job's kernels.
---@param call table a lunacl.Call, or any other request that `core.plan` takes
---@param job lunacl.Job
---@param results? lunacl.Array receives the aggregate of each row; optional for a scan
function reduce_scan.run(call, job, results)
  if job.rows == 0 then return end
  call.order, call.row_length = job.order, job.row_length
  local plan <close>, signature = core.plan(call)
  kernel_cache.launch(call.queue, job.template, signature, job.settings, function(compiled)
    local partition = partition_job(job, compiled)
    local chunks = math.max(ceil_div(job.length, partition.chunk_size), 1)
    local partials <close> = core.empty(call.queue, partials_size(job, chunks), "uint8")
    local launches = launches_of(job, compiled, partition, {
      rows = job.rows,
      length = job.length,
      chunk_size = partition.chunk_size,
      chunks = chunks,
      partials = partials,
      results = results or partials, -- The parameter needs a buffer even if it is not used.
      is_exclusive = job.is_exclusive and 1 or 0,
      has_total = results and 1 or 0,
    })
    return replay.run(call, plan, signature, launches, results)
  end)
end

return reduce_scan
