-- Times kernels written in Lua beside the same algorithms in OpenCL C, and in the interpreter.

package.path = (arg[0]:match "(.*)/" or ".") .. "/?.lua;" .. package.path

local cl = require "lunacl"
local measure = require "measure"

local device = cl.current().device
local SIDE, INTERPRETED = device.type == "cpu" and 1024 or 8192, 1 << 16

local limit, rate, volatility = 100, 0.02, 0.3

local function mandelbrot(re, im)
  local x, y, k = 0.0, 0.0, 0
  while k < limit and x * x + y * y <= 4 do
    x, y, k = x * x - y * y + re, 2 * x * y + im, k + 1
  end
  return k
end

-- Abramowitz and Stegun's approximation 26.2.17.
local function normal_below(d)
  local k = 1 / (1 + 0.2316419 * math.abs(d))
  local series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
  local tail = 0.39894228 * math.exp(-0.5 * d * d) * series
  return d > 0 and 1 - tail or tail
end

local function black_scholes(price, strike, years)
  local spread = volatility * math.sqrt(years)
  local d = (math.log(price / strike) + (rate + 0.5 * volatility * volatility) * years) / spread
  local paid, high, low = strike * math.exp(-rate * years), normal_below(d), normal_below(d - spread)
  return price * high - paid * low, paid * (1 - low) - price * (1 - high)
end

local by_hand = cl.program [[
  kernel void mandelbrot(global const float *re, global const float *im, long limit, global long *steps) {
    const size_t i = get_global_id(0);
    float x = 0, y = 0;
    long k = 0;
    for (; k < limit && x * x + y * y <= 4; k++) {
      const float next = x * x - y * y + re[i];
      y = 2 * x * y + im[i];
      x = next;
    }
    steps[i] = k;
  }

  static float normal_below(float d) {
    const float k = 1 / (1 + 0.2316419f * fabs(d));
    const float series =
        k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    const float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
  }

  kernel void black_scholes(global const float *prices, global const float *strikes, global const float *terms,
                            float rate, float volatility, global float *calls, global float *puts) {
    const size_t i = get_global_id(0);
    const float price = prices[i], strike = strikes[i], years = terms[i], spread = volatility * sqrt(years);
    const float d = (log(price / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
    const float paid = strike * exp(-rate * years), high = normal_below(d), low = normal_below(d - spread);
    calls[i] = price * high - paid * low;
    puts[i] = paid * (1 - low) - price * (1 - high);
  }]]

local size = SIDE * SIDE

local function uniform(low, high) return cl.random.uniform(size, { low = low, high = high }):eval() end

local function report(title, fn, inputs, outputs, launch)
  local function compiled()
    for _, result in ipairs { cl.map(fn, table.unpack(inputs)) } do
      result:release()
    end
  end
  launch()
  for place, result in ipairs { cl.map(fn, table.unpack(inputs)) } do
    -- A point near the set's edge escapes at another step if a multiply and an add are fused.
    assert((result - outputs[place]):abs():gt(1e-3):mean() < 1e-3, "wrong result in " .. title)
  end
  local lists = {}
  for place, input in ipairs(inputs) do
    lists[place] = input[{ { 1, -1, size // INTERPRETED - 1 } }]:totable()
  end
  local own, hand = measure.medians { compiled, launch }
  local slow = measure.medians {
    function()
      for k = 1, #lists[1] do
        fn(lists[1][k], lists[2][k], lists[3] and lists[3][k])
      end
    end,
  } * size / #lists[1]
  print(("| %s | %.3g ms | %.3g ms | %.2f | %.0f |"):format(title, own * 1e3, hand * 1e3, own / hand, slow / own))
end

print(("device: %s, %d elements\n"):format(device.name, size))
print "| Work | Lua | OpenCL C | Time over OpenCL C's | Times as fast as the interpreter |"
print("|" .. (" --- |"):rep(5))

local row, column = cl.indices { SIDE, SIDE }
local re, im, steps = (column * (3 / SIDE) - 2):flatten(), (row * (3 / SIDE) - 1.5):flatten(), cl.empty(size, "int64")
report("Mandelbrot", mandelbrot, { re, im }, { steps }, function() by_hand.mandelbrot(size, re, im, limit, steps) end)

local prices, strikes, terms, calls, puts =
  uniform(5, 30), uniform(1, 100), uniform(0.25, 10), cl.empty(size), cl.empty(size)
report(
  "Black-Scholes",
  black_scholes,
  { prices, strikes, terms },
  { calls, puts },
  function() by_hand.black_scholes(size, prices, strikes, terms, rate, volatility, calls, puts) end
)

for _, case in ipairs(require "cooperative"(device.type == "cpu")) do
  local outputs, count = { case.output:copy(), case.output:copy() }, #case.inputs
  local own_arguments, hand_arguments = { table.unpack(case.inputs) }, { table.unpack(case.inputs) }
  own_arguments[count + 1], hand_arguments[count + 1], hand_arguments[count + 2] =
    outputs[1], outputs[2], #case.inputs[1]
  local function compiled() case.own(case.range, table.unpack(own_arguments)) end
  local function launch() case.hand(case.range, table.unpack(hand_arguments)) end
  compiled()
  launch()
  local dtype = case.output.dtype == "int32" and "int32" or "float32"
  local got, expected = outputs[1]:view(dtype), outputs[2]:view(dtype)
  assert((got - expected):abs():max() <= 1e-4 * expected:abs():max(), "wrong result in " .. case.title)
  local own, hand = measure.medians { compiled, launch }
  print(("| %s | %.3g ms | %.3g ms | %.2f | |"):format(case.title, own * 1e3, hand * 1e3, own / hand))
end
