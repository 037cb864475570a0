! The calls of tour.c, through mpif.h, or with MODULE or F08 defined, through those bindings.
#ifdef F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

program tour
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if !defined(F08) && !defined(MODULE)
  include 'mpif.h'
#endif
  integer, parameter :: ranks = 3, rubbish = 12345
  integer :: rank, round, index, gathered(ranks), sent(1000) = 0, copy(1000), ierr = rubbish
  integer(kind=MPI_OFFSET_KIND) :: offset
  character(len=20) :: path = 'tour.dat'
  HANDLE(MPI_Request) :: request, requests(2)
  HANDLE(MPI_Comm) :: reversed
  HANDLE(MPI_File) :: file

  call MPI_Init(ierr)
  call check()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call check()

  do round = 0, 9
    call MPI_Irecv(copy, 200, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, request, ierr)
    call check()
    call MPI_Send(sent, 100, MPI_INTEGER, mod(rank + 1, ranks), round, MPI_COMM_WORLD, ierr)
    call check()
#ifdef F08
    call MPI_Wait(request, MPI_STATUS_IGNORE) ! Its error argument is optional.
#else
    call MPI_Wait(request, MPI_STATUS_IGNORE, ierr)
    call check()
#endif
  end do

  gathered(rank + 1) = rank + 1
  call MPI_Alltoall(sent, 5, MPI_INTEGER, copy, 5, MPI_INTEGER, MPI_COMM_WORLD, ierr)
  call check()
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, gathered, 1, MPI_INTEGER, MPI_COMM_WORLD, ierr)
  call check()

  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, ierr)
  call check()
  call MPI_Isend(sent, 7, MPI_INTEGER, mod(ranks - rank, ranks), 0, reversed, requests(1), ierr)
  call MPI_Irecv(copy, 50, MPI_INTEGER, MPI_ANY_SOURCE, 0, reversed, requests(2), ierr)
  call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, ierr)
  call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, ierr)
  call MPI_Comm_free(reversed, ierr)
  call check()

  offset = rank * 4000
  call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, ierr)
  call check()
  call MPI_File_write_at_all(file, offset, sent, 1000, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
  call check()
  call MPI_Barrier(MPI_COMM_WORLD, ierr)
  call check()
  call MPI_File_read_at(file, offset, copy, 250, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
  call check()
  call MPI_File_close(file, ierr)
  call check()

  if (rank == 0) print '(i0)', sum(gathered)
  call MPI_Finalize(ierr)
  call check()

contains
  subroutine check()
    if (ierr /= MPI_SUCCESS) error stop 'ierr was not set'
    ierr = rubbish
  end subroutine
end program
