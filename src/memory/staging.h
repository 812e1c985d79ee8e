/* Large transfers between a GPU and pageable memory, through two pinned pieces in turn: the host
   copies one while the device moves the other. One core copies slower than the bus moves, so a few
   threads each take a share; they end with the transfer. */
#ifndef LUNACL_STAGING_H
#define LUNACL_STAGING_H

#include "runtime/command.h"

/* Moves the first part of a ready command's bytes, waits for that, and gives their number; 0 where
   staging would not help or must not wait. The command itself then moves the rest. */
size_t staging_move(const Command *command, cl_mem mem, size_t offset, size_t size, char *data,
                    Access access);

#endif
