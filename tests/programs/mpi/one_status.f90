! Gives MPI_Waitall the constant that is meant for one status, which libraries tolerate.
program one_status
  implicit none
  include 'mpif.h'
  integer :: sent(5) = 0, received(10), requests(1), ierr

  call MPI_Init(ierr)
  call MPI_Irecv(received, 10, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(1), ierr)
  call MPI_Send(sent, 5, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, ierr)
  call MPI_Waitall(1, requests, MPI_STATUS_IGNORE, ierr)
  call MPI_Finalize(ierr)
end program
