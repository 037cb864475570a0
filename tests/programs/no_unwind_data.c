// Spends 0.4 s in an assembly loop that has no unwind data and rubbish in the frame pointer.
#include "known.h"

void bare_loop(long turns);
__asm__(".text\n"
        ".globl bare_loop\n"
        ".type bare_loop, @function\n"
        "bare_loop:\n"
        "	push %rbp\n"
        "	movabs $0xdeadbeefdeadbeef, %rbp\n"
        "1:	dec %rdi\n"
        "	jnz 1b\n"
        "	pop %rbp\n"
        "	ret\n"
        ".size bare_loop, . - bare_loop\n");

int main(void)
{
	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < 0.4)
		bare_loop(3000000);
	return 0;
}
