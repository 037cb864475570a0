! Spends half a second in a leaf under a 1 MB automatic array.
module physics
  implicit none
contains
  subroutine hot_leaf(values)
    real(8), intent(inout) :: values(:)
    integer :: i
    do i = 2, size(values)
      values(i) = values(i - 1) * 0.5d0 + 1
    end do
  end subroutine

  subroutine with_array(n)
    integer, intent(in) :: n
    real(8) :: scratch(n)
    real :: used
    scratch = 1
    used = 0
    do while (used < 0.5)
      call hot_leaf(scratch)
      call cpu_time(used)
    end do
    print *, scratch(n)
  end subroutine
end module

program big_frame
  use physics
  call with_array(131072)
end program
