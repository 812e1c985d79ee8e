#include "buffer.h"

#include "event.h"
#include "host.h"
#include "memory.h"
#include "transfer.h"

static const Kind buffer_kind;

static const Constant accesses[] = {CONSTANT(CL_MEM_, READ_WRITE),
                                    CONSTANT(CL_MEM_, READ_ONLY),
                                    CONSTANT(CL_MEM_, WRITE_ONLY),
                                    {NULL, 0}};

static Layout byte_range(size_t offset, size_t size) {
  return (Layout){&dtype_uint8, {1, {(int64_t)size}}, (int64_t)offset, {1}};
}

static size_t size_of(const Buffer *buffer) {
  return (size_t)buffer->bytes.layout.shape.extent[0];
}

Buffer *buffer_push(lua_State *L, const Array *array) {
  Buffer *buffer = object_new(L, &buffer_kind);
  Layout whole = byte_range(0, array->storage->block->size);
  array_share(&buffer->bytes, array, &whole);
  buffer->bytes.read_only = false;
  buffer->chosen = true;
  buffer->access = CL_MEM_READ_WRITE;
  return buffer;
}

Buffer *buffer_test(lua_State *L, int index) {
  return object_test(L, index, &buffer_kind);
}

Buffer *buffer_check(lua_State *L, int index) {
  return object_check(L, index, &buffer_kind);
}

static void *identity(void *self) {
  return ((Buffer *)self)->bytes.storage;
}

static void push_size(lua_State *L, void *self) {
  lua_pushinteger(L, (lua_Integer)size_of(self));
}

static void push_access(lua_State *L, void *self) {
  push_constant(L, accesses, (cl_long)((Buffer *)self)->access);
}

static void push_context(lua_State *L, void *self) {
  context_push(L, ((Buffer *)self)->bytes.queue->context);
}

static Queue *queue_of(const Buffer *buffer) {
  return home_queue(&(Home){buffer->bytes.queue, buffer->chosen});
}

static void push_queue(lua_State *L, void *self) {
  queue_push(L, queue_of(self));
}

static const Field fields[] = {{"size", push_size},
                               {"access", push_access},
                               {"context", push_context},
                               {"queue", push_queue},
                               {NULL, NULL}};

static const Kind buffer_kind = {.name = "buffer",
                                 .size = sizeof(Buffer),
                                 .drop = array_drop,
                                 .identity = identity,
                                 .fields = fields};

/* (queue, chosen, size, access) */
static int l_buffer(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  size_t size = check_size(L, 3, "a buffer's size");
  const Constant *access = accesses;
  while (access[1].name && !name_matches(access->name, luaL_checkstring(L, 4))) access++;
  Buffer *buffer = object_new(L, &buffer_kind);
  buffer->bytes.queue = queue_retain(queue);
  buffer->bytes.layout = byte_range(0, size);
  buffer->chosen = lua_toboolean(L, 2);
  buffer->access = (cl_mem_flags)access->value;
  storage_create(L, queue, size, &buffer->bytes.storage);
  return 1;
}

/* (buffer) gives its bytes as an array. */
static int l_buffer_bytes(lua_State *L) {
  Buffer *buffer = buffer_check(L, 1);
  array_view(L, &buffer->bytes, &buffer->bytes.layout);
  return 1;
}

static cl_int exchange(Buffer *buffer, Queue *queue, Span span, Host *host, Access access,
                       Request request) {
  Block *block = buffer->bytes.storage->block;
  size_t size = span.end - span.begin;
  host_lend(host, access == READ ? WRITE : READ, &request);
  return host_lent(host, &request,
                   access == READ
                       ? transfer_read(queue, block, span.begin, size, host->data, &request)
                       : transfer_write(queue, block, span.begin, size, host->data, &request));
}

/* (buffer, queue, is_write, host, offset, size, blocking, wait) gives an event. */
static int l_exchange(lua_State *L) {
  Buffer *buffer = buffer_check(L, 1);
  Queue *queue = queue_check(L, 2);
  Access access = lua_toboolean(L, 3) ? WRITE : READ;
  Host *host = host_check(L, 4);
  size_t offset = check_size(L, 5, "offset"), size = check_size(L, 6, "size");
  array_check_context(L, &buffer->bytes, queue);
  if (offset > size_of(buffer) || size > size_of(buffer) - offset)
    fail(L, "%zu bytes at offset %zu do not fit in a buffer of %zu bytes", size, offset,
         size_of(buffer));
  if (size > host_bytes(host))
    fail(L, "cannot transfer %zu bytes: the host side has only %zu", size, host_bytes(host));
  Request request = {.blocking = lua_toboolean(L, 7)};
  lua_settop(L, 8);
  event_read_waits(L, 8, queue, &request);
  request.event = event_new(L);
  offset += (size_t)buffer->bytes.layout.offset;
  Span span = {offset, offset + size};
  if (access == WRITE) storage_prepare_write(L, buffer->bytes.storage, queue, span, false);
  cl_int status;
  WITH_RECOVERY(L, status, exchange(buffer, queue, span, host, access, request));
  if (request.blocking) queue_report_failure(L, queue);
  check_status(L, status, access == READ ? "read the buffer" : "write the buffer");
  return 1;
}

void buffer_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"buffer", l_buffer},
                                       {"buffer_bytes", l_buffer_bytes},
                                       {"exchange", l_exchange},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &buffer_kind);
}
