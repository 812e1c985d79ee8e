/* Writing to a path so that only the contents of what it leads to change.

   A regular file's new contents are gathered in a temporary file, so that a failure leaves the old
   ones whole. Anything else, such as a pipe or a device, is written directly. */
#ifndef LUNACL_OUTPUT_H
#define LUNACL_OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef enum {
  OUTPUT_DIRECT, /* There is no temporary file. */
  OUTPUT_RENAME, /* The temporary file takes the target's place, in one step. */
  OUTPUT_COPY    /* It is copied into the target, since a new file would not be the same. */
} OutputMethod;

typedef struct {
  OutputMethod method;
  char target[PATH_MAX], temporary[PATH_MAX + 64];
} Output;

/* These take a zeroed Output, and give NULL with errno set if they fail. A private file is always
   a new one, which only its owner can read. */
FILE *output_open(Output *output, const char *path);
FILE *output_open_private(Output *output, const char *path);

/* Closes the stream and puts its contents in place. A failure sets errno. */
bool output_commit(Output *output, FILE *stream);

/* Removes the temporary file, if there still is one. */
void output_discard(Output *output);

#endif
