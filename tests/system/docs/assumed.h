/* The names that the manual's snippets use without declaring them. */
#include <stdio.h>

#include <rein/rein.h>

extern rein_device device;
extern rein_context context, ctx;
extern rein_stream stream;
extern rein_event start, stop;
extern rein_image image;
extern rein_module module;
extern rein_function kernel, step, sum, relax;
extern rein_buffer buffer, a, b, state, history, sums, grid;
extern rein_graph graph;
extern const rein_launch_desc *shape;
extern const char *text;
extern size_t n, bytes;
extern uint32_t zero, gl_buffer;
extern int memory_fd, semaphore_fd;

/* What `rein bundle -o kernels` writes for the manual's kernels. */
typedef struct kernels {
  rein_module module;
} kernels;
rein_status kernels_load(rein_context context, kernels *self);
void kernels_release(kernels *self);
rein_status kernels_scale(const kernels *self, rein_stream stream, const rein_launch_desc *shape,
                          float a, rein_buffer x, int n);

void announce(void *user);
