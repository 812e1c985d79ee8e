-- The folders are the layers. A module uses only its own folder and lower ones, and nothing that uses it.

local support = require "support"

-- Lowest first. The dot stands for the loose files.
local C_LAYERS = {
  "os",
  "base",
  "remote",
  "types",
  "runtime",
  "memory",
  "graph",
  "linalg",
  "api",
  "codec",
  "fft",
  "tiff",
  "zip",
  ".",
  "static",
}
local LUA_LAYERS = {
  "core",
  "base",
  "runtime",
  "program",
  "schedule",
  "codegen",
  "launch",
  "generators",
  "primitives",
  "array",
  "linalg",
  "fft",
  "image",
  "compiler",
  "shard",
  ".",
  "prompt",
  "cli",
}

local function paths(patterns)
  local found = {}
  for path in support.shell("ls " .. patterns):gmatch "%S+" do
    found[#found + 1] = path
  end
  return found
end

local C_FILES = paths "src/*.[ch] src/*/*.[ch]"
local LUA_FILES = paths "lua/lunacl/*.lua lua/lunacl/*/*.lua"

-- A graph maps each module, such as "runtime/queue", to the set of those that it uses.
local function add_use(graph, module, used)
  graph[module] = graph[module] or {}
  if used ~= module then graph[module][used] = true end
end

-- Gives the text of a cycle, or nil.
local function find_cycle(graph)
  local is_finished, trail = {}, {}
  local function visit(module)
    for first, earlier in ipairs(trail) do
      if earlier == module then return table.concat(trail, " -> ", first) .. " -> " .. module end
    end
    if is_finished[module] then return nil end
    table.insert(trail, module)
    for used in pairs(graph[module] or {}) do
      local cycle = visit(used)
      if cycle then return cycle end
    end
    is_finished[table.remove(trail)] = true
  end
  for module in pairs(graph) do
    local cycle = visit(module)
    if cycle then return cycle end
  end
end

-- Gives the text of a use that points up the layers, or nil.
local function find_upward_use(graph, layers)
  local ranks = {}
  for rank, folder in ipairs(layers) do
    ranks[folder] = rank
  end
  local function rank_of(module) return assert(ranks[module:match "^(.*)/" or "."], module .. " is in no layer") end
  for module, uses in pairs(graph) do
    local own = rank_of(module)
    for used in pairs(uses) do
      if rank_of(used) > own then return module .. " uses " .. used end
    end
  end
end

-- The symbols of the object files show the uses that a declaration could hide from the includes.
local function add_linked_uses(graph)
  local build = package.searchpath("lunacl.core", package.cpath):match "^(.*)[/\\]lunacl[/\\]core%.%a+$"
  local defined_in, needed = {}, {}
  for _, path in ipairs(C_FILES) do
    local module = path:match "^src/(.*)%.c$"
    local object = module and ("%s/src/%s.o"):format(build, module)
    if object and support.exists(object) then
      for kind, symbol in support.shell("nm -g " .. support.quote(object)):gmatch " (%u) (%S+)\n" do
        if kind == "U" then
          table.insert(needed, { module = module, symbol = symbol })
        else
          defined_in[symbol] = module
        end
      end
    end
  end
  assert.equal("runtime/queue", defined_in.queue_finish)
  for _, need in ipairs(needed) do
    add_use(graph, need.module, defined_in[need.symbol] or need.module)
  end
end

local function c_graph()
  local graph = {}
  for _, path in ipairs(C_FILES) do
    for used in support.read(path):gmatch '#include "(%S+)%.h"' do
      -- The public header is outside the layers, and uses none of them.
      if used ~= "lunacl" then
        assert.is_true(support.exists("src/" .. used .. ".h"), path .. " must name the folder of " .. used)
        add_use(graph, path:match "^src/(.*)%.", used)
      end
    end
  end
  add_linked_uses(graph)
  return graph
end

local function lua_module(name)
  if name == "" then return "init" end
  -- The modules that are written in C come below all the others.
  if name == "core" or name == "codec" then return "core/" .. name end
  return support.exists(("lua/lunacl/%s/init.lua"):format(name)) and name .. "/init" or name:gsub("%.", "/")
end

local function lua_graph()
  local graph = {}
  for _, path in ipairs(LUA_FILES) do
    local module = path:match "^lua/lunacl/(.*)%.lua$"
    if not module:find "^meta/" then
      add_use(graph, module, module)
      for used in support.read(path):gmatch 'require[%s(,]*"lunacl%.?([%w_.]*)"' do
        add_use(graph, module, (lua_module(used)))
      end
    end
  end
  return graph
end

-- The files among these in which the pattern occurs.
local function files_with(files, pattern)
  local found = {}
  for _, path in ipairs(files) do
    if support.read(path):find(pattern) then found[#found + 1] = path end
  end
  return found
end

describe("the checks of the layers", function()
  it("find a cycle within a folder, and a use of a higher folder", function()
    local graph = { ["low/a"] = { ["low/b"] = true }, ["low/b"] = {}, ["high/c"] = { ["low/a"] = true } }
    assert.is_nil(find_cycle(graph))
    assert.is_nil(find_upward_use(graph, { "low", "high" }))
    assert.equal("high/c uses low/a", find_upward_use(graph, { "high", "low" }))
    graph["low/b"]["low/a"] = true
    assert.matches("low/a %-> low/b", find_cycle(graph))
  end)
end)

describe("the C core", function()
  it("has no cycle, and no use of a higher layer", function()
    local graph = c_graph()
    assert.is_nil(find_cycle(graph))
    assert.is_nil(find_upward_use(graph, C_LAYERS))
  end)

  it("has few files outside the layers", function() assert.is_true(#paths "src/*.*" <= 8) end)

  it("calls the Lua modules from one file", function()
    -- The preloader only runs the chunk of a module that is being required.
    assert.same({ "src/base/hooks.c", "src/static/preload.c" }, files_with(C_FILES, "lua_call%("))
  end)

  it("includes a system's own headers only in os/", function()
    local portable = " ctype errno limits locale math setjmp stdarg stdatomic stdbool stddef stdint stdio stdlib "
      .. " string lua lauxlib CL/cl CL/cl_ext png jpeglib jerror tiffio zip vkFFT "
    for _, path in ipairs(C_FILES) do
      for header in support.read(path):gmatch "#include <(%S+)%.h>" do
        local is_allowed = path:find "^src/os/" or portable:find(" " .. header .. " ", 1, true)
        assert.is_truthy(is_allowed, path .. " includes " .. header)
      end
    end
  end)
end)

describe("the Lua modules", function()
  it("have no cycle, and no use of a higher layer", function()
    local graph = lua_graph()
    assert.is_nil(find_cycle(graph))
    assert.is_nil(find_upward_use(graph, LUA_LAYERS))
  end)

  it("each load", function()
    for module in pairs(lua_graph()) do
      assert.is_truthy(require(("lunacl/" .. module):gsub("/init$", ""):gsub("/", ".")), module)
    end
  end)
end)

describe("driver quirks", function()
  local sources = paths "src/*.[ch] src/*/*.[ch] lua/lunacl/*.lua lua/lunacl/*/*.lua kernels/*/*.cl"

  it("each have a row, and code that names it", function()
    local rows, named = {}, {}
    for name in support.read("src/base/quirks.h"):gmatch "X%((QUIRK_[%w_]+)" do
      rows[name] = true
    end
    for _, path in ipairs(sources) do
      for name in (path:find "/quirks%." and "" or support.read(path)):gmatch "QUIRK_[%w_]+" do
        named[name] = true
      end
    end
    assert.same(rows, named)
  end)

  it("are the only tests of a driver's name", function()
    for _, name in ipairs { "Portable Computing", "pocl%-remote", "CUDA", "rusticl", "Oclgrind", "%^?llvmpipe" } do
      for _, path in ipairs(files_with(sources, '[=,d] "' .. name)) do
        -- tuning.lua has a set of kernels that is named after llvmpipe.
        assert.is_true(
          path:find "^src/base/quirks%." ~= nil or path:find "tuning" and name:find "llvmpipe" ~= nil,
          path
        )
      end
    end
  end)
end)
