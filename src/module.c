/* The module lunacl.core. It opens every part, and closes the state. */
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
#include "api/kernel_object.h"
#include "api/lazy.h"
#include "api/numbers.h"
#include "api/range.h"
#include "api/reflect.h"
#include "api/sharded.h"
#include "api/system.h"
#include "api/temporary.h"
#include "api/wrap.h"
#include "base/embedded.h"
#include "base/list.h"
#include "base/printable.h"
#include "base/spelling.h"
#include "capi.h"
#include "fft/passes.h"
#include "graph/call_key.h"
#include "graph/generated_kernel.h"
#include "graph/plan.h"
#include "graph/replay.h"
#include "graph/schedule.h"
#include "linalg/lapack.h"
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
#include "runtime/queue_object.h"
#include "runtime/sampler.h"
#include "tiff/pages.h"
#include "zip/archive.h"

/* Ends all work before the driver is torn down. See QUIRK_CRASHES_AT_EXIT. */
static void drain(void *data) {
  Runtime *runtime = data;
  while (runtime->user_events && cancel_user_event(runtime->user_events) == CL_SUCCESS) {
  }
  profiler_stop(runtime);
  queues_finish(runtime);
}

static int l_close(lua_State *L) {
  State *state = lua_touserdata(L, 1);
  Runtime *runtime = runtime_unchecked(L);
  if (!os_has_forked) {
    os_remove_exit_hook(&runtime->exit_hook);
    queue_make_current(runtime, NULL);
    drain(runtime);
  }
  state->closed = true;
  capture_close(L);
  nodes_close(runtime);
  dtype_close(L);
  return 0;
}

static int l_embedded_file(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  const EmbeddedFile *file = embedded_files;
  while (file->name && strcmp(file->name, name) != 0) file++;
  luaL_argcheck(L, file->name, 1, "no such file");
  lua_pushlstring(L, (const char *)file->bytes, file->size);
  return 1;
}

OS_EXPORT int luaopen_lunacl_core(lua_State *L) {
  static const char module_key = 0;
  /* clang-format off */
  static void (*const parts[])(lua_State *) = {
      /* base and types */
      hooks_open, error_open, object_open, list_open, printable_open, spelling_open, dtype_open,
      /* runtime */
      runtime_open, device_open, context_open, queue_open, event_open, profiler_open, program_open,
      compile_open, sampler_open,
      /* memory */
      memory_open, host_open, mapping_open,
      /* graph and linalg */
      capture_open, generated_kernel_open, schedule_open, plan_open, call_key_open,
      replay_open, matmul_open, lapack_open,
      /* api; elementwise_open adds operators to the two kinds of array that come before it. */
      array_open, sharded_open, elementwise_open, lazy_open, convert_open, buffer_open,
      buffer_command_open, image_open, image_command_open, kernel_open, kernel_object_open,
      argument_open, wrap_open, system_open, file_open, temporary_open, reflect_open, range_open, numbers_open, capi_open,
      /* The optional parts. */
#ifdef HAS_fft
      fft_open,
#endif
#ifdef HAS_tiff
      tiff_open,
#endif
#ifdef HAS_zip
      archive_open,
#endif
  };
  /* clang-format on */
  luaL_checkversion(L);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &module_key) == LUA_TTABLE) return 1;
  Runtime *runtime = runtime_unchecked(L);
  state_open(L, l_close);
  if (!runtime->exit_hook.run && !os_has_forked) {
    runtime->exit_hook = (OsExitHook){.run = drain, .data = runtime};
    os_add_exit_hook(&runtime->exit_hook);
  }
  lua_newtable(L);
  for (size_t i = 0; i < COUNT_OF(parts); i++) parts[i](L);
  lua_pushcfunction(L, l_embedded_file);
  lua_setfield(L, -2, "embedded_file");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &module_key);
  return 1;
}
