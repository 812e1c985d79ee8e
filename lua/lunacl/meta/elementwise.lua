---@meta _
--- # Elementwise functions
---
--- These work on each element, and are lazy. Their operands are arrays, lists or Lua values, which broadcast together.
--- Given only Lua values, they give Lua values, worked in double precision. They also work in [kernels written in
--- Lua](../lua-kernels.md).
---
--- Each keeps OpenCL's bound on its error, and its special values. On a CPU most are lunacl's own, and are within 5
--- units in the last place. On `float64`, the `native_` and `half_` functions are the exact ones. For OpenCL C's `nan`,
--- use `cl.full(shape, 0 / 0)`.
---
--- Complex arrays take `+ - * / ^`, `eq`, `ne`, the tests for NaN and infinity, `where`, `abs`, `real`, `imag`, `conj`,
--- `angle`, `sqrt`, `exp`, the logarithms, and `sin`, `cos` and `tan` with their hyperbolic and inverse forms. Those
--- give their result whenever it fits, even if a square on the way would not.

---@class lunacl
local cl = {}

---@class lunacl.Array
local Array = {}

--- Tests whether elements are equal.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):eq(2)
--- array {3} of bool:
--- {false, true, false}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.eq(a, b) end
Array.eq = cl.eq

--- Tests whether elements differ. NaN differs from everything.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):ne(2)
--- array {3} of bool:
--- {true, false, true}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.ne(a, b) end
Array.ne = cl.ne

--- Tests whether `a < b`.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):lt(2)
--- array {3} of bool:
--- {true, false, false}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.lt(a, b) end
Array.lt = cl.lt

--- Tests whether `a <= b`.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):le(2)
--- array {3} of bool:
--- {true, true, false}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.le(a, b) end
Array.le = cl.le

--- Tests whether `a > b`.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):gt(2)
--- array {3} of bool:
--- {false, false, true}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.gt(a, b) end
Array.gt = cl.gt

--- Tests whether `a >= b`.
---
--- ```lua
--- > cl.array({ 1, 2, 3 }):ge(2)
--- array {3} of bool:
--- {false, true, true}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.ge(a, b) end
Array.ge = cl.ge

--- Tests for NaN.
---
--- ```lua
--- > cl.array({ 1, 0 / 0 }):isnan()
--- array {2} of bool:
--- {false, true}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.isnan(a) end
Array.isnan = cl.isnan

--- Tests for either infinity.
---
--- ```lua
--- > cl.array({ 1, -math.huge }):isinf()
--- array {2} of bool:
--- {false, true}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.isinf(a) end
Array.isinf = cl.isinf

--- Tests for numbers that are neither infinite nor NaN.
---
--- ```lua
--- > cl.array({ 1, math.huge, 0 / 0 }):isfinite()
--- array {3} of bool:
--- {true, false, false}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.isfinite(a) end
Array.isfinite = cl.isfinite

--- Tests whether the sign is negative, as that of -0.0 is.
---
--- ```lua
--- > cl.signbit(-0.0)
--- true
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.signbit(a) end
Array.signbit = cl.signbit

--- Tests whether both are true, where any number but 0 is. For masks, `a & b` does the same.
---
--- ```lua
--- > cl.array({ 0, 1, 2 }):logical_and { 1, 0, 4 }
--- array {3} of bool:
--- {false, false, true}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.logical_and(a, b) end
Array.logical_and = cl.logical_and

--- Tests whether either is true, where any number but 0 is. For masks, `a | b` does the same.
---
--- ```lua
--- > cl.logical_or(0, 2)
--- true
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.logical_or(a, b) end
Array.logical_or = cl.logical_or

--- Tests whether exactly one is true, where any number but 0 is. For masks, `a ~ b` does the same.
---
--- ```lua
--- > cl.logical_xor(1, 2)
--- false
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.logical_xor(a, b) end
Array.logical_xor = cl.logical_xor

--- Tests for 0 or `false`. For a mask, `~a` does the same.
---
--- ```lua
--- > cl.logical_not(0)
--- true
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # a mask, or a boolean for Lua values
function cl.logical_not(a) end
Array.logical_not = cl.logical_not

--- Takes `a` where the mask is true, and `b` elsewhere.
---
--- ```lua
--- > x = cl.array { -2, 3 }
--- > cl.where(x:gt(0), x, 0)
--- array {2} of int64:
--- {0, 3}
--- ```
---@param mask lunacl.ArrayLike
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.where(mask, a, b) end
Array.where = cl.where

--- Takes the lesser of each pair, or NaN if either is.
---
--- ```lua
--- > cl.array({ 1, 5 }):minimum(3)
--- array {2} of int64:
--- {1, 3}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.minimum(a, b) end
Array.minimum = cl.minimum

--- Takes the greater of each pair, or NaN if either is.
---
--- ```lua
--- > cl.array({ 1, 5 }):maximum(3)
--- array {2} of int64:
--- {3, 5}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.maximum(a, b) end
Array.maximum = cl.maximum

--- Takes the lesser of each pair, and passes over a NaN.
---
--- ```lua
--- > cl.fmin(0 / 0, 2.0)
--- 2.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.fmin(a, b) end
Array.fmin = cl.fmin

--- Takes the greater of each pair, and passes over a NaN.
---
--- ```lua
--- > cl.fmax(0 / 0, 2.0)
--- 2.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.fmax(a, b) end
Array.fmax = cl.fmax

--- Takes the one with the lesser magnitude.
---
--- ```lua
--- > cl.minmag(-3, 2)
--- 2.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.minmag(a, b) end
Array.minmag = cl.minmag

--- Takes the one with the greater magnitude.
---
--- ```lua
--- > cl.maxmag(-3, 2)
--- -3.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.maxmag(a, b) end
Array.maxmag = cl.maxmag

--- Limits the elements to a range. Either bound may be `nil`.
---
--- ```lua
--- > cl.array({ 1, 5, 9 }):clip(2, 6)
--- array {3} of int64:
--- {2, 5, 6}
--- ```
---@param a lunacl.ArrayLike
---@param low? lunacl.ArrayLike
---@param high? lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.clip(a, low, high) end
Array.clip = cl.clip

--- Gives the magnitude. That of a complex number is real.
---
--- ```lua
--- > cl.array({ -2, 3 }):abs()
--- array {2} of int64:
--- {2, 3}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.abs(a) end
Array.abs = cl.abs

--- Gives the magnitude as a float.
---
--- ```lua
--- > cl.fabs(-2)
--- 2.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.fabs(a) end
Array.fabs = cl.fabs

--- Gives -1, 0 or 1, or NaN for NaN.
---
--- ```lua
--- > cl.array({ -7, 0, 3 }):sign()
--- array {3} of int64:
--- {-1, 0, 1}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.sign(a) end
Array.sign = cl.sign

--- Gives the magnitude of `a` with the sign of `b`.
---
--- ```lua
--- > cl.copysign(3, -1)
--- -3.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.copysign(a, b) end
Array.copysign = cl.copysign

--- Gives the real part.
---
--- ```lua
--- > cl.array({ { 3, 4 } }, "complex64"):real()
--- array {1} of float32:
--- {3.0}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.real(a) end
Array.real = cl.real

--- Gives the imaginary part, which is 0 for a real number.
---
--- ```lua
--- > cl.array({ { 3, 4 } }, "complex64"):imag()
--- array {1} of float32:
--- {4.0}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.imag(a) end
Array.imag = cl.imag

--- Gives the complex conjugate.
---
--- ```lua
--- > cl.array({ { 3, 4 } }, "complex64"):conj()
--- array {1} of complex64:
--- {3.0-4.0i}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.conj(a) end
Array.conj = cl.conj

--- Gives the angle of a complex number, from -π to π.
---
--- ```lua
--- > cl.array({ { 0, 1 } }, "complex64"):angle()
--- array {1} of float32:
--- {1.5707964}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.angle(a) end
Array.angle = cl.angle

--- Rounds down. Floats stay floats.
---
--- ```lua
--- > cl.array({ -1.5, 1.5 }):floor()
--- array {2} of float32:
--- {-2.0, 1.0}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.floor(a) end
Array.floor = cl.floor

--- Rounds up. Floats stay floats.
---
--- ```lua
--- > cl.ceil(1.25)
--- 2.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.ceil(a) end
Array.ceil = cl.ceil

--- Rounds towards 0. Floats stay floats.
---
--- ```lua
--- > cl.trunc(-1.75)
--- -1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.trunc(a) end
Array.trunc = cl.trunc

--- Rounds to the nearest whole number, and a tie to the even one.
---
--- ```lua
--- > cl.array({ 0.5, 1.5, 1.75 }):round()
--- array {3} of float32:
--- {0.0, 2.0, 2.0}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.round(a) end
Array.round = cl.round

--- Is another name for `cl.round`.
---
--- ```lua
--- > cl.rint(2.5)
--- 2.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.rint(a) end
Array.rint = cl.rint

--- Splits into a fraction and a whole number, which have the same sign.
---
--- ```lua
--- > cl.modf(-2.25)
--- -0.25    -2.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # the fraction
---@return lunacl.Array # the whole number
function cl.modf(a) end
Array.modf = cl.modf

--- Splits into the floor and what is above it.
---
--- ```lua
--- > cl.fract(-2.25)
--- 0.75    -3.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # the fraction, from 0 to below 1
---@return lunacl.Array # the floor
function cl.fract(a) end
Array.fract = cl.fract

--- Gives the remainder with the sign of `a`, as C does. That of `a % b` has the sign of `b`.
---
--- ```lua
--- > cl.fmod(-7, 3)
--- -1
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.fmod(a, b) end
Array.fmod = cl.fmod

--- Subtracts the nearest multiple of `b`, as C does. NumPy's `remainder` is `a % b`.
---
--- ```lua
--- > cl.remainder(8, 3)
--- -1.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.remainder(a, b) end
Array.remainder = cl.remainder

--- Gives what `cl.remainder` does, and the multiple that it subtracted.
---
--- ```lua
--- > cl.remquo(8, 3)
--- -1.0    3
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # the remainder
---@return lunacl.Array # the quotient's sign and lowest seven bits
function cl.remquo(a, b) end
Array.remquo = cl.remquo

--- Gives `a - b` where that is positive, and 0 elsewhere.
---
--- ```lua
--- > cl.fdim(5, 3), cl.fdim(3, 5)
--- 2.0    0.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.fdim(a, b) end
Array.fdim = cl.fdim

--- Gives `a * b + c`, rounded only once.
---
--- ```lua
--- > cl.fma(2, 3, 4)
--- 10.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@param c lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.fma(a, b, c) end
Array.fma = cl.fma

--- Gives `a * b + c`, rounded in the way that is fastest on the device.
---
--- ```lua
--- > cl.mad(2, 3, 4)
--- 10.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@param c lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.mad(a, b, c) end
Array.mad = cl.mad

--- Blends linearly, as `a + (b - a) * t`.
---
--- ```lua
--- > cl.mix(10, 20, 0.25)
--- 12.5
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@param t lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.mix(a, b, t) end
Array.mix = cl.mix

--- Gives 0 where `x` is below the edge, and 1 elsewhere.
---
--- ```lua
--- > cl.step(2, 1), cl.step(2, 3)
--- 0.0    1.0
--- ```
---@param edge lunacl.ArrayLike
---@param x lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.step(edge, x) end
Array.step = cl.step

--- Rises smoothly from 0 at `low` to 1 at `high`.
---
--- ```lua
--- > cl.smoothstep(0, 4, 1)
--- 0.15625
--- ```
---@param low lunacl.ArrayLike
---@param high lunacl.ArrayLike
---@param x lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.smoothstep(low, high, x) end
Array.smoothstep = cl.smoothstep

--- Gives the float that follows `a` in the direction of `b`.
---
--- ```lua
--- > cl.nextafter(1, 2) - 1 == 2 ^ -52
--- true
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.nextafter(a, b) end
Array.nextafter = cl.nextafter

--- Gives `a ^ b`. A whole or half exponent from -4 to 8 that is a Lua number takes only multiplications and a root. So
--- `x ^ 0.5` is `sqrt`, as in NumPy, which differs from C's `pow` at -0 and at minus infinity. An integer to a negative
--- power truncates.
---
--- ```lua
--- > cl.array({ 2, 3 }):pow(3)
--- array {2} of int64:
--- {8, 27}
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.pow(a, b) end
Array.pow = cl.pow

--- Raises to an integer power.
---
--- ```lua
--- > cl.pown(-2, 3)
--- -8.0
--- ```
---@param a lunacl.ArrayLike
---@param n lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.pown(a, n) end
Array.pown = cl.pown

--- Gives `exp(b * log(a))`, which is NaN for a negative `a`.
---
--- ```lua
--- > cl.powr(4, 1.5)
--- 8.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.powr(a, b) end
Array.powr = cl.powr

--- Gives the root of an integer degree.
---
--- ```lua
--- > cl.rootn(16, 4)
--- 2.0
--- ```
---@param a lunacl.ArrayLike
---@param n lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.rootn(a, n) end
Array.rootn = cl.rootn

--- Gives the square root. A negative real number gives NaN.
---
--- ```lua
--- > cl.array({ 4.0, 9 }):sqrt()
--- array {2} of float32:
--- {2.0, 3.0}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.sqrt(a) end
Array.sqrt = cl.sqrt

--- Gives 1 over the square root.
---
--- ```lua
--- > cl.rsqrt(4)
--- 0.5
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.rsqrt(a) end
Array.rsqrt = cl.rsqrt

--- Gives the cube root.
---
--- ```lua
--- > cl.cbrt(-8)
--- -2.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.cbrt(a) end
Array.cbrt = cl.cbrt

--- Gives the root of `a * a + b * b`, with no overflow on the way.
---
--- ```lua
--- > cl.hypot(3, 4)
--- 5.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.hypot(a, b) end
Array.hypot = cl.hypot

--- Raises e to a power.
---
--- ```lua
--- > cl.array({ 0.0, 1 }):exp()
--- array {2} of float32:
--- {1.0, 2.7182817}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.exp(a) end
Array.exp = cl.exp

--- Raises 2 to a power.
---
--- ```lua
--- > cl.exp2(10)
--- 1024.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.exp2(a) end
Array.exp2 = cl.exp2

--- Raises 10 to a power.
---
--- ```lua
--- > cl.exp10(3)
--- 1000.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.exp10(a) end
Array.exp10 = cl.exp10

--- Gives `exp(a) - 1`, and keeps its digits near 0.
---
--- ```lua
--- > cl.expm1(1e-20)
--- 1e-20
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.expm1(a) end
Array.expm1 = cl.expm1

--- Gives the natural logarithm.
---
--- ```lua
--- > cl.array({ 1.0, 10 }):log()
--- array {2} of float32:
--- {0.0, 2.3025851}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.log(a) end
Array.log = cl.log

--- Gives the logarithm to base 2.
---
--- ```lua
--- > cl.log2(1024)
--- 10.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.log2(a) end
Array.log2 = cl.log2

--- Gives the logarithm to base 10.
---
--- ```lua
--- > cl.log10(1000)
--- 3.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.log10(a) end
Array.log10 = cl.log10

--- Gives `log(1 + a)`, and keeps its digits near 0.
---
--- ```lua
--- > cl.log1p(1e-20)
--- 1e-20
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.log1p(a) end
Array.log1p = cl.log1p

--- Gives `log(exp(a) + exp(b))`, with no overflow on the way.
---
--- ```lua
--- > cl.logaddexp(1000, 1000)
--- 1000.6931471806
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.logaddexp(a, b) end
Array.logaddexp = cl.logaddexp

--- Gives the binary exponent, as a float.
---
--- ```lua
--- > cl.logb(10)
--- 3.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.logb(a) end
Array.logb = cl.logb

--- Gives the binary exponent, as an `int32`.
---
--- ```lua
--- > cl.ilogb(10)
--- 3
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.ilogb(a) end
Array.ilogb = cl.ilogb

--- Splits into a mantissa and a power of 2.
---
--- ```lua
--- > cl.frexp(10)
--- 0.625    4
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # the mantissa, with a magnitude from 0.5 to below 1
---@return lunacl.Array # the exponent
function cl.frexp(a) end
Array.frexp = cl.frexp

--- Multiplies by 2 to an integer power.
---
--- ```lua
--- > cl.ldexp(0.625, 4)
--- 10.0
--- ```
---@param a lunacl.ArrayLike
---@param n lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.ldexp(a, n) end
Array.ldexp = cl.ldexp

--- Gives the sine of an angle in radians.
---
--- ```lua
--- > cl.array({ 0, math.pi / 2 }):sin()
--- array {2} of float32:
--- {0.0, 1.0}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.sin(a) end
Array.sin = cl.sin

--- Gives the cosine of an angle in radians.
---
--- ```lua
--- > cl.cos(math.pi)
--- -1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.cos(a) end
Array.cos = cl.cos

--- Gives the tangent of an angle in radians.
---
--- ```lua
--- > cl.tan(1)
--- 1.5574077246549
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.tan(a) end
Array.tan = cl.tan

--- Gives the sine and the cosine of an angle in radians.
---
--- ```lua
--- > cl.sincos(0)
--- 0.0    1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # the sine
---@return lunacl.Array # the cosine
function cl.sincos(a) end
Array.sincos = cl.sincos

--- Gives the inverse sine, in radians.
---
--- ```lua
--- > cl.asin(1)
--- 1.5707963267949
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.asin(a) end
Array.asin = cl.asin

--- Gives the inverse cosine, in radians.
---
--- ```lua
--- > cl.acos(-1)
--- 3.1415926535898
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.acos(a) end
Array.acos = cl.acos

--- Gives the inverse tangent, in radians.
---
--- ```lua
--- > cl.atan(1)
--- 0.78539816339745
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.atan(a) end
Array.atan = cl.atan

--- Gives the angle of the point `(x, y)`, from -π to π.
---
--- ```lua
--- > cl.atan2(1, -1)
--- 2.3561944901923
--- ```
---@param y lunacl.ArrayLike
---@param x lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.atan2(y, x) end
Array.atan2 = cl.atan2

--- Gives the hyperbolic sine.
---
--- ```lua
--- > cl.sinh(1)
--- 1.1752011936438
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.sinh(a) end
Array.sinh = cl.sinh

--- Gives the hyperbolic cosine.
---
--- ```lua
--- > cl.cosh(1)
--- 1.5430806348152
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.cosh(a) end
Array.cosh = cl.cosh

--- Gives the hyperbolic tangent.
---
--- ```lua
--- > cl.tanh(1)
--- 0.76159415595576
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.tanh(a) end
Array.tanh = cl.tanh

--- Gives the inverse hyperbolic sine.
---
--- ```lua
--- > cl.asinh(1)
--- 0.88137358701954
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.asinh(a) end
Array.asinh = cl.asinh

--- Gives the inverse hyperbolic cosine.
---
--- ```lua
--- > cl.acosh(2)
--- 1.3169578969248
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.acosh(a) end
Array.acosh = cl.acosh

--- Gives the inverse hyperbolic tangent.
---
--- ```lua
--- > cl.atanh(0.5)
--- 0.54930614433405
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.atanh(a) end
Array.atanh = cl.atanh

--- Gives `sin(π * a)`, which is exactly 0 at whole numbers.
---
--- ```lua
--- > cl.sinpi(1), cl.sinpi(0.5)
--- 0.0    1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.sinpi(a) end
Array.sinpi = cl.sinpi

--- Gives `cos(π * a)`.
---
--- ```lua
--- > cl.cospi(1)
--- -1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.cospi(a) end
Array.cospi = cl.cospi

--- Gives `tan(π * a)`.
---
--- ```lua
--- > cl.tanpi(0.25)
--- 1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.tanpi(a) end
Array.tanpi = cl.tanpi

--- Gives `asin(a) / π`.
---
--- ```lua
--- > cl.asinpi(1)
--- 0.5
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.asinpi(a) end
Array.asinpi = cl.asinpi

--- Gives `acos(a) / π`.
---
--- ```lua
--- > cl.acospi(-1)
--- 1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.acospi(a) end
Array.acospi = cl.acospi

--- Gives `atan(a) / π`.
---
--- ```lua
--- > cl.atanpi(1)
--- 0.25
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.atanpi(a) end
Array.atanpi = cl.atanpi

--- Gives `atan2(y, x) / π`.
---
--- ```lua
--- > cl.atan2pi(1, -1)
--- 0.75
--- ```
---@param y lunacl.ArrayLike
---@param x lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.atan2pi(y, x) end
Array.atan2pi = cl.atan2pi

--- Converts radians to degrees.
---
--- ```lua
--- > cl.degrees(math.pi)
--- 180.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.degrees(a) end
Array.degrees = cl.degrees

--- Converts degrees to radians.
---
--- ```lua
--- > cl.radians(180)
--- 3.1415926535898
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.radians(a) end
Array.radians = cl.radians

--- Gives the error function.
---
--- ```lua
--- > cl.erf(0.5)
--- 0.52049987781305
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.erf(a) end
Array.erf = cl.erf

--- Gives `1 - erf(a)`, and keeps its digits where that is small.
---
--- ```lua
--- > cl.erfc(10)
--- 2.0884875837625e-45
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.erfc(a) end
Array.erfc = cl.erfc

--- Gives the gamma function. That of n + 1 is the factorial of n.
---
--- ```lua
--- > cl.tgamma(5)
--- 24.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.tgamma(a) end
Array.tgamma = cl.tgamma

--- Gives the logarithm of the gamma function's magnitude. For a negative number its absolute error is small, but near a
--- root its relative error is not.
---
--- ```lua
--- > cl.lgamma(101)
--- 363.73937555556
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.lgamma(a) end
Array.lgamma = cl.lgamma

--- Gives what `cl.lgamma` does, and the sign of the gamma function.
---
--- ```lua
--- > cl.lgamma_r(-0.5)
--- 1.2655121234846    -1
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # the logarithm
---@return lunacl.Array # the sign, which is 0 at a pole
function cl.lgamma_r(a) end
Array.lgamma_r = cl.lgamma_r

--- Counts the bits of an integer that are set.
---
--- ```lua
--- > cl.array({ 7, 8 }):popcount()
--- array {2} of int64:
--- {3, 1}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.popcount(a) end
Array.popcount = cl.popcount

--- Counts the zero bits before an integer's highest one.
---
--- ```lua
--- > cl.array({ 1, 128 }, "uint8"):clz()
--- array {2} of uint8:
--- {7, 0}
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.clz(a) end
Array.clz = cl.clz

--- Gives the sine, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_sin(0)
--- 0.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_sin(a) end
Array.native_sin = cl.native_sin

--- Gives the cosine, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_cos(0)
--- 1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_cos(a) end
Array.native_cos = cl.native_cos

--- Gives the tangent, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_tan(0)
--- 0.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_tan(a) end
Array.native_tan = cl.native_tan

--- Gives e to a power, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_exp(0)
--- 1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_exp(a) end
Array.native_exp = cl.native_exp

--- Gives 2 to a power, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_exp2(3)
--- 8.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_exp2(a) end
Array.native_exp2 = cl.native_exp2

--- Gives 10 to a power, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_exp10(2)
--- 100.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_exp10(a) end
Array.native_exp10 = cl.native_exp10

--- Gives the natural logarithm, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_log(1)
--- 0.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_log(a) end
Array.native_log = cl.native_log

--- Gives the logarithm to base 2, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_log2(8)
--- 3.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_log2(a) end
Array.native_log2 = cl.native_log2

--- Gives the logarithm to base 10, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_log10(100)
--- 2.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_log10(a) end
Array.native_log10 = cl.native_log10

--- Gives the square root, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_sqrt(9)
--- 3.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_sqrt(a) end
Array.native_sqrt = cl.native_sqrt

--- Gives 1 over the square root, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_rsqrt(4)
--- 0.5
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_rsqrt(a) end
Array.native_rsqrt = cl.native_rsqrt

--- Gives `1 / a`, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_recip(4)
--- 0.25
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_recip(a) end
Array.native_recip = cl.native_recip

--- Gives `a / b`, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_divide(1, 4)
--- 0.25
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_divide(a, b) end
Array.native_divide = cl.native_divide

--- Gives `a ^ b` for an `a` of 0 or more, as fast as the device can, and only as exactly as it chooses.
---
--- ```lua
--- > cl.native_powr(2, 3)
--- 8.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.native_powr(a, b) end
Array.native_powr = cl.native_powr

--- Gives the sine, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_sin(0)
--- 0.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_sin(a) end
Array.half_sin = cl.half_sin

--- Gives the cosine, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_cos(0)
--- 1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_cos(a) end
Array.half_cos = cl.half_cos

--- Gives the tangent, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_tan(0)
--- 0.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_tan(a) end
Array.half_tan = cl.half_tan

--- Gives e to a power, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_exp(0)
--- 1.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_exp(a) end
Array.half_exp = cl.half_exp

--- Gives 2 to a power, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_exp2(3)
--- 8.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_exp2(a) end
Array.half_exp2 = cl.half_exp2

--- Gives 10 to a power, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_exp10(2)
--- 100.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_exp10(a) end
Array.half_exp10 = cl.half_exp10

--- Gives the natural logarithm, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_log(1)
--- 0.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_log(a) end
Array.half_log = cl.half_log

--- Gives the logarithm to base 2, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_log2(8)
--- 3.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_log2(a) end
Array.half_log2 = cl.half_log2

--- Gives the logarithm to base 10, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_log10(100)
--- 2.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_log10(a) end
Array.half_log10 = cl.half_log10

--- Gives the square root, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_sqrt(9)
--- 3.0
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_sqrt(a) end
Array.half_sqrt = cl.half_sqrt

--- Gives 1 over the square root, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_rsqrt(4)
--- 0.5
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_rsqrt(a) end
Array.half_rsqrt = cl.half_rsqrt

--- Gives `1 / a`, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_recip(4)
--- 0.25
--- ```
---@param a lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_recip(a) end
Array.half_recip = cl.half_recip

--- Gives `a / b`, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_divide(1, 4)
--- 0.25
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_divide(a, b) end
Array.half_divide = cl.half_divide

--- Gives `a ^ b` for an `a` of 0 or more, quickly, and to at least 10 bits.
---
--- ```lua
--- > cl.half_powr(2, 3)
--- 8.0
--- ```
---@param a lunacl.ArrayLike
---@param b lunacl.ArrayLike
---@return lunacl.Array # or a number, for Lua values
function cl.half_powr(a, b) end
Array.half_powr = cl.half_powr
