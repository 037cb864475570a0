// The cases of the program mpi_cases. Each runs between MPI_Init_thread and MPI_Finalize.
#pragma once
#include <mpi.h>

#define WORLD MPI_COMM_WORLD

extern int rank;
extern int size;
extern char out[1 << 16];
extern char in[1 << 16];

// messages.c, on two ranks.
void completions(void);
void special_messages(void);
void threads(void);
void two_paths(void);

// groups.c, on three.
void collectives(void);
void neighbours(void);
void communicators(void);
void windows(void);
