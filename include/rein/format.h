/** @file
 * The types of number that arrays, textures and tensor maps hold.
 */
#ifndef REIN_FORMAT_H
#define REIN_FORMAT_H

#include "api.h"

/** There is no default: 0 is an error. Arrays and textures take those up to REIN_FORMAT_F32. */
typedef int32_t rein_format;
enum {
  REIN_FORMAT_U8 = 1,
  REIN_FORMAT_U16 = 2,
  REIN_FORMAT_U32 = 3,
  REIN_FORMAT_I8 = 4,
  REIN_FORMAT_I16 = 5,
  REIN_FORMAT_I32 = 6,
  REIN_FORMAT_F16 = 7,
  REIN_FORMAT_F32 = 8,
  REIN_FORMAT_U64 = 9,
  REIN_FORMAT_I64 = 10,
  REIN_FORMAT_F64 = 11,
  REIN_FORMAT_BF16 = 12,
  REIN_FORMAT_TF32 = 13,
};

#endif
