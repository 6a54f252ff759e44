#include "cpu/instructions/special.h"

#include "base/process.h"
#include "cpu/execute/registers.h"
#include "cpu/translate/decoder.h"
#include "cpu/translate/translation.h"

typedef uint64_t reader(const rn_block *block, uint32_t thread, uint32_t part);

#define READER(name, value)                                                                        \
  static uint64_t name(const rn_block *block, uint32_t thread, uint32_t part) {                    \
    (void)block, (void)thread, (void)part;                                                         \
    return value;                                                                                  \
  }
#define LAUNCH block->run->launch
#define LANE_BIT (1U << thread % RN_LANES)

READER(thread_id, part == 0   ? (thread < LAUNCH->block[0] ? thread : thread % LAUNCH->block[0])
                  : part == 1 ? thread / LAUNCH->block[0] % LAUNCH->block[1]
                              : thread / LAUNCH->block[0] / LAUNCH->block[1])
READER(block_size, LAUNCH->block[part])
READER(block_id, block->id[part])
READER(grid_size, LAUNCH->grid[part])
READER(lane, thread % RN_LANES)
READER(lane_equal, LANE_BIT)
READER(lanes_below, LANE_BIT - 1)
READER(lanes_up_to, LANE_BIT | (LANE_BIT - 1))
READER(lanes_from, ~(LANE_BIT - 1))
READER(lanes_above, ~(LANE_BIT | (LANE_BIT - 1)))
READER(warp, thread / RN_LANES)
READER(warp_limit, rn_cpu_model.multiprocessor.threads / RN_LANES)
READER(processor, block->index % rn_cpu_multiprocessors())
READER(processors, rn_cpu_multiprocessors())
READER(grid_id, block->run->serial)
READER(dynamic_shared, LAUNCH->dynamic_shared_bytes)
READER(total_shared, block->run->shared_end - RN_SHARED_START -
                         block->run->shared_gap * block->run->kernel->shared_count)
READER(time_now, rn_now_ns())
READER(time_now_high, rn_now_ns() >> 32)
READER(environment, part == 1   ? block->run->grid_workspace >> 32
                    : part == 2 ? block->run->grid_workspace
                                : 0)
READER(reserved_start, RN_RESERVED_START)
READER(reserved_end, RN_RESERVED_START + RN_RESERVED_BYTES)
READER(reserved_limit, RN_SHARED_START)
READER(nothing, 0)

enum {
  WIDE = 1,
  BY_AXIS = 2,   /* has .x, .y and .z, and a .w that is zero */
  NUMBERED = 4,  /* ends in a number */
  BY_THREAD = 8, /* the BY_ traits from here on say what the value changes with */
  BY_LANE = 16,  /* the same in every warp */
  BY_BLOCK = 32,
  BY_TIME = 64,
  RESERVES = 128, /* an address in the driver's part of shared memory */
};

typedef struct special {
  const char *name;
  reader *read;
  unsigned traits;
} special;

/* The clock ticks once a nanosecond. */
static const special specials[] = {
    {"%tid", thread_id, BY_AXIS | BY_THREAD},
    {"%ntid", block_size, BY_AXIS},
    {"%ctaid", block_id, BY_AXIS | BY_BLOCK},
    {"%nctaid", grid_size, BY_AXIS},
    {"%laneid", lane, BY_LANE},
    {"%lanemask_eq", lane_equal, BY_LANE},
    {"%lanemask_lt", lanes_below, BY_LANE},
    {"%lanemask_le", lanes_up_to, BY_LANE},
    {"%lanemask_ge", lanes_from, BY_LANE},
    {"%lanemask_gt", lanes_above, BY_LANE},
    {"%warpid", warp, BY_THREAD},
    {"%nwarpid", warp_limit, 0},
    {"%smid", processor, BY_BLOCK},
    {"%nsmid", processors, 0},
    {"%gridid", grid_id, WIDE},
    {"%dynamic_smem_size", dynamic_shared, 0},
    {"%total_smem_size", total_shared, 0},
    {"%clock", time_now, BY_TIME},
    {"%clock_hi", time_now_high, BY_TIME},
    {"%clock64", time_now, WIDE | BY_TIME},
    {"%globaltimer", time_now, WIDE | BY_TIME},
    {"%globaltimer_lo", time_now, BY_TIME},
    {"%globaltimer_hi", time_now_high, BY_TIME},
    {"%reserved_smem_offset_begin", reserved_start, RESERVES},
    {"%reserved_smem_offset_end", reserved_end, RESERVES},
    {"%reserved_smem_offset_cap", reserved_limit, RESERVES},
    {"%reserved_smem_offset_", reserved_start, RESERVES | NUMBERED},
    {"%current_graph_exec", nothing, WIDE},
    {"%envreg", environment, NUMBERED},
    {"%pm", nothing, NUMBERED},
};

static const rn_op *op_special(rn_block *block, const rn_op *op) {
  const special *s = op->detail;
  if (s->traits & BY_TIME) block->failed_waits = 0;
  if (!(s->traits & (BY_THREAD | BY_LANE)))
    return rn_broadcast(block, op, s->read(block, 0, op->mode));
  rn_register *result = &block->registers[op->values[0]];
  uint32_t varying = s->traits & BY_THREAD ? RN_VARYING : 0;
  char *lanes = rn_begin_write(block, result, varying);
  RN_EACH_BIT (w, varying ? block->active.warps : 1)
    for (uint32_t thread = w * RN_LANES; thread < (w + 1) * RN_LANES; thread++)
      ((uint32_t *)lanes)[thread] = (uint32_t)s->read(block, thread, op->mode);
  rn_end_write(block, result, lanes, varying);
  return op + 1;
}

static bool matches(const special *s, const char *name, uint32_t *part) {
  size_t size = strlen(s->name);
  if (strncmp(name, s->name, size) != 0) return false;
  const char *rest = name + size;
  *part = 0;
  if (s->traits & BY_AXIS) {
    static const char axes[] = "xyzwrgba";
    const char *axis = rest[0] == '.' && rest[1] && !rest[2] ? strchr(axes, rest[1]) : NULL;
    if (axis) *part = (uint32_t)(axis - axes) % 4;
    return axis;
  }
  for (; s->traits & NUMBERED && *rest >= '0' && *rest <= '9' && *part < 32; rest++)
    *part = 10 * *part + (uint32_t)(*rest - '0');
  return !*rest || (s->read == nothing && strcmp(rest, "_64") == 0);
}

bool rn_read_special(rn_decoder *d, const char *name, rn_value *value) {
  for (const special *s = specials; s < specials + RN_COUNT(specials); s++) {
    uint32_t part;
    if (!matches(s, name, &part)) continue;
    *value = 0;
    if (s->traits & BY_AXIS && part == 3) return true;
    if (s->traits & RESERVES) d->loader->program->reserves_shared = true;
    *value = rn_fresh(d, s->traits & WIDE ? RN_B64 : RN_B32);
    rn_emit(
        d, (rn_op){.run = op_special,
                   RN_VALUES(*value),
                   .results = 1,
                   .detail = s,
                   .mode = part,
                   .flags = RN_OP_PURE | (s->traits & (BY_BLOCK | BY_TIME) ? 0 : RN_OP_INVARIANT)});
    return true;
  }
  return false;
}

const char *rn_special_register_name(size_t index) {
  return index < RN_COUNT(specials) ? specials[index].name : NULL;
}
