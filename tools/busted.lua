-- Runs busted in whichever Lua runs this file. The `busted` command is tied to one Lua.
require "busted.runner" { standalone = false }
