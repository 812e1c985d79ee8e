/* Implements lunacl.codec, which converts between image files and raw samples in Lua strings. */

#include <lauxlib.h>
#include <lua.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "codec/codec.h"
#include "os/os.h"

#define PICTURE_NAME "lunacl.picture"

typedef enum { FORMAT_PNG, FORMAT_JPEG } Format;

static const char *const formats[] = {[FORMAT_PNG] = "png", [FORMAT_JPEG] = "jpeg", NULL};
static const char *const metadata_names[METADATA_KINDS] = {
    [EXIF] = "exif", [HEX_EXIF] = "hex_exif", [XMP] = "xmp", [ICC] = "icc"};

static int free_metadata(lua_State *L) {
  Picture *picture = luaL_checkudata(L, 1, PICTURE_NAME);
  for (int kind = 0; kind < METADATA_KINDS; kind++) free(picture->metadata[kind].data);
  memset(picture->metadata, 0, sizeof picture->metadata);
  return 0;
}

/* Pushes an empty picture. Its metadata are freed when the calling function returns or raises. */
static Picture *push_picture(lua_State *L) {
  static const luaL_Reg cleanup[] = {
      {"__close", free_metadata}, {"__gc", free_metadata}, {NULL, NULL}};
  Picture *picture = memset(lua_newuserdatauv(L, sizeof(Picture), 0), 0, sizeof(Picture));
  luaL_newmetatable(L, PICTURE_NAME);
  luaL_setfuncs(L, cleanup, 0);
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  return picture;
}

static int push_problem(lua_State *L, const Picture *picture) {
  luaL_pushfail(L);
  lua_pushstring(L, picture->problem);
  lua_pushboolean(L, picture->is_unsupported);
  return 3;
}

static void set_size(lua_State *L, const char *name, size_t size) {
  lua_pushinteger(L, (lua_Integer)size);
  lua_setfield(L, -2, name);
}

static size_t get_size(lua_State *L, int table, const char *name, lua_Integer max) {
  lua_getfield(L, table, name);
  lua_Integer size = lua_tointeger(L, -1);
  luaL_argcheck(L, size >= 1 && size <= max, table, name);
  lua_pop(L, 1);
  return (size_t)size;
}

/* decode(format, bytes, header_only) returns {width, height, channels, sample_size, pixels, exif,
   hex_exif, xmp, icc}. On failure it returns nil, the problem, and whether the problem is the name
   of an unsupported format. */
static int l_decode(lua_State *L) {
  bool (*decode)(const unsigned char *, size_t, Picture *) =
      luaL_checkoption(L, 1, NULL, formats) == FORMAT_PNG ? png_decode : jpeg_decode;
  size_t size = 0;
  const unsigned char *data = (const unsigned char *)luaL_checklstring(L, 2, &size);
  bool wants_pixels = !lua_toboolean(L, 3);
  Picture *picture = push_picture(L);
  if (!decode(data, size, picture)) return push_problem(L, picture);
  lua_newtable(L);
  set_size(L, "width", picture->width);
  set_size(L, "height", picture->height);
  set_size(L, "channels", picture->channels);
  set_size(L, "sample_size", picture->sample_size);
  for (int kind = 0; kind < METADATA_KINDS; kind++) {
    const Bytes *found = &picture->metadata[kind];
    if (found->size == 0) continue;
    lua_pushlstring(L, (const char *)found->data, found->size);
    lua_setfield(L, -2, metadata_names[kind]);
  }
  if (!wants_pixels) return 1;

  if (picture->height > SIZE_MAX / 2 / picture_row_size(picture)) return luaL_error(L, NO_MEMORY);
  size_t bytes = picture->height * picture_row_size(picture);
  luaL_Buffer pixels;
  picture->pixels = (unsigned char *)luaL_buffinitsize(L, &pixels, bytes);
  if (!decode(data, size, picture)) return push_problem(L, picture);
  luaL_pushresultsize(&pixels, bytes);
  lua_setfield(L, -2, "pixels");
  return 1;
}

static int push_bytes(lua_State *L) {
  const Bytes *bytes = lua_touserdata(L, 1);
  lua_pushlstring(L, (const char *)bytes->data, bytes->size);
  return 1;
}

/* encode(format, picture, quality) returns the file's bytes. The picture has decode's fields. */
static int l_encode(lua_State *L) {
  bool is_png = luaL_checkoption(L, 1, NULL, formats) == FORMAT_PNG;
  luaL_checktype(L, 2, LUA_TTABLE);
  int quality = (int)luaL_checkinteger(L, 3);
  Picture *picture = push_picture(L);
  picture->width = get_size(L, 2, "width", INT32_MAX);
  picture->height = get_size(L, 2, "height", INT32_MAX);
  picture->channels = get_size(L, 2, "channels", 4);
  picture->sample_size = get_size(L, 2, "sample_size", 2);
  size_t size = 0;
  lua_getfield(L, 2, "pixels");
  picture->pixels = (unsigned char *)lua_tolstring(L, -1, &size);
  luaL_argcheck(L, size / picture_row_size(picture) == picture->height, 2, "pixels");

  lua_getfield(L, 2, "icc");
  const char *icc = lua_tolstring(L, -1, &size);
  if (!bytes_append(&picture->metadata[ICC], icc, size)) return luaL_error(L, NO_MEMORY);

  Bytes encoded = {0};
  bool is_done = is_png ? png_encode(picture, &encoded) : jpeg_encode(picture, quality, &encoded);
  /* Push in a protected call, so that the bytes are freed even if Lua runs out of memory. */
  lua_pushcfunction(L, push_bytes);
  lua_pushlightuserdata(L, &encoded);
  int status = is_done ? lua_pcall(L, 1, 1, 0) : LUA_OK;
  free(encoded.data);
  if (status != LUA_OK) return lua_error(L);
  return is_done ? 1 : push_problem(L, picture);
}

OS_EXPORT int luaopen_lunacl_codec(lua_State *L);

int luaopen_lunacl_codec(lua_State *L) {
  static const luaL_Reg functions[] = {{"decode", l_decode}, {"encode", l_encode}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
