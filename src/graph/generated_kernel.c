#include "graph/generated_kernel.h"

#include "base/text.h"
#include "runtime/program.h"

static void drop(void *self) {
  Routine *routine = self;
  speed_clear(&routine->speed);
  if (!routine->handle) return;
  cl.ReleaseKernel(routine->handle);
  routine->state->stats.objects--;
}

static const Kind routine_kind = {.name = "routine", .size = sizeof(Routine), .drop = drop};

Routine *routine_check(lua_State *L, int index) {
  return object_check(L, index, &routine_kind);
}

cl_int launch_enqueued(Queue *queue) {
  queue->state->stats.launches++;
  return queue->state->sync_launches && !queue->state->user_events ? queue_finish(queue)
                                                                   : CL_SUCCESS;
}

static cl_int enqueue(Routine *routine, size_t groups, Plan *plan, const Extra *extras,
                      int extra_count) {
  Command command;
  command_begin(&command, plan->queue, routine->label, NULL);
  command.cost = (Cost){.speed = &routine->speed, .units = (double)shape_size(&plan->shape)};
  cl_uint next = 0;
  cl_int status = plan_bind(plan, routine->handle, &command, &next);
  for (const Extra *extra = extras; extra < extras + extra_count && status == CL_SUCCESS; extra++) {
    if (extra->storage) {
      command_use(&command, extra->storage->block, WRITE);
      status =
          cl.SetKernelArg(routine->handle, next++, sizeof(cl_mem), &extra->storage->block->mem);
    } else {
      status = cl.SetKernelArg(routine->handle, next++, sizeof extra->number, &extra->number);
    }
  }
  if (status == CL_SUCCESS) status = command_ready(&command);
  size_t global = groups * routine->group;
  if (status == CL_SUCCESS)
    status = cl.EnqueueNDRangeKernel(plan->queue->handle, routine->handle, 1, NULL, &global,
                                     &routine->group, COMMAND_EVENTS(command));
  return command_end(&command, status);
}

cl_int routine_run(Routine *routine, size_t groups, Plan *plan, const Extra *extras,
                   int extra_count) {
  if (groups == 0) return CL_SUCCESS;
  cl_int status = plan_claim_outputs(plan);
  if (status == CL_SUCCESS) status = enqueue(routine, groups, plan, extras, extra_count);
  if (status == CL_SUCCESS) return launch_enqueued(plan->queue);
  plan_restore_outputs(plan);
  return status;
}

bool routine_was_refused(const Routine *routine, cl_int status) {
  return routine->group > 1 &&
         (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE ||
          status == CL_OUT_OF_RESOURCES);
}

/* (program, kernel's name, label, group, tile) gives the routine and its own largest group. */
static int l_routine(lua_State *L) {
  Program *program = program_check(L, 1);
  const char *name = luaL_checkstring(L, 2), *label = luaL_checkstring(L, 3);
  size_t group = check_size(L, 4, "group"), tile = check_size(L, 5, "tile");
  luaL_argcheck(L, group > 0 && tile > 0, 4, "empty geometry");
  Routine *routine = object_new(L, &routine_kind);
  *routine = (Routine){.state = state_of(L), .group = group, .tile = tile};
  text_copy(routine->label, sizeof routine->label, label);
  cl_int status = CL_SUCCESS;
  cl_kernel handle = cl.CreateKernel(program->handle, name, &status);
  check_status(L, status, "create a generated kernel");
  routine->handle = handle;
  routine->state->stats.objects++;
  size_t largest = group;
  cl.GetKernelWorkGroupInfo(handle, program->home.queue->device, CL_KERNEL_WORK_GROUP_SIZE,
                            sizeof largest, &largest, NULL);
  lua_pushinteger(L, (lua_Integer)largest);
  return 2;
}

void routine_open(lua_State *L) {
  lua_pushcfunction(L, l_routine);
  lua_setfield(L, -2, "routine");
  object_register(L, &routine_kind);
}
