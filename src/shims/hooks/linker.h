/* Changing a host linker's options, so that it links rein's CUDA runtime in the place of NVIDIA's.
 */
#ifndef RN_SHIMS_HOOKS_LINKER_H
#define RN_SHIMS_HOOKS_LINKER_H

#include "shims/hooks/words.h"

/* `folder` holds rein's libraries. Files of options that `words` name are changed too. */
void rn_linker_redirect(rn_words *words, const char *folder);

#endif
