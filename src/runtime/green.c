#include "runtime/green.h"

#include "base/alloc.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"

#define MOST_AT_ONCE 1024

/* Any weight above 0 puts off the destruction, which may wait, until the device is idle. */
#define GREEN_WEIGHT RN_MIB

static rein_status dispose(rn_resource *resource) {
  rn_green_context *green = (rn_green_context *)resource;
  rein_status status =
      green->raw ? RN_DISPOSE(resource->context, cuGreenCtxDestroy, green->raw) : REIN_OK;
  rn_free(green);
  return status;
}

static rein_status destroy(rn_object *object) {
  return rn_defer_stalling_free((rn_resource *)object, dispose, GREEN_WEIGHT);
}

static void describe(rn_object *object, rn_text *text) {
  const rn_green_context *green = (rn_green_context *)object;
  rn_text_printf(text, "%d multiprocessors of %s", green->multiprocessors,
                 green->resource.context->device->name);
}

static const rn_class green_class = {.kind = RN_KIND_green_context,
                                     .destroy = destroy,
                                     .describe = describe,
                                     .settle = rn_resource_settle};

/* A device in its smallest groups, and then what fits in no group. The driver makes only equal
 * groups, but joins any from one split. */
typedef struct groups {
  rn_cu_resource *all;
  unsigned count, taken, multiprocessors;
} groups;

static void free_groups(groups *split) {
  rn_free(split->all);
}

static rein_status split_device(rn_context *context, groups *split) {
  rn_cu_resource whole = {0}, rest = {0};
  REIN_TRY(RN_CALL(context, cuDeviceGetDevResource, context->device->raw, &whole,
                   RN_CU_DEV_RESOURCE_TYPE_SM));
  split->count = split->multiprocessors = whole.multiprocessors;
  split->all = rn_alloc_array((size_t)split->count + 1, sizeof *split->all);
  if (!split->all) return rn_fail_memory();
  REIN_TRY(RN_CALL(context, cuDevSmResourceSplitByCount, split->all, &split->count, &whole, &rest,
                   0, 1));
  if (rest.type == RN_CU_DEV_RESOURCE_TYPE_SM && rest.multiprocessors)
    split->all[split->count++] = rest;
  return REIN_OK;
}

static rein_status take_groups(const rn_context *context, groups *split, int32_t wanted,
                               int *given) {
  bool all = wanted == REIN_REMAINING_MULTIPROCESSORS;
  *given = 0;
  while (split->taken < split->count && (all || *given < wanted))
    *given += (int)split->all[split->taken++].multiprocessors;
  if (*given >= RN_MAX(wanted, 1)) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "%s has %u multiprocessors and hands them out in groups of %u, which leaves %d "
                 "for a green context that needs %d; ask for fewer",
                 context->device->name, split->multiprocessors, split->all->multiprocessors, *given,
                 RN_MAX(wanted, 1));
}

static rein_status create_one(rn_context *context, groups *split, int32_t wanted,
                              rein_green_context *handle) {
  unsigned first = split->taken;
  int given;
  REIN_TRY(take_groups(context, split, wanted, &given));
  RN_OWNED rn_green_context *green = rn_alloc(sizeof *green);
  if (!green) return rn_fail_memory();
  rn_resource_init(&green->resource, &green_class, context);
  green->multiprocessors = given;
  rn_cu_resource_set set;
  rn_cu_green raw;
  REIN_TRY(
      RN_CALL(context, cuDevResourceGenerateDesc, &set, split->all + first, split->taken - first));
  REIN_TRY(RN_CALL(context, cuGreenCtxCreate, &raw, set, context->device->raw,
                   RN_CU_GREEN_CTX_DEFAULT_STREAM));
  green->raw = raw;
  return RN_PUBLISH(RN_RETAIN(green), handle);
}

static rein_status check_sizes(const int32_t *multiprocessors, size_t count) {
  if (!count) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "`count` is 0; ask for at least one");
  RN_REQUIRE(multiprocessors);
  for (size_t i = 0; i < count; i++)
    if (multiprocessors[i] < 1 &&
        (multiprocessors[i] != REIN_REMAINING_MULTIPROCESSORS || i + 1 < count))
      return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                     "multiprocessors[%zu] is %d; each is at least 1, or the last is "
                     "REIN_REMAINING_MULTIPROCESSORS",
                     i, multiprocessors[i]);
  return REIN_OK;
}

static rein_status create_all(rein_context context, const int32_t *multiprocessors, size_t count,
                              rein_green_context *greens) {
  RN_PIN(context, owner, context);
  REIN_TRY(check_sizes(multiprocessors, count));
  RN_ENTER(owner);
  REIN_TRY(rn_require_feature(owner->device, REIN_FEATURE_GREEN_CONTEXTS));
  if (owner->origin != RN_ORIGIN_PRIMARY)
    return RN_FAIL(REIN_ERROR_INVALID_CONTEXT,
                   "%s is not a primary context, and only that can have green contexts; use "
                   "rein_primary_retain",
                   RN_NAME(owner));
  RN_AT_EXIT(free_groups) groups split = {0};
  REIN_TRY(split_device(owner, &split));
  for (size_t i = 0; i < count; i++)
    REIN_TRY(create_one(owner, &split, multiprocessors[i], &greens[i]));
  return REIN_OK;
}

rein_status rein_green_context_create(rein_context context, const int32_t *multiprocessors,
                                      size_t count, rein_green_context *greens) {
  RN_REQUIRE(greens);
  if (count > MOST_AT_ONCE)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "%zu green contexts are more than the limit of %d",
                   count, MOST_AT_ONCE);
  memset(greens, 0, count * sizeof *greens);
  rein_status status = create_all(context, multiprocessors, count, greens);
  for (size_t i = 0; status != REIN_OK && i < count; i++)
    rein_scope_exit(&greens[i]);
  return status;
}

rein_status rein_green_context_multiprocessors(rein_green_context green, int32_t *count) {
  RN_OUTPUT(count);
  RN_PIN(green_context, self, green);
  *count = self->multiprocessors;
  return REIN_OK;
}

rein_status rein_green_context_context(rein_green_context green, rein_context *context) {
  RN_OUTPUT(context);
  RN_PIN(green_context, self, green);
  return rn_context_publish(self->resource.context, context);
}

rein_status rein_green_context_raw(rein_green_context green, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(green_context, self, green);
  REIN_TRY(rn_context_check(self->resource.context));
  *raw = self->raw;
  return REIN_OK;
}
