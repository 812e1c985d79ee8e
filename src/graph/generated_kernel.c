#include "graph/generated_kernel.h"

#include "base/fields.h"
#include "base/text.h"
#include "runtime/program.h"

static void drop(void *self) {
  GeneratedKernel *kernel = self;
  speed_clear(&kernel->speed);
  if (!kernel->handle) return;
  cl.ReleaseKernel(kernel->handle);
  kernel->runtime->stats.objects--;
}

static const Kind generated_kernel_kind = {
    .name = "generated kernel", .size = sizeof(GeneratedKernel), .drop = drop};

GeneratedKernel *generated_kernel_check(lua_State *L, int index) {
  return object_check(L, index, &generated_kernel_kind);
}

/* The value is on top of the stack. */
static OwnArgument read_own_argument(lua_State *L, const char *name) {
  if (lua_isinteger(L, -1)) return (OwnArgument){.number = lua_tointeger(L, -1)};
  const Array *scratch = array_test(L, -1);
  if (!scratch || !scratch->storage || scratch->layout.offset != 0)
    fail(L, "the kernel's parameter '%s' takes an integer or scratch memory, got %s", name,
         describe(L, -1));
  return (OwnArgument){.storage = scratch->storage};
}

KernelLaunch kernel_launch_read(lua_State *L, int index,
                                OwnArgument arguments[MAX_OWN_PARAMETERS]) {
  index = lua_absindex(L, index);
  lua_getfield(L, index, "kernel");
  GeneratedKernel *kernel = generated_kernel_check(L, -1);
  lua_getfield(L, index, "arguments");
  for (int i = 0; i < kernel->own_parameter_count; i++) {
    lua_getfield(L, -1, kernel->own_parameters[i]);
    arguments[i] = read_own_argument(L, kernel->own_parameters[i]);
    lua_pop(L, 1);
  }
  lua_pop(L, 2);
  return (KernelLaunch){kernel, field_size(L, index, "groups"), arguments};
}

/* The list of names is on top of the stack. */
static void read_own_parameters(lua_State *L, GeneratedKernel *kernel) {
  size_t count = lua_rawlen(L, -1);
  luaL_argcheck(L, count <= MAX_OWN_PARAMETERS, 2, "too many parameters");
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i + 1);
    text_copy(kernel->own_parameters[i], NAME_CAPACITY, luaL_checkstring(L, -1));
    lua_pop(L, 1);
  }
  kernel->own_parameter_count = (int)count;
}

/* Gives 0 if the driver does not say. */
static size_t sub_group_width(const GeneratedKernel *kernel, cl_device_id device) {
  size_t width = 0;
  if (OFFERS(device_platform_version(device), 210, GetKernelSubGroupInfo))
    cl.GetKernelSubGroupInfo(kernel->handle, device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                             sizeof kernel->group, &kernel->group, sizeof width, &width, NULL);
  return width;
}

/* (program, {name, label, group, own_parameters, has_subgroups}) gives the kernel, the largest
   work-group that the device allows it, and the width of its sub-groups if it has them. */
static int l_generated_kernel(lua_State *L) {
  Program *program = program_check(L, 1);
  GeneratedKernel *kernel = object_new(L, &generated_kernel_kind);
  kernel->runtime = runtime_of(L);
  kernel->group = field_size(L, 2, "group");
  luaL_argcheck(L, kernel->group > 0, 2, "empty work-group");
  text_copy(kernel->label, sizeof kernel->label, field_string(L, 2, "label"));
  lua_getfield(L, 2, "own_parameters");
  read_own_parameters(L, kernel);
  lua_pop(L, 1);

  cl_int status = CL_SUCCESS;
  cl_kernel handle = cl.CreateKernel(program->handle, field_string(L, 2, "name"), &status);
  check_status(L, status, "create a generated kernel");
  kernel->handle = handle;
  kernel->runtime->stats.objects++;
  size_t largest = kernel->group;
  cl_device_id device = program->default_queue.queue->device;
  cl.GetKernelWorkGroupInfo(handle, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest,
                            NULL);
  lua_pushinteger(L, (lua_Integer)largest);
  bool has_subgroups = field_boolean(L, 2, "has_subgroups");
  lua_pushinteger(L, has_subgroups ? (lua_Integer)sub_group_width(kernel, device) : 0);
  return 3;
}

void generated_kernel_open(lua_State *L) {
  lua_pushcfunction(L, l_generated_kernel);
  lua_setfield(L, -2, "generated_kernel");
  field_set_integer(L, "max_own_parameters", MAX_OWN_PARAMETERS);
  object_register(L, &generated_kernel_kind, NULL);
}
