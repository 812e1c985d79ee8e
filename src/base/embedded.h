/* The files of kernels/ and the reference, compiled in by tools/embed.lua so that nothing has to
 * find them. */
#ifndef LUNACL_EMBEDDED_H
#define LUNACL_EMBEDDED_H

#include <stddef.h>

typedef struct {
  const char *name;
  const unsigned char *bytes;
  size_t size;
} EmbeddedFile;

/* Ends with a NULL name. */
extern const EmbeddedFile embedded_files[];

#endif
