#include "api/kernel_launch.h"

#include "api/argument.h"
#include "api/elementwise.h"
#include "api/range.h"
#include "graph/evaluate.h"
#include "graph/launch.h"
#include "runtime/event.h"

static bool writes_memory(const Parameter *parameter) {
  return parameter->memory.storage && !parameter->is_const;
}

static Queue *choose_queue(lua_State *L, const Kernel *kernel, const Range *range) {
  if (range->queue && range->queue->context != kernel->default_queue.queue->context)
    fail(L, "kernel '%s' belongs to another context than that queue", kernel->name);
  if (range->queue) return range->queue;
  Queue *queue = NULL;
  for (const Parameter *each = kernel->parameters; each < kernel->parameters + kernel->count;
       each++) {
    if (each->is_array) return each->memory.queue;
    if (each->sets_queue && !queue) queue = each->memory.queue;
  }
  return queue ? queue : queue_to_use(&kernel->default_queue);
}

/* Some drivers crash rather than refuse. */
static void check_local_memory(lua_State *L, const Kernel *kernel, const Queue *queue,
                               cl_ulong passed) {
  cl_ulong used = 0, limit = 0;
  cl.GetKernelWorkGroupInfo(kernel->handle, queue->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used,
                            &used, NULL);
  cl.GetDeviceInfo(queue->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof limit, &limit, NULL);
  if (used < passed) used = passed;
  if (used > limit)
    fail(L, "kernel '%s' needs %llu bytes of local memory, but the device has %llu (%s)",
         kernel->name, (unsigned long long)used, (unsigned long long)limit,
         status_name(CL_OUT_OF_RESOURCES));
}

/* OpenCL leaves a linear read of integers undefined; drivers give a ghosted picture. */
static void check_filters(lua_State *L, const Kernel *kernel) {
  int image = -1, sampler = -1;
  for (int place = 0; place < kernel->count; place++) {
    const Parameter *each = &kernel->parameters[place];
    bool is_read = each->passing == IMAGE && each->is_const;
    if ((is_read && !each->has_integers) || (each->passing == SAMPLER && !each->is_linear)) return;
    if (is_read) image = place;
    if (each->passing == SAMPLER) sampler = place;
  }
  if (image >= 0 && sampler >= 0)
    kernel_refuse(L, kernel, image,
                  "a linear sampler cannot read integer pixels; make the image with normalized = "
                  "true, or of floats");
}

static void check_arguments(lua_State *L, const Kernel *kernel, const Queue *queue) {
  cl_ulong local_size = 0;
  for (int place = 0; place < kernel->count; place++) {
    if (!kernel->parameters[place].is_set) kernel_refuse(L, kernel, place, "it was never set");
    local_size += kernel->parameters[place].local_size;
  }
  if (local_size > 0) check_local_memory(L, kernel, queue, local_size);
  check_filters(L, kernel);
}

/* A kernel sees plain memory from its first byte: a block, or a sub-buffer of it. */
static bool needs_contiguous_copy(const Array *view, const Queue *queue) {
  const Layout *layout = &view->layout;
  if (!view->storage || shape_size(&layout->shape) == 0) return false;
  if (!layout_is_contiguous(layout)) return true;
  return layout->offset > 0 && !view->storage->block->svm &&
         ((size_t)layout->offset % queue->alignment != 0 || view->storage->block->exposed ||
          !OFFERS(queue->context->version, 110, CreateSubBuffer));
}

static bool is_same_view(const Parameter *a, const Parameter *b) {
  return a->memory.storage == b->memory.storage &&
         layout_equal(&a->memory.layout, &b->memory.layout);
}

/* Parameters that got the same view share one copy. For a view that is written, this pushes three
   values: the view, its copy, and either nil or the values that it had before. */
static void make_contiguous_copy(lua_State *L, Kernel *kernel, Parameter *parameter, Queue *queue) {
  storage_release(parameter->contiguous_copy);
  parameter->contiguous_copy = NULL;
  bool is_written = false, is_contested = false;
  for (const Parameter *each = kernel->parameters; each < kernel->parameters + kernel->count;
       each++) {
    if (!is_same_view(each, parameter)) {
      is_contested |=
          writes_memory(each) && each->memory.storage == parameter->memory.storage &&
          spans_overlap(layout_span(&each->memory.layout), layout_span(&parameter->memory.layout));
    } else if (each < parameter) {
      parameter->contiguous_copy = storage_retain(each->contiguous_copy);
      return;
    } else {
      is_written |= writes_memory(each);
    }
  }
  Array on_queue = parameter->memory;
  on_queue.queue = queue;
  Array *view = array_view(L, &on_queue, &on_queue.layout), *copy = array_copy(L, view);
  parameter->contiguous_copy = storage_retain(copy->storage);
  if (is_written && is_contested) {
    array_copy(L, view);
  } else if (is_written) {
    lua_pushnil(L);
  } else {
    array_discard(L);
    array_discard(L);
  }
}

/* Where another argument may have written the same elements, only what changed goes back. */
static void write_back(lua_State *L, int index) {
  Array *view = array_check(L, index), *contiguous_copy = array_check(L, index + 1);
  Array *before = array_test(L, index + 2);
  if (before) {
    const DType *dtype = view->layout.dtype;
    array_assign(L, view,
                 elementwise_push(L, &operations[OP_merge], dtype,
                                  (Array *[]){contiguous_copy, before, view},
                                  (const DType *[]){dtype, dtype, dtype}));
    array_discard(L);
    object_release(L, index + 2);
  } else {
    array_assign(L, view, contiguous_copy);
  }
  object_release(L, index);
  object_release(L, index + 1);
}

static cl_int bind_memory(Kernel *kernel, cl_uint place, Command *command) {
  Parameter *parameter = &kernel->parameters[place];
  const Array *view = &parameter->memory;
  if (!view->storage) return cl.SetKernelArg(kernel->handle, place, sizeof(cl_mem), NULL);
  Block *block = (parameter->contiguous_copy ? parameter->contiguous_copy : view->storage)->block;
  command_use(command, block, parameter->is_const ? READ : WRITE);
  if (block->svm)
    return cl.SetKernelArgSVMPointer(kernel->handle, place,
                                     (char *)block->svm + view->layout.offset);
  cl_mem mem = block->mem;
  if (!parameter->contiguous_copy && view->layout.offset > 0 && layout_bytes(&view->layout) > 0) {
    cl_int status = CL_SUCCESS;
    cl_buffer_region region = {(size_t)view->layout.offset, layout_bytes(&view->layout)};
    mem = cl.CreateSubBuffer(mem, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    if (status != CL_SUCCESS) return status;
    parameter->sub_buffer = mem;
  }
  return cl.SetKernelArg(kernel->handle, place, sizeof(cl_mem), &mem);
}

/* A work-item may loop over its arrays, so their elements count as well. */
static Cost cost_of(Kernel *kernel, const Range *range) {
  Cost cost = {.speed = &kernel->speed, .units = 1};
  for (cl_uint i = 0; i < range->dimensions; i++) cost.units *= (double)range->global[i];
  for (const Parameter *each = kernel->parameters; each < kernel->parameters + kernel->count;
       each++)
    if (each->memory.storage) cost.units += (double)shape_size(&each->memory.layout.shape);
  return cost;
}

typedef struct {
  Kernel *kernel;
  Queue *queue;
  const Range *range;
  const Request *request;
} Work;

static cl_int enqueue(void *data) {
  const Work *work = data;
  Kernel *kernel = work->kernel;
  Queue *queue = work->queue;
  const Range *range = work->range;
  Command command;
  cl_int status = CL_SUCCESS;
  command_begin(&command, queue, kernel->name, work->request);
  command.cost = cost_of(kernel, range);
  for (int place = 0; place < kernel->count && status == CL_SUCCESS; place++)
    if (kernel->parameters[place].passing == GLOBAL_POINTER ||
        kernel->parameters[place].passing == IMAGE)
      status = bind_memory(kernel, (cl_uint)place, &command);
  if (status == CL_SUCCESS) status = command_ready(&command);
  /* See QUIRK_ABORTS_CHOOSING_GROUP_OF_ONE. */
  static const size_t single[MAX_DIMENSIONS] = {1, 1, 1};
  const size_t *group = range->has_group ? range->group : queue->has_groups ? NULL : single;
  if (status == CL_SUCCESS)
    status = cl.EnqueueNDRangeKernel(queue->handle, kernel->handle, range->dimensions,
                                     range->has_offset ? range->offset : NULL, range->global, group,
                                     COMMAND_EVENTS(command));
  for (Parameter *each = kernel->parameters; each < kernel->parameters + kernel->count; each++) {
    if (each->sub_buffer) cl.ReleaseMemObject(each->sub_buffer);
    each->sub_buffer = NULL;
  }
  return command_end(&command, status);
}

_Noreturn static void explain_group(lua_State *L, const Kernel *kernel, const Queue *queue,
                                    const Range *range, cl_int status) {
  size_t required[MAX_DIMENSIONS] = {0}, extents[MAX_AXES] = {0}, largest = 0;
  cl.GetKernelWorkGroupInfo(kernel->handle, queue->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                            sizeof required, required, NULL);
  cl.GetKernelWorkGroupInfo(kernel->handle, queue->device, CL_KERNEL_WORK_GROUP_SIZE,
                            sizeof largest, &largest, NULL);
  cl.GetDeviceInfo(queue->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents, NULL);
  const char *limit =
      required[0]
          ? lua_pushfstring(L, "it requires group %s",
                            range_describe(L, required, range->dimensions))
          : lua_pushfstring(L, "it runs at most %I work-items in a group, within %s",
                            (lua_Integer)largest, range_describe(L, extents, MAX_DIMENSIONS));
  fail(L, "cannot launch kernel '%s' on range %s with group %s: %s (%s)", kernel->name,
       range_describe(L, range->global, range->dimensions),
       range->has_group ? range_describe(L, range->group, range->dimensions) : "unset", limit,
       status_name(status));
}

static int launch_kernel(lua_State *L, Kernel *kernel, const Range *range) {
  Queue *queue = choose_queue(L, kernel, range);
  check_arguments(L, kernel, queue);
  Request request = {0};
  if (range->waits) event_read_waits(L, range->waits, queue, &request);
  request.event = event_new(L);
  if (range->is_empty) {
    check_status(L, command_marker(queue, false, NULL, &request), "enqueue a marker");
    return 1;
  }
  int event = lua_gettop(L);
  Parameter *end = kernel->parameters + kernel->count;
  bool is_watched = false;
  for (Parameter *each = kernel->parameters; each < end; each++) {
    if (!needs_contiguous_copy(&each->memory, queue)) continue;
    /* Only events can order another library's work on this memory with ours. */
    if (each->memory.storage->block->exposed) {
      Request waits = {.after = request.after, .after_count = request.after_count};
      if (waits.after_count > 0)
        check_status(L, command_marker(queue, true, NULL, &waits), "enqueue a barrier");
      is_watched |= writes_memory(each);
    }
    make_contiguous_copy(L, kernel, each, queue);
  }
  for (Parameter *each = kernel->parameters; each < end; each++)
    if (writes_memory(each) && !each->contiguous_copy)
      storage_prepare_write(L, each->memory.storage, queue, layout_span(&each->memory.layout),
                            false);
  cl_int status = launch(L, queue, enqueue, &(Work){kernel, queue, range, &request});
  for (Parameter *each = kernel->parameters; each < end; each++) {
    storage_release(each->contiguous_copy);
    each->contiguous_copy = NULL;
  }
  if (launch_refused_group(status)) explain_group(L, kernel, queue, range, status);
  launch_check(L, status, kernel->name);
  for (int index = event + 1, top = lua_gettop(L); index < top; index += 3) write_back(L, index);
  lua_settop(L, event);
  if (is_watched)
    check_status(L, command_marker(queue, false, NULL, &(Request){.event = event_new(L)}),
                 "enqueue a marker");
  return 1;
}

int l_kernel_call(lua_State *L) {
  Kernel *kernel = kernel_check(L, 1);
  if (lua_gettop(L) < 2) lua_settop(L, 2);
  /* Calling program:name(...) puts the program where the range belongs. That error is clearer than
     a wrong count of arguments, so it comes first. */
  if (lua_isuserdata(L, 2) && !array_test(L, 2)) range_check(L, 2, kernel->name);
  kernel_set_arguments(L, kernel, 3);
  Range range = range_check(L, 2, kernel->name);
  return launch_kernel(L, kernel, &range);
}

int l_kernel_enqueue(lua_State *L) {
  Kernel *kernel = kernel_check(L, 1);
  lua_settop(L, 2);
  Range range = range_check(L, 2, kernel->name);
  return launch_kernel(L, kernel, &range);
}
