"""Writes random array programs in Lua, with the results that NumPy gives.

    programs.py DATA FIRST LAST [graphs] [no-float64] [no-denormals] [small]

Each is a function of (cl, check, data, v), where data(offset, size) gives bytes of the file DATA, and
v is a table for its arrays. With `graphs`, the programs are long chains of lazy operations.
Where lunacl's rules differ from NumPy's, they are applied here. Inexact results are worked in long
doubles, in which no float64 overflows or underflows.
"""

import random
import sys

import numpy as np

np.seterr(all="ignore")
TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 int64 uint64 float16 float32 float32 complex64".split()
HAS_FLOAT64 = "no-float64" not in sys.argv
TYPES += ["float64", "complex128"] if HAS_FLOAT64 else []
TOLERANCES = {2: 4e-3, 4: 2e-5, 8: 1e-12}

# Lengths at which some algorithm changes; see lua/lunacl/launch/tuning.lua. Programs use both sides of each.
THRESHOLDS = [4, 16, 24, 32, 64, 256, 1024, 2048, 4096]
THRESHOLDS += [] if "small" in sys.argv else [8192, 16384, 65536]

DATA = open(sys.argv[1], "wb")


def store(values):
    """The Lua expression for an array's bytes."""
    offset = DATA.tell()
    return f"data({offset}, {DATA.write(np.ascontiguousarray(values).tobytes())})"


class Skip(Exception):
    """This step does not apply to these operands."""


def need(condition):
    if not condition:
        raise Skip


def lua(value):
    if isinstance(value, (np.ndarray, np.generic)):
        return lua(value.tolist())
    if isinstance(value, complex):
        return lua([value.real, value.imag])
    if isinstance(value, (list, tuple)):
        return "{" + ",".join(map(lua, value)) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return hex(value % 2**64) if abs(value) >= 2**63 else f"({value})"
    return {"nan": "(0/0)", "inf": "(1/0)", "-inf": "(-1/0)"}.get(repr(value), f"({value!r})")


def promote(a, b):
    kinds = a.kind + b.kind
    if set(kinds) == {"i", "u"}:
        need(np.promote_types(a, b).kind == "i")
    for whole, other in (a, b), (b, a):
        if whole.kind in "iu" and other.kind in "fc" and whole.itemsize > 2:
            return np.promote_types(np.float32, other)
    return np.promote_types(a, b)


def cast(a, dtype):
    dtype = np.dtype(dtype)
    a = a.real if a.dtype.kind == "c" and dtype.kind not in "cb" else a
    if a.dtype.kind != "f" or dtype.kind not in "iu":
        return a.astype(dtype)
    limits = np.iinfo(dtype)
    whole = [0 if x != x else int(min(max(x, limits.min), limits.max)) for x in a.ravel().tolist()]
    return np.array(whole, dtype).reshape(a.shape)


def widened(dtype):
    return {"b": np.int64, "i": np.int64, "u": np.uint64}.get(dtype.kind, dtype)


def precise(a):
    return a.astype({"c": np.clongdouble}.get(a.dtype.kind, np.longdouble))


def fraction_type(dtype):
    return np.dtype(np.float32) if dtype.kind in "biu" else dtype


def real_type(dtype):
    return np.zeros(0, fraction_type(dtype)).real.dtype


def flushes(a):
    """Whether the device may take some of these values for 0."""
    if "no-denormals" not in sys.argv or a.dtype.kind not in "fc":
        return False
    sizes = np.abs([a.real, a.imag])
    return bool(((sizes > 0) & (sizes < np.finfo(np.float32).tiny)).any())


class Program:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.lines, self.arrays = [], []
        long = self.random.choice(THRESHOLDS) + self.random.choice([-1, 0, 1, 4])
        self.shape = [self.random.choice([1, 2, 3, 4]) for _ in range(self.random.randint(0, 2 if long < 8000 else 1))]
        if long < 300 and self.random.random() < 0.4:
            self.shape[:1] = [self.random.choice([15, 16, 31, 32, 33])]
        self.shape.insert(self.random.randint(0, len(self.shape)), 0 if self.random.random() < 0.03 else long)
        self.types = self.random.sample(TYPES, 2)

    def keep(self, code, value):
        need(not flushes(value))
        self.lines.append(f"v[{len(self.arrays)}] = {code}")
        self.arrays.append(value)
        return f"v[{len(self.arrays) - 1}]", value

    def check(self, code, value, errors=None):
        """Each part of each element may be off by its entry in `errors`. NaN there allows anything."""
        value = np.asarray(value)
        need(not flushes(value))
        wide = {"b": np.int64, "i": np.int64, "u": np.uint64, "f": np.float64, "c": np.complex128}[value.dtype.kind]
        bounds = "nil" if errors is None else store(errors.astype(np.float64))
        self.lines.append(f"check({code}, '{value.dtype}', {lua(value.shape)}, {store(value.astype(wide))}, {bounds})")

    def check_close(self, code, exact, dtype, scale=None):
        """Floats may differ by rounding, relative to `scale`, or else to each element's own size."""
        exact, limits = np.asarray(exact), np.finfo(dtype)
        parts = np.stack([exact.real, exact.imag] if dtype.kind == "c" else [exact], -1)
        tolerance = TOLERANCES[limits.dtype.itemsize]
        # Beside a part that overflows, the other is judged by its own size.
        sizes = np.abs(exact if scale is None else scale)[..., None]
        sizes = np.where(sizes > limits.max, np.abs(parts), sizes) if scale is None else sizes
        errors = np.broadcast_to(tolerance * sizes + 8 * np.longdouble(limits.smallest_subnormal), parts.shape)
        is_borderline = np.abs(np.abs(parts) - limits.max) <= errors
        is_free = is_borderline & np.isfinite(parts) | (scale is not None) & np.isnan(sizes) & ~np.isnan(parts)
        errors = np.where(np.isfinite(parts.astype(limits.dtype)), np.minimum(errors, limits.max), 0)
        self.check(code, exact.astype(dtype), np.where(is_free, np.nan, errors))

    def integers(self, shape, dtype):
        limits, style = np.iinfo(dtype), self.random.random()
        small = self.numbers.integers(-40, 40, shape)
        if style < 0.4:
            return small.astype(dtype)
        if style < 0.55:
            return self.numbers.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        if style < 0.75:  # a small spread at a large offset, as timestamps have
            offset = self.random.choice([limits.max - 80, limits.min, limits.max // 5, min(limits.max // 2, 2**24)])
            return (small + 40).astype(dtype) + dtype.type(offset)
        ends = np.array([limits.min, limits.min + 1, limits.max - 1, limits.max, limits.max // 2 + 1, 0, 1], dtype)
        return np.where(self.numbers.random(shape) < 0.7, self.numbers.choice(ends, shape), small.astype(dtype))

    def floats(self, shape, dtype):
        limits, style = np.finfo(dtype), self.random.random()
        values = np.array(self.numbers.integers(-40, 40, shape) / 4)
        least = limits.tiny if "no-denormals" in sys.argv else limits.smallest_subnormal
        most, tiny = float(limits.max), float(limits.tiny)
        # Where squares overflow and underflow, where exp does, and the ends of the range.
        scales = [most**0.5, most**0.6, most / 10, tiny**0.5, tiny**0.6, tiny * 4, np.log(most) / 8]
        if style < 0.25:
            values = values * self.random.choice(scales)
        elif style < 0.35:
            values = values + 1 / float(limits.eps) / 16
        elif style < 0.55:
            extremes = np.array([*scales, most, tiny, float(least), 0]) * self.numbers.choice([-1, 1], (*shape, 1))
            chosen = np.take_along_axis(extremes, self.numbers.integers(0, len(scales) + 4, (*shape, 1)), -1)[..., 0]
            values = np.where(self.numbers.random(shape) < self.random.choice([0.02, 0.5]), chosen, values)
        if values.size and self.random.random() < 0.2:
            values.flat[self.numbers.integers(0, values.size, 4)] = np.nan, np.inf, -np.inf, -0.0
        return values.astype(dtype)

    def fresh(self, shape, dtype=None):
        dtype = np.dtype(dtype or self.random.choice(self.types))
        values = np.zeros(shape, dtype)
        if dtype.kind == "c":
            values.real, values.imag = (self.floats(shape, real_type(dtype)) for _ in range(2))
        elif dtype.kind == "b":
            values[...] = self.numbers.random(shape) < self.random.choice([0.5, 0.5, 0.01, 0.99])
        else:
            values[...] = (self.floats if dtype.kind == "f" else self.integers)(shape, dtype)
        code = f"cl.frombytes({store(values)}, '{dtype}')"
        if self.random.random() < 0.15:  # far into its memory, and at an odd offset
            skipped = self.random.choice([3, 1027] if "small" in sys.argv else [3, 65537, 2**20 + 1])
            code = f"cl.concatenate {{ cl.zeros({skipped}, '{dtype}'), {code} }}[{{ {{ {skipped + 1} }} }}]"
        return self.keep(f"{code}:reshape {lua(shape)}", values)

    def pick(self, kinds="biufc"):
        index = self.random.choice([k for k in range(len(self.arrays)) for _ in range(1 + k)])
        need(self.arrays[index].dtype.kind in kinds)
        return f"v[{index}]", self.arrays[index]

    def partner(self, a, dtype=None):
        shape = list(a.shape[self.random.randint(0, a.ndim - 1) :])
        fitting = [k for k, b in enumerate(self.arrays) if list(b.shape) == shape and dtype in (None, b.dtype)]
        if fitting and self.random.random() < 0.6:
            index = self.random.choice(fitting)
            return f"v[{index}]", self.arrays[index]
        return self.fresh([1 if self.random.random() < 0.2 else n for n in shape], dtype)

    def axis(self, a):
        return self.random.randrange(a.ndim)

    def view(self):
        name, a = self.pick()
        if self.random.random() < 0.3:
            axes = self.random.sample(range(a.ndim), a.ndim)
            return self.keep(f"{name}:transpose {lua([k + 1 for k in axes])}", a.transpose(axes))
        need(a.size)
        ranges, slices = [], []
        for n in a.shape:
            low, high = self.random.randint(0, n // 3), n - 1 - self.random.randint(0, n // 3)
            step = self.random.choice([1, 1, 1, 2, -1, -3])
            ranges.append([low + 1, high + 1, step] if step > 0 else [high + 1, low + 1, step])
            slices.append(slice(low, high + 1, step) if step > 0 else slice(high, low - 1 if low else None, step))
        return self.keep(f"{name}[{lua(ranges)}]", a[tuple(slices)])

    def binary(self):
        (left, a), op = self.pick(), self.random.choice("+ - * / // % & ~ minimum maximum lt eq".split())
        right, b = self.partner(a)
        dtype = promote(a.dtype, b.dtype)
        if op == "/":
            dtype = fraction_type(dtype)
        if op in ("lt", "eq") and dtype == np.float32 and HAS_FLOAT64:
            dtype = np.dtype(np.float64)
        kinds = {"-": "iufc", "*": "biuf", "/": "fc", "//": "iuf", "%": "iuf", "&": "biu", "~": "biu"}
        need(dtype.kind in kinds.get(op, "biufc" if op in "+eq" else "biuf"))
        a, b = a.astype(dtype), b.astype(dtype)
        code = f"cl.{op}({left}, {right})" if op.isalpha() else f"{left} {op} {right}"
        if op == "/" and dtype.kind == "c":
            scale = np.where(np.isfinite(a) & np.isfinite(b) & (b != 0), np.abs(precise(a) / precise(b)), np.nan)
            return self.check_close(code, np.where(np.isnan(scale), 0, precise(a) / precise(b)), dtype, scale)
        if op == "//" and dtype.kind == "f":  # as Lua's, which rounds the quotient first
            working = np.promote_types(dtype, np.float32)
            return self.keep(code, np.floor(a.astype(working) / b.astype(working)).astype(dtype))
        names = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide", "%": "mod"}
        names |= {"&": "bitwise_and", "~": "bitwise_xor", "lt": "less", "eq": "equal"}
        value = getattr(np, names.get(op, op))(a, b)
        if op in ("minimum", "maximum", "%") and dtype.kind == "f":  # either zero may come
            return self.check(code, value)
        return self.keep(code, value)

    def unary(self):
        (name, a), op = self.pick(), self.random.choice("astype astype scalar clip where abs floor copy".split())
        if op == "astype":
            dtype = self.random.choice(TYPES)
            return self.keep(f"{name}:astype '{dtype}'", cast(a, dtype))
        if op == "scalar":
            need(a.dtype.kind in "iuf")
            return self.keep(f"{name} * 3 + 1", a * a.dtype.type(3) + a.dtype.type(1))
        if op == "clip":
            need(a.dtype.kind in "iu")
            low, high, limits = self.random.choice([-(2**40), -3, 5]), self.random.choice([9, 4550, 2**40]), np.iinfo(a.dtype)
            bounds = a.dtype.type(max(low, limits.min)), a.dtype.type(min(high, limits.max))
            return self.keep(f"{name}:clip({low}, {high})", np.clip(a, *bounds))
        if op == "where":
            (mask, m), (other, b) = self.partner(a, "bool"), self.partner(a, a.dtype)
            return self.keep(f"cl.where({mask}, {name}, {other})", np.where(m, a, b))
        need(a.dtype.kind in {"abs": "iuf", "floor": "f"}.get(op, "biufc"))
        return self.keep(f"{name}:{op}()", getattr(np, op)(a))

    def function(self):
        name, a = self.pick("fc")
        names = "sqrt exp log sin cos tan sinh cosh tanh" + (" abs" if a.dtype.kind == "c" else " expm1 log1p cbrt atan")
        op = self.random.choice(names.split())
        exact = getattr(np, {"atan": "arctan"}.get(op, op))(precise(a))
        code, dtype = f"{name}:{op}()", real_type(a.dtype) if op == "abs" else a.dtype
        if a.dtype.kind == "c":  # C99 leaves some signs open where the argument is not finite
            code = f"cl.where({name}:isfinite(), {code}, 0)"
            exact = np.where(np.isfinite(a), exact, 0)
        self.check_close(code, exact, dtype)

    def write(self):
        name, a = self.pick() if self.random.random() < 0.3 else self.view()
        if self.random.random() < 0.3:
            mask, m = self.fresh(a.shape, "bool")
            self.lines.append(f"{name}[{mask}] = 1")
            a[m] = 1
            return
        source, b = self.partner(a)
        if self.random.random() < 0.4 and a.dtype.kind != "b":
            source, b = f"{name}:flip() + {name}", np.flip(a) + a
        need(not flushes(b) and not flushes(cast(b, a.dtype)))
        self.lines.append(f"{name}:set({source})")
        a[...] = cast(b, a.dtype).copy()

    def sum_scale(self, a, axis):
        """What a sum's rounding is relative to. It is NaN where a partial sum may overflow, as in NumPy."""
        sizes = np.abs(precise(a))
        scale = np.where(np.isfinite(sizes), sizes, 0).sum(axis)
        return np.where(scale < np.finfo(np.promote_types(a.dtype, np.float32)).max * 0.99, scale, np.nan)

    def statistic(self):
        op = self.random.choice("mean mean var std norm median".split())
        name, a = self.pick("biuf" if op == "median" else "biufc")
        need(a.size and (HAS_FLOAT64 or a.dtype.kind not in "iu" or a.dtype.itemsize < 4))
        axis = tuple(sorted(self.random.sample(range(a.ndim), self.random.randint(1, a.ndim))))
        code, values = f"{name}:{op} {lua([k + 1 for k in axis])}", precise(a)
        if a.dtype.kind == "c":
            need(np.isfinite(a).all())
        if op == "mean":
            sizes = np.abs(values) if a.dtype.kind in "fc" else np.abs(values) * 2.0**-36
            scale = np.where(np.isfinite(sizes), sizes, 0).mean(axis) + np.nan_to_num(np.abs(values.mean(axis)), posinf=0)
            return self.check_close(code, values.mean(axis), fraction_type(a.dtype), scale)
        if op == "median":
            middles = [np.abs(np.quantile(values, 0.5, axis, method=side)) for side in ("lower", "higher")]
            scale = np.nan_to_num(np.maximum(*middles), posinf=0)
            median = np.median(values, axis)
            is_wide = a.dtype.kind in "iu" and (np.abs(median) > 2**24).any()
            return self.check_close(code, median, np.dtype("float64") if is_wide else real_type(a.dtype), scale)
        if op == "norm":
            return self.check_close(code, np.sqrt((np.abs(values) ** 2).sum(axis)), real_type(a.dtype))
        # Subtract an element, so that a large offset costs the reference no digits.
        first = values[tuple(slice(0, 1) if k in axis else slice(None) for k in range(a.ndim))]
        self.check_close(code, getattr(np, op)(values - first, axis), real_type(a.dtype))

    def reduce(self):
        op = self.random.choice("sum sum min max argmin argmax any all count_nonzero".split())
        name, a = self.pick("biufc" if op in "sum any all count_nonzero" else "biuf")
        need(a.size or op in "sum any all")
        axes = sorted(self.random.sample(range(a.ndim), 1 if "arg" in op else self.random.randint(1, a.ndim)))
        code, axis = f"{name}:{op} {lua([k + 1 for k in axes])}", tuple(axes)
        if op in ("argmin", "argmax"):
            self.check(code, (getattr(a, op)(axes[0]) + 1).astype(np.int32))
        elif op == "sum" and a.dtype.kind in "fc":
            need(a.dtype.kind == "f" or np.isfinite(a).all())
            self.check_close(code, precise(a).sum(axis), a.dtype, self.sum_scale(a, axis))
        else:
            value = getattr(np, op)(a, axis)
            self.check(code, np.asarray(value, np.int64) if op == "count_nonzero" else value)

    def scan(self):
        op = self.random.choice(["cumsum", "cumsum", "cummin", "cummax"])
        name, a = self.pick("biufc" if op == "cumsum" else "biuf")
        axis = self.random.choice([None, self.axis(a)])
        code = f"{name}:{op}({'' if axis is None else axis + 1})"
        if op != "cumsum":
            ufunc = np.minimum if op == "cummin" else np.maximum
            return self.check(code, ufunc.accumulate(a.ravel() if axis is None else a, axis or 0))
        if a.dtype.kind in "fc":
            need(a.dtype.kind == "f" or np.isfinite(a).all())
            scale = self.sum_scale(a, axis)
            return self.check_close(code, precise(a).cumsum(axis), a.dtype, np.expand_dims(scale, axis or 0))
        return self.keep(code, a.cumsum(axis, widened(a.dtype)))

    def count(self):
        name, a = self.pick("iuf")
        need(a.size and (HAS_FLOAT64 or a.dtype.kind == "f"))
        edges = np.unique(self.numbers.choice(a.ravel(), 5))
        edges = edges[np.isfinite(edges) & (edges <= 2**63 - 1024 if a.dtype == np.uint64 else True)]
        need(len(edges) > 1)
        if self.random.random() < 0.5:
            positions = np.searchsorted(edges, a, "right") + 1
            sorted_edges = f"cl.frombytes({store(edges)}, '{a.dtype}')"
            return self.check(f"cl.searchsorted({sorted_edges}, {name}, {{ side = 'right' }})", positions.astype(np.int32))
        positions = np.where(a == edges[-1], len(edges) - 1, np.searchsorted(edges, a, "right")).ravel()
        counts = np.bincount(positions, minlength=len(edges) + 1)[1 : len(edges)]
        self.check(f"({name}:histogram {{ bins = {lua(edges)} }})", counts.astype(np.int64))

    def sort(self):
        (name, a), is_descending = self.pick("biuf"), self.random.random() < 0.5
        axis = self.axis(a)
        order = np.argsort((-a if a.dtype.kind == "f" else ~a) if is_descending else a, axis, kind="stable")
        options = f"{{ axis = {axis + 1}, descending = {lua(is_descending)} }}"
        if self.random.random() < 0.5:
            return self.keep(f"{name}:argsort {options}", (order + 1).astype(np.int32))
        return self.keep(f"{name}:sort {options}", np.take_along_axis(a, order, axis))

    def select(self):
        (name, a), op = self.pick(), self.random.choice("mask take scatter_add roll concatenate unique".split())
        axis = self.axis(a)
        if op == "mask":
            mask, m = self.fresh(a.shape[: axis + 1], "bool")
            return self.keep(f"{name}[{mask}]", a[m])
        if op == "roll":
            return self.keep(f"{name}:roll(-7, {axis + 1})", np.roll(a, -7, axis))
        if op == "concatenate":
            return self.keep(f"cl.concatenate({{ {name}, {name}:flip() }}, {axis + 1})", np.concatenate([a, np.flip(a)], axis))
        need(a.size)
        if op == "unique":
            need(a.dtype.kind != "c")
            values, counts = np.unique(a, return_counts=True)
            self.check(f"({name}:unique())", values)
            return self.check(f"select(2, {name}:unique())", counts)
        at = self.numbers.integers(-a.shape[axis], a.shape[axis], 40)
        indices = lua(np.where(at < 0, at, at + 1))
        if op == "take":
            return self.keep(f"{name}:take({indices}, {axis + 1})", a.take(at, axis))
        need(a.dtype.kind in "iu")
        self.lines.append(f"{name}:scatter_add({indices}, 3, {axis + 1})")
        np.add.at(a, (slice(None),) * axis + (at,), a.dtype.type(3))

    def text(self):
        steps = [self.view, self.view, self.binary, self.binary, self.binary, self.unary, self.unary, self.function]
        steps += [self.function, self.statistic, self.statistic, self.statistic, self.count]
        steps += [self.write, self.write, self.reduce, self.reduce, self.scan, self.sort, self.select, self.select]
        self.fresh(self.shape)
        done = 0
        while done < 7:
            try:
                self.random.choice(steps)()
                done += 1
            except Skip:
                pass
        # Only now, so that expressions stay pending across the writes.
        for index in {0, len(self.arrays) - 1, self.random.randrange(len(self.arrays))}:
            self.check(f"v[{index}]", self.arrays[index])
        return "\n".join(["local cl, check, data, v = ...", *self.lines])


class GraphProgram(Program):
    """Its results feed later steps and stay pending, so the scheduler sees whole graphs. The values
    are whole numbers that every dtype here adds exactly, in any order."""

    def __init__(self, seed):
        super().__init__(seed)
        self.types = [self.random.choice(["float32", "float32", "int32", "int64", "uint8", "float64" if HAS_FLOAT64 else "int16"])]
        sizes = [2, 3, 4, 7, 8, 16, 17, 33, 64, 100, 256, 260] + ([] if "small" in sys.argv else [1030, 4100, 16400, 66000])
        most = 3000 if "small" in sys.argv else 300000
        self.shape = [most + 1]
        while np.prod(self.shape, dtype=float) > most:
            self.shape = [self.random.choice(sizes) for _ in range(self.random.choice([1, 2, 2, 2, 3]))]
        self.most = 2 * most

    def integers(self, shape, dtype):
        return self.numbers.integers(-3, 5, shape).astype(dtype)

    floats = integers

    def keep(self, code, value):
        need(value.ndim > 0 and value.size <= self.most)
        need(value.dtype.kind != "f" or np.abs(value).max(initial=0) < 2**24)
        return super().keep(code, value)

    def arithmetic(self):
        (left, a), op = self.pick("iuf"), self.random.choice("+ + - * maximum scalar where".split())
        if op == "scalar":
            return self.keep(f"2 * {left} + 1", a * a.dtype.type(2) + a.dtype.type(1))
        # Any earlier array that broadcasts, so that a reduction often meets its own input again.
        fitting = [k for k, b in enumerate(self.arrays) if b.dtype == a.dtype and broadcasts(a.shape, b.shape)]
        index = self.random.choice(fitting)
        right, b = (f"v[{index}]", self.arrays[index]) if self.random.random() < 0.85 else self.partner(a, a.dtype)
        need(np.prod(np.broadcast_shapes(a.shape, b.shape), dtype=float) <= self.most)
        if op == "where":
            return self.keep(f"cl.where({left}:gt({right}), {right}, 1)", np.where(a > b, b, a.dtype.type(1)))
        code = f"cl.maximum({left}, {right})" if op == "maximum" else f"{left} {op} {right}"
        return self.keep(code, {"+": np.add, "-": np.subtract, "*": np.multiply, "maximum": np.maximum}[op](a, b))

    def reduction(self):
        (name, a), op = self.pick("iuf"), self.random.choice("sum sum sum max min argmax".split())
        axes = sorted(self.random.sample(range(a.ndim), 1 if op == "argmax" else self.random.randint(1, a.ndim)))
        keepdims = self.random.random() < 0.7
        options = f"axis = {lua([k + 1 for k in axes])}, keepdims = {lua(keepdims)}"
        if op == "argmax":
            value = a.argmax(axes[0], keepdims=keepdims) + 1
            return self.keep(f"({name}:argmax {{ {options} }} % 5):astype '{a.dtype}'", np.array(value % 5, a.dtype))
        need(op != "sum" or a.dtype.kind != "f" or np.abs(a).sum(tuple(axes), np.float64).max() < 2**24)
        value = getattr(a, op)(tuple(axes), keepdims=keepdims).astype(a.dtype)
        return self.keep(f"{name}:{op} {{ {options}, dtype = '{a.dtype}' }}", np.array(value))

    def reshape(self):
        (name, a), op = self.pick(), self.random.choice("unsqueeze unsqueeze flip row split broadcast".split())
        axis = self.axis(a)
        if op == "unsqueeze":
            need(a.ndim < 4)
            axis += self.random.randint(0, 1)
            return self.keep(f"{name}:unsqueeze({axis + 1})", np.expand_dims(a, axis))
        if op == "flip":
            return self.keep(f"{name}:flip({axis + 1})", np.flip(a, axis))
        if op == "row":
            row = self.random.randrange(len(a))
            need(a.ndim > 1)
            return self.keep(f"{name}[{row + 1}]", a[row])
        if op == "split":
            need(a.shape[axis] % 2 == 0 and a.ndim < 4)
            shape = (*a.shape[:axis], a.shape[axis] // 2, 2, *a.shape[axis + 1 :])
            return self.keep(f"{name}:reshape {lua(shape)}", a.reshape(shape))
        need(a.ndim < 4)
        return self.keep(f"{name}:broadcast_to {lua((3, *a.shape))}", np.broadcast_to(a, (3, *a.shape)))

    def shift(self):
        name, a = self.pick()
        if self.random.random() < 0.55:
            axis, count = self.axis(a), self.random.choice([1, -1, 2, -19, 70001])
            return self.keep(f"{name}:roll({count}, {axis + 1})", np.roll(a, count, axis))
        border = self.random.choice("constant constant clamp wrap reflect mirror".split())
        widths = [[self.random.choice([0, 1, 1, 2, 20]) for _ in range(2)] for _ in a.shape]
        need(np.prod([n + sum(pair) for n, pair in zip(a.shape, widths)], dtype=float) <= self.most)
        if border == "constant":
            return self.keep(f"{name}:pad({lua(widths)}, {{ fill = 3 }})", np.pad(a, widths, constant_values=3))
        # NumPy before 1.25 pads wrongly past one period.
        value = a
        for axis, (before, after) in enumerate(widths):
            value = value.take(border_indices(a.shape[axis], before, after, border), axis)
        return self.keep(f"{name}:pad({lua(widths)}, {{ border = '{border}' }})", value)

    def gather(self):
        name, a = self.pick()
        axis, op = self.axis(a), self.random.choice(["list", "computed", "along"])
        length = a.shape[axis]
        if op == "list":
            at = self.numbers.integers(0, length, self.random.choice([[5], [40], [2, 17]]))
            need(a.ndim + at.ndim <= 5 and a.size // length * at.size <= self.most)
            return self.keep(f"{name}:take({lua(at + 1)}, {axis + 1})", a.take(at, axis))
        other, b = self.pick("iuf")
        at, options = b.astype(np.int64) % length, f"{{ axis = {axis + 1}, mode = 'wrap', origin = 0 }}"
        if op == "computed":
            need(a.ndim + b.ndim <= 5 and a.size // length * b.size <= self.most)
            return self.keep(f"{name}:take({other}:astype 'int64', {options})", a.take(at, axis))
        need(b.ndim == a.ndim and all(k == axis or n == b.shape[k] for k, n in enumerate(a.shape)))
        return self.keep(f"{name}:take_along_axis({other}:astype 'int64', {options})", np.take_along_axis(a, at, axis))

    def write(self):
        name, a = self.pick()
        need(a.flags.writeable)
        if self.random.random() < 0.5:  # a stencil in place
            need(min(a.shape) > 2 and (a.dtype.kind != "f" or np.abs(a).max() < 2**23))
            inner, before, after = ([bounds] * a.ndim for bounds in ([2, -2], [1, -3], [3, -1]))
            self.lines.append(f"{name}[{lua(inner)}] = {name}[{lua(before)}] + {name}[{lua(after)}]")
            a[(slice(1, -1),) * a.ndim] = a[(slice(0, -2),) * a.ndim] + a[(slice(2, None),) * a.ndim]
            return
        source, b = self.partner(a, a.dtype)
        self.lines.append(f"{name}:set({source})")
        a[...] = b.copy()

    def evaluate(self):
        self.lines.append(f"cl.eval({', '.join(self.pick()[0] for _ in range(3))})")

    def consume(self):
        name, a = self.pick("iu")
        self.check(f"{name}:cumsum(1)", a.cumsum(0, widened(a.dtype)))

    def text(self):
        steps = [self.arithmetic] * 8 + [self.reduction] * 5 + [self.view, self.reshape, self.shift] * 2
        steps += [self.gather, self.gather, self.shift, self.write, self.evaluate, self.consume]
        self.fresh(self.shape)
        while len(self.lines) < 14:
            try:
                self.random.choice(steps)()
            except Skip:
                pass
        results = sorted({0, *range(len(self.arrays))[-3:], self.random.randrange(len(self.arrays))})
        self.lines.append(f"cl.eval({', '.join(f'v[{index}]' for index in results)})")
        for index in results:
            self.check(f"v[{index}]", self.arrays[index])
        return "\n".join(["local cl, check, data, v = ...", *self.lines])


def broadcasts(first, second):
    return all(m == n or 1 in (m, n) for m, n in zip(first[::-1], second[::-1]))


def border_indices(length, before, after, border):
    """Walks outward from each end, turning round as the border says."""

    def walk(at, direction, count):
        for _ in range(count):
            if 0 <= at + direction < length:
                at += direction
            elif border == "wrap":
                at = (at + direction) % length
            elif border != "clamp":
                direction = -direction
                at += direction if border == "mirror" and length > 1 else 0
            yield at

    return [*list(walk(0, -1, before))[::-1], *range(length), *walk(length - 1, 1, after)]


for seed in range(int(sys.argv[2]), int(sys.argv[3]) + 1):
    print(f"--[[{seed}]] {(GraphProgram if 'graphs' in sys.argv else Program)(seed).text()}\n\f")
