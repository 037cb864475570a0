// The wrapper of the call by which Clang's code starts a parallel region. It only notes which region that is.
//
// The tools interface gives the call's return address, which is in another function if the call was a jump.
#include "probe/openmp/ompt.h"
#include "probe/openmp/runtimes.h"
#include "spool/stopwatches.h"

/** Returns the function to go on to. */
__attribute__((used)) void *ws_kmp_note_fork(const void *body)
{
	ws_ompt_expect(ws_site_of((uintptr_t)body, WS_SITE_REGION_BODY));
	return ws_gomp_function_for(body, WS___kmpc_fork_call);
}

#define PUSH(name) "	pushq %" name "\n	.cfi_adjust_cfa_offset 8\n"
#define POP(name) "	popq %" name "\n	.cfi_adjust_cfa_offset -8\n"

// The body is the third argument. Any number of pointers follow it, so C can't pass them on.
// clang-format off
__asm__(".pushsection .text\n"
        ".globl ws_versioned_kmp_fork\n"
        ".type ws_versioned_kmp_fork, @function\n"
        ".symver ws_versioned_kmp_fork, __kmpc_fork_call@VERSION\n"
        "ws_versioned_kmp_fork:\n"
        ".cfi_startproc\n"
        "	endbr64\n"
        PUSH("rdi") PUSH("rsi") PUSH("rdx") PUSH("rcx") PUSH("r8") PUSH("r9") PUSH("rax")
        "	movq %rdx, %rdi\n"
        "	call ws_kmp_note_fork\n"
        "	movq %rax, %r11\n"
        POP("rax") POP("r9") POP("r8") POP("rcx") POP("rdx") POP("rsi") POP("rdi")
        "	jmp *%r11\n"
        ".cfi_endproc\n"
        ".size ws_versioned_kmp_fork, . - ws_versioned_kmp_fork\n"
        ".popsection\n");
// clang-format on
