/* The faces of a cube map, which are +x, -x, +y, -y, +z and -z in that order. */
#ifndef RN_CPU_TEXTURE_CUBE_H
#define RN_CPU_TEXTURE_CUBE_H

#include <stdint.h>

/* The face that a direction points at. */
unsigned rn_cube_face(const float direction[3]);

/* A vector along the face's rows, along its columns, and out of the cube. */
void rn_cube_project(unsigned face, const float vector[3], float projected[3]);

/* Moves a texel that lies just beyond one edge of a face, of `size` texels a side, to its own. */
void rn_cube_cross_edge(uint32_t size, unsigned *face, int64_t *x, int64_t *y);

#endif
