/* Files and folders, for states that have no `io` or `os`. Failures give nil and a message. */
#ifndef LUNACL_FILE_H
#define LUNACL_FILE_H

#include <lua.h>

#include "base/stream.h"

/* Gives a stream over the open file or the string at `index`, whose size is at the next index. The
   object at `keeper` keeps that alive. Call `file_check_kept` on it before each use of the stream.
 */
Stream file_keep_stream(lua_State *L, int index, int keeper);
void file_check_kept(lua_State *L, int keeper);

/* Reads up to `*size` bytes, and sets that to their number. Gives NULL, or else what went wrong. */
typedef const char *(*Reader)(void *source, void *data, size_t *size);

/* Implements `read` for the source at index 1: (count) gives up to that many bytes, and
   (host, count) fills it and gives their number. */
int file_read_with(lua_State *L, Reader read, void *source);

void file_open(lua_State *L);

#endif
