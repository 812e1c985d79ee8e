"""Writes random array programs in Lua, with the results that NumPy gives: programs.py FIRST LAST [no-float64]

Each is a function of (cl, check). Where lunacl's rules differ from NumPy's, they are applied here.
"""

import random
import sys

import numpy as np

np.seterr(all="ignore")
TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float32 complex64".split()
TYPES += [] if "no-float64" in sys.argv else ["float64", "complex128"]
TOLERANCES = {2: 4e-3, 4: 2e-5, 8: 1e-12}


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
    return a.astype({"c": np.complex128}.get(a.dtype.kind, np.float64))


class Program:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.lines, self.arrays = [], []
        long = self.random.choice([5, 8, 33, 260, 4100])
        self.shape = [self.random.choice([1, 2, 3, 4]) for _ in range(self.random.randint(0, 2))]
        self.shape.insert(self.random.randint(0, len(self.shape)), 0 if self.random.random() < 0.03 else long)
        self.types = self.random.sample(TYPES, 2)

    def keep(self, code, value):
        self.lines.append(f"v[{len(self.arrays)}] = {code}")
        self.arrays.append(value)
        return f"v[{len(self.arrays) - 1}]", value

    def check(self, code, value, scale=None):
        """With a scale, floats may differ by rounding relative to it."""
        value = np.asarray(value)
        error = 0.0
        if scale is not None and value.dtype.kind in "fc":
            need(np.isfinite(value).all() and np.isfinite(scale))
            error = TOLERANCES[value.real.dtype.itemsize] * max(float(scale), 1e-3)
        self.lines.append(f"check({code}, '{value.dtype}', {lua(value.shape)}, {lua(value.ravel())}, {error})")

    def fresh(self, shape, dtype=None):
        dtype = np.dtype(dtype or self.random.choice(self.types))
        values = self.numbers.integers(-40, 40, shape)
        if dtype.kind in "fc":
            values = values / 4 + (1j * self.numbers.integers(-9, 9, shape) if dtype.kind == "c" else 0)
        elif self.random.random() < 0.3:
            values = self.numbers.integers(-(2**63), 2**63, shape)
        values = np.array(values > 0 if dtype.kind == "b" else values).astype(dtype)
        if dtype.kind == "f" and values.size and self.random.random() < 0.2:
            values.flat[self.numbers.integers(0, values.size, 3)] = np.nan, np.inf, -0.0
        return self.keep(f"cl.array({lua(values.ravel())}, '{dtype}'):reshape {lua(shape)}", values)

    def pick(self, kinds="biufc"):
        place = self.random.choice([k for k in range(len(self.arrays)) for _ in range(1 + k)])
        need(self.arrays[place].dtype.kind in kinds)
        return f"v[{place}]", self.arrays[place]

    def partner(self, a, dtype=None):
        shape = list(a.shape[self.random.randint(0, a.ndim - 1) :])
        fitting = [k for k, b in enumerate(self.arrays) if list(b.shape) == shape and dtype in (None, b.dtype)]
        if fitting and self.random.random() < 0.6:
            place = self.random.choice(fitting)
            return f"v[{place}]", self.arrays[place]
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
        dtype = np.dtype(np.float32) if op == "/" and dtype.kind in "biu" else dtype
        need(dtype.kind in {"-": "iufc", "*": "biuf", "/": "f", "//": "iu", "%": "iu", "&": "biu", "~": "biu"}.get(op, "biufc" if op in "+eq" else "biuf"))
        names = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide", "%": "mod"}
        names |= {"&": "bitwise_and", "~": "bitwise_xor", "lt": "less", "eq": "equal"}
        value = getattr(np, names.get(op, op))(a.astype(dtype), b.astype(dtype))
        if op in ("minimum", "maximum") and dtype.kind == "f":  # either zero may win
            return self.check(f"cl.{op}({left}, {right})", value)
        return self.keep(f"cl.{op}({left}, {right})" if op.isalpha() else f"{left} {op} {right}", value)

    def unary(self):
        (name, a), op = self.pick(), self.random.choice("astype astype scalar where abs floor copy".split())
        if op == "astype":
            dtype = self.random.choice(TYPES)
            return self.keep(f"{name}:astype '{dtype}'", cast(a, dtype))
        if op == "scalar":
            need(a.dtype.kind in "iuf")
            return self.keep(f"{name} * 3 + 1", a * a.dtype.type(3) + a.dtype.type(1))
        if op == "where":
            (mask, m), (other, b) = self.partner(a, "bool"), self.partner(a, a.dtype)
            return self.keep(f"cl.where({mask}, {name}, {other})", np.where(m, a, b))
        need(a.dtype.kind in {"abs": "iuf", "floor": "f"}.get(op, "biufc"))
        return self.keep(f"{name}:{op}()", getattr(np, op)(a))

    def function(self):
        (name, a), op = self.pick("fc"), self.random.choice("sqrt exp log sin cos tanh".split())
        need(a.size and np.abs(a).max() < 50)
        value = getattr(np, op)(precise(a)).astype(a.dtype)
        self.check(f"{name}:{op}()", value, np.abs(value).max())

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
        self.lines.append(f"{name}:set({source})")
        a[...] = cast(b, a.dtype).copy()

    def reduce(self):
        op = self.random.choice("sum sum min max mean var argmin argmax any all count_nonzero norm median".split())
        name, a = self.pick("biufc" if op in "sum mean var any all count_nonzero norm" else "biuf")
        need(a.size or op in "sum any all")
        axes = sorted(self.random.sample(range(a.ndim), 1 if "arg" in op else self.random.randint(1, a.ndim)))
        code, axis = f"{name}:{op} {lua([k + 1 for k in axes])}", tuple(axes)
        fraction = np.float32 if a.dtype.kind in "biu" else a.dtype
        size = np.abs(precise(a))
        if op in ("argmin", "argmax"):
            self.check(code, (getattr(a, op)(axes[0]) + 1).astype(np.int32))
        elif op == "sum" and a.dtype.kind in "fc":
            self.check(code, precise(a).sum(axis).astype(a.dtype), size.sum(axis).max(initial=0))
        elif op in ("mean", "var", "norm", "median"):
            need(size.max() < 1e9)
            value = np.sqrt((size**2).sum(axis)) if op == "norm" else getattr(np, op)(precise(a), axis)
            value = value.astype(fraction) if op == "mean" else value.astype(np.zeros(0, fraction).real.dtype)
            self.check(code, value, size.max() if op in ("mean", "median") else np.max(value))
        else:
            value = getattr(np, op)(a, axis)
            self.check(code, np.asarray(value, np.int64) if op == "count_nonzero" else value)

    def scan(self):
        op = self.random.choice(["cumsum", "cumsum", "cummin", "cummax"])
        name, a = self.pick("biufc" if op == "cumsum" else "biuf")
        axis = self.random.choice([None, self.axis(a)])
        code = f"{name}:{op}({'' if axis is None else axis + 1})"
        if op != "cumsum":
            fold = np.minimum if op == "cummin" else np.maximum
            return self.check(code, fold.accumulate(a.ravel() if axis is None else a, axis or 0))
        if a.dtype.kind in "fc":
            return self.check(code, precise(a).cumsum(axis).astype(a.dtype), np.abs(precise(a)).sum(axis).max(initial=0))
        return self.keep(code, a.cumsum(axis, widened(a.dtype)))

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
        for place in {0, len(self.arrays) - 1, self.random.randrange(len(self.arrays))}:
            self.check(f"v[{place}]", self.arrays[place])
        return "\n".join(["local cl, check = ...; local v = {}", *self.lines])


for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
    print(f"--[[{seed}]] {Program(seed).text()}\n\f")
