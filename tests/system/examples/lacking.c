/* lacking needs:[compiler]: exits as skipped if $REIN_DEVICE, or the compiler, is missing. */
#include <stdio.h>
#include <string.h>

#include "support/device.h"

int main(int argc, char **argv) {
  test_find_device();
  if (argc < 2 || strcmp(argv[1], "needs:compiler") != 0) return 0;
  REIN_SCOPED(rein_image, image);
  const rein_source source = {.text = "__global__ void nothing() {}"};
  if (rein_compile_ptx((rein_context){0}, &source, NULL, REIN_JIT(.target = 80), &image) !=
      REIN_ERROR_NO_COMPILER)
    return 0;
  printf("skipped: %s\n", rein_last_error()->message);
  return TEST_SKIPPED;
}
