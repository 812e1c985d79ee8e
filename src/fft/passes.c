#include "fft/passes.h"

#include "base/fields.h"
#include "fft/planner.h"
#include "graph/evaluate.h"
#include "graph/launch.h"
#include "runtime/program.h"

/* A context caches these, so one holds no reference to it. */
typedef struct {
  Runtime *runtime;
  cl_kernel kernel;
  cl_mem table; /* Of sines and cosines, if the kernel takes one. */
  size_t global[3], group[3];
  Speed speed;
} Pass;

static void drop_pass(void *self) {
  Pass *pass = self;
  speed_clear(&pass->speed);
  if (pass->kernel) cl.ReleaseKernel(pass->kernel);
  if (pass->table) cl.ReleaseMemObject(pass->table);
  if (pass->runtime) pass->runtime->stats.objects--;
}

static void drop_recording(void *self) {
  recording_clear(self);
}

static const Kind pass_kind = {.name = "fft pass", .size = sizeof(Pass), .drop = drop_pass};
static const Kind recording_kind = {
    .name = "fft recording", .size = sizeof(Recording), .drop = drop_recording};

static void set_sizes(lua_State *L, const char *name, const size_t sizes[3]) {
  push_integers(L, (int64_t[]){(int64_t)sizes[0], (int64_t)sizes[1], (int64_t)sizes[2]}, 3);
  lua_setfield(L, -2, name);
}

static void get_sizes(lua_State *L, int index, const char *name, size_t sizes[3]) {
  lua_getfield(L, index, name);
  for (int axis = 0; axis < 3; axis++) {
    lua_geti(L, -1, axis + 1);
    sizes[axis] = check_size(L, -1, name);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

static void set_bytes(lua_State *L, const char *name, const Record *record) {
  if (!record) return;
  lua_pushlstring(L, record->bytes, record->size);
  lua_setfield(L, -2, name);
}

/* (the fields of a Transform) gives a list of {source, table, global, group, reads, writes}, or nil
   and VkFFT's error code. The last two are 1 for the input, 2 for the output, and else scratch. */
static int l_plan_fft(lua_State *L) {
  Transform transform = {.outer = field_size(L, 1, "outer"),
                         .length = field_size(L, 1, "length"),
                         .inner = field_size(L, 1, "inner"),
                         .is_double = field_boolean(L, 1, "is_double"),
                         .is_inverse = field_boolean(L, 1, "is_inverse"),
                         .vendor_id = field_size(L, 1, "vendor_id"),
                         .group = field_size(L, 1, "group"),
                         .local_bytes = field_size(L, 1, "local_bytes"),
                         .aimed_group = field_size(L, 1, "aimed_group"),
                         .coalesced_bytes = field_size(L, 1, "coalesced_bytes")};
  get_sizes(L, 1, "group_limits", transform.group_limits);
  Recording *recording = object_new(L, &recording_kind);
  lua_toclose(L, -1);
  int problem = recording_make(recording, &transform);
  if (problem) {
    luaL_pushfail(L);
    lua_pushinteger(L, problem);
    return 2;
  }
  lua_newtable(L);
  for (int i = 0; i < recording->launch_count; i++) {
    const RecordedLaunch *recorded = &recording->launches[i];
    lua_newtable(L);
    set_bytes(L, "source", &recorded->kernel);
    set_bytes(L, "table", recorded->kernel.arguments[2]);
    field_set_integer(L, "reads", recorded->kernel.arguments[0] - recording->records + 1);
    field_set_integer(L, "writes", recorded->kernel.arguments[1] - recording->records + 1);
    set_sizes(L, "global", recorded->global);
    set_sizes(L, "group", recorded->group);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

/* (the program built of an entry of that list, the entry) */
static int l_fft_pass(lua_State *L) {
  const Program *program = program_check(L, 1);
  size_t size = 0;
  lua_getfield(L, 2, "table");
  const char *table = lua_tolstring(L, -1, &size);
  Pass *pass = object_new(L, &pass_kind);
  pass->runtime = runtime_of(L);
  pass->runtime->stats.objects++;
  get_sizes(L, 2, "global", pass->global);
  get_sizes(L, 2, "group", pass->group);
  cl_int status = CL_SUCCESS;
  pass->kernel = cl.CreateKernel(program->handle, "VkFFT_main", &status);
  if (status == CL_SUCCESS && table)
    pass->table =
        cl.CreateBuffer(program->default_queue.queue->context->handle,
                        CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size, (void *)table, &status);
  if (status == CL_SUCCESS && table)
    status = cl.SetKernelArg(pass->kernel, 2, sizeof(cl_mem), &pass->table);
  check_status(L, status, "prepare an FFT");
  return 1;
}

typedef struct {
  Pass *pass;
  const Array *source, *destination;
} Work;

static cl_int enqueue(void *data) {
  const Work *work = data;
  Pass *pass = work->pass;
  Queue *queue = work->destination->queue;
  Block *source = work->source->storage->block, *destination = work->destination->storage->block;
  Command command;
  command_begin(&command, queue, "fft", NULL);
  command.cost = (Cost){.speed = &pass->speed, .units = (double)destination->size};
  if (source != destination) command_use(&command, source, READ);
  command_use(&command, destination, WRITE);
  cl_int status = cl.SetKernelArg(pass->kernel, 0, sizeof(cl_mem), &source->mem);
  if (status == CL_SUCCESS)
    status = cl.SetKernelArg(pass->kernel, 1, sizeof(cl_mem), &destination->mem);
  if (status == CL_SUCCESS) status = command_ready(&command);
  if (status == CL_SUCCESS)
    status = cl.EnqueueNDRangeKernel(queue->handle, pass->kernel, 3, NULL, pass->global,
                                     pass->group, COMMAND_EVENTS(command));
  return command_end(&command, status);
}

static Array *check_from_start(lua_State *L, int index) {
  Array *array = array_check(L, index);
  array_evaluate(L, array);
  luaL_argcheck(L, array->layout.offset == 0 && layout_is_contiguous(&array->layout), index,
                "does not begin its memory");
  return array;
}

/* (pass, source, destination that no expression has read) gives false if the device refuses the
   work-group. */
static int l_run_fft_pass(lua_State *L) {
  Work work = {object_check(L, 1, &pass_kind), check_from_start(L, 2), check_from_start(L, 3)};
  cl_int status = launch(L, work.destination->queue, enqueue, &work);
  bool is_refused = launch_refused_group(status) || status == CL_OUT_OF_RESOURCES;
  if (!is_refused) launch_check(L, status, "fft");
  lua_pushboolean(L, !is_refused);
  return 1;
}

void fft_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"plan_fft", l_plan_fft},
                                       {"fft_pass", l_fft_pass},
                                       {"run_fft_pass", l_run_fft_pass},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &pass_kind, NULL);
  object_register(L, &recording_kind, NULL);
}
