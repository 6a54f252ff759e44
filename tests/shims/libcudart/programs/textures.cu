// Arrays and their copies, textures of each kind, and surfaces.
#include <numeric>

#include "show.h"

__managed__ float result;
static float ramp[96];
static const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();

enum lookup { FETCH, PLANE, VOLUME, LAYER, CUBE, LEVEL };
__global__ void look(cudaTextureObject_t t, lookup how, float x, float y, float z) {
  if (how == FETCH) result = tex1Dfetch<float>(t, (int)x);
  if (how == PLANE) result = tex2D<float>(t, x, y);
  if (how == VOLUME) result = tex3D<float>(t, x, y, z);
  if (how == LAYER) result = tex2DLayered<float>(t, x, y, (int)z);
  if (how == CUBE) result = texCubemap<float>(t, x, y, z);
  if (how == LEVEL) result = tex2DLod<float>(t, x, y, z);
}
__global__ void stamp(cudaSurfaceObject_t s, float value) {
  surf2Dwrite(value, s, threadIdx.x * 4, threadIdx.y);
}

static float read(const cudaResourceDesc &resource, const cudaTextureDesc &sampling, lookup how,
                  float x, float y = 0, float z = 0) {
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  look<<<1, 1>>>(texture, how, x, y, z);
  OK(cudaDeviceSynchronize());
  OK(cudaDestroyTextureObject(texture));
  return result;
}

static cudaResourceDesc filled(size_t depth, unsigned flags) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  OK(cudaMalloc3DArray(&resource.res.array.array, &floats, {4, 4, depth}, flags));
  cudaMemcpy3DParms copy = {nullptr, {}, {ramp, 16, 4, 4},          resource.res.array.array,
                            {},      {}, {4, 4, depth ? depth : 1}, cudaMemcpyHostToDevice};
  OK(cudaMemcpy3D(&copy));
  return resource;
}

static void fill_level(cudaMipmappedArray_t mipmap, unsigned level, float value) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaSurfaceObject_t surface;
  cudaExtent extent;
  OK(cudaGetMipmappedArrayLevel(&resource.res.array.array, mipmap, level));
  OK(cudaArrayGetInfo(nullptr, &extent, nullptr, resource.res.array.array));
  OK(cudaCreateSurfaceObject(&surface, &resource));
  stamp<<<1, dim3(extent.width, extent.height)>>>(surface, value);
  OK(cudaDeviceSynchronize());
  OK(cudaDestroySurfaceObject(surface));
}

static void lookups() {
  cudaTextureDesc point = {{cudaAddressModeClamp, cudaAddressModeBorder}}, smooth = {};
  point.borderColor[0] = -7;
  smooth.filterMode = smooth.mipmapFilterMode = cudaFilterModeLinear;
  smooth.normalizedCoords = 1;
  smooth.maxMipmapLevelClamp = 2;
  cudaResourceDesc plane = filled(0, 0), memory = {cudaResourceTypeLinear};
  VALUE(read(plane, point, PLANE, 9, 1));
  VALUE(read(plane, point, PLANE, 1, 9));
  VALUE(read(plane, smooth, PLANE, 1.3f, 0.55f));
  VALUE(read(filled(4, 0), smooth, VOLUME, 0.5f, 0.25f, 0.75f));
  VALUE(read(filled(3, cudaArrayLayered), point, LAYER, 1, 1, 2));
  VALUE(read(filled(6, cudaArrayCubemap), smooth, CUBE, 0.25f, -1, 0.5f));

  float *rows;
  size_t pitch;
  OK(cudaMallocPitch(&rows, &pitch, 16, 4));
  OK(cudaMemcpy2DFromArray(rows, pitch, plane.res.array.array, 0, 0, 16, 4, cudaMemcpyDefault));
  memory.res.linear = {rows, floats, 16};
  VALUE(read(memory, point, FETCH, 3));
  memory.resType = cudaResourceTypePitch2D;
  memory.res.pitch2D = {rows, floats, 4, 4, pitch};
  VALUE(read(memory, point, PLANE, 2, 3));

  cudaResourceDesc levels = {cudaResourceTypeMipmappedArray};
  OK(cudaMallocMipmappedArray(&levels.res.mipmap.mipmap, &floats, {4, 4, 0}, 3,
                              cudaArraySurfaceLoadStore));
  for (unsigned level = 0; level < 3; level++)
    fill_level(levels.res.mipmap.mipmap, level, 8.0f * level);
  VALUE(read(levels, smooth, LEVEL, 0.5f, 0.5f, 1.5f));
  SHOW(cudaFreeMipmappedArray(levels.res.mipmap.mipmap));

  cudaTextureObject_t texture;
  cudaResourceDesc described;
  OK(cudaCreateTextureObject(&texture, &memory, &smooth, nullptr));
  OK(cudaGetTextureObjectResourceDesc(&described, texture));
  OK(cudaGetTextureObjectTextureDesc(&point, texture));
  VALUE(described.res.pitch2D.pitchInBytes == pitch && described.res.pitch2D.desc.x == 32);
  printf("%d %d %d\n", point.filterMode, point.normalizedCoords, point.readMode);
}

static void array_copies() {
  cudaArray_t a = filled(0, 0).res.array.array, b = filled(0, 0).res.array.array;
  float back[16] = {};
  OK(cudaMemcpyToArray(a, 8, 0, ramp + 50, 44, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2DArrayToArray(b, 4, 1, a, 0, 0, 12, 3));
  OK(cudaMemcpy2DToArray(b, 0, 0, ramp + 90, 4, 4, 2, cudaMemcpyHostToDevice));
  OK(cudaMemcpyFromArray(back, b, 0, 0, sizeof back, cudaMemcpyDeviceToHost));
  for (float value : back)
    printf("%g ", value);
  puts("");
  SHOW(cudaMemcpy2DToArray(b, 4, 0, ramp, 16, 16, 1, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2DToArray(b, 0, 0, ramp, 16, 16, 1, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, ramp, 16, 16, 1, cudaMemcpyHostToDevice));
  SHOW(cudaFreeArray(a));
  SHOW(cudaFreeArray(nullptr));
}

static cudaError_t try_format(cudaChannelFormatDesc format, cudaTextureReadMode mode,
                              cudaTextureFilterMode filter) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaError_t error = cudaMallocArray(&resource.res.array.array, &format, 8, 8);
  cudaTextureDesc sampling = {{}, filter, mode};
  cudaTextureObject_t texture;
  return error ? error : cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
}

static void formats() {
  const cudaTextureReadMode raw = cudaReadModeElementType, unit = cudaReadModeNormalizedFloat;
  const cudaTextureFilterMode point = cudaFilterModePoint, linear = cudaFilterModeLinear;
  SHOW(try_format(cudaCreateChannelDesc<uchar4>(), unit, linear));
  SHOW(try_format(cudaCreateChannelDesc<uchar4>(), raw, linear));
  SHOW(try_format(cudaCreateChannelDesc<int>(), unit, point));
  SHOW(try_format(floats, unit, point));
  SHOW(try_format(cudaCreateChannelDescHalf(), unit, linear));
  SHOW(try_format(cudaCreateChannelDescHalf2(), raw, linear));
  SHOW(try_format({8, 8, 8, 0, cudaChannelFormatKindUnsigned}, raw, point));
  SHOW(try_format({8, 16, 0, 0, cudaChannelFormatKindUnsigned}, raw, point));
  SHOW(try_format({64, 0, 0, 0, cudaChannelFormatKindFloat}, raw, point));
  cudaArray_t array;
  SHOW(cudaMallocArray(&array, &floats, 0, 0));
  SHOW(cudaMallocArray(&array, &floats, 1 << 30, 4));
  SHOW(cudaMalloc3DArray(&array, &floats, {4, 4, 5}, cudaArrayCubemap));
}

int main() {
  std::iota(ramp, ramp + 96, 0);
  lookups();
  array_copies();
  formats();
}
