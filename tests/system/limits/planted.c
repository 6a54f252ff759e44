/* A library that shows whether it was loaded. */
#include <unistd.h>

__attribute__((constructor)) static void announce(void) {
  _exit(42);
}
