#include "zip/archive.h"

#include <stdlib.h>
#include <zip.h>

#include "api/file.h"
#include "base/fields.h"
#include "memory/host.h"

/* clang-format off */
#define ZIP_CALLS(X) \
  X(zip_source_function_create) X(zip_source_buffer_fragment) X(zip_source_free) \
  X(zip_source_seek_compute_offset) X(zip_open_from_source) X(zip_close) X(zip_discard) \
  X(zip_get_num_entries) X(zip_stat_index) X(zip_stat_init) X(zip_fopen_index) X(zip_fread) \
  X(zip_fclose) X(zip_file_add) X(zip_set_file_compression) X(zip_file_set_dostime) \
  X(zip_strerror) X(zip_file_strerror) X(zip_error_strerror) X(zip_error_set) X(zip_error_fini) \
  X(zip_error_to_data)
/* clang-format on */

typedef struct {
  ZIP_CALLS(LIBRARY_MEMBER)
} Calls;

typedef struct {
  Calls calls;
  Stream stream;
  bool is_written;
  zip_error_t error;
  zip_t *zip;
  zip_file_t *member; /* The one that is being read. */
} Archive;

/* Every member is dated 1 January 1980, so that the same arrays give the same bytes. */
enum { FIRST_DOS_DATE = 1 << 5 | 1, DEFLATE_LEVEL = 6 };

static bool bind_calls(Calls *calls) {
#define ENTRY(name) {#name, offsetof(Calls, name)},
  static const LibraryCall entries[] = {ZIP_CALLS(ENTRY)};
#undef ENTRY
  void *library = loader_find_library("LUNACL_ZIP", os_zip_names);
  return library && !loader_bind(library, entries, COUNT_OF(entries), calls);
}

static void drop(void *self) {
  Archive *archive = self;
  if (archive->member) archive->calls.zip_fclose(archive->member);
  if (archive->zip) archive->calls.zip_discard(archive->zip);
  if (archive->calls.zip_error_fini) archive->calls.zip_error_fini(&archive->error);
  if (archive->is_written) free(archive->stream.data);
}

static const Kind archive_kind = {.name = "archive", .size = sizeof(Archive), .drop = drop};

static zip_int64_t on_command(void *self, void *data, zip_uint64_t size, zip_source_cmd_t command) {
  Archive *archive = self;
  Stream *stream = &archive->stream;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS:
    return archive->is_written ? ZIP_SOURCE_SUPPORTS_WRITABLE : ZIP_SOURCE_SUPPORTS_SEEKABLE;
  case ZIP_SOURCE_OPEN:
  case ZIP_SOURCE_BEGIN_WRITE: stream->position = 0; return 0;
  case ZIP_SOURCE_READ: return (zip_int64_t)stream_read(stream, data, size);
  case ZIP_SOURCE_WRITE:
    if (stream_write(stream, data, size)) return (zip_int64_t)size;
    archive->calls.zip_error_set(&archive->error, ZIP_ER_MEMORY, 0);
    return -1;
  case ZIP_SOURCE_TELL:
  case ZIP_SOURCE_TELL_WRITE: return (zip_int64_t)stream->position;
  case ZIP_SOURCE_SEEK:
  case ZIP_SOURCE_SEEK_WRITE: {
    zip_int64_t position = archive->calls.zip_source_seek_compute_offset(
        stream->position, stream->size, data, size, &archive->error);
    if (position >= 0) stream->position = (uint64_t)position;
    return position < 0 ? -1 : 0;
  }
  case ZIP_SOURCE_STAT: {
    zip_stat_t *stat = data;
    archive->calls.zip_stat_init(stat);
    stat->size = stream->size;
    stat->valid |= ZIP_STAT_SIZE;
    return sizeof *stat;
  }
  case ZIP_SOURCE_ERROR: return archive->calls.zip_error_to_data(&archive->error, data, size);
  default: return 0;
  }
}

static Archive *push_archive(lua_State *L) {
  Archive *archive = object_new(L, &archive_kind);
  if (!bind_calls(&archive->calls)) fail(L, "cannot open libzip");
  return archive;
}

static bool start(Archive *archive, int flags) {
  const Calls *calls = &archive->calls;
  zip_source_t *source = calls->zip_source_function_create(on_command, archive, &archive->error);
  archive->zip = source ? calls->zip_open_from_source(source, flags, &archive->error) : NULL;
  if (source && !archive->zip) calls->zip_source_free(source);
  return archive->zip != NULL;
}

static int push_problem(lua_State *L, const char *problem) {
  luaL_pushfail(L);
  lua_pushstring(L, problem);
  return 2;
}

/* libzip takes a name with a control character for code page 437, and turns that character into a
   symbol. So a name that is all ASCII is read and written with no encoding. */
static bool is_ascii(const char *name) {
  for (; *name; name++)
    if ((unsigned char)*name > 127) return false;
  return true;
}

static void push_members(lua_State *L, const Archive *archive) {
  lua_newtable(L);
  zip_int64_t count = archive->calls.zip_get_num_entries(archive->zip, 0);
  for (zip_int64_t index = 0; index < count; index++) {
    zip_stat_t stat = {0};
    archive->calls.zip_stat_index(archive->zip, (zip_uint64_t)index, ZIP_FL_ENC_RAW, &stat);
    if (stat.name && !is_ascii(stat.name))
      archive->calls.zip_stat_index(archive->zip, (zip_uint64_t)index, 0, &stat);
    lua_newtable(L);
    field_set_string(L, "name", stat.name ? stat.name : "");
    field_set_integer(L, "size", stat.size > INT64_MAX ? INT64_MAX : (lua_Integer)stat.size);
    lua_rawseti(L, -2, index + 1);
  }
}

/* (open file or string, its size) gives the archive, and the name and size of each member. */
static int l_read_zip(lua_State *L) {
  Archive *archive = push_archive(L);
  archive->stream = file_keep_stream(L, 1, -1);
  if (!start(archive, ZIP_RDONLY))
    return push_problem(L, archive->calls.zip_error_strerror(&archive->error));
  push_members(L, archive);
  return 2;
}

static Archive *archive_check(lua_State *L) {
  Archive *archive = object_check(L, 1, &archive_kind);
  file_check_kept(L, 1);
  return archive;
}

/* (archive, place in the list of members) makes that the one to read. */
static int l_select(lua_State *L) {
  Archive *archive = archive_check(L);
  zip_uint64_t index = check_size(L, 2, "a member") - 1;
  if (archive->member) archive->calls.zip_fclose(archive->member);
  archive->member = archive->calls.zip_fopen_index(archive->zip, index, 0);
  if (!archive->member) return push_problem(L, archive->calls.zip_strerror(archive->zip));
  lua_pushboolean(L, true);
  return 1;
}

static const char *read_member(void *self, void *data, size_t *size) {
  Archive *archive = self;
  zip_int64_t count = archive->calls.zip_fread(archive->member, data, *size);
  if (count < 0) return archive->calls.zip_file_strerror(archive->member);
  *size = (size_t)count;
  return NULL;
}

/* This works as a file's `read` does. The checksum is tested by the read that finds the end. */
static int l_read(lua_State *L) {
  Archive *archive = archive_check(L);
  luaL_argcheck(L, archive->member, 1, "no member is selected");
  return file_read_with(L, read_member, archive);
}

/* The member at the top of the stack is {name, header, host}, which must outlive the archive. */
static bool add_member(lua_State *L, Archive *archive, bool compresses) {
  const Calls *calls = &archive->calls;
  const char *name = field_string(L, -1, "name");
  size_t header_size = 0;
  lua_getfield(L, -1, "header");
  lua_getfield(L, -2, "host");
  const char *header = luaL_checklstring(L, -2, &header_size);
  const Host *host = host_check(L, -1);
  lua_pop(L, 2);
  const zip_buffer_fragment_t fragments[] = {{(zip_uint8_t *)header, header_size},
                                             {(zip_uint8_t *)host->data, host_bytes(host)}};
  zip_source_t *source = calls->zip_source_buffer_fragment(archive->zip, fragments, 2, 0);
  zip_flags_t encoding = is_ascii(name) ? ZIP_FL_ENC_GUESS : ZIP_FL_ENC_UTF_8;
  zip_int64_t index = source ? calls->zip_file_add(archive->zip, name, source, encoding) : -1;
  if (source && index < 0) calls->zip_source_free(source);
  return index >= 0 &&
         calls->zip_set_file_compression(archive->zip, index,
                                         compresses ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                         compresses ? DEFLATE_LEVEL : 0) == 0 &&
         calls->zip_file_set_dostime(archive->zip, index, 0, FIRST_DOS_DATE, 0) == 0;
}

/* (list of members, whether to compress) gives the archive's bytes as host memory. */
static int l_write_zip(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 2);
  Archive *archive = push_archive(L);
  lua_toclose(L, -1);
  archive->is_written = true;
  if (!start(archive, ZIP_TRUNCATE))
    return push_problem(L, archive->calls.zip_error_strerror(&archive->error));
  bool is_added = true;
  for (lua_Integer place = 1; is_added && lua_geti(L, 1, place) == LUA_TTABLE; place++) {
    is_added = add_member(L, archive, lua_toboolean(L, 2));
    lua_pop(L, 1);
  }
  if (!is_added || archive->calls.zip_close(archive->zip) != 0)
    return push_problem(L, archive->calls.zip_strerror(archive->zip));
  archive->zip = NULL;
  host_push_stream(L, &archive->stream);
  return 1;
}

static int l_has_zip(lua_State *L) {
  Calls calls;
  lua_pushboolean(L, bind_calls(&calls));
  return 1;
}

void archive_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"has_zip", l_has_zip}, {"read_zip", l_read_zip}, {"write_zip", l_write_zip}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"select", l_select}, {"read", l_read}, {NULL, NULL}};
  static const Interface archive_interface = {.methods = methods};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &archive_kind, &archive_interface);
}
