#include "graph/generated_kernel.h"

#include <stdlib.h>

#include "base/fields.h"
#include "base/text.h"
#include "graph/launch.h"
#include "runtime/program.h"

enum { MAX_LAYOUT_VALUES = MAX_AXES + MAX_PLAN_ARRAYS * (1 + MAX_AXES) };

static void drop(void *self) {
  GeneratedKernel *kernel = self;
  speed_clear(&kernel->speed);
  free(kernel->plan_parameters);
  if (!kernel->handle) return;
  cl.ReleaseKernel(kernel->handle);
  kernel->runtime->stats.objects--;
}

static const Kind generated_kernel_kind = {
    .name = "generated kernel", .size = sizeof(GeneratedKernel), .drop = drop};

GeneratedKernel *generated_kernel_check(lua_State *L, int index) {
  return object_check(L, index, &generated_kernel_kind);
}

/* Sets a kernel's arguments one after another, and keeps the first failure. */
typedef struct {
  Command command;
  cl_kernel kernel;
  cl_uint next;
  cl_int status;
  size_t layout_count;
  cl_long layout[MAX_LAYOUT_VALUES];
} Binder;

static void bind(Binder *binder, size_t size, const void *value) {
  if (binder->status == CL_SUCCESS)
    binder->status = cl.SetKernelArg(binder->kernel, binder->next++, size, value);
}

static void bind_long(Binder *binder, const PlanParameter *parameter, cl_long value) {
  if (parameter->is_buffered)
    binder->layout[binder->layout_count++] = value;
  else
    bind(binder, sizeof value, &value);
}

static void bind_block(Binder *binder, Block *block, Access access) {
  command_use(&binder->command, block, access);
  bind(binder, sizeof(cl_mem), &block->mem);
}

static void bind_layout_buffer(Binder *binder, Plan *plan) {
  if (!plan->layout_buffer && binder->status == CL_SUCCESS)
    plan->layout_buffer =
        cl.CreateBuffer(plan->queue->context->handle, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                        binder->layout_count * sizeof(cl_long), binder->layout, &binder->status);
  bind(binder, sizeof(cl_mem), &plan->layout_buffer);
}

static void bind_data(Binder *binder, const PlanArray *array) {
  if (array->node)
    bind_block(binder, array->node->snapshot.block, READ);
  else
    bind_block(binder, array->storage->block, WRITE);
}

/* A snapshot may have moved to a smaller block since the plan was built. */
static cl_long offset_of(const PlanArray *array) {
  int64_t shift = array->node ? (int64_t)array->node->snapshot.shift : 0;
  return (array->offset - shift) / array->unit;
}

static void bind_plan_value(Binder *binder, const PlanParameter *parameter, Plan *plan) {
  int index = parameter->index, axis = parameter->axis;
  switch (parameter->value) {
  case PLAN_SIZE: bind_long(binder, parameter, shape_size(&plan->shape)); break;
  case PLAN_EXTENT: bind_long(binder, parameter, plan->shape.extent[axis]); break;
  case PLAN_DATA: bind_data(binder, &plan->arrays[index]); break;
  case PLAN_OFFSET: bind_long(binder, parameter, offset_of(&plan->arrays[index])); break;
  case PLAN_STRIDE: bind_long(binder, parameter, plan->arrays[index].stride[axis]); break;
  case PLAN_SCALAR:
    bind(binder, plan->scalars[index].dtype->size, &plan->scalars[index].bytes);
    break;
  case PLAN_LAYOUT_BUFFER: bind_layout_buffer(binder, plan); break;
  }
}

static cl_int bind_and_enqueue(const KernelLaunch *given, Plan *plan) {
  GeneratedKernel *kernel = given->kernel;
  /* The binder is large, so only what is read before it is written is set. */
  Binder binder;
  binder.kernel = kernel->handle;
  binder.next = 0;
  binder.status = CL_SUCCESS;
  binder.layout_count = 0;
  Command *command = &binder.command;
  command_begin(command, plan->queue, kernel->label, NULL);
  command->cost = (Cost){.speed = &kernel->speed, .units = (double)shape_size(&plan->shape)};

  for (int i = 0; i < kernel->plan_parameter_count; i++)
    bind_plan_value(&binder, &kernel->plan_parameters[i], plan);
  for (int i = 0; i < kernel->own_parameter_count; i++) {
    const OwnArgument *argument = &given->arguments[i];
    if (argument->storage)
      bind_block(&binder, argument->storage->block, WRITE);
    else
      bind(&binder, sizeof argument->number, &argument->number);
  }

  cl_int status = binder.status == CL_SUCCESS ? command_ready(command) : binder.status;
  size_t global = given->groups * kernel->group;
  if (status == CL_SUCCESS)
    status = cl.EnqueueNDRangeKernel(plan->queue->handle, kernel->handle, 1, NULL, &global,
                                     &kernel->group, COMMAND_EVENTS(*command));
  return command_end(command, status);
}

typedef struct {
  const KernelLaunch *given;
  Plan *plan;
} Work;

static cl_int enqueue(void *data) {
  const Work *work = data;
  cl_int status = plan_detach_outputs(work->plan);
  if (status == CL_SUCCESS) status = bind_and_enqueue(work->given, work->plan);
  if (status != CL_SUCCESS) plan_restore_outputs(work->plan);
  return status;
}

cl_int generated_kernel_launch(lua_State *L, const KernelLaunch *given, Plan *plan) {
  if (given->groups == 0) return CL_SUCCESS;
  for (int i = 0; i < plan->array_count; i++)
    if (plan->arrays[i].storage)
      storage_make_room_to_detach(L, plan->arrays[i].storage, plan->queue);
  return launch(L, plan->queue, enqueue, &(Work){given, plan});
}

bool generated_kernel_has_run(lua_State *L, const GeneratedKernel *kernel, cl_int status) {
  /* A work-group that needs too many registers gives CL_OUT_OF_RESOURCES. */
  bool is_too_large = launch_refused_group(status) || status == CL_OUT_OF_RESOURCES;
  if (is_too_large && kernel->group > 1) return false;
  launch_check(L, status, kernel->label);
  return true;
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

void kernel_launch_read(lua_State *L, int index, KernelLaunch *result) {
  index = lua_absindex(L, index);
  lua_getfield(L, index, "kernel");
  GeneratedKernel *kernel = result->kernel = generated_kernel_check(L, -1);
  result->groups = field_size(L, index, "groups");
  lua_getfield(L, index, "arguments");
  for (int i = 0; i < kernel->own_parameter_count; i++) {
    lua_getfield(L, -1, kernel->own_parameters[i]);
    result->arguments[i] = read_own_argument(L, kernel->own_parameters[i]);
    lua_pop(L, 1);
  }
  lua_pop(L, 2);
}

/* The list is on top of the stack. Lua counts arrays, scalars and axes from 1. */
static void read_plan_parameters(lua_State *L, GeneratedKernel *kernel) {
  static const char *const values[] = {"size",   "extent", "data",          "offset",
                                       "stride", "scalar", "layout_buffer", NULL};
  size_t count = lua_rawlen(L, -1);
  kernel->plan_parameters = calloc(count + 1, sizeof(PlanParameter));
  if (!kernel->plan_parameters) fail(L, "not enough memory");
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i + 1);
    kernel->plan_parameters[i] =
        (PlanParameter){.value = (PlanValue)field_option(L, -1, "value", values),
                        .index = (int)field_size(L, -1, "index") - 1,
                        .axis = (int)field_size(L, -1, "axis") - 1,
                        .is_buffered = field_boolean(L, -1, "is_buffered")};
    lua_pop(L, 1);
  }
  kernel->plan_parameter_count = (int)count;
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

/* (program, {name, label, group, tile, plan_parameters, own_parameters}) gives the kernel, and the
   largest work-group that the device allows it. */
static int l_generated_kernel(lua_State *L) {
  Program *program = program_check(L, 1);
  GeneratedKernel *kernel = object_new(L, &generated_kernel_kind);
  kernel->runtime = runtime_of(L);
  kernel->group = field_size(L, 2, "group");
  kernel->tile = field_size(L, 2, "tile");
  luaL_argcheck(L, kernel->group > 0 && kernel->tile > 0, 2, "empty work-group");
  text_copy(kernel->label, sizeof kernel->label, field_string(L, 2, "label"));
  lua_getfield(L, 2, "plan_parameters");
  read_plan_parameters(L, kernel);
  lua_getfield(L, 2, "own_parameters");
  read_own_parameters(L, kernel);
  lua_pop(L, 2);

  cl_int status = CL_SUCCESS;
  cl_kernel handle = cl.CreateKernel(program->handle, field_string(L, 2, "name"), &status);
  check_status(L, status, "create a generated kernel");
  kernel->handle = handle;
  kernel->runtime->stats.objects++;
  size_t largest = kernel->group;
  cl.GetKernelWorkGroupInfo(handle, program->default_queue.queue->device, CL_KERNEL_WORK_GROUP_SIZE,
                            sizeof largest, &largest, NULL);
  lua_pushinteger(L, (lua_Integer)largest);
  return 2;
}

void generated_kernel_open(lua_State *L) {
  lua_pushcfunction(L, l_generated_kernel);
  lua_setfield(L, -2, "generated_kernel");
  field_set_integer(L, "max_own_parameters", MAX_OWN_PARAMETERS);
  object_register(L, &generated_kernel_kind, NULL);
}
