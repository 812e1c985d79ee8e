-- Four kernels whose work-items cooperate, each in Lua and as the same algorithm in OpenCL C.

local cl = require "lunacl"

local TILE, GROUP, BINS = 16, 256, 256

local function matmul(a, b, c)
  local x, y, column, row = cl.local_id(1), cl.local_id(2), cl.id(1), cl.id(2)
  local left, right = cl.local_array(TILE * TILE, "float32"), cl.local_array(TILE * TILE, "float32")
  local sum = 0.0
  for start = 0, #b - 1, TILE do
    left[(y - 1) * TILE + x], right[(y - 1) * TILE + x] = a[row][start + x], b[start + y][column]
    cl.barrier()
    for k = 1, TILE do
      sum = cl.fma(left[(y - 1) * TILE + k], right[(k - 1) * TILE + x], sum)
    end
    cl.barrier()
  end
  c[row][column] = sum
end

local function reduction(values, sums)
  local me, partial, sum = cl.local_id(), cl.local_array(GROUP, "float32"), 0.0
  for i = cl.id(), #values, cl.global_size() do
    sum = sum + values[i]
  end
  partial[me] = sum
  local half = GROUP // 2
  while half > 0 do
    cl.barrier()
    if me <= half then partial[me] = partial[me] + partial[me + half] end
    half = half // 2
  end
  if me == 1 then sums[cl.group_id()] = partial[1] end
end

local function histogram(values, counts)
  local own = cl.local_array(BINS, "int32")
  for i = cl.id(), #values, cl.global_size() do
    cl.atomic_add(own, values[i] + 1, 1)
  end
  cl.barrier()
  for bin = cl.local_id(), BINS, GROUP do
    cl.atomic_add(counts, bin, own[bin])
  end
end

local function nbody(bodies, pulls)
  local i, me, tile = cl.id(), cl.local_id(), cl.local_array(GROUP, "float4")
  local x, y, z, ax, ay, az = bodies[i].x, bodies[i].y, bodies[i].z, 0.0, 0.0, 0.0
  for start = 0, #bodies - 1, GROUP do
    local from, to = bodies[start + me], tile[me]
    to.x, to.y, to.z, to.w = from.x, from.y, from.z, from.w
    cl.barrier()
    for k = 1, GROUP do
      local other = tile[k]
      local dx, dy, dz = other.x - x, other.y - y, other.z - z
      local inverse = cl.rsqrt(cl.fma(dx, dx, cl.fma(dy, dy, cl.fma(dz, dz, 0.01))))
      local pull = other.w * inverse * inverse * inverse
      ax, ay, az = cl.fma(dx, pull, ax), cl.fma(dy, pull, ay), cl.fma(dz, pull, az)
    end
    cl.barrier()
  end
  pulls[i].x, pulls[i].y, pulls[i].z = ax, ay, az
end

local SOURCE = [[
  kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
    local float left[TILE][TILE], right[TILE][TILE];
    const int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
      left[y][x] = a[row * n + start + x];
      right[y][x] = b[(start + y) * n + column];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
  }

  kernel void reduction(global const float *values, global float *sums, int n) {
    local float partial[GROUP];
    const int me = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += values[i];
    partial[me] = sum;
    for (int rest = GROUP / 2; rest > 0; rest /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (me < rest) partial[me] += partial[me + rest];
    }
    if (me == 0) sums[get_group_id(0)] = partial[0];
  }

  kernel void histogram(global const uchar *values, global int *counts, int n) {
    local int own[BINS];
    for (int bin = get_local_id(0); bin < BINS; bin += GROUP) own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_add(own + values[i], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = get_local_id(0); bin < BINS; bin += GROUP) atomic_add(counts + bin, own[bin]);
  }

  kernel void nbody(global const float4 *bodies, global float4 *pulls, int n) {
    local float4 tile[GROUP];
    const float3 own = bodies[get_global_id(0)].xyz;
    float3 sum = 0;
    for (int start = 0; start < n; start += GROUP) {
      tile[get_local_id(0)] = bodies[start + get_local_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int k = 0; k < GROUP; k++) {
        const float3 d = tile[k].xyz - own;
        const float inverse = rsqrt(d.x * d.x + (d.y * d.y + (d.z * d.z + 0.01f)));
        sum += d * (tile[k].w * inverse * inverse * inverse);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    pulls[get_global_id(0)].xyz = sum;
  }]]

-- Each case's kernels take the inputs and then an output. Those in OpenCL C also take the first input's length.
return function(is_cpu)
  local by_hand = cl.program(SOURCE, { defines = { TILE = TILE, GROUP = GROUP, BINS = BINS } })
  local side, size, count, groups = 4096, 1 << 26, 1 << 16, 2048
  if is_cpu then
    side, size, count, groups = 512, 1 << 22, 1 << 12, 128
  end
  local function case(title, fn, name, range, output, ...)
    return {
      title = title,
      own = cl.kernel(fn),
      hand = by_hand[name],
      range = range,
      output = output,
      inputs = { cl.eval(...) },
    }
  end
  local square, strided = { side, side }, { groups * GROUP, group = GROUP }
  return {
    case(
      "Tiled product",
      matmul,
      "matmul",
      { side, side, group = { TILE, TILE } },
      cl.zeros(square),
      cl.random.uniform(square),
      cl.random.uniform(square)
    ),
    case("Group reduction", reduction, "reduction", strided, cl.zeros(groups), cl.random.uniform(size)),
    case(
      "Local histogram",
      histogram,
      "histogram",
      strided,
      cl.zeros(BINS, "int32"),
      cl.random.integers(size, 0, BINS - 1, "uint8")
    ),
    case(
      "Tiled n-body",
      nbody,
      "nbody",
      { count, group = GROUP },
      cl.zeros(count, "float4"),
      cl.random.uniform(count, { dtype = "float4" })
    ),
  }
end
