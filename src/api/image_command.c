#include "api/image_command.h"

#include "api/buffer_command.h"
#include "api/image.h"
#include "memory/mapping.h"

enum { COLOUR_SIZE = 16 };

typedef struct {
  Request request;
  Queue *queue;
  Image *image;
  Block *block;
  size_t origin[3], region[3];
} Job;

static void job_begin(lua_State *L, Job *job) {
  job->queue = request_begin(L, &job->request);
  job->image = image_check(L, 3);
  job->block = buffer_block(&job->image->memory);
  array_check_context(L, &job->image->memory.bytes, job->queue);
  triple_check(L, 4, job->origin);
  triple_check(L, 5, job->region);
}

/* (..., buffer, is_write) copies tight rows between the image and a whole buffer. */
static int l_exchange_image(lua_State *L) {
  Job job = {0};
  job_begin(L, &job);
  Buffer *buffer = buffer_check(L, 6);
  bool is_write = lua_toboolean(L, 7);
  REQUIRE(L, job.queue->context->version, 100, EnqueueCopyBufferToImage);
  REQUIRE(L, job.queue->context->version, 100, EnqueueCopyImageToBuffer);
  Command command;
  command_begin(&command, job.queue, is_write ? "write image" : "read image", &job.request);
  command.cost.units = region_size(job.region) * COLOUR_SIZE;
  command_use(&command, job.block, is_write ? WRITE : READ);
  command_use(&command, buffer_block(buffer), is_write ? READ : WRITE);
  cl_mem bytes = buffer_block(buffer)->mem;
  cl_int status = command_ready(&command);
  if (status == CL_SUCCESS && is_write)
    status = cl.EnqueueCopyBufferToImage(job.queue->handle, bytes, job.block->mem, 0, job.origin,
                                         job.region, COMMAND_EVENTS(command));
  else if (status == CL_SUCCESS)
    status = cl.EnqueueCopyImageToBuffer(job.queue->handle, job.block->mem, bytes, job.origin,
                                         job.region, 0, COMMAND_EVENTS(command));
  check_status(L, command_end(&command, status), is_write ? "write the image" : "read the image");
  return 1;
}

/* (..., four 32-bit channels as a string) */
static int l_fill_image(lua_State *L) {
  Job job = {0};
  job_begin(L, &job);
  size_t size = 0;
  const char *colour = luaL_checklstring(L, 6, &size);
  luaL_argcheck(L, size == COLOUR_SIZE, 6, "not a colour");
  REQUIRE(L, job.queue->context->version, 120, EnqueueFillImage);
  Command command;
  command_begin(&command, job.queue, "fill image", &job.request);
  command.cost.units = region_size(job.region) * COLOUR_SIZE;
  command_use(&command, job.block, WRITE);
  cl_int status = command_ready(&command);
  if (status == CL_SUCCESS)
    status = cl.EnqueueFillImage(job.queue->handle, job.block->mem, colour, job.origin, job.region,
                                 COMMAND_EVENTS(command));
  check_status(L, command_end(&command, status), "fill the image");
  return 1;
}

/* (..., dtype, is_written, bytes in a pixel) gives host memory, and its row and slice pitches. */
static int l_map_image(lua_State *L) {
  Job job = {.request.blocking = true};
  job_begin(L, &job);
  Access access = lua_toboolean(L, 7) ? WRITE : READ;
  size_t pixel = check_size(L, 8, "a pixel's size"), row = 0, slice = 0;
  REQUIRE(L, job.queue->context->version, 100, EnqueueMapImage);
  Host *host =
      mapping_new(L, job.queue, job.image->memory.bytes.storage, dtype_check(L, 6), access);
  Command command;
  command_begin(&command, job.queue, "map image", &job.request);
  command_use(&command, job.block, access);
  cl_int status = command_ready(&command);
  void *data = NULL;
  if (status == CL_SUCCESS)
    data =
        cl.EnqueueMapImage(job.queue->handle, job.block->mem, CL_TRUE, mapping_flags(access),
                           job.origin, job.region, &row, &slice, COMMAND_EVENTS(command), &status);
  check_status(L, command_end(&command, status), "map the image");
  mapping_set_data(host, data,
                   (job.region[2] - 1) * slice + (job.region[1] - 1) * row + job.region[0] * pixel);
  lua_pushinteger(L, (lua_Integer)row);
  lua_pushinteger(L, (lua_Integer)slice);
  return 3;
}

void image_command_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"exchange_image", l_exchange_image},
                                       {"fill_image", l_fill_image},
                                       {"map_image", l_map_image},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
