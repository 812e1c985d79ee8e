"""The peers' versions of bench/programs.lua. One text serves NumPy, CuPy, JAX and PyTorch."""

from dataclasses import dataclass
from typing import Any, Callable

import numpy as np


def assign_inside(u, values):
    u[1:-1, 1:-1] = values
    return u


@dataclass
class Library:
    xp: Any
    erf: Callable
    upload: Callable
    add_rows: Callable  # (number of rows, labels, values) gives the sum of the values with each label
    compile: Callable = lambda function: function
    assign_inside: Callable = assign_inside

    def uniform(self, *shape, low=0):
        return self.upload(np.random.default_rng(shape).random(shape, np.float32) + np.float32(low))


def heat(library, side, steps):
    start = library.uniform(side, side)

    @library.compile
    def step(u):
        return library.assign_inside(u, (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) * 0.25)

    def work():
        u = start * 1
        for _ in range(steps):
            u = step(u)
        return u

    return work


def conjugate_gradient(library, _size):
    xp, b = library.xp, library.uniform(256, 256)

    @library.compile
    def step(x, r, p, former):
        product = 4.1 * p - (xp.roll(p, 1, 0) + xp.roll(p, -1, 0) + xp.roll(p, 1, 1) + xp.roll(p, -1, 1))
        stride = former / (p * product).sum()
        r = r - stride * product
        squares = (r * r).sum()
        return x + stride * p, r, r + squares / former * p, squares

    def work():
        state = b * 0, b, b * 1, (b * b).sum()
        for _ in range(50):
            state = step(*state)
        return state

    return work


def applied(library, function, *arguments):
    compiled = library.compile(function)
    return lambda: compiled(*arguments)


def softmax(library, size):
    def work(m):
        e = library.xp.exp(m - library.xp.amax(m, axis=1, keepdims=True))
        return e / e.sum(axis=1, keepdims=True)

    return applied(library, work, library.uniform(size // 1024, 1024))


def standardise(library, size):
    def work(m):
        return (m - m.mean(axis=1, keepdims=True)) / library.xp.sqrt(m.var(axis=1, keepdims=True) + 1e-5)

    return applied(library, work, library.uniform(size // 1024, 1024))


def nbody(library, size):
    def work(bodies):
        dx, dy, dz = (along - along[:, None] for along in bodies)
        r = 1 / library.xp.sqrt(dx * dx + dy * dy + dz * dz + 1e-3)
        w = r * r * r
        return (dx * w).sum(1), (dy * w).sum(1), (dz * w).sum(1)

    return applied(library, work, tuple(library.uniform(3, 16384 if size > 1 << 24 else 4096)))


def kmeans(library, size):
    def work(points, centres):
        d = points[:, None] - centres
        nearest = (d * d).sum(2).argmin(1)
        return library.add_rows(32, nearest, points) / library.add_rows(32, nearest, library.xp.ones_like(points[:, :1]))

    return applied(library, work, library.uniform(size // 64, 8), library.uniform(32, 8))


def options(library, size):
    xp = library.xp

    def normal(v):
        return 0.5 + 0.5 * library.erf(v * 0.70710678)

    def work(price, strike, years):
        spread = 0.3 * xp.sqrt(years)
        d, discounted = (xp.log(price / strike) + 0.065 * years) / spread, strike * xp.exp(-0.02 * years)
        call = price * normal(d) - discounted * normal(d - spread)
        return call, call - price + discounted

    price, strike = library.uniform(2, size, low=1)
    return applied(library, work, price, strike, library.uniform(size, low=0.1))


# Each takes a library and the size, and gives the work to time.
PROGRAMS = {
    "heat": lambda library, size: heat(library, int(size**0.5), 10),
    "heat_small": lambda library, _size: heat(library, 128, 200),
} | {program.__name__: program for program in (conjugate_gradient, softmax, standardise, nbody, kmeans, options)}


def add_with_ufunc(xp):
    def add_rows(count, labels, values):
        totals = xp.zeros((count, values.shape[1]), values.dtype)
        xp.add.at(totals, labels, values)
        return totals

    return add_rows


# Each of these gives a title, a library, and a function that waits for a result.


def with_numpy():
    from scipy.special import erf

    return f"NumPy {np.__version__}", Library(np, erf, np.asarray, add_with_ufunc(np)), lambda _: None


def with_cupy():
    import cupy
    from cupyx.scipy.special import erf

    library = Library(cupy, erf, cupy.asarray, add_with_ufunc(cupy))
    return f"CuPy {cupy.__version__}", library, lambda _: cupy.cuda.Device().synchronize()


def with_jax():
    import jax
    from jax.scipy.special import erf

    def add_rows(count, labels, values):
        return jax.ops.segment_sum(values, labels, count)

    library = Library(jax.numpy, erf, jax.numpy.asarray, add_rows, jax.jit, lambda u, new: u.at[1:-1, 1:-1].set(new))
    return f"jax.jit {jax.__version__} on {jax.devices()[0].platform}", library, jax.block_until_ready


def with_torch():
    import torch

    def add_rows(count, labels, values):
        return values.new_zeros(count, values.shape[1]).index_add(0, labels, values)

    library = Library(torch, torch.erf, lambda a: torch.from_numpy(a).cuda(), add_rows, torch.compile)
    return f"torch.compile {torch.__version__}", library, lambda _: torch.cuda.synchronize()


PEERS = {"cpu": [with_numpy, with_jax], "gpu": [with_cupy, with_torch, with_jax]}
