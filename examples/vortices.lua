-- Stirs a fluid in a periodic square, and saves a picture of its vortices. Derivatives are products in
-- Fourier space, so the solver is a few lines.
--
--   lua5.4 examples/vortices.lua [out.png [steps]]

local cl = require "lunacl"
local fft = cl.fft

local SIZE, STEPS, DT, VISCOSITY = 256, tonumber(arg[2]) or 800, 0.01, 2e-4

local kx, ky = cl.meshgrid(fft.rfftfreq(SIZE, 1 / SIZE), fft.fftfreq(SIZE, 1 / SIZE))
local squared = kx * kx + ky * ky
local ddx, ddy = cl.complex(0, kx), cl.complex(0, ky)
local inverse_laplacian = cl.where(squared:gt(0), 1 / squared, 0)
local is_resolved = squared:lt((SIZE / 3) ^ 2) -- Products of faster waves would alias.
local decay = (-VISCOSITY * DT * squared):exp()

-- How the flow carries its own vorticity along.
local function rate(vorticity)
  local stream = vorticity * inverse_laplacian
  local u, v = fft.irfft2(ddy * stream), fft.irfft2(-ddx * stream)
  return -fft.rfft2(u * fft.irfft2(ddx * vorticity) + v * fft.irfft2(ddy * vorticity)) * is_resolved
end

local function energy(vorticity)
  return (fft.irfft2(vorticity * inverse_laplacian) * fft.irfft2(vorticity)):mean() / 2
end

local noise = fft.rfft2(cl.random.new(1):normal { SIZE, SIZE }) * squared * (-squared / 40):exp()
local vorticity = noise * (2 / fft.irfft2(noise):std())
local before = energy(vorticity)
for _ = 1, STEPS do
  local halfway = vorticity + DT / 2 * rate(vorticity)
  vorticity = ((vorticity + DT * rate(halfway)) * decay):eval()
end

local kept = energy(vorticity) / before
print(("%.0f%% of the energy is left after %d steps"):format(100 * kept, STEPS))
assert(kept > 0.8 and kept < 1)
assert(
  cl.image.save(
    arg[1] or "vortices.png",
    cl.image.colorize(fft.irfft2(vorticity), { colormap = "coolwarm", range = { -6, 6 } })
  )
)
