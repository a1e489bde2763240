#include <stddef.h>

typedef struct {
  /* In: whether three components are YCbCr, the divisor of the size, and the shape that dst holds. */
  int ycbcr, divisor, width, height, channels;
  /* Out: why decoding failed. */
  char message[256];
} jpeg_job;

/* Returns 1 if the whole image was decoded into dst without any damage. */
int jpeg_job_run(jpeg_job *job, const unsigned char *data, size_t size, unsigned char *dst);
