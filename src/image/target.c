#include "image/target.h"

#include "base/text.h"

#define LOWEST_NUMBER 10
#define HIGHEST_NUMBER 999

const char *rn_target_suffix(rein_target target) {
  return target & REIN_TARGET_SPECIFIC ? "a" : target & REIN_TARGET_FAMILY ? "f" : "";
}

rn_target_text rn_target_format(rein_target target) {
  rn_target_text name;
  rn_format(name.text, sizeof name.text, "sm_%d%s", rn_target_number(target),
            rn_target_suffix(target));
  return name;
}

bool rn_target_valid(rein_target target) {
  int number = rn_target_number(target), flag = target - number;
  return number >= LOWEST_NUMBER && number <= HIGHEST_NUMBER &&
         (flag == 0 || flag == REIN_TARGET_SPECIFIC || flag == REIN_TARGET_FAMILY);
}

rein_target rn_target_read(rn_span name) {
  size_t at = rn_span_starts(name, "sm_") ? 3 : rn_span_starts(name, "compute_") ? 8 : 0;
  rein_target target = 0;
  for (; at < name.size && name.data[at] >= '0' && name.data[at] <= '9'; at++) {
    target = target * 10 + (name.data[at] - '0');
    if (target > HIGHEST_NUMBER) return 0;
  }
  if (at < name.size && (name.data[at] == 'a' || name.data[at] == 'f'))
    target |= name.data[at++] == 'a' ? REIN_TARGET_SPECIFIC : REIN_TARGET_FAMILY;
  return at == name.size && rn_target_valid(target) ? target : 0;
}

/* Jetsons share their major version with desktop GPUs, but no machine code. */
static bool is_jetson(int number) {
  static const int jetsons[] = {32, 53, 62, 72, 87, 88, 101, 110};
  for (size_t i = 0; i < RN_COUNT(jetsons); i++)
    if (jetsons[i] == number) return true;
  return false;
}

bool rn_target_serves(rein_image_kind kind, rein_target code, rein_target device) {
  int from = rn_target_number(code), to = rn_target_number(device);
  if (code & REIN_TARGET_SPECIFIC) return from == to;
  bool stays_in_family = kind == REIN_IMAGE_CUBIN || code & REIN_TARGET_FAMILY;
  if (!stays_in_family) return from <= to;
  return is_jetson(from) || is_jetson(to) ? from == to : from <= to && from / 10 == to / 10;
}

rein_status rein_target_parse(const char *name, rein_target *target) {
  RN_OUTPUT(target);
  RN_REQUIRE(name);
  *target = rn_target_read(rn_span_of_string(name));
  if (*target) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "\"%s\" is not a GPU architecture; write one such as sm_80, sm_90 or sm_90a",
                 name);
}

rein_status rein_target_name(rein_target target, char *text, size_t capacity, size_t *length) {
  REIN_TRY(rn_text_output("", text, capacity, length));
  if (!rn_target_valid(target))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%d is not a GPU architecture", target);
  return rn_text_output(RN_TARGET_NAME(target), text, capacity, length);
}
