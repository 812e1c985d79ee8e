/* Decodes and encodes PNG with libpng. */
#include <png.h>
#include <string.h>

#include "codec/codec.h"

enum { READ_STEP = 8192, ADAM7_PASSES = 7 };

typedef struct {
  const unsigned char *next, *end;
  png_infop info;
  bool has_pixels; /* Once every pixel is read, the rest of the file is optional. */
} Input;

static void on_error(png_structp png, png_const_charp message) {
  picture_fail(png_get_error_ptr(png), message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
  (void)png, (void)message;
}

static bool is_past_last_row(png_structp png, png_infop info) {
  png_uint_32 height = png_get_image_height(png, info);
  return height > 0 && (png_get_current_row_number(png) == height ||
                        png_get_current_pass_number(png) == ADAM7_PASSES);
}

static void read_bytes(png_structp png, png_bytep destination, size_t size) {
  Input *input = png_get_io_ptr(png);
  size_t left = input->end - input->next;
  if (left < size) {
    /* libpng reads the checksums that follow the pixels as part of the last row. */
    if (is_past_last_row(png, input->info)) input->has_pixels = true;
    png_error(png, CUT_SHORT);
  }
  memcpy(destination, input->next, size);
  input->next += size;
  left -= size;
  /* This keeps libpng from reading ahead past the end, for bytes that it may never need. */
  if (left > 0 && left < READ_STEP) png_set_compression_buffer_size(png, left);
}

static void write_bytes(png_structp png, png_bytep source, size_t size) {
  if (!bytes_append(png_get_io_ptr(png), source, size)) png_error(png, NO_MEMORY);
}

static void flush_nothing(png_structp png) {
  (void)png;
}

static void use_host_order(png_structp png) {
  const unsigned short one = 1;
  if (*(const unsigned char *)&one) png_set_swap(png);
}

/* If two chunks have the same keyword, the later one wins, as in Pillow. */
static bool keep_metadata(Picture *picture, const char *keyword, const void *data, size_t size) {
  static const char *const keywords[ICC] = {
      [EXIF] = "exif", [HEX_EXIF] = "Raw profile type exif", [XMP] = "XML:com.adobe.xmp"};
  for (int kind = 0; kind < ICC; kind++) {
    if (strcmp(keyword, keywords[kind]) != 0) continue;
    picture->metadata[kind].size = 0;
    return bytes_append(&picture->metadata[kind], data, size);
  }
  return true;
}

/* Takes the zTXt and iTXt chunks that libpng has decompressed so far. */
static bool keep_texts(png_structp png, png_infop info, Picture *picture) {
  png_textp texts = NULL;
  int count = png_get_text(png, info, &texts, NULL);
  bool is_kept = true;
  for (int i = 0; i < count && is_kept; i++)
    is_kept = keep_metadata(picture, texts[i].key, texts[i].text, strlen(texts[i].text));
  png_free_data(png, info, PNG_FREE_TEXT, -1);
  return is_kept;
}

/* Returns whether the chunk is handled. A critical chunk, whose name starts with a capital, is left
   unhandled so that libpng refuses the file. */
static int on_chunk(png_structp png, png_unknown_chunkp chunk) {
  Picture *picture = png_get_user_chunk_ptr(png);
  const Input *input = png_get_io_ptr(png);
  const char *data = (const char *)chunk->data;
  bool is_kept = keep_texts(png, input->info, picture);
  if (memcmp(chunk->name, "eXIf", 4) == 0) {
    is_kept &= keep_metadata(picture, "exif", data, chunk->size);
  } else if (memcmp(chunk->name, "tEXt", 4) == 0 && data && memchr(data, 0, chunk->size)) {
    size_t start = strlen(data) + 1;
    is_kept &= keep_metadata(picture, data, data + start, chunk->size - start);
  }
  if (!is_kept) png_error(png, NO_MEMORY);
  return chunk->name[0] >= 'a';
}

static void read_picture(png_structp png, png_infop info, Picture *picture) {
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  /* Read these two chunks raw. libpng would drop EXIF that has a prefix, and cut text at a zero. */
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "eXIf\0tEXt", 2);
  png_set_read_user_chunk_fn(png, picture, on_chunk);
  png_read_info(png, info);
  int type = png_get_color_type(png, info);
  bool has_alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS);
  picture->width = png_get_image_width(png, info);
  picture->height = png_get_image_height(png, info);
  picture->channels = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + has_alpha;
  picture->sample_size = png_get_bit_depth(png, info) == 16 ? 2 : 1;
  png_charp name = NULL;
  png_bytep profile = NULL;
  png_uint_32 size = 0;
  if (!picture->pixels && png_get_iCCP(png, info, &name, &(int){0}, &profile, &size) &&
      !bytes_append(&picture->metadata[ICC], profile, size))
    png_error(png, NO_MEMORY);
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
  ((Input *)png_get_io_ptr(png))->has_pixels = true;
  png_read_end(png, info);
}

static void write_picture(png_structp png, png_infop info, Picture *picture) {
  static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                              PNG_COLOR_TYPE_RGB_ALPHA};
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, info, picture->width, picture->height, 8 * (int)picture->sample_size,
               types[picture->channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  const Bytes *icc = &picture->metadata[ICC];
  if (icc->size > 0) {
    /* libpng would refuse some common copies of the sRGB profile. */
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, icc->data, icc->size);
    if (!png_get_valid(png, info, PNG_INFO_iCCP)) png_error(png, "the ICC profile does not suit");
  }
  png_write_info(png, info);
  use_host_order(png);
  for (size_t y = 0; y < picture->height; y++)
    png_write_row(png, picture->pixels + y * picture_row_size(picture));
  png_write_end(png, info);
}

static bool attempt(void (*work)(png_structp, png_infop, Picture *), png_structp png,
                    png_infop info, Picture *picture) {
  if (!info) return picture_fail(picture, NO_MEMORY);
  if (setjmp(png_jmpbuf(png))) return false;
  work(png, info, picture);
  return true;
}

bool png_decode(const unsigned char *data, size_t size, Picture *picture) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, picture, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  Input input = {.next = data, .end = data + size, .info = info};
  png_set_read_fn(png, &input, read_bytes);
  bool is_done = attempt(read_picture, png, info, picture) || input.has_pixels;
  if (is_done && !keep_texts(png, info, picture)) is_done = picture_fail(picture, NO_MEMORY);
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
