#include "api/convert.h"

#include "graph/evaluate.h"
#include "memory/collector.h"
#include "memory/host.h"
#include "memory/transfer.h"
#include "runtime/queue_object.h"
#include "types/nested.h"
#include "types/value.h"

/* Reading this many unwanted bytes costs less than a kernel that would gather the wanted ones. */
enum { SPARE_BYTES = 256 * 1024 };

static cl_int send(Array *array, Host *host) {
  Request request = {0};
  host_begin_transfer(host, READ, &request);
  return host_end_transfer(host, &request,
                           transfer_write(array->queue, array->storage->block, 0, host_bytes(host),
                                          host->data, &request));
}

static Array *upload(lua_State *L, Queue *queue, Host *host, const Shape *shape) {
  Array *array = array_create(L, queue, host->dtype, shape);
  cl_int status;
  WITH_RECOVERY(L, status, send(array, host));
  check_status(L, status, "send the values to the device");
  return array;
}

Array *array_from_value(lua_State *L, int index, Queue *queue, const DType *dtype) {
  index = lua_absindex(L, index);
  Shape shape = nested_shape(L, index, dtype);
  if ((size_t)shape_size(&shape) > queue->context->pool.largest)
    fail(L, "a list of shape %s is too large for the device", shape_describe(L, &shape));
  if (!dtype) dtype = nested_dtype(L, index, &shape);
  if (shape.ndim == 0 && dtype->category < COMPLEX) {
    uint64_t bytes = 0;
    value_store(L, index, dtype, &bytes);
    Array *array = array_new(L, queue, dtype, &shape);
    array_set_node(L, array, node_scalar(queue->runtime, dtype, &shape, bytes));
    return array;
  }
  Host *host = host_new(L, dtype, (size_t)shape_size(&shape));
  nested_store(L, index, dtype, &shape, host->data);
  Array *array = upload(L, queue, host, &shape);
  object_release(L, -2);
  lua_remove(L, -2);
  return array;
}

void array_set(lua_State *L, Array *destination, int index) {
  Array *source = array_test(L, index);
  if (source) {
    array_assign(L, destination, source);
    return;
  }
  Host *host = host_test(L, index);
  if (host)
    source = upload(L, destination->queue, host, &(Shape){1, {(int64_t)host->count}});
  else
    source = array_from_value(L, index, destination->queue, destination->layout.dtype);
  array_assign(L, destination, source);
  array_discard(L);
}

static void read_span(lua_State *L, const Array *array, void *data) {
  Span span = layout_span(&array->layout);
  cl_int status = transfer_read(array->queue, array->storage->block, span.begin,
                                span.end - span.begin, data, &(Request){.blocking = true});
  /* Finishing the queue shows which command failed, if one did. */
  if (status != CL_SUCCESS && status != STATUS_DEADLOCK) queue_finish(array->queue);
  queue_report_failure(L, array->queue);
  check_status(L, status, "read the array");
}

/* Pushes the array itself if it is contiguous, and else a contiguous copy. */
static Array *push_contiguous(lua_State *L, Array *array) {
  array_evaluate(L, array);
  if (layout_is_contiguous(&array->layout)) return array_view(L, array, &array->layout);
  return array_copy(L, array);
}

void array_push_values(lua_State *L, Array *array) {
  int top = lua_gettop(L);
  array_evaluate(L, array);
  Span span = layout_span(&array->layout);
  bool is_sparse = span.end - span.begin > 2 * layout_bytes(&array->layout) + SPARE_BYTES;
  if (is_sparse) {
    array = array_copy(L, array);
    span = layout_span(&array->layout);
  }
  uint64_t small[2];
  size_t size = span.end - span.begin;
  char *data = size <= sizeof small ? (char *)small : lua_newuserdatauv(L, size, 0);
  read_span(L, array, data);
  Layout layout = array->layout;
  layout.offset -= (int64_t)span.begin;
  if (is_sparse) object_release(L, top + 1);
  nested_push(L, &layout, data);
  lua_copy(L, -1, top + 1);
  lua_settop(L, top + 1);
}

int l_array_totable(lua_State *L) {
  check_arity(L, "totable", 1);
  array_push_values(L, array_check(L, 1));
  return 1;
}

int l_array_item(lua_State *L) {
  check_arity(L, "item", 1);
  Array *array = array_check(L, 1);
  if (shape_size(&array->layout.shape) != 1)
    fail(L, "item needs an array of one element, got shape %s",
         shape_describe(L, &array->layout.shape));
  array_evaluate(L, array);
  Array element = *array;
  element.layout.shape.ndim = 0;
  array_push_values(L, &element);
  return 1;
}

int l_array_tobytes(lua_State *L) {
  check_arity(L, "tobytes", 1);
  lua_settop(L, 1);
  Array *array = push_contiguous(L, array_check(L, 1));
  luaL_Buffer bytes;
  read_span(L, array, luaL_buffinitsize(L, &bytes, layout_bytes(&array->layout)));
  luaL_pushresultsize(&bytes, layout_bytes(&array->layout));
  object_release(L, 2);
  return 1;
}

static Host *push_destination(lua_State *L, int index, const Layout *layout) {
  size_t count = (size_t)shape_size(&layout->shape);
  if (lua_isnil(L, index)) return host_new(L, layout->dtype, count);
  Host *host = host_check(L, index);
  host_check_writable(L, host);
  if (host->dtype != layout->dtype || host->count != count)
    fail(L, "tohost: into must hold %zu elements of %s, got %zu of %s", count, layout->dtype->name,
         host->count, host->dtype->name);
  lua_pushvalue(L, index);
  return host;
}

/* (array, blocking, host memory to fill or nil) */
static int l_tohost(lua_State *L) {
  lua_settop(L, 3);
  Array *array = push_contiguous(L, array_check(L, 1));
  Host *host = push_destination(L, 3, &array->layout);
  if (lua_toboolean(L, 2)) {
    host_wait(L, host, WRITE);
    read_span(L, array, host->data);
  } else {
    Request request = {0};
    if (lua_isnil(L, 3)) host->history.contents = NO_VALUES;
    host_begin_transfer(host, WRITE, &request);
    cl_int status = transfer_read(array->queue, array->storage->block, (size_t)array->layout.offset,
                                  host_bytes(host), host->data, &request);
    check_status(L, host_end_transfer(host, &request, status), "read the array");
  }
  object_release(L, 4);
  return 1;
}

/* (queue, host, shape) */
static int l_fromhost(lua_State *L) {
  Host *host = host_check(L, 2);
  Shape shape = shape_check(L, 3);
  if ((size_t)shape_size(&shape) != host->count)
    fail(L, "%zu elements do not make shape %s", host->count, shape_describe(L, &shape));
  upload(L, queue_check(L, 1), host, &shape);
  return 1;
}

/* (queue, value, dtype or nil) */
static int l_fromvalue(lua_State *L) {
  array_from_value(L, 2, queue_check(L, 1), lua_isnoneornil(L, 3) ? NULL : dtype_check(L, 3));
  return 1;
}

/* (list, the dtype that it is an operand beside) */
static int l_dtype_beside(lua_State *L) {
  const DType *dtype = nested_dtype_beside(L, 1, dtype_check(L, 2));
  nested_check_overflow(L, 1, dtype);
  lua_pushstring(L, dtype->name);
  return 1;
}

void convert_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"tohost", l_tohost},
                                       {"fromhost", l_fromhost},
                                       {"fromvalue", l_fromvalue},
                                       {"dtype_beside", l_dtype_beside},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
