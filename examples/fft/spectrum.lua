-- Transforms a signal with the module in fft.c, and checks it against the definition.

local cl = require "lunacl"
local fft = require "fft"

local N = 240

local signal = ((cl.range(0, N - 1) * (2 * 5 / N)):sinpi() + cl.random.uniform(N)):astype "complex64"
local samples = signal:real():totable()

fft.forward(signal):wait()

local worst = 0
for k, value in ipairs(signal:totable()) do
  local re, im = 0, 0
  for j, sample in ipairs(samples) do
    local angle = -2 * math.pi * (j - 1) * (k - 1) / N
    re, im = re + sample * math.cos(angle), im + sample * math.sin(angle)
  end
  worst = math.max(worst, math.abs(value.re - re), math.abs(value.im - im))
end
print(("strongest frequency: %d; largest error: %.1e"):format(signal[{ { 2, N // 2 } }]:abs():argmax(), worst))
assert(worst < 1e-3)

fft.inverse(signal) -- no wait: later work on the array comes after it
assert(signal:real():allclose(samples, { atol = 1e-4 }))
