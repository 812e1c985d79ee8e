-- Random Lua functions within the subset that compiles. Each takes two integers and two floats, and
-- returns an integer and a float. No variable changes between integer and float, and nothing raises.

local functions = {}

local function pick(list) return list[math.random(#list)] end

-- In a template I, F and B are an integer, a float and a boolean expression, and N either number.
local INTEGER = {
  "(I + I)",
  "(I - I)",
  "(I * I)",
  "(- I)",
  "(~I)",
  "(I & I)",
  "(I | I)",
  "(I ~ I)",
  "(I // (I | 1))",
  "(I % (I | 1))",
  "(I // 7)",
  "(I % -5)",
  "(I << I % 150 - 75)",
  "(I >> I % 150 - 75)",
  "(I << 3)",
  "(I >> 61)",
  "(5 << (I & 63))",
  "(B and I or I)",
  "(B and I or B and I or I)",
  "(I or I)",
  "(I and I)",
  "((B and I) or -1)",
  "math.abs(I)",
  "math.min(I, I)",
  "math.max(I, I, I)",
  "math.fmod(I, I | 1)",
  "helpers.mix(I, I)",
  "(pair(I, F))",
  "gcd(I % 99, 12)",
}
local BOOLEAN = {
  "(I < I)",
  "(I <= I)",
  "(I == I)",
  "(I ~= I)",
  "(I > 3)",
  "(I >= -2)",
  "(I % 3 == 0)",
  "(not B)",
  "(B and B)",
  "(B or B)",
  "(B == B)",
  "(not I)",
  "((B and I) == I)",
  "((B or nil) == nil)",
  "math.ult(I, I)",
}
-- Sums of positive floats lose nothing to cancellation, so float32 stays near the interpreter.
local TAME_FLOAT = {
  "(F + F)",
  "math.min(F * F, 1e3)",
  "(F / (F + 0.5))",
  "math.sqrt(F)",
  "math.min(F, F)",
  "math.max(F, 2.5)",
  "(B and F or F)",
  "(F + I % 16)",
  "(I % 9 / 4)",
  "math.exp(-math.min(F, 3.0))",
  "math.log(F + 2)",
  "(math.sin(F / (F + 1)) + 1)",
}
-- These round as the interpreter's do, so in float64 they may steer integers and branches too.
local EXACT = {
  F = {
    "(F + N)",
    "(N - F)",
    "(F * N)",
    "(N / N)",
    "(- F)",
    "(F // N)",
    "(N % F)",
    "(N ^ 2)",
    "math.abs(F)",
    "math.sqrt(math.abs(F))",
    "math.fmod(F, N)",
    "math.max(F, F)",
    "(B and F or F)",
    "second(pair(I, F))",
    "second(math.modf(F))",
  },
  I = { "math.floor(small(F))", "math.ceil(small(F))", "(math.tointeger(F) or I)", "(math.floor(small(F)) + 0.0 | I)" },
  B = { "(F < N)", "(N <= F)", "(N == F)", "(F > 2)", "(I < I + 0.0)", "(math.type(N) == 'float')" },
}
local INTEGER_LEAVES =
  { "a", "b", "p", "q", "0", "1", "(-1)", "3", "200", "100000", "math.maxinteger", "math.mininteger", "offset" }
local LEAVES =
  { I = INTEGER_LEAVES, F = { "x", "y", "u", "v", "0.5", "3.0", "0.1", "scale" }, B = { "t", "true", "false", "flag" } }

local STATEMENTS = {
  "p = I",
  "q = I",
  "u = F",
  "v = F",
  "t = B",
  "p, q = q, I",
  "p, u, q = I, F, p",
  "q, v = pair(I, F)",
  "if B then S end",
  "if B then S else S end",
  "if B then S elseif B then S else S end",
  "if B then return I, F end",
  "do local p, u = I, F; S; q = q + p end",
  "do local maybe = B and I; if maybe then p = maybe else S end end",
  "for k = 1, I % 5 do q = q + k; S end",
  "for k = I % 7, -2, -3 do S; if B then break end p = p ~ k end",
  "for k = math.maxinteger - 2, math.maxinteger, I % 3 + 1 do p = p + k end",
  "for k = 1, 2.5 do q = q * 3 + k end",
  "for k = 0.25, 1, 0.25 do v = v + k; S end",
  "do local n = 0; while n < 3 and B do n = n + 1; S end end",
  "do local n = 0; repeat local m = n; n = n + 1; S until m > 1 or B end",
  "for _ = 1, 3 do if B then goto L end S; ::L:: end",
  "do local n = 0; if B then goto L2 end ::L:: S; ::L2:: n = n + 1; if n < 3 then goto L end end",
}

-- These are for a function with the private arrays `own` and `list`.
local WITH_ARRAYS = {
  "own[I % 5 + 1] = I",
  "p = own[I % 5 + 1] ~ q",
  "list[I % 3 + 1] = F",
  "u = list[I % #list + 1]",
  "for k = 2, #own do own[k] = own[k] + own[k - 1] end; q = q + own[5]",
  "do local two = { I, (pair(I, F)) }; p = two[I % 2 + 1] end",
}
-- A barrier may not follow an early return, or share a function with a loop that a goto enters.
for _, statement in ipairs(STATEMENTS) do
  if not (statement:find "return" or statement:find "L2") then table.insert(WITH_ARRAYS, statement) end
end

-- Every work-item reaches a C. None races: a barrier follows each write to shared memory, and each read of it.
local COOPERATIVE = {
  "S",
  "shared[me] = I; cl.barrier(); p = shared[I % #shared + 1]; cl.barrier()",
  "if B then floats[me] = F end; cl.barrier(); v = floats[#floats + 1 - me]; cl.barrier()",
  "cl.atomic_add(counts, I % 3 + 1, I); cl.barrier(); q = q ~ counts[me % 3 + 1]; cl.barrier()",
  "if B then cl.atomic_max(counts, 4, I % 999) end; cl.barrier(); p = p + counts[4]; cl.barrier()",
  "for _ = 1, cl.group_id() % 3 do C; C end",
  "if cl.group_id() % 2 == 0 then C else C end",
}

local PRELUDE = [[
local offset, scale, flag, helpers = 12345, 1.25, true, {}
function helpers.mix(m, n) return m * 31 + (n >> 3) end
local function pair(m, z) if m % 2 == 0 then return m // 2, z end return m - 1, z * 0.5 end
local function second(_, z) return z end
local function small(z) return z > -1e15 and z < 1e15 and z or 0.5 end
local function gcd(m, n) while n ~= 0 do m, n = n, m % n end return m end
]]

local function expand(template, depth, is_exact, labels)
  labels.count = labels.count + 1
  local label = "label" .. labels.count .. "_"
  return (
    template:gsub("%f[%w_]([IFBNSLC])%f[^%a_]", function(letter)
      if letter == "L" then return label end
      if letter == "C" then
        return expand(COOPERATIVE[math.random(depth > 1 and #COOPERATIVE or 5)], depth - 1, is_exact, labels)
      end
      if letter == "S" and labels.has_arrays then
        return expand(WITH_ARRAYS[math.random(depth > 0 and #WITH_ARRAYS or 14)], depth - 1, is_exact, labels)
      end
      if letter == "S" then
        local count = depth > 0 and #STATEMENTS or 8
        return expand(STATEMENTS[math.random(count)], depth - 1, is_exact, labels)
      end
      letter = letter == "N" and pick { "I", "F" } or letter
      if depth < -1 or math.random(4) == 1 then return pick(LEAVES[letter]) end
      local general = letter == "I" and INTEGER or letter == "B" and BOOLEAN or TAME_FLOAT
      local is_special = is_exact and (letter == "F" or math.random(4) == 1)
      return expand(pick(is_special and EXACT[letter] or general), math.min(depth, 1) - 1, is_exact, labels)
    end)
  )
end

--- The source of a chunk that returns one function, which gives the results of `count` random ones.
function functions.batch(count, is_exact)
  local lines, results = { PRELUDE }, {}
  for number = 1, count do
    local body = expand("S; S; S; return p ~ q ~ I, u + v + F", 2, is_exact, { count = 0 })
    lines[#lines + 1] = ("local function f%d(a, b, x, y) local p, q, u, v, t = b, a, y, x, a < b; %s end"):format(
      number,
      body
    )
    results[number] = ("i%d, r%d"):format(number, number)
  end
  lines[#lines + 1] = "return function(a, b, x, y)"
  for number, pair in ipairs(results) do
    lines[#lines + 1] = ("local %s = f%d(a, b, x, y)"):format(pair, number)
  end
  return ("%s\nreturn %s end"):format(table.concat(lines, "\n"), table.concat(results, ", "))
end

local COOPERATING = [[
local function f%d(a, b, x, y)
  local p, q, u, v, t, me = b, a, y, x, a < b, cl.local_id()
  local own, list, counts = cl.private_array(5, "int64"), { x, y, 0.5 }, cl.local_array(4, "int32")
  local shared, floats = cl.local_array(cl.group_size(), "int64"), cl.local_array(cl.group_size(), "%s")
  %s
end]]

--- The source of a chunk that takes lunacl and returns a kernel. That stores the results of `count` random functions,
--- which have private arrays, local arrays, atomics and barriers.
function functions.kernel(count, is_exact)
  local lines, calls = { "local cl = ...", PRELUDE }, {}
  for number = 1, count do
    local body = expand("S; C; C; return p ~ q ~ I, u + v + F", 2, is_exact, { count = 0, has_arrays = true })
    lines[#lines + 1] = COOPERATING:format(number, is_exact and "float64" or "float32", body)
    calls[number] = ("integers[$][i], reals[$][i] = f$(a[i], b[i], x[i], y[i])"):gsub("%$", number)
  end
  local kernel = "%s\nreturn function(a, b, x, y, integers, reals) local i = cl.id()\n%s end"
  return kernel:format(table.concat(lines, "\n"), table.concat(calls, "\n"))
end

return functions
