// Runs the cases that its arguments name.
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"

int rank;
int size;
char out[1 << 16];
char in[1 << 16];

// 5 GiB, from every other MiB of a buffer, again and again.
static void huge_file(void)
{
	const int mebibyte = 1 << 20;
	char *buffer = calloc(128, mebibyte);
	MPI_Datatype sparse;
	MPI_Datatype repeated;
	MPI_Type_vector(64, mebibyte, 2 * mebibyte, MPI_BYTE, &sparse);
	MPI_Type_create_hvector(20, 1, 0, sparse, &repeated);
	MPI_Type_commit(&repeated);
	MPI_File file;
	MPI_File_open(WORLD, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
	for (int i = 0; i < 4; i++)
		MPI_File_write(file, buffer, 1, repeated, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
	free(buffer);
}

// In a view of integers that begins at byte 100.
static void small_file(void)
{
	MPI_File file;
	MPI_Request request;
	MPI_File_open(MPI_COMM_SELF, "absent/file", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
	MPI_File_open(MPI_COMM_SELF, "small.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_set_view(file, 100, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
	MPI_File_write(file, out, 10, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_iwrite(file, out, 5, MPI_INT, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
	MPI_File_write_at_all_begin(file, 15, out, 2, MPI_INT);
	MPI_File_write_at_all_end(file, out, MPI_STATUS_IGNORE);
	MPI_File_sync(file);
	MPI_File_read_at(file, 10, in, 1000, MPI_INT, MPI_STATUS_IGNORE); // Only 7 are there.
	MPI_File_close(&file);
	MPI_File_delete("small.dat", MPI_INFO_NULL);
}

// In a view of every other integer from byte 100, and then in a plain one.
static void file_with_gaps(void)
{
	MPI_File file;
	MPI_Datatype spaced;
	MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
	MPI_Type_commit(&spaced);
	MPI_File_open(MPI_COMM_SELF, "gaps.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_set_view(file, 100, MPI_INT, spaced, "native", MPI_INFO_NULL);
	MPI_File_write(file, out, 2, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_write(file, out, 3, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_write_at(file, 10, out, 4, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
	MPI_File_write(file, out, 5, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_write(file, out, 6, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}

static MPI_Comm private_comm;

static int make_private(MPI_Comm comm, int key, void *state, void *value, void *copy, int *is_copied)
{
	(void)key;
	(void)state;
	*(void **)copy = value;
	*is_copied = 1;
	return MPI_Comm_split(comm, 0, 0, &private_comm);
}

static int free_private(MPI_Comm comm, int key, void *value, void *state)
{
	(void)key;
	(void)value;
	(void)state;
	return comm == WORLD || comm == MPI_COMM_SELF ? MPI_SUCCESS : MPI_Comm_free(&private_comm);
}

// A library keeps a communicator of its own with each of the program's, so it makes and frees them in
// callbacks.
static void private_copies(void)
{
	int key;
	MPI_Comm_create_keyval(make_private, free_private, &key, NULL);
	MPI_Comm_set_attr(WORLD, key, NULL);
	MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
	for (int i = 0; i < 6; i++) {
		MPI_Comm comm;
		MPI_Comm_dup(i < 3 ? WORLD : MPI_COMM_SELF, &comm);
		MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, private_comm);
		MPI_Comm_free(&comm);
	}
}

static void late(void)
{
	MPI_Barrier(WORLD);
	if (rank == 1)
		usleep(500000);
	MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

static void killed_while_waiting(void)
{
	alarm(1);
	MPI_Recv(in, 1, MPI_BYTE, rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void leave_early(void)
{
	MPI_Barrier(WORLD);
	if (rank == 1)
		exit(3);
}

static void many_calls(void)
{
	for (int i = 0; i < 300000; i++)
		MPI_Sendrecv(out, i % 100, MPI_BYTE, rank, 0, in, 100, MPI_BYTE, rank, 0, WORLD,
		             MPI_STATUS_IGNORE);
}

static void print_class(int error)
{
	int class = 0;
	MPI_Error_class(error, &class);
	printf("%d\n", class);
}

static jmp_buf escape;

static void jump_out(MPI_Comm *comm, int *error, ...)
{
	(void)comm;
	print_class(*error);
	longjmp(escape, 1);
}

// Errors on the world stay fatal, so any that the probe caused would end the job.
static void mistakes(void)
{
	MPI_Comm comm;
	MPI_Request request;
	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	print_class(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, comm));
	print_class(MPI_Send(out, 1, MPI_INT, size + 5, 0, comm));
	print_class(MPI_Bcast(out, -1, MPI_INT, 0, comm));
	errno = EDOM;
	MPI_Isend(out, 8, MPI_BYTE, MPI_PROC_NULL, 0, comm, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	printf("%d\n", errno);

	if (fork() == 0)
		_exit(MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, comm));
	int status = -1;
	wait(&status);
	printf("%d\n", status);

	MPI_Errhandler handler;
	MPI_Comm_create_errhandler(jump_out, &handler);
	MPI_Comm_set_errhandler(comm, handler);
	if (!setjmp(escape))
		MPI_Ssend(out, 1, MPI_INT, size + 5, 0, comm);
	MPI_Barrier(WORLD);
}

#define CASE(name)                                                                                           \
	{                                                                                                    \
#name, name                                                                                  \
	}

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(completions),    CASE(special_messages), CASE(threads),       CASE(two_paths),
	CASE(collectives),    CASE(neighbours),       CASE(communicators), CASE(windows),
	CASE(huge_file),      CASE(small_file),       CASE(late),          CASE(killed_while_waiting),
	CASE(leave_early),    CASE(many_calls),       CASE(mistakes),      CASE(file_with_gaps),
	CASE(private_copies),
};

int main(int argc, char **argv)
{
	int wanted = argc > 1 && strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
	int level;
	MPI_Init_thread(&argc, &argv, wanted, &level);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	for (int i = 1; i < argc; i++) {
		for (size_t k = 0; k < sizeof(cases) / sizeof(cases[0]); k++) {
			if (strcmp(argv[i], cases[k].name) == 0)
				cases[k].run();
		}
	}
	return MPI_Finalize();
}
