"""Writes NumPy's product of two .npy files, worked in double precision: products.py FOLDER COUNT"""

import sys

import numpy as np

folder = sys.argv[1]
for case in range(1, int(sys.argv[2]) + 1):
    a, b = (np.load(f"{folder}/{name}{case}.npy") for name in "ab")
    wide = np.promote_types(a.dtype, np.float64)
    np.save(f"{folder}/c{case}.npy", (a.astype(wide) @ b.astype(wide)).astype(a.dtype))
