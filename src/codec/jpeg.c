/* Decodes and encodes JPEG with libjpeg. */
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* This needs stdio.h first. */
#include <jpeglib.h>

/* This comes second, since its message codes depend on the version that jpeglib.h defines. */
#include <jerror.h>

#include "codec/codec.h"

enum { MAX_SCANS = 1000, OUTPUT_STEP = 1 << 16, FULL_CHROMA_QUALITY = 90 };

typedef struct {
  struct jpeg_error_mgr errors;
  jmp_buf escape;
  Picture *picture;
  Bytes *encoded;
  bool is_truncated; /* The data ended with no end marker. */
} Job;

static _Noreturn void give_up(j_common_ptr common, const char *problem) {
  Job *job = common->client_data;
  picture_fail(job->picture, problem);
  longjmp(job->escape, 1);
}

/* If the error is about a valid kind of JPEG that libjpeg cannot read, returns that kind's name. */
static const char *unsupported_kind(j_decompress_ptr jpeg) {
  enum { SOF3 = 0xc3, SOF11 = 0xcb, DHP = 0xde, SOF55 = 0xf7, LSE = 0xf8 };
  int code = jpeg->err->msg_code, detail = jpeg->err->msg_parm.i[0];
  /* Once a scan has begun, an unknown marker means damage, not another kind of JPEG. */
  if (jpeg->input_scan_number > 0 && (code == JERR_SOF_UNSUPPORTED || code == JERR_UNKNOWN_MARKER))
    return NULL;
  switch (code) {
  case JERR_BAD_PRECISION: return detail == 12 ? "12-bit JPEG" : NULL;
  case JERR_NOT_COMPILED: return "arithmetic-coded or lossless JPEG";
  case JERR_SOF_UNSUPPORTED:
    return detail == SOF3 || detail == SOF11 ? "lossless JPEG" : "hierarchical JPEG";
  case JERR_UNKNOWN_MARKER:
    if (detail == SOF55 || detail == LSE) return "JPEG-LS";
    return detail == DHP ? "hierarchical JPEG" : NULL;
  case JERR_CONVERSION_NOTIMPL: return "JPEG that is not grey, RGB or CMYK";
  case JERR_FRACT_SAMPLE_NOTIMPL: return "JPEG with fractional subsampling";
  default: return NULL;
  }
}

static void on_error(j_common_ptr common) {
  Job *job = common->client_data;
  const char *kind = common->is_decompressor ? unsupported_kind((j_decompress_ptr)common) : NULL;
  job->picture->is_unsupported = kind != NULL;
  if (kind) give_up(common, kind);
  if (job->is_truncated) give_up(common, CUT_SHORT);
  char message[JMSG_LENGTH_MAX];
  common->err->format_message(common, message);
  give_up(common, message);
}

/* libjpeg invents lost pixels and only warns, so those warnings become errors here. Reaching the
   end of the data is not yet a loss: the decoder reads ahead, and warns again if it lacks bits. */
static void on_message(j_common_ptr common, int level) {
  int code = common->err->msg_code;
  if (level >= 0) return;
  if (code == JWRN_JPEG_EOF) ((Job *)common->client_data)->is_truncated = true;
  if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
    on_error(common);
}

/* A file with no end marker is complete if its scans gave every bit of every component. With
   arithmetic coding there is no way to tell, because a valid scan may omit its last bytes. */
static bool has_every_scan(j_decompress_ptr jpeg) {
  for (int component = 0; component < jpeg->num_components; component++) {
    if (!jpeg->comp_info[component].quant_table) return false;
    for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
      if (jpeg->coef_bits[component][k] != 0) return false;
  }
  return !jpeg->arith_code;
}

/* Each scan costs a pass over the picture, so a small file of many scans could take very long. */
static void limit_scans(j_common_ptr common) {
  if (((j_decompress_ptr)common)->input_scan_number > MAX_SCANS)
    give_up(common, "it has too many scans");
}

static struct jpeg_error_mgr *errors_of(Job *job) {
  jpeg_std_error(&job->errors);
  job->errors.error_exit = on_error;
  job->errors.emit_message = on_message;
  return &job->errors;
}

static bool starts_with(jpeg_saved_marker_ptr marker, const char *prefix, size_t size) {
  return marker->data_length >= size && memcmp(marker->data, prefix, size) == 0;
}

/* As in Pillow, EXIF may span several segments, and only the last XMP segment is kept. */
static void keep_metadata(j_decompress_ptr jpeg, Picture *picture) {
  static const char exif[] = "Exif\0", xmp[] = "http://ns.adobe.com/xap/1.0/";
  for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
    bool is_xmp = starts_with(marker, xmp, sizeof xmp);
    if (!is_xmp && !starts_with(marker, exif, sizeof exif)) continue;
    Bytes *bytes = &picture->metadata[is_xmp ? XMP : EXIF];
    size_t start = is_xmp ? sizeof xmp : sizeof exif;
    if (is_xmp) bytes->size = 0;
    if (!bytes_append(bytes, marker->data + start, marker->data_length - start))
      give_up((j_common_ptr)jpeg, NO_MEMORY);
  }
}

/* A profile is cut into segments, each with this name, its number, and the number of them all. */
static const char icc_name[] = "ICC_PROFILE";
enum { ICC_MARKER = JPEG_APP0 + 2, ICC_START = sizeof icc_name + 2, ICC_PART = 65533 - ICC_START };

static void keep_profile(j_decompress_ptr jpeg, Bytes *profile) {
  for (int number = 1; number <= UINT8_MAX; number++) {
    jpeg_saved_marker_ptr marker = jpeg->marker_list;
    while (marker && !(marker->marker == ICC_MARKER && marker->data_length >= ICC_START &&
                       starts_with(marker, icc_name, sizeof icc_name) &&
                       marker->data[sizeof icc_name] == number))
      marker = marker->next;
    if (!marker) return;
    if (!bytes_append(profile, marker->data + ICC_START, marker->data_length - ICC_START))
      give_up((j_common_ptr)jpeg, NO_MEMORY);
  }
}

static void write_profile(j_compress_ptr jpeg, const Bytes *profile) {
  size_t count = (profile->size + ICC_PART - 1) / ICC_PART;
  if (count > UINT8_MAX) give_up((j_common_ptr)jpeg, "the ICC profile is too large for a JPEG");
  for (size_t part = 0; part < count; part++) {
    size_t first = part * ICC_PART, size = part + 1 < count ? ICC_PART : profile->size - first;
    jpeg_write_m_header(jpeg, ICC_MARKER, (unsigned)(ICC_START + size));
    for (size_t k = 0; k < sizeof icc_name; k++) jpeg_write_m_byte(jpeg, icc_name[k]);
    jpeg_write_m_byte(jpeg, (int)part + 1);
    jpeg_write_m_byte(jpeg, (int)count);
    for (size_t k = 0; k < size; k++) jpeg_write_m_byte(jpeg, profile->data[first + k]);
  }
}

/* Adobe's files store CMYK inverted. */
static void cmyk_to_rgb(const unsigned char *cmyk, unsigned char *rgb, size_t width,
                        bool is_inverted) {
  unsigned flip = is_inverted ? 0 : 255;
  for (size_t x = 0; x < width; x++)
    for (size_t c = 0; c < 3; c++)
      rgb[3 * x + c] =
          (unsigned char)(((cmyk[4 * x + c] ^ flip) * (cmyk[4 * x + 3] ^ flip) + 127) / 255);
}

static void read_picture(j_decompress_ptr jpeg, Picture *picture) {
  jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xffff);
  jpeg_save_markers(jpeg, ICC_MARKER, 0xffff);
  jpeg_read_header(jpeg, TRUE);
  bool is_cmyk = jpeg->num_components == 4;
  jpeg->out_color_space = is_cmyk ? JCS_CMYK : jpeg->num_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  picture->width = jpeg->image_width;
  picture->height = jpeg->image_height;
  picture->channels = jpeg->num_components == 1 ? 1 : 3;
  picture->sample_size = 1;
  if (!picture->pixels) {
    keep_metadata(jpeg, picture);
    keep_profile(jpeg, &picture->metadata[ICC]);
    return;
  }

  jpeg_start_decompress(jpeg);
  JSAMPARRAY cmyk =
      jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->image_width, 1);
  while (jpeg->output_scanline < jpeg->output_height) {
    JSAMPROW row = picture->pixels + jpeg->output_scanline * picture_row_size(picture);
    jpeg_read_scanlines(jpeg, is_cmyk ? cmyk : &row, 1);
    if (is_cmyk) cmyk_to_rgb(cmyk[0], row, picture->width, jpeg->saw_Adobe_marker);
  }
  if (((Job *)jpeg->client_data)->is_truncated && !has_every_scan(jpeg))
    give_up((j_common_ptr)jpeg, CUT_SHORT);
}

static bool attempt_read(Job *job, j_decompress_ptr jpeg, const unsigned char *data, size_t size) {
  struct jpeg_progress_mgr progress = {.progress_monitor = limit_scans};
  if (setjmp(job->escape)) return false;
  jpeg_create_decompress(jpeg);
  jpeg->progress = &progress;
  jpeg_mem_src(jpeg, data, size);
  read_picture(jpeg, job->picture);
  jpeg->progress = NULL;
  return true;
}

bool jpeg_decode(const unsigned char *data, size_t size, Picture *picture) {
  Job job = {.picture = picture};
  struct jpeg_decompress_struct jpeg = {.err = errors_of(&job), .client_data = &job};
  bool is_done = attempt_read(&job, &jpeg, data, size);
  jpeg_destroy_decompress(&jpeg);
  return is_done;
}

static void open_output(j_compress_ptr jpeg) {
  Bytes *bytes = ((Job *)jpeg->client_data)->encoded;
  if (!bytes_reserve(bytes, OUTPUT_STEP)) give_up((j_common_ptr)jpeg, NO_MEMORY);
  jpeg->dest->next_output_byte = bytes->data + bytes->size;
  jpeg->dest->free_in_buffer = OUTPUT_STEP;
}

static boolean extend_output(j_compress_ptr jpeg) {
  ((Job *)jpeg->client_data)->encoded->size += OUTPUT_STEP;
  open_output(jpeg);
  return TRUE;
}

static void close_output(j_compress_ptr jpeg) {
  ((Job *)jpeg->client_data)->encoded->size += OUTPUT_STEP - jpeg->dest->free_in_buffer;
}

static bool attempt_write(Job *job, j_compress_ptr jpeg, struct jpeg_destination_mgr *output,
                          int quality) {
  const Picture *picture = job->picture;
  if (setjmp(job->escape)) return false;
  jpeg_create_compress(jpeg);
  jpeg->dest = output;
  jpeg->image_width = picture->width;
  jpeg->image_height = picture->height;
  jpeg->input_components = (int)picture->channels;
  jpeg->in_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(jpeg);
  jpeg_set_quality(jpeg, quality, TRUE);
  if (quality >= FULL_CHROMA_QUALITY)
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(jpeg, TRUE);
  write_profile(jpeg, &picture->metadata[ICC]);
  while (jpeg->next_scanline < jpeg->image_height) {
    JSAMPROW row = picture->pixels + jpeg->next_scanline * picture_row_size(picture);
    jpeg_write_scanlines(jpeg, &row, 1);
  }
  jpeg_finish_compress(jpeg);
  return true;
}

bool jpeg_encode(Picture *picture, int quality, Bytes *encoded) {
  if (picture->sample_size != 1 || picture->channels % 2 == 0)
    return picture_fail(picture, "JPEG holds 8-bit grey or RGB");
  Job job = {.picture = picture, .encoded = encoded};
  struct jpeg_destination_mgr output = {.init_destination = open_output,
                                        .empty_output_buffer = extend_output,
                                        .term_destination = close_output};
  struct jpeg_compress_struct jpeg = {.err = errors_of(&job), .client_data = &job};
  bool is_done = attempt_write(&job, &jpeg, &output, quality);
  jpeg_destroy_compress(&jpeg);
  return is_done;
}
