/* Written by rein bundle (signatures.cu; sm_75, sm_90). Do not edit. */
#ifndef REIN_BUNDLE_signatures_H
#define REIN_BUNDLE_signatures_H

#include <assert.h>
#include <stdalign.h>

#include <rein/rein.h>

#ifdef __cplusplus
extern "C" {
#elif defined(__GNUC__)
/* C forbids these, but older compilers only warn. */
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#endif

typedef enum signatures_Side {
  signatures_Side_left = -1,
  signatures_Side_right = 1,
} signatures_Side;

typedef uint8_t signatures_Mode;
enum {
  signatures_Mode_slow = 3,
  signatures_Mode_fast = 200,
};

typedef int64_t signatures_Wide;
#define signatures_Wide_top ((signatures_Wide)0x8000000000000000)

typedef struct signatures_float4 {
  float x;
  float y;
  float z;
  float w;
} signatures_float4;
static_assert(sizeof(signatures_float4) == 16, "as on the device");

typedef struct signatures_Span {
  rein_buffer data; /* const float * */
  int count;
} signatures_Span;
static_assert(sizeof(signatures_Span) == 16, "as on the device");

typedef struct signatures_Scene_inner {
  double x;
} signatures_Scene_inner;
static_assert(sizeof(signatures_Scene_inner) == 8, "as on the device");

typedef struct signatures_Scene {
  int16_t id;
  bool on;
  alignas(16) signatures_float4 tint;
  signatures_Span spans[2];
  char grid[2][3];
  signatures_Mode mode;
  rein_f16 bias;
  unsigned low : 3;
  unsigned high : 9;
  union {
    int whole;
    float part;
  };
  signatures_Scene_inner inner;
  rein_buffer out; /* float * */
} signatures_Scene;
static_assert(sizeof(signatures_Scene) == 96, "as on the device");

#pragma pack(push, 1)
typedef struct signatures_Packed {
  char tag;
  rein_buffer where; /* int * */
  int16_t value;
} signatures_Packed;
#pragma pack(pop)
static_assert(sizeof(signatures_Packed) == 11, "as on the device");

typedef struct signatures_Empty {
  char unused;
} signatures_Empty;
static_assert(sizeof(signatures_Empty) == 1, "as on the device");

typedef struct signatures_half2 {
  rein_f16 x;
  rein_f16 y;
} signatures_half2;
static_assert(sizeof(signatures_half2) == 4, "as on the device");

typedef struct signatures_Vector_int_3 {
  int items[3];
} signatures_Vector_int_3;
static_assert(sizeof(signatures_Vector_int_3) == 12, "as on the device");

typedef struct signatures_int2 {
  int x;
  int y;
} signatures_int2;
static_assert(sizeof(signatures_int2) == 8, "as on the device");

typedef struct signatures_Base {
  int16_t id;
} signatures_Base;
static_assert(sizeof(signatures_Base) == 2, "as on the device");

typedef struct signatures_Sampler {
  rein_texture texture;
  rein_buffer out; /* float * */
} signatures_Sampler;
static_assert(sizeof(signatures_Sampler) == 16, "as on the device");

typedef struct signatures_Node_stored {
  uint64_t next; /* Node * */
  int value;
} signatures_Node_stored;
static_assert(sizeof(signatures_Node_stored) == 16, "as on the device");

/* The code, loaded in one context. */
typedef struct signatures {
  rein_module module;
  rein_function scale;
  rein_function tick;
  rein_function numbers;
  rein_function scene;
  rein_function odd;
  rein_function load_kernel;
  rein_function put_int_ptr_int;
  rein_function put_float_ptr_float;
  rein_function fetch;
  rein_function total_int_float;
  rein_function lib_hidden;
  rein_function lib_fill_real_Mode_fast_minus_2;
  rein_buffer weights; /* float weights[4] */
  rein_buffer calls; /* int calls */
  rein_buffer lib_head; /* Node lib::head */
} signatures;

/* Blocks and fails as rein_module_load() does, and then leaves it all zero. */
REIN_MUST_USE
rein_status signatures_load(rein_context context, signatures *self);

/* Releases and zeroes each handle. Launches that are queued still run. */
void signatures_release(signatures *self);

/* Queues scale(real a, float *x, const int n). */
REIN_MUST_USE
rein_status signatures_scale(const signatures *self, rein_stream stream,
                             const rein_launch_desc *shape, float a, rein_buffer x, int n);

/* Queues tick(). */
REIN_MUST_USE
rein_status signatures_tick(const signatures *self, rein_stream stream,
                            const rein_launch_desc *shape);

/* Queues numbers(double *out, bool b, char c, unsigned char uc, short s, unsigned int u, long l,
 *                uint64_t big, size_t size, double d, __half h, __nv_bfloat16 bf, Side side,
 *                Mode mode, Wide wide). */
REIN_MUST_USE
rein_status signatures_numbers(const signatures *self, rein_stream stream,
                               const rein_launch_desc *shape, rein_buffer out, bool b, char c,
                               uint8_t uc, int16_t s, unsigned u, int64_t l, uint64_t big,
                               size_t size, double d, float h, float bf, signatures_Side side,
                               signatures_Mode mode, signatures_Wide wide);

/* Queues scene(const Scene s). */
REIN_MUST_USE
rein_status signatures_scene(const signatures *self, rein_stream stream,
                             const rein_launch_desc *shape, signatures_Scene s);

/* Queues odd(Packed p, Empty, __half2 pair, Vector<int,3> v, int2 xy, const Base unused). */
REIN_MUST_USE
rein_status signatures_odd(const signatures *self, rein_stream stream,
                           const rein_launch_desc *shape, signatures_Packed p,
                           signatures_Empty arg2, signatures_half2 pair, signatures_Vector_int_3 v,
                           signatures_int2 xy, signatures_Base unused);

/* Queues load(int *stream, int restrict, int shape, int self, int args, int, int rein_buffer,
 *             int signatures, int _Bool). */
REIN_MUST_USE
rein_status signatures_load_kernel(const signatures *loaded, rein_stream launch_stream,
                                   const rein_launch_desc *launch_shape, rein_buffer stream,
                                   int restrict_, int shape, int self, int args, int arg6,
                                   int rein_buffer_, int signatures_, int Bool);

/* Queues put(int *out, int value). */
REIN_MUST_USE
rein_status signatures_put_int_ptr_int(const signatures *self, rein_stream stream,
                                       const rein_launch_desc *shape, rein_buffer out, int value);

/* Queues put(float *out, float value). */
REIN_MUST_USE
rein_status signatures_put_float_ptr_float(const signatures *self, rein_stream stream,
                                           const rein_launch_desc *shape, rein_buffer out,
                                           float value);

/* Queues fetch(cudaTextureObject_t texture, Sampler other). */
REIN_MUST_USE
rein_status signatures_fetch(const signatures *self, rein_stream stream,
                             const rein_launch_desc *shape, rein_texture texture,
                             signatures_Sampler other);

/* Queues total<int, float>(float *out, int values, float values). */
REIN_MUST_USE
rein_status signatures_total_int_float(const signatures *self, rein_stream stream,
                                       const rein_launch_desc *shape, rein_buffer out, int values,
                                       float values_2);

/* Queues lib::hidden(Node *node). */
REIN_MUST_USE
rein_status signatures_lib_hidden(const signatures *self, rein_stream stream,
                                  const rein_launch_desc *shape, rein_buffer node);

/* Queues lib::fill<float, (Mode)200, -2>(real *out, real value). */
REIN_MUST_USE
rein_status signatures_lib_fill_real_Mode_fast_minus_2(const signatures *self, rein_stream stream,
    const rein_launch_desc *shape, rein_buffer out, float value);

#ifdef __cplusplus
}
#endif

#endif
