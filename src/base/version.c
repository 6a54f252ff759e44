#include <rein/version.h>

#define QUOTE(major, minor, patch) #major "." #minor "." #patch
#define TEXT(...) QUOTE(__VA_ARGS__)

const char *rein_version(void) {
  return TEXT(REIN_VERSION_MAJOR, REIN_VERSION_MINOR, REIN_VERSION_PATCH);
}

int32_t rein_version_number(void) {
  return REIN_VERSION_NUMBER;
}
