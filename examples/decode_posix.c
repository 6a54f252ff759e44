/* A toy transformer picks tokens one at a time. Its weights come from a mapped file into one
 * buffer, each matrix is a view of that, and a step is one launch of a graph that is updated for
 * it. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include <rein/rein.h>

enum { WIDTH = 32, STEPS = 24 }; /* there are WIDTH different tokens, too */
enum { EMBEDDING, TO_QUERY, TO_KEY, TO_VALUE, TO_LOGITS, MATRICES };
typedef float vector[WIDTH];
typedef vector matrix[WIDTH];

static const char source[] =
    "extern \"C\" __global__ void embed(float *x, const float *table, const int *token) {\n"
    "  x[threadIdx.x] = table[*token * blockDim.x + threadIdx.x];\n"
    "}\n"
    "__device__ float dot(const float *a, const float *b) {\n"
    "  float sum = 0;\n"
    "  for (int i = 0; i < blockDim.x; i++) sum += a[i] * b[i];\n"
    "  return sum;\n"
    "}\n"
    "extern \"C\" __global__ void project(float *out, const float *matrix, const float *x) {\n"
    "  out[threadIdx.x] = dot(matrix + threadIdx.x * blockDim.x, x);\n"
    "}\n"
    "extern \"C\" __global__ void attend(float *x, const float *query, const float *keys,\n"
    "                                   const float *values, int length) {\n"
    "  float sum = 0, total = 0;\n"
    "  for (int t = 0; t < length; t++) {\n"
    "    float weight = expf(dot(query, keys + t * blockDim.x) / blockDim.x);\n"
    "    sum += weight * values[t * blockDim.x + threadIdx.x];\n"
    "    total += weight;\n"
    "  }\n"
    "  x[threadIdx.x] += sum / total;\n"
    "}\n"
    "extern \"C\" __global__ void pick(int *token, const float *logits) {\n"
    "  int best = 0;\n"
    "  for (int i = 1; i < blockDim.x; i++) best = logits[i] > logits[best] ? i : best;\n"
    "  if (threadIdx.x == 0) *token = best;\n"
    "}\n";

typedef struct model {
  rein_stream stream;
  rein_function embed, project, attend, pick;
  rein_buffer weights[MATRICES], tokens, keys, values;
} model;

static rein_status load_kernels(model *m, rein_context context) {
  REIN_SCOPED(rein_module, module);
  REIN_TRY(rein_module_load_source(context, source, NULL, &module));
  REIN_TRY(rein_module_function(module, "embed", &m->embed));
  REIN_TRY(rein_module_function(module, "project", &m->project));
  REIN_TRY(rein_module_function(module, "attend", &m->attend));
  return rein_module_function(module, "pick", &m->pick);
}

static rein_status model_open(model *m, const void *mapped) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_buffer, all); /* its views keep it alive */
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device));
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_stream_create(context, NULL, &m->stream));
  REIN_TRY(load_kernels(m, context));
  REIN_TRY(rein_buffer_create_from(m->stream, mapped, MATRICES * sizeof(matrix), NULL, &all));
  for (size_t i = 0; i < MATRICES; i++)
    REIN_TRY(rein_buffer_view(all, i * sizeof(matrix), sizeof(matrix), &m->weights[i]));
  REIN_TRY(rein_buffer_create(m->stream, STEPS * sizeof(vector), NULL, &m->keys));
  return rein_buffer_create(m->stream, STEPS * sizeof(vector), NULL, &m->values);
}

static void model_close(model *m) {
  void *handles[] = {&m->stream, &m->embed,  &m->project, &m->attend,
                     &m->pick,   &m->tokens, &m->keys,    &m->values};
  for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
    rein_scope_exit(handles[i]);
  for (size_t i = 0; i < MATRICES; i++)
    rein_scope_exit(&m->weights[i]);
}

static rein_status capture_step(const model *m, size_t step, rein_graph *graph) {
  REIN_SCOPED(rein_capture, capture); /* abandoned if a launch fails */
  REIN_SCOPED(rein_buffer, x);        /* the graph keeps these two alive */
  REIN_SCOPED(rein_buffer, y);
  const rein_launch_desc *row = REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(WIDTH));
  const rein_buffer *w = m->weights;
  rein_stream stream = m->stream;
  rein_arg token = rein_arg_at(m->tokens, step * sizeof(int));
  rein_arg next = rein_arg_at(m->tokens, (step + 1) * sizeof(int));
  rein_arg key = rein_arg_at(m->keys, step * sizeof(vector));
  rein_arg value = rein_arg_at(m->values, step * sizeof(vector));
  REIN_TRY(rein_buffer_create(stream, sizeof(vector), NULL, &x));
  REIN_TRY(rein_buffer_create(stream, sizeof(vector), NULL, &y));

  REIN_TRY(rein_capture_begin(stream, &capture));
  REIN_TRY(rein_launch(stream, m->embed, row, REIN_ARGS(x, w[EMBEDDING], token)));
  REIN_TRY(rein_launch(stream, m->project, row, REIN_ARGS(y, w[TO_QUERY], x)));
  REIN_TRY(rein_launch(stream, m->project, row, REIN_ARGS(key, w[TO_KEY], x)));
  REIN_TRY(rein_launch(stream, m->project, row, REIN_ARGS(value, w[TO_VALUE], x)));
  REIN_TRY(rein_launch(stream, m->attend, row, REIN_ARGS(x, y, m->keys, m->values, step + 1)));
  REIN_TRY(rein_launch(stream, m->project, row, REIN_ARGS(y, w[TO_LOGITS], x)));
  REIN_TRY(rein_launch(stream, m->pick, row, REIN_ARGS(next, y)));
  return rein_capture_end(&capture, graph);
}

static rein_status decode(model *m, int *tokens, size_t bytes) {
  REIN_SCOPED(rein_executable, executable);
  REIN_TRY(rein_buffer_create_from(m->stream, tokens, bytes, NULL, &m->tokens));
  for (size_t step = 0; step < STEPS; step++) {
    REIN_SCOPED(rein_graph, graph);
    REIN_TRY(capture_step(m, step, &graph));
    REIN_TRY(step == 0 ? rein_graph_instantiate(graph, &executable)
                       : rein_executable_update(executable, graph));
    REIN_TRY(rein_executable_launch(executable, m->stream));
  }
  return rein_download(m->stream, tokens, m->tokens, 0, bytes);
}

static float dot(const vector a, const vector b) {
  float sum = 0;
  for (int i = 0; i < WIDTH; i++)
    sum += a[i] * b[i];
  return sum;
}

static void project(vector out, matrix weights, const vector x) {
  for (int i = 0; i < WIDTH; i++)
    out[i] = dot(weights[i], x);
}

/* The token that follows `tokens[step]`, worked out on the host. */
static int expected_token(matrix *w, const int *tokens, int step) {
  vector x, query, key, value, logits, sum = {0};
  float total = 0;
  memcpy(x, w[EMBEDDING][tokens[step]], sizeof x);
  project(query, w[TO_QUERY], x);
  for (int t = 0; t <= step; t++) {
    project(key, w[TO_KEY], w[EMBEDDING][tokens[t]]);
    project(value, w[TO_VALUE], w[EMBEDDING][tokens[t]]);
    float weight = expf(dot(query, key) / WIDTH);
    for (int i = 0; i < WIDTH; i++)
      sum[i] += weight * value[i];
    total += weight;
  }
  for (int i = 0; i < WIDTH; i++)
    x[i] += sum[i] / total;
  project(logits, w[TO_LOGITS], x);
  int best = 0;
  for (int i = 1; i < WIDTH; i++)
    best = logits[i] > logits[best] ? i : best;
  return best;
}

/* Stands in for a checkpoint: a temporary file of arbitrary numbers. */
static void *map_weights(void) {
  FILE *file = tmpfile();
  if (!file) return MAP_FAILED;
  for (int i = 0; i < MATRICES * WIDTH * WIDTH; i++)
    fwrite(&(float){(float)sin((double)i * i) / 2}, sizeof(float), 1, file);
  void *mapped = MAP_FAILED;
  if (fflush(file) == 0)
    mapped = mmap(NULL, MATRICES * sizeof(matrix), PROT_READ, MAP_PRIVATE, fileno(file), 0);
  fclose(file);
  return mapped;
}

int main(void) {
  model m = {0};
  int tokens[STEPS + 1] = {1};
  void *weights = map_weights();
  if (weights == MAP_FAILED) {
    perror("cannot map the weights");
    return 1;
  }
  bool right = model_open(&m, weights) == REIN_OK && decode(&m, tokens, sizeof tokens) == REIN_OK;
  if (!right) fprintf(stderr, "%s\n%s", rein_last_error()->message, rein_last_error_log());
  model_close(&m);
  for (int step = 0; right && step < STEPS; step++) {
    right = tokens[step + 1] == expected_token(weights, tokens, step);
    printf("%d%s", tokens[step + 1], !right ? " is wrong\n" : step + 1 < STEPS ? " " : "\n");
  }
  return !right;
}
