#include "graph/evaluate.h"

#include "graph/generated_kernel.h"
#include "graph/signature.h"
#include "memory/collector.h"
#include "memory/transfer.h"
#include "runtime/queue_object.h"

/* Up to this size the driver's own copy and fill are as fast as a kernel, and need no build. */
enum { LARGEST_PLAIN_TRANSFER = 256 * 1024 };

void array_evaluate(lua_State *L, Array *array) {
  if (array->node && array->node->kind != NODE_LEAF) {
    Array *result = array_copy(L, array);
    /* A finalizer may have stored it meanwhile. */
    if (array->node && array->node->kind != NODE_LEAF)
      node_become_leaf(array->node, result->storage->block);
    array_discard(L);
  }
  if (!array->node) return;
  array->storage = storage_of_block(array->node->snapshot.block);
  if (!array->storage) fail(L, "not enough memory");
  node_release(array->node);
  array->node = NULL;
}

void materialize_to_fit(lua_State *L, Array *const *arrays, int count, GraphSize more, int ndim) {
  for (;;) {
    Node *roots[MAX_REQUEST_ARRAYS];
    Runtime *runtime = count > 0 ? arrays[0]->queue->runtime : runtime_of(L);
    for (int i = 0; i < count; i++) roots[i] = arrays[i]->node;
    GraphSize size = graph_size(runtime, roots, count);
    size.operations += more.operations;
    size.scalars += more.scalars;
    if (graph_fits(size, ndim)) return;
    Array *largest = NULL;
    int most = 0;
    for (int i = 0; i < count; i++) {
      int weight = graph_size(runtime, &roots[i], 1).operations;
      if (weight <= most) continue;
      most = weight;
      largest = arrays[i];
    }
    if (!largest) return;
    array_evaluate(L, largest);
  }
}

/* The topmost operation that an earlier launch computed too, or a costly one that would be
   computed again for each copy of a broadcast. Nothing below a consumed node counts as shared:
   its parts were consumed only along with it. */
static Node *find_worth_evaluating(Node *node, int64_t size, uint64_t visit, bool under_consumed) {
  if (node->kind != NODE_OPERATION || node->visit == visit) return NULL;
  node->visit = visit;
  if (node->consumed && !under_consumed) return node;
  if ((node->operation->flags & COSTLY) && shape_size(&node->layout.shape) < size) return node;
  for (int i = 0; i < node->operation->arity; i++) {
    Node *found = find_worth_evaluating(node->operands[i], size, visit, under_consumed);
    if (found) return found;
  }
  return NULL;
}

/* `is_own_evaluation` says that the launch at hand is the one that stores this very array. */
static void evaluate_shared_nodes(lua_State *L, const Array *array, int64_t size,
                                  bool is_own_evaluation) {
  Array *part = NULL;
  while (array->node) {
    Node *node = find_worth_evaluating(array->node, size, ++array->queue->runtime->graph_visit,
                                       is_own_evaluation && array->node->consumed);
    if (!node) break;
    if (!part) {
      /* Allocating can change the graph, so look again afterwards. */
      part = object_new(L, &array_kind);
      continue;
    }
    *part = (Array){
        .queue = queue_retain(array->queue), .layout = node->layout, .node = node_retain(node)};
    array_evaluate(L, part);
    array_drop(part);
  }
  if (part) array_discard(L);
}

void materialize_shared_nodes(lua_State *L, const PlanRequest *request) {
  Array *inputs[MAX_REQUEST_ARRAYS];
  int count = 0, numbers = 0;
  for (int i = 0; i < request->count; i++)
    if (request->roles[i] != ROLE_INPUT) array_evaluate(L, request->arrays[i]);
  for (int i = 0; i < request->count; i++) {
    numbers += !request->arrays[i];
    if (request->roles[i] != ROLE_INPUT || !request->arrays[i]) continue;
    inputs[count++] = request->arrays[i];
    evaluate_shared_nodes(L, request->arrays[i], shape_size(&request->shape), false);
  }
  if (count > 0 && count + numbers > 1)
    materialize_to_fit(L, inputs, count, (GraphSize){.scalars = numbers}, request->shape.ndim);
}

/* Has the Lua modules build the kernel for a dropped plan's signature, and caches it. The device's
   cache is on the stack, and above it the kernel whose work-group was refused, or nil. */
static void build_kernel(lua_State *L, Queue *queue, const Plan *dropped) {
  int cache = lua_gettop(L) - 1;
  lua_pushlstring(L, dropped->signature, dropped->signature_length);
  queue_push(L, queue);
  lua_pushvalue(L, -2);
  lua_pushvalue(L, cache + 1);
  hook_call(L, HOOK_ASSIGNMENT_KERNEL, 3);
  signature_set_entry(L, cache);
}

/* Gives false if a kernel had to be built first. The plan holds counted references, so it is
   dropped before any call that may raise. */
static bool try_assignment(lua_State *L, const PlanRequest *request) {
  Plan plan;
  KernelLaunch assignment = {0};
  int top = lua_gettop(L);
  context_push_device_cache(L, request->queue->context, request->queue->device);
  cl_int planned = plan_build(&plan, request), status = CL_SUCCESS;
  if (planned == CL_SUCCESS && signature_push_entry(L, &plan) != LUA_TNIL) {
    assignment.kernel = generated_kernel_check(L, -1);
    size_t tile = assignment.kernel->tile;
    assignment.groups = ((size_t)shape_size(&request->shape) + tile - 1) / tile;
    status = generated_kernel_launch(L, &assignment, &plan);
  }
  plan_drop(&plan);
  check_status(L, planned, "plan the expression");
  bool has_run = assignment.kernel && generated_kernel_has_run(L, assignment.kernel, status);
  if (!has_run) build_kernel(L, request->queue, &plan);
  lua_settop(L, top);
  return has_run;
}

static cl_int transfer_plainly(Array *destination, const Array *source) {
  const Layout *layout = &destination->layout;
  Queue *queue = destination->queue;
  Node *node = array_node(source);
  if (!node) return CL_OUT_OF_HOST_MEMORY;
  Block *former = destination->storage->block;
  former->refs++;
  size_t offset = (size_t)layout->offset, size = layout_bytes(layout);
  cl_int status = storage_detach(destination->storage, queue, layout_span(layout), true);
  Block *block = destination->storage->block;
  if (status == CL_SUCCESS && node->kind == NODE_SCALAR)
    status = transfer_fill(queue, block, offset, size, &node->scalar, layout->dtype->size, NULL);
  else if (status == CL_SUCCESS)
    status = transfer_copy(queue, block, offset, node->snapshot.block,
                           (size_t)node->layout.offset - node->snapshot.shift, size, NULL);
  if (status != CL_SUCCESS) destination->storage->block = former;
  block_release(status == CL_SUCCESS ? former : block);
  node_release(node);
  return status;
}

static bool is_plain_transfer(const Array *destination, const Array *source) {
  const Layout *to = &destination->layout, *from = &source->layout;
  if (from->dtype != to->dtype || layout_bytes(to) > LARGEST_PLAIN_TRANSFER ||
      !layout_is_contiguous(to))
    return false;
  if (source->node && source->node->kind == NODE_SCALAR)
    return transfer_can_fill(destination->queue, (size_t)to->offset, layout_bytes(to),
                             to->dtype->size);
  return (!source->node || source->node->kind == NODE_LEAF) && layout_is_contiguous(from) &&
         layout_bytes(from) == layout_bytes(to);
}

static void assign(lua_State *L, Array *destination, Array *source, bool is_own_evaluation) {
  const Layout *layout = &destination->layout;
  if (shape_size(&layout->shape) == 0) return;
  evaluate_shared_nodes(L, source, shape_size(&layout->shape), is_own_evaluation);
  if (is_plain_transfer(destination, source)) {
    storage_make_room_to_detach(L, destination->storage, destination->queue);
    cl_int status;
    WITH_RECOVERY(L, status, transfer_plainly(destination, source));
    check_status(L, status, "write to the array");
    return;
  }
  PlanRequest request = {.queue = destination->queue,
                         .shape = layout->shape,
                         .count = 2,
                         .arrays = {destination, source},
                         .roles = {ROLE_OUTPUT, ROLE_INPUT}};
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  while (!try_assignment(L, &request)) {
  }
}

void array_assign(lua_State *L, Array *destination, Array *source) {
  const Layout *to = &destination->layout, *from = &source->layout;
  array_check_writable(L, destination);
  array_check_context(L, source, destination->queue);
  if (!shape_fits(&from->shape, &to->shape))
    fail(L, "cannot assign shape %s to shape %s", shape_describe(L, &from->shape),
         shape_describe(L, &to->shape));
  if (from->dtype != to->dtype && !(dtype_is_scalar(from->dtype) && dtype_is_scalar(to->dtype)))
    fail(L, "cannot convert %s to %s", from->dtype->name, to->dtype->name);
  assign(L, destination, source, false);
}

Array *array_copy(lua_State *L, Array *source) {
  Array *copy = array_create(L, source->queue, source->layout.dtype, &source->layout.shape);
  assign(L, copy, source, true);
  return copy;
}
