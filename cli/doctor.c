/* rein doctor */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rein/rein.h>

#include "device.h"
#include "json.h"
#include "terminal.h"

/* Something that is missing limits what rein can do. Something that is broken fails the command. */
typedef enum health { OK, MISSING, BROKEN } health;
static const char *const health_names[] = {"ok", "missing", "broken"};
static const char *const health_colours[] = {"\033[32m", "\033[33m", "\033[31m"};

typedef struct finding {
  const char *check;
  health health;
  const char *path; /* or NULL */
  int32_t version;  /* or 0 */
  const char *detail;
} finding;

typedef struct report {
  bool json;
  json_t *checks; /* printed at the end, whereas text is printed line by line */
  unsigned count, broken;
} report;

static json_t *describe(finding found) {
  return json_pack("{ss ss so so so}", "check", found.check, "status", health_names[found.health],
                   "path", cli_json_text(found.path), "version",
                   found.version ? json_integer(found.version) : json_null(), "detail",
                   cli_json_text(found.detail));
}

static void print_line(finding found) {
  bool colour = cli_wants_colour(stdout);
  printf("%s%-8s%s%-10s", colour ? health_colours[found.health] : "", health_names[found.health],
         colour ? "\033[0m" : "", found.check);
  if (found.version) printf(" %d.%d", found.version / 1000, found.version % 1000 / 10);
  if (found.path) printf(" %s%s", found.path, found.detail ? ":" : "");
  printf("%s%s\n", found.detail ? " " : "", found.detail ? found.detail : "");
}

static void add(report *so_far, finding found) {
  if (so_far->json)
    cli_json_append(&so_far->checks, describe(found));
  else
    print_line(found);
  fflush(stdout);
  so_far->count++;
  so_far->broken += found.health == BROKEN;
}

static void add_failure(report *so_far, const char *check, health how) {
  add(so_far, (finding){check, how, .detail = rein_last_error()->message});
}

static bool check_tool(report *so_far, const char *check, rein_tool tool) {
  char path[PATH_MAX];
  int32_t version;
  rein_status status = rein_tool_find(tool, &version, path, sizeof path, NULL);
  bool is_absent = status == REIN_ERROR_NO_DRIVER || status == REIN_ERROR_NO_DEVICE ||
                   status == REIN_ERROR_NO_COMPILER;
  if (status == REIN_OK)
    add(so_far, (finding){check, OK, path, version, NULL});
  else
    add_failure(so_far, check, is_absent ? MISSING : BROKEN);
  return status == REIN_OK;
}

static const char test_ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n"
                               ".visible .entry square(.param .u64 out) {\n"
                               "  .reg .b64 at; .reg .b32 t, v;\n"
                               "  ld.param.u64 at, [out]; mov.u32 t, %tid.x; mul.lo.u32 v, t, t;\n"
                               "  mad.wide.u32 at, t, 4, at; st.global.u32 [at], v; ret;\n}\n";
static const char test_source[] = "extern \"C\" __global__ void square(unsigned *out) { "
                                  "out[threadIdx.x] = threadIdx.x * threadIdx.x; }";

static rein_status launch_square(rein_context context, rein_module module, bool *right) {
  enum { THREADS = 64 };
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, buffer);
  uint32_t squares[THREADS] = {0};
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(rein_module_function(module, "square", &kernel));
  REIN_TRY(rein_buffer_create_from(stream, squares, sizeof squares, NULL, &buffer));
  REIN_TRY(rein_launch(stream, kernel, REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(THREADS)),
                       REIN_ARGS(buffer)));
  REIN_TRY(rein_download(stream, squares, buffer, 0, sizeof squares));
  for (uint32_t i = 0; i < THREADS; i++)
    *right &= squares[i] == i * i;
  return REIN_OK;
}

static rein_status try_device(rein_device device, bool compiles, bool *right) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_module, loaded);
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_module, compiled);
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_module_load_ptx(context, test_ptx, &loaded));
  REIN_TRY(launch_square(context, loaded, right));
  if (!compiles) return REIN_OK;
  REIN_TRY(rein_compile(context, &(rein_source){"test.cu", test_source, 0}, 1, NULL,
                        REIN_JIT(.no_cache = 1), &image));
  REIN_TRY(rein_module_load_image(context, image, &compiled));
  return launch_square(context, compiled, right);
}

static void check_device(report *so_far, rein_device device, bool compiles) {
  char check[32], model[512], detail[1024];
  bool right = true;
  snprintf(check, sizeof check, "%s:%d", cli_device_kind(device), device.index);
  if (rein_device_describe(device, model, sizeof model, NULL) != REIN_OK ||
      try_device(device, compiles, &right) != REIN_OK) {
    add_failure(so_far, check, BROKEN);
    return;
  }
  snprintf(detail, sizeof detail, "%s %s", model + strlen(check) + 1,
           !right     ? "gave wrong results; reinstall the driver, and test the hardware"
           : compiles ? "ran a kernel from PTX and one from CUDA C"
                      : "ran a kernel from PTX");
  add(so_far, (finding){check, right ? OK : BROKEN, .detail = detail});
}

static void check_devices(report *so_far, rein_device_kind kind, bool compiles) {
  int32_t count;
  rein_status status = rein_device_count(kind, &count);
  bool is_absent = status == REIN_ERROR_NO_DEVICE || status == REIN_ERROR_NOT_SUPPORTED;
  if (status != REIN_OK)
    add_failure(so_far, cli_device_kind((rein_device){kind, 0}), is_absent ? MISSING : BROKEN);
  for (int32_t index = 0; index < count; index++)
    check_device(so_far, (rein_device){kind, index}, compiles);
}

/* The folder is made on first use, so the nearest one that exists must allow that. */
static bool can_write_in(const char *folder) {
  char path[PATH_MAX];
  struct stat about;
  snprintf(path, sizeof path, "%s", folder);
  while (stat(path, &about) != 0) {
    char *slash = strrchr(path, '/');
    if (!slash || slash == path) return access(slash ? "/" : ".", W_OK) == 0;
    *slash = '\0';
  }
  return S_ISDIR(about.st_mode) && access(path, W_OK) == 0;
}

static void check_cache(report *so_far) {
  char folder[PATH_MAX], detail[2 * PATH_MAX];
  rein_cache_stats stats = REIN_CACHE_STATS_INIT;
  finding found = {"cache", MISSING, folder, 0, detail};
  if (rein_cache_folder(folder, sizeof folder, NULL) != REIN_OK ||
      rein_cache_get_stats(&stats) != REIN_OK) {
    snprintf(detail, sizeof detail, "%s; set REIN_CACHE_DIR to a folder that you own",
             rein_last_error()->message);
    add(so_far, (finding){"cache", MISSING, .detail = detail});
    return;
  }
  if (!*folder) {
    found = (finding){"cache", MISSING, .detail = "there is no home folder; set REIN_CACHE_DIR"};
  } else if (!stats.enabled) {
    found.detail = "turned off; unset REIN_CACHE";
  } else if (!can_write_in(folder)) {
    found.detail = "it cannot be written; set REIN_CACHE_DIR to a folder that can";
  } else {
    found.health = OK;
    snprintf(detail, sizeof detail, "%llu entries, %.1f of %.0f MiB",
             (unsigned long long)stats.entries, (double)stats.bytes / (1 << 20),
             (double)stats.byte_limit / (1 << 20));
  }
  add(so_far, found);
}

static void check_default_device(report *so_far) {
  const char *name = getenv("REIN_DEVICE");
  if (name && *name && rein_device_find(NULL, &(rein_device){0}) != REIN_OK)
    add_failure(so_far, "default", BROKEN);
}

static cli_status run(const cli_arguments *arguments) {
  report so_far = {.json = cli_count(arguments, "json")};
  if (so_far.json)
    so_far.checks = json_array();
  else
    printf("rein %s\n", rein_version());
  bool has_driver = check_tool(&so_far, "driver", REIN_TOOL_DRIVER);
  bool compiles = check_tool(&so_far, "nvrtc", REIN_TOOL_NVRTC);
  if (compiles) check_tool(&so_far, "headers", REIN_TOOL_HEADERS);
  if (compiles) check_tool(&so_far, "worker", REIN_TOOL_COMPILE_WORKER);
  check_tool(&so_far, "nvcc", REIN_TOOL_NVCC);
  check_tool(&so_far, "nvjitlink", REIN_TOOL_NVJITLINK);
  check_tool(&so_far, "cudadevrt", REIN_TOOL_DEVICE_RUNTIME);
  check_cache(&so_far);
  check_default_device(&so_far);
  if (has_driver) check_devices(&so_far, REIN_GPU, compiles);
  check_devices(&so_far, REIN_CPU, compiles);
  if (so_far.json)
    CLI_TRY(
        cli_report_json(json_pack("{ss so}", "version", rein_version(), "checks", so_far.checks)));
  return so_far.broken
             ? cli_fail("%u of %u checks found something broken", so_far.broken, so_far.count)
             : CLI_DONE;
}

const cli_command cli_doctor_command = {
    .name = "doctor",
    .summary = "check the driver, the compilers, the cache and each device",
    .details =
        "Something missing only limits what rein can do. Something broken gives exit status 1.\n",
    .options = (const cli_option[]){CLI_JSON_OPTION, {0}},
    .example = "rein doctor",
    .run = run,
};
