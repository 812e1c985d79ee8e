/* All that differs between operating systems. No file outside this folder includes a system's own
   headers. Linux is built from posix_*.c and linux.c, macOS from posix_*.c and macos.c, and Windows
   from windows_*.c. */
#ifndef LUNACL_OS_H
#define LUNACL_OS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* OS_EXPORT marks a function that other programs can link to. */
#ifdef _WIN32
#define OS_EXPORT __declspec(dllexport)
typedef void *OsMutex; /* It is an SRWLOCK, which is one pointer. */
#define OS_MUTEX_INITIALIZER NULL
#else
#include <pthread.h>
#define OS_EXPORT __attribute__((visibility("default")))
typedef pthread_mutex_t OsMutex;
#define OS_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#endif

/* Has the compiler check a function's arguments against its format. */
#if defined(__MINGW32__)
#define OS_PRINTF(place) __attribute__((format(__MINGW_PRINTF_FORMAT, place, (place) + 1)))
#elif defined(__GNUC__)
#define OS_PRINTF(place) __attribute__((format(printf, place, (place) + 1)))
#else
#define OS_PRINTF(place)
#endif

/* "linux", "macos" or "windows". */
extern const char os_name[];

/* Threads and the clock. */

typedef struct OsRunningThread *OsThread;

void os_lock(OsMutex *mutex);
void os_unlock(OsMutex *mutex);

/* The thread gets none of the application's signals. A stack size of 0 is the system's default. */
bool os_thread_start(OsThread *thread, void *(*run)(void *), void *data, size_t stack_size);
void os_thread_join(OsThread thread);

/* Gives false if the thread is still running after that time. */
bool os_thread_join_within(OsThread thread, long milliseconds);

long os_core_count(void);

/* Elapsed time, from an arbitrary start. */
double os_seconds(void);
void os_sleep(long microseconds);

/* Dynamic libraries. They are never closed, since drivers leave threads and exit handlers. */

/* The usual names of the OpenCL loader, of CLBlast, of a BLAS that has LAPACK too, of libtiff and
   of libzip. Each list ends with NULL. */
extern const char *const os_opencl_names[], *const os_clblast_names[],
                                                *const os_blas_names[], *const os_tiff_names[],
                                                                            *const os_zip_names[];

/* Says where to get OpenCL on this system. */
extern const char os_opencl_advice[];

/* These give NULL if they fail, and `os_library_error` then says why. */
void *os_library_open(const char *name);
void *os_library_symbol(void *library, const char *name);
const char *os_library_error(void);

/* The process. */

/* An empty variable counts as unset. The text lasts until this thread's next call. */
const char *os_getenv(const char *name);

/* Whether standard error is a terminal. */
bool os_is_terminal(void);

/* Call once, before OpenCL is first used. Keeps this module loaded for good, since drivers may
   still call into it, and starts watching for fork and exit. */
void os_watch_process(void);

/* True in the child of a fork that came after that call. See QUIRK_HANGS_AFTER_FORK. */
extern bool os_has_forked;

/* Put these around a call that sets a driver up. See QUIRK_REPLACES_SIGNAL_HANDLERS. */
void os_save_signals(void);
void os_restore_signals(void);

typedef struct OsExitHook {
  void (*run)(void *data);
  void *data;
  const void *thread;
  struct OsExitHook *next;
} OsExitHook;

/* The hook runs if the thread that added it exits the process. */
void os_add_exit_hook(OsExitHook *hook);
void os_remove_exit_hook(OsExitHook *hook);

/* Asks for large pages under fresh memory, which makes it faster to fill. */
void os_prefer_huge_pages(char *data, size_t size);

/* Files. A function that fails gives false or NULL, and sets errno. On Windows a path is UTF-8, or
   else in the system's code page, as lua.exe gives its arguments. */

enum { OS_PATH_CAPACITY = 4096 };

bool os_is_separator(char letter);

/* The bytes of a path up to and including its last separator; 0 for a bare name. */
static inline int os_folder_length(const char *path) {
  int length = 0;
  for (int i = 0; path[i]; i++)
    if (os_is_separator(path[i])) length = i + 1;
  return length;
}

FILE *os_open_for_reading(const char *path);
bool os_seek(FILE *stream, int64_t position);

typedef struct {
  int64_t size, modified; /* In bytes, and in seconds since 1970. */
  int64_t device, number; /* Together these tell one file from another, whatever its path. */
  bool is_private;        /* It is this user's, and nobody else may write it. */
} OsFileInfo;

/* Also fails for anything but a regular file. */
bool os_file_info(const char *path, OsFileInfo *info);

/* The first two also succeed if there is nothing to do. Only this user may enter a new folder. */
bool os_make_folder(const char *path);
bool os_remove_file(const char *path);
bool os_touch_file(const char *path);

/* On Windows this always fails, since a link needs a privilege there. */
bool os_make_link(const char *target, const char *path);

/* These write a path of up to OS_PATH_CAPACITY bytes. A real path is absolute, has no links, and
   has
   "/" as its separator. */
bool os_real_path(const char *path, char *resolved);
bool os_make_temporary_folder(const char *parent, char *path);

/* Removes a folder and its contents. A link is removed, and what it points to is left alone. */
void os_remove_folder(const char *path);

/* Lists a folder. After the last name, `os_folder_next` gives NULL. */
void *os_folder_open(const char *path);
const char *os_folder_next(void *folder);
void os_folder_close(void *folder);

/* Saving to a path, so that nothing changes but the contents of what it leads to. A regular file's
   new contents go to a temporary file first, so that a failure leaves the old ones whole. Anything
   else, such as a pipe or a device, is written directly. */

typedef enum {
  OUTPUT_DIRECT, /* There is no temporary file. */
  OUTPUT_RENAME, /* The temporary file takes the target's place, in one step. */
  OUTPUT_COPY    /* It is copied into the target, whose links or owner a new file would lose. */
} OsOutputMethod;

typedef struct {
  OsOutputMethod method;
  bool is_private; /* It takes nothing over from the file that it replaces. */
  char target[OS_PATH_CAPACITY], temporary[OS_PATH_CAPACITY + 64];
} OsOutput;

/* These take a zeroed OsOutput. A private file is always new, and only its owner can read it. */
FILE *os_output_open(OsOutput *output, const char *path);
FILE *os_output_open_private(OsOutput *output, const char *path);

/* Closes the stream and puts its contents in place. */
bool os_output_commit(OsOutput *output, FILE *stream);

/* Removes the temporary file, if there still is one. */
void os_output_discard(OsOutput *output);

#endif
