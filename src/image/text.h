/* PTX and CUDA C as people save them. */
#ifndef RN_IMAGE_TEXT_H
#define RN_IMAGE_TEXT_H

#include "image/target.h"

#define RN_UTF8_MARK "\xef\xbb\xbf"

/* Copies `text` as UTF-8 with LF line ends, and with no byte-order mark and no trailing NUL. NULs
 * inside it stay, for rn_text_refuse_nul(). */
rein_status rn_text_clean(rn_span text, rn_bytes *clean);
rein_status rn_text_refuse_nul(rn_span text, const char *name);

/* Whether a compiler can read `text` uncleaned. */
bool rn_text_is_plain(rn_span text);

/* REIN_IMAGE_PTX, _SOURCE or _NONE, for clean text. */
rein_image_kind rn_text_kind(rn_span text);

/* Replaces what is not ASCII, which NVIDIA's assembler refuses even in a comment. */
void rn_ptx_make_ascii(rn_bytes *text);

/* The `.version` and `.target` that PTX begins with; 0 for one that is missing. */
void rn_ptx_read_header(rn_span text, int *ptx_version, rein_target *target);

/* Overwrites the number of its `.version` with a lower one. */
void rn_ptx_restate_version(rn_bytes *text, int ptx_version);

#endif
