#include "base/stream.h"

#include <stdlib.h>
#include <string.h>

#include "os/os.h"

size_t stream_read(Stream *stream, void *data, size_t size) {
  if (stream->position >= stream->size) return 0;
  if (size > stream->size - stream->position) size = stream->size - stream->position;
  if (!stream->file)
    memcpy(data, stream->data + stream->position, size);
  else
    size =
        os_seek(stream->file, (int64_t)stream->position) ? fread(data, 1, size, stream->file) : 0;
  stream->position += size;
  return size;
}

bool stream_write(Stream *stream, const void *data, size_t size) {
  uint64_t end = stream->position + size;
  if (size == 0) return true;
  if (end > stream->capacity) {
    char *grown = realloc(stream->data, end + end / 2);
    if (!grown) return false;
    stream->data = grown;
    stream->capacity = end + end / 2;
  }
  if (stream->position > stream->size)
    memset(stream->data + stream->size, 0, stream->position - stream->size);
  memcpy(stream->data + stream->position, data, size);
  stream->position = end;
  if (end > stream->size) stream->size = end;
  return true;
}
