/* The bytes that a library reads or writes through callbacks: a regular file's, or else memory. */
#ifndef LUNACL_STREAM_H
#define LUNACL_STREAM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A zeroed stream is empty memory, which grows as it is written. Its owner then frees `data`. */
typedef struct {
  FILE *file;
  char *data;
  uint64_t size, capacity, position;
} Stream;

/* Gives how many bytes it has read, which is fewer at the end. */
size_t stream_read(Stream *stream, void *data, size_t size);

/* Gives false if memory runs out. */
bool stream_write(Stream *stream, const void *data, size_t size);

#endif
