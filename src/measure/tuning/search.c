/* rein_tuner_search(): which variants to try, what to make of each, and when to stop. */
#include <math.h>

#include "base/host.h"
#include "measure/tuning/builders.h"
#include "measure/tuning/strategy.h"
#include "measure/tuning/trial.h"
#include "measure/tuning/tuner.h"
#include "object/descriptor.h"
#include "object/descriptor_output.h"
#include "runtime/stream.h"

#define MOST_WITHOUT_BUDGET 100000

/* What the caller asked for, and what has come of it. */
typedef struct request {
  rn_tuner *tuner;
  rn_problem *problem;
  rein_stream stream;
  const rein_arg *args;
  size_t count;
  rein_search_desc desc;
  rn_key judging;     /* what every outcome rests on, beside its variant's shape */
  rn_key formats;     /* which a verdict of wrong rests on too */
  uint64_t signature; /* of the space, the rules and that */
  uint64_t arguments; /* a hash of their sizes and integers */
  rein_search_result result;
} request;

/* One pass over the space. A second is needed only if the stored results prove wrong. */
typedef struct search {
  request *asked;
  rn_strategy strategy;
  rn_builders builders;
  rn_trials trials;
  const rn_result *stored_best;
  double best_us;
  uint64_t began_ns, earlier_ms;
  size_t tried, done, total; /* the first counts earlier searches too */
  bool has_run, must_start_again;
} search;

static void search_close(search *self) {
  rn_builders_close(&self->builders);
  rn_trials_close(&self->trials);
  rn_strategy_free(&self->strategy);
}

static bool allows(void *user, uint64_t number) {
  const request *asked = user;
  rn_point point;
  rn_space_point(&asked->tuner->space, number, &point);
  return rn_rules_allow(&asked->tuner->rules, asked->problem->text, &point.variant);
}

static uint64_t setup_of(const request *asked, const rein_variant *variant, int outcome) {
  RN_DIVERTED(attempt);
  rein_launch_desc shape;
  rn_key key = asked->judging;
  if (rn_rules_shape(&asked->tuner->rules, asked->problem->text, variant, &shape) != REIN_OK)
    return 0;
  const int64_t sizes[] = {shape.grid.x,
                           shape.grid.y,
                           shape.grid.z,
                           shape.block.x,
                           shape.block.y,
                           shape.block.z,
                           shape.cluster.x,
                           shape.cluster.y,
                           shape.cluster.z,
                           shape.cooperative,
                           (int64_t)shape.shared_bytes};
  rn_key_add(&key, sizes, sizeof sizes);
  if (outcome == REIN_VARIANT_WRONG) rn_key_add_key(&key, asked->formats);
  return key.low;
}

static uint64_t spent_ms(const search *self) {
  return self->earlier_ms + (rn_now_ns() - self->began_ns) / RN_NS_PER_MS;
}

static uint64_t timeout_ns(const request *asked) {
  return (uint64_t)ceil(asked->desc.timeout_ms * RN_NS_PER_MS);
}

/* While nothing has been right, a failure may be the arguments' fault, so it holds only for those.
 * A hang holds only for a timeout no longer than its own. */
static bool still_holds(request *asked, const rn_result *result, bool any_is_right) {
  const rn_record *record = &result->record;
  if (record->setup != setup_of(asked, &result->variant, record->kind) ||
      !allows(asked, result->number))
    return false;
  if (record->kind == REIN_VARIANT_HUNG && timeout_ns(asked) > record->ns) return false;
  return rn_result_is_right(result) || any_is_right || record->count == asked->arguments;
}

static rein_status take_stored(search *self, const rn_result *result) {
  request *asked = self->asked;
  if (!still_holds(asked, result, self->stored_best)) {
    rn_problem_discard(asked->problem, result->number);
    return REIN_OK;
  }
  bool is_right = rn_result_is_right(result);
  if (is_right && !self->stored_best) {
    self->stored_best = result;
    self->best_us = result->variant.median_us;
  }
  self->done++;
  if (result->record.search == asked->signature) {
    self->tried++;
    self->earlier_ms = RN_MAX(self->earlier_ms, result->record.spent_ms);
  }
  return rn_strategy_note(&self->strategy, result->number,
                          is_right ? result->variant.median_us : INFINITY);
}

static rein_status take_all_stored(search *self) {
  const rn_problem *problem = self->asked->problem;
  const rn_result **ranked;
  size_t count;
  rein_status status = rn_problem_rank(problem, &ranked, &count);
  for (size_t i = 0; status == REIN_OK && i < count; i++)
    status = take_stored(self, ranked[i]);
  rn_free(ranked);
  if (problem->best && problem->choice.search == self->asked->signature)
    self->earlier_ms = RN_MAX(self->earlier_ms, problem->choice.spent_ms);
  return status;
}

static bool has_references(const request *asked) {
  for (size_t i = 0; i < asked->desc.output_count; i++)
    if (asked->desc.outputs[i].expected) return true;
  return false;
}

/* The first variant that is allowed and not known to fail, which the others are held to. One that
 * differed from another search's standard counts, since the values may have been put in a new order
 * for that very reason. False if none is near the start. */
static bool find_first(request *asked, uint64_t *number) {
  for (*number = 0; *number < RN_MIN(asked->tuner->space.size, MOST_WITHOUT_BUDGET); ++*number) {
    const rn_result *known = rn_problem_outcome(asked->problem, *number);
    if (!known ? allows(asked, *number)
               : rn_result_is_right(known) ||
                     (known->variant.outcome == REIN_VARIANT_WRONG &&
                      known->record.search != asked->signature && !has_references(asked)))
      return true;
  }
  return false;
}

static bool is_out_of_time(const search *self) {
  double budget = self->asked->desc.budget_ms;
  return budget > 0 && (double)spent_ms(self) >= budget && isfinite(self->best_us);
}

static bool may_try_more(const search *self) {
  uint64_t most = self->asked->desc.most_variants;
  return !is_out_of_time(self) && (!most || self->tried + self->builders.outstanding < most);
}

static rn_record record_of(const search *self, const rein_variant *variant, int kind) {
  return (rn_record){.problem = self->asked->problem->text,
                     .variant = variant->name,
                     .kind = kind,
                     .setup = setup_of(self->asked, variant, kind),
                     .search = self->asked->signature,
                     .spent_ms = spent_ms(self),
                     .reason = ""};
}

static rein_status add_time(search *self, const rein_variant *variant, const rn_contender *timed) {
  rn_record record = record_of(self, variant, timed->outcome);
  record.ns = (uint64_t)llround(1000 * timed->us);
  record.count = timed->times.count;
  return rn_tuner_add(self->asked->tuner, record);
}

static rein_status add_failure(search *self, const rein_variant *variant, int outcome,
                               const char *reason) {
  rn_record record = record_of(self, variant, outcome);
  record.ns = outcome == REIN_VARIANT_HUNG ? timeout_ns(self->asked) : 0;
  record.count = self->asked->arguments;
  record.reason = reason;
  return rn_tuner_add(self->asked->tuner, record);
}

static rein_status note_outcome(search *self, uint64_t number) {
  request *asked = self->asked;
  const rn_result *result = rn_problem_outcome(asked->problem, number);
  double us = rn_result_is_right(result) ? result->variant.median_us : INFINITY;
  asked->result.timed += rn_result_is_right(result);
  self->best_us = fmin(self->best_us, us);
  self->tried++;
  self->done++;
  if (asked->desc.progress)
    asked->desc.progress(&result->variant, self->done, self->total, asked->desc.progress_user);
  return rn_strategy_note(&self->strategy, number, us);
}

/* Whether a failure says something about the variant, rather than about the machine or the call. */
static bool is_variants_fault(rein_status status) {
  switch (status) {
  case REIN_ERROR_INVALID_SOURCE:
  case REIN_ERROR_INVALID_PTX:
  case REIN_ERROR_COMPILER_CRASHED:
  case REIN_ERROR_UNDEFINED_SYMBOL:
  case REIN_ERROR_LINK_FAILED:
  case REIN_ERROR_NOT_FOUND:
  case REIN_ERROR_NOT_SUPPORTED:
  case REIN_ERROR_INVALID_VALUE:
  case REIN_ERROR_OUT_OF_BOUNDS:
  case REIN_ERROR_LIMIT_EXCEEDED:
  case REIN_ERROR_ARGUMENT_MISMATCH:
  case REIN_ERROR_INVALID_CLUSTER_SIZE:
  case REIN_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
  case REIN_ERROR_LAUNCH_OUT_OF_RESOURCES:
  case REIN_ERROR_LAUNCH_TIMEOUT: return true;
  default: return false;
  }
}

/* Gives the variant the outcome that `failure` means, which is `outcome` unless it has ended the
 * context or still runs. Those end the search too, as does a failure that is not the variant's. */
static rein_status take_failure(search *self, const rn_point *point, rn_error_slot *failure,
                                rein_variant_outcome outcome) {
  rein_status status = failure->record.status;
  bool has_faulted = outcome == REIN_VARIANT_NOT_LAUNCHED &&
                     status != REIN_ERROR_CONTEXT_IS_DESTROYED &&
                     rn_context_lost(self->asked->tuner->recipe.context);
  if (!has_faulted && !is_variants_fault(status)) return rn_error_adopt(failure);
  if (has_faulted) outcome = REIN_VARIANT_FAULTED;
  if (status == REIN_ERROR_LAUNCH_TIMEOUT) outcome = REIN_VARIANT_HUNG;
  REIN_TRY(add_failure(self, &point->variant, outcome, failure->record.message));
  REIN_TRY(note_outcome(self, point->number));
  if (outcome != REIN_VARIANT_HUNG && outcome != REIN_VARIANT_FAULTED) return REIN_OK;
  rn_error_adopt(failure);
  rn_error_prefix("the variant %s ended the search, which goes on without it in a new process: ",
                  point->name);
  return status;
}

static rein_status run_contender(search *self, const rn_variant_build *build, bool is_stored,
                                 rn_contender *contender, bool *is_users_failure) {
  const rn_tuner *tuner = self->asked->tuner;
  const rein_variant *variant = &build->point.variant;
  REIN_TRY(rn_rules_shape(&tuner->rules, self->asked->problem->text, variant, &contender->shape));
  const rein_dim *grid = &contender->shape.grid;
  if (!grid->x || (grid->rank > 1 && !grid->y) || (grid->rank > 2 && !grid->z))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "its grid is empty");
  REIN_TRY(rn_recipe_load(&tuner->recipe, variant, build->image, &contender->function,
                          is_users_failure));
  REIN_TRY(rn_trials_check(&self->trials, contender, variant));
  if (is_stored || contender->outcome == REIN_VARIANT_WRONG) return REIN_OK;
  return rn_trials_time(&self->trials, contender, variant, self->best_us);
}

/* A variant with a stored time is only run, to be the standard or to be held to it. */
static rein_status try_variant(search *self, rn_variant_build *build) {
  const rn_point *point = &build->point;
  if (!build->image.id)
    return take_failure(self, point, &build->failure, REIN_VARIANT_NOT_COMPILED);
  RN_AT_EXIT(rn_contender_free) rn_contender contender = {.number = point->number};
  bool is_stored = rn_problem_outcome(self->asked->problem, point->number), is_users = false;
  rn_error_divert(&build->failure);
  rein_status status = run_contender(self, build, is_stored, &contender, &is_users);
  rn_error_undivert(&build->failure);
  if (is_users) return rn_error_adopt(&build->failure);
  if (status != REIN_OK)
    return take_failure(self, point, &build->failure, REIN_VARIANT_NOT_LAUNCHED);
  if (is_stored) {
    self->must_start_again = contender.outcome == REIN_VARIANT_WRONG;
    return REIN_OK;
  }
  REIN_TRY(contender.outcome == REIN_VARIANT_WRONG
               ? add_failure(self, &point->variant, contender.outcome, self->trials.reason)
               : add_time(self, &point->variant, &contender));
  if (contender.outcome == REIN_VARIANT_TIMED) rn_trials_shortlist(&self->trials, &contender);
  return note_outcome(self, point->number);
}

/* A guided search that ran far ahead would choose without the results that it is waiting for. */
static size_t lookahead(const search *self) {
  size_t threads = self->builders.most_threads;
  uint64_t most = self->asked->desc.most_variants;
  if (!self->strategy.is_guided) return 4 * threads;
  return most ? RN_MIN(threads + 1, most / 8 + 1) : threads + 1;
}

static rein_status keep_builders_busy(search *self) {
  for (bool found = true;
       found && self->builders.outstanding < lookahead(self) && may_try_more(self);) {
    uint64_t number;
    REIN_TRY(rn_strategy_next(&self->strategy, &number, &found));
    if (found) REIN_TRY(rn_builders_add(&self->builders, number));
  }
  return REIN_OK;
}

static rein_status try_variants(search *self) {
  while (!self->must_start_again && !is_out_of_time(self)) {
    REIN_TRY(keep_builders_busy(self));
    if (!self->builders.outstanding) break;
    RN_AT_EXIT(rn_variant_build_free)
    rn_variant_build *build = rn_builders_take(
        &self->builders, self->stored_best || !rn_judge_has_standard(&self->trials.judge));
    REIN_TRY(try_variant(self, build));
  }
  return REIN_OK;
}

static rein_status play_off(search *self) {
  RN_AT_EXIT(rn_error_discard) rn_error_slot failure;
  const rn_space *space = &self->asked->tuner->space;
  const rn_contender *culprit;
  rn_point point;
  rn_error_divert(&failure);
  rein_status status = rn_trials_play_off(&self->trials, &culprit);
  rn_error_undivert(&failure);
  if (status != REIN_OK && !culprit) return rn_error_adopt(&failure);
  if (status != REIN_OK) {
    rn_space_point(space, culprit->number, &point);
    return take_failure(self, &point, &failure, REIN_VARIANT_NOT_LAUNCHED);
  }
  for (size_t i = 0; i < self->trials.finalist_count; i++) {
    rn_space_point(space, self->trials.finalists[i].number, &point);
    REIN_TRY(add_time(self, &point.variant, &self->trials.finalists[i]));
  }
  return REIN_OK;
}

static rein_status run_trials(search *self) {
  request *asked = self->asked;
  rn_sampler *sampler = &self->trials.sampler;
  self->has_run = true;
  REIN_TRY(keep_builders_busy(self));
  REIN_TRY(rn_trials_open(&self->trials, asked->stream, &asked->desc, asked->args, asked->count));
  rein_status status = try_variants(self);
  rn_builders_close(&self->builders);
  if (status == REIN_OK && self->trials.finalist_count && !self->must_start_again)
    status = play_off(self);
  asked->result.flags |= sampler->flags;
  if (status == REIN_ERROR_LAUNCH_TIMEOUT) return status;
  return RN_AND_THEN(status, rn_saved_reset(&sampler->saved, &sampler->probes));
}

/* If anything is untried, the first builds are the standard, the stored best that must agree with
 * it, and that untried variant. */
static rein_status queue_first_builds(search *self) {
  request *asked = self->asked;
  uint64_t first, untried;
  bool has_first = find_first(asked, &first), has_untried = false;
  const rn_result *known = has_first ? rn_problem_outcome(asked->problem, first) : NULL;
  if ((self->must_start_again = known && !rn_result_is_right(known)) || !may_try_more(self))
    return REIN_OK;
  if (has_first && !known) {
    REIN_TRY(rn_strategy_take(&self->strategy, first));
  } else {
    REIN_TRY(rn_strategy_next(&self->strategy, &untried, &has_untried));
    if (!has_untried) return REIN_OK;
  }
  if (has_first) REIN_TRY(rn_builders_add(&self->builders, first));
  if (self->stored_best && self->stored_best != known)
    REIN_TRY(rn_builders_add(&self->builders, self->stored_best->number));
  return has_untried ? rn_builders_add(&self->builders, untried) : REIN_OK;
}

static rn_record forgetting(const request *asked) {
  return (rn_record){
      .problem = asked->problem->text, .variant = "", .kind = RN_RECORD_FORGET, .reason = ""};
}

/* When all have failed, the cause is likely to be outside them, so the file forgets that. */
static rein_status fail_without_winner(const search *self, const rn_result *first, size_t count) {
  if (!count)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the constraints leave no variant of %s",
                   self->asked->tuner->recipe.kernel);
  REIN_TRY(rn_tuner_store(self->asked->tuner, forgetting(self->asked)));
  return RN_FAIL(REIN_ERROR_NOT_FOUND, "none of the %zu variants is right; the first, %s: %s",
                 count, first->variant.name, first->variant.reason);
}

static rein_status choose_winner(const search *self) {
  const rn_problem *problem = self->asked->problem;
  const rn_result **ranked;
  size_t count;
  REIN_TRY(rn_problem_rank(problem, &ranked, &count));
  const rn_result *first = ranked[0];
  rn_free(ranked);
  if (!count || !rn_result_is_right(first)) return fail_without_winner(self, first, count);
  if (problem->best == first && !self->has_run) return REIN_OK;
  return rn_tuner_add(self->asked->tuner, record_of(self, &first->variant, RN_RECORD_BEST));
}

static rein_status search_once(request *asked, bool *must_start_again) {
  const rein_search_desc *desc = &asked->desc;
  const rn_space *space = &asked->tuner->space;
  bool is_guided = desc->budget_ms > 0 || desc->most_variants;
  RN_AT_EXIT(search_close)
  search self = {.asked = asked,
                 .strategy = {space, is_guided, allows, asked, .seed = asked->signature},
                 .best_us = INFINITY,
                 .began_ns = rn_now_ns()};
  rn_builders_open(&self.builders, &asked->tuner->recipe);
  REIN_TRY(take_all_stored(&self));
  for (uint64_t number = 0; !is_guided && desc->progress && number < space->size; number++)
    self.total += allows(asked, number);
  REIN_TRY(queue_first_builds(&self));
  if (self.builders.outstanding) REIN_TRY(run_trials(&self));
  if ((*must_start_again = self.must_start_again)) return REIN_OK;
  asked->result.is_complete = rn_strategy_has_noted_all(&self.strategy);
  return choose_winner(&self);
}

static rein_status search_problem(request *asked) {
  bool forgets = asked->desc.retune, must_start_again = true;
  REIN_TRY(rn_tuner_read_file(asked->tuner, asked->problem->text));
  for (; must_start_again; forgets = true) {
    if (forgets) REIN_TRY(rn_tuner_add(asked->tuner, forgetting(asked)));
    REIN_TRY(search_once(asked, &must_start_again));
  }
  return REIN_OK;
}

static rein_status check_desc(const rein_search_desc *desc, const rn_space *space) {
  if (desc->reserved)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_search_desc.reserved must be zero");
  if (!(desc->budget_ms >= 0 && desc->timeout_ms >= 0 && desc->timeout_ms < 1e12))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "a search's budget or timeout is out of range");
  if (space->size > MOST_WITHOUT_BUDGET && desc->budget_ms == 0 && !desc->most_variants)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED,
                   "the parameters have %" PRIu64 " combinations, and more than %d need a budget",
                   space->size, MOST_WITHOUT_BUDGET);
  return REIN_OK;
}

static rein_status hash_arguments(request *asked) {
  rn_key key = {0};
  if (asked->count > REIN_MAX_ARGS)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "a launch has at most %d arguments", REIN_MAX_ARGS);
  if (asked->count) RN_REQUIRE(asked->args);
  for (size_t i = 0; i < asked->count; i++) {
    const rein_arg *arg = &asked->args[i];
    size_t size = 0;
    if (arg->kind == REIN_ARG_BUFFER) REIN_TRY(rein_buffer_size((rein_buffer){arg->value}, &size));
    bool is_integer = arg->kind == REIN_ARG_SIGNED || arg->kind == REIN_ARG_UNSIGNED;
    /* A struct's extent is the address of its layout, which differs from run to run. */
    uint64_t extent = arg->kind == REIN_ARG_STRUCT ? 0 : arg->extent;
    const uint64_t parts[] = {(uint64_t)arg->kind, is_integer ? arg->value : size, extent};
    rn_key_add(&key, parts, sizeof parts);
  }
  asked->arguments = key.low >> 1;
  return REIN_OK;
}

static rein_status sign(request *asked) {
  const rn_tuner *tuner = asked->tuner;
  REIN_TRY(hash_arguments(asked));
  rn_key_add_number(&asked->judging, !!asked->desc.cold_l2);
  REIN_TRY(rn_judge_describe(&asked->desc, &asked->judging, &asked->formats));
  rn_key key = asked->judging;
  rn_key_add_key(&key, tuner->space.key);
  rn_key_add_strings(&key, &tuner->rules.shape);
  rn_key_add_strings(&key, &tuner->rules.constraints);
  asked->signature = key.low;
  return REIN_OK;
}

static rein_status check_stream(const rn_tuner *tuner, rein_stream stream) {
  RN_PIN(stream, queue, stream);
  REIN_TRY(rn_context_check(queue->context));
  return rn_same_context(&tuner->object, tuner->recipe.context, queue->context);
}

/* A program may ask before every launch, so a search that this tuner has finished is not redone. */
static rein_status search_unless_settled(request *asked) {
  rn_problem *problem = asked->problem;
  const rein_search_desc *desc = &asked->desc;
  rn_key key = {asked->signature, desc->most_variants};
  rn_key_add_key(&key, asked->formats);
  rn_key_add(&key, (const double[]){desc->budget_ms, desc->timeout_ms}, 2 * sizeof(double));
  asked->result.is_complete = problem->is_complete;
  if (!desc->retune && problem->best && problem->settled == key.low) return REIN_OK;
  problem->settled = 0;
  REIN_TRY(search_problem(asked));
  problem->settled = key.low;
  problem->is_complete = asked->result.is_complete;
  return REIN_OK;
}

rein_status rein_tuner_search(rein_tuner tuner, rein_stream stream, const char *problem,
                              const rein_arg *args, size_t count, const rein_search_desc *desc,
                              rein_search_result *result) {
  if (result) REIN_TRY(RN_DESCRIPTOR_OUTPUT(result, NULL));
  RN_DESCRIPTOR(rein_search_desc, wanted, desc);
  RN_PIN(tuner, self, tuner);
  request asked = {.tuner = self, .stream = stream, .args = args, .count = count, .desc = wanted};
  REIN_TRY(check_stream(self, stream));
  REIN_TRY(rn_problem_check(&problem));
  REIN_TRY(check_desc(&wanted, &self->space));
  REIN_TRY(rn_rules_check(&self->rules, problem));
  REIN_TRY(sign(&asked));
  RN_LOCKED(&self->searching);
  REIN_TRY(rn_results_open(&self->results, problem, &asked.problem));
  REIN_TRY(search_unless_settled(&asked));
  asked.result.best = &asked.problem->best->variant;
  asked.result.combinations = self->space.size;
  return result ? RN_DESCRIPTOR_OUTPUT(result, &asked.result) : REIN_OK;
}
