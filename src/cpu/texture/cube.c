#include "cpu/texture/cube.h"

#include <math.h>

/* For each face, which axis of space each of its three directions follows, and with what sign. */
static const struct {
  int8_t axes[3], signs[3];
} faces[] = {
    {{2, 1, 0}, {-1, -1, 1}}, {{2, 1, 0}, {1, -1, -1}}, {{0, 2, 1}, {1, 1, 1}},
    {{0, 2, 1}, {1, -1, -1}}, {{0, 1, 2}, {1, -1, 1}},  {{0, 1, 2}, {-1, -1, -1}},
};

unsigned rn_cube_face(const float direction[3]) {
  float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
  unsigned axis = z >= x && z >= y ? 2 : y >= x;
  return 2 * axis + (direction[axis] < 0);
}

void rn_cube_project(unsigned face, const float vector[3], float projected[3]) {
  for (int i = 0; i < 3; i++)
    projected[i] = vector[faces[face].axes[i]] * (float)faces[face].signs[i];
}

/* In half texels from the cube's centre, the texel is `size + 1` out along the new face's axis, and
 * `size` along the old one's, where the new face's last row is centred on `size - 1`. */
void rn_cube_cross_edge(uint32_t size, unsigned *face, int64_t *x, int64_t *y) {
  const int64_t own[3] = {2 * *x + 1 - size, 2 * *y + 1 - size, (int64_t)size - 1};
  float direction[3], projected[3];
  for (int i = 0; i < 3; i++)
    direction[faces[*face].axes[i]] = (float)(own[i] * faces[*face].signs[i]);
  *face = rn_cube_face(direction);
  rn_cube_project(*face, direction, projected);
  *x = ((int64_t)projected[0] + size) / 2;
  *y = ((int64_t)projected[1] + size) / 2;
}
