#include "runtime/sampler.h"

static const Constant addressings[] = {CONSTANT(CL_ADDRESS_, NONE),
                                       CONSTANT(CL_ADDRESS_, CLAMP_TO_EDGE),
                                       CONSTANT(CL_ADDRESS_, CLAMP),
                                       CONSTANT(CL_ADDRESS_, REPEAT),
                                       CONSTANT(CL_ADDRESS_, MIRRORED_REPEAT),
                                       {NULL, 0}};

static const Constant filters[] = {
    CONSTANT(CL_FILTER_, NEAREST), CONSTANT(CL_FILTER_, LINEAR), {NULL, 0}};

static void *identity(void *self) {
  return ((Sampler *)self)->handle;
}

static void drop(void *self) {
  Sampler *sampler = self;
  if (!sampler->handle) return;
  cl.ReleaseSampler(sampler->handle);
  sampler->context->runtime->stats.objects--;
  context_release(sampler->context);
}

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetSamplerInfo(identity(self), name, size, value, needed);
}

static void push_context(lua_State *L, void *self) {
  context_push(L, ((Sampler *)self)->context);
}

static const Field fields[] = {{"context", push_context}, {NULL, NULL}};

static const InfoField info[] = {INFO(CL_SAMPLER_, NORMALIZED_COORDS, BOOL),
                                 INFO_NAMED(CL_SAMPLER_, ADDRESSING_MODE, ENUM, addressings),
                                 INFO_NAMED(CL_SAMPLER_, FILTER_MODE, ENUM, filters),
                                 INFO(CL_SAMPLER_, REFERENCE_COUNT, UINT),
                                 {NULL, 0, 0, NULL}};

static const Kind sampler_kind = {
    .name = "sampler", .size = sizeof(Sampler), .drop = drop, .identity = identity};

static const Interface sampler_interface = {
    .fields = fields, .push_handle = object_push_identity, .info = {{query, info}}};

Sampler *sampler_test(lua_State *L, int index) {
  return object_test(L, index, &sampler_kind);
}

void sampler_push_handle(lua_State *L, cl_sampler handle) {
  if (!cl.GetSamplerInfo || !cl.RetainSampler) fail(L, "this OpenCL has no samplers");
  cl_context owner = NULL;
  cl_filter_mode filter = 0;
  check_status(L, cl.GetSamplerInfo(handle, CL_SAMPLER_CONTEXT, sizeof owner, &owner, NULL),
               "use the sampler");
  check_status(L, cl.GetSamplerInfo(handle, CL_SAMPLER_FILTER_MODE, sizeof filter, &filter, NULL),
               "use the sampler");
  Context *context = context_push_handle(L, owner);
  Sampler *sampler = object_new(L, &sampler_kind);
  check_status(L, cl.RetainSampler(handle), "use the sampler");
  *sampler = (Sampler){handle, context_retain(context), filter == CL_FILTER_LINEAR};
  context->runtime->stats.objects++;
}

/* (context, normalized, addressing, filter) */
static int l_sampler(lua_State *L) {
  Context *context = context_check(L, 1);
  cl_uint addressing = (cl_uint)constant_check(L, 3, addressings),
          filter = (cl_uint)constant_check(L, 4, filters);
  REQUIRE(L, context->version, 100, CreateSampler);
  Sampler *sampler = object_new(L, &sampler_kind);
  cl_int status = CL_SUCCESS;
  cl_sampler handle =
      cl.CreateSampler(context->handle, lua_toboolean(L, 2), addressing, filter, &status);
  check_status(L, status, "create a sampler");
  *sampler = (Sampler){handle, context_retain(context), filter == CL_FILTER_LINEAR};
  context->runtime->stats.objects++;
  return 1;
}

void sampler_open(lua_State *L) {
  lua_pushcfunction(L, l_sampler);
  lua_setfield(L, -2, "sampler");
  object_register(L, &sampler_kind, &sampler_interface);
}
