--- Writes a kernel with barriers so that the driver sees none. See QUIRK_MISCOMPILES_BARRIERS.
---
--- One work-item of the driver's then runs a whole group, in a loop. As in the interpreter, each of our work-items
--- runs up to a barrier, saves its variables and returns. In the loop's next turn it resumes there. The barriers
--- are numbered from 1, and `*environment->stop` is the one to resume at or that was reached, or else 0.

local kinds = require "lunacl.compiler.kinds"
local options = require "lunacl.base.options"

local resuming = {}

--- With up to so many barriers, each turn has a loop of its own, from which the compiler drops all other code.
local MOST_SEPARATE_TURNS = 8

--- An integer whose formula has more characters than this is saved instead.
local LONGEST_FORMULA = 1000

---@param typed lunacl.TypedStatement
---@return integer
local function result_count(typed)
  return typed.callee and #typed.callee.results or typed.expressions and #typed.expressions or typed.to and 1 or 0
end

--- Gives, for each statement that may stop, the registers that it leaves alone and that are read later.
---@param instance lunacl.Instance
---@return table<lunacl.TypedStatement, table<integer, true>>
function resuming.live_registers(instance)
  local at_start, across = {}, {}
  repeat
    local has_changed = false
    for place = #instance.labels, 1, -1 do
      local label, live = instance.labels[place], {}
      local block = instance.typed_blocks[label]
      for _, edge in ipairs(block[#block].edges or {}) do
        live = options.merge(live, at_start[edge.label] or {})
      end
      for index = #block, 1, -1 do
        local typed = block[index]
        for offset = 0, result_count(typed) - 1 do
          live[typed.to + offset] = nil
        end
        across[typed] = typed.registers and options.merge(live)
        for _, operand in ipairs(typed.operands) do
          if type(operand) == "number" then live[operand] = true end
        end
      end
      for register in pairs(live) do
        has_changed = has_changed or not (at_start[label] and at_start[label][register])
      end
      at_start[label] = live
    end
  until not has_changed
  return across
end

--- Gives a statement's result as C that reads no register, if it is an integer that can be written so.
---@param writer lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
---@param formulas table<integer, string> by register
---@return string?
local function formula_of(writer, typed, formulas)
  if typed.op == "capture" then return writer.captured_integer(typed.capture) end
  local expression = typed.op == "copy" and { kind = typed.kinds[1], number = "$i1" }
    or typed.op == "compute" and #typed.expressions == 1 and typed.expressions[1]
  if not expression or expression.kind ~= kinds.INTEGER or not expression.number then return nil end
  local operands = {}
  for index, operand in ipairs(typed.operands) do
    local is_integer = typed.kinds[index] == kinds.INTEGER
    operands["i" .. index] = is_integer
      and (formulas[operand] or type(operand) == "table" and writer:literal(operand.value))
  end
  local text = expression.number:gsub("%$(%a%d+)", operands)
  if text:find "%$" or #text > LONGEST_FORMULA then return nil end
  return typed.op == "copy" and text or ("((Integer)(%s))"):format(text)
end

--- Gives, for each statement that may stop, the integers that depend only on constants and on the work-item's place.
--- Those are worked out again and not saved, so the driver still knows their range, and can drop the checks of indices.
---@param writer lunacl.FunctionWriter
---@return table<lunacl.TypedStatement, table<integer, string>>
function resuming.formulas(writer)
  local instance = writer.instance
  local at_start, before = { [instance.labels[1]] = {} }, {}
  repeat
    local has_changed = false
    -- Each block is listed after one that leads to it, so its start is known by then.
    for _, label in ipairs(instance.labels) do
      local formulas = options.merge(at_start[label])
      for _, typed in ipairs(instance.typed_blocks[label]) do
        before[typed] = typed.registers and options.merge(formulas)
        local formula = formula_of(writer, typed, formulas)
        for offset = 0, result_count(typed) - 1 do
          formulas[typed.to + offset] = formula
        end
        for _, edge in ipairs(typed.edges or {}) do
          at_start[edge.label] = at_start[edge.label] or options.merge(formulas)
          for register, own in pairs(at_start[edge.label]) do
            if own ~= formulas[register] then
              at_start[edge.label][register], has_changed = nil, true
            end
          end
        end
      end
    end
  until not has_changed
  return before
end

--- Gives the C that saves the variables which are live across a statement, and the C that restores them.
---@param writer lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
---@return string save
---@return string restore
local function transfers(writer, typed)
  local saves, restores, formulas = {}, {}, writer.formulas[typed]
  for _, register in ipairs(options.sorted_keys(writer.live[typed])) do
    local kind = typed.registers[register]
    local names, formula = writer:variables_of(register, kind), kind == kinds.INTEGER and formulas[register]
    if formula then table.insert(restores, ("%s = %s;"):format(names[1], formula)) end
    for _, name in ipairs(formula and {} or names) do
      local field = ("f%d_%s"):format(writer.instance.id, name)
      writer.output.saved[field] = writer.variables[name]
      table.insert(saves, ("environment->saved->%s[environment->item] = %s;"):format(field, name))
      table.insert(restores, ("%s = environment->saved->%s[environment->item];"):format(name, field))
    end
  end
  return table.concat(saves, " "), table.concat(restores, " ")
end

local RESUME = "  if (*environment->stop >= %d && *environment->stop <= %d) { %s goto resume%d; }\n"

---@param writer lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function resuming.barrier(writer, typed)
  local stop, save, restore = writer.output.stops + 1, transfers(writer, typed)
  writer.output.stops = stop
  table.insert(writer.resumptions, RESUME:format(stop, stop, restore, stop))
  writer:line("%s *environment->stop = %d; return;\nresume%d: *environment->stop = 0;", save, stop, stop)
end

--- Writes a call to a function that has barriers. To resume, it is called again.
---@param writer lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
---@param call string
---@param first integer the number of its first barrier
function resuming.call(writer, typed, call, first)
  local save, restore = transfers(writer, typed)
  table.insert(writer.resumptions, RESUME:format(first, writer.output.stops, restore, first))
  writer:line("resume%d: %s; if (*environment->stop) { %s return; }", first, call, save)
end

--- Declares the struct that holds the saved variables of a whole group.
---@param output lunacl.Emitted
---@return string
function resuming.declaration(output)
  local fields = {}
  for index, name in ipairs(options.sorted_keys(output.saved)) do
    fields[index] = ("%s %s[GROUP_ITEMS];"):format(output.saved[name], name)
  end
  return ("typedef struct { char nothing; %s } Saved;\n"):format(table.concat(fields, " "))
end

--- Gives a kernel's body, which runs some statements for each work-item in each turn.
---@param statements string
---@param stops integer how many barriers there are
---@return string
function resuming.turns(statements, stops)
  local turns = {}
  for turn = 0, stops <= MOST_SEPARATE_TURNS and stops or 0 do
    local first = stops <= MOST_SEPARATE_TURNS and turn or "turn"
    turns[turn + 1] = ("if (turn == %s) FOR_ITEMS_OF_GROUP { stop = %s; %s }\n"):format(first, first, statements)
  end
  return ("Saved saved; int stop = 0;\ndo {\nconst int turn = stop;\n%s} while (stop);"):format(table.concat(turns))
end

--- Gives the range that the driver gets, which has a work-item for each group.
---@param range any
---@param sizes lunacl.Range
---@return table
function resuming.range(range, sizes)
  local own = { offset = sizes.offset, group = {} }
  if type(range) == "table" then
    own.queue, own.wait = range.queue, range.wait
  end
  for axis, size in ipairs(sizes.global) do
    own[axis], own.group[axis] = size // (sizes.group and sizes.group[axis] or 1), 1
  end
  return own
end

return resuming
