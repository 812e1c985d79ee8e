--- The work with which `lunacl tune` checks and times each primitive, and the values that it tries.

local cl = require "lunacl"
local core = require "lunacl.core"
local operations = require "lunacl.codegen.operations"
local shapes = require "lunacl.base.shapes"

local jobs = {}

--- The columns of each matrix. A job's size is a multiple of this, so that its last tile is incomplete.
jobs.WIDTH = 1000
local WIDTH, INNER = jobs.WIDTH, 64

--- Its formulas are in OpenCL C, and call kernels/tune/answers.cl. In them, `i` counts an array's `count`
--- elements from 0, and `n` is the job's size.
---@class lunacl.TuningJob
---@field name string
---@field primitive string whose settings it depends on
---@field dtype string that of the inputs
---@field inputs string[] the formula of each
---@field shapes? fun(n: integer): integer[][] those of the inputs; by default they have n elements, in rows
---@field work fun(...: lunacl.Array): lunacl.Array
---@field count fun(n: integer): integer the elements of the result
---@field holds string true of each element `r` of a right result

local function all(n)
  return n
end

local function just(count)
  return function()
    return count
  end
end

local function flat(n)
  return { { n } }
end

local tripled = cl.elementwise { inputs = "uint x", outputs = "uint y", body = "y = 3 * x;" }
local total = cl.reduction { inputs = "uint x", type = "uint", combine = "a + b", neutral = "0" }

---@type lunacl.TuningJob[]
jobs.list = {
  {
    name = "sum",
    primitive = "fused",
    dtype = "uint32",
    inputs = { "gap(i)" },
    work = function(x)
      return x:sum { dtype = "uint32", keepdims = true }
    end,
    count = just(1),
    holds = "r == hash(n) - hash(0)",
  },
  {
    name = "sums of rows",
    primitive = "fused",
    dtype = "uint32",
    inputs = { "gap(i)" },
    work = function(x)
      return x - x:sum { axis = 2, dtype = "uint32", keepdims = true }
    end,
    count = all,
    holds = "r == gap(i) - hash(i - i % WIDTH + WIDTH) + hash(i - i % WIDTH)",
  },
  {
    name = "elementwise",
    primitive = "map",
    dtype = "uint32",
    inputs = { "hash(i)" },
    work = tripled,
    count = all,
    holds = "r == 3 * hash(i)",
  },
  {
    name = "reduction",
    primitive = "reduce",
    dtype = "uint32",
    inputs = { "gap(i)" },
    work = function(x)
      return total(x, { keepdims = true })
    end,
    count = just(1),
    holds = "r == hash(n) - hash(0)",
  },
  {
    name = "running sums of rows",
    primitive = "reduce",
    dtype = "uint32",
    inputs = { "gap(i)" },
    work = function(x)
      return x:cumsum { axis = 2, dtype = "uint32" }
    end,
    count = all,
    holds = "r == hash(i + 1) - hash(i - i % WIDTH)",
  },
  {
    name = "reduction of columns",
    primitive = "columns",
    dtype = "uint32",
    inputs = { "hash(i + WIDTH) - hash(i)" },
    work = function(x)
      return total(x, 1)
    end,
    count = just(WIDTH),
    holds = "r == hash(n + i) - hash(i)",
  },
  {
    name = "running sum",
    primitive = "single_pass",
    dtype = "uint32",
    inputs = { "gap(i)" },
    shapes = flat,
    work = function(x)
      return x:cumsum { dtype = "uint32" }
    end,
    count = all,
    holds = "r == hash(i + 1) - hash(0)",
  },
  {
    name = "mask",
    primitive = "compact",
    dtype = "uint32",
    inputs = { "odd_or_even(i)" },
    shapes = flat,
    work = function(x)
      return x[(x & 1):eq(1)]
    end,
    count = function(n)
      return n // 2
    end,
    holds = "r == odd_or_even(2 * i + (~hash(i) & 1))",
  },
  {
    name = "histogram",
    primitive = "histogram",
    dtype = "int32",
    inputs = { "shuffled(i, n) % WIDTH" },
    shapes = flat,
    work = function(x)
      return cl.bincount(x, WIDTH, { origin = 0 })
    end,
    count = just(WIDTH),
    holds = "r == n / WIDTH",
  },
  {
    name = "sort",
    primitive = "sort",
    dtype = "uint32",
    inputs = { "rising_key(shuffled(i, n), n)" },
    shapes = flat,
    work = cl.sort,
    count = all,
    holds = "r == rising_key(i, n)",
  },
  {
    name = "argsort",
    primitive = "sort",
    dtype = "uint32",
    inputs = { "rising_key(shuffled(i, n), n)" },
    shapes = flat,
    work = cl.argsort,
    count = all,
    holds = "r >= 1 && r <= n && shuffled(r - 1, n) == i",
  },
  {
    name = "matmul",
    primitive = "matmul",
    dtype = "float32",
    inputs = { "small(i)", "small(i)" },
    shapes = function(n)
      return { { n // WIDTH // 4, INNER }, { INNER, WIDTH } }
    end,
    work = cl.matmul,
    count = function(n)
      return n // WIDTH // 4 * WIDTH
    end,
    holds = "r == product_at(i)",
  },
  {
    name = "convolve",
    primitive = "image",
    dtype = "float32",
    inputs = { "small(i)" },
    work = function(x)
      return cl.image.convolve(x, { { 1, 1, 1 }, { 1, 1, 1 }, { 1, 1, 1 } })
    end,
    count = all,
    holds = "is_on_border(i, count) || r == box_sum_at(i)",
  },
}

--- The values to try for the settings of launch/tuning.lua. Each gives right results for any input.
---@type table<"cpu"|"gpu", table<string, table<string, integer[]>>>
jobs.candidates = {
  cpu = {
    fused = { groups_per_unit = { 8, 32, 128 }, chunk_size = { 1 << 15, 1 << 16, 1 << 17 } },
    map = { chunk_size = { 1 << 12, 1 << 14, 1 << 16 } },
    reduce = { chunk_size = { 1 << 14, 1 << 16, 1 << 18 } },
    columns = { strip = { 512, 1024, 2048 } },
    histogram = { groups_per_unit = { 1, 2, 4 } },
    sort = { bucket_keys = { 1 << 12, 1 << 13, 1 << 14 }, cached_bytes = { 1 << 17, 1 << 18, 1 << 19 } },
    matmul = { tile_rows = { 128, 256, 512 } },
    image = { strip = { 1024, 2048 } },
  },
  gpu = {
    fused = { group = { 128, 256, 512 }, items_per_unit = { 1024, 2048, 4096 } },
    map = { group = { 128, 256 }, packs = { 1, 2 } },
    reduce = { group = { 64, 128, 256 }, packs = { 2, 4, 8 } },
    columns = { group = { 64, 256 } },
    single_pass = { group = { 128, 256, 512 }, packs = { 4, 8, 16 } },
    compact = { group = { 128, 256, 512 }, item_bytes = { 32, 64, 128 } },
    histogram = { groups_per_unit = { 2, 4, 8 } },
    sort = { item_bytes = { 32, 64, 96, 128 }, prefers_ballot = { 0, 1 } },
    matmul = { group = { 128, 256 } },
    image = { tile_rows = { 8, 16, 32 } },
  },
}

local KERNEL = [[
kernel void each(global %s *array, uint count, uint n, global int *is_wrong) {
  const uint i = get_global_id(0);
  if (i < count) { %s }
}]]

--- Runs a statement for each element of an array, and returns whether it set `is_wrong`.
---@param array lunacl.Array contiguous
---@param n integer
---@param statement string
---@return boolean
local function for_each(array, n, statement)
  local text = ("#define WIDTH %d\n#define INNER %d\n%s\n%s"):format(
    WIDTH,
    INNER,
    core.embedded_file "tune/answers.cl",
    KERNEL:format(operations.ctype(array.dtype), statement)
  )
  local program <close>, is_wrong = cl.program(text), cl.array({ 0 }, "int32")
  program.each(shapes.pieces(array.size, 1024) * 1024, array, array.size, n, is_wrong)
  return is_wrong[1] ~= 0
end

--- Returns the shapes of a job's inputs.
---@param job lunacl.TuningJob
---@param n integer a multiple of `jobs.WIDTH`
---@return integer[][]
function jobs.shapes(job, n)
  return job.shapes and job.shapes(n) or { { n // WIDTH, WIDTH } }
end

--- Makes a job's inputs on the current device.
---@param job lunacl.TuningJob
---@param n integer a multiple of `jobs.WIDTH`
---@return lunacl.Array[]
function jobs.inputs(job, n)
  local inputs, own_shapes = {}, jobs.shapes(job, n)
  for place, formula in ipairs(job.inputs) do
    inputs[place] = cl.empty(own_shapes[place], job.dtype)
    for_each(inputs[place], n, ("array[i] = %s;"):format(formula))
  end
  return inputs
end

--- Does a job, and looks at every element of its result.
---@param job lunacl.TuningJob
---@param n integer
---@param inputs lunacl.Array[]
---@return boolean
function jobs.is_right(job, n, inputs)
  local result <close> = job.work(table.unpack(inputs)):eval()
  local test = ("const %s r = array[i]; if (!(%s)) *is_wrong = 1;"):format(operations.ctype(result.dtype), job.holds)
  return result.size == job.count(n) and not for_each(result, n, test)
end

return jobs
