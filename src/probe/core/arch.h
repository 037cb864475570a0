// probe/core/arch.h: what the probe needs to know about the processor.
#pragma once
#include <stdbool.h>
#include <ucontext.h>

#include "spool/format.h"

// Bind to the oldest versions of what glibc 2.34 moved into libc, so that the probe loads in old containers.
__asm__(".symver dlsym,dlsym@GLIBC_2.2.5");
__asm__(".symver dlvsym,dlvsym@GLIBC_2.2.5");
__asm__(".symver dlerror,dlerror@GLIBC_2.2.5");
__asm__(".symver pthread_key_create,pthread_key_create@GLIBC_2.2.5");
__asm__(".symver pthread_setspecific,pthread_setspecific@GLIBC_2.2.5");
__asm__(".symver pthread_attr_getstacksize,pthread_attr_getstacksize@GLIBC_2.2.5");

static inline int64_t ws_arch_counter(void)
{
	return (int64_t)__builtin_ia32_rdtsc();
}

/** Compare and swap in one instruction, which no signal can split. It is not atomic between threads. */
static inline bool ws_arch_swap_here(int64_t *place, int64_t expected, int64_t value)
{
	bool has_swapped;
	__asm__ volatile("cmpxchgq %3, %1"
	                 : "=@ccz"(has_swapped), "+m"(*place), "+a"(expected)
	                 : "r"(value)
	                 : "memory");
	return has_swapped;
}

/** Fill in the registers that unwinding from the caller needs. getcontext() would make a system call. */
static inline __attribute__((always_inline)) void ws_arch_take_context(ucontext_t *context)
{
	greg_t *registers = context->uc_mcontext.gregs;
	for (int i = 0; i < NGREG; i++)
		registers[i] = 0;
	__asm__ volatile("movq %%rbx, %0; movq %%rbp, %1; movq %%r12, %2; movq %%r13, %3; movq %%r14, %4;"
	                 "movq %%r15, %5; movq %%rsp, %6; leaq 0(%%rip), %%rax; movq %%rax, %7"
	                 : "=m"(registers[REG_RBX]), "=m"(registers[REG_RBP]), "=m"(registers[REG_R12]),
	                   "=m"(registers[REG_R13]), "=m"(registers[REG_R14]), "=m"(registers[REG_R15]),
	                   "=m"(registers[REG_RSP]), "=m"(registers[REG_RIP])
	                 :
	                 : "rax");
}

uintptr_t ws_arch_stack_pointer(const ucontext_t *context);

bool ws_arch_left_system_call(const ucontext_t *context);

/** Copy the interrupted registers into @sample. */
void ws_arch_copy_registers(const ucontext_t *context, struct ws_record_sample *sample);
