// The names that the probe exports for MPI. They know nothing of any ABI: each gives its number to
// ws_mpi_enter(), which either makes the call or says where to jump with every argument as it was.
//
// Each name has a hidden version, the probe's oldest. The loader binds an unversioned reference to that, but
// dlsym() passes it by, so a program that looks for MPI that way finds what it would have without the probe.
#include "probe/mpi/forms.h"

	.macro stub name, form
	.globl ws_stub_\name
	.type ws_stub_\name, @function
	.symver ws_stub_\name, \name@WHYSLOW_MPI
ws_stub_\name:
	movl $(row * WS_MPI_FORMS + \form), %r11d
	jmp ws_mpi_wrapper
	.size ws_stub_\name, . - ws_stub_\name
	.endm

	.macro stubs name, fortran, has_data
	stub MPI_\name, WS_MPI_C
	stub mpi_\fortran\()_, WS_MPI_FORTRAN
	stub mpi_\fortran\()_f08_, WS_MPI_F08
	.if \has_data
	stub MPI_\name\()_c, WS_MPI_C_LARGE
	stub mpi_\fortran\()_f08ts_, WS_MPI_F08_DESCRIBED
	.endif
	.ifc \name, Win_allocate
	stub mpi_\fortran\()_cptr_, WS_MPI_FORTRAN_POINTER
	.endif
	.ifc \name, Win_allocate_shared
	stub mpi_\fortran\()_cptr_, WS_MPI_FORTRAN_POINTER
	.endif
	.set row, row + 1
	.endm

	.text
	.globl ws_mpi_stubs_start, ws_mpi_stubs_end
	.hidden ws_mpi_stubs_start, ws_mpi_stubs_end
	.set row, 0
ws_mpi_stubs_start:
	.cfi_startproc
#define CALL(name, fortran, class, shape, parameters) stubs name, fortran, 0
#define DATA(name, fortran, class, shape, parameters) stubs name, fortran, 1
#include "model/mpi_functions.h"
	.cfi_endproc
ws_mpi_stubs_end:

// The six registers lie just below the return address, so that all the arguments are one array.
#define WORDS 136
#define FRAME (WORDS + 6 * 8)

	.macro move_integers move
	\move movq, %rax, 128
	\move movq, %rdi, WORDS
	\move movq, %rsi, WORDS+8
	\move movq, %rdx, WORDS+16
	\move movq, %rcx, WORDS+24
	\move movq, %r8, WORDS+32
	\move movq, %r9, WORDS+40
	.endm

// A program's own function may have one of these names, and take anything.
	.macro move_vectors move
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	\move movups, %xmm\n, 16*\n
	.endr
	.endm

	.macro save instruction, register, offset
	\instruction \register, \offset(%rsp)
	.endm

	.macro restore instruction, register, offset
	\instruction \offset(%rsp), \register
	.endm

	.p2align 4
	.type ws_mpi_wrapper, @function
ws_mpi_wrapper:
	.cfi_startproc
	subq $FRAME, %rsp
	.cfi_adjust_cfa_offset FRAME
	move_integers save
	leaq WORDS(%rsp), %rdi
	movl %r11d, %esi
	call ws_mpi_enter
	testq %rdx, %rdx
	jnz .Lslowly
.Lreturn:
	.cfi_remember_state
	addq $FRAME, %rsp
	.cfi_adjust_cfa_offset -FRAME
	ret
.Lslowly:
	.cfi_restore_state
	move_vectors save
	movq %rdx, %rdi
	movl %eax, %esi
	call ws_mpi_enter_slowly
	testq %rdx, %rdx
	jz .Lreturn
	movq %rdx, %r11
	move_integers restore
	move_vectors restore
	addq $FRAME, %rsp
	.cfi_adjust_cfa_offset -FRAME
	jmp *%r11
	.cfi_endproc
	.size ws_mpi_wrapper, . - ws_mpi_wrapper

	.section .note.GNU-stack, "", @progbits
