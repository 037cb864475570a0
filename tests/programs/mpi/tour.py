"""The calls of tour.c. Python loads the MPI library late, and for local use."""
from array import array

import mpi4py

mpi4py.rc.threads = False
from mpi4py import MPI  # noqa: E402

RANKS = 3
world = MPI.COMM_WORLD
rank = world.Get_rank()
data = array("i", [0] * 1000)
copy = array("i", [0] * 1000)

for tag in range(10):
    request = world.Irecv([copy, 200, MPI.INT], MPI.ANY_SOURCE, MPI.ANY_TAG)
    world.Send([data, 100, MPI.INT], (rank + 1) % RANKS, tag)
    request.Wait()

ranks = array("i", [rank + 1] * RANKS)
world.Alltoall([data, 5, MPI.INT], [copy, 5, MPI.INT])
world.Allgather(MPI.IN_PLACE, [ranks, 1, MPI.INT])

backwards = world.Split(0, -rank)
requests = [
    backwards.Isend([data, 7, MPI.INT], (RANKS - rank) % RANKS, 0),
    backwards.Irecv([copy, 50, MPI.INT], MPI.ANY_SOURCE, 0),
]
MPI.Request.Waitany(requests)
MPI.Request.Waitany(requests)
backwards.Free()

file = MPI.File.Open(world, "tour.dat", MPI.MODE_CREATE | MPI.MODE_RDWR)
file.Write_at_all(rank * 4000, [data, 1000, MPI.INT])
world.Barrier()
file.Read_at(rank * 4000, [copy, 250, MPI.INT])
file.Close()
if rank == 0:
    print(sum(ranks))
