#include "decode.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  const unsigned char *data;
  size_t size, at;
} source;

static OPJ_SIZE_T source_read(void *dst, OPJ_SIZE_T count, void *user) {
  source *s = user;
  if (s->at == s->size) return (OPJ_SIZE_T)-1;
  if (count > s->size - s->at) count = s->size - s->at;
  memcpy(dst, s->data + s->at, count);
  s->at += count;
  return count;
}

static OPJ_BOOL source_seek(OPJ_OFF_T to, void *user) {
  source *s = user;
  if (to < 0 || (size_t)to > s->size) return OPJ_FALSE;
  s->at = to;
  return OPJ_TRUE;
}

static OPJ_OFF_T source_skip(OPJ_OFF_T count, void *user) {
  return source_seek(((source *)user)->at + count, user) ? count : -1;
}

static void keep_first(const char *text, void *user) {
  char *message = user;
  if (message[0] == 0) snprintf(message, J2K_MESSAGE_SIZE, "%s", text);
}

/* Some damage to the data draws only a warning. Miscounted or empty tile-parts lose nothing. */
static void keep_harmful(const char *text, void *user) {
  if (!strstr(text, "TPsot") && !strstr(text, "Empty SOT")) keep_first(text, user);
}

opj_image_t *j2k_decode(const unsigned char *data, size_t size, int halvings, int threads, char *message) {
  source input = {data, size, 0};
  opj_image_t *image = NULL;
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  parameters.cp_reduce = halvings;
  opj_codec_t *codec = opj_create_decompress(OPJ_CODEC_J2K);
  opj_stream_t *stream = opj_stream_create(1 << 16, OPJ_TRUE);
  int ok = codec && stream;
  if (ok) {
    opj_stream_set_user_data(stream, &input, NULL);
    opj_stream_set_user_data_length(stream, size);
    opj_stream_set_read_function(stream, source_read);
    opj_stream_set_seek_function(stream, source_seek);
    opj_stream_set_skip_function(stream, source_skip);
    opj_set_error_handler(codec, keep_first, message);
    ok = opj_setup_decoder(codec, &parameters) && opj_decoder_set_strict_mode(codec, OPJ_TRUE);
    if (threads > 1) opj_codec_set_threads(codec, threads);
    ok = ok && opj_read_header(stream, codec, &image) && opj_set_warning_handler(codec, keep_harmful, message) &&
         opj_decode(codec, stream, image) && opj_end_decompress(codec, stream) && message[0] == 0;
  }
  opj_stream_destroy(stream);
  opj_destroy_codec(codec);
  if (ok) return image;
  opj_image_destroy(image);
  return NULL;
}
