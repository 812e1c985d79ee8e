/* Holds the helpers that the PNG and JPEG codecs share. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/codec.h"

size_t picture_row_size(const Picture *picture) {
  return picture->width * picture->channels * picture->sample_size;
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

bool bytes_append(Bytes *bytes, const void *data, size_t size) {
  if (size == 0) return true;
  if (!bytes_reserve(bytes, size)) return false;
  memcpy(bytes->data + bytes->size, data, size);
  bytes->size += size;
  return true;
}
