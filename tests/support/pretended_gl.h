/* A stand-in for the driver's half of OpenGL, over the CPU device. Object 1 is a buffer of
 * PRETENDED_GL_BYTES, and 2 a texture of 8 x 4 floats with two levels. Each has fresh memory at
 * each mapping, which is freed at the unmapping, so a use outside a mapping faults. */
#ifndef TEST_PRETENDED_GL_H
#define TEST_PRETENDED_GL_H

#include "driver/driver.h"

enum {
  PRETENDED_GL_BUFFER = 1,
  PRETENDED_GL_TEXTURE = 2,
  PRETENDED_GL_BYTES = 256,
  GL_TEXTURE_2D = 0x0de1
};

/* Changes a copy of the CPU device's table. */
void test_pretend_opengl(rn_driver *table);

/* The first word of the object, as of its latest unmapping's place in its stream. */
extern _Atomic uint32_t pretended_gl_word;

#endif
