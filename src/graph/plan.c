#include "graph/plan.h"

#include <string.h>

enum { PACK_BYTES = 16, PACK_WITHOUT_MEMORY = 4 };

/* Kernels index a little past the end of their last tile. */
#define MOST_NARROW_INDEX (INT32_MAX - (1 << 24))

typedef struct {
  char *next, *end;
} Text;

typedef struct {
  Plan *plan;
  const PlanRequest *request;
  uint64_t visit;
  int step_count, load_steps[MAX_STREAMS];
  Text steps;
} Builder;

static void put(Text *text, const char *word) {
  while (*word && text->next < text->end) *text->next++ = *word++;
}

static void put_word(Text *text, const char *word) {
  put(text, word);
  put(text, " ");
}

static void put_number(Text *text, int number) {
  char digits[] = {(char)('0' + number / 100), (char)('0' + number / 10 % 10),
                   (char)('0' + number % 10), '\0'};
  put_word(text, digits + (number < 10 ? 2 : number < 100 ? 1 : 0));
}

static bool is_whole(const Stream *stream) {
  return stream->role == ROLE_TABLE || stream->role == ROLE_TARGET;
}

static bool is_index(const Stream *stream) {
  return stream->node && stream->node->kind == NODE_INDEX;
}

/* Broadcasts the layout to the request's shape, in the request's order of axes. */
static Stream *add_stream(Builder *builder, Role role, const Layout *layout) {
  const PlanRequest *request = builder->request;
  builder->load_steps[builder->plan->stream_count] = 0;
  Stream *stream = &builder->plan->streams[builder->plan->stream_count++];
  *stream = (Stream){.role = role,
                     .dtype = layout->dtype,
                     .span = layout_span(layout),
                     .unit = (int64_t)layout->dtype->size,
                     .offset = layout->offset};
  for (int place = 0; place < request->shape.ndim && !is_whole(stream); place++) {
    int axis =
        (request->order ? request->order[place] : place) + layout->shape.ndim - request->shape.ndim;
    if (axis >= 0 && layout->shape.extent[axis] > 1) stream->stride[place] = layout->stride[axis];
  }
  return stream;
}

static int begin_step(Builder *builder, const char *name, const DType *dtype) {
  if (builder->step_count > 0) put(&builder->steps, ",");
  put_word(&builder->steps, name);
  put_word(&builder->steps, dtype->name);
  return ++builder->step_count;
}

static int load_step(Builder *builder, int stream) {
  if (!builder->load_steps[stream]) {
    builder->load_steps[stream] = begin_step(builder, "load", builder->plan->streams[stream].dtype);
    put_number(&builder->steps, stream + 1);
  }
  return builder->load_steps[stream];
}

static int stream_step(Builder *builder, Node *node) {
  Plan *plan = builder->plan;
  for (int i = 0; i < plan->stream_count; i++)
    if (plan->streams[i].role == ROLE_INPUT && nodes_read_alike(plan->streams[i].node, node))
      return load_step(builder, i);
  add_stream(builder, ROLE_INPUT, &node->layout)->node = node_retain(node);
  return load_step(builder, plan->stream_count - 1);
}

static int scalar_step(Builder *builder, const DType *dtype, uint64_t bytes) {
  Plan *plan = builder->plan;
  plan->scalars[plan->scalar_count].bytes = bytes;
  plan->scalars[plan->scalar_count++].size = dtype->size;
  return begin_step(builder, "scalar", dtype);
}

static int node_step(Builder *builder, Node *node) {
  if (node->visit == builder->visit) return node->slot;
  if (node->kind == NODE_SCALAR) {
    node->slot = scalar_step(builder, node->layout.dtype, node->scalar);
  } else if (node->kind == NODE_OPERATION) {
    int arity = node->operation->arity, operands[MAX_OPERANDS];
    for (int i = 0; i < arity; i++) operands[i] = node_step(builder, node->operands[i]);
    node->slot = begin_step(builder, node->operation->name, node->layout.dtype);
    for (int i = 0; i < arity; i++) {
      put_number(&builder->steps, operands[i]);
      put_word(&builder->steps, node->operand_types[i]->name);
    }
    node->consumed = true;
  } else {
    node->slot = stream_step(builder, node);
  }
  node->visit = builder->visit;
  return node->slot;
}

/* 0 when out of memory. */
static int input_step(Builder *builder, int place) {
  const PlanRequest *request = builder->request;
  const Array *input = request->arrays[place];
  if (!input)
    return scalar_step(builder, request->numbers[place].dtype, request->numbers[place].bytes);
  for (int i = 0, stream = 0; request->in_place && input->storage && i < request->count; i++) {
    const Array *other = request->arrays[i];
    if (request->roles[i] == ROLE_OUTPUT && other->storage == input->storage &&
        layout_equal(&other->layout, &input->layout)) {
      builder->plan->streams[stream].overwrites = false;
      return load_step(builder, stream);
    }
    stream += request->roles[i] != ROLE_INPUT;
  }
  Node *node = array_node(input);
  int step = node ? node_step(builder, node) : 0;
  node_release(node);
  return step;
}

static bool add_named_stream(Builder *builder, Role role, const Array *array) {
  Stream *stream = add_stream(builder, role, &array->layout);
  if (role == ROLE_TABLE) return (stream->node = array_node(array)) != NULL;
  stream->storage = storage_retain(array->storage);
  stream->overwrites =
      role == ROLE_OUTPUT && stream->span.end - stream->span.begin == layout_bytes(&array->layout);
  return true;
}

static bool axes_merge(const Plan *plan, int outer, int inner, int64_t inner_extent) {
  for (int i = 0; i < plan->stream_count; i++)
    if (plan->streams[i].stride[outer] != plan->streams[i].stride[inner] * inner_extent)
      return false;
  return true;
}

static void merge_axes(Plan *plan, const PlanRequest *request) {
  Shape *shape = &plan->shape;
  shape->ndim = 0;
  for (int place = 0; place < request->shape.ndim; place++) {
    int64_t extent = request->shape.extent[request->order ? request->order[place] : place];
    if (extent == 1) continue;
    if (shape->ndim > 0 && axes_merge(plan, shape->ndim - 1, place, extent))
      shape->extent[shape->ndim - 1] *= extent;
    else
      shape->extent[shape->ndim++] = extent;
    for (int i = 0; i < plan->stream_count; i++)
      plan->streams[i].stride[shape->ndim - 1] = plan->streams[i].stride[place];
  }
  if (shape->ndim > 0) return;
  /* A single element can use the kernel of a contiguous array. */
  *shape = (Shape){1, {1}};
  for (int i = 0; i < plan->stream_count; i++) plan->streams[i].stride[0] = plan->streams[i].unit;
}

static int choose_pack(const Plan *plan, int64_t row_length) {
  size_t widest = 0;
  for (const Stream *stream = plan->streams; stream < plan->streams + plan->stream_count; stream++)
    if (!is_whole(stream) && !is_index(stream) && stream->dtype->size > widest)
      widest = stream->dtype->size;
  int64_t inner = plan->shape.ndim > 1 ? plan->shape.extent[plan->shape.ndim - 1] : 0;
  if (row_length == shape_size(&plan->shape)) row_length = 0;
  int pack = widest ? PACK_BYTES : PACK_WITHOUT_MEMORY;
  while (pack > 1 && ((size_t)pack * widest > PACK_BYTES || inner % pack || row_length % pack))
    pack /= 2;
  return pack;
}

static bool all_divisible(const Stream *stream, int axes, int64_t divisor) {
  for (int axis = 0; axis < axes; axis++)
    if (stream->stride[axis] % divisor != 0) return false;
  return stream->offset % divisor == 0;
}

static void classify(Stream *stream, int ndim, int pack) {
  int64_t inner = stream->stride[ndim - 1];
  if (is_whole(stream) || !all_divisible(stream, ndim, stream->unit)) {
    stream->access = is_whole(stream) ? 'w' : 'b';
    stream->unit = 1;
  } else if (inner != stream->unit) {
    stream->access = inner == 0 ? 'z' : 's';
  } else {
    bool packs = pack > 1 && dtype_is_scalar(stream->dtype) && !is_index(stream);
    stream->access = packs && all_divisible(stream, ndim - 1, stream->unit * pack) ? 'a' : 'u';
  }
  for (int axis = 0; axis < ndim; axis++) stream->stride[axis] /= stream->unit;
}

static int stride_count(const Plan *plan, const Stream *stream) {
  if (is_whole(stream)) return 0;
  return plan->shape.ndim - (stream->access != 's' && stream->access != 'b');
}

/* No argument is larger than a long, and none is aligned to more. */
static bool arguments_fit(const Plan *plan) {
  int count = plan->shape.ndim + plan->scalar_count + MAX_EXTRAS;
  for (int i = 0; i < plan->stream_count; i++) count += 2 + stride_count(plan, &plan->streams[i]);
  return (size_t)count * sizeof(cl_long) <= plan->queue->most_argument_bytes;
}

static void put_header_and_streams(Text *text, Plan *plan, int pack) {
  static const char *const roles[] = {"input", "output", "whole_input", "whole_output"};
  bool is_wide = shape_size(&plan->shape) > MOST_NARROW_INDEX;
  for (int i = 0; i < plan->stream_count; i++) {
    Stream *stream = &plan->streams[i];
    classify(stream, plan->shape.ndim, pack);
    is_wide |= !is_whole(stream) && (int64_t)stream->span.end / stream->unit > MOST_NARROW_INDEX;
  }
  put_number(text, plan->shape.ndim);
  put_number(text, pack);
  plan->has_layout_buffer = !arguments_fit(plan);
  put(text, is_wide ? "long" : "int");
  put(text, plan->has_layout_buffer ? " buffer|" : "|");
  for (int i = 0; i < plan->stream_count; i++) {
    const Stream *stream = &plan->streams[i];
    if (i > 0) put(text, ",");
    put_word(text, is_index(stream) ? "index" : roles[stream->role]);
    put_word(text, stream->dtype->name);
    put(text, (char[]){stream->access, '\0'});
  }
}

cl_int plan_build(Plan *plan, const PlanRequest *request) {
  char steps[SIGNATURE_CAPACITY + 1];
  Builder builder = {.plan = plan,
                     .request = request,
                     .visit = ++request->queue->state->graph_visit,
                     .steps = {steps, steps + SIGNATURE_CAPACITY}};
  plan->queue = queue_retain(request->queue);
  plan->stream_count = plan->scalar_count = 0;
  plan->layout_buffer = NULL;
  int inputs[MAX_PLAN_ARRAYS], input_count = 0;
  for (int i = 0; i < request->count; i++)
    if (request->roles[i] != ROLE_INPUT &&
        !add_named_stream(&builder, request->roles[i], request->arrays[i]))
      return CL_OUT_OF_HOST_MEMORY;
  for (int i = 0; i < request->count; i++) {
    if (request->roles[i] != ROLE_INPUT) continue;
    inputs[input_count] = input_step(&builder, i);
    if (!inputs[input_count++]) return CL_OUT_OF_HOST_MEMORY;
  }
  *builder.steps.next = '\0';
  merge_axes(plan, request);

  Text text = {plan->signature, plan->signature + SIGNATURE_CAPACITY};
  put_header_and_streams(&text, plan, choose_pack(plan, request->row_length));
  put(&text, "|");
  put(&text, steps);
  put(&text, "|");
  for (int i = 0; i < input_count; i++) put_number(&text, inputs[i]);
  plan->signature_length = (size_t)(text.next - plan->signature);
  return text.next < text.end ? CL_SUCCESS : CL_INVALID_KERNEL_ARGS;
}

void plan_drop(void *self) {
  Plan *plan = self;
  for (int i = 0; i < plan->stream_count; i++) {
    node_release(plan->streams[i].node);
    storage_release(plan->streams[i].storage);
    block_release(plan->streams[i].former);
  }
  if (plan->layout_buffer) cl.ReleaseMemObject(plan->layout_buffer);
  queue_release(plan->queue);
}

cl_int plan_claim_outputs(Plan *plan) {
  for (Stream *stream = plan->streams; stream < plan->streams + plan->stream_count; stream++) {
    if (!stream->storage || !stream->storage->block->snapshots) continue;
    if (!stream->former) {
      stream->former = stream->storage->block;
      stream->former->refs++;
    }
    cl_int status = storage_detach(stream->storage, plan->queue, stream->span, stream->overwrites);
    if (status != CL_SUCCESS) return status;
  }
  return CL_SUCCESS;
}

void plan_restore_outputs(Plan *plan) {
  for (Stream *stream = plan->streams; stream < plan->streams + plan->stream_count; stream++) {
    if (!stream->former) continue;
    block_release(stream->storage->block);
    stream->storage->block = stream->former;
    stream->former = NULL;
  }
}

typedef struct {
  cl_kernel kernel;
  cl_uint next;
  cl_int status;
  cl_long *layout; /* where the next extent, offset or stride goes, if not into an argument */
} Binder;

static void bind(Binder *binder, size_t size, const void *value) {
  if (binder->status == CL_SUCCESS)
    binder->status = cl.SetKernelArg(binder->kernel, binder->next++, size, value);
}

static void bind_long(Binder *binder, cl_long value) {
  if (binder->layout)
    *binder->layout++ = value;
  else
    bind(binder, sizeof value, &value);
}

static void bind_layout_buffer(Binder *binder, Plan *plan, cl_long *layout) {
  if (!plan->layout_buffer && binder->status == CL_SUCCESS)
    plan->layout_buffer = cl.CreateBuffer(
        plan->queue->context->handle, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
        (size_t)(binder->layout - layout) * sizeof *layout, layout, &binder->status);
  bind(binder, sizeof(cl_mem), &plan->layout_buffer);
}

cl_int plan_bind(Plan *plan, cl_kernel kernel, Command *command, cl_uint *next) {
  cl_long size = shape_size(&plan->shape), layout[MAX_AXES + MAX_STREAMS * (1 + MAX_AXES)];
  Binder binder = {.kernel = kernel, .layout = plan->has_layout_buffer ? layout : NULL};
  bind(&binder, sizeof size, &size);
  for (int axis = 1; axis < plan->shape.ndim; axis++) bind_long(&binder, plan->shape.extent[axis]);
  for (const Stream *stream = plan->streams; stream < plan->streams + plan->stream_count;
       stream++) {
    int64_t offset = stream->offset;
    if (!is_index(stream)) {
      Block *block = stream->node ? stream->node->snapshot.block : stream->storage->block;
      if (stream->node) offset -= (int64_t)stream->node->snapshot.shift;
      command_use(command, block, stream->node ? READ : WRITE);
      bind(&binder, sizeof(cl_mem), &block->mem);
    }
    bind_long(&binder, offset / stream->unit);
    for (int axis = 0; axis < stride_count(plan, stream); axis++)
      bind_long(&binder, stream->stride[axis]);
  }
  for (int i = 0; i < plan->scalar_count; i++)
    bind(&binder, plan->scalars[i].size, &plan->scalars[i].bytes);
  if (plan->has_layout_buffer) bind_layout_buffer(&binder, plan, layout);
  *next = binder.next;
  return binder.status;
}
