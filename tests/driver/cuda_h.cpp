// Holds rein's own description of the driver's interface against NVIDIA's headers.
#include <cstddef>
#include <cstdio>
#include <type_traits>

#include <cuda.h>
#include <cudaTypedefs.h>
#if __has_include(<cudaProfiler.h>) // It comes in a package of its own.
#include <cudaProfilerTypedefs.h>
#else
using PFN_cuProfilerStart_v4000 = CUresult (*)();
using PFN_cuProfilerStop_v4000 = CUresult (*)();
#endif

#if __has_include(<GL/gl.h>) // NVIDIA's header needs it.
#include <cudaGLTypedefs.h>
#else
using PFN_cuGraphicsGLRegisterBuffer_v3000 = CUresult (*)(CUgraphicsResource *, unsigned, unsigned);
using PFN_cuGraphicsGLRegisterImage_v3000 = CUresult (*)(CUgraphicsResource *, unsigned, unsigned,
                                                         unsigned);
#endif

// The header declares these only for NVIDIA's own build.
using PFN_cuStreamBeginCapture_v10000 = CUresult (*)(CUstream);
using PFN_cuGraphInstantiate_v10000 = CUresult (*)(CUgraphExec *, CUgraph, CUgraphNode *, char *,
                                                   size_t);

#include <rein/device.h>
#include <rein/function.h>
#include <rein/graph.h>
#include <rein/limit.h>
#include <rein/managed.h>
#include <rein/opengl.h>
#include <rein/share.h>
#include <rein/stream_value.h>
#include <rein/texture.h>
#include <rein/virtual_memory.h>

#include "driver/abi.h"
#include "driver/abi_interop.h"
#include "driver/abi_texture.h"
#include "driver/api.h"

namespace {

int checks, failures;

void check(bool holds, const char *what) {
  checks++;
  if (holds) return;
  failures++;
  std::printf("differs from cuda.h: %s\n", what);
}

#define SAME(ours, theirs) check((long long)(ours) == (long long)(theirs), #ours);

template <class T, class = void> constexpr size_t size_if_known = 0;
template <class T> constexpr size_t size_if_known<T, std::void_t<char[sizeof(T)]>> = sizeof(T);

template <class Ours, class Theirs> constexpr bool passed_alike();

template <class Ours, class Theirs> struct signatures : std::false_type {};
template <class R, class... Ours, class S, class... Theirs>
struct signatures<R (*)(Ours...), S (*)(Theirs...)> {
  static constexpr bool compare() {
    if constexpr (sizeof...(Ours) == sizeof...(Theirs))
      return passed_alike<R, S>() && (passed_alike<Ours, Theirs>() && ...);
    return false;
  }
  static constexpr bool value = compare();
};

// The same size and class. What pointers point to is compared too, unless either side is opaque.
template <class Ours, class Theirs> constexpr bool passed_alike() {
  using OurTarget = std::remove_pointer_t<Ours>;
  using TheirTarget = std::remove_pointer_t<Theirs>;
  if constexpr (std::is_function_v<OurTarget> || std::is_function_v<TheirTarget>)
    return signatures<Ours, Theirs>::value;
  else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>)
    return !size_if_known<OurTarget> || !size_if_known<TheirTarget> ||
           passed_alike<OurTarget, TheirTarget>();
  else
    return size_if_known<Ours> == size_if_known<Theirs> &&
           std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
}

static_assert(passed_alike<int (*)(int *, void *), CUresult (*)(unsigned *, CUstream)>());
static_assert(!passed_alike<int (*)(int), int (*)(int, int)>());
static_assert(!passed_alike<int (*)(int), int (*)(float)>());
static_assert(!passed_alike<int (*)(int *), int (*)(size_t *)>());
static_assert(!passed_alike<int (*)(size_t), int (*)(void *)>());

// cuda.h defines many of these names as macros, so each kind of row pastes its name at once.
void check_entries() {
#define SIGNATURE(theirs, ...)                                                                     \
  check(passed_alike<rein_status(*) RN_API_PARAMETERS(__VA_ARGS__), theirs>(), #theirs);
#define RN_ENTRY(name, version, symbols, ...) SIGNATURE(PFN_##name##_v##version, __VA_ARGS__)
#define RN_GPU_ONLY(feature, name, version, symbols, ...)                                          \
  SIGNATURE(PFN_##name##_v##version, __VA_ARGS__)
#define RN_REVISED(name, revision, version, symbols, ...)                                          \
  SIGNATURE(PFN_##name##_v##version, __VA_ARGS__)
#define RN_LOADED_REVISED(name, revision, version, symbols, ...)                                   \
  SIGNATURE(PFN_##name##_v##version, __VA_ARGS__)
#define RN_EARLIER(name, version, symbols, ...) SIGNATURE(PFN_##name##_v##version, __VA_ARGS__)
#define RN_WITH_GET_PROC_ADDRESS
#include "driver/api.def"
}

void check_constants() {
#define RN_CONSTANT(name, value) SAME(RN_CU_##name, CU_##name)
#include "driver/constants.def"
#include "driver/constants_graph.def"
#define DEVICE_ATTRIBUTE(name, ...) SAME(REIN_DEVICE_##name, CU_DEVICE_ATTRIBUTE_##name)
  REIN_DEVICE_ATTRIBUTES(DEVICE_ATTRIBUTE)
#define FUNCTION_ATTRIBUTE(name, ...) SAME(REIN_FUNCTION_##name, CU_FUNC_ATTRIBUTE_##name)
  REIN_FUNCTION_ATTRIBUTES(FUNCTION_ATTRIBUTE)
#define NODE_KIND(name, ...) SAME(REIN_NODE_##name, CU_GRAPH_NODE_TYPE_##name)
  REIN_NODE_KINDS(NODE_KIND)
#define LIMIT(name, ...) SAME(REIN_LIMIT_##name, CU_LIMIT_##name)
  REIN_LIMITS(LIMIT)
  SAME(RN_CU_USE_NODE_PRIORITY, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)
  SAME(RN_CU_AUTO_FREE_ON_LAUNCH, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)
  SAME(RN_CU_UPLOAD, CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD)
  SAME(RN_CU_DEVICE_LAUNCH, CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
  SAME(RN_CU_INSTANTIATE_SUCCESS, CUDA_GRAPH_INSTANTIATE_SUCCESS)
  SAME(RN_CU_INSTANTIATE_ERROR, CUDA_GRAPH_INSTANTIATE_ERROR)
  SAME(RN_CU_INSTANTIATE_INVALID_STRUCTURE, CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE)
  SAME(RN_CU_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED,
       CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED)
  SAME(RN_CU_NO_LOCATION, CU_DEVICE_INVALID)
  SAME(RN_CU_STREAM_LEGACY, CU_STREAM_LEGACY)
  SAME(RN_CU_STREAM_PER_THREAD, CU_STREAM_PER_THREAD)
  SAME(RN_CU_LAUNCH_PARAM_END, CU_LAUNCH_PARAM_END)
  SAME(RN_CU_LAUNCH_PARAM_BUFFER_POINTER, CU_LAUNCH_PARAM_BUFFER_POINTER)
  SAME(RN_CU_LAUNCH_PARAM_BUFFER_SIZE, CU_LAUNCH_PARAM_BUFFER_SIZE)
}

// What goes to the driver as the caller gave it, or as a count.
void check_memory_constants() {
#define ADVICE(name)                                                                               \
  SAME(REIN_ADVISE_SET_##name, CU_MEM_ADVISE_SET_##name)                                           \
  SAME(REIN_ADVISE_UNSET_##name, CU_MEM_ADVISE_UNSET_##name)
  ADVICE(READ_MOSTLY)
  ADVICE(PREFERRED_LOCATION)
  ADVICE(ACCESSED_BY)
#define WAIT(name) SAME(REIN_WAIT_##name, CU_STREAM_WAIT_VALUE_##name)
  WAIT(GEQ)
  WAIT(EQ)
  WAIT(AND)
  WAIT(NOR)
  SAME(REIN_ACCESS_NONE, CU_MEM_ACCESS_FLAGS_PROT_NONE)
  SAME(REIN_ACCESS_READ, CU_MEM_ACCESS_FLAGS_PROT_READ)
  SAME(REIN_ACCESS_READ_WRITE, CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
  SAME(REIN_GL_READ_ONLY, CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY)
  SAME(REIN_GL_WRITE_DISCARD, CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD)
  SAME(REIN_GL_SURFACE, CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST)
  SAME(RN_CU_HOST_LOCATION, CU_DEVICE_CPU)
  SAME(REIN_ARRAY_LAYERED, CUDA_ARRAY3D_LAYERED)
  SAME(REIN_ARRAY_SURFACE, CUDA_ARRAY3D_SURFACE_LDST)
#define ARRAY_FLAG(name) SAME(RN_CU_ARRAY_##name, CUDA_ARRAY3D_##name)
  ARRAY_FLAG(LAYERED)
  ARRAY_FLAG(SURFACE_LDST)
  ARRAY_FLAG(CUBEMAP)
  ARRAY_FLAG(TEXTURE_GATHER)
  ARRAY_FLAG(DEPTH_TEXTURE)
  ARRAY_FLAG(COLOR_ATTACHMENT)
  ARRAY_FLAG(SPARSE)
  ARRAY_FLAG(DEFERRED_MAPPING)
  ARRAY_FLAG(VIDEO_ENCODE_DECODE)
  SAME(REIN_IMPORT_DEDICATED, CUDA_EXTERNAL_MEMORY_DEDICATED)
  SAME(RN_CU_EXTERNAL_MEMORY_DEDICATED, CUDA_EXTERNAL_MEMORY_DEDICATED)
  const int swizzles[] = {CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_SWIZZLE_32B,
                          CU_TENSOR_MAP_SWIZZLE_64B, CU_TENSOR_MAP_SWIZZLE_128B};
  const int promotions[] = {CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_L2_PROMOTION_L2_64B,
                            CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B};
  for (int code = 0; code < 4; code++) {
    SAME(swizzles[code], code)
    SAME(promotions[code], code)
  }
}

#define FIELD(our_name, their_name)                                                                \
  check(offsetof(Ours, our_name) == offsetof(Theirs, their_name) &&                                \
            sizeof(decltype(Ours{}.our_name)) == sizeof(decltype(Theirs{}.their_name)),            \
        #our_name);

#define STRUCT(ours, theirs, ...)                                                                  \
  {                                                                                                \
    using Ours = ours;                                                                             \
    using Theirs = theirs;                                                                         \
    check(sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs), #ours);              \
    __VA_ARGS__                                                                                    \
  }

// clang-format off
#define SHAPE \
  FIELD(grid[0], gridDimX) FIELD(grid[1], gridDimY) FIELD(grid[2], gridDimZ) \
  FIELD(block[0], blockDimX) FIELD(block[1], blockDimY) FIELD(block[2], blockDimZ) \
  FIELD(shared_bytes, sharedMemBytes)
#define COPY_2D_SIDE(side, prefix) \
  FIELD(side.x_bytes, prefix##XInBytes) FIELD(side.y, prefix##Y) \
  FIELD(side.memory_type, prefix##MemoryType) \
  FIELD(side.host, prefix##Host) FIELD(side.address, prefix##Device) \
  FIELD(side.array, prefix##Array) FIELD(side.pitch, prefix##Pitch)
#define COPY_SIDE(side, prefix) \
  COPY_2D_SIDE(side, prefix) FIELD(side.z, prefix##Z) FIELD(side.level, prefix##LOD) \
  FIELD(side.height, prefix##Height)

void check_structs() {
  STRUCT(rn_cu_launch_attribute, CUlaunchAttribute, FIELD(id, id) FIELD(value, value))
  STRUCT(rn_cu_launch_config, CUlaunchConfig,
         SHAPE FIELD(stream, hStream) FIELD(attributes, attrs) FIELD(attribute_count, numAttrs))
  STRUCT(rn_cu_uuid, CUuuid, FIELD(bytes, bytes))
  STRUCT(rn_cu_context_options, CUctxCreateParams,
         FIELD(affinity, execAffinityParams) FIELD(affinity_count, numExecAffinityParams)
         FIELD(graphics, cigParams))
  STRUCT(rn_cu_resource, CUdevResource, FIELD(type, type) FIELD(multiprocessors, sm.smCount))
  STRUCT(rn_cu_location, CUmemLocation, FIELD(type, type) FIELD(id, id))
  STRUCT(rn_cu_physical_properties, CUmemAllocationProp,
         FIELD(type, type) FIELD(export_types, requestedHandleTypes) FIELD(location, location)
         FIELD(windows_attributes, win32HandleMetaData)
         FIELD(compression, allocFlags.compressionType)
         FIELD(rdma_capable, allocFlags.gpuDirectRDMACapable))
  STRUCT(rn_cu_access, CUmemAccessDesc, FIELD(location, location) FIELD(flags, flags))
  STRUCT(rn_cu_kernel_node, CUDA_KERNEL_NODE_PARAMS_v2,
         SHAPE FIELD(function, func) FIELD(params, kernelParams) FIELD(extra, extra)
         FIELD(library_kernel, kern) FIELD(context, ctx))
  STRUCT(rn_cu_copy_3d, CUDA_MEMCPY3D,
         COPY_SIDE(from, src) COPY_SIDE(to, dst)
         FIELD(width_bytes, WidthInBytes) FIELD(height, Height) FIELD(depth, Depth))
  STRUCT(rn_cu_copy_2d, CUDA_MEMCPY2D,
         COPY_2D_SIDE(from, src) COPY_2D_SIDE(to, dst)
         FIELD(width_bytes, WidthInBytes) FIELD(height, Height))
  STRUCT(rn_cu_edge, CUgraphEdgeData,
         FIELD(from_port, from_port) FIELD(to_port, to_port) FIELD(type, type))
  STRUCT(rn_cu_fill_node, CUDA_MEMSET_NODE_PARAMS,
         FIELD(to, dst) FIELD(pitch, pitch) FIELD(value, value) FIELD(element_size, elementSize)
         FIELD(width, width) FIELD(height, height))
  STRUCT(rn_cu_host_node, CUDA_HOST_NODE_PARAMS, FIELD(function, fn) FIELD(user, userData))
  STRUCT(rn_cu_update_result, CUgraphExecUpdateResultInfo,
         FIELD(result, result) FIELD(node, errorNode) FIELD(from_node, errorFromNode))
}

void check_graph_structs() {
  STRUCT(rn_cu_pool_properties, CUmemPoolProps,
         FIELD(type, allocType) FIELD(export_types, handleTypes) FIELD(location, location)
         FIELD(most_bytes, maxSize) FIELD(usage, usage))
  STRUCT(rn_cu_attribute_value, CUlaunchAttributeValue,
         FIELD(number, priority) FIELD(domains, memSyncDomainMap)
         FIELD(window.base, accessPolicyWindow.base_ptr)
         FIELD(window.size, accessPolicyWindow.num_bytes)
         FIELD(window.hit_ratio, accessPolicyWindow.hitRatio)
         FIELD(window.hit, accessPolicyWindow.hitProp)
         FIELD(window.miss, accessPolicyWindow.missProp))
  STRUCT(rn_cu_memory_operation, CUstreamBatchMemOpParams,
         FIELD(type, operation) FIELD(address, waitValue.address) FIELD(value32, waitValue.value)
         FIELD(value, writeValue.value64) FIELD(flags, writeValue.flags))
  STRUCT(rn_cu_batch_node, CUDA_BATCH_MEM_OP_NODE_PARAMS,
         FIELD(context, ctx) FIELD(count, count) FIELD(operations, paramArray) FIELD(flags, flags))
  STRUCT(rn_cu_kernel_node_v1, CUDA_KERNEL_NODE_PARAMS_v1,
         SHAPE FIELD(function, func) FIELD(params, kernelParams) FIELD(extra, extra))
  STRUCT(rn_cu_allocation_node, CUDA_MEM_ALLOC_NODE_PARAMS,
         FIELD(properties, poolProps) FIELD(access, accessDescs)
         FIELD(access_count, accessDescCount) FIELD(size, bytesize) FIELD(address, dptr))
  STRUCT(rn_cu_conditional_node, CUDA_CONDITIONAL_NODE_PARAMS,
         FIELD(condition, handle) FIELD(type, type) FIELD(body_count, size)
         FIELD(bodies, phGraph_out) FIELD(context, ctx))
  STRUCT(rn_cu_node_params, CUgraphNodeParams,
         FIELD(type, type) FIELD(kernel, kernel) FIELD(host, host) FIELD(allocation, alloc)
         FIELD(copy.context, memcpy.copyCtx) FIELD(copy.params, memcpy.copyParams)
         FIELD(fill.params.to, memset.dst) FIELD(fill.context, memset.ctx)
         FIELD(child.graph, graph.graph) FIELD(child.ownership, graph.ownership)
         FIELD(event, eventWait.event) FIELD(event, eventRecord.event) FIELD(freed, free.dptr)
         FIELD(batch, memOp) FIELD(conditional, conditional))
  STRUCT(rn_cu_instantiation, CUDA_GRAPH_INSTANTIATE_PARAMS,
         FIELD(flags, flags) FIELD(upload_stream, hUploadStream) FIELD(error_node, hErrNode_out)
         FIELD(result, result_out))
}

void check_memory_structs() {
  STRUCT(rn_cu_ipc_handle, CUipcMemHandle, FIELD(bytes, reserved))
  STRUCT(rn_cu_ipc_handle, CUipcEventHandle, FIELD(bytes, reserved))
  STRUCT(rn_cu_ipc_handle, CUmemPoolPtrExportData, FIELD(bytes, reserved))
  STRUCT(rn_cu_external_source, CUDA_EXTERNAL_MEMORY_HANDLE_DESC,
         FIELD(type, type) FIELD(handle.fd, handle.fd) FIELD(handle.win32, handle.win32)
         FIELD(size, size) FIELD(flags, flags))
  STRUCT(rn_cu_external_image, CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC,
         FIELD(offset, offset) FIELD(shape, arrayDesc) FIELD(levels, numLevels))
  STRUCT(rn_cu_semaphore_source, CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
         FIELD(type, type) FIELD(handle.fd, handle.fd) FIELD(handle.win32, handle.win32)
         FIELD(flags, flags))
  STRUCT(rn_cu_semaphore_value, CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS,
         FIELD(value, params.fence.value) FIELD(flags, flags))
  STRUCT(rn_cu_semaphore_value, CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS,
         FIELD(value, params.fence.value) FIELD(flags, flags))
  STRUCT(rn_cu_external_range, CUDA_EXTERNAL_MEMORY_BUFFER_DESC,
         FIELD(offset, offset) FIELD(size, size) FIELD(flags, flags))
  STRUCT(rn_cu_array_shape, CUDA_ARRAY3D_DESCRIPTOR,
         FIELD(width, Width) FIELD(height, Height) FIELD(depth, Depth) FIELD(format, Format)
         FIELD(channels, NumChannels) FIELD(flags, Flags))
  STRUCT(rn_cu_texture_source, CUDA_RESOURCE_DESC,
         FIELD(type, resType) FIELD(array, res.array.hArray) FIELD(flags, flags)
         FIELD(address, res.linear.devPtr) FIELD(format, res.linear.format)
         FIELD(channels, res.linear.numChannels) FIELD(width, res.linear.sizeInBytes)
         FIELD(address, res.pitch2D.devPtr) FIELD(format, res.pitch2D.format)
         FIELD(channels, res.pitch2D.numChannels) FIELD(width, res.pitch2D.width)
         FIELD(height, res.pitch2D.height) FIELD(pitch, res.pitch2D.pitchInBytes))
  STRUCT(rn_cu_sampling, CUDA_TEXTURE_DESC,
         FIELD(address_modes, addressMode) FIELD(filter, filterMode) FIELD(flags, flags)
         FIELD(anisotropy, maxAnisotropy) FIELD(level_filter, mipmapFilterMode)
         FIELD(level_bias, mipmapLevelBias) FIELD(least_level, minMipmapLevelClamp)
         FIELD(greatest_level, maxMipmapLevelClamp) FIELD(border, borderColor))
  STRUCT(rn_cu_array_shape_2d, CUDA_ARRAY_DESCRIPTOR,
         FIELD(width, Width) FIELD(height, Height) FIELD(format, Format)
         FIELD(channels, NumChannels))
  STRUCT(rn_cu_texture_view, CUDA_RESOURCE_VIEW_DESC,
         FIELD(format, format) FIELD(width, width) FIELD(height, height) FIELD(depth, depth)
         FIELD(first_level, firstMipmapLevel) FIELD(last_level, lastMipmapLevel)
         FIELD(first_layer, firstLayer) FIELD(last_layer, lastLayer))
  STRUCT(rn_cu_copy_3d, CUDA_MEMCPY3D_PEER,
         COPY_SIDE(from, src) COPY_SIDE(to, dst)
         FIELD(from.context, srcContext) FIELD(to.context, dstContext))
  STRUCT(rn_cu_copy_attributes, CUmemcpyAttributes,
         FIELD(source_order, srcAccessOrder) FIELD(flags, flags))
  STRUCT(rn_cu_batched_copy, CUDA_MEMCPY3D_BATCH_OP,
         FIELD(from.type, src.type) FIELD(from.address, src.op.ptr.ptr)
         FIELD(from.lengths[0], src.op.ptr.rowLength) FIELD(from.lengths[1], src.op.ptr.layerHeight)
         FIELD(from.array, src.op.array.array) FIELD(from.offset, src.op.array.offset)
         FIELD(to, dst) FIELD(extent, extent) FIELD(source_order, srcAccessOrder)
         FIELD(flags, flags))
  STRUCT(rn_cu_tensor_map, CUtensorMap, FIELD(words, opaque))
}
// clang-format on

} // namespace

int main() {
  check_entries();
  check_constants();
  check_structs();
  check_graph_structs();
  check_memory_constants();
  check_memory_structs();
  std::printf("%d of %d checks hold against CUDA %d\n", checks - failures, checks, CUDA_VERSION);
  return failures != 0;
}
