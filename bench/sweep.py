"""The peers' side of bench/sweep.lua: sweep.py DEVICE_TYPE SIDE LISTING

Each line of the listing has a number, a dtype, a layout and some expressions. This prints
`time NUMBER PEER SECONDS` for each expression that an installed peer can run.
"""
import functools
import importlib
import math
import sys
import time
import warnings

warnings.simplefilter("ignore")
is_cpu, side = sys.argv[1] == "cpu", int(sys.argv[2])
xp = importlib.import_module("numpy" if is_cpu else "cupy")
rng = xp.random.default_rng(1)
size = side * side


def draw(shape, dtype):
    if dtype == "bool":
        return rng.random(shape) < 0.5
    if "int" in dtype:
        return rng.integers(1, 101, shape).astype(dtype)
    return (rng.random(shape) + (1j * rng.random(shape) if "complex" in dtype else 0)).astype(dtype)


NAMES = dict(
    xp=xp, rng=rng, mask=draw(size, "bool"),
    keys=rng.integers(0, 1000, size).astype("i"), places=rng.integers(0, size, size).astype("i"),
    box=lambda count, image: xp.full((count, count, 1)[: image.ndim], 0.01, "f"),
    planar=lambda along_sides, along_channels, image: (along_sides, along_sides, along_channels)[: image.ndim],
    turn=lambda image: NAMES["cv"].getRotationMatrix2D((len(image) / 2,) * 2, 17, 1),
)
SCIPY = "scipy" if is_cpu else "cupyx.scipy"
for name, module in dict(sp=SCIPY + ".special", nd=SCIPY + ".ndimage", ff=SCIPY + ".fft", **(dict(cv="cv2") if is_cpu else {})).items():
    try:
        NAMES[name] = importlib.import_module(module)
    except ImportError:
        print(module, "is not installed")


@functools.lru_cache(1)
def inputs_of(dtype, layout):
    step, picture_side = 2 if layout == "strided" else 1, math.ceil(side / math.sqrt(3))
    a, b = (draw((side, step * side), dtype)[:, ::step] for _ in "ab")
    x, y = (draw(step * size, dtype)[::step] for _ in "xy")
    a, b = (a.T, b.T) if layout == "transposed" else (a, b)
    return dict(NAMES, a=a, b=b, x=x, y=y, p=draw((picture_side, picture_side, 3), dtype))


def median_seconds(work):
    """The first run warms up, unless it is so slow that it has to stand for the others."""
    times = []
    while len(times) < 101 and (len(times) < (4 if is_cpu else 9) or sum(times[1:]) < 0.03):
        start = time.perf_counter()
        work()
        if not is_cpu:
            xp.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
        if is_cpu and times[0] > 0.3:
            return times[0]
    return sorted(times[1:])[(len(times) - 1) // 2]


for line in open(sys.argv[3]):
    number, dtype, layout, *expressions = line.rstrip("\n").split("\t")
    has_opencv = "cv" in NAMES and any("cv." in text for text in expressions)
    for text in expressions:
        # SciPy's filters take seconds where OpenCV's take milliseconds.
        if has_opencv and "nd." in text:
            continue
        peer = "CuPy" if not is_cpu else "OpenCV" if "cv." in text else "SciPy" if any(name in text for name in ("nd.", "sp.", "ff.")) else "NumPy"
        try:
            print("time", number, peer, median_seconds(eval(f"lambda: ({text})", inputs_of(dtype, layout))), flush=True)
        except (NameError, AttributeError, NotImplementedError, TypeError, ValueError):
            pass
