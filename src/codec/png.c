#include <png.h>
#include <string.h>

#include "codec.h"

typedef struct {
  const unsigned char *next, *end;
} Input;

static void on_error(png_structp png, png_const_charp message) {
  picture_fail(png_get_error_ptr(png), message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
  (void)png, (void)message;
}

static void read_bytes(png_structp png, png_bytep destination, size_t size) {
  Input *input = png_get_io_ptr(png);
  if ((size_t)(input->end - input->next) < size) png_error(png, "the file is cut short");
  memcpy(destination, input->next, size);
  input->next += size;
}

static void write_bytes(png_structp png, png_bytep source, size_t size) {
  Bytes *bytes = png_get_io_ptr(png);
  if (!bytes_reserve(bytes, size)) png_error(png, "not enough memory");
  memcpy(bytes->data + bytes->size, source, size);
  bytes->size += size;
}

static void flush_nothing(png_structp png) {
  (void)png;
}

static void use_host_order(png_structp png) {
  const unsigned short one = 1;
  if (*(const unsigned char *)&one) png_set_swap(png);
}

static void read_picture(png_structp png, png_infop info, Picture *picture) {
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(png, info);
  int type = png_get_color_type(png, info);
  bool has_alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS);
  picture->width = png_get_image_width(png, info);
  picture->height = png_get_image_height(png, info);
  picture->channels = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + has_alpha;
  picture->sample_size = png_get_bit_depth(png, info) == 16 ? 2 : 1;
  if (!picture->pixels) return;

  png_set_expand(png);
  use_host_order(png);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  size_t row_size = picture_row_size(picture);
  if (png_get_rowbytes(png, info) != row_size) png_error(png, "its header contradicts itself");
  for (int pass = 0; pass < passes; pass++)
    for (size_t y = 0; y < picture->height; y++)
      png_read_row(png, picture->pixels + y * row_size, NULL);
  png_read_end(png, info);
#ifdef PNG_eXIf_SUPPORTED
  png_bytep exif = NULL;
  png_uint_32 size = 0;
  if (png_get_eXIf_1(png, info, &size, &exif)) picture_keep_exif(picture, exif, size);
#endif
}

static void write_picture(png_structp png, png_infop info, Picture *picture) {
  static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                              PNG_COLOR_TYPE_RGB_ALPHA};
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, info, picture->width, picture->height, 8 * (int)picture->sample_size,
               types[picture->channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  use_host_order(png);
  for (size_t y = 0; y < picture->height; y++)
    png_write_row(png, picture->pixels + y * picture_row_size(picture));
  png_write_end(png, info);
}

static bool attempt(void (*work)(png_structp, png_infop, Picture *), png_structp png,
                    png_infop info, Picture *picture) {
  if (!info) return picture_fail(picture, "not enough memory");
  if (setjmp(png_jmpbuf(png))) return false;
  work(png, info, picture);
  return true;
}

bool png_decode(const unsigned char *data, size_t size, Picture *picture) {
  Input input = {data, data + size};
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, picture, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &input, read_bytes);
  bool is_done = attempt(read_picture, png, info, picture);
  png_destroy_read_struct(&png, &info, NULL);
  return is_done;
}

bool png_encode(Picture *picture, Bytes *encoded) {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, picture, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(png, encoded, write_bytes, flush_nothing);
  bool is_done = attempt(write_picture, png, info, picture);
  png_destroy_write_struct(&png, &info);
  return is_done;
}
