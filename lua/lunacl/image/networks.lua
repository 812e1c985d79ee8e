--- Writes networks of minima and maxima that select from a window, for kernels/image/ranks.cl.
--- Equal steps are made once, so neighbouring windows share their work, and unused steps are left out.

local networks = {}

---@class lunacl.NetworkNode
---@field id integer
---@field text string with %s for each operand
---@field operands lunacl.NetworkNode[]

---@class lunacl.Network
---@field nodes table<string, lunacl.NetworkNode>
---@field count integer
local Network = {}
Network.__index = Network

---@param text string
---@param a? lunacl.NetworkNode
---@param b? lunacl.NetworkNode
---@return lunacl.NetworkNode
function Network:node(text, a, b)
  local key = a and b and text:format(math.min(a.id, b.id), math.max(a.id, b.id)) or text
  if not self.nodes[key] then
    self.count = self.count + 1
    self.nodes[key] = { id = self.count, text = text, operands = { a, b } }
  end
  return self.nodes[key]
end

--- Sorts a list in place, by Batcher's merge exchange.
---@param list lunacl.NetworkNode[]
---@return lunacl.NetworkNode[] list
function Network:sort(list)
  local top = 1
  while top * 2 < #list do
    top = top * 2
  end
  local bit = top
  while bit > 0 do
    local distance, wanted, span = bit, 0, top
    while distance > 0 do
      for low = 1, #list - distance do
        local a, b = list[low], list[low + distance]
        if low - 1 & bit == wanted then
          list[low], list[low + distance] = self:node("LEAST(%s, %s)", a, b), self:node("GREATEST(%s, %s)", a, b)
        end
      end
      distance, wanted, span = span - bit, bit, span // 2
    end
    bit = bit // 2
  end
  return list
end

--- Once rows and columns are sorted, an element has the block before it below it, and the block after it above.
--- That rules most of them out.
---@param rows lunacl.NetworkNode[][] each is sorted
---@param rank integer from 1
---@return lunacl.NetworkNode
function Network:select(rows, rank)
  local height, width, candidates, below = #rows, #rows[1], {}, 0
  for x = 1, width do
    local column = {}
    for y, row in ipairs(rows) do
      column[y] = row[x]
    end
    for y, node in ipairs(self:sort(column)) do
      if (height + 1 - y) * (width + 1 - x) > height * width + 1 - rank then
        below = below + 1
      elseif y * x <= rank then
        table.insert(candidates, node)
      end
    end
  end
  return self:sort(candidates)[rank - below]
end

--- Gives the statements that find the key of a rank, in the windows of some rows that follow each other.
---@param window integer[] its depth, height and width
---@param rank integer from 1
---@param count integer the rows
---@return string
function networks.write(window, rank, count)
  local self, lines, is_written = setmetatable({ nodes = {}, count = 0 }, Network), {}, {}
  local function write(node)
    if not is_written[node] then
      local a, b = table.unpack(node.operands)
      local text = a and node.text:format(write(a), write(b)) or node.text
      -- Clang would try to evaluate a `const` at each use, which takes exponential time.
      is_written[node], lines[#lines + 1] = true, ("Keys k%d = %s;"):format(node.id, text)
    end
    return "k" .. node.id
  end
  for first = 0, count - 1 do
    local rows = {}
    for z = 0, window[1] - 1 do
      for y = first, first + window[2] - 1 do
        local row = {}
        for x = 1, window[3] do
          row[x] = self:node(("TAP(%d, %d, %d)"):format(z, y, x - 1))
        end
        table.insert(rows, self:sort(row))
      end
    end
    local result = write(self:select(rows, rank))
    lines[#lines + 1] = ("PUT(%d, %s);"):format(first, result)
  end
  return table.concat(lines, " \\\n  ")
end

return networks
