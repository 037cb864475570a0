// probe/core/arch.h: what the probe needs to know about the processor.
#pragma once
#include <stdbool.h>
#include <ucontext.h>

#include "spool/format.h"

// Bind to the oldest versions of what glibc 2.34 moved into libc, so that the probe loads in old containers.
__asm__(".symver dlsym,dlsym@GLIBC_2.2.5");
__asm__(".symver pthread_key_create,pthread_key_create@GLIBC_2.2.5");
__asm__(".symver pthread_setspecific,pthread_setspecific@GLIBC_2.2.5");
__asm__(".symver pthread_attr_getstacksize,pthread_attr_getstacksize@GLIBC_2.2.5");

uintptr_t ws_arch_stack_pointer(const ucontext_t *context);

bool ws_arch_left_system_call(const ucontext_t *context);

/** Copy the interrupted registers into @sample. */
void ws_arch_copy_registers(const ucontext_t *context, struct ws_record_sample *sample);
