/* Reads a page's strips or tiles into rows of interleaved samples. */
#ifndef LUNACL_TIFF_PIXELS_H
#define LUNACL_TIFF_PIXELS_H

#include "tiff/handle.h"

/* How the current page is stored. A block is a strip or a tile. */
typedef struct {
  uint32_t width, height, block_width, block_height;
  uint16_t channels, bits;
  bool is_planar, is_tiled;
} Page;

Page page_of(const Tiff *tiff);

/* The bytes of a sample once it is read: the least power of two that holds its bits. */
size_t page_sample_size(const Page *page);

/* The bytes of one decoded block, as a float so that it cannot overflow. */
double page_block_size(const Page *page);

/* `block` is memory for one block. Gives false if the page is damaged. */
bool page_read(Tiff *tiff, const Page *page, unsigned char *block, unsigned char *pixels);

#endif
