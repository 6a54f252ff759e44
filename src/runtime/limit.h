/* What contexts and functions share of rein/limit.h. */
#ifndef RN_RUNTIME_LIMIT_H
#define RN_RUNTIME_LIMIT_H

#include <rein/limit.h>

rein_status rn_check_cache_preference(rein_cache_preference preference);

#endif
