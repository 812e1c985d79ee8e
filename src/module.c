/* lunacl.core: opens every part, and winds the state down. */
#include <stdlib.h>
#include <string.h>

#include "argument.h"
#include "array_object.h"
#include "blas.h"
#include "buffer.h"
#include "buffer_command.h"
#include "call_key.h"
#include "cancel.h"
#include "capi.h"
#include "compile.h"
#include "convert.h"
#include "device.h"
#include "elementwise.h"
#include "embedded.h"
#include "evaluate.h"
#include "event.h"
#include "file.h"
#include "host.h"
#include "image.h"
#include "image_command.h"
#include "index.h"
#include "list.h"
#include "mapping.h"
#include "memory.h"
#include "plan_object.h"
#include "program.h"
#include "recording.h"
#include "reflect.h"
#include "replay.h"
#include "routine.h"
#include "sampler.h"
#include "sharded.h"
#include "system.h"
#include "temporary.h"
#include "wrap.h"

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
      error_open,    object_open,         system_open,    dtype_open,       device_open,
      context_open,  queue_open,          event_open,     memory_open,      host_open,
      array_open,    buffer_open,         convert_open,   program_open,     routine_open,
      evaluate_open, plan_open,           sharded_open,   elementwise_open, kernel_open,
      argument_open, buffer_command_open, mapping_open,   image_open,       image_command_open,
      sampler_open,  compile_open,        recording_open, wrap_open,        file_open,
      index_open,    call_key_open,       replay_open,    reflect_open,     blas_open,
      capi_open,     list_open,           temporary_open};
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
