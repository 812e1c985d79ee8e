-- Draws the "Times as fast" columns of a Markdown page as SVG: lua bench/chart.lua < page > chart

local WIDTH, LABELS, LINE, LEAST, MOST = 860, 300, 19, 0.25, 64

local function x_of(ratio) return LABELS + (WIDTH - LABELS - 110) * math.log(ratio / LEAST) / math.log(MOST / LEAST) end

local shapes, y = {}, 10

local function draw(format, ...) shapes[#shapes + 1] = format:format(...) end

local function text(x, words, style)
  local escaped = words:gsub("`", ""):gsub("[&<]", { ["&"] = "&amp;", ["<"] = "&lt;" })
  draw('<text x="%.0f" y="%d" %s>%s</text>', x, y, style or "", escaped)
end

local function draw_heading(title)
  y = y + 2 * LINE
  text(10, title, 'font-weight="bold"')
  for power = 0, 6 do
    text(x_of(1 << power), tostring(1 << power), 'text-anchor="middle" fill="#666"')
  end
end

local function draw_bar(work, peer, ratio)
  local left, right = x_of(math.min(tonumber(ratio), 1)), x_of(math.max(tonumber(ratio), 1))
  y = y + LINE
  text(LABELS - 10, work, 'text-anchor="end"')
  draw('<path d="M%.1f %dv%d" stroke="#888"/>', x_of(1), y - 14, LINE)
  local colour = tonumber(ratio) < 1 and "#c8472f" or "#2f6fb5"
  draw('<rect x="%.1f" y="%d" width="%.1f" height="13" fill="%s"/>', left, y - 11, right - left, colour)
  text(right + 6, peer and ("%s (%s)"):format(ratio, peer) or ratio)
end

local function cells_of(line)
  local cells = {}
  for cell in line:gmatch "|([^|]+)" do
    cells[#cells + 1] = cell:match "^ *(.-) *$"
  end
  return cells
end

y = y + LINE
text(10, "Times as fast as the fastest peer", 'font-weight="bold" font-size="14"')

local section, columns = nil, {}
for line in io.lines() do
  section = line:match "^## (.*)" or section
  local cells = cells_of(line)
  if cells[1] == "Work" then
    columns = {}
    for column, heading in ipairs(cells) do
      columns[heading] = column
    end
  end
  local ratio = cells[columns["Times as fast"]]
  if ratio == "Times as fast" then draw_heading(section) end
  if tonumber(ratio or "") then draw_bar(cells[1], cells[columns["Fastest peer"]], ratio) end
end

print(
  ('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" %s>'):format(
    WIDTH,
    y + LINE,
    'font-family="sans-serif" font-size="12"'
  )
)
print('<rect width="100%" height="100%" fill="white"/>\n' .. table.concat(shapes, "\n") .. "\n</svg>")
