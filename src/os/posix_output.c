/* Saving to a path. */
#include "os/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static void close_keeping_errno(int descriptor) {
  int reason = errno;
  close(descriptor);
  errno = reason;
}

static FILE *stream_of(int descriptor) {
  if (descriptor < 0) return NULL;
  FILE *stream = fdopen(descriptor, "wb");
  if (!stream) close_keeping_errno(descriptor);
  return stream;
}

/* Replaces the target's path from the byte `start` on. */
static bool set_target(OsOutput *output, int start, const char *text) {
  int room = OS_PATH_CAPACITY - start;
  if (snprintf(output->target + start, room, "%s", text) < room) return true;
  errno = ENAMETOOLONG;
  return false;
}

/* Unlike realpath, this also follows a link whose target does not exist yet. */
static bool follow_links(OsOutput *output) {
  for (int count = 0; count <= MOST_LINKS; count++) {
    char next[OS_PATH_CAPACITY];
    ssize_t length = readlink(output->target, next, sizeof next - 1);
    if (length < 0 || posix_is_descriptor_path(output->target)) return true;
    next[length] = '\0';
    if (!set_target(output, next[0] == '/' ? 0 : os_folder_length(output->target), next))
      return false;
  }
  errno = ELOOP;
  return false;
}

/* Sharing this process's own descriptor keeps the order of what is written before and after.
   Another process's file can only be appended to. */
static FILE *open_descriptor(const char *link, const struct stat *file) {
  int number = (int)strtol(link + os_folder_length(link), NULL, 10);
  struct stat own;
  if (fstat(number, &own) != 0 || own.st_dev != file->st_dev || own.st_ino != file->st_ino ||
      (fcntl(number, F_GETFL) & O_ACCMODE) == O_RDONLY)
    return fopen(link, "abe");
  return stream_of(fcntl(number, F_DUPFD_CLOEXEC, 0));
}

static int create_temporary(OsOutput *output, mode_t mode) {
  for (int attempt = 0;; attempt++) {
    snprintf(output->temporary, sizeof output->temporary, "%.*s.lunacl-%ld-%d",
             os_folder_length(output->target), output->target, (long)getpid(), attempt);
    int descriptor = open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0) return descriptor;
    if (errno != EEXIST) break;
  }
  output->temporary[0] = '\0';
  return -1;
}

static FILE *open_regular(OsOutput *output, const struct stat *old) {
  if (access(output->target, W_OK) != 0) return NULL;
  int descriptor = create_temporary(output, 0600);
  bool can_replace = descriptor >= 0 && old->st_nlink == 1 &&
                     fchown(descriptor, old->st_uid, old->st_gid) == 0 &&
                     posix_copy_attributes(output->target, descriptor) &&
                     fchmod(descriptor, old->st_mode & ALLPERMS) == 0;
  output->method = can_replace ? OUTPUT_RENAME : OUTPUT_COPY;
  /* If the folder takes no new file, the contents wait elsewhere. */
  return stream_of(descriptor >= 0 ? descriptor : posix_open_unnamed());
}

FILE *os_output_open(OsOutput *output, const char *path) {
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (!exists && errno != ENOENT) return NULL;
  if (!set_target(output, 0, path) || !follow_links(output)) return NULL;
  if (!exists) {
    output->method = OUTPUT_RENAME;
    return stream_of(create_temporary(output, 0666));
  }
  bool is_open = posix_is_descriptor_path(output->target);
  if (S_ISREG(old.st_mode) && !is_open) return open_regular(output, &old);
  (void)fflush(stdout); /* The path may lead there, and what was printed comes first. */
  /* A pipe or terminal is opened again, since the open descriptor may be a non-blocking one. */
  if (is_open && (S_ISREG(old.st_mode) || S_ISSOCK(old.st_mode)))
    return open_descriptor(output->target, &old);
  return fopen(path, "wbe");
}

FILE *os_output_open_private(OsOutput *output, const char *path) {
  output->method = OUTPUT_RENAME;
  return set_target(output, 0, path) ? stream_of(create_temporary(output, 0600)) : NULL;
}

/* The space is reserved first, so that a full disk is found before any old byte is lost. */
static bool overwrite(int target, int source) {
  struct stat contents;
  if (fstat(source, &contents) != 0 || !posix_reserve(target, contents.st_size)) return false;
  char piece[1 << 14];
  for (off_t done = 0; done < contents.st_size;) {
    ssize_t count = pread(source, piece, sizeof piece, done);
    if (count <= 0 || (count = write(target, piece, count)) <= 0) return false;
    done += count;
  }
  return ftruncate(target, contents.st_size) == 0;
}

static bool put_in_place(OsOutput *output, int source) {
  if (output->method == OUTPUT_RENAME) {
    if (rename(output->temporary, output->target) == 0) {
      output->temporary[0] = '\0';
      return true;
    }
    /* A file that is mounted by itself, as in a container, cannot be renamed over. */
    if (errno != EBUSY) return false;
  }
  int target = open(output->target, O_WRONLY | O_CLOEXEC);
  if (target < 0) return false;
  if (overwrite(target, source)) return close(target) == 0;
  close_keeping_errno(target);
  return false;
}

bool os_output_commit(OsOutput *output, FILE *stream) {
  if (output->method == OUTPUT_DIRECT) return fclose(stream) == 0;
  /* Some write errors show only on closing, so the stream is closed before the target changes. */
  int source = fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0);
  bool is_done = fclose(stream) == 0 && source >= 0 && put_in_place(output, source);
  if (source >= 0) close_keeping_errno(source);
  return is_done;
}

void os_output_discard(OsOutput *output) {
  if (output->temporary[0]) unlink(output->temporary);
  output->temporary[0] = '\0';
}
