#include "tiff/pages.h"

#include <string.h>

#include "api/file.h"
#include "base/fields.h"
#include "memory/host.h"
#include "tiff/pixels.h"

enum { STRIP_BYTES = 1 << 18, LARGEST_PALETTE_BITS = 16 };

static Tiff *tiff_check(lua_State *L, bool is_written) {
  Tiff *tiff = object_check(L, 1, &tiff_kind);
  luaL_argcheck(L, tiff->file && tiff->is_written == is_written, 1, "not open for that");
  if (!is_written) file_check_kept(L, 1);
  tiff->problem[0] = '\0';
  return tiff;
}

/* (open file or string, its size) gives a handle at the first page. */
static int l_read_tiff(lua_State *L) {
  Tiff *tiff = tiff_push(L);
  tiff->stream = file_keep_stream(L, 1, -1);
  return tiff_start(tiff, "rm") ? 1 : tiff_push_problem(L, tiff);
}

/* Goes to the next page, and gives false if there is none. */
static int l_next_page(lua_State *L) {
  Tiff *tiff = tiff_check(L, false);
  bool has_next = !tiff->calls.TIFFLastDirectory(tiff->file);
  if (has_next && !tiff->calls.TIFFReadDirectory(tiff->file)) return tiff_push_problem(L, tiff);
  lua_pushboolean(L, has_next);
  return 1;
}

static void set_short(lua_State *L, const Tiff *tiff, const char *name, uint32_t tag) {
  uint16_t value = 0;
  if (tiff->calls.TIFFGetFieldDefaulted(tiff->file, tag, &value)) field_set_integer(L, name, value);
}

static void set_bytes(lua_State *L, const char *name, const void *bytes, size_t size) {
  lua_pushlstring(L, bytes, size);
  lua_setfield(L, -2, name);
}

static void set_lists(lua_State *L, const Tiff *tiff, const Page *page) {
  __typeof__(&TIFFGetField) get = tiff->calls.TIFFGetField;
  uint32_t size = 0;
  uint16_t count = 0, *extras = NULL, *red = NULL, *green = NULL, *blue = NULL;
  const char *bytes = NULL;
  if (get(tiff->file, TIFFTAG_ICCPROFILE, &size, &bytes)) set_bytes(L, "icc", bytes, size);
  if (get(tiff->file, TIFFTAG_IMAGEDESCRIPTION, &bytes)) field_set_string(L, "description", bytes);
  if (!get(tiff->file, TIFFTAG_EXTRASAMPLES, &count, &extras)) count = 0;
  field_set_integer(L, "colour_samples", page->channels - count);
  for (int extra = count - 1; extra >= 0; extra--)
    if (extras[extra] == EXTRASAMPLE_ASSOCALPHA)
      field_set_integer(L, "premultiplied_by", page->channels - count + extra);
  if (page->bits > LARGEST_PALETTE_BITS || !get(tiff->file, TIFFTAG_COLORMAP, &red, &green, &blue))
    return;
  set_bytes(L, "red", red, sizeof *red << page->bits);
  set_bytes(L, "green", green, sizeof *red << page->bits);
  set_bytes(L, "blue", blue, sizeof *red << page->bits);
}

/* Gives the tags of the current page. */
static int l_tags(lua_State *L) {
  Tiff *tiff = tiff_check(L, false);
  Page page = page_of(tiff);
  uint16_t compression = COMPRESSION_NONE;
  uint32_t depth = 1;
  tiff->calls.TIFFGetFieldDefaulted(tiff->file, TIFFTAG_COMPRESSION, &compression);
  tiff->calls.TIFFGetFieldDefaulted(tiff->file, TIFFTAG_IMAGEDEPTH, &depth);
  lua_newtable(L);
  field_set_integer(L, "offset", (lua_Integer)tiff->calls.TIFFCurrentDirOffset(tiff->file));
  field_set_integer(L, "width", page.width);
  field_set_integer(L, "height", page.height);
  field_set_integer(L, "depth", depth);
  field_set_integer(L, "channels", page.channels);
  field_set_integer(L, "bits", page.bits);
  field_set_integer(L, "compression", compression);
  lua_pushnumber(L, page_block_size(&page));
  lua_setfield(L, -2, "block_size");
  lua_pushboolean(L, tiff->calls.TIFFIsCODECConfigured(compression));
  lua_setfield(L, -2, "has_decoder");
  set_short(L, tiff, "format", TIFFTAG_SAMPLEFORMAT);
  set_short(L, tiff, "photometric", TIFFTAG_PHOTOMETRIC);
  set_short(L, tiff, "orientation", TIFFTAG_ORIENTATION);
  set_short(L, tiff, "planes", TIFFTAG_PLANARCONFIG);
  set_short(L, tiff, "inks", TIFFTAG_INKSET);
  set_lists(L, tiff, &page);
  return 1;
}

/* (handle, the page's offset, host memory of the page's size) */
static int l_read_page(lua_State *L) {
  Tiff *tiff = tiff_check(L, false);
  uint64_t offset = (uint64_t)luaL_checkinteger(L, 2);
  Host *host = host_check(L, 3);
  host_wait(L, host, WRITE);
  if (!tiff->calls.TIFFSetSubDirectory(tiff->file, offset)) return tiff_push_problem(L, tiff);
  tiff->problem[0] = '\0';
  uint16_t compression = COMPRESSION_NONE;
  tiff->calls.TIFFGetFieldDefaulted(tiff->file, TIFFTAG_COMPRESSION, &compression);
  if (compression == COMPRESSION_JPEG)
    tiff->calls.TIFFSetField(tiff->file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  Page page = page_of(tiff);
  double size = (double)page.width * page.height * page.channels * (double)page_sample_size(&page);
  if (size != (double)host_bytes(host) || page_block_size(&page) == 0)
    return tiff_push_problem(L, tiff);
  Host *block = host_new(L, &dtype_uint8, (size_t)page_block_size(&page));
  lua_toclose(L, -1);
  tiff_check(L, false);
  if (!page_read(tiff, &page, (unsigned char *)block->data, (unsigned char *)host->data))
    return tiff_push_problem(L, tiff);
  lua_pushboolean(L, true);
  return 1;
}

/* (whether it is a BigTIFF) gives a handle that writes into memory. */
static int l_write_tiff(lua_State *L) {
  const char *mode = lua_toboolean(L, 1) ? "w8" : "w";
  Tiff *tiff = tiff_push(L);
  tiff->is_written = true;
  return tiff_start(tiff, mode) ? 1 : tiff_push_problem(L, tiff);
}

/* The table at index 2 has the tags. */
static bool write_tags(lua_State *L, const Tiff *tiff, uint32_t rows_per_strip) {
  static const struct {
    const char *name;
    uint32_t tag;
  } numbers[] = {{"width", TIFFTAG_IMAGEWIDTH},         {"height", TIFFTAG_IMAGELENGTH},
                 {"channels", TIFFTAG_SAMPLESPERPIXEL}, {"bits", TIFFTAG_BITSPERSAMPLE},
                 {"format", TIFFTAG_SAMPLEFORMAT},      {"photometric", TIFFTAG_PHOTOMETRIC},
                 {"compression", TIFFTAG_COMPRESSION},  {"planes", TIFFTAG_PLANARCONFIG}};
  __typeof__(&TIFFSetField) set = tiff->calls.TIFFSetField;
  bool is_set = set(tiff->file, TIFFTAG_ROWSPERSTRIP, rows_per_strip);
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    is_set &= set(tiff->file, numbers[i].tag, (uint32_t)field_size(L, 2, numbers[i].name));
  size_t size = 0;
  lua_getfield(L, 2, "extras");
  const char *bytes = lua_tolstring(L, -1, &size);
  if (size > 0) is_set &= set(tiff->file, TIFFTAG_EXTRASAMPLES, (int)(size / 2), bytes);
  lua_getfield(L, 2, "icc");
  bytes = lua_tolstring(L, -1, &size);
  return is_set && (!bytes || set(tiff->file, TIFFTAG_ICCPROFILE, (uint32_t)size, bytes));
}

/* (handle, tags, host memory with the rows) */
static int l_write_page(lua_State *L) {
  Tiff *tiff = tiff_check(L, true);
  const Host *host = host_check(L, 3);
  size_t height = field_size(L, 2, "height"), size = host_bytes(host);
  luaL_argcheck(L, height > 0 && size >= height, 3, "too small");
  size_t row_size = size / height, rows = (STRIP_BYTES + row_size - 1) / row_size;
  bool is_written = write_tags(L, tiff, (uint32_t)(rows < height ? rows : height));
  for (size_t done = 0, step = rows * row_size; is_written && done < size; done += step)
    is_written =
        tiff->calls.TIFFWriteEncodedStrip(tiff->file, (uint32_t)(done / step), host->data + done,
                                          (tmsize_t)(step < size - done ? step : size - done)) >= 0;
  if (!is_written || !tiff->calls.TIFFWriteDirectory(tiff->file)) return tiff_push_problem(L, tiff);
  lua_pushboolean(L, true);
  return 1;
}

/* Gives the written file's bytes as host memory. */
static int l_finish(lua_State *L) {
  Tiff *tiff = tiff_check(L, true);
  tiff->calls.TIFFCleanup(tiff->file);
  tiff->file = NULL;
  host_push_stream(L, &tiff->stream);
  return 1;
}

static int l_has_tiff(lua_State *L) {
  TiffCalls calls;
  lua_pushboolean(L, tiff_bind(&calls));
  return 1;
}

void tiff_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"has_tiff", l_has_tiff},
                                       {"read_tiff", l_read_tiff},
                                       {"write_tiff", l_write_tiff},
                                       {NULL, NULL}};
  static const luaL_Reg methods[] = {{"next_page", l_next_page}, {"tags", l_tags},
                                     {"read_page", l_read_page}, {"write_page", l_write_page},
                                     {"finish", l_finish},       {NULL, NULL}};
  static const Interface tiff_interface = {.methods = methods};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &tiff_kind, &tiff_interface);
}
