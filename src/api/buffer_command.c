#include "api/buffer_command.h"

#include "base/fields.h"
#include "memory/collector.h"
#include "memory/mapping.h"
#include "memory/transfer.h"
#include "runtime/event.h"
#include "runtime/queue_object.h"

enum { MOST_ARGUMENTS = 10 };

Queue *request_begin(lua_State *L, Request *request) {
  Queue *queue = queue_check(L, 1);
  lua_settop(L, MOST_ARGUMENTS);
  event_read_waits(L, 2, queue, request);
  request->event = event_new(L);
  return queue;
}

void triple_check(lua_State *L, int index, size_t *triple) {
  luaL_checktype(L, index, LUA_TTABLE);
  for (int i = 0; i < 3; i++) {
    lua_rawgeti(L, index, i + 1);
    triple[i] = check_size(L, -1, "a size or offset");
    lua_pop(L, 1);
  }
}

double region_size(const size_t *region) {
  return (double)region[0] * (double)region[1] * (double)region[2];
}

/* One end of a transfer. */
typedef struct {
  size_t origin[3], row, slice;
  Span span;
} Side;

static bool is_flat(const size_t *region) {
  return region[0] == 0 || (region[1] == 1 && region[2] == 1);
}

/* Gives `size + count * pitch`, or SIZE_MAX if that overflows. */
static size_t extended(size_t size, size_t count, size_t pitch) {
  return pitch > 0 && count > (SIZE_MAX - size) / pitch ? SIZE_MAX : size + count * pitch;
}

static Side side_check(lua_State *L, int index, const size_t *region, const char *what, size_t base,
                       size_t room) {
  size_t offset = field_size(L, index, "offset"), row_pitch = field_size(L, index, "row_pitch"),
         slice_pitch = field_size(L, index, "slice_pitch");
  size_t size = region[0];
  if (!is_flat(region))
    size = extended(extended(size, region[1] - 1, row_pitch), region[2] - 1, slice_pitch);
  if (offset > room || size > room - offset)
    fail(L, "%zu bytes at offset %zu do not fit in %s of %zu bytes", size, offset, what, room);
  size_t begin = base + offset;
  return (Side){{begin, 0, 0}, row_pitch, slice_pitch, {begin, begin + size}};
}

static Side buffer_side(lua_State *L, int index, const Buffer *buffer, const Queue *queue,
                        const size_t *region) {
  array_check_context(L, &buffer->bytes, queue);
  return side_check(L, index, region, "a buffer", (size_t)buffer->bytes.layout.offset,
                    buffer_size(buffer));
}

static cl_int exchange_rectangle(Queue *queue, Block *block, const Side *device, void *data,
                                 const Side *host, const size_t *region, Access access,
                                 const Request *request) {
  Command command;
  command_begin(&command, queue, access == READ ? "read" : "write", request);
  command.cost.units = region_size(region);
  command_use(&command, block, access);
  cl_int status = command_ready(&command);
  if (status == CL_SUCCESS && access == READ)
    status = cl.EnqueueReadBufferRect(queue->handle, block->mem, request->blocking, device->origin,
                                      host->origin, region, device->row, device->slice, host->row,
                                      host->slice, data, COMMAND_EVENTS(command));
  else if (status == CL_SUCCESS)
    status = cl.EnqueueWriteBufferRect(queue->handle, block->mem, request->blocking, device->origin,
                                       host->origin, region, device->row, device->slice, host->row,
                                       host->slice, data, COMMAND_EVENTS(command));
  return command_end(&command, status);
}

static cl_int exchange(Queue *queue, Block *block, const Side *device, Host *memory,
                       const Side *host, const size_t *region, Access access, Request request) {
  char *data = memory->data + host->span.begin;
  cl_int status;
  host_begin_transfer(memory, access == READ ? WRITE : READ, &request);
  if (!is_flat(region))
    status = exchange_rectangle(queue, block, device, memory->data, host, region, access, &request);
  else if (access == READ)
    status = transfer_read(queue, block, device->span.begin, region[0], data, &request);
  else
    status = transfer_write(queue, block, device->span.begin, region[0], data, &request);
  return host_end_transfer(memory, &request, status);
}

/* (queue, waits, region, buffer, its side, host, its side, is_write, blocking) */
static int l_exchange(lua_State *L) {
  Request request = {.blocking = lua_toboolean(L, 9)};
  Queue *queue = request_begin(L, &request);
  size_t region[3];
  triple_check(L, 3, region);
  Buffer *buffer = buffer_check(L, 4);
  Host *memory = host_check(L, 6);
  Side device = buffer_side(L, 5, buffer, queue, region);
  Side host = side_check(L, 7, region, "host memory", 0, host_bytes(memory));
  Access access = lua_toboolean(L, 8) ? WRITE : READ;
  if (!is_flat(region)) {
    REQUIRE(L, queue->context->version, 110, EnqueueReadBufferRect);
    REQUIRE(L, queue->context->version, 110, EnqueueWriteBufferRect);
  }
  if (access == READ) host_check_writable(L, memory);
  if (access == WRITE) storage_prepare_write(L, buffer->bytes.storage, queue, device.span, false);
  cl_int status;
  WITH_RECOVERY(
      L, status,
      exchange(queue, buffer_block(buffer), &device, memory, &host, region, access, request));
  if (request.blocking) queue_report_failure(L, queue);
  check_status(L, status, access == READ ? "read the buffer" : "write the buffer");
  return 1;
}

static cl_int copy(Queue *queue, Block *target, const Side *to, Block *source, const Side *from,
                   const size_t *region, const Request *request) {
  if (is_flat(region))
    return transfer_copy(queue, target, to->span.begin, source, from->span.begin, region[0],
                         request);
  Command command;
  command_begin(&command, queue, "copy", request);
  command.cost.units = region_size(region);
  command_use(&command, source, READ);
  command_use(&command, target, WRITE);
  cl_int status = command_ready(&command);
  if (status == CL_SUCCESS)
    status = cl.EnqueueCopyBufferRect(queue->handle, source->mem, target->mem, from->origin,
                                      to->origin, region, from->row, from->slice, to->row,
                                      to->slice, COMMAND_EVENTS(command));
  return command_end(&command, status);
}

/* (queue, waits, region, target, its side, source, its side) gives nothing where the two share
   memory in a way that drivers refuse. */
static int l_copy_buffer(lua_State *L) {
  Request request = {0};
  Queue *queue = request_begin(L, &request);
  size_t region[3];
  triple_check(L, 3, region);
  Buffer *target = buffer_check(L, 4), *source = buffer_check(L, 6);
  Side to = buffer_side(L, 5, target, queue, region),
       from = buffer_side(L, 7, source, queue, region);
  if (target->bytes.storage == source->bytes.storage &&
      (!is_flat(region) || spans_overlap(to.span, from.span)))
    return 0;
  if (!is_flat(region)) REQUIRE(L, queue->context->version, 110, EnqueueCopyBufferRect);
  storage_prepare_write(L, target->bytes.storage, queue, to.span, false);
  cl_int status;
  WITH_RECOVERY(
      L, status,
      copy(queue, buffer_block(target), &to, buffer_block(source), &from, region, &request));
  check_status(L, status, "copy the buffer");
  return 1;
}

/* (queue, waits, buffer, pattern) gives nothing where the driver cannot do it. */
static int l_fill_buffer(lua_State *L) {
  Request request = {0};
  Queue *queue = request_begin(L, &request);
  Buffer *buffer = buffer_check(L, 3);
  size_t pattern_size = 0;
  const char *pattern = luaL_checklstring(L, 4, &pattern_size);
  Span span = {(size_t)buffer->bytes.layout.offset,
               (size_t)buffer->bytes.layout.offset + buffer_size(buffer)};
  array_check_context(L, &buffer->bytes, queue);
  if (!transfer_can_fill(queue, span.begin, buffer_size(buffer), pattern_size)) return 0;
  storage_prepare_write(L, buffer->bytes.storage, queue, span, false);
  cl_int status;
  WITH_RECOVERY(L, status,
                transfer_fill(queue, buffer_block(buffer), span.begin, buffer_size(buffer), pattern,
                              pattern_size, &request));
  check_status(L, status, "fill the buffer");
  return 1;
}

/* (queue, waits, buffer, dtype, is_written) gives host memory. */
static int l_map_buffer(lua_State *L) {
  Request request = {.blocking = true};
  Queue *queue = request_begin(L, &request);
  Buffer *buffer = buffer_check(L, 3);
  const DType *dtype = dtype_check(L, 4);
  size_t offset = (size_t)buffer->bytes.layout.offset, size = buffer_size(buffer);
  Access access = lua_toboolean(L, 5) ? WRITE : READ;
  array_check_context(L, &buffer->bytes, queue);
  if (size == 0) {
    host_new(L, dtype, 0);
    return 1;
  }
  storage_prepare_write(L, buffer->bytes.storage, queue, (Span){offset, offset + size}, false);
  Host *host = mapping_new(L, queue, buffer->bytes.storage, dtype, access);
  Command command;
  command_begin(&command, queue, "map", &request);
  command_use(&command, buffer_block(buffer), access);
  cl_int status = command_ready(&command);
  void *data = NULL;
  if (status == CL_SUCCESS)
    data =
        cl.EnqueueMapBuffer(queue->handle, buffer_block(buffer)->mem, CL_TRUE,
                            mapping_flags(access), offset, size, COMMAND_EVENTS(command), &status);
  check_status(L, command_end(&command, status), "map the buffer");
  mapping_set_data(host, data, size);
  return 1;
}

/* (queue, waits, buffer). Before OpenCL 1.2, memory moves only when it is used. */
static int l_migrate(lua_State *L) {
  Request request = {0};
  Queue *queue = request_begin(L, &request);
  Buffer *buffer = buffer_check(L, 3);
  array_check_context(L, &buffer->bytes, queue);
  if (!OFFERS(queue->context->version, 120, EnqueueMigrateMemObjects)) {
    check_status(L, command_marker(queue, false, buffer_block(buffer), &request),
                 "migrate the buffer");
    return 1;
  }
  Command command;
  command_begin(&command, queue, "migrate", &request);
  command_use(&command, buffer_block(buffer), WRITE);
  cl_int status = command_ready(&command);
  if (status == CL_SUCCESS)
    status = cl.EnqueueMigrateMemObjects(queue->handle, 1, &buffer_block(buffer)->mem, 0,
                                         COMMAND_EVENTS(command));
  check_status(L, command_end(&command, status), "migrate the buffer");
  return 1;
}

void buffer_command_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"exchange", l_exchange},     {"copy_buffer", l_copy_buffer}, {"fill_buffer", l_fill_buffer},
      {"map_buffer", l_map_buffer}, {"migrate", l_migrate},         {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
