#include "graph/launch.h"

#include "memory/collector.h"

cl_int launch(lua_State *L, Queue *queue, Enqueue enqueue, void *work) {
  cl_int status;
  WITH_RECOVERY(L, status, enqueue(work));
  if (status != CL_SUCCESS) return status;
  Runtime *runtime = queue->runtime;
  runtime->stats.launches++;
  /* Work behind an open user event cannot be waited for. */
  return runtime->sync_launches && !runtime->user_events ? queue_finish(queue) : CL_SUCCESS;
}

bool launch_refused_group(cl_int status) {
  return status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE;
}

void launch_check(lua_State *L, cl_int status, const char *kernel_name) {
  if (status != CL_SUCCESS)
    check_status(L, status, lua_pushfstring(L, "launch kernel '%s'", kernel_name));
}
