#include "base/notice.h"

#include <string.h>

#include "os/os.h"

static const double PATIENCE_SECONDS = 1;
enum { POLL_MICROSECONDS = 50000 };

/* The interpreter has one state, so the process needs one notice. A thread writes it, since the
   state's own thread is inside the driver. */
static struct {
  OsMutex lock;
  const char *text;
  double due;
  bool is_shown, is_watched;
  OsThread watcher;
} notice = {.lock = OS_MUTEX_INITIALIZER};

/* Such as lua, lua5.4 or lua54.exe. */
static bool names_interpreter(const char *path) {
  const char *name = path + os_folder_length(path);
  if (strncmp(name, "lua", strlen("lua")) != 0) return false;
  name += strlen("lua");
  name += strspn(name, "0123456789.-");
  return !*name || strcmp(name, "exe") == 0;
}

/* The interpreter puts its own name in the global `arg`, at the lowest index. */
bool notice_is_wanted(lua_State *L) {
  if (!os_is_terminal()) return false;
  int top = lua_gettop(L);
  bool is_interpreter = false;
  lua_pushglobaltable(L);
  lua_pushliteral(L, "arg");
  if (lua_rawget(L, -2) == LUA_TTABLE)
    for (int index = 0; lua_rawgeti(L, -1, index) == LUA_TSTRING; index--, lua_pop(L, 1))
      is_interpreter = names_interpreter(lua_tostring(L, -1));
  lua_settop(L, top);
  return is_interpreter;
}

const char *notice_of_build(lua_State *L) {
  return notice_is_wanted(L) ? "lunacl: building kernels for this device..." : NULL;
}

static void *watch(void *unused) {
  for (bool is_needed = true; is_needed;) {
    os_sleep(POLL_MICROSECONDS);
    os_lock(&notice.lock);
    if (notice.text && os_seconds() >= notice.due) {
      (void)fputs(notice.text, stderr);
      (void)fflush(stderr);
      notice.is_shown = true;
    }
    is_needed = notice.is_watched = notice.text && !notice.is_shown;
    os_unlock(&notice.lock);
  }
  return unused;
}

void notice_begin(const char *text) {
  if (!text) return;
  os_lock(&notice.lock);
  notice.text = text;
  notice.due = os_seconds() + PATIENCE_SECONDS;
  if (!notice.is_watched) {
    if (notice.watcher) os_thread_join(notice.watcher);
    notice.is_watched = os_thread_start(&notice.watcher, watch, NULL, 0);
    if (!notice.is_watched) notice.watcher = NULL;
  }
  os_unlock(&notice.lock);
}

void notice_end(const char *text) {
  if (!text) return;
  os_lock(&notice.lock);
  /* Backspaces spare what the script has already written on this line. */
  for (size_t i = 0; notice.is_shown && i < strlen(text); i++) (void)fputs("\b \b", stderr);
  if (notice.is_shown) (void)fflush(stderr);
  notice.text = NULL;
  notice.is_shown = false;
  os_unlock(&notice.lock);
}
