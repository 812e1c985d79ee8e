/* An open TIFF file. libtiff is opened at run time, and reads and writes through a Stream. */
#ifndef LUNACL_TIFF_HANDLE_H
#define LUNACL_TIFF_HANDLE_H

#include <tiffio.h>

#include "base/object.h"
#include "base/stream.h"

/* clang-format off */
#define TIFF_CALLS(X) \
  X(TIFFOpenOptionsAlloc) X(TIFFOpenOptionsFree) X(TIFFOpenOptionsSetErrorHandlerExtR) \
  X(TIFFOpenOptionsSetWarningHandlerExtR) X(TIFFOpenOptionsSetMaxSingleMemAlloc) \
  X(TIFFClientOpenExt) X(TIFFCleanup) X(TIFFGetField) X(TIFFGetFieldDefaulted) X(TIFFSetField) \
  X(TIFFReadDirectory) X(TIFFLastDirectory) X(TIFFCurrentDirOffset) X(TIFFSetSubDirectory) \
  X(TIFFIsTiled) X(TIFFIsCODECConfigured) X(TIFFComputeTile) X(TIFFComputeStrip) \
  X(TIFFReadEncodedTile) X(TIFFReadEncodedStrip) X(TIFFWriteEncodedStrip) X(TIFFWriteDirectory) \
  X(TIFFGetStrileOffset)
/* clang-format on */

typedef struct {
  TIFF_CALLS(LIBRARY_MEMBER)
} TiffCalls;

enum { TIFF_PROBLEM_CAPACITY = 256 };

typedef struct {
  TiffCalls calls;
  Stream stream;
  bool is_written;
  TIFF *file;
  uint32_t used_width, used_height;    /* The part of the current block that is in the picture. */
  char problem[TIFF_PROBLEM_CAPACITY]; /* The first error since this was last emptied. */
} Tiff;

extern const Kind tiff_kind;

/* Gives false if the library is not installed. */
bool tiff_bind(TiffCalls *calls);

/* Pushes a handle, for the caller to give a stream and start. */
Tiff *tiff_push(lua_State *L);

/* The mode is that of TIFFOpen. */
bool tiff_start(Tiff *tiff, const char *mode);

/* Pushes nil and the problem, and returns 2. */
int tiff_push_problem(lua_State *L, const Tiff *tiff);

#endif
