"""Times lunacl's peers for bench/run.lua: peers.py cpu|gpu DEVICE SIZE ROW..."""

import os
import statistics
import subprocess
import sys
import time
import warnings

import programs
from operations import OPERATIONS

LEAST_RUNS, MOST_RUNS, BUDGET = 7, 101, 1.0
SMALL, SMALL_REPEATS = 256, 1000
REPEATS = {"small": SMALL_REPEATS, "launch": SMALL_REPEATS}

FOR_LIBRARIES = programs.PROGRAMS | OPERATIONS

FILL = "kernel void fill(float a, global float *x) { x[get_global_id(0)] = a; }"
STARTUP = """
import sys, numpy as np, pyopencl as cl, pyopencl.array as cla
device = [d for p in cl.get_platforms() for d in p.get_devices() if d.name == sys.argv[1]][0]
queue = cl.CommandQueue(cl.Context([device]))
assert cla.sum(cla.to_device(queue, np.array([1, 2, 3], np.float32))).get() == 6
"""


def median(work, sync, repeats):
    def once():
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        sync()
        return (time.perf_counter() - start) / repeats

    # Work that takes seconds varies little, and is run less often.
    once()
    least = 3 if once() > BUDGET / 2 else LEAST_RUNS
    times, start = [], time.perf_counter()
    while len(times) < least or (len(times) < MOST_RUNS and time.perf_counter() - start < BUDGET):
        times.append(once())
    return statistics.median(times)


class Data:
    def __init__(self, size):
        import numpy as np

        random = np.random.default_rng(1)
        self.size, self.side = size, int(size**0.5)
        self.x = random.random(size, dtype=np.float32)
        self.y = random.random(size, dtype=np.float32)
        self.words = random.integers(0, 2**32, size, dtype=np.uint32)
        self.small_integers = (self.words >> 28).astype(np.int32)


def array_rows(xp, ndimage, data):
    """The rows of NumPy, and of CuPy, which has the same interface."""
    x, y, words, integers = map(xp.asarray, (data.x, data.y, data.words, data.small_integers))
    m, bins, random = x.reshape(data.side, data.side), (words >> 24).astype(xp.int32), xp.random.default_rng(1)
    matrix = xp.asarray([[0.9, -0.1, data.side / 10], [0.1, 0.9, 3.5]])
    return {
        "distance": lambda: ((x - y) * (x - y)).sum(),
        "columns": lambda: m.sum(0),
        "transpose": lambda: m.T.copy(order="C"),
        "select": lambda: x[x > 0.5],
        "bincount": lambda: xp.bincount(bins, minlength=256),
        "argsort": lambda: xp.argsort(x, kind="stable"),
        "random": lambda: random.random(data.size, dtype=xp.float32),
        "warp": lambda: ndimage.affine_transform(m, matrix, order=1, mode="nearest"),
        "copy": x.copy,
        "expression": lambda: 2 * x + 3 * y - x * y,
        "sum": x.sum,
        "cumsum": lambda: xp.cumsum(integers, dtype=xp.int32),
        "sort": lambda: xp.sort(words),
    }


def numpy_peer(data, _device):
    import numpy as np

    rows = array_rows(np, None, data)
    del rows["warp"]
    return f"NumPy {np.__version__}", rows, lambda: None


def scipy_peer(data, _device):
    import numpy as np
    import scipy.ndimage

    return f"SciPy {scipy.__version__}", {"warp": array_rows(np, scipy.ndimage, data)["warp"]}, lambda: None


def pillow_peer(_data, _device):
    import numpy as np
    import PIL.Image

    photo = PIL.Image.fromarray(np.random.default_rng(1).integers(0, 256, (4000, 6000, 3), np.uint8))
    return f"Pillow {PIL.__version__}", {"lanczos": lambda: photo.resize((1500, 1000), PIL.Image.LANCZOS)}, lambda: None


def cupy_peer(data, _device):
    import cupy
    import cupyx.scipy.ndimage

    t = cupy.asarray(data.x[:SMALL])
    rows = array_rows(cupy, cupyx.scipy.ndimage, data)
    x = cupy.asarray(data.x)
    rows |= {"small": lambda: t + t, "upload": lambda: cupy.asarray(data.x), "download": x.get}
    rows["random"] = lambda: cupy.random.random(data.size, dtype=cupy.float32)
    return f"CuPy {cupy.__version__}", rows, cupy.cuda.Device().synchronize


def pyopencl_peer(data, device_name):
    import numpy as np
    import pyopencl as cl
    import pyopencl.algorithm
    import pyopencl.array as cla
    import pyopencl.clrandom
    import pyopencl.scan
    import pyopencl.tools

    devices = [d for p in cl.get_platforms() for d in p.get_devices() if d.name == device_name]
    if not devices:
        raise ImportError(f"PyOpenCL does not see '{device_name}'")
    context = cl.Context(devices[:1])
    queue = cl.CommandQueue(context)
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    x, y, words, integers = (
        cla.to_device(queue, a, allocator=pool) for a in (data.x, data.y, data.words, data.small_integers)
    )
    scan = cl.scan.InclusiveScanKernel(context, np.int32, "a + b", neutral="0")
    sort = cl.algorithm.RadixSort(context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    t = cla.to_device(queue, data.x[:SMALL], allocator=pool)
    fill = cl.Program(context, FILL).build().fill
    fill.set_scalar_arg_dtypes([np.float32, None])
    small_buffer, generator = t.data, cl.clrandom.PhiloxGenerator(context, seed=1)
    rows = {
        "distance": lambda: cla.sum((x - y) * (x - y)),
        "random": lambda: generator.uniform(queue, data.size, np.float32, allocator=pool),
        "small": lambda: t + t,
        "launch": lambda: fill(queue, (SMALL,), None, 2, small_buffer),
        "startup": lambda: subprocess.run([sys.executable, "-W", "ignore", "-c", STARTUP, device_name], check=True),
        "copy": x.copy,
        "expression": lambda: 2 * x + 3 * y - x * y,
        "sum": lambda: cla.sum(x),
        "cumsum": lambda: scan(integers, cla.empty_like(integers), allocator=pool),
        "sort": lambda: sort(words, key_bits=32, allocator=pool),
    }
    return f"PyOpenCL {cl.VERSION_TEXT} on {devices[0].platform.version}", rows, queue.finish


def time_programs(kind, size, names):
    # JAX would otherwise take a GPU for the CPU's rows, and most of its memory for itself.
    os.environ |= {"JAX_PLATFORMS": "cpu" if kind == "cpu" else "", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    for peer in programs.PEERS[kind] if names else []:
        try:
            title, library, wait = peer()
        except ImportError as problem:
            print(f"skipped a peer: {problem}")
            continue
        print(f"peer: {title}")
        for name in names:
            try:
                work = FOR_LIBRARIES[name](library, size)
            except ImportError as problem:
                print(f"skipped a peer of {name}: {problem}")
                continue
            if work:
                label = getattr(work, "peer", title.split()[0] if name in programs.PROGRAMS else title.split()[0].split(".")[0])
                print("time", name, label, median(lambda: wait(work()), lambda: None, 1), flush=True)


def time_operations(kind, device, size, names):
    data = None
    for peer in [*([numpy_peer, scipy_peer, pillow_peer] if kind == "cpu" else [cupy_peer]), pyopencl_peer]:
        try:
            data = data or Data(size)
            title, rows, sync = peer(data, device)
        except ImportError as problem:
            print(f"skipped a peer: {problem}")
            continue
        print(f"peer: {title}")
        for name in filter(rows.__contains__, names):
            print("time", name, title.split()[0], median(rows[name], sync, REPEATS.get(name, 1)), flush=True)
        del rows


def main(kind, device, size, *names):
    warnings.simplefilter("ignore")
    operations = [name for name in names if name not in FOR_LIBRARIES]
    if operations:
        time_operations(kind, device, int(size), operations)
    time_programs(kind, int(size), [name for name in names if name in FOR_LIBRARIES])


if __name__ == "__main__":
    main(*sys.argv[1:])
