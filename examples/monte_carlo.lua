-- Prices a European call by simulation. The draws, the payoff and the mean run as one pass, so
-- no memory is needed for the paths.

local cl = require "lunacl"

local PATHS, SPOT, STRIKE, RATE, VOLATILITY, YEARS = 20000000, 100, 105, 0.03, 0.2, 1

local function payoffs()
  local spread = VOLATILITY * math.sqrt(YEARS)
  local returns = cl.random.new(1):normal(PATHS, { mean = RATE * YEARS - spread ^ 2 / 2, std = spread })
  return (SPOT * returns:exp() - STRIKE):maximum(0) * math.exp(-RATE * YEARS)
end

local function black_scholes()
  local spread = VOLATILITY * math.sqrt(YEARS)
  local d = (math.log(SPOT / STRIKE) + RATE * YEARS) / spread + spread / 2
  local chances = (cl.array { d, d - spread } / -math.sqrt(2)):erfc() / 2
  return SPOT * chances[1] - STRIKE * math.exp(-RATE * YEARS) * chances[2]
end

local price, error, exact = payoffs():mean(), payoffs():std() / math.sqrt(PATHS), black_scholes()
print(
  ("simulated %.4f ± %.4f, exact %.4f, in %d bytes of device memory"):format(price, error, exact, cl.memory().peak)
)
assert(math.abs(price - exact) < 4 * error)
