// A rank of any launcher. It spins for (2 + rank) times its argument's seconds, leaves the file
// "done.RANK.HOST.PID", and waits for as long as there is a file "gate-closed".
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "known.h"

static int own_rank(void)
{
	const char *text = getenv("OMPI_COMM_WORLD_RANK");
	if (!text)
		text = getenv("PMI_RANK");
	if (!text)
		text = getenv("SLURM_PROCID");
	CHECK(text);
	return (int)strtol(text, NULL, 10);
}

NOINLINE void known_work(double seconds)
{
	spin(seconds);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	int rank = own_rank();
	known_work((2 + rank) * strtod(argv[1], NULL));

	char host[HOST_NAME_MAX + 1];
	char name[PATH_MAX];
	CHECK(gethostname(host, sizeof(host)) == 0);
	snprintf(name, sizeof(name), "done.%d.%s.%d", rank, host, getpid());
	CHECK(creat(name, 0600) >= 0);
	while (access("gate-closed", F_OK) == 0)
		doze(0.05);
	return 0;
}
