/* Random programs with tangled control flow, against a model that runs one thread at a time. They
 * catch a register that is shared, hoisted or written without a mask when it must not be. */
#include <stdlib.h>

#include "base/text.h"
#include "snippet.h"

#define PROGRAMS 400
#define MAX_STEPS 60
#define REGISTERS 12
#define BUDGET 9 /* backward branches that a thread may take */

typedef enum action {
  SET,
  COPY,
  ADD,
  XOR,
  WIDEN,
  TEST,
  STORE,
  LOAD,
  CALL,
  SKIP,
  LOOP,
  END,
  ACTIONS
} action;

typedef struct step {
  action action;
  uint32_t to, a, b, number;
  uint32_t guard; /* 0 to 2 for a predicate, 3 to 5 for its negation; otherwise none */
} step;

typedef struct program {
  step steps[MAX_STEPS];
  uint32_t count;
  uint32_t by_block; /* the registers up to this one may start with the block's index */
} program;

static uint32_t below(uint64_t *seed, uint32_t limit) {
  return (uint32_t)(test_random(seed) % limit);
}

static void generate(uint64_t seed, program *p) {
  p->count = 5 + below(&seed, MAX_STEPS - 5);
  for (uint32_t i = 0; i < p->count; i++) {
    step *s = &p->steps[i];
    s->action = below(&seed, ACTIONS);
    s->to = 1 + below(&seed, REGISTERS);
    s->a = 1 + below(&seed, REGISTERS);
    s->b = 1 + below(&seed, REGISTERS);
    s->guard = below(&seed, s->action >= SKIP ? 7 : 24);
    if (s->action == END && below(&seed, 4)) s->action = TEST;
    s->number = s->action == SKIP   ? i + 1 + below(&seed, RN_MIN(p->count - i, 12))
                : s->action == LOOP ? below(&seed, i + 1)
                                    : below(&seed, 1000);
  }
}

static void write_step(rn_text *text, const step *s) {
  char guard[8] = "";
  if (s->guard < 6)
    rn_format(guard, sizeof guard, "@%s%%p%u", s->guard < 3 ? "" : "!", s->guard % 3);
  switch (s->action) {
  case SET: rn_text_printf(text, "%s mov.u32 %%r%u, %u;", guard, s->to, s->number); break;
  case COPY: rn_text_printf(text, "%s mov.u32 %%r%u, %%r%u;", guard, s->to, s->a); break;
  case ADD:
    rn_text_printf(text, "%s mad.lo.u32 %%r%u, %%r%u, 3, %%r%u;", guard, s->to, s->a, s->b);
    break;
  case XOR:
    rn_text_printf(text, "{ .reg .b32 x; shr.u32 x, %%r%u, 2; %s xor.b32 %%r%u, x, %%r%u; }", s->a,
                   guard, s->to, s->b);
    break;
  case WIDEN:
    rn_text_printf(text,
                   "{ .reg .b64 x; mov.b64 x, {%%r%u, %%r%u}; %s mov.b64 {%%r%u, _}, %%d1; %s "
                   "add.u64 %%d1, %%d1, x; }",
                   s->a, s->b, guard, s->to, guard);
    break;
  case TEST:
    rn_text_printf(text, "{ .reg .b32 x; and.b32 x, %%r%u, %u; %s setp.eq.u32 %%p%u, x, 0; }", s->a,
                   1U << s->number % 7, guard, s->to % 3);
    break;
  case STORE: rn_text_printf(text, "%s st.shared.u32 [%%r20], %%r%u;", guard, s->a); break;
  case LOAD: rn_text_printf(text, "%s ld.shared.u32 %%r%u, [%%r20];", guard, s->to); break;
  case CALL: rn_text_printf(text, "%s call (%%r%u), odd_part, (%%r%u);", guard, s->to, s->a); break;
  case SKIP: rn_text_printf(text, "%s bra L%u;", guard, s->number); break;
  case LOOP:
    rn_text_printf(
        text, "setp.eq.u32 %%p3, %%r21, 0; @%%p3 bra SUM; sub.u32 %%r21, %%r21, 1; %s bra L%u;",
        guard, s->number);
    break;
  default: rn_text_printf(text, "%s exit;", guard);
  }
}

static uint32_t start_of(const program *p, uint32_t r) {
  return r <= p->by_block ? r % 5 : (r % 3 + 4) % 5;
}

/* The registers start as a mix of what varies by thread, by lane, by block, and not at all. */
static void write_program(rn_text *text, const program *p) {
  static const char *const starts[] = {"%t", "%lane", "%b", "%g", "5"};
  for (uint32_t r = 1; r <= REGISTERS; r++)
    rn_text_printf(text, "add.u32 %%r%u, %s, %u;", r, starts[start_of(p, r)], r);
  rn_text_printf(text,
                 "setp.lt.u32 %%p0, %%t, 64; setp.lt.u32 %%p1, %%lane, 9; setp.eq.u32 %%p2, %%b, 3;"
                 "mad.lo.u32 %%r20, %%t, 4, %%s; st.shared.u32 [%%r20], 0; mov.u32 %%r21, %d; "
                 "mov.u64 %%d1, 0;",
                 BUDGET);
  for (uint32_t i = 0; i < p->count; i++) {
    rn_text_printf(text, "\nL%u: ", i);
    write_step(text, &p->steps[i]);
  }
  rn_text_printf(text, "\nL%u: SUM:", p->count);
  for (uint32_t r = 1; r <= REGISTERS; r += 2)
    rn_text_printf(text, "mad.lo.u32 %%r0, %%r0, 31, %%r%u;", r);
}

static uint32_t model(const program *p, uint32_t g, uint32_t threads) {
  const uint32_t t = g % threads, starts[] = {t, t % 32, g / threads, g, 5};
  uint32_t r[REGISTERS + 1] = {0}, memory = 0, wide_low = 0, budget = BUDGET;
  bool holds[3] = {t < 64, t % 32 < 9, g / threads == 3};
  for (uint32_t i = 1; i <= REGISTERS; i++)
    r[i] = starts[start_of(p, i)] + i;
  for (uint32_t next = 0; next < p->count;) {
    const step *s = &p->steps[next++];
    uint32_t a = r[s->a];
    if (s->action == LOOP && !budget--) break;
    if (s->guard < 6 && holds[s->guard % 3] != (s->guard < 3)) continue;
    switch (s->action) {
    case SET: r[s->to] = s->number; break;
    case COPY: r[s->to] = a; break;
    case ADD: r[s->to] = 3 * a + r[s->b]; break;
    case XOR: r[s->to] = a >> 2 ^ r[s->b]; break;
    case WIDEN: r[s->to] = wide_low, wide_low += a; break;
    case TEST: holds[s->to % 3] = !(a & 1U << s->number % 7); break;
    case STORE: memory = a; break;
    case LOAD: r[s->to] = memory; break;
    case CALL: r[s->to] = (a | 256) >> __builtin_ctz(a | 256); break;
    case END: return 0;
    default: next = s->number;
    }
  }
  for (uint32_t i = 1; i <= REGISTERS; i += 2)
    r[0] = 31 * r[0] + r[i];
  return r[0];
}

static void check_programs(void **state, uint32_t count, uint32_t blocks, uint32_t by_block) {
  for (uint32_t seed = 0; seed < (ON_GPU ? PROGRAMS / 10 : count); seed++) {
    const uint32_t threads = seed % 2 ? 128 : 1 + seed * 7 % 150;
    RN_AT_EXIT(rn_text_free) rn_text text = {0};
    program p = {.by_block = by_block};
    generate(seed, &p);
    write_program(&text, &p);
    RUN(text.data,
        ".func (.reg .b32 r) odd_part(.reg .b32 n) { .reg .b32 x; .reg .pred p; or.b32 r, n, 256;"
        "L: and.b32 x, r, 1; setp.ne.u32 p, x, 0; @p ret; shr.u32 r, r, 1; bra L; }",
        threads, .blocks = blocks);
    assert_results(blocks * threads, model(&p, g, threads));
  }
}

static void random_programs_give_the_models_results(void **state) {
  check_programs(state, PROGRAMS, 5, REGISTERS);
}

/* With many blocks for one worker, and much that they share, most of the blocks are replays. */
static void replayed_blocks_give_the_models_results(void **state) {
  assert_int_equal(setenv("REIN_CPU_THREADS", "1", 1), 0);
  check_programs(state, 3 * PROGRAMS, 8, 2);
  assert_int_equal(unsetenv("REIN_CPU_THREADS"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(random_programs_give_the_models_results),
                                     DEVICE_TEST(replayed_blocks_give_the_models_results)};
  return RUN_DEVICE_TESTS(tests);
}
