#include "caveats.h"

#include "report.h"

static const struct {
  rein_timing_flags flag;
  const char *word, *warning;
} caveats[] = {
    {REIN_TIMING_UNSTEADY, "unsteady", NULL},
    {REIN_TIMING_INCLUDES_HOST, "includes_host", "the times include some of the host's"},
    {REIN_TIMING_CLOCKS_UNKNOWN, "clocks_unknown", NULL},
    {REIN_TIMING_POWER_THROTTLED, "power_throttled", "the GPU slowed its clocks to limit power"},
    {REIN_TIMING_HEAT_THROTTLED, "heat_throttled", "the GPU slowed its clocks to limit heat"},
    {REIN_TIMING_HARDWARE_THROTTLED, "hardware_throttled", "the GPU made an emergency slowdown"},
};

void cli_note_caveats(rein_timing_flags flags) {
  for (size_t i = 0; i < sizeof caveats / sizeof *caveats; i++)
    if (flags & caveats[i].flag && caveats[i].warning) cli_note("warning: %s", caveats[i].warning);
}

json_t *cli_json_caveats(rein_timing_flags flags) {
  json_t *words = json_array();
  for (size_t i = 0; i < sizeof caveats / sizeof *caveats; i++)
    if (flags & caveats[i].flag) cli_json_append(&words, cli_json_text(caveats[i].word));
  return words;
}
