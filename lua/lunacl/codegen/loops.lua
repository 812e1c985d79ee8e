--- Writes the loops that take a work-item through its part of an iteration space.

local writers = require "lunacl.codegen.writer"

local loops = {}

--- Gives each digit a name in OpenCL C, and a name for the loop's own variables to end with.
---@param digits lunacl.Digit[]
---@param suffix string
---@return string[]
local function names_of(digits, suffix)
  local names = {}
  for place in ipairs(digits) do
    names[place] = ("%s_%d"):format(suffix, place)
  end
  return names
end

--- Declares the digits of a flat position.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param digits lunacl.Digit[]
---@param names string[]
---@param position string
local function seek(writer, scope, digits, names, position)
  for place = #digits, 1, -1 do
    scope:line(
      "Index %s = %s;",
      names[place],
      place == #digits and position
        or ("quotient(%s, %s)"):format(names[place + 1], writer.parameters:integer(digits[place + 1].extent))
    )
    if place < #digits then
      scope:line("%s -= %s * %s;", names[place + 1], names[place], writer.parameters:integer(digits[place + 1].extent))
    end
  end
end

--- The OpenCL C for a variable, from the present values of its digits.
---@param digits lunacl.Digit[]
---@param name string what the digits are called
---@param variable lunacl.Term
---@return string
---@return integer count of its digits
---@return integer last the place of the last
function loops.sum_of_digits(digits, name, variable)
  local parts, names, last = {}, names_of(digits, name), 0
  for place, digit in ipairs(digits) do
    if digit.variable == variable then
      parts[#parts + 1], last = names[place] .. (digit.scale == 1 and "" or " * " .. digit.scale), place
    end
  end
  return table.concat(parts, " + "), #parts, last
end

--- Defines the variables whose last digit is among those from `first` to `last`.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param digits lunacl.Digit[]
---@param name string
---@param range {first: integer, last: integer, leave: string} `leave` skips an element that is past the end
local function define_variables(writer, scope, digits, name, range)
  for place = range.first, range.last do
    local variable = digits[place].variable
    local sum, count, last = loops.sum_of_digits(digits, name, variable)
    if last == place then
      scope.mask = scope.mask | variable.covers
      scope:line("const Index %s = %s;", variable.name, sum)
      if count > 1 then
        scope:line("if (%s >= %s) %s;", variable.name, writer.parameters:integer(variable.extent), range.leave)
      end
      if variable == writer.lanes.variable and writer.lanes.has_tail then
        local left = ("%s - %s"):format(writer.parameters:integer(variable.extent), variable.name)
        scope:line("const int count = LESSER(%s, %d);", left, writer.lanes.count)
      end
    end
  end
end

--- Defines the variables at one flat position, as a GPU's work-item does.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param digits lunacl.Digit[]
---@param name string what the digits are called
---@param position string
function loops.at_position(writer, scope, digits, name, position)
  local names = names_of(digits, name)
  seek(writer, scope, digits, names, position)
  define_variables(writer, scope, digits, name, { first = 1, last = #digits, leave = "return" })
end

--- The statements that carry into the earlier digits once a digit has reached its extent.
---@param writer lunacl.Writer
---@param digits lunacl.Digit[]
---@param names string[]
---@param place integer
---@return string
local function carry(writer, digits, names, place)
  if place == 1 then return "" end
  return ("if (%s == %s) { %s = 0; %s++; %s}"):format(
    names[place],
    writer.parameters:integer(digits[place].extent),
    names[place],
    names[place - 1],
    carry(writer, digits, names, place - 1)
  )
end

--- Writes a CPU's loop over a range of flat positions. It goes in runs along the last digit, so it
--- divides only once. `write_body` gets the scope of a run, and that of an element within it. It may
--- return a function, which writes what follows the run's elements.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param digits lunacl.Digit[] at least one
---@param range {name: string, first: string, last: string, longest_run: integer?} `last` is past the end
---@param write_body fun(run: lunacl.Scope, element: lunacl.Scope): fun()?
function loops.in_runs(writer, scope, digits, range, write_body)
  local name, names, count = range.name, names_of(digits, range.name), #digits
  local run, moving = writers.scope(0, scope), names[#digits]
  local length = ("%s - %s"):format(range.last, name)
  if count > 1 then
    length = ("LESSER(%s, %s - %s)"):format(length, writer.parameters:integer(digits[count].extent), moving)
  end
  if range.longest_run then length = ("LESSER(%s, %d)"):format(length, range.longest_run) end
  run:line("const Index %s_length = %s, %s_end = %s + %s_length;", name, length, name, moving, name)
  define_variables(writer, run, digits, name, { first = 1, last = count - 1, leave = "" })
  local element = writers.scope(0, run)
  define_variables(writer, element, digits, name, { first = count, last = count, leave = "continue" })
  local finish_run = write_body(run, element)
  element:close(("FOR_ROLLED (; %s < %s_end; %s++)"):format(moving, name, moving))
  if finish_run then finish_run() end
  run:line("%s += %s_length; %s", name, name, carry(writer, digits, names, count))
  seek(writer, scope, digits, names, range.first)
  run:close(("for (Index %s = %s; %s < %s;)"):format(name, range.first, name, range.last))
end

return loops
