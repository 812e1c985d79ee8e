"""Reference pixels for the image file specs: pictures.py OUT jpeg | png FOLDER | photos FOLDER

Prints a line for each picture: its path, a file of its raw samples, and its shape.
Pillow narrows 16-bit colour, so PNG is decoded here, from the specification.
"""

import pathlib
import struct
import sys
import zlib

import numpy as np
from PIL import Image, ImageOps

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def unfilter(kind, row, above, step):
    for k in range(len(row)):
        a, b, c = (row[k - step] if k >= step else 0), above[k], (above[k - step] if k >= step else 0)
        paeth = min((a, b, c), key=lambda value: abs(a + b - c - value))
        row[k] = (row[k] + (0, a, b, (a + b) // 2, paeth)[kind]) % 256
    return row


def decode_png(data):
    chunks, at = {}, 8
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        chunks[name] = chunks.get(name, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    width, height, depth, colour, _, _, interlaced = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    channels = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[colour]
    stream, at = zlib.decompress(chunks[b"IDAT"]), 0
    samples = np.zeros((height, width, channels), np.int64)
    for x, y, x_step, y_step in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        part = samples[y::y_step, x::x_step]
        size = (part.shape[1] * channels * depth + 7) // 8
        above = bytes(size)
        for line in part if size else []:
            above = unfilter(stream[at], bytearray(stream[at + 1 : at + 1 + size]), above, max(channels * depth // 8, 1))
            bits = np.unpackbits(np.frombuffer(above, np.uint8))[: line.size * depth]
            line[...] = (bits.reshape(-1, depth) @ (1 << np.arange(depth))[::-1]).reshape(line.shape)
            at += size + 1
    clear = chunks.get(b"tRNS")
    if colour == 3:
        palette = np.frombuffer(chunks[b"PLTE"], np.uint8).reshape(-1, 3)
        if clear:
            palette = np.column_stack([palette, list(clear.ljust(len(palette), b"\xff"))])
        return palette[samples[..., 0]].astype(np.uint8)
    most = 65535 if depth == 16 else 255
    pixels = samples * most // (2**depth - 1)
    if clear:
        pixels = np.dstack([pixels, most * (samples != np.frombuffer(clear, ">u2")).any(axis=2)])
    return (pixels[..., 0] if pixels.shape[2] == 1 else pixels).astype(np.uint16 if depth == 16 else np.uint8)


def make_jpegs(out):
    y, x = np.mgrid[:40, :56]
    inks = np.dstack([4 * x, 6 * y, 2 * (x + y), x]).astype(np.uint8)
    for mode, progressive in [("RGB", False), ("RGB", True), ("L", False), ("CMYK", False)]:
        path = out / f"{mode}{progressive}.jpg"
        Image.frombytes("CMYK", (56, 40), inks.tobytes()).convert(mode).save(path, progressive=progressive)
        yield path


def decode_jpeg(path):
    picture = ImageOps.exif_transpose(Image.open(path))
    return np.asarray(picture if picture.mode == "L" else picture.convert("RGB"))


def main(out, kind, folder=None):
    out = pathlib.Path(out)
    paths = make_jpegs(out) if kind == "jpeg" else pathlib.Path(folder).glob("*.png" if kind == "png" else "*.jpg")
    for path in sorted(paths):
        pixels = decode_png(path.read_bytes()) if kind == "png" else decode_jpeg(path)
        samples = out / f"{path.name}.raw"
        samples.write_bytes(pixels.tobytes())
        print(path, samples, " ".join(map(str, pixels.shape)), sep="\t")


main(*sys.argv[1:])
