"""Writes and checks the files of tiff_spec.lua and npz_spec.lua: archives.py FOLDER JOB"""

import io
import os
import sys
import zipfile

import numpy as np
import tifffile
from PIL import Image, ImageCms, ImageOps

os.chdir(sys.argv[1])
random = np.random.default_rng(1)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def draw(shape, dtype):
    return (random.random(shape) * (255 if np.dtype(dtype).itemsize == 1 else 30000) - (dtype[0] in "if") * 99).astype(dtype)


def expect(name, values):
    """Prints a picture's name, and saves what it should load as."""
    np.save(name, values)
    print(name)


def retag(name, **values):
    """Changes tags, and leaves the pixels as they were stored."""
    with tifffile.TiffFile(name, mode="r+b") as file:
        for tag, value in values.items():
            file.pages[0].tags[tag].overwrite(value)


def write_odd_blocks():
    """Strips and tiles that hold more or fewer pixels than their tags say."""
    a = draw((20, 24, 3), "uint8")
    for name, data, options in [
        ("padded strip", a, dict(rowsperstrip=10, compression="zlib")),
        ("padded only strip", a, dict(rowsperstrip=20, compression="deflate")),
        ("padded planes", a.transpose(2, 0, 1), dict(rowsperstrip=10, compression="zlib", planarconfig="separate")),
    ]:
        tifffile.imwrite(f"{name}.tif", data, photometric="rgb", **options)
        retag(f"{name}.tif", ImageLength=17)
        expect(name, a[:17])

    grey, jpeg = Image.fromarray(a[..., 0]), io.BytesIO()
    for name, tags in ("narrow", dict(ImageWidth=25)), ("low", dict(ImageLength=21, RowsPerStrip=21)):
        grey.save(f"{name} strip.tif", compression="jpeg")
        retag(f"{name} strip.tif", **tags)
    grey.save(jpeg, "jpeg")
    for name, shape in ("cropped tile", (20, 24)), ("narrow tile", (20, 25)), ("low tile", (21, 24)):
        tifffile.imwrite(f"{name}.tif", iter([jpeg.getvalue()]), shape=shape, dtype="B", tile=(32, 32), compression="zlib")
        retag(f"{name}.tif", Compression=7)
    expect("cropped tile", np.array(Image.open(jpeg)))


def write_tiffs():
    for dtype in "uint8 int8 uint16 int16 uint32 int32 uint64 float16 float32 float64".split():
        a = draw((37, 45, 3), dtype)
        for name, data, options in [
            ("strips", a, dict(rowsperstrip=5, byteorder=">")),
            ("tiles", a, dict(tile=(16, 32), compression="zlib", bigtiff=True)),
            ("planar", a.transpose(2, 0, 1), dict(planarconfig="separate", tile=(16, 16) if dtype[0] == "u" else None)),
        ]:
            tifffile.imwrite(f"{dtype} {name}.tif", data, photometric="rgb", **options)
            expect(f"{dtype} {name}", a)
    grey = draw((9, 11), "uint16")
    tifffile.imwrite("predicted.tif", grey, compression="zlib", predictor=True)
    expect("predicted", grey)
    tifffile.imwrite("white is zero.tif", grey, photometric="miniswhite")
    expect("white is zero", ~grey)
    tifffile.imwrite("mask.tif", grey > 30000)
    expect("mask", grey > 30000)
    bands = draw((9, 11, 7), "float32")
    tifffile.imwrite("bands.tif", bands, photometric="minisblack", planarconfig="contig")
    expect("bands", bands)
    tifffile.imwrite("premultiplied.tif", np.array([[[10, 20, 51, 51], [0, 0, 0, 0]]], "B"), photometric="rgb", extrasamples=[1])
    expect("premultiplied", np.array([[[50, 100, 255, 51], [0, 0, 0, 0]]], "B"))
    for name, extras, kinds in ("alpha first", [51, 7], [1, 0]), ("alpha last", [7, 51], [0, 1]):
        pixel = np.array([[[10, 20, 51, *extras]]], "B")
        tifffile.imwrite(f"{name}.tif", pixel, photometric="rgb", planarconfig="contig", extrasamples=kinds)
        expect(name, np.array([[[50, 100, 255, *extras]]], "B"))

    photo = Image.fromarray(draw((33, 50, 3), "uint8"))
    for name, picture, options, mode in [
        *((way, photo, dict(compression=way), None) for way in ("tiff_lzw", "packbits", "jpeg")),
        ("YCbCr JPEG", photo.convert("YCbCr"), dict(compression="jpeg"), "RGB"),
        ("fax", photo.convert("1"), dict(compression="group4"), None),
        ("alpha", photo.convert("LA"), {}, None),
        ("palette", photo.convert("P"), {}, "RGB"),
        ("CMYK", photo.convert("CMYK"), {}, "RGB"),
    ]:
        picture.save(f"{name}.tif", **options)
        loaded = Image.open(f"{name}.tif")
        expect(name, np.array(loaded.convert(mode) if mode else loaded) != 0 if name == "fax" else np.array(loaded.convert(mode) if mode else loaded))
    for orientation in range(2, 9):
        tifffile.imwrite(f"turned {orientation}.tif", np.array(photo), extratags=[(274, "H", 1, orientation)])
        tagged = photo.copy()
        tagged.getexif()[274] = orientation
        expect(f"turned {orientation}", np.array(ImageOps.exif_transpose(tagged)))

    stack = draw((5, 12, 7), "uint16")
    tifffile.imwrite("stack.tif", stack, imagej=True)
    np.save("stack", stack)
    tifffile.imwrite("one page of five.tif", stack, imagej=True, truncate=True)
    tifffile.imwrite("truncated.tif", stack, truncate=True)
    photo.save("mixed.tif", save_all=True, append_images=[photo.resize((5, 5))], icc_profile=PROFILE)
    photo.convert("YCbCr").save("YCbCr.tif")
    tifffile.imwrite("inks.tif", draw((2, 2, 4), "uint8"), photometric="separated", extratags=[(332, "H", 1, 2)])
    tile = draw((16, 16), "uint8")
    tifffile.imwrite("sparse.tif", iter([tile, None, tile, tile]), shape=(20, 20), dtype="B", tile=(16, 16))
    for ending in "png", "jpg":
        photo.save(f"profiled.{ending}", icc_profile=PROFILE)
    open("profile", "wb").write(PROFILE)
    write_odd_blocks()


def check_tiffs():
    for name in os.listdir():
        if name.startswith("ours ") and name.endswith(".tif"):
            theirs, expected = tifffile.imread(name), np.load(name[:-4] + ".npy")
            assert theirs.dtype == expected.dtype and np.array_equal(theirs, expected), name
    assert np.array_equal(Image.open("ours uint8.tif"), np.load("ours uint8.npy"))
    assert Image.open("ours pages.tif").n_frames == 3
    for ending in "png", "jpg", "tif":
        assert Image.open(f"with profile.{ending}").info["icc_profile"] == open("profile", "rb").read(), ending


ARRAYS = {
    "grid": np.arange(6, dtype="f").reshape(2, 3),
    "columns": np.asfortranarray(np.arange(6, dtype=">i2").reshape(2, 3)),
    "../a/b é": np.array(True),
    "bell\a\x7f": np.array(False),
    "é\t": np.array(True),
    "none": np.zeros((0, 2), "F"),
}


def write_archives():
    np.savez("stored", **ARRAYS, words=np.array(["a"]), objects=np.array([None]))
    np.savez_compressed("deflated", **ARRAYS)
    zipfile.ZIP64_LIMIT = 0
    np.savez("zip64", **ARRAYS)
    zipfile.ZIP64_LIMIT = 1 << 31
    with zipfile.ZipFile("stored.npz", "a") as archive:
        archive.writestr("notes.txt", "some text")
    np.savez_compressed("bomb", zeros=np.zeros(1 << 24, "B"))
    with zipfile.ZipFile("short.npz", "w") as archive:
        member = io.BytesIO()
        np.lib.format.write_array_header_1_0(member, dict(descr="<f4", fortran_order=False, shape=(1 << 40,)))
        archive.writestr("a.npy", member.getvalue())


def check_archives():
    for name, method in ("ours stored.npz", zipfile.ZIP_STORED), ("ours deflated.npz", zipfile.ZIP_DEFLATED):
        assert {member.compress_type for member in zipfile.ZipFile(name).infolist()} == {method}
        loaded = np.load(name)
        assert sorted(loaded) == sorted(ARRAYS) and all(np.array_equal(loaded[key], ARRAYS[key]) for key in ARRAYS)
    assert not list(np.load("ours empty.npz"))


globals()[sys.argv[2]]()
