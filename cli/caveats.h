/* Telling the user what a timing's flags say. */
#ifndef CLI_CAVEATS_H
#define CLI_CAVEATS_H

#include <rein/timing.h>

#include "json.h"

/* A line on stderr for each that makes the times misleading. */
void cli_note_caveats(rein_timing_flags flags);

/* A word for each flag. */
json_t *cli_json_caveats(rein_timing_flags flags);

#endif
