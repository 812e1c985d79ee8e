/* lunacl.core: opens every part, and winds the state down. */
#include <stdlib.h>
#include <string.h>

#include "api/argument.h"
#include "api/array_object.h"
#include "api/buffer.h"
#include "api/buffer_command.h"
#include "api/convert.h"
#include "api/elementwise.h"
#include "api/file.h"
#include "api/image.h"
#include "api/image_command.h"
#include "api/reflect.h"
#include "api/sharded.h"
#include "api/system.h"
#include "api/temporary.h"
#include "api/wrap.h"
#include "base/embedded.h"
#include "base/list.h"
#include "capi.h"
#include "graph/call_key.h"
#include "graph/generated_kernel.h"
#include "graph/plan_object.h"
#include "graph/replay.h"
#include "linalg/matmul.h"
#include "memory/collector.h"
#include "memory/host.h"
#include "memory/mapping.h"
#include "runtime/cancel.h"
#include "runtime/compile.h"
#include "runtime/device.h"
#include "runtime/event.h"
#include "runtime/profiler.h"
#include "runtime/program.h"
#include "runtime/sampler.h"

/* Work left running would crash a driver that is being torn down. */
static void drain(void *data) {
  State *state = data;
  while (state->user_events && cancel_user_event(state->user_events) == CL_SUCCESS) {
  }
  recording_end(state);
  queues_finish(state);
}

static int l_close(lua_State *L) {
  State *state = lua_touserdata(L, 1);
  if (!process_forked) {
    process_remove_exit_hook(&state->exit_hook);
    queue_make_current(state, NULL);
    drain(state);
  }
  state->closed = true;
  free(state->spare_plan);
  dtypes_free(state);
  return 0;
}

static int l_kernel_source(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  const EmbeddedFile *file = embedded_files;
  while (file->name && strcmp(file->name, name) != 0) file++;
  luaL_argcheck(L, file->name, 1, "no such kernel file");
  lua_pushlstring(L, (const char *)file->bytes, file->size);
  return 1;
}

__attribute__((visibility("default"))) int luaopen_lunacl_core(lua_State *L) {
  static const char module_key = 0;
  static void (*const parts[])(lua_State *) = {
      hooks_open,         error_open,          object_open,      system_open,
      dtype_open,         device_open,         context_open,     queue_open,
      event_open,         memory_open,         host_open,        array_open,
      buffer_open,        convert_open,        program_open,     generated_kernel_open,
      plan_open,          sharded_open,        elementwise_open, kernel_open,
      argument_open,      buffer_command_open, mapping_open,     image_open,
      image_command_open, sampler_open,        compile_open,     recording_open,
      wrap_open,          file_open,           call_key_open,    replay_open,
      reflect_open,       blas_open,           capi_open,        list_open,
      temporary_open};
  luaL_checkversion(L);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &module_key) == LUA_TTABLE) return 1;
  State *state = state_open(L, l_close);
  const char *debug = getenv("LUNACL_DEBUG");
  state->sync_launches = debug && strstr(debug, "sync");
  if (!state->exit_hook.run && !process_forked) {
    state->exit_hook = (ExitHook){.run = drain, .data = state};
    process_add_exit_hook(&state->exit_hook);
  }
  lua_newtable(L);
  for (size_t i = 0; i < COUNT_OF(parts); i++) parts[i](L);
  lua_pushcfunction(L, l_kernel_source);
  lua_setfield(L, -2, "kernel_source");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &module_key);
  return 1;
}
