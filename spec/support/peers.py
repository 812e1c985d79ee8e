"""Compares lunacl's results with NumPy's and SciPy's: peers.py FOLDER

Each line of FOLDER/cases has a title, the names of the inputs, the number of results, a tolerance and an
expression. spec/support/peers.lua has saved the inputs and the results. This prints each difference.
"""

import os
import sys
import warnings

import numpy as np
import scipy.fft
from scipy import ndimage as nd

warnings.simplefilter("ignore")
os.chdir(sys.argv[1])
MODES = dict(clamp="nearest", constant="constant", wrap="wrap", reflect="reflect", mirror="mirror")


def wide(a):
    return a.astype(np.promote_types(a.dtype, np.float64))


def assigned(a, key, values):
    a = a.copy()
    a[key] = values
    return a


def difference(expected, actual, tolerance, dtype):
    if expected.shape != actual.shape:
        return f"expected shape {expected.shape}, got {actual.shape}"
    if tolerance == 0:
        if actual.ndim > 0 and expected.dtype in (dtype, bool) and actual.dtype != expected.dtype:
            return f"expected {expected.dtype}, got {actual.dtype}"
        is_close = (expected == actual) | (expected != expected) & (actual != actual)
    else:
        # The tolerance counts the rounding errors of the coarsest float that took part.
        floats = [each for each in (dtype, actual.dtype) if each.kind in "fc"]
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1e-30)
        allowed = tolerance * scale * max((np.finfo(each).eps for each in floats), default=2**-23)
        is_close = np.isclose(wide(actual), wide(expected), 0, allowed + (actual.dtype.kind in "iu") / 2, True)
    if is_close.all():
        return None
    place = tuple(np.argwhere(~is_close)[0])
    return f"at {place}, expected {expected[place]}, got {actual[place]}"


for number, line in enumerate(open("cases"), 1):
    title, names, count, tolerance, expression = line.rstrip("\n").split("\t")
    inputs = {name: np.load(f"{number} {name}.npy") for name in names.split()}
    results = eval(expression, {**globals(), **inputs})
    results = results if isinstance(results, (tuple, list)) else [results]
    if len(results) != int(count):
        print(f"{title}: expected {len(results)} results, got {count}")
    for place, expected in enumerate(results[: int(count)], 1):
        dtype = inputs["a"].dtype if inputs else np.dtype("f")
        problem = difference(np.asarray(expected), np.load(f"{number} {place}.npy"), float(tolerance), dtype)
        if problem:
            print(f"{title}, result {place}: {problem}")
