/* The preprocessor turns this into the names of the optional parts that can be built. */
#if __has_include(<png.h>) && __has_include(<jpeglib.h>)
codec
#endif

#if __has_include(<vkFFT.h>)
fft
#endif

#if __has_include(<zip.h>)
zip
#endif

/* libtiff 4.5 is the first that reports errors for each file apart. */
#if __has_include(<tiffvers.h>)
#include <tiffvers.h>
#if TIFFLIB_VERSION >= 20221213
tiff
#endif
#endif
