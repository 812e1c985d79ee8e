/* PNG and JPEG in memory. These functions make no Lua call, so they can always clean up. */
#ifndef LUNACL_CODEC_H
#define LUNACL_CODEC_H

#include <stdbool.h>
#include <stddef.h>

enum { PROBLEM_CAPACITY = 256 };

/* From malloc; the caller frees it, after a failure too. */
typedef struct {
  unsigned char *data;
  size_t size, capacity;
} Bytes;

/* The places where a file may say which way up it is. ImageMagick writes EXIF as hexadecimal. */
typedef enum { EXIF, HEX_EXIF, XMP, METADATA_KINDS } Metadata;

/* Rows of interleaved samples, of 1 or 2 bytes in the host's order. */
typedef struct {
  size_t width, height, channels, sample_size;
  unsigned char *pixels;
  Bytes metadata[METADATA_KINDS];
  char problem[PROBLEM_CAPACITY]; /* why a call gave false */
  bool is_unsupported;            /* If so, `problem` is the name of the format. */
} Picture;

/* With no `pixels`, these read only the header. */
bool png_decode(const unsigned char *data, size_t size, Picture *picture);
bool jpeg_decode(const unsigned char *data, size_t size, Picture *picture);

bool png_encode(Picture *picture, Bytes *encoded);
bool jpeg_encode(Picture *picture, int quality, Bytes *encoded);

size_t picture_row_size(const Picture *picture);
bool picture_fail(Picture *picture, const char *problem);

/* Makes room for `more` bytes after `size`. */
bool bytes_reserve(Bytes *bytes, size_t more);
bool bytes_append(Bytes *bytes, const void *data, size_t size);

#endif
