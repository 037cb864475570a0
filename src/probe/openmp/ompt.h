// probe/openmp/ompt.h: the probe as a tool of OpenMP's tools interface, which LLVM's runtime has.
#pragma once
#include <stdint.h>

/** Note if the program's runtime is not going to ask the probe to be its tool. */
void ws_ompt_check(void);

/** Give the site of the region that the calling thread is about to start. */
void ws_ompt_expect(uint64_t site);
