#include "tiff/handle.h"

#include <stdlib.h>
#include <string.h>

/* libtiff allocates what a tag claims, so a small file could otherwise ask for any amount. */
#define SPARE_BYTES (256 << 20)

bool tiff_bind(TiffCalls *calls) {
#define ENTRY(name) {#name, offsetof(TiffCalls, name)},
  static const LibraryCall entries[] = {TIFF_CALLS(ENTRY)};
#undef ENTRY
  void *library = loader_find_library("LUNACL_TIFF", os_tiff_names);
  return library && !loader_bind(library, entries, COUNT_OF(entries), calls);
}

static void drop(void *self) {
  Tiff *tiff = self;
  if (tiff->file) tiff->calls.TIFFCleanup(tiff->file);
  if (tiff->is_written) free(tiff->stream.data);
}

const Kind tiff_kind = {.name = "tiff", .size = sizeof(Tiff), .drop = drop};

Tiff *tiff_push(lua_State *L) {
  Tiff *tiff = object_new(L, &tiff_kind);
  if (!tiff_bind(&tiff->calls)) fail(L, "cannot open libtiff");
  return tiff;
}

static int on_error(TIFF *file, void *self, const char *module, const char *format,
                    va_list values) {
  (void)file, (void)module;
  Tiff *tiff = self;
  if (!tiff->problem[0]) (void)vsnprintf(tiff->problem, sizeof tiff->problem, format, values);
  return 1;
}

/* libtiff only warns of a JPEG that is smaller than its block, and leaves the rest unwritten. That
   does no harm where a tile goes past the picture's edge. */
static bool lacks_pixels(const Tiff *tiff, const char *format, va_list values) {
  if (!strstr(format, "Improper JPEG strip/tile size")) return false;
  unsigned sizes[4]; /* The block's width and height, and then the JPEG's. */
  va_list copy;
  va_copy(copy, values);
  for (size_t i = 0; i < COUNT_OF(sizes); i++) sizes[i] = va_arg(copy, unsigned);
  va_end(copy);
  return sizes[2] < tiff->used_width || sizes[3] < tiff->used_height;
}

/* These decoders invent the pixels that they cannot read, and only warn. So does a loop of pages.
 */
static int on_warning(TIFF *file, void *self, const char *module, const char *format,
                      va_list values) {
  bool is_damage = module && (strcmp(module, "JPEGLib") == 0 || strncmp(module, "Fax", 3) == 0 ||
                              strstr(format, "looping") || lacks_pixels(self, format, values));
  return is_damage ? on_error(file, self, module, format, values) : 1;
}

static tmsize_t on_read(thandle_t stream, void *data, tmsize_t size) {
  return (tmsize_t)stream_read(stream, data, (size_t)size);
}

static tmsize_t on_write(thandle_t stream, void *data, tmsize_t size) {
  return stream_write(stream, data, (size_t)size) ? size : -1;
}

static toff_t on_seek(thandle_t self, toff_t offset, int origin) {
  Stream *stream = self;
  uint64_t start = origin == SEEK_SET ? 0 : origin == SEEK_CUR ? stream->position : stream->size;
  return stream->position = start + offset;
}

static toff_t on_size(thandle_t stream) {
  return ((Stream *)stream)->size;
}

static int on_close(thandle_t stream) {
  (void)stream;
  return 0;
}

bool tiff_start(Tiff *tiff, const char *mode) {
  const TiffCalls *calls = &tiff->calls;
  TIFFOpenOptions *options = calls->TIFFOpenOptionsAlloc();
  if (!options) return false;
  calls->TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, tiff);
  calls->TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, tiff);
  if (!tiff->is_written)
    calls->TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)tiff->stream.size + SPARE_BYTES);
  tiff->file = calls->TIFFClientOpenExt("TIFF", mode, &tiff->stream, on_read, on_write, on_seek,
                                        on_close, on_size, NULL, NULL, options);
  calls->TIFFOpenOptionsFree(options);
  return tiff->file != NULL;
}

int tiff_push_problem(lua_State *L, const Tiff *tiff) {
  luaL_pushfail(L);
  lua_pushstring(L, tiff->problem[0] ? tiff->problem : "it is cut short");
  return 2;
}
