#include "cpu/driver/graph_memory.h"

#include <inttypes.h>

#include "cpu/driver/allocation.h"
#include "cpu/driver/queue.h"
#include "cpu/driver/usage.h"

/* Each graph that names it holds a reference, and so does the program while `held`. */
typedef struct graph_memory {
  rn_sw_object object;
  rn_cu_address address;
  uint64_t size;
  rn_cu_device device;
  rn_cu_graph home;
  rn_cu_node freed_at_home; /* the node that frees it in its own graph, or NULL */
  bool freed_elsewhere;     /* another graph has a node that frees it */
  bool held;                /* as of the end of all that has been launched */
  bool would_be_held;       /* while a launch is being checked */
} graph_memory;

/* A GPU keeps memory mapped for its graphs until it is trimmed, and counts all of that as used. */
static struct {
  rn_sw_usage usage;
  uint64_t mapped_high;
} devices[RN_SW_MOST_DEVICES];

static void destroy_memory(rn_sw_object *object) {
  const graph_memory *memory = (graph_memory *)object;
  if (memory->address) rn_sw_free_now(memory->address);
}

static const rn_sw_class memory_class = {.name = "graph memory", .destroy = destroy_memory};

static graph_memory *memory_at(uint64_t address) {
  return rn_sw_allocation_owner(address, &memory_class);
}

static void describe_memory(const rn_sw_command *command, FILE *file) {
  fprintf(file, "\\n%" PRIu64 " bytes", memory_at(command->freed)->size);
}

/* Both keep the address in `freed`. */
static const rn_sw_command_type allocation_type = {.name = "allocation",
                                                   .node_type = RN_CU_GRAPH_NODE_TYPE_MEM_ALLOC,
                                                   .describe = describe_memory};
static const rn_sw_command_type free_type = {
    .name = "free", .node_type = RN_CU_GRAPH_NODE_TYPE_MEM_FREE, .describe = describe_memory};

static void hold(graph_memory *memory) {
  if (memory->held) return;
  memory->held = true;
  rn_sw_retain(memory);
  rn_sw_usage *usage = &devices[memory->device].usage;
  uint64_t *mapped_high = &devices[memory->device].mapped_high;
  rn_sw_usage_add(usage, memory->size);
  *mapped_high = RN_MAX(*mapped_high, usage->reserved);
}

static void let_go(graph_memory *memory) {
  memory->held = false;
  devices[memory->device].usage.used -= memory->size;
  rn_sw_release(memory);
}

static rein_status give_back(rn_sw_object *owner, uint64_t size, rn_sw_stream *stream, bool *kept) {
  graph_memory *memory = (graph_memory *)owner;
  RN_SW_CHECK(memory->held, "no launch of its graph has left these %" PRIu64 " bytes allocated",
              size);
  REIN_TRY(
      rn_sw_enqueue(stream, &(rn_sw_work){.command = RN_SW_EMPTY_COMMAND, .retained = memory}));
  let_go(memory);
  *kept = true;
  return REIN_OK;
}

static rein_status back(graph_memory *memory) {
  uint64_t total;
  rn_sw_allocation *record;
  REIN_TRY(rn_sw_device_memory(&total));
  REIN_TRY(rn_sw_check_room(memory->size, total));
  REIN_TRY(
      rn_sw_allocate_recorded(NULL, RN_CPU_MEMORY_DEVICE, memory->size, &memory->address, &record));
  rn_cpu_memory_place(memory->address, memory->device);
  record->owner = &memory->object;
  record->give_back = give_back;
  return REIN_OK;
}

static graph_memory *reusable_after(const rn_sw_node *node, const rn_cu_allocation_node *wanted) {
  graph_memory *memory = RN_SW_IS(&node->command, MEM_FREE) ? memory_at(node->command.freed) : NULL;
  return memory && memory->freed_at_home == rn_sw_handle(node) && memory->size == wanted->size &&
                 memory->device == wanted->properties.location.id
             ? memory
             : NULL;
}

/* Memory that is freed before `place` serves again, so that a captured loop does not add up. Its
 * size must be the same, as its bounds are checked. */
static graph_memory *find_reusable(const rn_sw_place *place, const rn_cu_allocation_node *wanted) {
  const rn_sw_graph *graph = place->graph;
  size_t *queue = rn_alloc_array(graph->count + 1, sizeof *queue), count = 0;
  bool *seen = rn_alloc(graph->count + 1);
  graph_memory *found = NULL;
  for (size_t i = 0; queue && seen && place->after && i < place->count; i++) {
    const rn_sw_node *node = rn_sw_find(place->after[i], &rn_sw_node_class);
    if (node && node->graph == graph && !seen[node->index])
      seen[queue[count++] = node->index] = true;
  }
  for (size_t next = 0; next < count && !found; next++) {
    const rn_sw_node *node = graph->nodes[queue[next]];
    found = reusable_after(node, wanted);
    for (size_t i = 0; i < node->after_count; i++)
      if (!seen[node->after[i]->index]) seen[queue[count++] = node->after[i]->index] = true;
  }
  rn_free(queue);
  rn_free(seen);
  return found;
}

/* Takes the command's data, on failure too. */
static rein_status add_node(rn_sw_place *place, const rn_sw_command *command,
                            graph_memory *memory) {
  rn_sw_references *retained = &place->graph->retained;
  if (!rn_sw_references_add(retained, memory)) {
    rn_free(command->data);
    return rn_sw_fail_memory();
  }
  rein_status status = rn_sw_graph_add(place, command);
  if (status == REIN_OK)
    place->graph->has_memory = true;
  else
    rn_sw_release(retained->items[--retained->count]);
  return status;
}

static rein_status check_allocation(const rn_cu_allocation_node *allocation) {
  const rn_cu_pool_properties *properties = &allocation->properties;
  RN_SW_CHECK(allocation->size, "the size is 0");
  RN_SW_CHECK(properties->type == RN_CU_MEM_ALLOCATION_TYPE_PINNED &&
                  properties->location.type == RN_CU_MEM_LOCATION_TYPE_DEVICE &&
                  !properties->export_types,
              "a graph's memory is pinned on a device, and cannot be exported");
  RN_SW_CHECK(allocation->access_count <= (allocation->access ? RN_SW_MOST_DEVICES : 0),
              "the list of access is NULL, or longer than that of devices");
  return rn_sw_check_device(properties->location.id);
}

/* The command's data is the list of access, which is only reported. */
static rein_status add_backed(rn_sw_place *place, rn_cu_allocation_node *allocation,
                              graph_memory *memory) {
  if (!memory->address) REIN_TRY(back(memory));
  rn_sw_command command = {.type = &allocation_type,
                           .data_size = allocation->access_count * sizeof(rn_cu_access),
                           .freed = memory->address};
  if (command.data_size && !(command.data = rn_memdup(allocation->access, command.data_size)))
    return rn_sw_fail_memory();
  REIN_TRY(add_node(place, &command, memory));
  memory->freed_at_home = NULL;
  allocation->address = memory->address;
  return REIN_OK;
}

static rein_status add_allocation(rn_sw_place *place, rn_cu_allocation_node *allocation) {
  REIN_TRY(check_allocation(allocation));
  graph_memory *earlier = find_reusable(place, allocation);
  if (earlier) return add_backed(place, allocation, earlier);
  RN_SW_NEW(graph_memory, memory, &memory_class);
  memory->size = allocation->size;
  memory->device = allocation->properties.location.id;
  memory->home = rn_sw_handle(place->graph);
  rein_status status = add_backed(place, allocation, memory);
  rn_sw_release(memory);
  return status;
}

static bool frees(const rn_sw_graph *graph, uint64_t address) {
  for (size_t i = 0; i < graph->count; i++) {
    const rn_sw_command *command = &graph->nodes[i]->command;
    if (RN_SW_IS(command, MEM_FREE) && command->freed == address) return true;
  }
  return false;
}

static rein_status add_free(rn_sw_place *place, rn_cu_address address) {
  graph_memory *memory = memory_at(address);
  RN_SW_CHECK(memory, "0x%llx is not from an allocation node", address);
  bool at_home = memory->home == rn_sw_handle(place->graph);
  RN_SW_CHECK(!memory->freed_at_home &&
                  !(at_home ? memory->freed_elsewhere : frees(place->graph, address)),
              "0x%llx has a free node already", address);
  REIN_TRY(add_node(place, &(rn_sw_command){.type = &free_type, .freed = address}, memory));
  if (at_home)
    memory->freed_at_home = rn_sw_handle(place->node);
  else
    memory->freed_elsewhere = true;
  return REIN_OK;
}

rein_status rn_sw_add_memory_node(rn_sw_place *place, rn_cu_node_params *params) {
  if (place->graph->owner)
    return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "a node's graph cannot be given memory nodes");
  REIN_TRY(params->type == RN_CU_GRAPH_NODE_TYPE_MEM_FREE
               ? add_free(place, params->freed)
               : add_allocation(place, &params->allocation));
  place->node->given = *params;
  return REIN_OK;
}

typedef rein_status visitor(graph_memory *memory, bool allocates, bool auto_free);

/* Visits the memory nodes in the order that they run. */
static rein_status visit(const rn_sw_snapshot *snapshot, visitor *see, bool auto_free) {
  for (size_t i = 0; snapshot->has_memory && i < snapshot->count; i++) {
    const rn_sw_step *step = &snapshot->steps[snapshot->order[i]];
    bool allocates = RN_SW_IS(&step->command, MEM_ALLOC);
    if (step->inner_count) REIN_TRY(visit(step->inner[0], see, auto_free));
    if (allocates || RN_SW_IS(&step->command, MEM_FREE))
      REIN_TRY(see(memory_at(step->command.freed), allocates, auto_free));
  }
  return REIN_OK;
}

static rein_status begin_check(graph_memory *memory, bool allocates, bool auto_free) {
  (void)allocates;
  (void)auto_free;
  memory->would_be_held = memory->held;
  return REIN_OK;
}

static rein_status check_node(graph_memory *memory, bool allocates, bool auto_free) {
  RN_SW_CHECK(!allocates || !memory->would_be_held || auto_free,
              "0x%llx is still allocated from an earlier launch", memory->address);
  RN_SW_CHECK(allocates || memory->would_be_held, "the graph frees 0x%llx, which is not allocated",
              memory->address);
  memory->would_be_held = allocates;
  return REIN_OK;
}

static rein_status apply_node(graph_memory *memory, bool allocates, bool auto_free) {
  (void)auto_free;
  (allocates ? hold : let_go)(memory);
  return REIN_OK;
}

rein_status rn_sw_check_graph_memory(const rn_sw_snapshot *snapshot, bool auto_free) {
  REIN_TRY(visit(snapshot, begin_check, auto_free));
  return visit(snapshot, check_node, auto_free);
}

void rn_sw_graph_memory_launched(const rn_sw_snapshot *snapshot) {
  (void)visit(snapshot, apply_node, false);
}

rein_status rn_sw_cuDeviceGraphMemTrim(rn_cu_device device) {
  RN_SW_ENTER();
  REIN_TRY(rn_sw_check_device(device));
  rn_sw_usage_trim(&devices[device].usage, 0);
  return REIN_OK;
}

rein_status rn_sw_cuDeviceGetGraphMemAttribute(rn_cu_device device, int attribute, void *value) {
  RN_SW_ENTER();
  REIN_TRY(rn_sw_check_device(device));
  RN_SW_REQUIRE(value);
  const rn_sw_usage *usage = &devices[device].usage;
  const uint64_t figures[] = {[RN_CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT] = usage->reserved,
                              [RN_CU_GRAPH_MEM_ATTR_USED_MEM_HIGH] = devices[device].mapped_high,
                              [RN_CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT] = usage->reserved,
                              [RN_CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH] = usage->reserved_high};
  RN_SW_CHECK((size_t)attribute < RN_COUNT(figures), "there is no attribute %d", attribute);
  *(uint64_t *)value = figures[attribute];
  return REIN_OK;
}

rein_status rn_sw_cuDeviceSetGraphMemAttribute(rn_cu_device device, int attribute, void *value) {
  RN_SW_ENTER();
  REIN_TRY(rn_sw_check_device(device));
  RN_SW_REQUIRE(value);
  rn_sw_usage *usage = &devices[device].usage;
  if (attribute == RN_CU_GRAPH_MEM_ATTR_USED_MEM_HIGH)
    return rn_sw_usage_reset(&devices[device].mapped_high, usage->reserved, value);
  RN_SW_CHECK(attribute == RN_CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH,
              "there is no attribute %d to set", attribute);
  return rn_sw_usage_reset(&usage->reserved_high, usage->reserved, value);
}
