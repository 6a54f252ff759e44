/* The ways to read a source, in the order in which they are tried. */
#ifndef RN_COMPILE_SOURCE_DIALECT_H
#define RN_COMPILE_SOURCE_DIALECT_H

/* The cache stores these letters. */
typedef enum rn_dialect {
  /* NVRTC, with stand-ins for the headers that the source includes. */
  RN_DIALECT_PLAIN = 'p',
  /* NVRTC with what nvcc includes unasked, and int64_t as nvcc has it. That cannot come first,
   * because a source written for NVRTC defines such names itself. */
  RN_DIALECT_IMPLICIT = 'i',
  /* NVRTC with stand-ins that define little, for a source that uses their other names as its own.
   */
  RN_DIALECT_MINIMAL = 'm',
  RN_DIALECT_NVCC = 'n',
} rn_dialect;

#endif
