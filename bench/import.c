// How fast traces are imported and diagnosed, and in how much memory, at two sizes ten times apart.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "measure.h"
#include "model/model.h"
#include "store/files.h"

#define WHYSLOW WS_BUILD_FOLDER "/whyslow"
#define RANKS 36
#define CPUS 72
#define WRITES 2048 // For each rank, and as many reads; these two are at the smaller size.
#define SECONDS 1000
#define TRANSFER (INT64_C(4) << 20)
#define START 1700000000
#define SLOWNESS 16
#define TRIES 3

#define LEAST_LINES_A_SECOND 1e6
#define MOST_DIAGNOSIS_SECONDS 2

struct cost {
	double seconds;
	double megabytes;
};

static G_NORETURN void fail(const char *what)
{
	fprintf(stderr, "bench-import: this failed: %s\n", what);
	exit(1);
}

static FILE *create(const char *path)
{
	FILE *file = fopen(path, "we");
	if (!file)
		fail(path);
	return file;
}

/** An operation takes a random part of its slot of time. Rank 0 is slow, and the others wait for it to write.
 */
static void time_operation(GRand *random, int rank, int number, int scale, double *start, double *duration)
{
	const double slow_slot = (double)SECONDS / (2 * WRITES);
	double slot = rank == 0 ? slow_slot : slow_slot / SLOWNESS;
	int writes = WRITES * scale;
	double phase = number < writes ? 0 : writes * slow_slot;
	*start = phase + (number % writes + g_rand_double_range(random, 0, 0.05)) * slot;
	*duration = g_rand_double_range(random, 0.7, 0.9) * slot;
}

static void write_dxt(int scale)
{
	FILE *file = create("dxt.txt");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	fprintf(file,
	        "# darshan log version: 3.41\n# exe: ior\n# jobid: 1\n# start_time: %d\n# nprocs: %d\n# run time: %d\n",
	        START, RANKS, SECONDS * scale);
	int writes = WRITES * scale;
	for (int rank = 0; rank < RANKS; rank++) {
		fprintf(file,
		        "\n# DXT, file_id: %d, file_name: /scratch/data.%d\n# DXT, rank: %d, hostname: n1\n"
		        "# DXT, write_count: %d, read_count: %d\n# DXT, Lustre stripe components:\n"
		        "#\t[Component 1] stripe_ext: 0 - EOF, stripe_size: 1048576, stripe_count: 1, OSTs: %d\n",
		        rank, rank, rank, writes, writes, rank);
		for (int i = 0; i < 2 * writes; i++) {
			double start;
			double duration;
			time_operation(random, rank, i, scale, &start, &duration);
			fprintf(file,
			        "%8s%8d%7s%9d%16" G_GINT64_FORMAT "%16" G_GINT64_FORMAT
			        "%12.4f%12.4f   [%d]   N/A\n",
			        "X_POSIX", rank, i < writes ? "write" : "read", i % writes,
			        i % writes * TRANSFER, TRANSFER, start, start + duration, rank);
		}
	}
	fclose(file);
}

static void write_connector(int scale)
{
	FILE *file = create("connector.csv");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	fputs("uid,exe,job_id,rank,ProducerName,file,record_id,module,type,max_byte,switches,flushes,cnt,op,pt_sel,"
	      "irreg_hslab,reg_hslab,ndims,npoints,off,len,start,dur,total,timestamp\n",
	      file);
	for (int rank = 0; rank < RANKS; rank++)
		fprintf(file,
		        "1000,ior,1,%d,n1,/scratch/data.%d,9223372036854775807,POSIX,MET,-1,-1,-1,1,open,-1,-1,-1,-1,-1,"
		        "-1,-1,0,0,0,%d.5\n",
		        rank, rank, START);
	int writes = WRITES * scale;
	for (int i = 0; i < 2 * writes; i++) {
		for (int rank = 0; rank < RANKS; rank++) {
			double start;
			double duration;
			time_operation(random, rank, i, scale, &start, &duration);
			int64_t offset = i % writes * TRANSFER;
			fprintf(file,
			        "1000,N/A,1,%d,n1,N/A,9223372036854775807,POSIX,MOD,%" G_GINT64_FORMAT
			        ",0,-1,%d,%s,-1,-1,-1,-1,-1,%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT
			        ",%f,%f,%f,%f\n",
			        rank, offset + TRANSFER - 1, i % writes + 1, i < writes ? "write" : "read",
			        offset, TRANSFER, start, duration, 0.8 * start,
			        START + 0.5 + start + duration);
		}
	}
	fclose(file);
}

static void write_procstat(int scale)
{
	static const char *const arrays[] = { "cpu_enabled", "user",   "nice",      "sys",
		                              "idle",        "iowait", "irq",       "softirqd",
		                              "steal",       "guest",  "guest_nice" };
	FILE *file = create("procstat.csv");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	fputs("timestamp,component_id,job_id,app_id,user,idle,procs_running", file);
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		fprintf(file, ",per_core_%s", arrays[i]);
	int user[CPUS] = { 0 };
	int all_user = 0;
	for (int second = 0; second <= SECONDS * scale; second++) {
		for (int cpu = 0; cpu < CPUS; cpu++) {
			int ticks = g_rand_int_range(random, 0, cpu < RANKS ? 100 : 3);
			user[cpu] += ticks;
			all_user += ticks;
		}
		fprintf(file, "\n%d.001,600001,1,0,%d,%d,%d", START + second, all_user,
		        (second + 1) * 100 * CPUS - all_user, g_rand_int_range(random, 1, RANKS));
		for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
			for (int cpu = 0; cpu < CPUS; cpu++) {
				int idle = g_str_equal(arrays[i], "idle") ? (second + 1) * 100 - user[cpu]
				                                          : i == 0;
				fprintf(file, ",%d", g_str_equal(arrays[i], "user") ? user[cpu] : idle);
			}
		}
	}
	fputc('\n', file);
	fclose(file);
}

/** The quickest of a few tries, each after @preparation. */
static struct cost measure(const char *preparation, const char *command)
{
	g_autofree char *line = g_strdup_printf("exec %s >output 2>&1", command);
	struct cost best = { .seconds = G_MAXDOUBLE };
	for (int i = 0; i < TRIES; i++) {
		g_free(ws_bench_shell("%s", preparation));
		fflush(stdout);
		int64_t start = ws_now();
		pid_t child = fork();
		if (child == 0) {
			execl("/bin/sh", "sh", "-c", line, NULL);
			_exit(127);
		}
		int status;
		struct rusage usage;
		if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0)
			fail(command);
		best.seconds = MIN(best.seconds, ws_seconds(ws_now() - start));
		best.megabytes = MAX(best.megabytes, (double)usage.ru_maxrss / 1000);
	}
	return best;
}

static void bench_trace(const char *path, const char *awk_program, int scale)
{
	double operations = 2.0 * WRITES * RANKS * scale;
	g_autofree char *import = g_strdup_printf(WHYSLOW " import --store store %s", path);
	g_autofree char *awk = g_strdup_printf("awk %s %s", awk_program, path);
	struct cost cost = measure("rm -rf store", import);
	struct cost peer = measure("true", awk);
	if (ws_bench_result("store", "file.write_bytes") != operations / 2 * (double)TRANSFER)
		fail("the check of the imported bytes");
	double rate = operations / cost.seconds;
	printf("  import %-14s %6.2f s %4.0f MB  %.2f million lines a second (target 1%s); awk sums it at %.2f\n",
	       path, cost.seconds, cost.megabytes, rate / 1e6, rate < LEAST_LINES_A_SECOND ? ": MISSED" : "",
	       operations / peer.seconds / 1e6);
}

static void bench_size(int scale)
{
	printf("%d ranks, %d operations, %d CPUs read for %d s\n", RANKS, 2 * WRITES * RANKS * scale, CPUS,
	       SECONDS * scale);
	write_dxt(scale);
	write_connector(scale);
	write_procstat(scale);
	bench_trace("dxt.txt", "'{ sum += $6 } END { print sum }'", scale);
	bench_trace("connector.csv", "-F, '{ sum += $21 } END { print sum }'", scale);
	struct cost cost = measure("rm -rf store", WHYSLOW " import --store store dxt.txt procstat.csv");
	printf("  %-21s %6.2f s %4.0f MB\n", "import with procstat", cost.seconds, cost.megabytes);
	cost = measure("rm -rf store/index.sqlite store/runs/*/cache", WHYSLOW " diagnose --store store");
	int target = MOST_DIAGNOSIS_SECONDS * scale;
	printf("  %-21s %6.2f s %4.0f MB  (target %d s%s)\n", "diagnose, and index", cost.seconds,
	       cost.megabytes, target, cost.seconds > target ? ": MISSED" : "");
}

int main(int argc, char **argv)
{
	const char *kept = argc == 3 && g_str_equal(argv[1], "--keep") ? argv[2] : NULL;
	if (argc > 1 && !kept) {
		fputs("usage: bench-import [--keep FOLDER], which only writes the larger files there\n",
		      stderr);
		return 2;
	}
	g_autofree char *folder = kept ? g_strdup(kept) : g_dir_make_tmp("whyslow-bench-XXXXXX", NULL);
	if (!folder || g_mkdir_with_parents(folder, 0700) != 0 || chdir(folder) != 0)
		fail("making a folder to work in");
	const int larger = 10;
	if (kept) {
		write_dxt(larger);
		write_connector(larger);
		write_procstat(larger);
		return 0;
	}
	bench_size(1);
	bench_size(larger);
	return ws_remove_tree(folder, NULL) ? 0 : 1;
}
