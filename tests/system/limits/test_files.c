/* What a command that dies leaves behind, and what the surroundings may make it load. */
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "child.h"
#include "pattern.h"

#define PLANTED TEST_BUILD_DIR "/system/limits/liblimits_planted.so"
#define OLD_TEXT "what was there"

#ifdef SYS_rename
#define RENAME_CALL SYS_rename
#else
#define RENAME_CALL SYS_renameat
#endif

enum { PLANTED_STATUS = 42, NOBODY = 65534 };

static uint32_t fatal_call;

/* The process ends at that system call as it would by SIGKILL, with no chance to clean up. */
static bool die_at_fatal_call(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fatal_call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){RN_COUNT(steps), steps}) ==
             0;
}

static bool fill_the_disk(void) {
  return setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000}) == 0;
}

static const test_result *link_to_output(bool (*prepare)(void)) {
  write_pattern("k.ptx", KERNEL "`add.u32 x, x, #;`}", 1000);
  write_pattern("other.ptx", "", 1);
  test_write_text("output", OLD_TEXT);
  return &RUN_CHILD(prepare, "link", "k.ptx", "other.ptx", "--device", "cpu", "-o", "output")
              ->result;
}

static size_t count_files(const char *pattern) {
  glob_t found = {0};
  size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
  globfree(&found);
  return count;
}

static void a_killed_command_leaves_the_old_output(void **state) {
  (void)state;
  const uint32_t calls[] = {SYS_fchmod, SYS_write, SYS_renameat2};
  setenv("REIN_CACHE", "off", 1);
  for (size_t i = 0; i < RN_COUNT(calls); i++) {
    fatal_call = calls[i];
    assert_exits(link_to_output(die_at_fatal_call), 128 + SIGSYS, "");
    assert_file_equal("output", OLD_TEXT, strlen(OLD_TEXT));
  }
  assert_exits(link_to_output(NULL), 0, "");
}

static void a_full_disk_leaves_nothing_partial(void **state) {
  (void)state;
  setenv("REIN_CACHE", "on", 1);
  assert_exits(link_to_output(fill_the_disk), 1, "cannot write 'output'");
  assert_file_equal("output", OLD_TEXT, strlen(OLD_TEXT));
  assert_int_equal(count_files(".rein-*") + count_files("cache/????????????????*"), 0);
}

static const test_result *compile_to_output(bool (*prepare)(void)) {
  test_write_text("k.cu", "__global__ void k() {}");
  return &RUN_CHILD(prepare, "compile", "k.cu", "--device", "cpu", "-o", "output")->result;
}

static void a_killed_command_leaves_no_cache_entry(void **state) {
  (void)state;
  setenv("REIN_CACHE", "off", 1);
  if (strstr(compile_to_output(NULL)->err, "NVRTC")) skip();
  setenv("REIN_CACHE", "on", 1);
  fatal_call = RENAME_CALL;
  assert_exits(compile_to_output(die_at_fatal_call), 128 + SIGSYS, "");
  assert_int_equal(count_files("cache/*" RN_FILE_PARTIAL "*"), 1);
  assert_contains(RUN_REIN("cache", "--json")->out, "\"entries\": 0");
  assert_exits(compile_to_output(NULL), 0, "");
  assert_contains(RUN_REIN("cache", "--json")->out, "\"entries\": 1");
}

static const char *library_path;

static bool set_library_path(void) {
  return setenv("LD_LIBRARY_PATH", library_path, 1) == 0;
}

static void plant(const char *folder) {
  static const char *const names[] = {"libcuda.so.1", "libcuda.so", "libnvrtc.so.13",
                                      "libnvJitLink.so.13"};
  assert_ok(rn_folder_create(folder));
  for (size_t i = 0; i < RN_COUNT(names); i++) {
    char path[256];
    rn_format(path, sizeof path, "%s/%s", folder, names[i]);
    assert_int_equal(symlink(PLANTED, path), 0);
  }
}

/* An empty item, which `LD_LIBRARY_PATH=$LD_LIBRARY_PATH:/x` often makes, means "." to the loader.
 */
static void no_library_comes_from_the_working_folder(void **state) {
  const char *const paths[] = {":/nowhere", "/nowhere:", ".", "lib", "deep"};
  plant(".");
  plant("lib");
  plant("deep/glibc-hwcaps/x86-64-v2");
  test_write_text("k.cu", "__global__ void k() {}");
  for (size_t i = 0; i < RN_COUNT(paths); i++) {
    library_path = paths[i];
    assert_exits(&RUN_CHILD(set_library_path, "devices")->result, 0, "");
    assert_int_not_equal(
        RUN_CHILD(set_library_path, "compile", "k.cu", "--arch", "sm_80", "-o", "k")->result.status,
        PLANTED_STATUS);
  }
  char named[4096];
  rn_format(named, sizeof named, ":%s/lib", (const char *)*state);
  library_path = named;
  assert_exits(&RUN_CHILD(set_library_path, "devices")->result, PLANTED_STATUS, "");
}

static bool override_everything(void) {
  return setenv("REIN_DRIVER", PLANTED, 1) == 0 && setenv("REIN_CUDA_PATH", "/planted", 1) == 0 &&
         setenv("REIN_CPU_VECTORS", "wrong", 1) == 0;
}

/* A program that starts with two different user ids is a set-uid one, to the system. */
static bool override_as_set_uid(void) {
  return !is_sanitized && override_everything() && setresuid(NOBODY, 0, 0) == 0;
}

static void a_set_uid_program_ignores_the_variables(void **state) {
  (void)state;
  write_pattern("k.ptx", KERNEL "}", 1);
  test_write_text("k.cu", "__global__ void k() {}");
  assert_exits(&RUN_CHILD(override_everything, "devices")->result, PLANTED_STATUS, "");
  assert_exits(&RUN_CHILD(override_everything, "run", "k.ptx", RUN_ONE_THREAD)->result, 1, "wrong");

  assert_exits(&RUN_CHILD(override_as_set_uid, "devices")->result, 0, "");
  assert_exits(&RUN_CHILD(override_as_set_uid, "run", "k.ptx", RUN_ONE_THREAD)->result, 0, "");
  assert_contains(RUN_CHILD(override_as_set_uid, "cache", "--json")->result.out,
                  "\"folder\": null");
  assert_null(strstr(
      RUN_CHILD(override_as_set_uid, "compile", "k.cu", "--arch", "sm_80", "-o", "k")->result.err,
      "/planted"));
}

int main(void) {
  setenv("REIN_CACHE_DIR", "cache", 1);
  unsetenv("REIN_DRIVER");
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_killed_command_leaves_the_old_output),
      SCRATCH_TEST(a_full_disk_leaves_nothing_partial),
      SCRATCH_TEST(a_killed_command_leaves_no_cache_entry),
      SCRATCH_TEST(no_library_comes_from_the_working_folder),
      SCRATCH_TEST(a_set_uid_program_ignores_the_variables),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
