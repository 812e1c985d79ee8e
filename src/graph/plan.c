#include "graph/plan.h"

#include <string.h>

/* A pack is the elements of one vector access. A kernel that touches no array has a fixed one. */
enum { PACK_BYTES = 16, PACK_WITHOUT_MEMORY = 4 };

/* A 32-bit index needs some headroom, since kernels count past the end of their last tile. */
#define MOST_NARROW_INDEX (INT32_MAX - (1 << 24))

typedef struct {
  char *next, *end;
} Text;

typedef struct {
  Plan *plan;
  const PlanRequest *request;
  uint64_t visit;
  int step_count, load_steps[MAX_PLAN_ARRAYS];
  Text steps;
} Builder;

/* Signatures are written by hand, since snprintf would cost more than the rest of a launch. */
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

static bool is_whole(const PlanArray *array) {
  return array->role == ROLE_WHOLE_INPUT || array->role == ROLE_WHOLE_OUTPUT;
}

static bool is_index(const PlanArray *array) {
  return array->node && array->node->kind == NODE_INDEX;
}

static int axis_at(const PlanRequest *request, int place) {
  return request->order ? request->order[place] : place;
}

/* Broadcasts the layout to the request's shape, in the request's order of axes. */
static PlanArray *add_array(Builder *builder, Role role, const Layout *layout) {
  const PlanRequest *request = builder->request;
  builder->load_steps[builder->plan->array_count] = 0;
  PlanArray *array = &builder->plan->arrays[builder->plan->array_count++];
  *array = (PlanArray){.role = role,
                       .dtype = layout->dtype,
                       .span = layout_span(layout),
                       .unit = (int64_t)layout->dtype->size,
                       .offset = layout->offset};
  if (is_whole(array)) return array;
  Layout view = layout_broadcast(layout, &request->shape);
  for (int place = 0; place < view.shape.ndim; place++) {
    int axis = axis_at(request, place);
    if (view.shape.extent[axis] > 1) array->stride[place] = view.stride[axis];
  }
  return array;
}

static int begin_step(Builder *builder, const char *name, const DType *dtype) {
  if (builder->step_count > 0) put(&builder->steps, ",");
  put_word(&builder->steps, name);
  put_word(&builder->steps, dtype->name);
  return ++builder->step_count;
}

static int load_step(Builder *builder, int array) {
  if (!builder->load_steps[array]) {
    builder->load_steps[array] = begin_step(builder, "load", builder->plan->arrays[array].dtype);
    put_number(&builder->steps, array + 1);
  }
  return builder->load_steps[array];
}

static int leaf_step(Builder *builder, Node *node) {
  Plan *plan = builder->plan;
  for (int i = 0; i < plan->array_count; i++)
    if (plan->arrays[i].role == ROLE_INPUT && nodes_read_alike(plan->arrays[i].node, node))
      return load_step(builder, i);
  add_array(builder, ROLE_INPUT, &node->layout)->node = node_retain(node);
  return load_step(builder, plan->array_count - 1);
}

static int scalar_step(Builder *builder, Scalar scalar) {
  builder->plan->scalars[builder->plan->scalar_count++] = scalar;
  return begin_step(builder, "scalar", scalar.dtype);
}

static int node_step(Builder *builder, Node *node) {
  if (node->visit == builder->visit) return node->slot;
  if (node->kind == NODE_SCALAR) {
    node->slot = scalar_step(builder, (Scalar){node->layout.dtype, node->scalar});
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
    node->slot = leaf_step(builder, node);
  }
  node->visit = builder->visit;
  return node->slot;
}

/* Gives the step that yields an input, or 0 when out of memory. */
static int input_step(Builder *builder, int place) {
  const PlanRequest *request = builder->request;
  const Array *input = request->arrays[place];
  if (!input) return scalar_step(builder, request->numbers[place]);
  for (int i = 0, position = 0; request->in_place && input->storage && i < request->count; i++) {
    const Array *other = request->arrays[i];
    if (request->roles[i] == ROLE_OUTPUT && other->storage == input->storage &&
        layout_equal(&other->layout, &input->layout)) {
      builder->plan->arrays[position].overwrites = false;
      return load_step(builder, position);
    }
    position += request->roles[i] != ROLE_INPUT;
  }
  Node *node = array_node(input);
  int step = node ? node_step(builder, node) : 0;
  node_release(node);
  return step;
}

static bool add_output_or_whole(Builder *builder, Role role, const Array *given) {
  PlanArray *array = add_array(builder, role, &given->layout);
  if (role == ROLE_WHOLE_INPUT) return (array->node = array_node(given)) != NULL;
  array->storage = storage_retain(given->storage);
  array->overwrites =
      role == ROLE_OUTPUT && array->span.end - array->span.begin == layout_bytes(&given->layout);
  return true;
}

static bool axes_merge(const Plan *plan, int outer, int inner, int64_t inner_extent) {
  for (int i = 0; i < plan->array_count; i++)
    if (plan->arrays[i].stride[outer] != plan->arrays[i].stride[inner] * inner_extent) return false;
  return true;
}

static void merge_axes(Plan *plan, const PlanRequest *request) {
  Shape *shape = &plan->shape;
  shape->ndim = 0;
  for (int place = 0; place < request->shape.ndim; place++) {
    int64_t extent = request->shape.extent[axis_at(request, place)];
    if (extent == 1) continue;
    if (shape->ndim > 0 && axes_merge(plan, shape->ndim - 1, place, extent))
      shape->extent[shape->ndim - 1] *= extent;
    else
      shape->extent[shape->ndim++] = extent;
    for (int i = 0; i < plan->array_count; i++)
      plan->arrays[i].stride[shape->ndim - 1] = plan->arrays[i].stride[place];
  }
  if (shape->ndim > 0) return;
  /* A single element can use the kernel of a contiguous array. */
  *shape = (Shape){1, {1}};
  for (int i = 0; i < plan->array_count; i++) plan->arrays[i].stride[0] = plan->arrays[i].unit;
}

static int choose_pack(const Plan *plan, int64_t row_length) {
  size_t widest = 0;
  for (const PlanArray *array = plan->arrays; array < plan->arrays + plan->array_count; array++)
    if (!is_whole(array) && !is_index(array) && array->dtype->size > widest)
      widest = array->dtype->size;
  int64_t inner = plan->shape.ndim > 1 ? plan->shape.extent[plan->shape.ndim - 1] : 0;
  if (row_length == shape_size(&plan->shape)) row_length = 0;
  int pack = widest ? PACK_BYTES : PACK_WITHOUT_MEMORY;
  while (pack > 1 && ((size_t)pack * widest > PACK_BYTES || inner % pack || row_length % pack))
    pack /= 2;
  return pack;
}

static bool all_divisible(const PlanArray *array, int axes, int64_t divisor) {
  for (int axis = 0; axis < axes; axis++)
    if (array->stride[axis] % divisor != 0) return false;
  return array->offset % divisor == 0;
}

static StrideKind stride_kind_of(const PlanArray *array, int ndim, int pack) {
  int64_t inner = array->stride[ndim - 1];
  if (is_whole(array)) return STRIDE_NONE;
  if (!all_divisible(array, ndim, array->unit)) return STRIDE_BYTES;
  if (inner != array->unit) return inner == 0 ? STRIDE_ZERO : STRIDE_ELEMENTS;
  bool has_packs = pack > 1 && dtype_is_scalar(array->dtype) && !is_index(array);
  bool is_aligned = has_packs && all_divisible(array, ndim - 1, array->unit * pack);
  return is_aligned ? STRIDE_ALIGNED : STRIDE_UNIT;
}

/* Sets the array's kind of stride, and converts its strides from bytes to units. */
static void classify(PlanArray *array, int ndim, int pack) {
  array->stride_kind = stride_kind_of(array, ndim, pack);
  if (array->stride_kind == STRIDE_NONE || array->stride_kind == STRIDE_BYTES) array->unit = 1;
  for (int axis = 0; axis < ndim; axis++) array->stride[axis] /= array->unit;
}

static void put_header_and_arrays(Text *text, Plan *plan, int pack) {
  static const char *const roles[] = {"input", "output", "whole_input", "whole_output"};
  static const char *const stride_kinds[] = {"aligned",  "unit",  "zero",
                                             "elements", "bytes", "none"};
  bool is_wide = shape_size(&plan->shape) > MOST_NARROW_INDEX;
  for (int i = 0; i < plan->array_count; i++) {
    PlanArray *array = &plan->arrays[i];
    classify(array, plan->shape.ndim, pack);
    is_wide |= !is_whole(array) && (int64_t)array->span.end / array->unit > MOST_NARROW_INDEX;
  }
  put_number(text, plan->shape.ndim);
  put_number(text, pack);
  put(text, is_wide ? "long|" : "int|");
  for (int i = 0; i < plan->array_count; i++) {
    const PlanArray *array = &plan->arrays[i];
    if (i > 0) put(text, ",");
    put_word(text, is_index(array) ? "index" : roles[array->role]);
    put_word(text, array->dtype->name);
    put(text, stride_kinds[array->stride_kind]);
  }
}

cl_int plan_build(Plan *plan, const PlanRequest *request) {
  char steps[SIGNATURE_CAPACITY + 1];
  Builder builder = {.plan = plan,
                     .request = request,
                     .visit = ++request->queue->runtime->graph_visit,
                     .steps = {steps, steps + SIGNATURE_CAPACITY}};
  plan->queue = queue_retain(request->queue);
  plan->array_count = plan->scalar_count = 0;
  plan->layout_buffer = NULL;
  int inputs[MAX_REQUEST_ARRAYS], input_count = 0;
  for (int i = 0; i < request->count; i++)
    if (request->roles[i] != ROLE_INPUT &&
        !add_output_or_whole(&builder, request->roles[i], request->arrays[i]))
      return CL_OUT_OF_HOST_MEMORY;
  for (int i = 0; i < request->count; i++) {
    if (request->roles[i] != ROLE_INPUT) continue;
    inputs[input_count] = input_step(&builder, i);
    if (!inputs[input_count++]) return CL_OUT_OF_HOST_MEMORY;
  }
  *builder.steps.next = '\0';
  merge_axes(plan, request);

  Text text = {plan->signature, plan->signature + SIGNATURE_CAPACITY};
  put_header_and_arrays(&text, plan, choose_pack(plan, request->row_length));
  put(&text, "|");
  put(&text, steps);
  put(&text, "|");
  for (int i = 0; i < input_count; i++) put_number(&text, inputs[i]);
  plan->signature_length = (size_t)(text.next - plan->signature);
  return text.next < text.end ? CL_SUCCESS : CL_INVALID_KERNEL_ARGS;
}

void plan_drop(Plan *plan) {
  for (int i = 0; i < plan->array_count; i++) {
    node_release(plan->arrays[i].node);
    storage_release(plan->arrays[i].storage);
    block_release(plan->arrays[i].former_block);
  }
  if (plan->layout_buffer) cl.ReleaseMemObject(plan->layout_buffer);
  queue_release(plan->queue);
}

cl_int plan_detach_outputs(Plan *plan) {
  for (PlanArray *array = plan->arrays; array < plan->arrays + plan->array_count; array++) {
    if (!array->storage || !array->storage->block->snapshots) continue;
    if (!array->former_block) {
      array->former_block = array->storage->block;
      array->former_block->refs++;
    }
    cl_int status = storage_detach(array->storage, plan->queue, array->span, array->overwrites);
    if (status != CL_SUCCESS) return status;
  }
  return CL_SUCCESS;
}

void plan_restore_outputs(Plan *plan) {
  for (PlanArray *array = plan->arrays; array < plan->arrays + plan->array_count; array++) {
    if (!array->former_block) continue;
    block_release(array->storage->block);
    array->storage->block = array->former_block;
    array->former_block = NULL;
  }
}
