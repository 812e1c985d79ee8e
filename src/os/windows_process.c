/* Being a good guest in the application's process: exit and unloading. Windows has no fork, and its
   drivers leave the signals alone. */
#include <stdlib.h>

#include "os/exit_hooks.h"
#include "os/windows_text.h"

/* No header that both compilers have declares this function of ntdll. */
BOOLEAN NTAPI RtlDllShutdownInProgress(void);

#if defined(_UCRT) || defined(_MSC_VER)
#define RUNTIME_LIBRARY L"ucrtbase"
#define RUNTIME_ATEXIT "_crt_atexit"
#else
#define RUNTIME_LIBRARY L"msvcrt"
#define RUNTIME_ATEXIT "atexit"
#endif

const char os_name[] = "windows";

bool os_is_terminal(void) {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode);
}

/* The C runtime's getenv would lose the letters that are not in the system's code page. */
const char *os_getenv(const char *name) {
  static _Thread_local char value[3 * OS_PATH_CAPACITY];
  WidePath wide_name, wide;
  if (!windows_widen(name, &wide_name)) return NULL;
  DWORD length = GetEnvironmentVariableW(wide_name.text, wide.text, OS_PATH_CAPACITY);
  bool is_set = length > 0 && length < OS_PATH_CAPACITY;
  return is_set && windows_narrow(wide.text, value, sizeof value) ? value : NULL;
}

/* Once Windows unloads the libraries, it has ended the driver's threads, and a wait would hang. */
static void run_exit_hooks(void) {
  if (!RtlDllShutdownInProgress()) exit_hooks_run();
}

void os_watch_process(void) {
  HMODULE module = NULL;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     (const void *)os_name, &module);
  /* A DLL's own atexit runs a function only when the DLL is unloaded, which is too late. */
  int (*at_process_exit)(void (*)(void)) =
      os_library_symbol(GetModuleHandleW(RUNTIME_LIBRARY), RUNTIME_ATEXIT);
  if (at_process_exit) at_process_exit(run_exit_hooks);
}

void os_add_exit_hook(OsExitHook *hook) {
  exit_hooks_add(hook);
}

void os_save_signals(void) {}

void os_restore_signals(void) {}

/* Large pages need a privilege. */
void os_prefer_huge_pages(char *data, size_t size) {
  (void)data, (void)size;
}
