/* The set-up script, on a machine made of stand-in programs, and the layer check. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/command.h"

static const char setup[] = TEST_SOURCE_DIR "/../scripts/setup";
static const char check_layers[] = TEST_SOURCE_DIR "/../scripts/check-layers";

static void write_program(const char *name, const char *body) {
  char text[256];
  snprintf(text, sizeof text, "#!/bin/sh\n%s\n", body);
  test_write_text(name, text);
  assert_int_equal(chmod(name, 0755), 0);
}

/* A machine that lacks zstd.h until apt-get has installed something. */
static void make_machine(const char *user_id) {
  write_program("cc", "case $1 in -print-file-name=*) echo cc && exit ;; esac\n"
                      "read -r line; [ \"$line\" != '#include <zstd.h>' ] || [ -e installed ]");
  write_program("apt-get", "echo \"apt-get $*\"; [ \"$1\" != install ] || : >installed");
  write_program("sudo", "printf 'sudo '; \"$@\"");
  write_program("env", "shift; \"$@\"");
  write_program("id", user_id);
  write_program("make", "");
  write_program("cmake", "");
}

#define SETUP(...) RUN("env", "-i", "PATH=.", "/bin/sh", setup, __VA_ARGS__)

static void root_installs_only_what_is_missing_and_only_once(void **state) {
  (void)state;
  make_machine("echo 0");
  const test_result *result = SETUP("build");
  assert_exits(result, 0, "");
  assert_contains(result->out, "\napt-get install -qy --no-install-recommends libzstd-dev\n");
  result = SETUP("build");
  assert_exits(result, 0, "");
  assert_string_equal(result->out, "");
}

static void other_users_go_through_sudo(void **state) {
  (void)state;
  make_machine("echo 1000");
  assert_contains(SETUP("build")->out, "\nsudo apt-get install");
  assert_int_equal(unlink("sudo") | unlink("installed"), 0);
  assert_exits(SETUP("build"), 1, "As root, run: apt-get install libzstd-dev");
}

static void elsewhere_the_packages_are_named(void **state) {
  (void)state;
  make_machine("echo 0");
  assert_exits(SETUP("--check", "build"), 1, "them: libzstd-dev\n");
  assert_int_equal(unlink("apt-get"), 0);
  assert_exits(SETUP("build", "test"), 1, "them: libzstd-dev g++ binutils\n");
  assert_false(test_file_exists("installed"));
}

static void assert_include_is_reported(const char *path, const char *line) {
  test_write_text(path, line);
  const test_result *result = RUN("sh", check_layers);
  assert_int_not_equal(result->status, 0);
  assert_contains(result->out, path);
  assert_int_equal(unlink(path), 0);
}

static void the_layer_check_reports_each_kind_of_breach(void **state) {
  (void)state;
  assert_exits(RUN("mkdir", "-p", "include", "cli", "examples", "src/base", "src/runtime",
                   "src/runtime/tracking", "src/launch", "src/new", "src/base/new"),
               0, "");
  test_write_text("src/runtime/a.c", "#include \"base/a.h\"\n#include \"cpu/driver.h\"\n");
  test_write_text("cli/a.c", "#include <rein/rein.h>\n#include \"image.h\"\n");
  assert_exits(RUN("sh", check_layers), 0, "");
  assert_include_is_reported("src/base/b.h", "#include \"driver/abi.h\"\n");
  assert_include_is_reported("src/runtime/b.c", "#include \"cpu/driver.h\"\n");
  assert_include_is_reported("src/runtime/tracking/b.c", "#include \"runtime/stream.h\"\n");
  assert_include_is_reported("src/base/new/b.c", "\n");
  assert_include_is_reported("src/launch/b.c", "#include \"cpu/driver.h\"\n");
  assert_include_is_reported("src/new/b.c", "\n");
  assert_include_is_reported("cli/b.c", "#include <base/text.h>\n");
  assert_include_is_reported("examples/b.c", "# include \"../src/base/text.h\"\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(root_installs_only_what_is_missing_and_only_once),
      SCRATCH_TEST(other_users_go_through_sudo),
      SCRATCH_TEST(elsewhere_the_packages_are_named),
      SCRATCH_TEST(the_layer_check_reports_each_kind_of_breach),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
