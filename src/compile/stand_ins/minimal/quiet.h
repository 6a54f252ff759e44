#pragma once
/* Sources and libcu++ define some of these macros again, in other words. */
#pragma nv_diag_suppress 47
