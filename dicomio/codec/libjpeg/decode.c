#include "decode.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

typedef struct {
  struct jpeg_error_mgr manager;
  jmp_buf escape;
  char *message;
  /* The rows of blocks that ended early or late, and whether the last one read ended early. */
  int slips, ran_short;
} error_trap;

static void fail(j_common_ptr common) {
  error_trap *trap = (error_trap *)common->err;
  trap->manager.format_message(common, trap->message);
  longjmp(trap->escape, 1);
}

/* Whether the bytes that libjpeg has just skipped to reach a marker were all zeros. */
static int skipped_zeros(j_decompress_ptr info) {
  const unsigned char *at = info->src->next_input_byte - 2;
  while (*at == 0xff) at--;
  for (int left = info->err->msg_parm.i[0]; left > 0; left--)
    if (*at-- != 0) return 0;
  return 1;
}

/* Published radiographs exist that lost a byte in copying, so that a row of blocks ends a little
 * early or late. That passes in one row of 40, if a restart or the image's end follows the row. */
static int tolerable_slip(j_decompress_ptr info, int code) {
  error_trap *trap = (error_trap *)info->err;
  int confined = info->restart_interval == info->MCUs_per_row;
  if (info->num_components != 1 || info->progressive_mode || ++trap->slips > (int)info->total_iMCU_rows / 40) return 0;
  if (code == JWRN_EXTRANEOUS_DATA) return confined;
  trap->ran_short = 1;
  return code == JWRN_HIT_MARKER && (confined || info->input_iMCU_row + 1 == info->total_iMCU_rows);
}

/* libjpeg only warns of damaged data and paints the rest grey, so most warnings must be failures. */
static void warn(j_common_ptr common, int level) {
  j_decompress_ptr info = (j_decompress_ptr)common;
  int code = info->err->msg_code;
  if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL) return;
  if (code == JWRN_EXTRANEOUS_DATA && (info->input_scan_number == 0 || skipped_zeros(info))) return;
  if (!tolerable_slip(info, code)) fail(common);
}

/* Whether the scans, all read by now, gave every coefficient of every component in full. */
static int complete(j_decompress_ptr info) {
  for (int c = 0; c < info->num_components; c++) {
    if (info->comp_info[c].quant_table == NULL) return 0;
    for (int k = 0; info->progressive_mode && k < DCTSIZE2; k++)
      if (info->coef_bits[c][k] != 0) return 0;
  }
  return 1;
}

int jpeg_job_run(jpeg_job *job, const unsigned char *data, size_t size, unsigned char *dst) {
  struct jpeg_decompress_struct info = {0};
  error_trap trap = {.message = job->message};
  info.err = jpeg_std_error(&trap.manager);
  trap.manager.error_exit = fail;
  trap.manager.emit_message = warn;
  if (setjmp(trap.escape)) {
    jpeg_destroy_decompress(&info);
    return 0;
  }
  jpeg_create_decompress(&info);
  jpeg_mem_src(&info, data, size);
  jpeg_read_header(&info, TRUE);
  if (info.num_components == 3) info.jpeg_color_space = job->ycbcr ? JCS_YCbCr : JCS_RGB;
  info.scale_denom = job->divisor;
  jpeg_calc_output_dimensions(&info);
  if ((int)info.output_width != job->width || (int)info.output_height != job->height ||
      info.output_components != job->channels)
    ERREXIT(&info, JERR_BAD_LENGTH);
  jpeg_start_decompress(&info);
  if (!complete(&info)) ERREXIT(&info, JERR_INPUT_EOF);
  while (info.output_scanline < info.output_height) {
    JSAMPROW row = dst + (size_t)info.output_scanline * job->width * job->channels;
    jpeg_read_scanlines(&info, &row, 1);
    /* Blocks that got no data are mid-grey. No more than the last three of a row may be. */
    int probe = job->width - 1 - 3 * DCTSIZE / job->divisor;
    if (trap.ran_short && (probe < 0 || row[probe] == CENTERJSAMPLE)) ERREXIT(&info, JERR_INPUT_EOF);
    trap.ran_short = 0;
  }
  jpeg_finish_decompress(&info);
  jpeg_destroy_decompress(&info);
  return 1;
}
