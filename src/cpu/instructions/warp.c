/* Exchanges between the lanes of a warp. */
#include "cpu/execute/collective.h"
#include "cpu/execute/registers.h"
#include "cpu/instructions/special.h"
#include "cpu/translate/decoder.h"

enum { UP, DOWN, BUTTERFLY, INDEXED };

/* The lane that `lane` reads; or if that is out of range, its own plus 32. */
RN_INLINE u32 shuffle_source(u32 lane, u32 operand, u32 control, u32 mode) {
  s32 offset = (s32)(operand & 31), segment = (s32)(control >> 8 & 31), self = (s32)lane;
  s32 start = self & segment, limit = start | ((s32)control & 31 & ~segment);
  s32 up = self - offset, down = self + offset, across = self ^ offset,
      indexed = start | (offset & ~segment);
  s32 source = mode == UP ? up : mode == DOWN ? down : mode == BUTTERFLY ? across : indexed;
  s32 beyond = mode == UP ? limit - source : source - limit;
  return beyond > 0 ? lane + RN_LANES : (u32)source;
}

RN_FAST3(source_lane, u32, u32, u32, u32, shuffle_source(a, b, c, mode))
RN_FAST1(is_in_range, pred, u32, a < RN_LANES)

static bool shuffle(const rn_warp *warp) {
  RN_EACH_BIT (lane, warp->lanes)
    warp->out->u32[lane] = warp->in[0]->u32[warp->in[1]->u32[lane] % RN_LANES];
  return true;
}

static const rn_op *op_active_mask(rn_block *block, const rn_op *op) {
  rn_register *result = &block->registers[op->values[0]];
  char *lanes = rn_begin_write(block, result, RN_VARYING);
  RN_EACH_BIT (warp, block->active.warps)
    for (unsigned lane = 0; lane < RN_LANES; lane++)
      ((uint32_t *)lanes)[warp * RN_LANES + lane] = block->active.lanes[warp];
  rn_end_write(block, result, lanes, RN_VARYING);
  return op + 1;
}

static rn_value active_mask(rn_decoder *d) {
  rn_value mask = rn_fresh(d, RN_B32);
  rn_emit(d, (rn_op){.run = op_active_mask, RN_VALUES(mask), .results = 1});
  return mask;
}

/* The forms from before .sync involve whichever lanes are there. */
static rn_value members(rn_decoder *d, uint32_t index) {
  return rn_take(d, "sync") ? rn_in(d, index, RN_B32) : active_mask(d);
}

static bool decode_shfl(rn_decoder *d) {
  static const rn_collective collective = {"shfl.sync", shuffle, true};
  int direction =
      RN_TAKE_CHOICE(d, {"up", UP}, {"down", DOWN}, {"bfly", BUTTERFLY}, {"idx", INDEXED});
  rn_value lane, mask = members(d, 4), value = rn_in(d, 1, RN_B32), result = rn_fresh(d, RN_B32);
  rn_read_special(d, "%laneid", &lane);
  rn_value source = RN_APPLY(d, &source_lane, (uint32_t)direction, lane, rn_in(d, 2, RN_B32),
                             rn_in(d, 3, RN_B32));
  rn_value in_range = RN_APPLY(d, &is_in_range, 0, source);
  rn_emit(d, (rn_op){RN_COLLECTIVE(&collective), RN_VALUES(result, value, source, mask),
                     .results = 1, .mode = (uint32_t)direction});
  const rn_ptx_operand *second = rn_out_first(d, 0, RN_B32, result);
  if (second) rn_write(d, second, RN_PRED, in_range);
  return direction != RN_ABSENT && rn_take(d, "b32");
}

static void give_all(rn_warp_register *result, uint32_t value) {
  for (unsigned lane = 0; lane < RN_LANES; lane++)
    result->u32[lane] = value;
}

enum { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT };

static bool vote(const rn_warp *warp) {
  const uint32_t ballot = warp->block->vectors->ballot(warp->in[0]->u32) & warp->lanes;
  const uint32_t answers[] = {[VOTE_ALL] = ballot == warp->lanes,
                              [VOTE_ANY] = ballot != 0,
                              [VOTE_UNIFORM] = !ballot || ballot == warp->lanes,
                              [VOTE_BALLOT] = ballot};
  give_all(warp->out, answers[warp->op->mode]);
  return true;
}

static void emit_simple(rn_decoder *d, const rn_collective *collective, uint32_t mode, rn_type to,
                        rn_type from) {
  rn_value mask = members(d, 2), value = rn_in(d, 1, from), result = rn_fresh(d, to);
  rn_emit(d, (rn_op){RN_COLLECTIVE(collective), RN_VALUES(result, value, mask), .results = 1,
                     .mode = mode});
  rn_out(d, 0, to, result);
}

static bool decode_vote(rn_decoder *d) {
  static const rn_collective collective = {"vote.sync", vote, false};
  int question = RN_TAKE_CHOICE(d, {"all", VOTE_ALL}, {"any", VOTE_ANY}, {"uni", VOTE_UNIFORM},
                                {"ballot", VOTE_BALLOT});
  rn_type type = question == VOTE_BALLOT ? RN_B32 : RN_PRED;
  emit_simple(d, &collective, (uint32_t)question, type, RN_PRED);
  return question != RN_ABSENT && rn_take_type(d) == type;
}

enum { MATCH_ANY = 0, MATCH_ALL = 1, MATCH_WIDE = 2 };

static bool match(const rn_warp *warp) {
  const rn_warp_register *in = warp->in[0];
  for (uint32_t rest = warp->lanes, same; rest; rest &= ~same) {
    unsigned first = rn_lowest_bit(rest);
    same = 0;
    RN_EACH_BIT (lane, rest)
      same |= (uint32_t)(warp->op->mode & MATCH_WIDE ? in->u64[lane] == in->u64[first]
                                                     : in->u32[lane] == in->u32[first])
              << lane;
    bool all = same == warp->lanes;
    RN_EACH_BIT (lane, same) {
      warp->out[0].u32[lane] = all || !(warp->op->mode & MATCH_ALL) ? same : 0;
      warp->out[1].u32[lane] = all;
    }
  }
  return true;
}

static bool decode_match(rn_decoder *d) {
  static const rn_collective collective = {"match.sync", match, false};
  int question = RN_TAKE_CHOICE(d, {"any", MATCH_ANY}, {"all", MATCH_ALL});
  rn_type type = rn_take_type(d);
  rn_value mask = members(d, 2), value = rn_in(d, 1, type);
  rn_value peers = rn_fresh(d, RN_B32), all = rn_fresh(d, RN_PRED);
  rn_emit(d, (rn_op){RN_COLLECTIVE(&collective), RN_VALUES(peers, all, value, mask), .results = 2,
                     .mode = (uint32_t)question | (type == RN_B64 ? MATCH_WIDE : 0U)});
  const rn_ptx_operand *second = rn_out_first(d, 0, RN_B32, peers);
  if (second) rn_write(d, second, RN_PRED, all);
  return question != RN_ABSENT && (type == RN_B32 || type == RN_B64);
}

/* A reduction's `mode` is one operation, and perhaps the flag. */
enum { ADD, MINIMUM, MAXIMUM, AND, OR, XOR, SIGNED = 8 };

static bool reduce(const rn_warp *warp) {
  /* Flipping the top bit makes signed numbers compare as unsigned ones. */
  const uint32_t flip = warp->op->mode & SIGNED ? 1U << 31 : 0;
  uint32_t sum = 0, least = UINT32_MAX, greatest = 0, all = UINT32_MAX, any = 0, parity = 0;
  RN_EACH_BIT (lane, warp->lanes) {
    uint32_t value = warp->in[0]->u32[lane];
    sum += value;
    least = RN_MIN(least, value ^ flip);
    greatest = RN_MAX(greatest, value ^ flip);
    all &= value;
    any |= value;
    parity ^= value;
  }
  const uint32_t answers[] = {
      [ADD] = sum,   [MINIMUM] = least ^ flip, [MAXIMUM] = greatest ^ flip, [AND] = all, [OR] = any,
      [XOR] = parity};
  give_all(warp->out, answers[warp->op->mode % SIGNED]);
  return true;
}

static bool decode_redux(rn_decoder *d) {
  static const rn_collective collective = {"redux.sync", reduce, false};
  int action = RN_TAKE_CHOICE(d, {"add", ADD}, {"min", MINIMUM}, {"max", MAXIMUM}, {"and", AND},
                              {"or", OR}, {"xor", XOR});
  rn_type type = rn_take_type(d);
  emit_simple(d, &collective, (uint32_t)action | (type == RN_S32 ? SIGNED : 0U), type, type);
  return action != RN_ABSENT && (type == RN_U32 || type == RN_S32 || type == RN_B32);
}

static bool decode_activemask(rn_decoder *d) {
  rn_out(d, 0, RN_B32, active_mask(d));
  return rn_take(d, "b32");
}

static const rn_instruction instructions[] = {
    {"shfl", decode_shfl, ""},
    {"vote", decode_vote, ""},
    {"match", decode_match, ""},
    {"redux", decode_redux, "integers"},
    {"activemask", decode_activemask, ""},
};
RN_FAMILY(rn_warp_family, "Warp exchanges", instructions);
