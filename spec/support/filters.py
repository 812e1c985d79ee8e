"""Writes pictures, and what SciPy and Pillow make of them, as .npy files: filters.py FOLDER"""

import os
import sys

import numpy as np
from PIL import Image
from scipy import ndimage

MODES = dict(clamp="nearest", constant="grid-constant", wrap="grid-wrap", reflect="reflect", mirror="mirror")
FILTERS = dict(nearest=Image.NEAREST, linear=Image.BILINEAR, cubic=Image.BICUBIC, lanczos=Image.LANCZOS)
FILL = 0.25

os.chdir(sys.argv[1])
random = np.random.default_rng(1)


def save(name, values):
    np.save(name, np.asarray(values, np.float32))


def scipy_filter(function, picture, *arguments, mode, **options):
    """SciPy starts its reflected spline with a sum that is cut short on a very short axis, so such
    pictures are given to it as the periodic ones that they stand for."""
    if mode == "reflect" and options.get("order") == 3 and function is ndimage.map_coordinates:
        picture, mode = np.pad(picture, [(0, n) for n in picture.shape], "symmetric"), "grid-wrap"
    result = function(picture.astype(float), *arguments, mode=mode, cval=FILL, **options)
    return result.round().clip(0, 255) if picture.dtype == np.uint8 else result


for size, (height, width) in dict(dot=(1, 1), row=(1, 19), photo=(472, 709), bytes=(47, 70)).items():
    picture = random.random((height, width), np.float32)
    points = (random.random((2, 2000)) * [[height + 40], [width + 40]] - 20).astype(np.float32)
    picture = (256 * picture).astype(np.uint8) if size == "bytes" else picture
    np.save(size, picture)
    save(f"{size} points", points)
    for border, mode in MODES.items():
        save(f"{size} blur {border}", scipy_filter(ndimage.gaussian_filter, picture, 1.7, mode=mode))
        save(f"{size} convolve {border}", scipy_filter(ndimage.convolve, picture, [[1, 2, 0], [-3, 0, 0.5]], mode=mode))
        for method, order in dict(linear=1, spline=3).items():
            case, options = f"{method} {border}", dict(mode=mode, order=order)
            save(f"{size} sample {case}", scipy_filter(ndimage.map_coordinates, picture, points, **options))
            save(f"{size} shift {case}", scipy_filter(ndimage.shift, picture, (-2.7, 0.4), **options))
            save(f"{size} rotate {case}", scipy_filter(ndimage.rotate, picture, 33, **options))

volume, points = random.random((5, 6, 7), np.float32), (random.random((3, 500)) * 10 - 2).astype(np.float32)
save("volume", volume)
save("volume points", points)
save("volume sample", ndimage.map_coordinates(volume.astype(float), points, order=3, mode="nearest"))

# Away from 0 and 255, since Pillow saturates between its two passes.
photo, colour = np.load("photo.npy"), random.integers(70, 186, (472, 709, 3), np.uint8)
np.save("colour", colour)
for method, code in FILTERS.items():
    for width, height in (181, 128), (1001, 528):  # no centre falls between two pixels
        save(f"resize {method} {width}", Image.fromarray(photo).resize((width, height), code))
        save(f"resize colour {method} {width}", Image.fromarray(colour).resize((width, height), code))
