#include "measure/tuning/builders.h"

void rn_builders_open(rn_builders *builders, const rn_recipe *recipe) {
  size_t threads = recipe->jit.threads ? recipe->jit.threads : rn_cpu_allowance();
  *builders = (rn_builders){.recipe = recipe,
                            .most_threads = RN_MIN(threads, RN_MOST_BUILDERS),
                            .lock = RN_MUTEX_INIT,
                            .changed = RN_CONDITION_INIT};
  rn_list_init(&builders->builds);
}

static rn_variant_build *first_in_state(const rn_builders *self, unsigned state) {
  RN_LIST_EACH (rn_variant_build, build, &self->builds, link) {
    if (build->state == state) return build;
  }
  return NULL;
}

static void build_until_closed(void *argument) {
  rn_builders *self = argument;
  RN_LOCKED(&self->lock);
  while (!self->is_closing) {
    rn_variant_build *build = first_in_state(self, RN_BUILD_WAITING);
    if (!build) {
      rn_wait(&self->changed, &self->lock);
      continue;
    }
    build->state = RN_BUILD_RUNNING;
    rn_unlock(&self->lock);
    rn_error_divert(&build->failure);
    (void)rn_recipe_compile(self->recipe, &build->point.variant, &build->image);
    rn_error_undivert(&build->failure);
    rn_lock(&self->lock);
    build->state = RN_BUILD_DONE;
    rn_wake_all(&self->changed);
  }
}

rein_status rn_builders_add(rn_builders *builders, uint64_t number) {
  size_t wanted = RN_MIN(builders->outstanding + 1, builders->most_threads);
  if (builders->thread_count < wanted)
    builders->thread_count +=
        rn_thread_start(&builders->threads[builders->thread_count], build_until_closed, builders);
  if (!builders->thread_count)
    return RN_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the host is out of memory, or of threads");
  rn_variant_build *build = rn_alloc(sizeof *build);
  if (!build) return rn_fail_memory();
  rn_space_point(builders->recipe->space, number, &build->point);
  builders->outstanding++;
  RN_LOCKED(&builders->lock);
  rn_list_append(&builders->builds, &build->link);
  rn_wake_all(&builders->changed);
  return REIN_OK;
}

rn_variant_build *rn_builders_take(rn_builders *builders, bool in_order) {
  RN_LOCKED(&builders->lock);
  rn_variant_build *build;
  while (!(build = first_in_state(builders, RN_BUILD_DONE)) ||
         (in_order && &build->link != builders->builds.next))
    rn_wait(&builders->changed, &builders->lock);
  rn_list_remove(&build->link);
  builders->outstanding--;
  return build;
}

void rn_variant_build_free(rn_variant_build **build) {
  rein_scope_exit(&(*build)->image);
  rn_error_discard(&(*build)->failure);
  rn_free(*build);
}

void rn_builders_close(rn_builders *builders) {
  rn_lock(&builders->lock);
  builders->is_closing = true;
  rn_wake_all(&builders->changed);
  rn_unlock(&builders->lock);
  while (builders->thread_count)
    rn_thread_join(builders->threads[--builders->thread_count]);
  RN_LIST_EACH (rn_variant_build, build, &builders->builds, link) {
    rn_list_remove(&build->link);
    rn_variant_build_free(&(rn_variant_build *){build});
  }
  builders->outstanding = 0;
}
