"""Draws arguments for a math function, and measures lunacl's error against a wider type.

usage: accuracy.py draw FOLDER COUNT      writes x32.npy, y32.npy, n32.npy and the same for 64
       accuracy.py check FOLDER NAME...   reads NAME32.npy and NAME64.npy, where they exist, and
                                          prints `name bits ulps x y` for the worst argument
Floats are compared with long doubles. Where NumPy lacks a function for those, mpmath has it.
"""
import os
import sys
import warnings

import mpmath
import numpy as np

warnings.simplefilter("ignore")
mpmath.mp.prec = 100
WIDE = np.longdouble
PI = 4 * np.arctan(WIDE(1))
TYPES = {32: (np.float32, np.uint32), 64: (np.float64, np.uint64)}


def draw(bits, count, rng):
    real, unsigned = TYPES[bits]
    info, share = np.finfo(real), count // 8
    edges = np.array([0, np.inf, np.nan, 1, 2, 3, 0.5, 1.5, 0.25, info.max, info.tiny, info.smallest_subnormal], real)
    edges = np.concatenate([edges, -edges])
    limits = [np.log(info.max), np.log(2) + np.log(WIDE(info.max)), np.log(info.smallest_subnormal), 1, 2, 0.5, 7.5]

    def mixture():
        parts = [
            rng.integers(0, 1 << bits, 2 * share, dtype=unsigned).view(real),
            rng.uniform(-1, 1, share),
            rng.uniform(-10, 10, share),
            rng.uniform(-1, 1, share) * 2.0 ** rng.integers(-30, 40, share),
            rng.uniform(-1.2, 1.2, share) * np.log(info.max) / rng.choice([1, 4], share),
            rng.choice(np.array(limits, float), share) * (1 + rng.normal(size=share) * 2.0 ** -rng.integers(3, bits, share)),
            rng.integers(-400, 400, share // 2) / 2,
            rng.integers(1, 1 << rng.integers(1, 34, share // 2)) * (PI / 2),
        ]
        return rng.permutation(np.concatenate([np.asarray(part).astype(real) for part in parts]))

    x, y = mixture(), mixture()
    # These exponents give powers all over the range of results.
    y[:share] = rng.uniform(-1.1, 1.1, share) * np.log(info.max) / np.log(np.abs(x[:share]))
    x = np.concatenate([np.repeat(edges, len(edges)), x])
    y = np.concatenate([np.tile(edges, len(edges)), y])
    n = rng.integers(-9, 10, len(x)) * rng.choice([1, 1, 1, 11, (1 << 27) + 1], len(x))
    return x, y, n.astype(np.int32)


def by_mpmath(function, special):
    """`special` gives the result where mpmath has none, and None elsewhere."""
    def one(value):
        known = special(value)
        return WIDE(mpmath.nstr(function(mpmath.mpf(value)), 25) if known is None else known)
    return lambda x: np.array([np.nan if value != value else one(float(value)) for value in x], WIDE)


def gamma_special(x):
    if x == 0:
        return np.copysign(np.inf, x)
    if x < 0 and (x == -np.inf or x % 1 == 0):
        return np.nan
    return np.inf if x > 200 else (0.0 if x % 2 < 1 else -0.0) if x < -200 else None


def sinpi(x):
    near = np.fmod(np.abs(x), 2)
    value = np.sin(PI * np.where(near > 1.5, near - 2, np.where(near > 0.5, 1 - near, near)))
    return value * np.copysign(1, x)


def cospi(x):
    near = np.fmod(np.abs(x), 2)
    return np.sin(PI * np.where(near > 1, near - 1.5, 0.5 - near))


def powr(x, y):
    is_undefined = (x < 0) | (y == 0) & ((x == 0) | np.isinf(x)) | (x == 1) & np.isinf(y) | np.isnan(x) | np.isnan(y)
    return np.where(is_undefined, np.nan, np.abs(x) ** y)


def rootn(x, n):
    size = np.abs(x) ** (1 / n)
    return np.where(n % 2 == 1, np.copysign(size, x), np.where((x < 0) | (n == 0), np.nan, size))


def remainder(x, y):
    rest, size = np.fmod(np.abs(x), 2 * np.abs(y)), np.abs(y)
    return (rest - np.where(2 * rest >= 3 * size, 2 * size, np.where(2 * rest > size, size, 0))) * np.copysign(1, x)


def by_magnitude(is_chosen, tie):
    return lambda x, y: np.where(is_chosen(abs(x), abs(y)), x, np.where(is_chosen(abs(y), abs(x)), y, tie(x, y)))


OF_ONE = {name: getattr(np, name) for name in "exp expm1 sinh cosh tanh log log2 log10 log1p cbrt sin cos tan".split()}
OF_ONE.update({"a" + name: getattr(np, "arc" + name) for name in "sin cos tan sinh cosh tanh".split()})
OF_ONE.update({name + "pi": lambda x, f=OF_ONE[name]: f(x) / PI for name in ("asin", "acos", "atan")})
OF_ONE.update(
    sinpi=sinpi, cospi=cospi, tanpi=lambda x: sinpi(x) / cospi(x),
    logb=lambda x: np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(np.abs(x))),
    erf=by_mpmath(mpmath.erf, lambda x: x if x == 0 else np.sign(x) if abs(x) > 30 else None),
    erfc=by_mpmath(mpmath.erfc, lambda x: 1 - np.sign(x) if abs(x) > 30 else None),
    tgamma=by_mpmath(mpmath.gamma, gamma_special),
    lgamma=by_mpmath(lambda x: mpmath.loggamma(x).real, lambda x: np.inf if np.isinf(x) or x <= 0 == x % 1 else None),
)
OF_TWO = dict(
    pow=np.power, powr=powr, hypot=np.hypot, atan2=np.arctan2, atan2pi=lambda y, x: np.arctan2(y, x) / PI,
    fmod=np.fmod, remainder=remainder, maxmag=by_magnitude(np.greater, np.fmax), minmag=by_magnitude(np.less, np.fmin),
)
WITH_COUNT = dict(pown=np.power, rootn=rootn, ldexp=lambda x, n: np.ldexp(x, n.clip(-4096, 4096).astype(int)))


def exact_values(name, x, y, n):
    if name == "nextafter":
        return np.nextafter(x, y).astype(WIDE)
    if name.startswith("^"):
        return np.power(x.astype(WIDE), np.full_like(x, float(name[1:])).astype(WIDE))
    x = x.astype(WIDE)
    if name in OF_ONE:
        return OF_ONE[name](x)
    return OF_TWO[name](x, y.astype(WIDE)) if name in OF_TWO else WITH_COUNT[name](x, n.astype(WIDE))


def errors(name, x, actual, exact):
    """In units of the last place. A wrong NaN or sign of zero counts as infinite."""
    info = np.finfo(actual.dtype)
    # An infinity stands for the power of two just past the greatest float.
    top = WIDE(2) ** info.maxexp
    size = np.clip(np.abs(exact), info.tiny, info.max)
    if name == "lgamma":
        # Below 0 it is the difference of terms that are as large as this.
        size = np.where(x < 0, np.maximum(size, 1 + np.abs(x) * np.log(np.abs(x.astype(WIDE)) + 1)), size)
    unit = np.ldexp(WIDE(1), np.frexp(size)[1] - 1 - info.nmant)
    error = np.abs(np.clip(actual.astype(WIDE), -top, top) - np.clip(exact, -top, top)) / unit
    error[(exact == 0) & (np.signbit(actual) != np.signbit(exact)) & (not name.endswith("mag"))] = np.inf
    error[np.isinf(exact) & (actual != exact)] = np.inf
    return np.where(np.isnan(exact) | np.isnan(actual), np.where(np.isnan(exact) == np.isnan(actual), 0, np.inf), error)


command, folder, *rest = sys.argv[1:]
for bits in TYPES:
    paths = [f"{folder}/{letter}{bits}.npy" for letter in "xyn"]
    if command == "draw":
        for path, values in zip(paths, draw(bits, int(rest[0]), np.random.default_rng(bits))):
            np.save(path, values)
        continue
    for name in rest:
        if os.path.exists(f"{folder}/{name}{bits}.npy"):
            actual = np.load(f"{folder}/{name}{bits}.npy")
            x, y, n = (np.load(path)[: len(actual)] for path in paths)
            error = errors(name, x, actual, exact_values(name, x, y, n))
            worst = error.argmax()
            second = n[worst] if name in WITH_COUNT else y[worst]
            print(name, bits, f"{min(error[worst], 1e9):.2f} at {x[worst]}, {second}: {actual[worst]}")
