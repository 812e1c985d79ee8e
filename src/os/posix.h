/* What the posix_*.c files need and POSIX lacks. linux.c and macos.c each define it. */
#ifndef LUNACL_POSIX_H
#define LUNACL_POSIX_H

#include <sys/types.h>

#include "os/os.h"

/* An address within the main program, as opposed to a library. */
const void *posix_main_program(void);

/* Whether the path stands for a file that is already open, as the one behind /dev/stdout does. */
bool posix_is_descriptor_path(const char *path);

/* Copies a file's extended attributes and access control list. */
bool posix_copy_attributes(const char *path, int descriptor);

/* Opens a file that has no name. */
int posix_open_unnamed(void);

/* Reserves space for a file to grow to that size, if its file system can. */
bool posix_reserve(int descriptor, off_t size);

#endif
