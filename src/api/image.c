#include "api/image.h"

#include "base/fields.h"
#include "base/printable.h"
#include "memory/collector.h"
#include "runtime/queue_object.h"

static const Kind image_kind;

#define NAMED(name) CONSTANT(CL_, name)
/* clang-format off */
static const Constant orders[] = {
    NAMED(R), NAMED(A), NAMED(RG), NAMED(RA), NAMED(RGB), NAMED(RGBA), NAMED(BGRA), NAMED(ARGB),
    NAMED(ABGR), NAMED(INTENSITY), NAMED(LUMINANCE), NAMED(DEPTH), {"RX", CL_Rx}, {"RGX", CL_RGx},
    {"RGBX", CL_RGBx}, {"SRGB", CL_sRGB}, {"SRGBX", CL_sRGBx}, {"SRGBA", CL_sRGBA},
    {"SBGRA", CL_sBGRA}, {NULL, 0}};

static const Constant channel_types[] = {
    NAMED(SNORM_INT8), NAMED(SNORM_INT16), NAMED(UNORM_INT8), NAMED(UNORM_INT16),
    NAMED(UNORM_SHORT_565), NAMED(UNORM_SHORT_555), NAMED(UNORM_INT_101010),
    NAMED(SIGNED_INT8), NAMED(SIGNED_INT16), NAMED(SIGNED_INT32), NAMED(UNSIGNED_INT8),
    NAMED(UNSIGNED_INT16), NAMED(UNSIGNED_INT32), NAMED(HALF_FLOAT), NAMED(FLOAT), {NULL, 0}};

static const Constant geometries[] = {
    {"image1d_t", CL_MEM_OBJECT_IMAGE1D}, {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
    {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER}, {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
    {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY}, {"image3d_t", CL_MEM_OBJECT_IMAGE3D},
    {NULL, 0}};
/* clang-format on */

Image *image_test(lua_State *L, int index) {
  return object_test(L, index, &image_kind);
}

Image *image_check(lua_State *L, int index) {
  return object_check(L, index, &image_kind);
}

static void *identity(void *self) {
  return buffer_block(self)->mem;
}

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetImageInfo(identity(self), name, size, value, needed);
}

static cl_image_format format_of(void *self) {
  return ((Image *)self)->format;
}

static cl_int adopt(Image *image, Queue *queue, cl_mem mem) {
  cl_mem_object_type type = 0;
  cl_mem_flags flags = 0;
  cl_int status = cl.GetMemObjectInfo(mem, CL_MEM_TYPE, sizeof type, &type, NULL);
  if (status == CL_SUCCESS)
    status = cl.GetMemObjectInfo(mem, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
  if (status == CL_SUCCESS)
    status = cl.GetImageInfo(mem, CL_IMAGE_FORMAT, sizeof image->format, &image->format, NULL);
  if (status != CL_SUCCESS) return status;
  const Constant *geometry = geometries;
  while (geometry->name && geometry->value != type) geometry++;
  status = geometry->name ? storage_adopt(queue->context, mem, &image->memory.bytes.storage)
                          : CL_INVALID_MEM_OBJECT;
  if (status != CL_SUCCESS) return status;
  buffer_fill_in(&image->memory, queue, 0, flags);
  cl_channel_type channels = format_of(image).image_channel_data_type;
  image->kernel_type = geometry->name;
  image->has_integers = channels >= CL_SIGNED_INT8 && channels <= CL_UNSIGNED_INT32;
  return CL_SUCCESS;
}

Image *image_push_handle(lua_State *L, Queue *queue, cl_mem mem) {
  REQUIRE(L, queue->context->version, 100, GetImageInfo);
  Image *image = object_new(L, &image_kind);
  check_status(L, adopt(image, queue, mem), "use the image");
  return image;
}

static cl_int create(Image *image, Queue *queue, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *shape) {
  cl_context context = queue->context->handle;
  cl_int status = CL_SUCCESS;
  cl_mem mem;
  if (!shape->buffer) flags |= queue->context->pool.flags & CL_MEM_ALLOC_HOST_PTR;
  if (OFFERS(queue->context->version, 120, CreateImage))
    mem = cl.CreateImage(context, flags, format, shape, NULL, &status);
  else if (shape->image_type == CL_MEM_OBJECT_IMAGE2D)
    mem = cl.CreateImage2D(context, flags, format, shape->image_width, shape->image_height, 0, NULL,
                           &status);
  else
    mem = cl.CreateImage3D(context, flags, format, shape->image_width, shape->image_height,
                           shape->image_depth, 0, 0, NULL, &status);
  if (status != CL_SUCCESS) return status;
  queue->runtime->stats.allocations++;
  status = adopt(image, queue, mem);
  cl.ReleaseMemObject(mem);
  return status;
}

static cl_uint field_constant(lua_State *L, int index, const char *key, const Constant *constants) {
  lua_getfield(L, index, key);
  cl_uint value = (cl_uint)constant_check(L, -1, constants);
  lua_pop(L, 1);
  return value;
}

/* (queue, description, the buffer that holds its pixels or nil) */
static int l_image(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  int version = queue->context->version;
  Buffer *buffer = lua_isnoneornil(L, 3) ? NULL : buffer_check(L, 3);
  lua_getfield(L, 2, "access");
  cl_mem_flags access = access_check(L, -1);
  cl_image_format format = {field_constant(L, 2, "order", orders),
                            field_constant(L, 2, "channel_type", channel_types)};
  cl_image_desc shape = {.image_type = field_constant(L, 2, "image_type", geometries),
                         .image_width = field_size(L, 2, "width"),
                         .image_height = field_size(L, 2, "height"),
                         .image_depth = field_size(L, 2, "depth"),
                         .image_array_size = field_size(L, 2, "layers")};
  bool has_old_form = (shape.image_type == CL_MEM_OBJECT_IMAGE2D && cl.CreateImage2D) ||
                      (shape.image_type == CL_MEM_OBJECT_IMAGE3D && cl.CreateImage3D);
  if (!has_old_form || buffer) REQUIRE(L, version, 120, CreateImage);
  REQUIRE(L, version, 100, GetImageInfo);
  memory_make_room(L, NULL, field_size(L, 2, "bytes"));
  Image *image = object_new(L, &image_kind);
  if (buffer) shape.buffer = buffer_expose(L, buffer);
  cl_int status;
  WITH_RECOVERY(L, status, create(image, queue, access, &format, &shape));
  check_status(L, status, "create the image");
  if (buffer) {
    buffer_block(&image->memory)->parent = buffer_block(buffer);
    buffer_block(buffer)->refs++;
  }
  image->memory.has_explicit_queue = field_boolean(L, 2, "has_explicit_queue");
  return 1;
}

static void push_format(lua_State *L, cl_image_format format) {
  lua_newtable(L);
  printable_set(L);
  push_constant(L, orders, format.image_channel_order);
  lua_setfield(L, -2, "order");
  push_constant(L, channel_types, format.image_channel_data_type);
  lua_setfield(L, -2, "type");
}

/* (queue, access, kernel type) */
static int l_image_formats(lua_State *L) {
  Context *context = queue_check(L, 1)->context;
  cl_mem_flags access = access_check(L, 2);
  cl_mem_object_type type = (cl_uint)constant_check(L, 3, geometries);
  if (type != CL_MEM_OBJECT_IMAGE2D && type != CL_MEM_OBJECT_IMAGE3D)
    REQUIRE(L, context->version, 120, CreateImage);
  REQUIRE(L, context->version, 100, GetSupportedImageFormats);
  cl_uint count = 0;
  check_status(L, cl.GetSupportedImageFormats(context->handle, access, type, 0, NULL, &count),
               "list the image formats");
  cl_image_format *formats = lua_newuserdatauv(L, count * sizeof *formats, 0);
  if (count > 0)
    check_status(L,
                 cl.GetSupportedImageFormats(context->handle, access, type, count, formats, NULL),
                 "list the image formats");
  lua_newtable(L);
  printable_set(L);
  for (cl_uint i = 0; i < count; i++) {
    push_format(L, formats[i]);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static void push_own_format(lua_State *L, void *self) {
  push_format(L, format_of(self));
}

static void push_order(lua_State *L, void *self) {
  push_constant(L, orders, format_of(self).image_channel_order);
}

static void push_type(lua_State *L, void *self) {
  push_constant(L, channel_types, format_of(self).image_channel_data_type);
}

static void push_kernel_type(lua_State *L, void *self) {
  lua_pushstring(L, ((Image *)self)->kernel_type);
}

static const Field fields[] = {{"format", push_own_format},
                               {"order", push_order},
                               {"type", push_type},
                               {"kernel_type", push_kernel_type},
                               {"access", buffer_push_access},
                               {"context", buffer_push_context},
                               {"queue", buffer_push_queue},
                               {NULL, NULL}};

static const InfoField info[] = {INFO(CL_IMAGE_, WIDTH, SIZE),
                                 INFO(CL_IMAGE_, HEIGHT, SIZE),
                                 INFO(CL_IMAGE_, DEPTH, SIZE),
                                 INFO(CL_IMAGE_, ARRAY_SIZE, SIZE),
                                 {"LAYERS", CL_IMAGE_ARRAY_SIZE, INFO_SIZE, NULL},
                                 INFO(CL_IMAGE_, ELEMENT_SIZE, SIZE),
                                 INFO(CL_IMAGE_, ROW_PITCH, SIZE),
                                 INFO(CL_IMAGE_, SLICE_PITCH, SIZE),
                                 INFO(CL_IMAGE_, NUM_MIP_LEVELS, UINT),
                                 INFO(CL_IMAGE_, NUM_SAMPLES, UINT),
                                 {NULL, 0, 0, NULL}};

static const Kind image_kind = {
    .name = "image", .size = sizeof(Image), .drop = array_drop, .identity = identity};

static const Interface image_interface = {.fields = fields,
                                          .push_handle = object_push_identity,
                                          .info = {{query, info}, {buffer_query, memory_info}}};

void image_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"image", l_image}, {"image_formats", l_image_formats}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &image_kind, &image_interface);
}
