#include <openjpeg.h>

#define J2K_MESSAGE_SIZE 256

/* Returns the image halved the given number of times, or NULL and the reason in message. */
opj_image_t *j2k_decode(const unsigned char *data, size_t size, int halvings, int threads, char *message);
