-- Compares expressions with their equals in NumPy or SciPy, on each dtype and on each kind of input.
-- A case takes one of each in turn, which keeps the kernels few. With CASES=all it takes every dtype.

local assert = require "luassert"
local cl = require "lunacl"
local support = require "support"

local python = support.find_python()

local peers = {
  FLOATS = "float32 float64 float16",
  INEXACT = "float32 complex64 float64 complex128",
  INTEGERS = "int32 uint8 int64 int16 uint32 int8 uint64 uint16",
}
peers.REALS = peers.FLOATS .. " " .. peers.INTEGERS
peers.NUMBERS = peers.REALS .. " complex64 complex128"
peers.ALL = peers.NUMBERS .. " bool"

local FORMS = { "view", "pending", "stored" }
local takes_all = os.getenv "CASES" == "all"

local function draw(dtype, case)
  if dtype == "bool" then return math.random() < (case.density or 0.5) end
  if dtype:find "int" then return math.random(dtype:find "^u" and 0 or -9, case.most or 9) end
  local function part() return math.random() < (case.nans or 0) and 0 / 0 or math.random(-4000, 4000) / 1000 end
  return dtype:find "complex" and { part(), part() } or part()
end

--- Gives an input as it is stored, and the same values in some form. None of this needs a kernel.
local function make_input(shape, dtype, form, case)
  local size = 1
  for _, extent in ipairs(shape) do
    size = size * extent
  end
  local values = support.list(size, function() return draw(dtype, case) end)
  local stored = cl.array(cl.host(dtype, values)):reshape(shape)
  if form == "stored" or size == 0 then return stored, stored:astype(dtype):eval() end
  if form == "pending" then return stored, stored:astype(dtype) end
  local spaced = support.list(2 * size, function(k) return values[size - (k - 1) // 2] end)
  return stored, cl.array(cl.host(dtype, spaced))[{ { 2, -1, 2 } }]:reshape(shape):flip()
end

--- Gives the dtypes and the forms in which a case is run.
local function runs_of(case, turn)
  local dtypes, runs = {}, {}
  for dtype in case.dtypes:gmatch "%S+" do
    if support.has_float64 or dtype ~= "float64" and dtype ~= "complex128" then dtypes[#dtypes + 1] = dtype end
  end
  for place = 1, takes_all and math.max(#dtypes, #FORMS) or 1 do
    runs[place] = { dtype = dtypes[(place + turn) % #dtypes + 1], form = FORMS[(place + turn) % #FORMS + 1] }
  end
  if case.empty then table.insert(runs, { dtype = runs[1].dtype, form = "empty" }) end
  return runs
end

local function save_result(path, result)
  if type(result) == "userdata" then return assert(cl.save(path, result)) end
  local wide = support.has_float64 and "64" or "32"
  local dtype = math.type(result) == "float" and "float" .. wide or type(result) == "table" and "complex" .. 2 * wide
  assert(cl.save(path, cl.array(cl.host(dtype or math.type(result) and "int64" or "bool", { result })):reshape {}))
end

--- A case is {Lua, Python}, with the shapes `a` and `b` of its inputs. It may have `dtypes`, a `tolerance` in
--- rounding errors, the share of `nans`, and `empty`, which are the inputs' shapes for a run on no elements.
--- `common` has the fields that the cases share.
function peers.agree(name, common, cases)
  local path = support.scratch()
  support.it_if(python, "NumPy and SciPy")(name, function()
    local folder, lines = path ".", {}
    math.randomseed(#name)
    for turn, own in ipairs(cases) do
      local case = setmetatable(own, { __index = common })
      for _, run in ipairs(runs_of(case, turn + #name)) do
        local title, prefix = ("%s, %s %s"):format(case[1], run.form, run.dtype), ("%s/%d "):format(folder, #lines + 1)
        local inputs, names = setmetatable({ cl = cl }, { __index = _G }), {}
        for _, input in ipairs { "a", "b" } do
          local shape = (run.form == "empty" and case.empty or case)[input]
          if shape then
            local stored
            stored, inputs[input] = make_input(shape, run.dtype, run.form, case)
            names[#names + 1] = assert(cl.save(prefix .. input .. ".npy", stored)) and input
          end
        end
        local results =
          { assert(load(case[1]:find "return" and case[1] or "return " .. case[1], title, "t", inputs))() }
        for place, result in ipairs(results) do
          save_result(prefix .. place .. ".npy", result)
        end
        lines[#lines + 1] =
          table.concat({ title, table.concat(names, " "), #results, case.tolerance or 0, case[2] }, "\t")
      end
    end
    support.write(folder .. "/cases", table.concat(lines, "\n"))
    local output, status = support.shell(("%s spec/support/peers.py %s"):format(python, support.quote(folder)))
    assert.is_true(status == 0 and output == "", output)
  end)
end

return peers
