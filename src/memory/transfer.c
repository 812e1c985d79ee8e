#include "memory/transfer.h"

#include "memory/staging.h"

enum { LARGEST_PATTERN = 128 };

static cl_int transfer_nothing(Queue *queue, const Request *request) {
  if (!request || (!request->event && !request->keep_alive.release)) return CL_SUCCESS;
  Request passing = *request;
  passing.blocking = false;
  return command_marker(queue, false, NULL, &passing);
}

cl_int transfer_read(Queue *queue, Block *block, size_t offset, size_t size, void *data,
                     const Request *request) {
  if (size == 0) return transfer_nothing(queue, request);
  Command command;
  command_begin(&command, queue, "read", request);
  command.cost.units = (double)size;
  command_use(&command, block, READ);
  cl_int status = command_ready(&command);
  if (status != CL_SUCCESS) return command_end(&command, status);
  size_t done = staging_move(&command, block->mem, offset, size, data, READ);
  status = cl.EnqueueReadBuffer(queue->handle, block->mem, request->blocking, offset + done,
                                size - done, (char *)data + done, COMMAND_EVENTS(command));
  return command_end(&command, status);
}

cl_int transfer_write(Queue *queue, Block *block, size_t offset, size_t size, const void *data,
                      const Request *request) {
  if (size == 0) return transfer_nothing(queue, request);
  Command command;
  command_begin(&command, queue, "write", request);
  command.cost.units = (double)size;
  command_use(&command, block, WRITE);
  cl_int status = command_ready(&command);
  if (status != CL_SUCCESS) return command_end(&command, status);
  size_t done = staging_move(&command, block->mem, offset, size, (char *)data, WRITE);
  status = cl.EnqueueWriteBuffer(queue->handle, block->mem, request->blocking, offset + done,
                                 size - done, (const char *)data + done, COMMAND_EVENTS(command));
  return command_end(&command, status);
}

cl_int transfer_copy(Queue *queue, Block *to, size_t to_offset, Block *from, size_t from_offset,
                     size_t size, const Request *request) {
  if (size == 0) return transfer_nothing(queue, request);
  Command command;
  command_begin(&command, queue, "copy", request);
  command.cost.units = (double)size;
  command_use(&command, from, READ);
  command_use(&command, to, WRITE);
  cl_int status = command_ready(&command);
  if (status == CL_SUCCESS)
    status = cl.EnqueueCopyBuffer(queue->handle, from->mem, to->mem, from_offset, to_offset, size,
                                  COMMAND_EVENTS(command));
  return command_end(&command, status);
}

bool transfer_can_fill(const Queue *queue, size_t offset, size_t size, size_t pattern_size) {
  /* See QUIRK_FILL_FAULTS_PAST_2_GIB. */
  if (offset + size > INT32_MAX) return false;
  bool is_power_of_two = pattern_size > 0 && (pattern_size & (pattern_size - 1)) == 0;
  return OFFERS(queue->context->version, 120, EnqueueFillBuffer) && is_power_of_two &&
         pattern_size <= LARGEST_PATTERN && offset % pattern_size == 0;
}

cl_int transfer_fill(Queue *queue, Block *block, size_t offset, size_t size, const void *pattern,
                     size_t pattern_size, const Request *request) {
  if (size == 0) return transfer_nothing(queue, request);
  Command command;
  command_begin(&command, queue, "fill", request);
  command.cost.units = (double)size;
  command_use(&command, block, WRITE);
  cl_int status = command_ready(&command);
  if (status == CL_SUCCESS)
    status = cl.EnqueueFillBuffer(queue->handle, block->mem, pattern, pattern_size, offset, size,
                                  COMMAND_EVENTS(command));
  return command_end(&command, status);
}
