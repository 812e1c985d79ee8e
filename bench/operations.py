"""The peers' versions of bench/operations.lua. Each gives the work for a library, or None if that lacks it."""

import importlib

import numpy as np

OPERATIONS = {}


def operation(*peers):
    def register(prepare, name=None):
        OPERATIONS[name or prepare.__name__] = lambda lib, size: prepare(lib, size) if lib.xp.__name__ in peers else None

    return register


def is_torch(lib):
    return lib.xp.__name__ == "torch"


def integers(lib, size, end):
    return lib.upload(np.random.default_rng(2).integers(0, end, size, np.int32))


EAGER = "numpy", "cupy", "torch"


@operation(*EAGER)
def topk(lib, size):
    x = lib.uniform(size)
    return (lambda: x.topk(100)) if is_torch(lib) else lambda: lib.xp.argpartition(x, -100)[-100:]


@operation(*EAGER)
def median(lib, size):
    x = lib.uniform(size)
    return lambda: float(lib.xp.median(x))


@operation(*EAGER)
def sort_rows(lib, size):
    m = lib.uniform(size // 256, 256)
    return lambda: lib.xp.sort(m)


@operation(*EAGER)
def float_cumsum(lib, size):
    x = lib.uniform(size)
    return lambda: x.cumsum(0)


@operation(*EAGER, "jax.numpy")
def gather(lib, size):
    x, i = lib.uniform(size), integers(lib, size, size)
    take = (lambda x, i: x.index_select(0, i)) if is_torch(lib) else lib.compile(lambda x, i: x.take(i))
    return lambda: take(x, i)


@operation(*EAGER, "jax.numpy")
def scatter_add(lib, size):
    x, i = lib.uniform(size), integers(lib, size, 1 << 16)

    def add(i, x):
        if lib.xp.__name__ not in ("numpy", "cupy"):
            return lib.add_rows(1 << 16, i, x[:, None])
        totals = lib.xp.zeros(1 << 16, "f")
        lib.xp.add.at(totals, i, x)
        return totals

    add = lib.compile(add)
    return lambda: add(i, x)


@operation("numpy", "cupy")
def weighted_histogram(lib, size):
    x, w = lib.uniform(2, size)
    return lambda: lib.xp.histogram(x, 1000, (0, 1), weights=w)


@operation("numpy", "torch")
def normal(lib, size):
    rng = np.random.default_rng(2)
    return (lambda: lib.xp.randn(size, device="cuda")) if is_torch(lib) else lambda: rng.standard_normal(size, "f")


@operation("numpy", "cupy")
def matmul(lib, size):
    m = lib.uniform(*[4096 if size > 1 << 24 else 1024] * 2)
    return lambda: m @ m


@operation("numpy", "cupy")
def matmul_tall(lib, size):
    m = lib.uniform(size // 16, 3)
    return lambda: m.T @ m


@operation("numpy", "cupy")
def matmul_batch(lib, size):
    m = lib.uniform(size // 128, 3, 3)
    return lambda: m @ m


def add_filter(name, by_opencv, by_ndimage=None):
    def prepare(lib, _size):
        run, module = (by_opencv, "cv2") if lib.xp is np else (by_ndimage, "cupyx.scipy.ndimage")
        if not run:
            return None
        module = importlib.import_module(module)
        photo = lib.upload(np.random.default_rng(2).integers(0, 256, (4000, 6000, 3), np.uint8))
        cross = lib.upload(np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], "f"))

        def work():
            return run(module, photo, cross)

        work.peer = "OpenCV" if lib.xp is np else "CuPy"
        return work

    operation("numpy", "cupy")(prepare, name)


add_filter("sharpen", lambda cv, p, w: cv.filter2D(p, -1, w), lambda nd, p, w: nd.convolve(p, w[..., None], mode="nearest"))
add_filter("blur", lambda cv, p, _: cv.GaussianBlur(p, (17, 17), 2), lambda nd, p, _: nd.gaussian_filter(p, (2, 2, 0), mode="nearest"))
add_filter("shrink", lambda cv, p, _: cv.resize(p, (1700, 1100), interpolation=cv.INTER_AREA))
add_filter("enlarge", lambda cv, p, _: cv.resize(p, (9000, 6000), interpolation=cv.INTER_CUBIC))
add_filter(
    "rotate",
    lambda cv, p, _: cv.warpAffine(p, cv.getRotationMatrix2D((3000, 2000), 17, 1), (6000, 4000), borderMode=cv.BORDER_REPLICATE),
    lambda nd, p, _: nd.rotate(p, 17, reshape=False, order=1, mode="nearest"),
)
add_filter("median_filter", lambda cv, p, _: cv.medianBlur(p, 3), lambda nd, p, _: nd.median_filter(p, (3, 3, 1), mode="nearest"))


def with_scipy(lib, name, work):
    """Gives the work on one of SciPy's modules, or on CuPy's form of it."""
    module = importlib.import_module(("scipy." if lib.xp is np else "cupyx.scipy.") + name)

    def run():
        return work(module)

    run.peer = "SciPy" if lib.xp is np else "CuPy"
    return run


@operation("numpy", "cupy")
def fft2(lib, size):
    side = int(size**0.5) // 2
    z = lib.uniform(side, side).astype("F")
    return with_scipy(lib, "fft", lambda fft: fft.fft2(z, workers=-1)) if lib.xp is np else lambda: lib.xp.fft.fft2(z)


@operation(*EAGER)
def solve(lib, _size):
    a, b = lib.uniform(100000, 4, 4) + lib.upload(4 * np.eye(4, dtype="f")), lib.uniform(100000, 4, 1)
    return lambda: lib.xp.linalg.solve(a, b)


@operation("numpy", "cupy")
def label(lib, _size):
    mask = lib.uniform(4096, 4096) > 0.5
    return with_scipy(lib, "ndimage", lambda ndimage: ndimage.label(mask))


def add_function(name, function, *others, dtype="f"):
    """The result goes to memory that is there already, as lunacl's does from its pool."""

    def prepare(lib, size):
        apply = lib.erf if function == "erf" else getattr(lib.xp, function, None)
        x = lib.upload(np.random.default_rng(2).random(size, dtype))
        rest = [lib.upload(np.array(value, dtype)) if is_torch(lib) and function != "pow" else value for value in others]
        out = lib.xp.empty_like(x)
        return apply and (lambda: apply(x, *rest, out=out))

    operation(*EAGER)(prepare, name)


for each in "exp log sin tan asin tanh log1p cbrt erf round".split():
    add_function(each, each)
for each in ("exp", "log", "sin"):
    add_function(each + "64", each, dtype="d")
add_function("cube", "pow", 3)
add_function("pow", "pow", 1.7)
add_function("atan2", "arctan2", 0.3)
add_function("hypot", "hypot", 0.3)
