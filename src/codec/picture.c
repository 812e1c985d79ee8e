#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec.h"

size_t picture_row_size(const Picture *picture) {
  return picture->width * picture->channels * picture->sample_size;
}

void picture_keep_exif(Picture *picture, const unsigned char *exif, size_t size) {
  picture->exif_size = size < EXIF_CAPACITY ? size : EXIF_CAPACITY;
  memcpy(picture->exif, exif, picture->exif_size);
}

bool picture_fail(Picture *picture, const char *problem) {
  snprintf(picture->problem, sizeof picture->problem, "%s", problem);
  return false;
}

bool bytes_reserve(Bytes *bytes, size_t more) {
  if (bytes->capacity - bytes->size >= more) return true;
  size_t capacity = 2 * bytes->size + more;
  unsigned char *data = realloc(bytes->data, capacity);
  if (!data) return false;
  bytes->data = data;
  bytes->capacity = capacity;
  return true;
}
