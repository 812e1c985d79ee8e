#include "memory/host.h"

#include <stdlib.h>
#include <string.h>

#include "memory/collector.h"
#include "runtime/event.h"
#include "types/nested.h"
#include "types/value.h"

static const Kind host_kind;

static void host_release(void *data) {
  Host *host = data;
  if (!host || --host->refs > 0) return;
  if (host->owner.release) host->owner.release(host->owner.data);
  count_live_bytes(host->runtime, 0, host->counted);
  history_clear(&host->history);
  free(host);
}

static Host *host_of(void *self) {
  return *(Host **)self;
}

static void drop(void *self) {
  host_release(host_of(self));
}

Host *host_new_empty(lua_State *L, const DType *dtype) {
  Runtime *runtime = runtime_of(L);
  Host **self = object_new(L, &host_kind), *host = malloc(sizeof *host);
  if (!host) fail(L, "not enough memory");
  *host = (Host){.refs = 1, .runtime = runtime, .dtype = dtype};
  return *self = host;
}

void host_check_writable(lua_State *L, const Host *host) {
  if (host->is_read_only) fail(L, "this memory was mapped as read_only");
}

Host *host_new(lua_State *L, const DType *dtype, size_t count) {
  shape_check_size(L, &(Shape){1, {(int64_t)count}}, dtype);
  size_t size = count * dtype->size;
  memory_make_room(L, NULL, size);
  Host *host = host_new_empty(L, dtype);
  char *start = calloc(size + HOST_ALIGNMENT, 1);
  if (!start && memory_recover(L, CL_OUT_OF_HOST_MEMORY)) start = calloc(size + HOST_ALIGNMENT, 1);
  if (!start) fail(L, "cannot allocate %zu bytes of host memory", size);
  host->data = start + -(uintptr_t)start % HOST_ALIGNMENT;
  os_prefer_huge_pages(host->data, size);
  host->owner = (Deleter){free, start};
  host->count = count;
  host->counted = size;
  count_live_bytes(host->runtime, size, 0);
  return host;
}

void host_push_stream(lua_State *L, Stream *stream) {
  Host *host = host_new_empty(L, &dtype_uint8);
  host->data = stream->data;
  host->owner = (Deleter){free, host->data};
  host->counted = host->count = stream->size;
  count_live_bytes(host->runtime, host->counted, 0);
  *stream = (Stream){0};
}

/* Any use of a buffer's own memory may read it or write it. */
static Host *made_current(lua_State *L, Host *host) {
  SharedHost *shared = host->mapped ? host->mapped->shared_host : NULL;
  if (!shared) return host;
  host_wait(L, host, READ);
  host_wait(L, host, WRITE);
  if (shared->is_device_ahead)
    check_status(L,
                 cl.EnqueueReadBuffer(shared->queue, host->mapped->mem, CL_TRUE, 0,
                                      host_bytes(host), host->data, 0, NULL, NULL),
                 "read the shared memory");
  shared->is_device_ahead = false;
  shared->is_host_ahead = true;
  return host;
}

Host *host_test(lua_State *L, int index) {
  void *self = object_test(L, index, &host_kind);
  return self ? made_current(L, host_of(self)) : NULL;
}

Host *host_check(lua_State *L, int index) {
  return made_current(L, host_of(object_check(L, index, &host_kind)));
}

/* A mapping may be the block's own memory, so the two share one history. */
static History *history_of(Host *host) {
  return host->mapped ? &host->mapped->history : &host->history;
}

void host_wait(lua_State *L, Host *host, Access access) {
  History *history = history_of(host);
  if (history->writer && !history->writer->done) event_wait(L, history->writer);
  if (access == READ && history->writer && history_lacks_values(history))
    check_status(L, history->writer->failure, "read memory that cancelled work was to fill");
  if (access == WRITE) history->contents = VALUES;
  for (int i = 0; access == WRITE && i < history->reader_count; i++)
    if (!history->readers[i]->done) event_wait(L, history->readers[i]);
}

void host_begin_transfer(Host *host, Access access, Request *request) {
  request->host = (Use){history_of(host), access};
  request->is_pinned = host->owner.release != free && !host->is_shared;
  request->blocking |= host->mapped || host->is_shared;
  if (request->blocking) return;
  host->refs++;
  request->keep_alive = (Deleter){host_release, host};
  request->held_bytes = host->refs == 2 ? host->counted : 0;
}

cl_int host_end_transfer(Host *host, const Request *request, cl_int status) {
  SharedHost *shared = host->mapped ? host->mapped->shared_host : NULL;
  if (shared && request->host.access == WRITE) shared->is_host_ahead = true;
  if (status != CL_SUCCESS && request->keep_alive.release) host_release(host);
  return status;
}

static char *element_at(lua_State *L, Host *host, int index) {
  lua_Integer place = check_integer(L, index, "an index"), count = (lua_Integer)host->count;
  if (place == 0) fail(L, "index 0 is out of range: Lua counts from 1");
  if (place > count || place < -count)
    fail(L, "index %lld is out of range for host memory of %lld elements", place, count);
  return host->data + (size_t)(place < 0 ? count + place : place - 1) * host->dtype->size;
}

static int l_get(lua_State *L) {
  Host *host = host_check(L, 1);
  if (lua_tointeger(L, 2) == (lua_Integer)host->count + 1) return 0;
  const char *element = element_at(L, host, 2);
  host_wait(L, host, READ);
  value_push(L, host->dtype, element);
  return 1;
}

static int l_set(lua_State *L) {
  Host *host = host_check(L, 1);
  char *element = element_at(L, host, 2);
  host_check_writable(L, host);
  /* A composite value may be refused halfway, so it is put together elsewhere. */
  void *value = dtype_is_scalar(host->dtype) ? element : lua_newuserdatauv(L, host->dtype->size, 0);
  host_wait(L, host, WRITE);
  value_store(L, 3, host->dtype, value);
  memmove(element, value, host->dtype->size);
  return 0;
}

static int l_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)host_check(L, 1)->count);
  return 1;
}

static int l_tobytes(lua_State *L) {
  check_arity(L, "tobytes", 1);
  Host *host = host_check(L, 1);
  host_wait(L, host, READ);
  lua_pushlstring(L, host->data, host_bytes(host));
  return 1;
}

static int l_totable(lua_State *L) {
  check_arity(L, "totable", 1);
  Host *host = host_check(L, 1);
  host_wait(L, host, READ);
  Layout layout = layout_contiguous(host->dtype, &(Shape){1, {(int64_t)host->count}});
  nested_push(L, &layout, host->data);
  return 1;
}

static void push_pointer(lua_State *L, void *self) {
  host_wait(L, made_current(L, host_of(self)), WRITE);
  lua_pushlightuserdata(L, host_of(self)->data);
}

static void push_dtype(lua_State *L, void *self) {
  lua_pushstring(L, host_of(self)->dtype->name);
}

static const Field fields[] = {{"pointer", push_pointer}, {"dtype", push_dtype}, {NULL, NULL}};
static const luaL_Reg methods[] = {{"tobytes", l_tobytes}, {"totable", l_totable}, {NULL, NULL}};
static const luaL_Reg metamethods[] = {{"__newindex", l_set}, {"__len", l_length}, {NULL, NULL}};

static const Kind host_kind = {.name = "host", .size = sizeof(Host *), .drop = drop};

static const Interface host_interface = {
    .fields = fields, .methods = methods, .metamethods = metamethods, .index = l_get};

/* (dtype, count or list or string) */
static int l_host(lua_State *L) {
  const DType *dtype = dtype_check(L, 1);
  if (lua_type(L, 2) == LUA_TSTRING) {
    size_t size = lua_rawlen(L, 2);
    if (size % dtype->size != 0)
      fail(L, "%zu bytes are not a whole number of %s elements, which take %zu each", size,
           dtype->name, dtype->size);
    memcpy(host_new(L, dtype, size / dtype->size)->data, lua_tostring(L, 2), size);
  } else if (lua_istable(L, 2)) {
    Shape shape = nested_shape(L, 2, dtype);
    nested_store(L, 2, dtype, &shape, host_new(L, dtype, (size_t)shape_size(&shape))->data);
  } else if (lua_type(L, 2) == LUA_TNUMBER) {
    host_new(L, dtype, check_size(L, 2, "a count"));
  } else {
    fail(L, "host memory is made from a count, a list or a string, got %s", describe(L, 2));
  }
  return 1;
}

void host_open(lua_State *L) {
  lua_pushcfunction(L, l_host);
  lua_setfield(L, -2, "host");
  object_register(L, &host_kind, &host_interface);
}
