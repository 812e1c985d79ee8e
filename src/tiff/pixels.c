#include "tiff/pixels.h"

#include <stdio.h>
#include <string.h>

static uint32_t lesser(uint32_t a, uint32_t b) {
  return a < b ? a : b;
}

Page page_of(const Tiff *tiff) {
  Page page = {.is_tiled = tiff->calls.TIFFIsTiled(tiff->file)};
  uint16_t layout = PLANARCONFIG_CONTIG;
  __typeof__(&TIFFGetFieldDefaulted) get = tiff->calls.TIFFGetFieldDefaulted;
  get(tiff->file, TIFFTAG_IMAGEWIDTH, &page.width);
  get(tiff->file, TIFFTAG_IMAGELENGTH, &page.height);
  get(tiff->file, TIFFTAG_SAMPLESPERPIXEL, &page.channels);
  get(tiff->file, TIFFTAG_BITSPERSAMPLE, &page.bits);
  get(tiff->file, TIFFTAG_PLANARCONFIG, &layout);
  get(tiff->file, page.is_tiled ? TIFFTAG_TILEWIDTH : TIFFTAG_IMAGEWIDTH, &page.block_width);
  get(tiff->file, page.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &page.block_height);
  if (!page.is_tiled) page.block_height = lesser(page.block_height, page.height);
  page.is_planar = layout == PLANARCONFIG_SEPARATE;
  return page;
}

size_t page_sample_size(const Page *page) {
  size_t size = 1;
  while (8 * size < page->bits) size *= 2;
  return size;
}

static size_t block_channels(const Page *page) {
  return page->is_planar ? 1 : page->channels;
}

/* Each row of a block begins at a whole byte. */
static size_t block_row_size(const Page *page) {
  return ((size_t)page->block_width * block_channels(page) * page->bits + 7) / 8;
}

double page_block_size(const Page *page) {
  return (double)block_row_size(page) * page->block_height;
}

/* Samples of up to 16 bits that fill no whole bytes are packed from the highest bit. */
static uint16_t packed_sample(const unsigned char *row, size_t place, unsigned bits) {
  size_t first = place * bits, end = first + bits;
  uint32_t window = 0;
  for (size_t byte = first / 8; byte * 8 < end; byte++) window = window << 8 | row[byte];
  return (uint16_t)(window >> -end % 8 & ((1U << bits) - 1));
}

static void copy_row(const Page *page, const unsigned char *from, size_t count, unsigned char *to) {
  size_t size = page_sample_size(page), step = page->is_planar ? size * page->channels : size;
  bool is_packed = 8 * size != page->bits;
  if (!is_packed && step == size) {
    memcpy(to, from, count * size);
    return;
  }
  for (size_t k = 0; k < count; k++, to += step) {
    uint16_t sample = is_packed ? packed_sample(from, k, page->bits) : 0;
    if (size == 1)
      *to = is_packed ? (unsigned char)sample : from[k];
    else
      memcpy(to, is_packed ? (const unsigned char *)&sample : from + k * size, size);
  }
}

/* Some writers pad the last strip to its full height. libdeflate then stops short of the last rows
   that are wanted, and libtiff takes that for success. So the slower zlib reads such a strip. */
static tmsize_t read_strip(const Tiff *tiff, uint32_t place, size_t rows, unsigned char *block,
                           tmsize_t wanted) {
  const TiffCalls *calls = &tiff->calls;
  uint32_t full_rows = UINT32_MAX;
  int decoder = DEFLATE_SUBCODEC_ZLIB;
  calls->TIFFGetField(tiff->file, TIFFTAG_ROWSPERSTRIP, &full_rows);
  bool needs_zlib = rows < full_rows && full_rows != UINT32_MAX &&
                    calls->TIFFGetField(tiff->file, TIFFTAG_DEFLATE_SUBCODEC, &decoder);
  if (needs_zlib) calls->TIFFSetField(tiff->file, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
  tmsize_t size = calls->TIFFReadEncodedStrip(tiff->file, place, block, wanted);
  if (needs_zlib) calls->TIFFSetField(tiff->file, TIFFTAG_DEFLATE_SUBCODEC, decoder);
  return size;
}

static bool read_block(Tiff *tiff, const Page *page, uint32_t x, uint32_t y, uint16_t plane,
                       unsigned char *block, unsigned char *pixels) {
  const TiffCalls *calls = &tiff->calls;
  size_t rows = lesser(page->block_height, page->height - y), row_size = block_row_size(page);
  tmsize_t wanted = (tmsize_t)(row_size * (page->is_tiled ? page->block_height : rows));
  uint32_t place = page->is_tiled ? calls->TIFFComputeTile(tiff->file, x, y, 0, plane)
                                  : calls->TIFFComputeStrip(tiff->file, y, plane);
  /* With no compression, libtiff would give the start of the file as this block's pixels. */
  if (calls->TIFFGetStrileOffset(tiff->file, place) == 0) {
    (void)snprintf(tiff->problem, sizeof tiff->problem,
                   "a strip or a tile is missing, as in a sparse file");
    return false;
  }
  tiff->used_width = lesser(page->block_width, page->width - x);
  tiff->used_height = (uint32_t)rows;
  tmsize_t size = page->is_tiled ? calls->TIFFReadEncodedTile(tiff->file, place, block, wanted)
                                 : read_strip(tiff, place, rows, block, wanted);
  if (size != wanted || tiff->problem[0]) return false;
  size_t count = tiff->used_width * block_channels(page);
  for (size_t row = 0; row < rows; row++)
    copy_row(page, block + row * row_size, count,
             pixels +
                 (((y + row) * page->width + x) * page->channels + plane) * page_sample_size(page));
  return true;
}

bool page_read(Tiff *tiff, const Page *page, unsigned char *block, unsigned char *pixels) {
  for (unsigned plane = 0; plane < (page->is_planar ? page->channels : 1U); plane++)
    for (uint64_t y = 0; y < page->height; y += page->block_height)
      for (uint64_t x = 0; x < page->width; x += page->block_width)
        if (!read_block(tiff, page, (uint32_t)x, (uint32_t)y, (uint16_t)plane, block, pixels))
          return false;
  return true;
}
