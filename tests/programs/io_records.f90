! Writes and reads a formatted, an unformatted and a direct-access file.
program io_records
  implicit none
  real(8) :: values(20000)
  integer :: i, j

  values = 1.5d0
  open(10, file='formatted', status='replace')
  open(11, file='unformatted', form='unformatted', status='replace')
  open(12, file='direct', access='direct', recl=800, status='replace')
  do i = 1, 50
    write(10, '(10f8.2)') values(1:500)
    write(11) values
    write(12, rec=51 - i) values(1:100)
  end do
  rewind(10)
  rewind(11)
  do i = 1, 50
    read(10, '(10f8.2)') (values(j), j = 1, 500)
    read(11) values
    read(12, rec=i) values(1:100)
  end do
end program io_records
