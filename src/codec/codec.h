/* Declares the PNG and JPEG codecs, which work in memory. They never call Lua, so no Lua error can
   skip their clean-up. */
#ifndef LUNACL_CODEC_H
#define LUNACL_CODEC_H

#include <stdbool.h>
#include <stddef.h>

enum { PROBLEM_CAPACITY = 256 };

#define CUT_SHORT "the file is cut short"
#define NO_MEMORY "not enough memory"

/* A growing array of bytes. The caller frees `data`, even after a failure. */
typedef struct {
  unsigned char *data;
  size_t size, capacity;
} Bytes;

/* All but the colour profile may hold the orientation. ImageMagick writes EXIF as hexadecimal. */
typedef enum { EXIF, HEX_EXIF, XMP, ICC, METADATA_KINDS } Metadata;

/* The pixels are rows of interleaved samples. A sample has 1 or 2 bytes, in the host's order. */
typedef struct {
  size_t width, height, channels, sample_size;
  unsigned char *pixels;
  Bytes metadata[METADATA_KINDS];
  char problem[PROBLEM_CAPACITY]; /* This says why a call returned false. */
  bool is_unsupported;            /* If set, `problem` is the name of the format. */
} Picture;

/* If `pixels` is NULL, these read only the header, and the metadata before the pixels. */
bool png_decode(const unsigned char *data, size_t size, Picture *picture);
bool jpeg_decode(const unsigned char *data, size_t size, Picture *picture);

bool png_encode(Picture *picture, Bytes *encoded);
bool jpeg_encode(Picture *picture, int quality, Bytes *encoded);

size_t picture_row_size(const Picture *picture);

/* Sets `problem`, and returns false. */
bool picture_fail(Picture *picture, const char *problem);

/* Ensures capacity for `more` bytes after `size`. */
bool bytes_reserve(Bytes *bytes, size_t more);
bool bytes_append(Bytes *bytes, const void *data, size_t size);

#endif
