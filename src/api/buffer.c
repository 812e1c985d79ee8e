#include "api/buffer.h"

#include "memory/collector.h"
#include "memory/sharing.h"
#include "runtime/queue_object.h"

static const Kind buffer_kind;

static const Constant accesses[] = {CONSTANT(CL_MEM_, READ_WRITE),
                                    CONSTANT(CL_MEM_, READ_ONLY),
                                    CONSTANT(CL_MEM_, WRITE_ONLY),
                                    {NULL, 0}};

cl_mem_flags access_check(lua_State *L, int index) {
  const Constant *access = accesses;
  while (access[1].name && !name_matches(access->name, luaL_checkstring(L, index))) access++;
  return (cl_mem_flags)access->value;
}

static Layout byte_range(size_t offset, size_t size) {
  return (Layout){&dtype_uint8, {1, {(int64_t)size}}, (int64_t)offset, {1}};
}

void buffer_fill_in(Buffer *buffer, Queue *queue, size_t size, cl_mem_flags access) {
  buffer->bytes.queue = queue_retain(queue);
  buffer->bytes.layout = byte_range(0, size);
  access &= CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
  buffer->access = access ? access : CL_MEM_READ_WRITE;
}

Buffer *buffer_push(lua_State *L, const Array *array) {
  Buffer *buffer = object_new(L, &buffer_kind);
  buffer_fill_in(buffer, array->queue, array->storage->block->size, 0);
  buffer->bytes.storage = storage_retain(array->storage);
  buffer->has_explicit_queue = true;
  return buffer;
}

/* A sub-buffer of memory that is known shares its storage, so that work on the two is ordered. */
static void adopt_part(lua_State *L, Buffer *buffer, Queue *queue, cl_mem mem, Storage *whole,
                       cl_mem_flags flags) {
  size_t offset = 0, size = 0;
  check_status(L, cl.GetMemObjectInfo(mem, CL_MEM_OFFSET, sizeof offset, &offset, NULL),
               "use the buffer");
  check_status(L, cl.GetMemObjectInfo(mem, CL_MEM_SIZE, sizeof size, &size, NULL),
               "use the buffer");
  check_status(L, cl.RetainMemObject(mem), "use the buffer");
  buffer->part = mem;
  buffer->bytes.storage = storage_retain(whole);
  buffer_fill_in(buffer, queue, size, flags);
  buffer->bytes.layout.offset = (int64_t)offset;
}

Buffer *buffer_push_handle(lua_State *L, Queue *queue, cl_mem mem) {
  Buffer *buffer = object_new(L, &buffer_kind);
  cl_mem_object_type type = 0;
  cl_mem_flags flags = 0;
  check_status(L, cl.GetMemObjectInfo(mem, CL_MEM_TYPE, sizeof type, &type, NULL),
               "use the buffer");
  if (type != CL_MEM_OBJECT_BUFFER) fail(L, "that handle is an image's, not a buffer's");
  cl.GetMemObjectInfo(mem, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
  cl_mem parent = NULL;
  check_status(L,
               cl.GetMemObjectInfo(mem, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL),
               "use the buffer");
  Storage *whole = parent ? storage_of_handle(queue->runtime, parent) : NULL;
  if (whole) {
    adopt_part(L, buffer, queue, mem, whole, flags);
    return buffer;
  }
  check_status(L, storage_adopt(queue->context, mem, &buffer->bytes.storage), "use the buffer");
  buffer_fill_in(buffer, queue, buffer_block(buffer)->size, flags);
  return buffer;
}

Buffer *buffer_test(lua_State *L, int index) {
  return object_test(L, index, &buffer_kind);
}

Buffer *buffer_check(lua_State *L, int index) {
  return object_check(L, index, &buffer_kind);
}

cl_mem buffer_expose(lua_State *L, Buffer *buffer) {
  Storage *storage = buffer->bytes.storage;
  Queue *queue = buffer->bytes.queue;
  storage_prepare_write(L, storage, queue, (Span){0, storage->block->size}, false);
  storage_expose(storage);
  cl_buffer_region region = {(size_t)buffer->bytes.layout.offset, buffer_size(buffer)};
  if (buffer->part) return buffer->part;
  if (region.size == storage->block->size) return storage->block->mem;
  if (region.origin % queue->alignment != 0)
    fail(L,
         "a sub-buffer has a handle only if it starts at a multiple of %zu bytes, not at %zu (%s)",
         queue->alignment, region.origin, status_name(CL_MISALIGNED_SUB_BUFFER_OFFSET));
  REQUIRE(L, queue->context->version, 110, CreateSubBuffer);
  cl_int status = CL_SUCCESS;
  buffer->part =
      cl.CreateSubBuffer(storage->block->mem, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
  check_status(L, status, "create a sub-buffer");
  return buffer->part;
}

static void drop(void *self) {
  Buffer *buffer = self;
  if (buffer->part) cl.ReleaseMemObject(buffer->part);
  array_drop(&buffer->bytes);
}

static int l_equal(lua_State *L) {
  bool is_live = !object_is_released(L, 1) && !object_is_released(L, 2);
  const Buffer *a = is_live ? buffer_test(L, 1) : NULL, *b = is_live ? buffer_test(L, 2) : NULL;
  lua_pushboolean(L, a && b && a->bytes.storage == b->bytes.storage &&
                         layout_equal(&a->bytes.layout, &b->bytes.layout));
  return 1;
}

static void push_size(lua_State *L, void *self) {
  lua_pushinteger(L, (lua_Integer)buffer_size(self));
}

static void push_offset(lua_State *L, void *self) {
  lua_pushinteger(L, ((Buffer *)self)->bytes.layout.offset);
}

static void push_handle(lua_State *L, void *self) {
  lua_pushlightuserdata(L, buffer_expose(L, self));
}

static void push_pointer(lua_State *L, void *self) {
  char *shared = buffer_block(self)->svm;
  if (shared)
    lua_pushlightuserdata(L, shared + ((Buffer *)self)->bytes.layout.offset);
  else
    lua_pushnil(L);
}

static void push_parent(lua_State *L, void *self) {
  if (buffer_size(self) < buffer_block(self)->size && buffer_block(self)->size > 1)
    buffer_push(L, &((Buffer *)self)->bytes);
  else
    lua_pushnil(L);
}

void buffer_push_access(lua_State *L, void *self) {
  push_constant(L, accesses, (cl_long)((Buffer *)self)->access);
}

void buffer_push_context(lua_State *L, void *self) {
  context_push(L, ((Buffer *)self)->bytes.queue->context);
}

void buffer_push_queue(lua_State *L, void *self) {
  const Buffer *buffer = self;
  queue_push(L, queue_to_use(&(DefaultQueue){buffer->bytes.queue, buffer->has_explicit_queue}));
}

cl_int buffer_query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetMemObjectInfo(buffer_block(self)->mem, name, size, value, needed);
}

static const Field fields[] = {{"size", push_size},
                               {"offset", push_offset},
                               {"pointer", push_pointer},
                               {"associated_memobject", push_parent},
                               {"access", buffer_push_access},
                               {"context", buffer_push_context},
                               {"queue", buffer_push_queue},
                               {NULL, NULL}};

#define MEMORY_TYPE(name) CONSTANT(CL_MEM_OBJECT_, name)
static const Constant types[] = {MEMORY_TYPE(BUFFER),        MEMORY_TYPE(IMAGE1D),
                                 MEMORY_TYPE(IMAGE1D_ARRAY), MEMORY_TYPE(IMAGE1D_BUFFER),
                                 MEMORY_TYPE(IMAGE2D),       MEMORY_TYPE(IMAGE2D_ARRAY),
                                 MEMORY_TYPE(IMAGE3D),       {NULL, 0}};

#define FLAG(name) CONSTANT(CL_MEM_, name)
static const Constant flags[] = {FLAG(READ_WRITE),      FLAG(WRITE_ONLY),
                                 FLAG(READ_ONLY),       FLAG(USE_HOST_PTR),
                                 FLAG(ALLOC_HOST_PTR),  FLAG(COPY_HOST_PTR),
                                 FLAG(HOST_WRITE_ONLY), FLAG(HOST_READ_ONLY),
                                 FLAG(HOST_NO_ACCESS),  {NULL, 0}};

const InfoField memory_info[] = {
    INFO_NAMED(CL_MEM_, TYPE, ENUM, types), INFO_NAMED(CL_MEM_, FLAGS, FLAGS, flags),
    INFO(CL_MEM_, MAP_COUNT, UINT),         INFO(CL_MEM_, REFERENCE_COUNT, UINT),
    INFO(CL_MEM_, USES_SVM_POINTER, BOOL),  {NULL, 0, 0, NULL}};

static const luaL_Reg metamethods[] = {{"__eq", l_equal}, {NULL, NULL}};

static const Kind buffer_kind = {.name = "buffer", .size = sizeof(Buffer), .drop = drop};

static const Interface buffer_interface = {.fields = fields,
                                           .push_handle = push_handle,
                                           .info = {{buffer_query, memory_info}},
                                           .metamethods = metamethods};

/* (queue, has_explicit_queue, size, access) */
static int l_buffer(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  size_t size = check_size(L, 3, "a buffer's size");
  cl_mem_flags access = access_check(L, 4);
  Buffer *buffer = object_new(L, &buffer_kind);
  buffer_fill_in(buffer, queue, size, access);
  buffer->has_explicit_queue = lua_toboolean(L, 2);
  storage_create(L, queue, size, &buffer->bytes.storage);
  return 1;
}

/* (queue, has_explicit_queue, host, access) gives a buffer over the host's own memory. */
static int l_shared_buffer(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  Host *host = host_check(L, 3);
  cl_mem_flags access = access_check(L, 4);
  Buffer *buffer = object_new(L, &buffer_kind);
  buffer_fill_in(buffer, queue, host_bytes(host), access);
  buffer->has_explicit_queue = lua_toboolean(L, 2);
  sharing_begin(L, host, queue, &buffer->bytes.storage);
  return 1;
}

/* (queue, has_explicit_queue, size, is fine-grained) gives a buffer over shared virtual memory. */
static int l_svm(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  size_t size = check_size(L, 3, "a buffer's size");
  cl_context context = queue->context->handle;
  REQUIRE(L, queue->context->version, 200, SVMAlloc);
  REQUIRE(L, queue->context->version, 200, SVMFree);
  REQUIRE(L, queue->context->version, 200, SetKernelArgSVMPointer);
  cl_svm_mem_flags grain = lua_toboolean(L, 4) ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
  memory_make_room(L, NULL, size);
  Buffer *buffer = object_new(L, &buffer_kind);
  buffer_fill_in(buffer, queue, size, 0);
  buffer->has_explicit_queue = lua_toboolean(L, 2);
  if (size == 0) size = 1; /* OpenCL has no empty allocations. */
  void *shared = size <= queue->context->pool.largest
                     ? cl.SVMAlloc(context, CL_MEM_READ_WRITE | grain, size, 0)
                     : NULL;
  if (!shared) fail(L, "cannot allocate %zu bytes of shared virtual memory", size);
  cl_int status = CL_SUCCESS;
  cl_mem mem =
      cl.CreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, size, shared, &status);
  if (status == CL_SUCCESS) {
    queue->runtime->stats.allocations++;
    status = storage_adopt(queue->context, mem, &buffer->bytes.storage);
    cl.ReleaseMemObject(mem);
  }
  if (status != CL_SUCCESS) cl.SVMFree(context, shared);
  check_status(L, status, "use shared virtual memory");
  buffer_block(buffer)->svm = shared;
  return 1;
}

/* (buffer, offset, size) */
static int l_sub_buffer(lua_State *L) {
  const Buffer *parent = buffer_check(L, 1);
  size_t offset = check_size(L, 2, "offset"), size = check_size(L, 3, "size");
  luaL_argcheck(L, offset <= buffer_size(parent) && size <= buffer_size(parent) - offset, 3,
                "outside");
  Buffer *buffer = buffer_push(L, &parent->bytes);
  buffer->bytes.layout = byte_range((size_t)parent->bytes.layout.offset + offset, size);
  buffer->has_explicit_queue = parent->has_explicit_queue;
  buffer->access = parent->access;
  return 1;
}

/* (buffer) gives its bytes as an array. */
static int l_buffer_bytes(lua_State *L) {
  Buffer *buffer = buffer_check(L, 1);
  array_view(L, &buffer->bytes, &buffer->bytes.layout);
  return 1;
}

void buffer_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"buffer", l_buffer},         {"shared_buffer", l_shared_buffer}, {"svm", l_svm},
      {"sub_buffer", l_sub_buffer}, {"buffer_bytes", l_buffer_bytes},   {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &buffer_kind, &buffer_interface);
}
