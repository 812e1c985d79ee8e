#include "linalg/matmul.h"

#include "base/notice.h"
#include "graph/evaluate.h"
#include "graph/launch.h"
#include "linalg/blas.h"
#include "linalg/clblast.h"

/* What the calls for one product share. */
typedef struct {
  Gemm gemm;
  void *blas; /* If there is this function, it is used in place of CLBlast. */
  const DType *dtype;
  Queue *queue;
  Block *a, *b, *c;
  Product product;
  const char *notice; /* CLBlast builds its kernels inside its calls. */
  size_t enqueued_calls;
  cl_int failure;
} Job;

/* The array has three axes, and one of the last two is dense. */
static Matrices matrices_of(lua_State *L, const Array *array) {
  const Layout *layout = &array->layout;
  luaL_argcheck(L, layout->shape.ndim == 3, 1, "not a batch of matrices");
  const int64_t size = (int64_t)layout->dtype->size, *stride = layout->stride;
  const int64_t *extent = layout->shape.extent;
  int dense = stride[2] == size || extent[2] == 1 ? 2 : 1, other = 3 - dense;
  return (Matrices){array->storage->block->mem, dense == 1, (size_t)(layout->offset / size),
                    (size_t)(extent[other] == 1 ? extent[dense] : stride[other] / size),
                    (size_t)(stride[0] / size)};
}

static void begin(Command *command, const Job *job, const Product *product) {
  command_begin(command, job->queue, "matmul", NULL);
  command->cost = (Cost){.speed = &job->queue->context->matmul_speed,
                         .units = (double)(product->count * product->rows * product->columns) *
                                  (double)product->inner};
  command_use(command, job->a, READ);
  command_use(command, job->b, READ);
  command_use(command, job->c, WRITE);
}

static cl_int enqueue_on_host(void *data) {
  const Job *job = data;
  Command command;
  begin(&command, job, &job->product);
  cl_int status = command_ready_for_library(&command);
  if (status == CL_SUCCESS)
    status = blas_multiply(job->blas, job->dtype, &job->product, job->queue->handle);
  return command_end_for_library(&command, status);
}

static cl_int enqueue(Job *job, const Product *product, Block *temp) {
  Command command;
  begin(&command, job, product);
  if (temp) command_use(&command, temp, WRITE);
  cl_int status = command_ready_for_library(&command);
  notice_begin(job->notice);
  if (status == CL_SUCCESS)
    status = clblast_multiply(&job->gemm, product, temp ? temp->mem : NULL, job->queue->handle,
                              command.wants_event ? &command.event : NULL);
  notice_end(job->notice);
  job->enqueued_calls += status == CL_SUCCESS;
  return command_end_for_library(&command, status);
}

static bool awaits_external_event(const Job *job, const Storage *temp) {
  return event_set_is_pending(job->queue->external_events) ||
         history_awaits_external_event(&job->a->history) ||
         history_awaits_external_event(&job->b->history) ||
         history_awaits_external_event(&job->c->history) ||
         (temp && history_awaits_external_event(&temp->block->history));
}

/* How far apart a matrix's rows, and its columns, are. */
static size_t row_step(const Matrices *m) {
  return m->is_transposed ? 1 : m->leading;
}

static size_t column_step(const Matrices *m) {
  return m->is_transposed ? m->leading : 1;
}

static cl_int multiply(Job *job, const Product *product);

static cl_int multiply_each(Job *job, const Product *batch) {
  cl_int status = CL_SUCCESS;
  Product one = *batch;
  one.count = 1;
  for (size_t i = 0; i < batch->count && status == CL_SUCCESS; i++) {
    status = multiply(job, &one);
    one.a.offset += one.a.stride;
    one.b.offset += one.b.stride;
    one.c.offset += one.c.stride;
  }
  return status;
}

static cl_int multiply_in_halves(Job *job, const Product *whole) {
  Product first = *whole, second = *whole;
  if (whole->rows >= whole->columns) {
    first.rows /= 2;
    second.rows -= first.rows;
    second.a.offset += first.rows * row_step(&whole->a);
    second.c.offset += first.rows * row_step(&whole->c);
  } else {
    first.columns /= 2;
    second.columns -= first.columns;
    second.b.offset += first.columns * column_step(&whole->b);
    second.c.offset += first.columns * column_step(&whole->c);
  }
  cl_int status = multiply(job, &first);
  return status == CL_SUCCESS ? multiply(job, &second) : status;
}

static cl_int multiply(Job *job, const Product *product) {
  bool is_indirect = false;
  cl_int status = clblast_is_indirect(&job->gemm, product, job->queue->handle, &is_indirect);
  if (status != CL_SUCCESS) return status;
  if (!is_indirect) return enqueue(job, product, NULL);
  /* On this path CLBlast's batches ignore offsets and strides, and some devices pad them wrongly.
   */
  if (product->count > 1) return multiply_each(job, product);

  /* Memory from the pool is counted and reused, unlike CLBlast's own. */
  size_t size = 0;
  Storage *temp = NULL;
  status = clblast_temp_size(&job->gemm, product, job->queue->handle, &size);
  if (status == CL_SUCCESS && size > 0) status = storage_try_create(job->queue, size, &temp);
  /* This path gives us only its last kernel's event, so it must never be cancelled; see cancel.h.
     Smaller pieces take the direct path, and need less memory. */
  bool must_split = status == CL_INVALID_BUFFER_SIZE ||
                    (status == CL_SUCCESS && awaits_external_event(job, temp));
  bool splits = must_split && product->rows * product->columns > 1;
  if (status == CL_SUCCESS && !splits) status = enqueue(job, product, temp ? temp->block : NULL);
  storage_release(temp);
  return splits ? multiply_in_halves(job, product) : status;
}

static cl_int enqueue_all(void *data) {
  Job *job = data;
  /* A second try would add again whatever the first had enqueued, so it only repeats the failure.
   */
  if (job->enqueued_calls == 0) job->failure = multiply(job, &job->product);
  return job->failure;
}

/* Starts a job with the factors at indices 1 and 2, and the library that is named at index 3. Gives
   whether that can be used. */
static bool start_job(lua_State *L, Job *job) {
  static const char *const names[] = {"blas", "clblast", NULL};
  Array *a = array_check(L, 1), *b = array_check(L, 2);
  array_check_context(L, b, a->queue);
  array_evaluate(L, a);
  array_evaluate(L, b);
  *job = (Job){.queue = a->queue, .dtype = a->layout.dtype};
  job->a = job->c = a->storage->block;
  job->b = b->storage->block;
  if (luaL_checkoption(L, 3, NULL, names) == 1) return clblast_open(job->dtype, &job->gemm);
  if (blas_suits(job->queue) && !awaits_external_event(job, NULL))
    job->blas = blas_find(job->dtype);
  return job->blas != NULL;
}

/* (a, b, "blas" or "clblast"), for floats or complex numbers. */
static int l_can_multiply(lua_State *L) {
  Job job;
  lua_pushboolean(L, start_job(L, &job));
  return 1;
}

/* (a, b, library, c) multiplies batches into c, which nothing else has read yet. BLAS overwrites
   it, and CLBlast adds to it. */
static int l_multiply(lua_State *L) {
  Array *a = array_check(L, 1), *b = array_check(L, 2), *c = array_check(L, 4);
  const int64_t *extent = c->layout.shape.extent;
  array_evaluate(L, c);
  Job job;
  luaL_argcheck(L, start_job(L, &job), 3, "cannot be used");
  /* CLBlast's cache of programs would keep the context alive for ever. */
  if (!job.blas) c->queue->context->on_release = job.gemm.clear_cache;
  job.notice = job.blas ? NULL : notice_of_build(L);
  job.c = c->storage->block;
  job.product = (Product){
      (size_t)extent[0], (size_t)extent[1], (size_t)extent[2], (size_t)a->layout.shape.extent[2],
      matrices_of(L, a), matrices_of(L, b), matrices_of(L, c)};
  cl_int status = launch(L, c->queue, job.blas ? enqueue_on_host : enqueue_all, &job);
  if (clblast_status_name(status))
    fail(L, "cannot multiply the matrices with CLBlast (CLBlast%s)", clblast_status_name(status));
  check_status(L, status,
               job.blas ? "multiply the matrices" : "multiply the matrices with CLBlast");
  return 0;
}

void matmul_open(lua_State *L) {
  lua_pushcfunction(L, l_multiply);
  lua_setfield(L, -2, "multiply");
  lua_pushcfunction(L, l_can_multiply);
  lua_setfield(L, -2, "can_multiply");
}
