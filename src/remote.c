#include "remote.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "loader.h"
#include "process.h"

enum { MOST_DEVICES = 256, MOST_WORDS = 14, POLL_MS = 100, PROBE_MS = 5000 };

typedef struct {
  cl_device_id id;
  atomic_bool is_lost;
  char name[256], title[512];
} Remote;

static Api real;
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static Remote remotes[MOST_DEVICES];
static atomic_int remote_count;
static _Thread_local const Remote *blamed;

const char *remote_lost_device(void) {
  return blamed ? blamed->title : NULL;
}

static Remote *known_remote(cl_device_id id) {
  for (int i = 0; i < remote_count; i++)
    if (remotes[i].id == id) return &remotes[i];
  return NULL;
}

static Remote *remote_of(cl_device_id id) {
  char text[1024] = "";
  if (known_remote(id)) return known_remote(id);
  real.GetDeviceInfo(id, CL_DEVICE_VERSION, sizeof text - 1, text, NULL);
  if (!strstr(text, "pocl-remote")) return NULL;
  pthread_mutex_lock(&listing);
  if (!known_remote(id) && remote_count < MOST_DEVICES) {
    Remote *remote = &remotes[remote_count];
    remote->id = id;
    char name[sizeof remote->name] = "";
    real.GetDeviceInfo(id, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    memcpy(remote->name, name, sizeof name);
    snprintf(text, sizeof text, "POCL_REMOTE%d_PARAMETERS", remote_count);
    snprintf(remote->title, sizeof remote->title, "'%s' at %s", name,
             getenv(text) ? getenv(text) : "an unknown address");
    remote_count++;
  }
  pthread_mutex_unlock(&listing);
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
} Party;

typedef enum { CONTEXT, QUEUE, MEMORY, PROGRAM, KERNEL, EVENT, SAMPLER, EVENT_LIST } Owner;

static void find_party(Party *party, Owner owner, void *handle) {
  cl_context *found = &party->context;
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
  party->count = 0;
  for (size_t i = 0; i < bytes / sizeof(cl_device_id) && i < MOST_DEVICES; i++)
    if (remote_of(ids[i])) party->each[party->count++] = known_remote(ids[i]);
}

static bool has_loss(const Party *party) {
  for (int i = 0; i < party->count; i++) {
    if (!is_lost(party->each[i])) continue;
    blamed = party->each[i];
    return true;
  }
  return false;
}

/* On 64-bit Linux every argument of these calls is one word, and those past the last do no harm. */
typedef intptr_t Word;
#define WORDS \
  Word w0, Word w1, Word w2, Word w3, Word w4, Word w5, Word w6, Word w7, Word w8, Word w9, \
      Word w10, Word w11, Word w12, Word w13
typedef Word (*Entry)(WORDS);

static Word call(Entry entry, const Word *w) {
  return entry(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12],
               w[13]);
}

/* Left to its thread, and so leaked, if it is given up. */
typedef struct {
  Entry entry;
  Word words[MOST_WORDS], result;
  pthread_t thread;
} Job;

/* PoCL-Remote 6.0 can write into a call's stack frames after it has returned. Threads reuse stacks,
   so each call starts below where the ones before it were. */
static void *run_job(void *self) {
  enum { DEPTHS = 64, DEPTH_BYTES = 16384 };
  static atomic_uint turn;
  Job *job = self;
  volatile char gap[(turn++ % DEPTHS + 1) * DEPTH_BYTES];
  gap[0] = 0;
  job->result = call(job->entry, job->words);
  (void)gap[0];
  return NULL;
}

static Job *start_job(Entry entry, const Word *words) {
  Job *job = malloc(sizeof *job);
  if (!job) return NULL;
  job->entry = entry;
  memcpy(job->words, words, sizeof job->words);
  if (process_start_thread(&job->thread, run_job, job)) return job;
  free(job);
  return NULL;
}

static bool ends_within(const Job *job, long milliseconds) {
  struct timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  long nanoseconds = end.tv_nsec + milliseconds * 1000000;
  end.tv_sec += nanoseconds / 1000000000;
  end.tv_nsec = nanoseconds % 1000000000;
  return pthread_timedjoin_np(job->thread, NULL, &end) == 0;
}

/* Servers are connected to each other too, and pocld 6.0 silently ends its session when it loses
   one. So after any loss, a server that keeps us waiting must show that it still answers. */
static void probe_after_loss(const Party *party) {
  bool has_any_loss = false;
  for (int i = 0; i < remote_count; i++) has_any_loss |= is_lost(&remotes[i]);
  for (int i = 0; has_any_loss && i < party->count && !has_loss(party); i++) {
    Word words[MOST_WORDS] = {(Word)party->context, (Word)party->each[i]->id};
    Job *made = start_job((Entry)(void (*)(void))real.CreateCommandQueue, words), *freed = NULL;
    bool answers = !made || ends_within(made, PROBE_MS);
    if (made && answers) {
      words[0] = made->result;
      free(made);
      freed = start_job((Entry)(void (*)(void))real.ReleaseCommandQueue, words);
      answers = !freed || ends_within(freed, PROBE_MS);
    }
    if (answers) free(freed);
    party->each[i]->is_lost |= !answers; /* NOLINT(clang-analyzer-unix.Malloc): see Job */
  }
}

/* `status_place` counts the words up to the pointer for the status; 0 if that is the result. */
static Word guard(Entry entry, Owner owner, int status_place, const Word *words) {
  Party party;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  find_party(&party, owner, (void *)words[owner == EVENT_LIST]);
  if (!has_loss(&party)) {
    Job *job = party.count > 0 ? start_job(entry, words) : NULL;
    if (!job) return call(entry, words);
    for (int polls = 1; !has_loss(&party); polls++) {
      if (ends_within(job, POLL_MS)) {
        Word result = job->result;
        free(job);
        return result;
      }
      if (polls % (1000 / POLL_MS) == 0) probe_after_loss(&party);
    }
  }
  if (status_place == 0) return CL_DEVICE_NOT_AVAILABLE; /* NOLINT(clang-analyzer-unix.Malloc) */
  cl_int *status = (cl_int *)words[status_place - 1];    /* NOLINT(performance-no-int-to-ptr) */
  if (status) *status = CL_DEVICE_NOT_AVAILABLE;
  return 0;
}

/* clang-format off */
#define GUARDED_CALLS(X) \
  X(CreateCommandQueue, CONTEXT, 4) X(CreateBuffer, CONTEXT, 5) X(CreateImage, CONTEXT, 6) \
  X(CreateSampler, CONTEXT, 5) X(CreateProgramWithBinary, CONTEXT, 7) X(LinkProgram, CONTEXT, 9) \
  X(ReleaseContext, CONTEXT, 0) X(CreateSubBuffer, MEMORY, 5) X(ReleaseMemObject, MEMORY, 0) \
  X(BuildProgram, PROGRAM, 0) X(CompileProgram, PROGRAM, 0) X(CreateKernel, PROGRAM, 3) \
  X(ReleaseProgram, PROGRAM, 0) X(ReleaseKernel, KERNEL, 0) X(ReleaseSampler, SAMPLER, 0) \
  X(ReleaseEvent, EVENT, 0) X(WaitForEvents, EVENT_LIST, 0) \
  X(Flush, QUEUE, 0) X(Finish, QUEUE, 0) X(ReleaseCommandQueue, QUEUE, 0) \
  X(EnqueueReadBuffer, QUEUE, 0) X(EnqueueWriteBuffer, QUEUE, 0) X(EnqueueCopyBuffer, QUEUE, 0) \
  X(EnqueueReadBufferRect, QUEUE, 0) X(EnqueueWriteBufferRect, QUEUE, 0) \
  X(EnqueueCopyBufferRect, QUEUE, 0) X(EnqueueFillBuffer, QUEUE, 0) \
  X(EnqueueMapBuffer, QUEUE, 10) X(EnqueueMapImage, QUEUE, 12) X(EnqueueUnmapMemObject, QUEUE, 0) \
  X(EnqueueNDRangeKernel, QUEUE, 0) X(EnqueueMigrateMemObjects, QUEUE, 0) \
  X(EnqueueMarkerWithWaitList, QUEUE, 0) X(EnqueueBarrierWithWaitList, QUEUE, 0) \
  X(EnqueueCopyImageToBuffer, QUEUE, 0) X(EnqueueCopyBufferToImage, QUEUE, 0) \
  X(EnqueueFillImage, QUEUE, 0)
/* clang-format on */

#define DEFINE_GUARD(name, owner, status_place) \
  static Word guarded_##name(WORDS) { \
    const Word words[] = {w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13}; \
    return guard((Entry)(void (*)(void))real.name, owner, status_place, words); \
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
  blamed = remote;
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
  Party party;
  find_party(&party, EVENT, event);
  if (*(cl_int *)value > CL_COMPLETE && has_loss(&party))
    *(cl_int *)value = CL_DEVICE_NOT_AVAILABLE;
  return status;
}

void remote_guard_calls(void) {
  const char *devices = getenv("POCL_DEVICES");
  if (sizeof(Word) < sizeof(cl_ulong) || !devices || !strstr(devices, "remote")) return;
  real = cl;
#define INSTALL_GUARD(name, owner, status_place) \
  if (cl.name) cl.name = (__typeof__(cl.name))(void (*)(void))guarded_##name;
  GUARDED_CALLS(INSTALL_GUARD)
  cl.GetDeviceIDs = get_device_ids;
  cl.GetDeviceInfo = get_device_info;
  cl.GetEventInfo = get_event_info;
}
