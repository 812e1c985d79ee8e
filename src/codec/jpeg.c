#include <setjmp.h>
#include <stdio.h>
#include <string.h>

/* This needs stdio.h first. */
#include <jpeglib.h>

/* This comes second, since its message codes depend on the version that jpeglib.h defines. */
#include <jerror.h>

#include "codec/codec.h"

enum { MOST_SCANS = 1000, OUTPUT_STEP = 1 << 16, FULL_CHROMA_QUALITY = 90 };

#define CUT_SHORT "the file is cut short"

typedef struct {
  struct jpeg_error_mgr errors;
  jmp_buf escape;
  Picture *picture;
  Bytes *encoded;
  bool has_run_out; /* The data ended with no end marker. */
} Job;

static _Noreturn void give_up(j_common_ptr common, const char *problem) {
  Job *job = common->client_data;
  picture_fail(job->picture, problem);
  longjmp(job->escape, 1);
}

/* The name of a valid kind of JPEG, if the error is that libjpeg does not read that kind. */
static const char *unsupported_kind(j_decompress_ptr jpeg) {
  enum { SOF3 = 0xc3, SOF11 = 0xcb, DHP = 0xde, SOF55 = 0xf7, LSE = 0xf8 };
  int code = jpeg->err->msg_code, detail = jpeg->err->msg_parm.i[0];
  /* Once a scan has begun, a strange marker is only damage. */
  if (jpeg->input_scan_number > 0 && (code == JERR_SOF_UNSUPPORTED || code == JERR_UNKNOWN_MARKER))
    return NULL;
  switch (code) {
  case JERR_BAD_PRECISION: return detail == 12 ? "12-bit JPEG" : NULL;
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
  if (job->has_run_out) give_up(common, CUT_SHORT);
  char message[JMSG_LENGTH_MAX];
  common->err->format_message(common, message);
  give_up(common, message);
}

/* libjpeg only warns of lost pixels, and makes them up. Running out of data is no loss by itself,
   since the decoder reads ahead: it warns again if it needs the bits that are missing. */
static void on_message(j_common_ptr common, int level) {
  int code = common->err->msg_code;
  if (level >= 0) return;
  if (code == JWRN_JPEG_EOF) ((Job *)common->client_data)->has_run_out = true;
  if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
    on_error(common);
}

/* Without the end marker, a file is whole if its scans gave every bit of every component. Nothing
   shows that with arithmetic coding, where the last bytes of a scan may rightly be left out. */
static bool has_every_scan(j_decompress_ptr jpeg) {
  for (int component = 0; component < jpeg->num_components; component++) {
    if (!jpeg->comp_info[component].quant_table) return false;
    for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
      if (jpeg->coef_bits[component][k] != 0) return false;
  }
  return !jpeg->arith_code;
}

/* Each scan costs a pass over the picture, however few bytes it has. */
static void limit_scans(j_common_ptr common) {
  if (((j_decompress_ptr)common)->input_scan_number > MOST_SCANS)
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

/* As in Pillow, EXIF may go on through several segments, and the last XMP segment counts. */
static void keep_metadata(j_decompress_ptr jpeg, Picture *picture) {
  static const char exif[] = "Exif\0", xmp[] = "http://ns.adobe.com/xap/1.0/";
  for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
    bool is_xmp = starts_with(marker, xmp, sizeof xmp);
    if (!is_xmp && !starts_with(marker, exif, sizeof exif)) continue;
    Bytes *bytes = &picture->metadata[is_xmp ? XMP : EXIF];
    size_t start = is_xmp ? sizeof xmp : sizeof exif;
    if (is_xmp) bytes->size = 0;
    if (!bytes_append(bytes, marker->data + start, marker->data_length - start))
      give_up((j_common_ptr)jpeg, "not enough memory");
  }
}

/* Adobe's files hold the inks inverted. */
static void inks_to_rgb(const unsigned char *inks, unsigned char *rgb, size_t width,
                        bool is_inverted) {
  unsigned flip = is_inverted ? 0 : 255;
  for (size_t x = 0; x < width; x++)
    for (size_t c = 0; c < 3; c++)
      rgb[3 * x + c] =
          (unsigned char)(((inks[4 * x + c] ^ flip) * (inks[4 * x + 3] ^ flip) + 127) / 255);
}

static void read_picture(j_decompress_ptr jpeg, Picture *picture) {
  jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(jpeg, TRUE);
  bool has_inks = jpeg->num_components == 4;
  jpeg->out_color_space = has_inks ? JCS_CMYK : jpeg->num_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  picture->width = jpeg->image_width;
  picture->height = jpeg->image_height;
  picture->channels = jpeg->num_components == 1 ? 1 : 3;
  picture->sample_size = 1;
  if (!picture->pixels) return;

  keep_metadata(jpeg, picture);
  jpeg_start_decompress(jpeg);
  JSAMPARRAY inks =
      jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->image_width, 1);
  while (jpeg->output_scanline < jpeg->output_height) {
    JSAMPROW row = picture->pixels + jpeg->output_scanline * picture_row_size(picture);
    jpeg_read_scanlines(jpeg, has_inks ? inks : &row, 1);
    if (has_inks) inks_to_rgb(inks[0], row, picture->width, jpeg->saw_Adobe_marker);
  }
  if (((Job *)jpeg->client_data)->has_run_out && !has_every_scan(jpeg))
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
  if (!bytes_reserve(bytes, OUTPUT_STEP)) give_up((j_common_ptr)jpeg, "not enough memory");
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
  struct jpeg_destination_mgr output = {NULL, 0, open_output, extend_output, close_output};
  struct jpeg_compress_struct jpeg = {.err = errors_of(&job), .client_data = &job};
  bool is_done = attempt_write(&job, &jpeg, &output, quality);
  jpeg_destroy_compress(&jpeg);
  return is_done;
}
