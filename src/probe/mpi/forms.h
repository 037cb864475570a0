// probe/mpi/forms.h: the names by which one MPI function is called. For assembly too.
//
// A stub's number is its row in model/mpi_functions.h times WS_MPI_FORMS, plus one of these.
#pragma once

#define WS_MPI_C 0               // MPI_Send
#define WS_MPI_C_LARGE 1         // MPI_Send_c, whose counts have 64 bits.
#define WS_MPI_FORTRAN 2         // mpi_send_, for mpif.h and "use mpi". From here on, all is by reference.
#define WS_MPI_FORTRAN_POINTER 3 // mpi_win_allocate_cptr_
#define WS_MPI_F08 4             // mpi_send_f08_
#define WS_MPI_F08_DESCRIBED 5   // mpi_send_f08ts_, whose buffers are array descriptors.
#define WS_MPI_FORMS 6
