--- Schedules a graph for the core: fuses its nodes into kernels, writes and builds those, and gives the
--- steps that launch them. The core calls this only when its launch cache has no schedule that fits.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local explain = require "lunacl.schedule.explain"
local fused = require "lunacl.codegen.fused"
local fusion = require "lunacl.schedule.fusion"
local graphs = require "lunacl.schedule.graph"
local kernel_cache = require "lunacl.launch.kernel_cache"
local loader = require "lunacl.codegen.loader"
local options = require "lunacl.base.options"
local symbols = require "lunacl.schedule.symbols"
local tuning = require "lunacl.launch.tuning"

local steps = {}

--- The core keeps so many characters of a command's name.
local LONGEST_LABEL = 63

---@param queue lunacl.Queue
---@param limit? integer the largest work-group size to try
---@param local_bytes? fun(settings: lunacl.Settings): integer
---@return lunacl.Settings
local function settings_for(queue, limit, local_bytes)
  local settings = tuning.settings(queue, "fused")
  return kernel_cache.fit_group(queue.device, settings, limit or settings.group, local_bytes)
end

--- Profiles call a kernel after its first reduction, or else list its operations as `cl.explain` does.
---@param kernel lunacl.FusedKernel
---@param graph lunacl.Graph
---@return string
local function label_of(kernel, graph)
  local nodes = explain.computed(kernel, graph)
  for _, node in ipairs(nodes) do
    if node.label then return node.label end
  end
  local label = ("expression: " .. explain.work(kernel, nodes):gsub(" %((%d+) times%)", " x%1")):gsub(": $", "")
  return #label > LONGEST_LABEL and label:sub(1, LONGEST_LABEL - 3) .. "..." or label
end

--- Writes and builds a kernel. If it turns out to need a smaller work-group, this does so again.
---@param queue lunacl.Queue
---@param kernel lunacl.FusedKernel
---@param graph lunacl.Graph
---@param settings lunacl.Settings
---@return lunacl.GeneratedCode
local function build(queue, kernel, graph, settings)
  local code = fused.generate(kernel, graph.tape, settings)
  local fitted = settings_for(queue, math.min(code.best_group or settings.group, settings.group), function()
    return code.shared_bytes
  end)
  if fitted.group < settings.group then return build(queue, kernel, graph, fitted) end
  local built, largest = kernel_cache.fused(queue, label_of(kernel, graph), code, settings)
  if largest < settings.group then return build(queue, kernel, graph, settings_for(queue, largest)) end
  code.step.kernel = built
  return code
end

--- Gives each step its buffers. A node is allocated by the step that writes it, and a temporary is
--- released by the last that uses it.
---@param codes lunacl.GeneratedCode[]
---@param tape lunacl.Tape
---@return integer temporary_count
local function assign_buffers(codes, tape)
  local temporaries, last_uses = {}, {}
  for _, code in ipairs(codes) do
    code.step.buffers = {}
    for id, buffer in ipairs(code.buffers) do
      local node, argument = buffer.node, { is_written = buffer.is_written }
      local exists = node.kind == "leaf" or node.kind == "output" or node.kind == "whole_output"
      if buffer.is_written and not exists then
        argument.bytes = symbols.number(tape, node.size * dtypes.facts(node.dtype).size)
      end
      if exists or node.is_result then
        argument.entry = node.entry
      else
        temporaries[node] = temporaries[node] or #last_uses + 1
        argument.temporary, last_uses[temporaries[node]] = temporaries[node], argument
        -- A plan's step may be launched many times, so it releases nothing.
        if not code.step.kernel then last_uses[temporaries[node]] = {} end
      end
      code.step.buffers[id] = argument
    end
  end
  for _, argument in ipairs(last_uses) do
    argument.is_last_use = true
  end
  return #last_uses
end

--- This is the hook `schedule`; src/graph/schedule.c reads its result.
---@param queue lunacl.Queue
---@param description table
---@param refused? lunacl.GeneratedKernel one whose work-group size the device refused
---@return table
function steps.schedule(queue, description, refused)
  local settings = settings_for(queue, refused and core.attachments(refused).group // 2)
  local graph, codes, schedule = graphs.read(description), {}, { steps = {} }
  for number, kernel in ipairs(fusion.kernels(graph, settings)) do
    if kernel.plan then
      codes[number], schedule.signature = loader.generate(kernel, graph, settings)
    else
      codes[number] = build(queue, kernel, graph, settings)
    end
    schedule.steps[number] = codes[number].step
  end
  schedule.temporary_count = assign_buffers(codes, graph.tape)
  schedule.instructions = graph.tape.instructions
  return schedule
end

--- Describes the kernels that `cl.eval` would launch for these arrays, and runs nothing.
---@param ... any
---@return string
function steps.explain(...)
  local queues, arrays, texts = {}, {}, {}
  local values = table.pack(core.with_listed_arrays(...))
  for index = 1, values.n do
    local value = values[index]
    for _, array in
      ipairs(core.kind(value) == "sharded" and core.attachments(value) or { options.is_arrays(value) and value or nil })
    do
      local place = 1
      while queues[place] and queues[place] ~= array.queue do
        place = place + 1
      end
      queues[place], arrays[place] = array.queue, arrays[place] or {}
      table.insert(arrays[place], array)
    end
  end
  for place, queue in ipairs(queues) do
    local graph = graphs.read(core.description(table.unpack(arrays[place])))
    local own = explain.kernels(graph, fusion.kernels(graph, settings_for(queue)), #texts)
    table.move(own, 1, #own, #texts + 1, texts)
  end
  return #texts > 0 and table.concat(texts, "\n") or "no kernels: nothing is pending"
end

return steps
