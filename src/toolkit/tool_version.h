/* The versions of NVIDIA's files, as 1000 * major + 10 * minor, and what each version can do.
 * Opening a library takes longer than a hit in the cache, so none is opened for this. */
#ifndef RN_TOOLKIT_TOOL_VERSION_H
#define RN_TOOLKIT_TOOL_VERSION_H

#include "toolkit/toolkit.h"

/* 0 if the file does not show it. */
int rn_tool_version(rn_tool_kind kind, const rn_tool *tool);

/* Appends what the nvcc at `path` prints when it is given that one option. */
rein_status rn_nvcc_ask(const char *path, const char *option, rn_text *answer);

/* The first version that reads that PTX, or 0 for any that rein takes. */
int rn_version_for_ptx(int ptx_version);

/* Whether every version that rein takes makes code for `target`, or there is none. */
bool rn_target_is_common(rein_target target);

/* True too where it cannot tell, as for a target that is newer than rein. */
bool rn_version_knows_target(int version, rein_target target);

#endif
