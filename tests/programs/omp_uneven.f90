! Thread 0 waits 1 s for thread 1.
module solver
  implicit none
contains
  subroutine relax()
    integer :: i
    !$omp parallel do schedule(static) num_threads(2)
    do i = 0, 1
      call sleep(i)
    end do
  end subroutine
end module

program main
  use solver
  call relax()
end program
