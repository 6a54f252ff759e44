/* The processes that compile: what they speed up, and what they must leave alone. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"
#include "compile/store.h"

#define PATIENCE_MS 30000

/* Keeps a compiler busy for minutes, in little memory. */
#define ENDLESS                                                                                    \
  "#define A(x) x x x x x x x x x x\n"                                                             \
  "__device__ constexpr bool spin() { for (int i = 0; i < 100000; i++) {} return true; }\n"        \
  "A(A(A(A(A(static_assert(spin(), \"\");)))))\n" STORES("1")

/* The helpers of `host` are orphans, so only their arguments show whose they are. Each is a pair of
 * processes. This counts both, or with a `signal_number` sends it to the one that compiles. */
static int visit_helpers(pid_t host, int signal_number) {
  DIR *processes = opendir("/proc");
  int count = 0;
  for (const struct dirent *item; processes && (item = readdir(processes));) {
    char path[300], words[PATH_MAX] = "";
    pid_t id = (pid_t)strtol(item->d_name, NULL, 10);
    snprintf(path, sizeof path, "/proc/%s/cmdline", item->d_name);
    int file = id > 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) continue;
    bool is_helper = read(file, words, sizeof words - 2) > 0 &&
                     strstr(words, "/rein-compile-worker") &&
                     strtol(words + strlen(words) + 1, NULL, 10) == host;
    close(file);
    if (is_helper && (!signal_number || (getsid(id) != id && kill(id, signal_number) == 0)))
      count++;
  }
  if (processes) closedir(processes);
  return count;
}

#define AWAIT(condition)                                                                           \
  for (int waited = 0; !(condition); waited += 5, rn_sleep_ns(5 * RN_NS_PER_MS))                   \
  assert_true(waited < PATIENCE_MS)

static void end_workers(void) {
  visit_helpers(getpid(), SIGKILL);
  AWAIT(visit_helpers(getpid(), 0) == 0);
}

static atomic_int made, used;

static void count_headers(rein_log_level level, const char *message, void *user) {
  (void)level, (void)user;
  made += strstr(message, "makes a precompiled header") != NULL;
  used += strstr(message, "uses a precompiled header") != NULL;
}

/* Comments make it large enough to precompile, and still quick. */
static void put_large_header(int value) {
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  rn_text_printf(&text,
                 "constexpr int V = %d;\ninline __device__ void f() { int unused; }\n/*%*s*/\n",
                 value, 3 << 20, "");
  put_file("large.h", text.data);
}

static bool nvrtc_precompiles(void) {
  int32_t version;
  assert_ok(rein_tool_find(REIN_TOOL_NVRTC, &version, NULL, 0, NULL));
  return version >= 12080;
}

static void assert_compiles_with(int value, const char *text, const rein_compile_desc *desc,
                                 int makes, int uses) {
  made = used = 0;
  assert_int_equal(stored_by_source("k.cu", text, desc), value);
  assert_int_equal(made, makes);
  assert_int_equal(used, uses);
}

static void a_precompiled_header_is_used_only_while_it_is_right(void **state) {
  if (!nvrtc_precompiles()) skip();
  end_workers();
  assert_int_equal(mkdir("tmp", 0700), 0);
  char scratch[PATH_MAX];
  snprintf(scratch, sizeof scratch, "%s/tmp", (char *)*state);
  setenv("TMPDIR", scratch, 1);
  setenv("REIN_CACHE", "off", 1);
  rein_log_set_callback(REIN_LOG_DEBUG, count_headers, NULL);
#define LARGE "#include \"large.h\"\n"
  put_large_header(100);
  assert_compiles_with(101, LARGE STORES("V + 1"), REIN_COMPILE(.no_pch = 1), 0, 0);
  assert_compiles_with(103, LARGE "#define N 1\n" STORES("V + N * __LINE__"), NULL, 1, 0);
  assert_compiles_with(108, "// other\n" LARGE "#define N 2\n" STORES("V + N * __LINE__"), NULL, 0,
                       1);
  put_large_header(200);
  assert_compiles_with(200, LARGE STORES("V"), NULL, 1, 0);
  assert_compiles_with(200, LARGE STORES("V"), NULL, 0, 1);
  assert_compiles_with(501, "#line 500\n" LARGE STORES("__LINE__"), NULL, 0, 0);

  /* Macros that differ each time waste one header, and then no more until one comes again. */
  for (int i = 0; i < 5; i++) {
    char define[] = {'N', '=', (char)('0' + RN_MIN(i, 2)), '\0'};
    assert_compiles_with(200 + RN_MIN(i, 2), LARGE STORES("V + N"),
                         REIN_COMPILE(.defines = REIN_STRINGS(define)), i == 0 || i == 3, i == 4);
  }
  rein_log_set_callback(REIN_LOG_OFF, NULL, NULL);
  assert_string_equal(RUN("ls", "-A", "tmp")->out, "");
}

static void cub_gives_the_same_code_and_log_with_and_without_one(void **state) {
  (void)state;
  const rein_source source = {
      "k.cu",
      "#include \"own.h\"\n#include <cub/block/block_reduce.cuh>\n"
      "template <int N> __global__ void k(int *x) {\n  int unused;\n"
      "  using Reduce = cub::BlockReduce<int, N>;\n  __shared__ typename "
      "Reduce::TempStorage room;\n"
      "  *x = Reduce(room).Sum(x[threadIdx.x]);\n}\n"
      "__global__ void plain() {} // or NVRTC gives static names a random part\n",
      0};
  REIN_SCOPED(rein_image, plain);
  if (!nvrtc_precompiles()) skip();
  end_workers(); /* their TMPDIR is gone */
  put_file("own.h", "inline __device__ void f() { int idle; }\n");
  rein_log_set_callback(REIN_LOG_DEBUG, count_headers, NULL);
  made = used = 0;
  for (uint32_t round = 0; round < 3; round++) {
    REIN_SCOPED(rein_image, image);
    const void *code[2];
    const char *logs[2];
    size_t sizes[2];
    assert_ok(rein_compile((rein_context){0}, &source, 1,
                           REIN_COMPILE(.names = REIN_STRINGS("k<64>"), .no_pch = round == 0),
                           REIN_JIT(.target = 90, .no_cache = 1, .line_info = 1), &image));
    if (round == 0) assert_ok(rein_image_clone(image, &plain));
    for (int i = 0; i < 2; i++) {
      assert_ok(rein_image_bytes(i ? plain : image, &code[i], &sizes[i]));
      assert_ok(rein_image_error_log(i ? plain : image, &logs[i]));
      assert_true(strstr(logs[i], "own.h(1): warning") && strstr(logs[i], "k.cu(4): warning"));
      assert_null(strstr(logs[i], "precompiled"));
    }
    assert_int_equal(sizes[0], sizes[1]);
    assert_memory_equal(code[0], code[1], sizes[0]);
  }
  rein_log_set_callback(REIN_LOG_OFF, NULL, NULL);
  assert_true(made == 1 && used == 1);
}

static atomic_bool is_compiling;

static void *crash_the_compiler(void *unused) {
  while (atomic_load(&is_compiling)) {
    rn_sleep_ns(300 * RN_NS_PER_MS);
    visit_helpers(getpid(), SIGKILL);
  }
  return unused;
}

static void a_crash_is_an_error_and_the_next_compilation_works(void **state) {
  (void)state;
  pthread_t crasher;
  rein_image image;
  assert_int_equal(stored_by_source("k.cu", STORES("1"), NULL), 1);
  atomic_store(&is_compiling, true);
  assert_int_equal(pthread_create(&crasher, NULL, crash_the_compiler, NULL), 0);
  rein_status status = try_source("k.cu", ENDLESS, NULL, &image);
  atomic_store(&is_compiling, false);
  pthread_join(crasher, NULL);
  assert_fails(status, REIN_ERROR_COMPILER_CRASHED,
               "NVRTC died while compiling \"k.cu\", of signal 9");
  assert_int_equal(stored_by_source("k.cu", STORES("2"), NULL), 2);
  end_workers();
  assert_int_equal(stored_by_source("k.cu", STORES("3"), NULL), 3);
}

static atomic_int signals_seen;

static void count_signal(int number) {
  (void)number;
  signals_seen++;
}

static void the_host_gets_no_child_no_signal_and_keeps_its_pipes(void **state) {
  (void)state;
  int ends[2];
  end_workers();
  assert_int_equal(pipe(ends), 0);
  signal(SIGCHLD, count_signal);
  assert_int_equal(stored_by_source("k.cu", STORES("1"), NULL), 1);
  assert_int_equal(visit_helpers(getpid(), 0), 2);
  assert_true(waitpid(-1, NULL, WNOHANG | (int)__WALL) < 0 && errno == ECHILD);
  close(ends[1]);
  assert_int_equal(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
  assert_int_equal(read(ends[0], &(char){0}, 1), 0);
  close(ends[0]);
  end_workers();
  if (has_tool(RN_TOOL_NVCC))
    assert_int_equal(stored_by_source("k.cu", STORES("2"), REIN_COMPILE(BY_NVCC)), 2);
  assert_int_equal(signals_seen, 0);

  signal(SIGCHLD, SIG_IGN);
  if (has_tool(RN_TOOL_NVCC))
    assert_int_equal(stored_by_source("k.cu", STORES("3"), REIN_COMPILE(BY_NVCC)), 3);
  assert_int_equal(stored_by_source("k.cu", STORES("4"), NULL), 4);
  signal(SIGCHLD, SIG_DFL);
}

/* As a daemon does. */
static void a_host_may_close_every_descriptor(void **state) {
  (void)state;
  assert_int_equal(stored_by_source("k.cu", STORES("1"), NULL), 1);
  int ends[2], type, taken = -1;
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  for (int file = STDERR_FILENO + 1; file < 256; file++)
    if (file != ends[0] && file != ends[1] &&
        getsockopt(file, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0)
      taken = dup2(ends[0], file);
  assert_int_equal(stored_by_source("k.cu", STORES("2"), NULL), 2);
  assert_int_equal(send(taken, "x", 1, 0), 1);
  assert_int_equal(recv(ends[1], &type, sizeof type, 0), 1);
}

/* Last, since rein precompiles nothing afterwards. */
static void a_header_that_cannot_be_written_is_done_without(void **state) {
  (void)state;
  if (!nvrtc_precompiles()) skip();
  struct rlimit before;
  put_large_header(7);
  end_workers();
  setenv("REIN_CACHE", "off", 1);
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){RN_MIB, before.rlim_max}), 0);
  for (int i = 0; i < 3; i++)
    assert_int_equal(stored_by_source("k.cu", LARGE STORES("V"), REIN_COMPILE(BY_NVRTC)), 7);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
}

/* As the first process of a container does. */
static void a_host_that_adopts_orphans_is_left_no_zombie(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVCC);
  end_workers();
  assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  assert_int_equal(stored_by_source("k.cu", STORES("1"), REIN_COMPILE(BY_NVCC)), 1);
  assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
  assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 0), 0);
}

static bool has_scratch_file(const char *pattern) {
  return RUN("sh", "-c", "ls tmp/*/$0", pattern)->status == 0;
}

static void compilers_die_with_their_host_and_leave_no_files(void **state) {
  char scratch[PATH_MAX];
  snprintf(scratch, sizeof scratch, "%s/tmp", (char *)*state);
  assert_int_equal(mkdir(scratch, 0700), 0);
  setenv("TMPDIR", scratch, 1);
  setenv("REIN_COMPILE_WORKERS", "1", 1);
  put_large_header(1);
  put_file("k.cu", LARGE ENDLESS);
  for (int by_nvcc = !nvrtc_precompiles(); by_nvcc <= has_tool(RN_TOOL_NVCC); by_nvcc++) {
    pid_t host;
    const char *const *words =
        REIN_STRINGS(TEST_REIN, "compile", "k.cu", "k.cu", "-j1", "--arch=sm_80", "-oout",
                     "--compiler", by_nvcc ? "nvcc" : "nvrtc");
    assert_int_equal(posix_spawn(&host, *words, NULL, NULL, (char *const *)words, environ), 0);
    AWAIT(has_scratch_file(by_nvcc ? "*.ii" : "*.pch"));
    assert_true(kill(host, SIGKILL) == 0 && waitpid(host, NULL, 0) == host);
    AWAIT(visit_helpers(host, 0) == 0);
    assert_string_equal(RUN("ls", "-A", "tmp")->out, "");
    assert_string_equal(RUN("sh", "-c", "ls -l /proc/*/cwd | grep -F \"$0\"", scratch)->out, "");
  }
}

static void workers_are_bounded_in_number(void **state) {
  (void)state;
  const rein_source sources[] = {{"a.cu", "__device__ int a;", 0},
                                 {"b.cu", "__device__ int b;", 0},
                                 {"c.cu", "__device__ int c;", 0},
                                 {"d.cu", "__device__ int d;", 0}};
  REIN_SCOPED(rein_image, image);
  end_workers();
  setenv("REIN_COMPILE_WORKERS", "2", 1);
  assert_ok(rein_compile(source_context, sources, 4, NULL, REIN_JIT(.threads = 4), &image));
  assert_in_range(visit_helpers(getpid(), 0), 2, 4);
}

static void without_a_helper_threads_serve(void **state) {
  const char *given = getenv("REIN_COMPILE_WORKER");
  char *real = strdup(given ? given : "");
  const char *const helpers[][2] = {{"absent", NULL},
                                    {"text", "no program"},
                                    {"mute", "#!/bin/sh\n"},
                                    {"other", "#!/bin/sh\nyes >&0\n"}};
  end_workers();
  setenv("REIN_CACHE", "off", 1);
  for (size_t i = 0; i < RN_COUNT(helpers); i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", (char *)*state, helpers[i][0]);
    if (helpers[i][1]) put_file(helpers[i][0], helpers[i][1]);
    chmod(path, 0700);
    setenv("REIN_COMPILE_WORKER", path, 1);
    assert_int_equal(stored_by_source("k.cu", STORES("1"), NULL), 1);
  }
  setenv("REIN_COMPILE_WORKER", real, 1);
  free(real);
  setenv("REIN_COMPILE_WORKERS", "0", 1);
  assert_int_equal(stored_by_source("k.cu", STORES("2"), NULL), 2);
  assert_int_equal(visit_helpers(getpid(), 0), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SOURCE_TEST(a_precompiled_header_is_used_only_while_it_is_right),
      SOURCE_TEST(cub_gives_the_same_code_and_log_with_and_without_one),
      SOURCE_TEST(a_crash_is_an_error_and_the_next_compilation_works),
      SOURCE_TEST(the_host_gets_no_child_no_signal_and_keeps_its_pipes),
      SOURCE_TEST(a_host_that_adopts_orphans_is_left_no_zombie),
      SOURCE_TEST(compilers_die_with_their_host_and_leave_no_files),
      SOURCE_TEST(workers_are_bounded_in_number),
      SOURCE_TEST(without_a_helper_threads_serve),
      SOURCE_TEST(a_host_may_close_every_descriptor),
      SOURCE_TEST(a_header_that_cannot_be_written_is_done_without)};
  setenv("REIN_COMPILE_WORKER", TEST_BUILD_DIR "/../rein-compile-worker", 1);
  return RUN_SOURCE_TESTS(tests);
}
