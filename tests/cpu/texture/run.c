#include "cpu/texture/run.h"

#include <stdio.h>
#include <stdlib.h>

#include <rein/error.h>

#include "cpu/driver/raw.h"

/* Each thread takes every %ntid-th set of operands, so that one thread can do all the stores. */
void write_kernel(const texture_case *self, char *ptx, size_t capacity) {
  snprintf(ptx, capacity,
           ".version 8.1\n.target sm_80\n.address_size 64\n"
           ".visible .entry run(.param .u64 object, .param .u64 in, .param .u64 out) {\n"
           ".reg .b64 %%t, %%in, %%out, %%at, %%wide; .reg .b32 %%i<16>, %%o<4>, %%n, %%step;\n"
           ".reg .b16 %%h<4>; .reg .pred %%more;\n"
           "ld.param.u64 %%t,[object]; ld.param.u64 %%in,[in]; ld.param.u64 %%out,[out];\n"
           "mov.u32 %%n,%%tid.x; mov.u32 %%step,%%ntid.x;\n"
           "next: mad.wide.u32 %%at,%%n,64,%%in;\n"
           "ld.global.v4.b32 {%%i0,%%i1,%%i2,%%i3},[%%at];\n"
           "ld.global.v4.b32 {%%i4,%%i5,%%i6,%%i7},[%%at+16];\n"
           "ld.global.v4.b32 {%%i8,%%i9,%%i10,%%i11},[%%at+32];\n"
           "ld.global.v4.b32 {%%i12,%%i13,%%i14,%%i15},[%%at+48];\n"
           "mov.b32 %%o0,0; mov.b32 %%o1,0; mov.b32 %%o2,0; mov.b32 %%o3,0;\n%s\n"
           "mad.wide.u32 %%at,%%n,16,%%out; st.global.v4.b32 [%%at],{%%o0,%%o1,%%o2,%%o3};\n"
           "add.u32 %%n,%%n,%%step; setp.lt.u32 %%more,%%n,%d; @%%more bra next;\nret;\n}\n",
           self->instruction, FETCHES);
}

typedef struct resources {
  rn_cu_texture_source source;
  rn_cu_texture texture, surface;
  rn_cu_address in, out;
  rn_cu_module module;
} resources;

static rein_status copy_level(const texture_case *self, unsigned level, rn_cu_copy_side device,
                              void *download) {
  size_t extent[3];
  level_extent(self, level, extent);
  rn_cu_copy_side host = {.memory_type = RN_CU_MEMORYTYPE_HOST,
                          .host = download ? download : self->texels[level],
                          .pitch = extent[0] * self->texel_bytes,
                          .height = extent[1]};
  return cu->cuMemcpy3D(&(rn_cu_copy_3d){download ? device : host, download ? host : device,
                                         host.pitch, extent[1], extent[2]});
}

static rn_cu_copy_side in_array(rn_cu_array array) {
  return (rn_cu_copy_side){.memory_type = RN_CU_MEMORYTYPE_ARRAY, .array = array};
}

static rein_status make_linear(const texture_case *self, rn_cu_texture_source *source) {
  size_t bytes = self->shape.width * self->texel_bytes, pitch = (bytes + 63) / 32 * 32;
  *source = (rn_cu_texture_source){.type = RN_CU_RESOURCE_TYPE_LINEAR,
                                   .format = self->shape.format,
                                   .channels = self->shape.channels,
                                   .width = bytes};
  if (self->geometry == PITCHED) {
    source->type = RN_CU_RESOURCE_TYPE_PITCH2D;
    source->width = self->shape.width;
    source->height = self->shape.height;
    source->pitch = pitch;
  }
  REIN_TRY(cu->cuMemAlloc(&source->address, pitch * (self->shape.height + 1)));
  rn_cu_copy_side memory = {.memory_type = RN_CU_MEMORYTYPE_DEVICE,
                            .address = source->address,
                            .pitch = pitch,
                            .height = self->shape.height + 1};
  return copy_level(self, 0, memory, NULL);
}

static rein_status make_source(const texture_case *self, rn_cu_texture_source *source) {
  if (self->geometry >= PITCHED) return make_linear(self, source);
  if (!self->levels) {
    REIN_TRY(cu->cuArray3DCreate(&source->array, &self->shape));
    return copy_level(self, 0, in_array(source->array), NULL);
  }
  source->type = RN_CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  REIN_TRY(cu->cuMipmappedArrayCreate(&source->mipmap, &self->shape, self->levels));
  for (unsigned level = 0; level < self->levels; level++) {
    rn_cu_array array;
    REIN_TRY(cu->cuMipmappedArrayGetLevel(&array, source->mipmap, level));
    REIN_TRY(copy_level(self, level, in_array(array), NULL));
  }
  return REIN_OK;
}

static bool stores(const texture_case *self) {
  return self->group->operation > SURFACE_LOAD && self->group->operation != SURFACE_QUERY;
}

static rein_status launch(const texture_case *self, resources *made, results *got) {
  char ptx[2048];
  rn_cu_function kernel;
  write_kernel(self, ptx, sizeof ptx);
  REIN_TRY(make_source(self, &made->source));
  if (self->group->operation >= SURFACE_LOAD)
    REIN_TRY(cu->cuSurfObjectCreate(&made->surface, &made->source));
  else
    REIN_TRY(cu->cuTexObjectCreate(&made->texture, &made->source, &self->sampling,
                                   self->view.format ? &self->view : NULL));
  REIN_TRY(cu->cuMemAlloc(&made->in, sizeof self->operands));
  REIN_TRY(cu->cuMemAlloc(&made->out, sizeof(uint32_t[FETCHES][4])));
  REIN_TRY(cu->cuMemcpyHtoD(made->in, self->operands, sizeof self->operands));
  REIN_TRY(cu->cuModuleLoadDataEx(&made->module, ptx, 0, NULL, NULL));
  REIN_TRY(cu->cuModuleGetFunction(&kernel, made->module, "run"));
  void *params[] = {made->surface ? &made->surface : &made->texture, &made->in, &made->out};
  REIN_TRY(cu->cuLaunchKernelEx(CONFIG(1, 1, 1, stores(self) ? 1 : 128, 1, 1, 0, NULL), kernel,
                                params, NULL));
  if (stores(self)) return copy_level(self, 0, in_array(made->source.array), got->values);
  return cu->cuMemcpyDtoH(got->values, made->out, 4 * got->words);
}

static void release(const resources *made) {
  if (made->module) succeeds(cuModuleUnload(made->module));
  if (made->texture) succeeds(cuTexObjectDestroy(made->texture));
  if (made->surface) succeeds(cuSurfObjectDestroy(made->surface));
  succeeds(cuMemFree(made->in));
  succeeds(cuMemFree(made->out));
  if (!made->source.address) return;
  if (made->source.type == RN_CU_RESOURCE_TYPE_ARRAY)
    succeeds(cuArrayDestroy(made->source.array));
  else if (made->source.type == RN_CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
    succeeds(cuMipmappedArrayDestroy(made->source.mipmap));
  else
    succeeds(cuMemFree(made->source.address));
}

results run_case(const texture_case *self) {
  results got = {.words = stores(self) ? (level_bytes(self, 0) + 3) / 4 : (size_t)4 * FETCHES};
  got.values = calloc(got.words, 4);
  assert_non_null(got.values);
  resources made = {0};
  got.status = launch(self, &made, &got);
  release(&made);
  return got;
}
