#include "remote/remote.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/quirks.h"
#include "base/status.h"
#include "os/os.h"

enum { MOST_DEVICES = 256, POLL_MS = 100, PROBE_MS = 5000 };

typedef struct {
  cl_device_id id;
  atomic_bool is_lost;
  char name[256], title[512];
} Remote;

static Api real;
static OsMutex listing = OS_MUTEX_INITIALIZER;
static Remote remotes[MOST_DEVICES];
static atomic_int remote_count;

static Remote *known_remote(cl_device_id id) {
  for (int i = 0; i < remote_count; i++)
    if (remotes[i].id == id) return &remotes[i];
  return NULL;
}

static Remote *remote_of(cl_device_id id) {
  if (known_remote(id)) return known_remote(id);
  if (!device_has_quirk(id, QUIRK_HANGS_WITHOUT_SERVER)) return NULL;
  os_lock(&listing);
  if (!known_remote(id) && remote_count < MOST_DEVICES) {
    Remote *remote = &remotes[remote_count];
    remote->id = id;
    char name[sizeof remote->name] = "";
    real.GetDeviceInfo(id, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    memcpy(remote->name, name, sizeof name);
    char variable[64];
    snprintf(variable, sizeof variable, "POCL_REMOTE%d_PARAMETERS", remote_count);
    const char *address = os_getenv(variable);
    snprintf(remote->title, sizeof remote->title, "'%s' at %s", name,
             address ? address : "an unknown address");
    remote_count++;
  }
  os_unlock(&listing);
  return known_remote(id);
}

static bool is_lost(Remote *remote) {
  cl_bool available = CL_FALSE;
  real.GetDeviceInfo(remote->id, CL_DEVICE_AVAILABLE, sizeof available, &available, NULL);
  if (!available) remote->is_lost = true;
  return remote->is_lost;
}

/* The remote devices of one context. */
typedef struct {
  cl_context context;
  int count;
  Remote *each[MOST_DEVICES];
} RemoteDevices;

typedef enum { CONTEXT, QUEUE, MEMORY, PROGRAM, KERNEL, EVENT, SAMPLER, EVENT_LIST } Owner;

static void find_remote_devices(RemoteDevices *devices, Owner owner, void *handle) {
  cl_context *found = &devices->context;
  const size_t size = sizeof(cl_context);
  *found = owner == CONTEXT ? handle : NULL;
  if (owner == EVENT_LIST) handle = handle ? *(void **)handle : NULL;
  if (owner == QUEUE) real.GetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, size, found, NULL);
  if (owner == MEMORY) real.GetMemObjectInfo(handle, CL_MEM_CONTEXT, size, found, NULL);
  if (owner == PROGRAM) real.GetProgramInfo(handle, CL_PROGRAM_CONTEXT, size, found, NULL);
  if (owner == KERNEL) real.GetKernelInfo(handle, CL_KERNEL_CONTEXT, size, found, NULL);
  if (owner == SAMPLER) real.GetSamplerInfo(handle, CL_SAMPLER_CONTEXT, size, found, NULL);
  if (owner == EVENT || owner == EVENT_LIST)
    real.GetEventInfo(handle, CL_EVENT_CONTEXT, size, found, NULL);
  cl_device_id ids[MOST_DEVICES];
  size_t bytes = 0;
  if (*found) real.GetContextInfo(*found, CL_CONTEXT_DEVICES, sizeof ids, ids, &bytes);
  /* A queue's work on a sound device must not be given up because its context has a lost one. */
  cl_command_queue queue = owner == QUEUE ? handle : NULL;
  if (owner == EVENT || owner == EVENT_LIST)
    real.GetEventInfo(handle, CL_EVENT_COMMAND_QUEUE, size, &queue, NULL);
  if (queue) real.GetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof ids, ids, &bytes);
  devices->count = 0;
  for (size_t i = 0; i < bytes / sizeof(cl_device_id) && i < MOST_DEVICES; i++)
    if (remote_of(ids[i])) devices->each[devices->count++] = known_remote(ids[i]);
}

static bool has_loss(const RemoteDevices *devices) {
  for (int i = 0; i < devices->count; i++) {
    if (!is_lost(devices->each[i])) continue;
    status_set_lost_device(devices->each[i]->title);
    return true;
  }
  return false;
}

/* A call on a thread of its own. If it is given up, it is left to that thread, and so leaks. */
typedef struct {
  OsThread thread;
  max_align_t call[]; /* A copy of the arguments, with room for the result. */
} Job;

typedef void *(*Run)(void *call);

static Job *start_job(Run run, const void *call, size_t size) {
  Job *job = malloc(sizeof *job + size);
  if (!job) return NULL;
  memcpy(job->call, call, size);
  if (os_thread_start(&job->thread, run, job->call, 0)) return job;
  free(job);
  return NULL;
}

typedef struct {
  cl_context context;
  cl_device_id device;
} Probe;

/* Making a queue and releasing it each need a reply from the server. */
static void *run_probe(void *call) {
  const Probe *probe = call;
  cl_command_queue queue = real.CreateCommandQueue(probe->context, probe->device, 0, NULL);
  if (queue) real.ReleaseCommandQueue(queue);
  return NULL;
}

/* After any loss, a server that keeps us waiting must show that it still answers. See
   QUIRK_SERVERS_FAIL_TOGETHER. */
static void probe_after_loss(const RemoteDevices *devices) {
  bool has_any_loss = false;
  for (int i = 0; i < remote_count; i++) has_any_loss |= is_lost(&remotes[i]);
  for (int i = 0; has_any_loss && i < devices->count && !has_loss(devices); i++) {
    Job *job =
        start_job(run_probe, &(Probe){devices->context, devices->each[i]->id}, sizeof(Probe));
    bool answers = !job || os_thread_join_within(job->thread, PROBE_MS);
    if (answers) free(job);
    devices->each[i]->is_lost |= !answers; /* NOLINT(clang-analyzer-unix.Malloc): see Job */
  }
}

/* Runs a call, which then holds its result. Gives false if a device that it needs is lost. */
static bool guard(Run run, void *call, size_t size, Owner owner, void *handle) {
  RemoteDevices devices;
  find_remote_devices(&devices, owner, handle);
  if (has_loss(&devices)) return false;
  Job *job = devices.count > 0 ? start_job(run, call, size) : NULL;
  if (!job) {
    run(call);
    return true;
  }
  for (int polls = 1; !os_thread_join_within(job->thread, POLL_MS); polls++) {
    if (polls % (1000 / POLL_MS) == 0) probe_after_loss(&devices);
    if (has_loss(&devices)) return false; /* NOLINT(clang-analyzer-unix.Malloc): see Job */
  }
  memcpy(call, job->call, size);
  free(job);
  return true;
}

/* These two report a loss. A call that makes something has its status as its last parameter. */
#define REFUSE_STATUS return CL_DEVICE_NOT_AVAILABLE
#define REFUSE_OBJECT \
  if (a1) *a1 = CL_DEVICE_NOT_AVAILABLE; \
  return NULL

/* Each row has a call's name, its result, how it reports a loss, and its parameters with their
   count. The compiler checks them against the OpenCL headers when the table is filled. */
/* clang-format off */
#define SIZES const size_t *
#define EVENTS cl_uint, const cl_event *, cl_event *
#define RECTANGLE SIZES, SIZES, SIZES, size_t, size_t, size_t, size_t
#define DEVICES cl_uint, const cl_device_id *
#define NOTIFY ProgramCallback, void *
#define COMMAND(X, name, count, ...) X(name, cl_int, STATUS, count, cl_command_queue, __VA_ARGS__, EVENTS)
#define GUARDED_CALLS(X) \
  X(CreateCommandQueue, cl_command_queue, OBJECT, 4, \
    cl_context, cl_device_id, cl_command_queue_properties, cl_int *) \
  X(CreateBuffer, cl_mem, OBJECT, 5, cl_context, cl_mem_flags, size_t, void *, cl_int *) \
  X(CreateSubBuffer, cl_mem, OBJECT, 5, \
    cl_mem, cl_mem_flags, cl_buffer_create_type, const void *, cl_int *) \
  X(CreateImage, cl_mem, OBJECT, 6, \
    cl_context, cl_mem_flags, const cl_image_format *, const cl_image_desc *, void *, cl_int *) \
  X(CreateSampler, cl_sampler, OBJECT, 5, \
    cl_context, cl_bool, cl_addressing_mode, cl_filter_mode, cl_int *) \
  X(CreateProgramWithBinary, cl_program, OBJECT, 7, \
    cl_context, DEVICES, SIZES, const unsigned char **, cl_int *, cl_int *) \
  X(LinkProgram, cl_program, OBJECT, 9, \
    cl_context, DEVICES, const char *, cl_uint, const cl_program *, NOTIFY, cl_int *) \
  X(CreateKernel, cl_kernel, OBJECT, 3, cl_program, const char *, cl_int *) \
  X(EnqueueMapBuffer, void *, OBJECT, 10, \
    cl_command_queue, cl_mem, cl_bool, cl_map_flags, size_t, size_t, EVENTS, cl_int *) \
  X(EnqueueMapImage, void *, OBJECT, 12, \
    cl_command_queue, cl_mem, cl_bool, cl_map_flags, SIZES, SIZES, size_t *, size_t *, EVENTS, cl_int *) \
  X(BuildProgram, cl_int, STATUS, 6, cl_program, DEVICES, const char *, NOTIFY) \
  X(CompileProgram, cl_int, STATUS, 9, \
    cl_program, DEVICES, const char *, cl_uint, const cl_program *, const char **, NOTIFY) \
  X(WaitForEvents, cl_int, STATUS, 2, cl_uint, const cl_event *) \
  X(Flush, cl_int, STATUS, 1, cl_command_queue) \
  X(Finish, cl_int, STATUS, 1, cl_command_queue) \
  X(ReleaseContext, cl_int, STATUS, 1, cl_context) \
  X(ReleaseCommandQueue, cl_int, STATUS, 1, cl_command_queue) \
  X(ReleaseMemObject, cl_int, STATUS, 1, cl_mem) \
  X(ReleaseProgram, cl_int, STATUS, 1, cl_program) \
  X(ReleaseKernel, cl_int, STATUS, 1, cl_kernel) \
  X(ReleaseSampler, cl_int, STATUS, 1, cl_sampler) \
  X(ReleaseEvent, cl_int, STATUS, 1, cl_event) \
  X(EnqueueMarkerWithWaitList, cl_int, STATUS, 4, cl_command_queue, EVENTS) \
  X(EnqueueBarrierWithWaitList, cl_int, STATUS, 4, cl_command_queue, EVENTS) \
  COMMAND(X, EnqueueReadBuffer, 9, cl_mem, cl_bool, size_t, size_t, void *) \
  COMMAND(X, EnqueueWriteBuffer, 9, cl_mem, cl_bool, size_t, size_t, const void *) \
  COMMAND(X, EnqueueCopyBuffer, 9, cl_mem, cl_mem, size_t, size_t, size_t) \
  COMMAND(X, EnqueueReadBufferRect, 14, cl_mem, cl_bool, RECTANGLE, void *) \
  COMMAND(X, EnqueueWriteBufferRect, 14, cl_mem, cl_bool, RECTANGLE, const void *) \
  COMMAND(X, EnqueueCopyBufferRect, 13, cl_mem, cl_mem, RECTANGLE) \
  COMMAND(X, EnqueueFillBuffer, 9, cl_mem, const void *, size_t, size_t, size_t) \
  COMMAND(X, EnqueueUnmapMemObject, 6, cl_mem, void *) \
  COMMAND(X, EnqueueNDRangeKernel, 9, cl_kernel, cl_uint, SIZES, SIZES, SIZES) \
  COMMAND(X, EnqueueMigrateMemObjects, 7, cl_uint, const cl_mem *, cl_mem_migration_flags) \
  COMMAND(X, EnqueueCopyImageToBuffer, 9, cl_mem, cl_mem, SIZES, SIZES, size_t) \
  COMMAND(X, EnqueueCopyBufferToImage, 9, cl_mem, cl_mem, size_t, SIZES, SIZES) \
  COMMAND(X, EnqueueFillImage, 8, cl_mem, const void *, SIZES, SIZES)

/* EACH_n applies F to n types and their names, which count down to a1. The last gets L instead. */
#define EACH_1(F, L, type) L(type, a1)
#define EACH_2(F, L, type, ...) F(type, a2) EACH_1(F, L, __VA_ARGS__)
#define EACH_3(F, L, type, ...) F(type, a3) EACH_2(F, L, __VA_ARGS__)
#define EACH_4(F, L, type, ...) F(type, a4) EACH_3(F, L, __VA_ARGS__)
#define EACH_5(F, L, type, ...) F(type, a5) EACH_4(F, L, __VA_ARGS__)
#define EACH_6(F, L, type, ...) F(type, a6) EACH_5(F, L, __VA_ARGS__)
#define EACH_7(F, L, type, ...) F(type, a7) EACH_6(F, L, __VA_ARGS__)
#define EACH_8(F, L, type, ...) F(type, a8) EACH_7(F, L, __VA_ARGS__)
#define EACH_9(F, L, type, ...) F(type, a9) EACH_8(F, L, __VA_ARGS__)
#define EACH_10(F, L, type, ...) F(type, a10) EACH_9(F, L, __VA_ARGS__)
#define EACH_11(F, L, type, ...) F(type, a11) EACH_10(F, L, __VA_ARGS__)
#define EACH_12(F, L, type, ...) F(type, a12) EACH_11(F, L, __VA_ARGS__)
#define EACH_13(F, L, type, ...) F(type, a13) EACH_12(F, L, __VA_ARGS__)
#define EACH_14(F, L, type, ...) F(type, a14) EACH_13(F, L, __VA_ARGS__)
/* clang-format on */

typedef void(CL_CALLBACK *ProgramCallback)(cl_program, void *);

#define MEMBER(type, name) type name;
#define PARAMETER(type, name) type name,
#define LAST_PARAMETER(type, name) type name
#define INITIALIZER(type, name) .name = (name),
#define ARGUMENT(type, name) call->name,
#define LAST_ARGUMENT(type, name) call->name

/* The first argument tells which devices a call needs, except where it is a count of events. */
/* clang-format off */
#define OWNER_OF(first) \
  _Generic((first), cl_context: CONTEXT, cl_command_queue: QUEUE, cl_mem: MEMORY, \
           cl_program: PROGRAM, cl_kernel: KERNEL, cl_event: EVENT, cl_sampler: SAMPLER, \
           cl_uint: EVENT_LIST)
#define HANDLE_OF(first) (void *)_Generic((first), cl_uint: a1, default: (first))
/* clang-format on */

#define DEFINE_GUARD(name, Result, refusal, count, ...) \
  typedef struct { \
    Result result; \
    EACH_##count(MEMBER, MEMBER, __VA_ARGS__) \
  } name##Call; \
  static void *run_##name(void *data) { \
    name##Call *call = data; \
    call->result = real.name(EACH_##count(ARGUMENT, LAST_ARGUMENT, __VA_ARGS__)); \
    return NULL; \
  } \
  static Result guarded_##name(EACH_##count(PARAMETER, LAST_PARAMETER, __VA_ARGS__)) { \
    name##Call call = {EACH_##count(INITIALIZER, INITIALIZER, __VA_ARGS__)}; \
    if (guard(run_##name, &call, sizeof call, OWNER_OF(a##count), HANDLE_OF(a##count))) \
      return call.result; \
    REFUSE_##refusal; \
  }
GUARDED_CALLS(DEFINE_GUARD)

static cl_int answer(const void *bytes, size_t count, size_t size, void *value, size_t *needed) {
  if (value && size < count) return CL_INVALID_VALUE;
  if (value) memcpy(value, bytes, count);
  if (needed) *needed = count;
  return CL_SUCCESS;
}

/* Lists the remote devices in the order of their parameters. */
static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                             cl_device_id *ids, cl_uint *count) {
  cl_uint found = 0;
  cl_int status = real.GetDeviceIDs(platform, type, capacity, ids, &found);
  for (cl_uint i = 0; status == CL_SUCCESS && i < found && i < capacity; i++) remote_of(ids[i]);
  if (count) *count = found;
  return status;
}

static cl_int get_device_info(cl_device_id id, cl_device_info name, size_t size, void *value,
                              size_t *needed) {
  Remote *remote = known_remote(id);
  if (!remote || !is_lost(remote)) return real.GetDeviceInfo(id, name, size, value, needed);
  status_set_lost_device(remote->title);
  if (name == CL_DEVICE_NAME)
    return answer(remote->name, strlen(remote->name) + 1, size, value, needed);
  if (name != CL_DEVICE_AVAILABLE) return CL_DEVICE_NOT_AVAILABLE;
  return answer(&(cl_bool){CL_FALSE}, sizeof(cl_bool), size, value, needed);
}

/* The driver would have a lost device's events running for ever. */
static cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void *value,
                             size_t *needed) {
  cl_int status = real.GetEventInfo(event, name, size, value, needed);
  if (status != CL_SUCCESS || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value) return status;
  RemoteDevices devices;
  find_remote_devices(&devices, EVENT, event);
  if (*(cl_int *)value > CL_COMPLETE && has_loss(&devices))
    *(cl_int *)value = CL_DEVICE_NOT_AVAILABLE;
  return status;
}

void remote_guard_calls(void) {
  const char *configured = os_getenv("POCL_DEVICES");
  if (!configured || !strstr(configured, "remote")) return;
  real = cl;
#define INSTALL_GUARD(name, ...) \
  if (cl.name) cl.name = guarded_##name;
  GUARDED_CALLS(INSTALL_GUARD)
  cl.GetDeviceIDs = get_device_ids;
  cl.GetDeviceInfo = get_device_info;
  cl.GetEventInfo = get_event_info;
}
