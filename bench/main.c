#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "runtime/device/backend.h"

#define EXIT_USAGE 2

static const struct group {
  const char *name;
  void (*run)(const bench *on);
} groups[] = {
#define GROUP(name) {#name, bench_##name},
#include "groups.def"
#undef GROUP
};

typedef struct options {
  const char *device;
  bool quick, json, any_chosen, chosen[RN_COUNT(groups)];
} options;

_Noreturn static void exit_with_usage(FILE *to, int status) {
  fprintf(to,
          "usage: rein-bench [--device D] [--quick] [--json] [GROUP...]\n\n"
          "Measures rein against the raw driver, interleaved in one run.\n\n"
          "  --device D  gpu, gpu:N, cpu or auto (default: $REIN_DEVICE, else auto)\n"
          "  --quick     small sizes and few rounds: checks the rows, but gives no useful figures\n"
          "  --json      print JSON\n\ngroups (default: all):");
  for (size_t i = 0; i < RN_COUNT(groups); i++)
    fprintf(to, " %s", groups[i].name);
  fprintf(to, "\n");
  exit(status);
}

static void choose_group(options *chosen, const char *name) {
  for (size_t i = 0; i < RN_COUNT(groups); i++) {
    if (strcmp(name, groups[i].name) != 0) continue;
    chosen->any_chosen = chosen->chosen[i] = true;
    return;
  }
  fprintf(stderr, "rein-bench: there is no group \"%s\"\n", name);
  exit_with_usage(stderr, EXIT_USAGE);
}

static options parse(int argc, char **argv) {
  static const struct option known[] = {{"device", required_argument, NULL, 'd'},
                                        {"quick", no_argument, NULL, 'q'},
                                        {"json", no_argument, NULL, 'j'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  const char *variable = getenv("REIN_DEVICE");
  options parsed = {.device = variable && *variable ? NULL : "auto"};
  for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (letter) {
    case 'd': parsed.device = optarg; break;
    case 'q': parsed.quick = true; break;
    case 'j': parsed.json = true; break;
    case 'h': exit_with_usage(stdout, 0);
    default: exit_with_usage(stderr, EXIT_USAGE);
    }
  }
  for (int i = optind; i < argc; i++)
    choose_group(&parsed, argv[i]);
  return parsed;
}

static void open_device(bench *on, const char *name) {
  rn_device *device;
  void *raw;
  BENCH_OK(rein_device_find(name, &on->device));
  BENCH_OK(rn_device_get(on->device, &device));
  BENCH_OK(rein_primary_retain(on->device, &on->context));
  BENCH_OK(
      rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING), &on->stream));
  BENCH_OK(rein_context_raw(on->context, &raw));
  on->driver = device->driver;
  on->raw_context = raw;
  on->raw_stream = bench_raw_stream(on->stream);
}

int main(int argc, char **argv) {
  options given = parse(argc, argv);
  bench on = {.quick = given.quick, .program = argv[0]};
  open_device(&on, given.device);

  bench_report_begin(&on, given.json);
  for (size_t i = 0; i < RN_COUNT(groups); i++)
    if (!given.any_chosen || given.chosen[i]) groups[i].run(&on);
  bench_report_end();

  BENCH_OK(rein_stream_release(&on.stream));
  BENCH_OK(rein_context_release(&on.context));
  return 0;
}
