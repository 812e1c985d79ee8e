#include "api/argument.h"

#include <string.h>

#include "api/buffer.h"
#include "api/image.h"
#include "graph/evaluate.h"
#include "memory/host.h"
#include "runtime/sampler.h"
#include "types/value.h"

enum { LARGEST_VECTOR = 128 };

void kernel_refuse(lua_State *L, const Kernel *kernel, int place, const char *problem) {
  const Parameter *parameter = &kernel->parameters[place];
  if (parameter->declared == UNDECLARED)
    fail(L, "kernel '%s', argument %d: %s", kernel->name, place + 1, problem);
  bool is_pointer = parameter->passing == GLOBAL_POINTER || parameter->passing == LOCAL_POINTER;
  fail(L, "kernel '%s', argument %d (%s %s%s): %s", kernel->name, place + 1, parameter->type,
       is_pointer ? "*" : "", parameter->name, problem);
}

static const char *set_bytes(lua_State *L, Kernel *kernel, int place, size_t size,
                             const void *bytes) {
  Parameter *parameter = &kernel->parameters[place];
  if (parameter->passing == BY_VALUE && !parameter_keep_value(parameter, bytes, size))
    return "not enough memory";
  cl_int status = cl.SetKernelArg(kernel->handle, (cl_uint)place, size, bytes);
  if (status == CL_SUCCESS) return NULL;
  return lua_pushfstring(L, "the driver refused a value of %I bytes (%s)", (lua_Integer)size,
                         status_name(status) ? status_name(status) : "unknown status");
}

/* An integer's sign does not count, since the compiler chooses that of an enum. */
static bool is_same_kind(const DType *a, const DType *b) {
  const DType *lane = a->element ? a->element : a, *other = b->element ? b->element : b;
  return a->size == b->size && lane->size == other->size && b->category != STRUCTURE &&
         (lane->category == FLOATING) == (other->category == FLOATING);
}

static const char *set_value(lua_State *L, Kernel *kernel, int place, int index) {
  const Parameter *parameter = &kernel->parameters[place];
  /* A struct may have been registered since the kernel was made. */
  const DType *dtype = parameter->dtype ? parameter->dtype : dtype_find(L, parameter->type);
  Host *typed = lua_isuserdata(L, index) ? host_test(L, index) : NULL;
  if (typed && typed->count == 1) {
    if (dtype && parameter->is_typedef && !is_same_kind(dtype, typed->dtype))
      return lua_pushfstring(L, "it is a %s, but got a value of type %s", dtype->ctype,
                             typed->dtype->name);
    if (dtype && !parameter->is_typedef && strcmp(dtype->ctype, typed->dtype->ctype) != 0)
      return lua_pushfstring(L, "got a value of type %s", typed->dtype->name);
    host_wait(L, typed, READ);
    return set_bytes(L, kernel, place, typed->dtype->size, typed->data);
  }
  if (!dtype)
    return lua_pushfstring(L,
                           "the driver does not say what this type is, so pass "
                           "cl.dtype(name):value(v), or cl.struct's, in place of %s",
                           describe(L, index));
  uint64_t small[LARGEST_VECTOR / sizeof(uint64_t)];
  void *bytes = dtype->size <= sizeof small ? small : lua_newuserdatauv(L, dtype->size, 0);
  const char *problem = value_try_store(L, index, dtype, EXACT, bytes);
  return problem ? problem : set_bytes(L, kernel, place, dtype->size, bytes);
}

static const char *check_pointee(lua_State *L, const DType *pointee, const Layout *layout) {
  const DType *dtype = layout->dtype == &dtype_bool ? &dtype_uint8 : layout->dtype;
  if (!pointee || pointee == dtype || pointee == layout->dtype || pointee == dtype->element)
    return NULL;
  if (pointee->element && dtype->category == COMPLEX && pointee->element == dtype->element)
    return NULL;
  if (pointee->element != dtype)
    return lua_pushfstring(L, "expected an array of %s, got one of %s; convert it with :astype",
                           pointee->name, layout->dtype->name);
  const Shape *shape = &layout->shape;
  if (pointee->count == 3 && shape->ndim > 1 && shape->extent[shape->ndim - 1] == 3)
    return lua_pushfstring(L,
                           "a %s takes the room of 4 values, but the array has rows of 3; use "
                           "dtype '%s', or vload3",
                           pointee->name, pointee->name);
  return NULL;
}

static const char *set_pointer(lua_State *L, Kernel *kernel, int place, int index) {
  Parameter *parameter = &kernel->parameters[place];
  if (lua_isnil(L, index)) return NULL;
  Array *array = array_test(L, index);
  Buffer *buffer = array ? NULL : buffer_test(L, index);
  if (!array && !buffer)
    return lua_pushfstring(L, "expected an array, a buffer or nil, got %s", describe(L, index));
  Array *memory = array ? array : &buffer->bytes;
  if (memory->queue->context != kernel->default_queue.queue->context)
    return "it belongs to another context than the kernel; move it with :to(queue)";
  if (array) {
    const char *problem = check_pointee(L, parameter->dtype, &array->layout);
    if (problem) return problem;
    if (array->read_only && !parameter->is_const)
      return "a broadcast view is read-only; declare the pointer const, or pass a :copy()";
    array_evaluate(L, array);
  }
  parameter_clear(parameter);
  array_share(&parameter->memory, memory, &memory->layout);
  parameter->is_array = array != NULL;
  parameter->sets_queue = array || buffer->has_explicit_queue;
  return NULL;
}

static const Kind local_memory_kind = {.name = "local_memory", .size = sizeof(size_t)};

static const char *set_local(lua_State *L, Kernel *kernel, int place, int index) {
  const size_t *size = object_test(L, index, &local_memory_kind);
  if (!size)
    return lua_pushfstring(L, "expected cl.local_memory(bytes), got %s", describe(L, index));
  kernel->parameters[place].local_size = *size;
  return set_bytes(L, kernel, place, *size, NULL);
}

static const char *set_image(lua_State *L, Kernel *kernel, int place, int index) {
  Parameter *parameter = &kernel->parameters[place];
  const Image *image = image_test(L, index);
  if (!image)
    return lua_pushfstring(L, "expected an image from cl.image.from_array or cl.image.new, got %s",
                           describe(L, index));
  const Buffer *memory = &image->memory;
  if (memory->bytes.queue->context != kernel->default_queue.queue->context)
    return "it belongs to another context than the kernel";
  if (parameter->declared == IMAGE) {
    if (strcmp(parameter->type, image->kernel_type) != 0)
      return lua_pushfstring(L, "got an %s", image->kernel_type);
    if (memory->access == (parameter->is_const ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY))
      return parameter->is_const ? "the kernel reads it, but it is write_only"
                                 : "the kernel writes it, but it is read_only";
  }
  array_share(&parameter->memory, &memory->bytes, &memory->bytes.layout);
  parameter->sets_queue = memory->has_explicit_queue;
  parameter->has_integers = image->has_integers;
  return NULL;
}

static const char *set_sampler(lua_State *L, Kernel *kernel, int place, int index) {
  const Sampler *sampler = sampler_test(L, index);
  if (!sampler) return lua_pushfstring(L, "expected cl.sampler{...}, got %s", describe(L, index));
  if (sampler->context != kernel->default_queue.queue->context)
    return "it belongs to another context than the kernel";
  check_status(L, cl.RetainSampler(sampler->handle), "use the sampler");
  kernel->parameters[place].sampler = sampler->handle;
  kernel->parameters[place].is_linear = sampler->is_linear;
  return set_bytes(L, kernel, place, sizeof(cl_sampler), &sampler->handle);
}

static Passing passing_of(lua_State *L, int index) {
  if (lua_isnil(L, index) || array_test(L, index) || buffer_test(L, index)) return GLOBAL_POINTER;
  if (object_test(L, index, &local_memory_kind)) return LOCAL_POINTER;
  return image_test(L, index) ? IMAGE : sampler_test(L, index) ? SAMPLER : BY_VALUE;
}

static void set_argument(lua_State *L, Kernel *kernel, int place, int index) {
  static const char *(*const setters[])(lua_State *, Kernel *, int, int) = {
      set_value, set_pointer, set_local, set_image, set_sampler};
  Parameter *parameter = &kernel->parameters[place];
  parameter_clear(parameter);
  int top = lua_gettop(L);
  if (object_is_released(L, index))
    kernel_refuse(L, kernel, place,
                  lua_pushfstring(L, "got %s that was released", describe(L, index)));
  if (parameter->declared == UNDECLARED) parameter->passing = passing_of(L, index);
  const char *problem = setters[parameter->passing](L, kernel, place, index);
  if (problem) kernel_refuse(L, kernel, place, problem);
  parameter->is_set = true;
  lua_settop(L, top);
}

void kernel_set_arguments(lua_State *L, Kernel *kernel, int first) {
  int given = lua_gettop(L) - first + 1;
  if (given != kernel->count) {
    luaL_Buffer names;
    luaL_buffinit(L, &names);
    for (int place = 0; place < kernel->count; place++) {
      if (place > 0) luaL_addstring(&names, ", ");
      luaL_addstring(&names, kernel->parameters[place].name);
    }
    luaL_pushresult(&names);
    fail(L, "kernel '%s' takes %d argument%s (%s)%s, got %d", kernel->name, kernel->count,
         kernel->count == 1 ? "" : "s", lua_tostring(L, -1), first > 2 ? " after the range" : "",
         given < 0 ? 0 : given);
  }
  for (int place = 0; place < kernel->count; place++) set_argument(L, kernel, place, first + place);
}

int l_kernel_set_args(lua_State *L) {
  kernel_set_arguments(L, kernel_check(L, 1), 2);
  lua_settop(L, 1);
  return 1;
}

int l_kernel_set_arg(lua_State *L) {
  Kernel *kernel = kernel_check(L, 1);
  lua_Integer place = check_integer(L, 2, "the argument's place");
  if (place < 1 || place > kernel->count)
    fail(L, "kernel '%s' has no argument %lld: it has %d, counted from 1", kernel->name, place,
         kernel->count);
  lua_settop(L, 3);
  set_argument(L, kernel, (int)place - 1, 3);
  lua_settop(L, 1);
  return 1;
}

static int l_local_memory(lua_State *L) {
  check_arity(L, "local_memory", 1);
  size_t size = check_size(L, 1, "the size of local memory");
  if (size == 0 || size > UINT32_MAX)
    fail(L, "local memory takes from 1 byte to the device's local_mem_size, got %zu", size);
  *(size_t *)object_new(L, &local_memory_kind) = size;
  return 1;
}

void argument_open(lua_State *L) {
  lua_pushcfunction(L, l_local_memory);
  lua_setfield(L, -2, "local_memory");
  object_register(L, &local_memory_kind, NULL);
}
