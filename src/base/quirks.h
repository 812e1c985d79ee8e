/* Every driver behaviour that lunacl works round or relies on, and the only tests of drivers'
   names.

   A row has the quirk's name, the drivers that show it, the versions that it was seen in, and its
   symptom. A workaround that costs something asks `device_has_quirk`, or `core.has_quirk` from Lua.
   One that costs nothing is used on every driver. Either way its code names the quirk, so a search
   for the name finds it. */
#ifndef LUNACL_QUIRKS_H
#define LUNACL_QUIRKS_H

#include <lua.h>

#include "base/loader.h"

typedef enum {
  DRIVER_POCL = 1 << 0,
  DRIVER_POCL_CPU = 1 << 1,
  DRIVER_POCL_REMOTE = 1 << 2,
  DRIVER_NVIDIA = 1 << 3,
  DRIVER_INTEL_CPU = 1 << 4,
  DRIVER_RUSTICL = 1 << 5,
  DRIVER_LLVMPIPE = 1 << 6,
  DRIVER_OCLGRIND = 1 << 7,
  DRIVER_POCL_BEFORE_7 = 1 << 8
} Driver;

/* clang-format off */
#define QUIRKS(X) \
  /* The process. */ \
  X(QUIRK_REPLACES_SIGNAL_HANDLERS, DRIVER_POCL | DRIVER_INTEL_CPU, "PoCL 3.1, Intel's CPU runtime", \
    "Setting up a device or a context replaces the application's signal handlers.") \
  X(QUIRK_HANGS_AFTER_FORK, DRIVER_POCL | DRIVER_RUSTICL, "PoCL 3.1, rusticl 22.3", \
    "The child of a fork hangs if the parent had a context, even if it makes its own.") \
  X(QUIRK_CRASHES_AT_EXIT, DRIVER_POCL, "PoCL 3.1", \
    "The process crashes if it exits while a launch is still being compiled.") \
  \
  /* Devices and memory. */ \
  X(QUIRK_CONTEXT_REPORTS_PARENT_DEVICE, DRIVER_POCL, "PoCL 3.1", \
    "CL_CONTEXT_DEVICES gives the parent of a sub-device in its place.") \
  X(QUIRK_ABORTS_OUT_OF_MEMORY, DRIVER_POCL, "PoCL 3.1", \
    "Running out of memory aborts at a buffer's first use, unless it has CL_MEM_ALLOC_HOST_PTR.") \
  X(QUIRK_FILL_FAULTS_PAST_2_GIB, DRIVER_NVIDIA, "NVIDIA 580", \
    "clEnqueueFillBuffer faults if it reaches past the first 2 GiB of a buffer.") \
  X(QUIRK_IMAGE_FILL_TRUNCATES, DRIVER_POCL, "PoCL 3.1", \
    "clEnqueueFillImage truncates a colour to a normalised format, where other drivers round.") \
  \
  /* Queues and launches. */ \
  X(QUIRK_FINISH_SKIPS_FLUSHED_WORK, DRIVER_RUSTICL, "rusticl 22.3", \
    "clFinish returns at once if every command was flushed, before their events are complete.") \
  X(QUIRK_FINISH_FAILS_BEFORE_EVENT, DRIVER_NVIDIA, "NVIDIA 580", \
    "clFinish can report a failed command before the command's event does.") \
  X(QUIRK_ABORTS_CHOOSING_GROUP_OF_ONE, DRIVER_POCL, "PoCL 3.1", \
    "A launch with no work-group size aborts if the device allows only one work-item in a group.") \
  X(QUIRK_MIXES_NATIVE_BUFFERS, DRIVER_POCL, "PoCL 3.1", \
    "A native kernel gets the addresses of its buffers in the wrong places.") \
  \
  /* User events that fail. */ \
  X(QUIRK_CANCELS_ALL_DEPENDENTS, DRIVER_POCL, "PoCL 3.1 to 7.1", \
    "A failure cancels all that follows it. Other drivers cancel only commands that list the event.") \
  X(QUIRK_CANCELS_BY_RECURSION, DRIVER_POCL, "PoCL 3.1", \
    "A failure is passed on by recursion, so a long chain of commands overflows the stack.") \
  X(QUIRK_FREES_CANCELLED_EVENTS, DRIVER_POCL_BEFORE_7, "PoCL 3.1", \
    "A cancelled command's event is freed while in use, unless the application holds a reference.") \
  X(QUIRK_LEAKS_CANCELLED_WORK, DRIVER_POCL_BEFORE_7, "PoCL 3.1", \
    "What a cancelled command holds is leaked, and freeing its context then aborts.") \
  X(QUIRK_STARTS_CANCELLED_COMMAND, DRIVER_POCL, "PoCL 3.1", \
    "A command that ends at the moment of a failure can start one that was cancelled.") \
  X(QUIRK_LOSES_ORDER_AFTER_FAILURE, DRIVER_POCL, "PoCL 3.1", \
    "Once its last command has failed, an in-order queue lets new commands pass waiting ones.") \
  X(QUIRK_CRASHES_CANCELLING_TWICE, DRIVER_INTEL_CPU, "Intel's CPU runtime", \
    "Cancelling a command twice, or one on an out-of-order queue, crashes.") \
  \
  /* Servers. */ \
  X(QUIRK_HANGS_WITHOUT_SERVER, DRIVER_POCL_REMOTE, "PoCL-Remote 6.0", \
    "Once a server has died, calls that need it never return, and its events stay running.") \
  X(QUIRK_SERVERS_FAIL_TOGETHER, DRIVER_POCL_REMOTE, "PoCL-Remote 6.0", \
    "A server that loses its link to another one silently stops answering.") \
  \
  /* Programs. */ \
  X(QUIRK_RENAMES_BUILTINS, DRIVER_POCL, "PoCL 3.1", \
    "A kernel or struct member named like a built-in function, such as dot, gets the prefix _cl_.") \
  X(QUIRK_ABORTS_ON_DAMAGED_BINARY, DRIVER_POCL | DRIVER_RUSTICL, "PoCL 3.1, rusticl 22.3", \
    "Loading a truncated binary aborts.") \
  X(QUIRK_RECOMPILES_FOR_BINARY, DRIVER_POCL_CPU, "PoCL 3.1 to 7.1", \
    "Asking for a binary compiles every kernel a second time. The driver caches its builds itself.") \
  X(QUIRK_COMPILES_AT_LAUNCH, DRIVER_POCL, "PoCL 3.1 to 7.1", \
    "A kernel's first launch makes its machine code, so the wait after a build can be the longer.") \
  X(QUIRK_COMPILES_EVERY_KERNEL, DRIVER_NVIDIA, "NVIDIA 580", \
    "A build compiles every kernel in full. Other drivers do most of the work at a first launch.") \
  X(QUIRK_FORGETS_RELEASED_PROGRAM, DRIVER_INTEL_CPU, "Intel's CPU runtime", \
    "A program's handle is invalid after its last release, even while one of its kernels lives.") \
  X(QUIRK_BINARY_LOSES_ARGUMENT_INFO, DRIVER_INTEL_CPU, "Intel's CPU runtime", \
    "A program that is loaded from a binary has no argument info.") \
  X(QUIRK_SPACE_IN_INCLUDE_PATH, DRIVER_POCL | DRIVER_RUSTICL | DRIVER_OCLGRIND, \
    "PoCL 3.1, rusticl 22.3, Oclgrind 21.10", \
    "An -I path with a space fails on PoCL however it is quoted, and unquoted crashes the others.") \
  X(QUIRK_ARGUMENT_INFO_NEEDS_ARGUMENTS, DRIVER_NVIDIA, "NVIDIA 580", \
    "With -cl-kernel-arg-info, a kernel that has no parameters fails with a ptxas parsing error.") \
  X(QUIRK_STRUCT_SIZE_OMITS_PADDING, DRIVER_RUSTICL, "rusticl 22.3", \
    "The size that it expects of a struct argument leaves out the padding after the last member.") \
  X(QUIRK_WARNS_OF_NOINLINE, DRIVER_NVIDIA, "NVIDIA 580", \
    "The build log says of every kernel that it overrides a noinline attribute.") \
  X(QUIRK_SEVERITY_BEFORE_PLACE, DRIVER_POCL, "PoCL 3.1", \
    "A line of the build log starts with its severity, where other drivers start with the place.") \
  \
  X(QUIRK_CRASHES_ON_BUFFER_IMAGES, DRIVER_POCL_CPU, "PoCL 3.1", \
    "Filling an image1d_buffer_t, or copying one to a buffer, crashes.") \
  X(QUIRK_ENDS_SMALL_WRITES_EARLY, DRIVER_INTEL_CPU, "Intel's CPU runtime", \
    "A small blocking write returns once its data is copied aside, and lands later.") \
  /* What compilers accept beyond OpenCL C. */ \
  X(QUIRK_TAKES_INLINE_PTX, DRIVER_NVIDIA, "NVIDIA 580", \
    "The compiler takes inline PTX, which is the only way to warp shuffles and ballots there.") \
  X(QUIRK_LIMITS_REGISTERS, DRIVER_NVIDIA, "NVIDIA 580", \
    "The compiler takes -cl-nv-maxrregcount, but ignores it in a kernel with reqd_work_group_size.") \
  X(QUIRK_HAS_BUILTIN_PREFETCH, DRIVER_POCL_CPU, "PoCL 3.1 to 7.1", \
    "The compiler takes __builtin_prefetch.") \
  X(QUIRK_HAS_CLANG_VECTORS, DRIVER_POCL_CPU | DRIVER_INTEL_CPU, "PoCL 3.1 to 7.1, Intel's CPU runtime", \
    "The compiler takes Clang's subscripts and conversions of vectors, and vectors of any alignment.") \
  \
  /* How work-items run. */ \
  X(QUIRK_SUB_GROUPS_SHARE_BARRIERS, DRIVER_POCL_CPU, "PoCL 7.1", \
    "A sub-group function is a barrier for the whole work-group, so all sub-groups must call it.") \
  X(QUIRK_REPORTS_PLAIN_POLLS, DRIVER_OCLGRIND, "Oclgrind 21.10", \
    "A volatile load of a word that another work-group stores atomically is reported as a race.") \
  \
  /* Kernels that are compiled wrongly. */ \
  X(QUIRK_CANNOT_RUN_OPTIMISED_CODE, DRIVER_OCLGRIND, "Oclgrind 21.10", \
    "It cannot run the 128-bit integers that its optimiser makes, nor the marks left by inlining.") \
  X(QUIRK_MISCOMPILES_INLINED_CODE, DRIVER_RUSTICL, "rusticl 22.3", \
    "Functions marked always_inline give wrong results.") \
  X(QUIRK_CRASHES_ON_FIRST_STRUCT, DRIVER_RUSTICL, "rusticl 22.3", \
    "The compiler crashes on copying the struct at the constant index 0 of a pointer that was cast.") \
  X(QUIRK_ENDS_LONG_LOOPS, DRIVER_LLVMPIPE, "Mesa 22.3", \
    "A work-item's loops silently end after 65,535 iterations in all.") \
  X(QUIRK_MISCOMPILES_DIVERGENT_CODE, DRIVER_LLVMPIPE, "Mesa 22.3", \
    "Kernels whose work-items take different branches give wrong results.") \
  X(QUIRK_MISCOMPILES_BYTE_SELECT, DRIVER_LLVMPIPE, "Mesa 22.3", \
    "The ?: operator can pick the wrong 8-bit value, or crash the compiler.") \
  X(QUIRK_MISCOMPILES_DIVERGENT_LOOP_CONDITION, DRIVER_POCL_CPU, "PoCL 3.1 on AVX-512", \
    "A loop gives wrong results or crashes if its condition has a term that differs by work-item.") \
  X(QUIRK_SHARES_BRANCH_RESULT, DRIVER_POCL_CPU, "PoCL 3.1", \
    "If a branch picks one of two values that work-items share, all have the same after a barrier.") \
  X(QUIRK_DROPS_LOOP_EXIT, DRIVER_POCL_CPU, "PoCL 7.1", \
    "A loop from k + 1 can lose its exit, if a loop up to k follows it within a loop over k.") \
  X(QUIRK_REREADS_LOCAL_MEMORY, DRIVER_POCL_CPU, "PoCL 7.1", \
    "A value from local memory is read again after a barrier, when it has been overwritten.") \
  X(QUIRK_MISCOMPILES_BARRIERS, DRIVER_POCL_CPU, "PoCL 3.1 to 7.1", \
    "Barriers among branches and loops can crash the compiler, or give wrong results.") \
  X(QUIRK_MISVECTORISES_FFT, DRIVER_INTEL_CPU, "Intel's CPU runtime", \
    "Some of VkFFT's kernels give wrong results if work-items are vectorised 4 or 8 at a time.") \
  X(QUIRK_MISCOMPILES_DIVIDED_LOCAL_ID, DRIVER_INTEL_CPU, "Intel's CPU runtime", \
    "A kernel can crash if it indexes local memory with a 64-bit quotient of get_local_id.") \
  X(QUIRK_MIXES_LANES_IN_TRIGONOMETRY, DRIVER_POCL_CPU, "PoCL 3.1 to 7.1", \
    "sin, cos and tan of a vector of floats are wrong in its small lanes if another lane is huge.") \
  X(QUIRK_MISCOMPILES_EXTREME_CONSTANTS, DRIVER_POCL_BEFORE_7, "PoCL 3.1", \
    "floor, exp, pow and their like crash or lose the result of a constant NaN, and rint of a huge one.") \
  X(QUIRK_HANGS_ON_FMOD_BY_ZERO, DRIVER_POCL_CPU, "PoCL 7.1", \
    "fmod by a constant 0 hangs.") \
  X(QUIRK_HANGS_IN_VECTOR_FMOD, DRIVER_POCL_CPU, "PoCL 3.1 on AVX-512", \
    "fmod of vectors of doubles never returns for some extreme arguments.") \
  X(QUIRK_INEXACT_SINPI, DRIVER_OCLGRIND, "Oclgrind 21.10", \
    "sinpi of a whole number is not exactly 0.") \
  X(QUIRK_MISCOMPILES_FLOOR_OF_CONSTANT, DRIVER_NVIDIA, "NVIDIA 580", \
    "x == floor(x) can be wrong where x is a constant.")
/* clang-format on */

#define QUIRK_NAME(name, ...) name,
typedef enum { QUIRKS(QUIRK_NAME) } Quirk;
#undef QUIRK_NAME

bool device_has_quirk(cl_device_id device, Quirk quirk);

/* The quirk whose full name is at that index of the stack. */
Quirk quirk_check(lua_State *L, int index);

#endif
