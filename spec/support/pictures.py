"""Reference pixels for the image file specs: pictures.py OUT jpeg | orientations | png FOLDER | photos FOLDER

Prints a line for each picture: its path, a file of its raw samples, and its shape.
Pillow narrows 16-bit colour, so PNG is decoded here, from the specification.
"""

import io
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


def tiff(order, kind, layout, *values, tag=0x0112):
    """EXIF data with one tag. A value of more than four bytes follows the directory."""
    value = struct.pack(order + layout, *values)
    count = 1 if kind in (5, 10) else len(values)
    inline, rest = (value, b"") if len(value) <= 4 else (struct.pack(order + "I", 26), value)
    mark = b"II" if order == "<" else b"MM"
    return mark + struct.pack(order + "HIHHHI4sI", 42, 8, 1, tag, kind, count, inline, 0) + rest


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def text_chunks(keyword, text):
    yield chunk(b"tEXt", keyword + b"\0" + text)
    yield chunk(b"zTXt", keyword + b"\0\0" + zlib.compress(text))
    yield chunk(b"iTXt", keyword + b"\0\0\0\0\0" + text)
    yield chunk(b"iTXt", keyword + b"\0\1\0\0\0" + zlib.compress(text))


def make_orientations(out):
    """One PNG with each way to state an orientation, before the pixels and after them."""
    six, other_tag = tiff("<", 3, "H", 6), tiff("<", 3, "H", 6, tag=0x0128)
    types = [(1, "B", 6), (3, "H", 8), (3, "3H", 5, 1, 1), (4, "I", 6), (5, "2I", 6, 2), (5, "2I", 6, 0), (6, "b", 2)]
    types += [(8, "h", 4), (9, "i", 7), (10, "2i", -6, -1), (11, "f", 3), (12, "d", 8), (12, "d", 6.5), (16, "Q", 5)]
    ways = [chunk(b"eXIf", tiff(order, *entry)) for order in "<>" for entry in types]
    xmp = list(text_chunks(b"XML:com.adobe.xmp", b'<rdf:Description tiff:Orientation="3"/>'))
    xmp += text_chunks(b"XML:com.adobe.xmp", b" " * 70000 + b"<tiff:Orientation>8</tiff:Orientation>")
    digits = (b"Exif\0\0" + tiff(">", 3, "H", 5)).hex().encode()
    raw = list(text_chunks(b"Raw profile type exif", b"\nexif\n      32\n%s\n%s\n" % (digits[:40], digits[40:])))
    ways += xmp + raw + [chunk(b"tEXt", b"exif\0" + six), xmp[1] + xmp[4], xmp[4] + xmp[1], raw[1] + xmp[0]]
    for data in six, other_tag, tiff("<", 3, "H", 1), tiff("<", 3, "H", 9), tiff("<", 1, "B", 6):
        ways += [chunk(b"eXIf", data) + xmp[2], raw[0] + chunk(b"eXIf", data)]
    plain = io.BytesIO()
    Image.fromarray(np.arange(6, dtype=np.uint8).reshape(2, 3)).save(plain, "png")
    plain = plain.getvalue()
    for number, way in enumerate(ways):
        for at in 33, -12:
            path = out / f"way{number}at{at}.png"
            path.write_bytes(plain[:at] + way + plain[at:])
            yield path


def decode_upright(path):
    picture = Image.open(path)
    picture.load()  # Older versions of Pillow would miss what follows the pixels.
    picture = ImageOps.exif_transpose(picture)
    return np.asarray(picture if picture.mode == "L" else picture.convert("RGB"))


def main(out, kind, folder=None):
    out = pathlib.Path(out)
    makers = {"jpeg": make_jpegs, "orientations": make_orientations}
    paths = makers[kind](out) if kind in makers else pathlib.Path(folder).glob("*.png" if kind == "png" else "*.jpg")
    for path in sorted(paths):
        pixels = decode_png(path.read_bytes()) if kind == "png" else decode_upright(path)
        samples = out / f"{path.name}.raw"
        samples.write_bytes(pixels.tobytes())
        print(path, samples, " ".join(map(str, pixels.shape)), sep="\t")


main(*sys.argv[1:])
