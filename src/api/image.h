/* OpenCL image objects. The Lua layer checks sizes and formats, and moves pixels through buffers.
 */
#ifndef LUNACL_IMAGE_H
#define LUNACL_IMAGE_H

#include "api/buffer.h"

typedef struct {
  Buffer memory;           /* It has no bytes. It gives the image a queue and a history. */
  const char *kernel_type; /* As a kernel declares it, such as "image2d_t". */
  cl_image_format format;
  bool has_integers; /* Its channels are integers that are not normalised. */
} Image;

/* Pushes an image for a handle, which is retained. */
Image *image_push_handle(lua_State *L, Queue *queue, cl_mem mem);

Image *image_test(lua_State *L, int index);
Image *image_check(lua_State *L, int index);

void image_open(lua_State *L);

#endif
