-- The scheduler and the code generator are pure functions, so these specs describe graphs by hand.

local fused = require "lunacl.codegen.fused"
local fusion = require "lunacl.schedule.fusion"
local graphs = require "lunacl.schedule.graph"
local symbols = require "lunacl.schedule.symbols"

local CPU = { variant = "serial", group = 1, compute_units = 4, items_per_unit = 512, min_rows = 16, block = 16 }
CPU.chunk_size, CPU.column_chunk_size, CPU.task_size, CPU.max_parameter_size = 65536, 2048, 1 << 19, 1024
local GPU = { variant = "packed", group = 256, compute_units = 100, items_per_unit = 2048, min_rows = 32 }
GPU.most_steps, GPU.unrolled_steps = 8, 4
GPU.chunk_size, GPU.column_chunk_size, GPU.max_parameter_size = 16384, 256, 1024

-- Writes a description as src/graph/description.c does. Each method returns the number of its entry.
local Builder = {}
Builder.__index = Builder

local function builder() return setmetatable({ entries = {}, integers = {}, shapes = {} }, Builder) end

function Builder:numbers(values)
  local numbers = {}
  for place, value in ipairs(values) do
    table.insert(self.integers, value)
    numbers[place] = #self.integers
  end
  return numbers
end

function Builder:add(entry, shape, operands)
  entry.dtype, entry.is_unit, entry.operands, entry.operand_dtypes = "float32", {}, operands or {}, {}
  for axis, extent in ipairs(shape) do
    entry.is_unit[axis] = extent == 1
  end
  for place in ipairs(entry.operands) do
    entry.operand_dtypes[place] = "float32"
  end
  table.insert(self.entries, entry)
  self.shapes[#self.entries] = shape
  return #self.entries
end

function Builder:leaf(shape)
  local strides, stride = {}, 4
  for axis = #shape, 1, -1 do
    strides[axis], stride = stride, stride * shape[axis]
  end
  local entry = { kind = "leaf", extents = self:numbers(shape), strides = self:numbers(strides) }
  entry.offset = self:numbers({ 0 })[1]
  return self:add(entry, shape)
end

-- The operands must have the same number of axes.
function Builder:apply(name, ...)
  local shape = {}
  for _, operand in ipairs { ... } do
    for axis, extent in ipairs(self.shapes[operand]) do
      shape[axis] = math.max(shape[axis] or 1, extent)
    end
  end
  return self:add({ kind = "operation", name = name, is_costly = name == "exp" }, shape, { ... })
end

function Builder:reduce(name, operand, ...)
  local shape, is_reduced, length = { table.unpack(self.shapes[operand]) }, {}, 1
  for _, axis in ipairs { ... } do
    length, shape[axis], is_reduced[axis] = length * shape[axis], 1, true
  end
  local entry = { kind = "reduction", name = name, label = name, is_reduced = is_reduced, is_result = length > 16 }
  return self:add(entry, shape, { operand })
end

function Builder:roll(operand, count, axis)
  local shape, axes, steps, starts = self.shapes[operand], {}, {}, {}
  for each in ipairs(shape) do
    axes[each], steps[each], starts[each] = each, 1, each == axis and -count or 0
  end
  local entry = { kind = "pad", border = "wrap", source_axes = axes, extents = self:numbers(shape) }
  entry.steps, entry.starts = self:numbers(steps), self:numbers(starts)
  return self:add(entry, shape, { operand })
end

function Builder:schedule(settings, ...)
  for _, result in ipairs { ... } do
    self.entries[result].is_result = true
  end
  local graph = graphs.read(self)
  return fusion.kernels(graph, settings), graph
end

local function largest_store(kernels)
  local largest = 0
  for _, kernel in ipairs(kernels) do
    for _, store in ipairs(kernel.stores) do
      largest = math.max(largest, symbols.value(store.node.size))
    end
  end
  return largest
end

local function softmax(shape, axis)
  local b = builder()
  local x = b:leaf(shape)
  local e = b:apply("exp", b:apply("sub", x, b:reduce("maximum", x, axis)))
  return b, b:apply("div", e, b:reduce("add", e, axis))
end

for name, settings in pairs { CPU = CPU, GPU = GPU } do
  describe("the scheduler, for a " .. name, function()
    it("reduces a row and uses it again in one kernel", function()
      for _, shape in ipairs { { 5000, 1024 }, { 3, 100 }, { 100000, 10 }, { 64, 8192 } } do
        local b, result = softmax(shape, 2)
        assert.equal(1, #b:schedule(settings, result))
      end
    end)

    it("gives reductions over the same axes one pass, and stores no expansion", function()
      local b, sums = builder(), {}
      local d = b:apply("sub", b:leaf { 1, 4096 }, b:leaf { 4096, 1 })
      local w = b:apply("exp", b:apply("mul", d, d))
      for k = 1, 3 do
        sums[k] = b:reduce("add", b:apply("mul", w, b:leaf { 1, 4096 }), 2)
      end
      local kernels = b:schedule(settings, table.unpack(sums))
      assert.same({ 1, 4096 }, { #kernels, largest_store(kernels) })
    end)

    it("makes a short reduction a loop in its consumer", function()
      local b = builder()
      local d = b:apply("sub", b:leaf { 50000, 1, 8 }, b:leaf { 1, 32, 8 })
      local kernels = b:schedule(settings, b:reduce("minimum", b:reduce("add", b:apply("mul", d, d), 3), 2))
      assert.same({ 1, 50000 }, { #kernels, largest_store(kernels) })
    end)

    it("splits a long row, and stores results beside the partial sums", function()
      local b = builder()
      local y = b:apply("exp", b:leaf { 1 << 24 })
      local kernels = b:schedule(settings, y, b:reduce("add", y, 1))
      assert.same({ 2, 2 }, { #kernels, #kernels[1].stores })
    end)

    it("stores what a broadcast or a stencil would compute many times", function()
      local b = builder()
      assert.equal(2, #b:schedule(settings, b:apply("mul", b:leaf { 500, 500 }, b:apply("exp", b:leaf { 1, 500 }))))
      b = builder()
      local u = b:leaf { 500, 500 }
      for _ = 1, 6 do
        u = b:apply("add", b:apply("add", b:roll(u, 1, 1), b:roll(u, -1, 1)), b:roll(u, 1, 2))
      end
      assert.equal(6, #b:schedule(settings, u))
    end)

    it("keeps each kernel's operations and buffers bounded", function()
      local b = builder()
      local total = b:leaf { 1000 }
      for _ = 1, 300 do
        total = b:apply("exp", b:apply("add", total, b:leaf { 1000 }))
      end
      local kernels, graph = b:schedule(settings, total)
      assert.is_true(#kernels <= 9)
      for _, kernel in ipairs(kernels) do
        assert.is_true(#fused.generate(kernel, graph.tape, settings).buffers <= 42)
      end
    end)

    it("takes steps in proportion to the graph", function()
      local function steps_for(count)
        local b, results, steps = builder(), {}, 0
        for k = 1, count do
          local x = b:leaf { 300, 20 + k }
          results[k] = b:apply("sub", x, b:reduce("add", b:apply("exp", x), 2))
        end
        debug.sethook(function() steps = steps + 1 end, "", 100)
        b:schedule(settings, table.unpack(results))
        debug.sethook()
        return steps
      end
      assert.is_true(steps_for(800) < 5 * steps_for(200))
    end)

    it("writes the same kernel for another shape", function()
      local function source_for(shape)
        local b, result = softmax(shape, 2)
        local kernels, graph = b:schedule(settings, result)
        return fused.generate(kernels[1], graph.tape, settings).source
      end
      assert.equal(source_for { 5000, 1024 }, source_for { 777, 1000 })
    end)
  end)
end

describe("symbolic integers", function()
  it("record their arithmetic once, and each comparison with its answer", function()
    local tape = symbols.tape { 7, 2 }
    local a, b = table.unpack(tape.inputs)
    assert.is_true(rawequal(a * b, a * b) and rawequal(a, a * 1 + 0))
    assert.same({ -4, 1, true, false }, { symbols.value(-a // b), symbols.value(a % b), b < a, symbols.equal(a, b) })
    assert.same({ opcode = "unequal", a = 1, b = 2 }, tape.instructions[#tape.instructions])
    assert.same({ opcode = "less", a = 2, b = 1 }, tape.instructions[#tape.instructions - 1])
  end)
end)
