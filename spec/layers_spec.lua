-- Dependencies point one way: a file uses only its own layer and those before it.

local support = require "support"

local function ranks_of(layers)
  local ranks = {}
  for rank, names in ipairs(layers) do
    for name in names:gmatch "%S+" do
      ranks[name] = rank
    end
  end
  return ranks
end

local function check(files, part_of, pattern, ranks)
  for path in support.shell("ls " .. files):gmatch "%S+" do
    local own = assert(ranks[path:match(part_of)], path .. " is in no layer")
    for used in support.read(path):gmatch(pattern) do
      assert.is_true(ranks[used] <= own, ("%s uses %s"):format(path, used))
    end
  end
end

describe("layers", function()
  it(
    "of the C core",
    function()
      check(
        "src/*.[ch]",
        "src/([%w_]+)",
        '#include "([%w_]+)%.h"',
        ranks_of {
          "embedded half text output lunacl process loader remote",
          "error state finalizer list",
          "info object system device_info device dtype value layout nested operation reflect",
          "gates fence batch pool context queue throttle command cancel recording staging",
          "event transfer memory sampler program compile",
          "storage host mapping file temporary",
          "node array buffer buffer_command image image_command range call_key sharded",
          "plan signature routine clblast",
          "evaluate plan_object replay convert index elementwise blas array_object",
          "kernel argument launch",
          "wrap capi module",
        }
      )
    end
  )

  it(
    "of the Lua modules",
    function()
      check(
        "lua/lunacl/*.lua lua/lunacl/*/*.lua",
        "lunacl/([%w_]+)",
        'require%s*%(?"lunacl%.([%w_]+)',
        ranks_of {
          "core options identifiers",
          "shapes dtypes files private stats",
          "device tuning events",
          "transfer buffer profile",
          "program",
          "wrap fuse",
          "generators",
          "types",
          "array",
          "image",
          "compiler",
          "shard",
          "init cli meta",
        }
      )
    end
  )

  it("of the Lua modules hold no cycle", function()
    for path in support.shell("ls lua/lunacl/*/*.lua"):gmatch "%S+" do
      local name = path:match("lua/(.*)%.lua"):gsub("/init$", ""):gsub("/", ".")
      if not name:find "meta" then assert.is_table(require(name)) end
    end
  end)
end)
