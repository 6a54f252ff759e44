/* rein cache */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include <rein/cache.h>

#include "command.h"
#include "json.h"

#define MIB (1024.0 * 1024.0)

static json_t *describe(const char *folder, const rein_cache_stats *stats) {
  return json_pack("{so sb so so so so so}", "folder", cli_json_text(*folder ? folder : NULL),
                   "enabled", stats->enabled != 0, "entries", cli_json_count(stats->entries),
                   "bytes", cli_json_count(stats->bytes), "byte_limit",
                   cli_json_count(stats->byte_limit), "hits", cli_json_count(stats->hits), "misses",
                   cli_json_count(stats->misses));
}

static void print_text(const char *folder, const rein_cache_stats *stats) {
  printf("folder   %s%s\n", *folder ? folder : "none: set REIN_CACHE_DIR",
         *folder && !stats->enabled ? " (turned off by REIN_CACHE)" : "");
  printf("entries  %" PRIu64 "\nsize     %.1f MiB of %.1f MiB\n", stats->entries,
         (double)stats->bytes / MIB, (double)stats->byte_limit / MIB);
  printf("hits     %" PRIu64 "\nmisses   %" PRIu64 "\n", stats->hits, stats->misses);
}

static cli_status run(const cli_arguments *arguments) {
  const char *action = *arguments->operands;
  if (action && strcmp(action, "clear") != 0)
    return cli_usage("\"%s\" is not an action; write `rein cache` or `rein cache clear`", action);
  if (action) CLI_TRY_REIN(rein_cache_clear());
  char folder[PATH_MAX];
  rein_cache_stats stats = {.struct_size = sizeof stats};
  CLI_TRY_REIN(rein_cache_folder(folder, sizeof folder, NULL));
  CLI_TRY_REIN(rein_cache_get_stats(&stats));
  if (cli_count(arguments, "json")) return cli_report_json(describe(folder, &stats));
  print_text(folder, &stats);
  return CLI_DONE;
}

static const cli_option options[] = {CLI_JSON_OPTION, {0}};

const cli_command cli_cache_command = {
    .name = "cache",
    .summary = "show or clear the cache of compiled code",
    .details =
        "REIN_CACHE_DIR moves it, REIN_CACHE_SIZE caps it, and REIN_CACHE=off turns it off.\n",
    .operands = "[clear]",
    .max_operands = 1,
    .options = options,
    .example = "rein cache clear",
    .run = run};
