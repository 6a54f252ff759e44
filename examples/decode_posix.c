/* A toy transformer picks tokens one at a time, which takes many small kernels for each. It runs on
 * a plain stream and on a batched one, with no other change, and prints the tokens a second. Its
 * weights come from a mapped file into one buffer, and each matrix is a view of that. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include <rein/rein.h>

enum { WIDTH = 32, STEPS = WIDTH, LAYERS = 12 }; /* there are WIDTH different tokens, too */
enum { TO_QUERY, TO_KEY, TO_VALUE, IN_A_LAYER };
enum { EMBEDDING = LAYERS * IN_A_LAYER, TO_LOGITS, MATRICES };
enum { TIMED_TEXTS = 8 };
typedef float vector[WIDTH];
typedef vector matrix[WIDTH];

static const char source[] =
    "enum { WIDTH = 32 };\n"
    "extern \"C\" __global__ void embed(float *x, const float *table, int token) {\n"
    "  x[threadIdx.x] = table[token * WIDTH + threadIdx.x] * 8;\n"
    "}\n"
    "__device__ float dot(const float *a, const float *b) {\n"
    "  float sum = 0;\n"
    "  for (int i = 0; i < WIDTH; i++) sum += a[i] * b[i];\n"
    "  return sum;\n"
    "}\n"
    "extern \"C\" __global__ void project(float *out, const float *matrix, const float *x) {\n"
    "  out[threadIdx.x] = dot(matrix + threadIdx.x * WIDTH, x);\n"
    "}\n"
    "extern \"C\" __global__ void attend(float *x, const float *query, const float *keys,\n"
    "                                   const float *values, int length) {\n"
    "  __shared__ float weights[WIDTH];\n"
    "  int i = threadIdx.x;\n"
    "  if (i < length) weights[i] = expf(dot(query, keys + i * WIDTH));\n"
    "  __syncthreads();\n"
    "  float sum = 0, total = 0;\n"
    "  for (int t = 0; t < length; t++) {\n"
    "    sum += weights[t] * values[t * WIDTH + i];\n"
    "    total += weights[t];\n"
    "  }\n"
    "  x[i] = tanhf(x[i] + sum / total);\n"
    "}\n";

typedef struct model {
  rein_stream stream;
  rein_function embed, project, attend;
  rein_buffer weights[MATRICES], keys, values;
} model;

typedef struct mode {
  const char *name;
  rein_stream_flags flags;
  uint32_t overlap_starts;
} mode;

static rein_status load_kernels(model *m, rein_context context, const mode *how) {
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_module, module);
  REIN_TRY(rein_compile(context, &(rein_source){"decode.cu", source, 0}, 1, NULL,
                        REIN_JIT(.overlap_starts = how->overlap_starts), &image));
  REIN_TRY(rein_module_load_image(context, image, &module));
  REIN_TRY(rein_module_function(module, "embed", &m->embed));
  REIN_TRY(rein_module_function(module, "project", &m->project));
  return rein_module_function(module, "attend", &m->attend);
}

static rein_status model_open(model *m, const void *mapped, const mode *how) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_buffer, all); /* its views keep it alive */
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device));
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_pool_set_caching(context, true)); /* as it is by default on a GPU */
  REIN_TRY(rein_stream_create(context, REIN_STREAM(.flags = how->flags), &m->stream));
  REIN_TRY(load_kernels(m, context, how));
  REIN_TRY(rein_buffer_create_from(m->stream, mapped, MATRICES * sizeof(matrix), NULL, &all));
  for (size_t i = 0; i < MATRICES; i++)
    REIN_TRY(rein_buffer_view(all, i * sizeof(matrix), sizeof(matrix), &m->weights[i]));
  REIN_TRY(rein_buffer_create(m->stream, LAYERS * sizeof(matrix), NULL, &m->keys));
  return rein_buffer_create(m->stream, LAYERS * sizeof(matrix), NULL, &m->values);
}

static void model_close(model *m) {
  void *handles[] = {&m->stream, &m->embed, &m->project, &m->attend, &m->keys, &m->values};
  for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
    rein_scope_exit(handles[i]);
  for (size_t i = 0; i < MATRICES; i++)
    rein_scope_exit(&m->weights[i]);
}

#define ROW REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(WIDTH))

static rein_status run_layer(const model *m, size_t layer, size_t step, rein_buffer x) {
  REIN_SCOPED(rein_buffer, query); /* released while its kernels have yet to start */
  const rein_buffer *w = &m->weights[layer * IN_A_LAYER];
  size_t first = layer * sizeof(matrix), latest = first + step * sizeof(vector);
  REIN_TRY(rein_buffer_create(m->stream, sizeof(vector), NULL, &query));
  REIN_TRY(rein_launch(m->stream, m->project, ROW, REIN_ARGS(query, w[TO_QUERY], x)));
  REIN_TRY(rein_launch(m->stream, m->project, ROW,
                       REIN_ARGS(rein_arg_at(m->keys, latest), w[TO_KEY], x)));
  REIN_TRY(rein_launch(m->stream, m->project, ROW,
                       REIN_ARGS(rein_arg_at(m->values, latest), w[TO_VALUE], x)));
  return rein_launch(
      m->stream, m->attend, ROW,
      REIN_ARGS(x, query, rein_arg_at(m->keys, first), rein_arg_at(m->values, first), step + 1));
}

static rein_status run_step(const model *m, size_t step, int token, vector logits) {
  REIN_SCOPED(rein_buffer, x);
  REIN_SCOPED(rein_buffer, y);
  REIN_TRY(rein_buffer_create(m->stream, sizeof(vector), NULL, &x));
  REIN_TRY(rein_buffer_create(m->stream, sizeof(vector), NULL, &y));
  REIN_TRY(rein_launch(m->stream, m->embed, ROW, REIN_ARGS(x, m->weights[EMBEDDING], token)));
  for (size_t layer = 0; layer < LAYERS; layer++)
    REIN_TRY(run_layer(m, layer, step, x));
  REIN_TRY(rein_launch(m->stream, m->project, ROW, REIN_ARGS(y, m->weights[TO_LOGITS], x)));
  return rein_download(m->stream, logits, y, 0, sizeof(vector));
}

typedef struct text {
  int tokens[STEPS + 1];
  vector logits[STEPS];
} text;

/* Picks the likeliest token that is not the one just seen. */
static rein_status decode(const model *m, text *made) {
  made->tokens[0] = 1;
  for (size_t step = 0; step < STEPS; step++) {
    float *logits = made->logits[step];
    int token = made->tokens[step], best = !token;
    REIN_TRY(run_step(m, step, token, logits));
    for (int i = 0; i < WIDTH; i++)
      if (i != token && logits[i] > logits[best]) best = i;
    made->tokens[step + 1] = best;
  }
  return REIN_OK;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static rein_status decode_and_time(model *m, const void *weights, const mode *how, text *made) {
  REIN_TRY(model_open(m, weights, how));
  REIN_TRY(decode(m, made)); /* to warm up */
  double start = seconds();
  for (int i = 0; i < TIMED_TEXTS; i++)
    REIN_TRY(decode(m, made));
  printf("%-32s %6.0f tokens a second\n", how->name, TIMED_TEXTS * STEPS / (seconds() - start));
  return REIN_OK;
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

static void run_layer_on_host(matrix *w, matrix keys, matrix values, int step, vector x) {
  vector query, sum = {0};
  float total = 0;
  project(query, w[TO_QUERY], x);
  project(keys[step], w[TO_KEY], x);
  project(values[step], w[TO_VALUE], x);
  for (int t = 0; t <= step; t++) {
    float weight = expf(dot(query, keys[t]));
    for (int i = 0; i < WIDTH; i++)
      sum[i] += weight * values[t][i];
    total += weight;
  }
  for (int i = 0; i < WIDTH; i++)
    x[i] = tanhf(x[i] + sum[i] / total);
}

/* Works the logits out again on the host. */
static bool is_right(matrix *w, const text *made) {
  static matrix keys[LAYERS], values[LAYERS];
  for (int step = 0; step < STEPS; step++) {
    vector x, logits;
    for (int i = 0; i < WIDTH; i++)
      x[i] = w[EMBEDDING][made->tokens[step]][i] * 8;
    for (size_t layer = 0; layer < LAYERS; layer++)
      run_layer_on_host(&w[layer * IN_A_LAYER], keys[layer], values[layer], step, x);
    project(logits, w[TO_LOGITS], x);
    for (int i = 0; i < WIDTH; i++)
      if (!(fabsf(logits[i] - made->logits[step][i]) < 1e-4F)) return false;
  }
  return true;
}

/* Stands in for a checkpoint: a temporary file of arbitrary numbers. */
static void *map_weights(void) {
  FILE *file = tmpfile();
  if (!file) return MAP_FAILED;
  for (int i = 0; i < MATRICES * WIDTH * WIDTH; i++)
    fwrite(&(float){(float)sin((double)i * i) / 8}, sizeof(float), 1, file);
  void *mapped = MAP_FAILED;
  if (fflush(file) == 0)
    mapped = mmap(NULL, MATRICES * sizeof(matrix), PROT_READ, MAP_PRIVATE, fileno(file), 0);
  fclose(file);
  return mapped;
}

int main(void) {
  static const mode modes[] = {{"plain", REIN_STREAM_DEFAULT, 0},
                               {"batched", REIN_STREAM_BATCHED, 0},
                               {"batched, with overlapped starts", REIN_STREAM_BATCHED, 1}};
  void *weights = map_weights();
  if (weights == MAP_FAILED) {
    perror("cannot map the weights");
    return 1;
  }
  for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
    model m = {0};
    text made;
    rein_status status = decode_and_time(&m, weights, &modes[i], &made);
    if (status != REIN_OK)
      fprintf(stderr, "%s\n%s", rein_last_error()->message, rein_last_error_log());
    model_close(&m);
    if (status != REIN_OK) return 1;
    if (!is_right(weights, &made)) return fprintf(stderr, "the logits are wrong\n"), 1;
  }
  return 0;
}
