#include "support/device.h"

rein_module test_load_ptx(rein_context context, const char *ptx) {
  rein_module module;
  assert_ok(rein_module_load_ptx(context, ptx, &module));
  return module;
}

rein_function test_load_kernel(rein_context context, const char *ptx, const char *name) {
  REIN_SCOPED(rein_module, module);
  rein_function function;
  module = test_load_ptx(context, ptx);
  assert_ok(rein_module_function(module, name, &function));
  return function;
}
