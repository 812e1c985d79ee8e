#include "graph/execute.h"

#include <string.h>

#include "graph/launch.h"
#include "graph/launch_cache.h"

typedef struct {
  Capture *capture;
  const Step *step;
  const KernelLaunch *given;
} Work;

static Storage **storage_slot(Capture *capture, const BufferArgument *buffer) {
  return buffer->entry >= 0 ? &capture->entries[buffer->entry].storage
                            : &capture->temporaries[buffer->temporary];
}

/* Only a leaf has no storage. */
static Block *block_of(Capture *capture, const BufferArgument *buffer) {
  const Storage *storage = *storage_slot(capture, buffer);
  return storage ? storage->block : capture->entries[buffer->entry].node->snapshot.block;
}

/* The output that the buffer is, if it is one. */
static Entry *output_of(Capture *capture, const BufferArgument *buffer) {
  Entry *entry = buffer->is_written && buffer->entry >= 0 ? &capture->entries[buffer->entry] : NULL;
  return entry && !entry->node ? entry : NULL;
}

/* Detaches the outputs from the pending expressions that read their old values. */
static cl_int detach_outputs(Capture *capture, const Step *step) {
  for (int i = 0; i < step->buffer_count; i++) {
    Entry *output = output_of(capture, &step->buffers[i]);
    if (!output || !output->storage->block->snapshots) continue;
    if (!output->former_block) {
      output->former_block = output->storage->block;
      output->former_block->refs++;
    }
    cl_int status =
        storage_detach(output->storage, capture->queue, output->span, output->overwrites);
    if (status != CL_SUCCESS) return status;
  }
  return CL_SUCCESS;
}

/* Two outputs can share a storage, and then the first has its oldest block. */
static void restore_outputs(Capture *capture, const Step *step) {
  for (int i = step->buffer_count - 1; i >= 0; i--) {
    Entry *output = output_of(capture, &step->buffers[i]);
    if (!output || !output->former_block) continue;
    block_release(output->storage->block);
    output->storage->block = output->former_block;
    output->former_block = NULL;
  }
}

static void write_values(Capture *capture, const Step *step) {
  for (const Value *value = step->values; value < step->values + step->value_count; value++) {
    const Entry *entry = value->entry >= 0 ? &capture->entries[value->entry] : NULL;
    if (entry && value->kind == VALUE_SCALAR) {
      memcpy(capture->values + value->place, &entry->scalar,
             capture->keys[value->entry].dtype->size);
      continue;
    }
    cl_long number = capture->integers[value->integer];
    if (entry && !entry->storage) number -= (cl_long)entry->node->snapshot.shift;
    memcpy(capture->values + value->place, &number, sizeof number);
  }
}

/* Sets a kernel's arguments one after another, and keeps the first failure. */
typedef struct {
  Command command;
  cl_kernel kernel;
  cl_uint next;
  cl_int status;
} Binder;

static void bind(Binder *binder, size_t size, const void *value) {
  if (binder->status == CL_SUCCESS)
    binder->status = cl.SetKernelArg(binder->kernel, binder->next++, size, value);
}

static void bind_block(Binder *binder, Block *block, Access access) {
  command_use(&binder->command, block, access);
  bind(binder, sizeof(cl_mem), &block->mem);
}

/* Gives the buffer of values, if the step has one, for the caller to release. */
static cl_mem bind_step(Binder *binder, Capture *capture, const Step *step) {
  for (const BufferArgument *each = step->buffers; each < step->buffers + step->buffer_count;
       each++)
    bind_block(binder, block_of(capture, each), each->is_written ? WRITE : READ);
  write_values(capture, step);
  if (!step->has_value_buffer || binder->status != CL_SUCCESS) {
    bind(binder, step->value_bytes, capture->values);
    return NULL;
  }
  cl_mem values =
      cl.CreateBuffer(capture->queue->context->handle, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                      step->value_bytes, capture->values, &binder->status);
  bind(binder, sizeof(cl_mem), &values);
  return values;
}

static cl_int bind_and_enqueue(const Work *work) {
  Capture *capture = work->capture;
  GeneratedKernel *kernel = work->given->kernel;
  /* The binder is large, so only what is read before it is written is set. */
  Binder binder;
  binder.kernel = kernel->handle;
  binder.next = 0;
  binder.status = CL_SUCCESS;
  Command *command = &binder.command;
  command_begin(command, capture->queue, kernel->label, NULL);
  command->cost =
      (Cost){.speed = &kernel->speed, .units = (double)capture->integers[work->step->elements]};

  cl_mem values = bind_step(&binder, capture, work->step);
  for (int i = 0; i < kernel->own_parameter_count; i++) {
    const OwnArgument *argument = &work->given->arguments[i];
    if (argument->storage)
      bind_block(&binder, argument->storage->block, WRITE);
    else
      bind(&binder, sizeof argument->number, &argument->number);
  }

  cl_int status = binder.status == CL_SUCCESS ? command_ready(command) : binder.status;
  size_t global = work->given->groups * kernel->group;
  if (status == CL_SUCCESS)
    status = cl.EnqueueNDRangeKernel(capture->queue->handle, kernel->handle, 1, NULL, &global,
                                     &kernel->group, COMMAND_EVENTS(*command));
  if (values) cl.ReleaseMemObject(values);
  return command_end(command, status);
}

static cl_int enqueue(void *data) {
  const Work *work = data;
  cl_int status = detach_outputs(work->capture, work->step);
  if (status == CL_SUCCESS) status = bind_and_enqueue(work);
  if (status != CL_SUCCESS) restore_outputs(work->capture, work->step);
  return status;
}

static void allocate(lua_State *L, Capture *capture, const BufferArgument *buffer) {
  Storage **slot = storage_slot(capture, buffer);
  if (output_of(capture, buffer)) storage_make_room_to_detach(L, *slot, capture->queue);
  if (buffer->bytes < 0) return;
  /* A schedule that the device refused may have left one. */
  storage_release(*slot);
  *slot = NULL;
  storage_create(L, capture->queue, (size_t)capture->integers[buffer->bytes], slot);
}

bool execute_step(lua_State *L, Capture *capture, const Step *step, const KernelLaunch *given) {
  if (given->groups == 0) return true;
  for (int i = 0; i < step->buffer_count; i++) allocate(L, capture, &step->buffers[i]);
  cl_int status = launch(L, capture->queue, enqueue, &(Work){capture, step, given});
  /* A work-group that needs too many registers gives CL_OUT_OF_RESOURCES. */
  bool is_too_large = launch_refused_group(status) || status == CL_OUT_OF_RESOURCES;
  if (is_too_large && given->kernel->group > 1) return false;
  launch_check(L, status, given->kernel->label);
  for (int i = 0; i < step->buffer_count; i++) {
    if (!step->buffers[i].is_last_use) continue;
    Storage **slot = storage_slot(capture, &step->buffers[i]);
    storage_release(*slot);
    *slot = NULL;
  }
  return true;
}

int execute_steps(lua_State *L, Capture *capture, const Schedule *schedule) {
  for (int i = 0; i < schedule->step_count && schedule->steps[i].kernel; i++) {
    const Step *step = &schedule->steps[i];
    KernelLaunch given = {step->kernel, (size_t)capture->integers[step->groups], NULL};
    if (!execute_step(L, capture, step, &given)) return i + 1;
  }
  return 0;
}

const Schedule *execute(lua_State *L, Capture *capture) {
  capture_finish(L, capture);
  for (int refused = 0;; lua_pop(L, 1)) {
    const Schedule *schedule = launch_cache_push(L, capture, refused);
    refused = execute_steps(L, capture, schedule);
    if (refused > 0) continue;
    capture_complete(capture);
    return schedule;
  }
}
