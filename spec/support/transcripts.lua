-- Runs examples that are written as a session at Lua's prompt, and compares what they print.

local cl = require "lunacl"

local transcripts = {}

--- Gives the steps of a transcript: each has the `code` that is typed, and the `output` that is shown.
function transcripts.parse(text)
  local steps = {}
  for line in text:gmatch "([^\n]*)\n" do
    local prompt, code = line:match "^(>>?) (.*)"
    if prompt == ">" then
      steps[#steps + 1] = { code = code, output = "" }
    elseif prompt then
      steps[#steps].code = steps[#steps].code .. "\n" .. code
    else
      steps[#steps].output = steps[#steps].output .. line .. "\n"
    end
  end
  return steps
end

--- Gives a function that runs one piece of code after another, as the prompt does, and gives what each prints
--- and whether it worked.
function transcripts.session()
  local printed
  local globals = setmetatable({ cl = cl }, { __index = _G })
  function globals.print(...)
    local texts = table.pack(...)
    for index = 1, texts.n do
      texts[index] = tostring(texts[index])
    end
    if texts.n > 0 then printed = printed .. table.concat(texts, "    ") .. "\n" end
  end
  return function(code)
    printed = ""
    local chunk = load("return " .. code, "=stdin", "t", globals) or assert(load(code, "=stdin", "t", globals))
    local works, problem = pcall(function() globals.print(chunk()) end)
    return printed .. (works and "" or problem .. "\n"), works
  end
end

--- Gives the text with a mark for each float and with even spacing, and the floats.
local function split_floats(text)
  local floats = {}
  -- An exponent loses its sign for now, since a sign also starts the imaginary part of a complex number.
  local rest = text:gsub("(%d)e%-", "%1E"):gsub("(%d)e%+", "%1e"):gsub("[-+]?%d[%d.Ee]*", function(number)
    local float = tonumber((number:gsub("E", "e-")))
    if math.type(float) ~= "float" then return nil end
    floats[#floats + 1] = float
    return "#"
  end)
  return rest:gsub("%s+", " "):gsub("([{,]) ", "%1"), floats
end

--- Floats need agree to only five digits, since devices and versions of Lua differ after those. A line that ends in
--- "..." may go on in any way.
function transcripts.agree(expected, actual)
  local start = expected:match "^([^\n]*)%.%.%.\n$"
  if start then return actual:sub(1, #start) == start end
  local expected_text, expected_floats = split_floats(expected)
  local actual_text, actual_floats = split_floats(actual)
  for index, float in ipairs(expected_floats) do
    local difference = math.abs(float - (actual_floats[index] or math.huge))
    if difference > 1e-5 * (float == 0 and 1 or math.abs(float)) then return false end
  end
  return expected_text == actual_text
end

--- Runs a transcript, and describes the first step whose output differs. It gives nil if none does.
function transcripts.check(text)
  local run = transcripts.session()
  for _, step in ipairs(transcripts.parse(text)) do
    local output, works = run(step.code)
    if not transcripts.agree(step.output, output) or not (works or step.output:find "^stdin:") then
      return ("> %s\nexpected:\n%sgot:\n%s"):format(step.code, step.output, output)
    end
  end
end

return transcripts
