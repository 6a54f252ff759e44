#include "compile/targets.h"

#include <stdlib.h>

#include <rein/linker.h>

#include "compile/common/jobs.h"
#include "image/fatbin_writer.h"

#define MOST_FALLBACKS 3

/* One entry of the fatbin, which is a build of its own. */
typedef struct piece {
  rein_target target;
  bool is_fallback;
  rn_image *image; /* NULL for a fallback that the inputs cannot give */
  rn_text entry;
} piece;

typedef struct plan {
  const rein_jit_desc *jit;
  const rn_input *inputs;
  size_t input_count, count, done;
  piece pieces[REIN_FATBIN_TARGET_LIMIT + MOST_FALLBACKS];
  rn_mutex progress_lock;
} plan;

static void plan_free(plan *self) {
  for (size_t i = 0; i < self->count; i++) {
    RN_DROP(self->pieces[i].image);
    rn_text_free(&self->pieces[i].entry);
  }
}

static void add_piece(plan *self, rein_target target, bool is_fallback) {
  for (size_t i = 0; i < self->count; i++)
    if (self->pieces[i].target == target && self->pieces[i].is_fallback == is_fallback) return;
  self->pieces[self->count++] = (piece){.target = target, .is_fallback = is_fallback};
}

static int compare_targets(const void *a, const void *b) {
  rein_target left = ((const piece *)a)->target, right = ((const piece *)b)->target;
  int by_number = rn_target_number(left) - rn_target_number(right);
  return by_number ? by_number : left - right;
}

/* The oldest PTX serves every GPU that has no cubin, and the newest lets a future one use what it
 * has. PTX with a suffix serves no later GPU, so the oldest without one is kept too. */
static rein_status choose_pieces(plan *self, const rein_target *targets, size_t count) {
  if (count > REIN_FATBIN_TARGET_LIMIT)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "%zu targets are more than the limit of %d", count,
                   REIN_FATBIN_TARGET_LIMIT);
  for (size_t i = 0; i < count; i++) {
    if (!rn_target_valid(targets[i]))
      return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%d is not a GPU architecture", targets[i]);
    add_piece(self, targets[i], false);
  }
  qsort(self->pieces, self->count, sizeof *self->pieces, compare_targets);
  rein_target oldest = 0, newest = 0;
  for (size_t i = 0; i < self->count; i++) {
    if (*rn_target_suffix(self->pieces[i].target)) continue;
    newest = self->pieces[i].target;
    if (!oldest) oldest = newest;
  }
  add_piece(self, self->pieces->target, true);
  if (oldest) add_piece(self, oldest, true);
  if (newest) add_piece(self, newest, true);
  return REIN_OK;
}

static rein_status compile_piece(const plan *self, piece *made) {
  rein_jit_desc jit = *self->jit;
  jit.target = made->target;
  jit.progress = NULL;
  if (jit.threads) jit.threads = RN_MAX(jit.threads / (uint32_t)self->count, 1);
  if (made->is_fallback) jit.lto = jit.verbose = 0;
  bool is_relocatable = self->input_count == 1 && self->inputs->relocatable;
  rn_goal goal = made->is_fallback ? is_relocatable ? RN_GOAL_PTX : RN_GOAL_LINKED_PTX
                 : is_relocatable  ? RN_GOAL_RELOCATABLE
                                   : RN_GOAL_LINKED;
  rein_status status =
      rn_build_image(NULL, &jit, self->inputs, self->input_count, goal, &made->image);
  if (status != REIN_OK) rn_error_prefix("for %s: ", RN_TARGET_NAME(made->target));
  return status;
}

/* A family's cubin does not say that it is one, but its entry does. */
static rein_status write_entry(piece *made) {
  rn_code code = *made->image->contents.codes;
  if (code.kind == REIN_IMAGE_LTO_IR)
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED,
                   "rein does not put LTO IR in a fatbin; leave out `lto` or `relocatable`");
  if (code.kind == REIN_IMAGE_CUBIN && made->target == (code.target | REIN_TARGET_FAMILY))
    code.target = made->target;
  return rn_fatbin_write_entry(&code, &made->entry);
}

static rein_status build_piece(void *argument, size_t index) {
  plan *self = argument;
  piece *made = &self->pieces[index];
  RN_AT_EXIT(rn_error_discard) rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = compile_piece(self, made);
  rn_error_undivert(&attempt);
  bool lacks_ptx = made->is_fallback && status == REIN_ERROR_NO_BINARY_FOR_GPU;
  if (status != REIN_OK && !lacks_ptx) return rn_error_adopt(&attempt);
  if (made->image) REIN_TRY(write_entry(made));
  RN_LOCKED(&self->progress_lock);
  if (self->jit->progress)
    self->jit->progress(++self->done, self->count, RN_TARGET_NAME(made->target),
                        self->jit->progress_user);
  return REIN_OK;
}

/* PTX inputs give the same fallback for each target, and a target that is newer than the compiler
 * gives PTX in place of its cubin. */
static bool repeats_earlier(const plan *self, size_t index) {
  const rn_code *code = self->pieces[index].image->contents.codes;
  for (size_t i = 0; i < index; i++) {
    const rn_image *other = self->pieces[i].image;
    if (other && other->contents.codes->kind == code->kind &&
        other->contents.codes->target == code->target)
      return true;
  }
  return false;
}

/* Each target repeats the source's warnings. */
static void add_log(rn_text *log, const rn_text *more) {
  if (!strstr(rn_text_string(log), rn_text_string(more))) rn_text_join(log, more);
}

static rein_status describe(const plan *self, rn_image *image) {
  const rn_image *first = self->pieces->image;
  rn_text_join(&image->interface.lowered_names, &first->interface.lowered_names);
  rn_text_join(&image->interface.c_params, &first->interface.c_params);
  rn_strings_add_all(&image->headers, "", &first->headers);
  bool has_ptx = false;
  for (size_t i = 0; i < self->count; i++) {
    const rn_image *part = self->pieces[i].image;
    if (!part) continue;
    has_ptx |= part->contents.kind == REIN_IMAGE_PTX;
    image->compiler = RN_MAX(image->compiler, part->compiler);
    add_log(&image->info_log, &part->info_log);
    add_log(&image->error_log, &part->error_log);
  }
  if (!has_ptx)
    rn_text_printf(&image->error_log,
                   "warning: an input has no PTX, so the fatbin runs only on the "
                   "GPUs that it was built for\n");
  bool failed = image->interface.lowered_names.failed || image->interface.c_params.failed ||
                image->headers.failed || image->info_log.failed || image->error_log.failed;
  return failed ? rn_fail_memory() : REIN_OK;
}

static rein_status assemble(const plan *self, rn_image **image) {
  RN_AT_EXIT(rn_text_free) rn_text entries = {0};
  RN_AT_EXIT(rn_bytes_free) rn_bytes bytes = {0};
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  RN_OWNED rn_image *made = NULL;
  rn_text_join(&entries, &self->pieces->entry);
  for (size_t i = 1; i < self->count; i++)
    if (self->pieces[i].image && !repeats_earlier(self, i))
      rn_text_join(&entries, &self->pieces[i].entry);
  REIN_TRY(rn_fatbin_write(&entries, &bytes));
  REIN_TRY(rn_contents_adopt(&bytes, self->pieces->image->contents.name, &contents));
  REIN_TRY(rn_image_create(&contents, &made));
  REIN_TRY(describe(self, made));
  *image = RN_RETAIN(made);
  return REIN_OK;
}

rein_status rn_build_fatbin(const rein_jit_desc *jit, const rn_input *inputs, size_t input_count,
                            const rein_target *targets, size_t target_count, rn_image **image) {
  RN_AT_EXIT(plan_free)
  plan self = {
      .jit = jit, .inputs = inputs, .input_count = input_count, .progress_lock = RN_MUTEX_INIT};
  REIN_TRY(choose_pieces(&self, targets, target_count));
  REIN_TRY(rn_jobs_run(self.count, jit->threads, build_piece, &self));
  return assemble(&self, image);
}
