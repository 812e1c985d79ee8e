local cl = require "lunacl"
local support = require "support"

local quote = support.quote
local is_root = support.shell "id -u" == "0\n"
local it_on_posix = support.it_if(not support.is_windows, "the files of POSIX")
local it_as_root = support.it_if(
  not support.is_windows and is_root and select(2, support.shell "command -v setpriv") == 0,
  "POSIX, root and setpriv"
)

describe("saving", function()
  local path = support.scratch()
  local a, expected

  lazy_setup(function()
    a = cl.array { 1, 2, 3 }
    assert(cl.save(path "plain.npy", a))
    expected = support.read(path "plain.npy")
  end)

  after_each(function() assert.equal("", support.shell(("find %s -name '.lunacl*'"):format(path ""))) end)

  local function shell(command) return support.shell_in(path "", command) end

  local function lua(code) return ("%s -l cl=lunacl -e %s"):format(support.lua, quote(code)) end

  local function save_command(name) return lua(("assert(cl.save(%q, cl.array { 1, 2, 3 }))"):format(name)) end

  -- Root without its capabilities obeys permissions as any user does.
  local UNPRIVILEGED = is_root and "setpriv --bounding-set=-all --inh-caps=-all " or ""

  it_on_posix("replaces a regular file in one step, and keeps its mode", function()
    local reader <close> = assert(io.open(support.write(path "regular.npy", "old")))
    shell "chmod 640 regular.npy"
    assert.is_true(cl.save(path "regular.npy", a))
    assert.same({ "old", expected }, { reader:read "a", support.read(path "regular.npy") })
    assert.equal("640\n", shell "stat -c %a regular.npy")
  end)

  it_on_posix("adds to standard output, in order with what is printed", function()
    local command = lua 'io.write "before"; assert(cl.save("/dev/stdout", cl.array { 1, 2, 3 })); io.write "after"'
    local output = "before" .. expected .. "after"
    support.write(path "log", "old")
    shell(("%s >>log; %s >new; %s | cat >piped"):format(command, command, command))
    assert.equal("old" .. output, support.read(path "log"))
    assert.same({ output, output }, { support.read(path "new"), support.read(path "piped") })
  end)

  it_on_posix("reaches any open descriptor, through a link too", function()
    support.write(path "log", "old")
    shell(("ln -s /dev/fd/7 seven.npy && %s 7>>log"):format(save_command "seven.npy"))
    assert.equal("old" .. expected, support.read(path "log"))
  end)

  it_on_posix("writes into a named pipe or a device", function()
    shell(("mkfifo fifo && { timeout 60 cat fifo >received & %s; wait; } && test -p fifo"):format(save_command "fifo"))
    assert.equal(expected, support.read(path "received"))
    assert.matches("/dev/full: No space", (select(2, cl.save("/dev/full", a))))
  end)

  it_on_posix("keeps links, and makes a target that is missing", function()
    shell "mkdir sub && ln -s sub/second first && ln -s ../target sub/second && ln -s loop loop && ln -s no/file lost"
    for _ = 1, 2 do
      assert.is_true(cl.save(path "first", a))
      assert.equal(expected, support.read(path "target"))
      support.write(path "target", "old")
    end
    assert.matches("loop: Too many levels", (select(2, cl.save(path "loop", a))))
    assert.matches("lost: No such file", (select(2, cl.save(path "lost", a))))
    assert.equal("sub/second\n../target\nloop\nno/file\n", shell "readlink first sub/second loop lost")
  end)

  it_on_posix("changes a file under all its names, or under none", function()
    local old = ("old"):rep(1000)
    support.write(path "one", old)
    shell "ln one two"
    local output = shell("trap '' XFSZ; ulimit -f 2000; " .. lua 'print(cl.save("one", cl.empty(1 << 20)))')
    assert.matches("nil.*one: File too large", output)
    assert.equal(old, support.read(path "two"))
    assert.is_true(cl.save(path "one", a))
    assert.same({ expected, expected }, { support.read(path "one"), support.read(path "two") })
  end)

  it_as_root("keeps another user's file theirs", function()
    for _, prefix in ipairs { "", UNPRIVILEGED } do
      support.write(path "theirs", "old")
      shell("chown 1234:4321 theirs && chmod 646 theirs && " .. prefix .. save_command "theirs")
      assert.same({ "1234 4321 646\n", expected }, { shell "stat -c '%u %g %a' theirs", support.read(path "theirs") })
    end
  end)

  it_on_posix("needs permission to write the file, but not its folder", function()
    shell "mkdir locked && echo old >locked/open && echo old >closed && chmod a-w locked closed"
    local output = shell(UNPRIVILEGED .. save_command "locked/open" .. "; chmod u+w locked")
    assert.same({ "", expected }, { output, support.read(path "locked/open") })
    assert.matches("closed: Permission denied", shell(UNPRIVILEGED .. lua 'print(cl.save("closed", cl.empty(1)))'))
    assert.equal("old\n", support.read(path "closed"))
  end)
end)
