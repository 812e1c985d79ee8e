#include "capi.h"

#include "api/buffer.h"
#include "api/wrap.h"
#include "graph/evaluate.h"
#include "memory/collector.h"
#include "memory/host.h"
#include "runtime/queue_object.h"

#include "lunacl.h"

/* Through cl.wrap, since the Lua layer works out a kernel's parameters. */
static void push(lua_State *L, const char *kind, void *handle) {
  lua_pushstring(L, kind);
  lua_pushlightuserdata(L, handle);
  hook_call(L, HOOK_WRAP, 2);
}

static void *check(lua_State *L, int index, const char *kind) {
  index = lua_absindex(L, index);
  object_check_named(L, index, kind);
  lua_getfield(L, index, "handle");
  void *handle = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return handle;
}

static void use_queue(lua_State *L, cl_command_queue handle) {
  wrap_push(L, WRAP_QUEUE, handle);
  queue_make_current(runtime_of(L), queue_check(L, -1));
  object_release(L, lua_gettop(L));
  lua_pop(L, 1);
}

static const DType *dtype_named(lua_State *L, const char *name) {
  lua_pushstring(L, name);
  const DType *dtype = dtype_check(L, lua_gettop(L));
  lua_pop(L, 1);
  return dtype;
}

static Layout layout_of(lua_State *L, const lunacl_array *given) {
  if (given->ndim < 0 || given->ndim > MAX_AXES)
    fail(L, "lunacl_push_array: an array has 0 to %d axes, got %d", MAX_AXES, given->ndim);
  const DType *dtype = dtype_named(L, given->dtype);
  Shape shape = {.ndim = given->ndim};
  for (int axis = 0; axis < shape.ndim; axis++)
    shape.extent[axis] = given->shape[axis] < INT64_MAX ? (int64_t)given->shape[axis] : INT64_MAX;
  shape_check_size(L, &shape, dtype);
  if (given->offset % dtype->alignment != 0)
    fail(L, "lunacl_push_array: offset %zu is not a multiple of %zu, as %s needs", given->offset,
         dtype->alignment, dtype->name);
  Layout layout = layout_contiguous(dtype, &shape);
  layout.offset = (int64_t)given->offset;
  return layout;
}

static void share_with_application(lua_State *L, const Array *array) {
  array->queue->is_shared_with_application = array->queue->runtime->has_shared_queues = true;
  check_status(L, command_wait_for_block(array->queue, array->storage->block),
               "order the array's work");
  storage_share_with_application(array->storage, array->queue);
}

static void push_array(lua_State *L, const lunacl_array *given) {
  Layout layout = layout_of(L, given);
  wrap_push(L, WRAP_QUEUE, given->queue);
  Queue *queue = queue_check(L, -1);
  wrap_push(L, WRAP_BUFFER, given->mem);
  const Buffer *buffer = buffer_check(L, -1);
  if (buffer->bytes.queue->context != queue->context)
    fail(L, "lunacl_push_array: the memory and the queue are of different contexts");
  size_t size = buffer_size(buffer);
  if (given->offset > size || layout_bytes(&layout) > size - given->offset)
    fail(L, "lunacl_push_array: %zu bytes at offset %zu do not fit in a buffer of %zu",
         layout_bytes(&layout), given->offset, size);
  Array *array = array_new(L, queue, layout.dtype, &layout.shape);
  array->layout = layout;
  array->layout.offset += buffer->bytes.layout.offset;
  array->storage = storage_retain(buffer->bytes.storage);
  share_with_application(L, array);
  lua_insert(L, -3);
  array_discard(L);
  array_discard(L);
}

static void check_array(lua_State *L, int index, lunacl_array *lent) {
  Array *array = array_check(L, lua_absindex(L, index));
  array_evaluate(L, array);
  const Layout *layout = &array->layout;
  if (!layout_is_contiguous(layout))
    fail(L, "C code needs a contiguous array; pass a :copy() of this view");
  Storage *storage = array->storage;
  storage_prepare_write(L, storage, array->queue, (Span){0, storage->block->size}, false);
  storage_expose(storage);
  share_with_application(L, array);
  *lent = (lunacl_array){.queue = array->queue->original_handle,
                         .mem = storage->block->mem,
                         .offset = (size_t)layout->offset,
                         .dtype = layout->dtype->name,
                         .ndim = layout->shape.ndim};
  for (int axis = 0; axis < lent->ndim; axis++)
    lent->shape[axis] = (size_t)layout->shape.extent[axis];
}

static void push_host(lua_State *L, void *data, const char *name, size_t count,
                      void (*release)(void *data)) {
  const DType *dtype = dtype_named(L, name);
  shape_check_size(L, &(Shape){1, {count < INT64_MAX ? (int64_t)count : INT64_MAX}}, dtype);
  if (!data && count > 0) fail(L, "lunacl_push_host: the pointer is null");
  if (release) memory_make_room(L, NULL, count * dtype->size);
  Host *host = host_new_empty(L, dtype);
  host->data = data;
  host->count = count;
  host->owner = (Deleter){release, data};
  host->is_shared = true;
  host->counted = release ? host_bytes(host) : 0;
  count_live_bytes(host->runtime, host->counted, 0);
}

/* init.lua calls this last, since the header's functions need the hooks. */
static int l_offer_to_c(lua_State *L) {
  static const lunacl_function_table table = {sizeof table, use_queue,   push,     check,
                                              push_array,   check_array, push_host};
  lua_pushlightuserdata(L, (void *)&table);
  lua_setfield(L, LUA_REGISTRYINDEX, LUNACL_TABLE_KEY);
  return 0;
}

void capi_open(lua_State *L) {
  lua_pushcfunction(L, l_offer_to_c);
  lua_setfield(L, -2, "offer_to_c");
  lua_pushliteral(L, LUNACL_VERSION);
  lua_setfield(L, -2, "version");
}
