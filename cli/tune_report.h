/* Printing what `rein tune` has found. */
#ifndef CLI_TUNE_REPORT_H
#define CLI_TUNE_REPORT_H

#include <rein/tuner.h>

#include "report.h"

/* A ranked table, or JSON. `result->best` may be NULL. */
cli_status cli_report_tuning(rein_tuner tuner, const char *problem,
                             const rein_search_result *result, bool json);

#endif
