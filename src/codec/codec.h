/* PNG and JPEG in memory. These functions make no Lua call, so they can always clean up. */
#ifndef LUNACL_CODEC_H
#define LUNACL_CODEC_H

#include <stdbool.h>
#include <stddef.h>

enum { EXIF_CAPACITY = 1 << 16, PROBLEM_CAPACITY = 256 };

/* Rows of interleaved samples, of 1 or 2 bytes in the host's order. */
typedef struct {
  size_t width, height, channels, sample_size;
  unsigned char *pixels;
  size_t exif_size;
  unsigned char exif[EXIF_CAPACITY]; /* from its TIFF header on */
  char problem[PROBLEM_CAPACITY];    /* why a call gave false */
} Picture;

/* From malloc; the caller frees it, after a failure too. */
typedef struct {
  unsigned char *data;
  size_t size, capacity;
} Bytes;

/* With no `pixels`, these read only the header. */
bool png_decode(const unsigned char *data, size_t size, Picture *picture);
bool jpeg_decode(const unsigned char *data, size_t size, Picture *picture);

bool png_encode(Picture *picture, Bytes *encoded);
bool jpeg_encode(Picture *picture, int quality, Bytes *encoded);

size_t picture_row_size(const Picture *picture);
void picture_keep_exif(Picture *picture, const unsigned char *exif, size_t size);
bool picture_fail(Picture *picture, const char *problem);

/* Makes room for `more` bytes after `size`. */
bool bytes_reserve(Bytes *bytes, size_t more);

#endif
