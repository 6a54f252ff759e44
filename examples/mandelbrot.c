/* mandelbrot OUT.pgm: draws the Mandelbrot set with a two-dimensional launch. */
#include <stdio.h>
#include <string.h>

#include <rein/rein.h>

enum { WIDTH = 768, HEIGHT = 513, TILE = 16 };
static unsigned char pixels[HEIGHT][WIDTH];

typedef struct view {
  float left, top, step;
} view;

static const char source[] =
    "struct view { float left, top, step; };\n"
    "extern \"C\" __global__ void draw(unsigned char *pixels, int width, int height, view v) {\n"
    "  int column = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  int row = blockIdx.y * blockDim.y + threadIdx.y;\n"
    "  if (column >= width || row >= height) return;\n"
    "  float cx = v.left + column * v.step, cy = v.top - row * v.step, x = 0, y = 0;\n"
    "  int turns = 0;\n"
    "  for (; turns < TURNS && x * x + y * y <= 4; turns++) {\n"
    "    float next = x * x - y * y + cx;\n"
    "    y = 2 * x * y + cy;\n"
    "    x = next;\n"
    "  }\n"
    "  pixels[row * width + column] = turns == TURNS ? 0 : 255 * sqrtf(float(turns) / TURNS);\n"
    "}\n";

static rein_status draw(view window) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, image);
  const rein_launch_desc *tiles =
      REIN_LAUNCH(.grid = REIN_DIM((WIDTH + TILE - 1) / TILE, (HEIGHT + TILE - 1) / TILE),
                  .block = REIN_DIM(TILE, TILE));
  const rein_compile_desc *options = REIN_COMPILE(.defines = REIN_STRINGS("TURNS=100"));
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device));
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(rein_module_load_source(context, source, options, &module));
  REIN_TRY(rein_module_function(module, "draw", &kernel));
  REIN_TRY(rein_buffer_create(stream, sizeof pixels, NULL, &image));
  REIN_TRY(
      rein_launch(stream, kernel, tiles, REIN_ARGS(image, WIDTH, HEIGHT, REIN_STRUCT(window))));
  return rein_download(stream, pixels, image, 0, sizeof pixels);
}

/* The set holds 0 and -1, leaves out 0.5, and is its own mirror image. */
static bool looks_right(void) {
  const unsigned char *axis = pixels[HEIGHT / 2];
  for (int row = 0; row < HEIGHT / 2; row++)
    if (memcmp(pixels[row], pixels[HEIGHT - 1 - row], WIDTH) != 0) return false;
  return axis[512] == 0 && axis[256] == 0 && axis[640] > 0;
}

static bool save(const char *path) {
  FILE *file = fopen(path, "wb");
  if (!file) return false;
  fprintf(file, "P5\n%d %d\n255\n", WIDTH, HEIGHT);
  bool written = fwrite(pixels, sizeof pixels, 1, file) == 1;
  return fclose(file) == 0 && written;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: mandelbrot OUT.pgm\n", stderr);
    return 2;
  }
  if (draw((view){.left = -2, .top = 1, .step = 1.0F / 256}) != REIN_OK) {
    fprintf(stderr, "%s\n%s", rein_last_error()->message, rein_last_error_log());
    return 1;
  }
  if (!save(argv[1])) {
    perror(argv[1]);
    return 1;
  }
  printf("wrote %s, which looks %s\n", argv[1], looks_right() ? "right" : "wrong");
  return !looks_right();
}
