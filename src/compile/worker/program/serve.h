/* A worker's life: compiling one job after another. */
#ifndef RN_COMPILE_WORKER_PROGRAM_SERVE_H
#define RN_COMPILE_WORKER_PROGRAM_SERVE_H

/* Returns when the other side hangs up, no job comes for a while, or the process has grown too
 * large. `scratch` names a folder that exists only while a header is being precompiled. */
void rn_worker_serve(int channel, const char *scratch);

#endif
