/* The nodes whose parameters the runtime states otherwise than the driver: kernels, copies, and
 * those that the driver wants a context for. */
#include "shims/libcudart/copy.h"
#include "shims/libcudart/registry.h"

#define NEW_NODE                                                                                   \
  (rn_cu_node *, node), (rn_cu_graph, graph), (const rn_cu_node *, after), (size_t, count)
#define NODE_IN_EXECUTABLE (rn_cu_executable, executable), (rn_cu_node, node)

static rein_status kernel_to_driver(const rn_rt_kernel_node *kernel, rn_cu_kernel_node *out) {
  RN_RT_REQUIRE(kernel);
  *out = (rn_cu_kernel_node){
      .shared_bytes = kernel->shared_bytes, .params = kernel->params, .extra = kernel->extra};
  memcpy(out->grid, &kernel->grid, sizeof out->grid);
  memcpy(out->block, &kernel->block, sizeof out->block);
  return rn_rt_function(kernel->function, &out->function);
}

RN_RT_CALL(cudaGraphAddKernelNode, NEW_NODE, (const rn_rt_kernel_node *, kernel)) {
  rn_cu_kernel_node converted;
  REIN_TRY(kernel_to_driver(kernel, &converted));
  return DRIVER->cuGraphAddKernelNode(node, graph, after, count, &converted);
}

RN_RT_CALL(cudaGraphKernelNodeSetParams, (rn_cu_node, node), (const rn_rt_kernel_node *, kernel)) {
  rn_cu_kernel_node converted;
  REIN_TRY(kernel_to_driver(kernel, &converted));
  return DRIVER->cuGraphKernelNodeSetParams(node, &converted);
}

RN_RT_CALL(cudaGraphExecKernelNodeSetParams, NODE_IN_EXECUTABLE,
           (const rn_rt_kernel_node *, kernel)) {
  rn_cu_kernel_node converted;
  REIN_TRY(kernel_to_driver(kernel, &converted));
  return DRIVER->cuGraphExecKernelNodeSetParams(executable, node, &converted);
}

RN_RT_CALL(cudaGraphKernelNodeGetParams, (rn_cu_node, node), (rn_rt_kernel_node *, kernel)) {
  RN_RT_REQUIRE(kernel);
  rn_cu_kernel_node found;
  REIN_TRY(DRIVER->cuGraphKernelNodeGetParams(node, &found));
  *kernel = (rn_rt_kernel_node){.function = rn_rt_host_function(found.function),
                                .shared_bytes = found.shared_bytes,
                                .params = found.params,
                                .extra = found.extra};
  memcpy(&kernel->grid, found.grid, sizeof found.grid);
  memcpy(&kernel->block, found.block, sizeof found.block);
  return REIN_OK;
}

/* Defines the calls that add a copy, change it, and change it in an executable graph. The body that
 * follows fills `out` from the parameters. */
#define COPY_NODE(added, changed, ...)                                                             \
  static rein_status describe_##added RN_API_PARAMETERS(__VA_ARGS__, (rn_cu_copy_3d *, out));      \
  RN_RT_CALL(cudaGraphAdd##added, NEW_NODE, __VA_ARGS__) {                                         \
    DESCRIBE(added, __VA_ARGS__);                                                                  \
    return DRIVER->cuGraphAddMemcpyNode(node, graph, after, count, &out, rn_rt_current_context()); \
  }                                                                                                \
  RN_RT_CALL(cudaGraph##changed, (rn_cu_node, node), __VA_ARGS__) {                                \
    DESCRIBE(added, __VA_ARGS__);                                                                  \
    return DRIVER->cuGraphMemcpyNodeSetParams(node, &out);                                         \
  }                                                                                                \
  RN_RT_CALL(cudaGraphExec##changed, NODE_IN_EXECUTABLE, __VA_ARGS__) {                            \
    DESCRIBE(added, __VA_ARGS__);                                                                  \
    return DRIVER->cuGraphExecMemcpyNodeSetParams(executable, node, &out,                          \
                                                  rn_rt_current_context());                        \
  }                                                                                                \
  static rein_status describe_##added RN_API_PARAMETERS(__VA_ARGS__, (rn_cu_copy_3d *, out))
#define DESCRIBE(added, ...)                                                                       \
  rn_cu_copy_3d out;                                                                               \
  REIN_TRY(describe_##added RN_API_ARGUMENTS(__VA_ARGS__, (, &out)))

COPY_NODE(MemcpyNode, MemcpyNodeSetParams, (const rn_rt_copy_3d *, copy)) {
  return rn_rt_copy_to_driver(copy, out);
}

COPY_NODE(MemcpyNode1D, MemcpyNodeSetParams1D, (void *, to), (void *, from), (size_t, size),
          (rn_rt_direction, direction)) {
  return rn_rt_flat_copy(to, from, size, direction, out);
}

COPY_NODE(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol, (const void *, symbol), (void *, from),
          (size_t, size), (size_t, offset), (rn_rt_direction, direction)) {
  void *to;
  REIN_TRY(rn_rt_symbol_range(symbol, offset, size, true, direction, &to));
  return rn_rt_flat_copy(to, from, size, direction, out);
}

COPY_NODE(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol, (void *, to), (const void *, symbol),
          (size_t, size), (size_t, offset), (rn_rt_direction, direction)) {
  void *from;
  REIN_TRY(rn_rt_symbol_range(symbol, offset, size, false, direction, &from));
  return rn_rt_flat_copy(to, from, size, direction, out);
}

RN_RT_CALL(cudaGraphMemcpyNodeGetParams, (rn_cu_node, node), (rn_rt_copy_3d *, copy)) {
  RN_RT_REQUIRE(copy);
  rn_cu_copy_3d found;
  REIN_TRY(DRIVER->cuGraphMemcpyNodeGetParams(node, &found));
  return rn_rt_copy_from_driver(&found, copy);
}

RN_RT_CALL(cudaGraphAddMemsetNode, NEW_NODE, (const rn_cu_fill_node *, fill)) {
  return DRIVER->cuGraphAddMemsetNode(node, graph, after, count, fill, rn_rt_current_context());
}

RN_RT_CALL(cudaGraphExecMemsetNodeSetParams, NODE_IN_EXECUTABLE, (const rn_cu_fill_node *, fill)) {
  return DRIVER->cuGraphExecMemsetNodeSetParams(executable, node, fill, rn_rt_current_context());
}

RN_RT_CALL(cudaGraphConditionalHandleCreate, (uint64_t *, condition), (rn_cu_graph, graph),
           (unsigned, initial), (unsigned, flags)) {
  return DRIVER->cuGraphConditionalHandleCreate(condition, graph, rn_rt_current_context(), initial,
                                                flags);
}

/* The runtime's record of any node has the driver's size, and each kind's members start at the
 * same place. */
static rein_status params_to_driver(const rn_cu_node_params *params, rn_cu_node_params *out) {
  RN_RT_REQUIRE(params);
  *out = *params;
  switch (params->type) {
  case RN_CU_GRAPH_NODE_TYPE_KERNEL: {
    rn_rt_kernel_node kernel;
    memcpy(&kernel, &params->kernel, sizeof kernel);
    return kernel_to_driver(&kernel, &out->kernel);
  }
  case RN_CU_GRAPH_NODE_TYPE_MEMCPY: {
    rn_rt_copy_3d copy;
    memcpy(&copy, &params->copy.params, sizeof copy);
    out->copy.context = rn_rt_current_context();
    return rn_rt_copy_to_driver(&copy, &out->copy.params);
  }
  case RN_CU_GRAPH_NODE_TYPE_MEMSET: out->fill.context = rn_rt_current_context(); break;
  case RN_CU_GRAPH_NODE_TYPE_CONDITIONAL: out->conditional.context = rn_rt_current_context(); break;
  default: break;
  }
  return REIN_OK;
}

static rein_status add_node(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                            const rn_cu_edge *edges, size_t count, rn_cu_node_params *params) {
  rn_cu_node_params converted;
  REIN_TRY(params_to_driver(params, &converted));
  REIN_TRY(DRIVER->cuGraphAddNode_v2(node, graph, after, edges, count, &converted));
  if (params->type == RN_CU_GRAPH_NODE_TYPE_MEM_ALLOC)
    params->allocation.address = converted.allocation.address;
  else if (params->type == RN_CU_GRAPH_NODE_TYPE_CONDITIONAL)
    params->conditional.bodies = converted.conditional.bodies;
  else if (params->type == RN_CU_GRAPH_NODE_TYPE_GRAPH)
    params->child.graph = converted.child.graph;
  return REIN_OK;
}

#define ADD_NODE_WITH_EDGES(name)                                                                  \
  RN_RT_CALL(name, (rn_cu_node *, node), (rn_cu_graph, graph), (const rn_cu_node *, after),        \
             (const rn_cu_edge *, edges), (size_t, count), (rn_cu_node_params *, params)) {        \
    return add_node(node, graph, after, edges, count, params);                                     \
  }

#if RN_RT_VERSION >= 13000
ADD_NODE_WITH_EDGES(cudaGraphAddNode)
#else
ADD_NODE_WITH_EDGES(cudaGraphAddNode_v2)

RN_RT_CALL(cudaGraphAddNode, NEW_NODE, (rn_cu_node_params *, params)) {
  return add_node(node, graph, after, NULL, count, params);
}
#endif

RN_RT_CALL(cudaGraphNodeSetParams, (rn_cu_node, node), (rn_cu_node_params *, params)) {
  rn_cu_node_params converted;
  REIN_TRY(params_to_driver(params, &converted));
  return DRIVER->cuGraphNodeSetParams(node, &converted);
}

RN_RT_CALL(cudaGraphExecNodeSetParams, NODE_IN_EXECUTABLE, (rn_cu_node_params *, params)) {
  rn_cu_node_params converted;
  REIN_TRY(params_to_driver(params, &converted));
  return DRIVER->cuGraphExecNodeSetParams(executable, node, &converted);
}
