/* Creating a tuner, its file, and using its choices. search.c makes those. */
#include "measure/tuning/tuner.h"

#include "base/file.h"
#include "base/path.h"
#include "measure/tuning/store.h"
#include "object/descriptor.h"
#include "object/descriptor_output.h"
#include "runtime/context/failure.h"

#define MOST_PROBLEM_SIZE 1024

static rein_status destroy(rn_object *object) {
  rn_tuner *self = (rn_tuner *)object;
  rn_results_free(&self->results);
  rn_rules_free(&self->rules);
  rn_recipe_free(&self->recipe);
  rn_space_free(&self->space);
  rn_free(self);
  return REIN_OK;
}

static void describe(rn_object *object, rn_text *text) {
  const rn_tuner *self = (rn_tuner *)object;
  rn_text_printf(text, "%s, %" PRIu64 " combinations, on %s", self->recipe.kernel, self->space.size,
                 self->recipe.context->device->name);
}

static const rn_class tuner_class = {
    .kind = RN_KIND_tuner, .destroy = destroy, .describe = describe};

rein_status rn_problem_check(const char **problem) {
  if (!*problem) *problem = "";
  if (strnlen(*problem, MOST_PROBLEM_SIZE + 1) <= MOST_PROBLEM_SIZE) return REIN_OK;
  return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "a problem's text has at most %d bytes",
                 MOST_PROBLEM_SIZE);
}

/* Ends a diversion. The default file is a cache, so the tuner goes on without one that fails. */
static rein_status file_result(rn_tuner *tuner, rn_error_slot *attempt) {
  rein_status status = attempt->record.status;
  if (status == REIN_OK || status == REIN_ERROR_OUT_OF_MEMORY || tuner->is_path_given) {
    rn_error_undivert(attempt);
    return rn_error_adopt(attempt);
  }
  *tuner->path = '\0';
  rn_error_prefix("tuning results are not stored: ");
  rn_quiet_end(attempt);
  return REIN_OK;
}

rein_status rn_tuner_read_file(rn_tuner *tuner, const char *problem) {
  if (!*tuner->path) return REIN_OK;
  RN_AT_EXIT(rn_bytes_free) rn_bytes lines = {0};
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  if (rn_store_read(tuner->path, &lines) == REIN_OK)
    (void)rn_results_apply_lines(&tuner->results, &lines, problem);
  return file_result(tuner, &attempt);
}

rein_status rn_tuner_store(rn_tuner *tuner, rn_record record) {
  if (!*tuner->path) return REIN_OK;
  RN_AT_EXIT(rn_text_free) rn_text line = {0};
  char folder[PATH_MAX];
  record.code = tuner->results.code;
  rn_record_write(&record, &line);
  rn_format(folder, sizeof folder, "%.*s", rn_path_folder_size(tuner->path), tuner->path);
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  if (tuner->is_path_given || rn_folder_create(folder) == REIN_OK)
    (void)rn_store_add(tuner->path, &line, record.kind == RN_RECORD_FORGET ? &record : NULL);
  return file_result(tuner, &attempt);
}

rein_status rn_tuner_add(rn_tuner *tuner, rn_record record) {
  record.code = tuner->results.code;
  REIN_TRY(rn_results_apply(&tuner->results, &record));
  return rn_tuner_store(tuner, record);
}

static rein_status choose_file(rn_tuner *self, const char *given) {
  if (given && (!*given || strlen(given) >= sizeof self->path))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the name of a tuner's file is empty or too long");
  self->is_path_given = given;
  if (rn_key_is_empty(self->recipe.key)) return REIN_OK;
  if (given)
    rn_format(self->path, sizeof self->path, "%s", given);
  else
    rn_store_default_path(self->recipe.key, self->path);
  return REIN_OK;
}

static rein_status import(rn_tuner *self, const rein_tuner_desc *desc) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes lines = {0};
  if (!desc->imported_size) return REIN_OK;
  RN_REQUIRE(desc->imported);
  REIN_TRY(rn_records_open((rn_span){desc->imported, desc->imported_size}, "imported", &lines));
  return rn_results_apply_lines(&self->results, &lines, NULL);
}

/* The constraints may have changed since a choice was stored. */
static void drop_choices_now_barred(rn_tuner *self) {
  RN_DIVERTED(attempt);
  for (rn_map_entry *entry = NULL; (entry = rn_map_next(&self->results.problems, entry));) {
    rn_problem *problem = entry->value;
    if (problem->best && (rn_rules_check(&self->rules, problem->text) != REIN_OK ||
                          !rn_rules_allow(&self->rules, problem->text, &problem->best->variant)))
      problem->best = NULL;
  }
}

rein_status rein_tuner_create(rein_context context, const rein_tuner_desc *desc,
                              rein_tuner *tuner) {
  RN_OUTPUT(tuner);
  RN_REQUIRE(desc);
  RN_DESCRIPTOR(rein_tuner_desc, wanted, desc);
  RN_DESCRIPTOR(rein_compile_desc, compile, wanted.compile);
  if (wanted.reserved)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_tuner_desc.reserved must be zero");
  RN_PIN(context, owner, context);
  REIN_TRY(rn_context_check(owner));
  RN_OWNED rn_tuner *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_object_init(&self->object, &tuner_class);
  self->searching = (rn_mutex)RN_MUTEX_INIT;
  self->results = (rn_results){.space = &self->space, .lock = RN_RWLOCK_INIT};
  REIN_TRY(rn_space_read(wanted.params, &self->space));
  REIN_TRY(rn_rules_read(&wanted, compile.defines, &self->space, &self->rules));
  REIN_TRY(rn_recipe_read(&wanted, owner, &self->space, &self->recipe));
  self->results.code = self->recipe.key;
  REIN_TRY(choose_file(self, wanted.file));
  REIN_TRY(import(self, &wanted));
  REIN_TRY(rn_tuner_read_file(self, NULL));
  drop_choices_now_barred(self);
  return RN_PUBLISH(RN_RETAIN(self), tuner);
}

rein_status rein_tuner_choice(rein_tuner tuner, const char *problem, const rein_variant **best) {
  RN_REQUIRE(best);
  *best = NULL;
  RN_PIN(tuner, self, tuner);
  rn_lock_to_read(&self->results.lock);
  const rn_problem *known = rn_results_find(&self->results, problem ? problem : "");
  if (known && known->best) *best = &known->best->variant;
  rn_unlock_from_read(&self->results.lock);
  return REIN_OK;
}

/* A problem's choice at one moment. */
typedef struct choice {
  rn_problem *problem;
  const rn_result *best;
  rein_function function; /* a handle of its own, or zero if it is not loaded */
  rein_launch_desc shape;
} choice;

static void choice_free(choice *self) {
  rein_scope_exit(&self->function);
}

static rein_status read_choice(rn_tuner *tuner, const char *problem, choice *found) {
  rein_status status = REIN_OK;
  rn_lock_to_read(&tuner->results.lock);
  rn_problem *known = found->problem = rn_results_find(&tuner->results, problem);
  found->best = known ? known->best : NULL;
  if (found->best && known->function.id) {
    found->shape = known->shape;
    status = rein_function_clone(known->function, &found->function);
  }
  rn_unlock_from_read(&tuner->results.lock);
  if (found->best) return status;
  return RN_FAIL(REIN_ERROR_NOT_FOUND,
                 "%s has no choice for the problem \"%s\" on this device and compiler; call "
                 "rein_tuner_search first",
                 RN_NAME(tuner), problem);
}

/* Threads that get here together each load it, and the first one's is kept. */
static rein_status load_choice(rn_tuner *tuner, choice *found) {
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_function, kept);
  rn_problem *problem = found->problem;
  const rein_variant *variant = &found->best->variant;
  REIN_TRY(rn_rules_shape(&tuner->rules, problem->text, variant, &found->shape));
  REIN_TRY(rn_recipe_compile(&tuner->recipe, variant, &image));
  REIN_TRY(rn_recipe_load(&tuner->recipe, variant, image, &found->function, &(bool){0}));
  REIN_TRY(rein_function_clone(found->function, &kept));
  rn_lock_to_write(&tuner->results.lock);
  if (problem->best == found->best && !problem->function.id) {
    problem->shape = found->shape;
    problem->function = kept;
    kept = (rein_function){0};
  }
  rn_unlock_from_write(&tuner->results.lock);
  return REIN_OK;
}

static rein_status find_choice(rein_tuner tuner, const char *problem, choice *found) {
  RN_PIN(tuner, self, tuner);
  REIN_TRY(rn_problem_check(&problem));
  REIN_TRY(read_choice(self, problem, found));
  return found->function.id ? REIN_OK : load_choice(self, found);
}

rein_status rein_tuner_function(rein_tuner tuner, const char *problem, rein_function *function,
                                rein_launch_desc *shape) {
  RN_AT_EXIT(choice_free) choice found = {0};
  if (function) *function = (rein_function){0};
  if (shape) REIN_TRY(RN_DESCRIPTOR_OUTPUT(shape, NULL));
  RN_REQUIRE(function);
  REIN_TRY(find_choice(tuner, problem, &found));
  *function = found.function;
  found.function = (rein_function){0};
  return shape ? RN_DESCRIPTOR_OUTPUT(shape, &found.shape) : REIN_OK;
}

rein_status rein_tuner_launch(rein_tuner tuner, rein_stream stream, const char *problem,
                              const rein_arg *args, size_t count) {
  RN_AT_EXIT(choice_free) choice found = {0};
  REIN_TRY(find_choice(tuner, problem, &found));
  return rein_launch(stream, found.function, &found.shape, args, count);
}

rein_status rein_tuner_variants(rein_tuner tuner, const char *problem,
                                const rein_variant **variants, size_t capacity, size_t *count) {
  RN_OUTPUT(count);
  if (capacity) RN_REQUIRE(variants);
  RN_PIN(tuner, self, tuner);
  REIN_TRY(rn_problem_check(&problem));
  RN_LOCKED(&self->searching);
  const rn_problem *known = rn_results_find(&self->results, problem);
  const rn_result **ranked = NULL;
  if (known) REIN_TRY(rn_problem_rank(known, &ranked, count));
  for (size_t i = 0; known && i < RN_MIN(capacity, *count); i++)
    variants[i] = &ranked[i]->variant;
  rn_free(ranked);
  return REIN_OK;
}

rein_status rein_tuner_export(rein_tuner tuner, const char *path) {
  RN_REQUIRE(path);
  RN_PIN(tuner, self, tuner);
  RN_AT_EXIT(rn_text_free) rn_text records = {0};
  RN_LOCKED(&self->searching);
  rn_results_write(&self->results, &records);
  return rn_store_add(path, &records, &(rn_record){.code = self->results.code});
}
