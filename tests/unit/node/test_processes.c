#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/node/census.h"
#include "tree.h"

#define HOG 50

struct task {
	int pid;
	int tid; // 0 for the process as a whole.
	const char *name;
	int ticks;
	int cpu;
	int threads;
	int start;
	int pages;
	bool asleep;
};

static void write_task(struct tree *tree, struct task task)
{
	g_autofree char *path = task.tid ? g_strdup_printf("proc/%d/task/%d/stat", task.pid, task.tid)
	                                 : g_strdup_printf("proc/%d/stat", task.pid);
	tree_write(tree, path,
	           "%d (%s) %c 1 1 1 0 -1 4194304 0 0 0 0 %d 0 7777 7777 20 0 %d 0 %d 1000 %d "
	           "18446744073709551615 0 0 0 0 0 0 0 0 0 0 0 0 17 %d 0 0 0\n",
	           task.pid, task.name ? task.name : "hog", task.asleep ? 'S' : 'R', task.ticks,
	           MAX(task.threads, 1), task.start, task.pages, task.cpu);
}

static void write_node(struct tree *tree, int busy_ticks, int last_pid)
{
	tree_write(tree, "proc/stat", "cpu  %d 0 0 0 0 0 0 0\n", busy_ticks);
	tree_write(tree, "proc/loadavg", "0.1 0.1 0.1 1/99 %d\n", last_pid);
}

static struct tree *node_with_job(void)
{
	struct tree *tree = tree_new();
	write_task(tree, (struct task){ .pid = 1, .name = "init" });
	write_task(tree, (struct task){ .pid = TREE_JOB, .name = "job" });
	write_node(tree, 0, TREE_JOB);
	return tree;
}

static int compare_lines(const void *left, const void *right)
{
	return g_strcmp0(*(char *const *)left, *(char *const *)right);
}

// Each result as "START-END NAME/PID cpuN SECONDS", sorted.
static char *describe_results(const struct tree *tree)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < tree->batch->results->len; i++) {
		const struct ws_result *result = &g_array_index(tree->batch->results, struct ws_result, i);
		g_assert_cmpstr(result->metric, ==, WS_METRIC_OTHER_CPU);
		char cpu[] = "0";
		while (cpu[0] < '9' && tree_resource(tree, WS_CPU, cpu) != result->focus[1])
			cpu[0]++;
		g_ptr_array_add(lines,
		                g_strdup_printf("%g-%g %s/%s cpu%s %g", ws_seconds(result->start),
		                                ws_seconds(result->end),
		                                batch_attribute(tree->batch, result->focus[0], WS_KEY_NAME),
		                                batch_attribute(tree->batch, result->focus[0], WS_KEY_PID),
		                                cpu, result->value));
	}
	g_ptr_array_sort(lines, compare_lines);
	g_ptr_array_add(lines, NULL);
	return g_strjoinv(", ", (char **)lines->pdata);
}

static void assert_results(const struct tree *tree, const char *expected)
{
	g_autofree char *results = describe_results(tree);
	g_assert_cmpstr(results, ==, expected);
}

static void test_hog_from_before_the_run(void)
{
	g_autoptr(test_tree) tree = node_with_job();
	for (int second = 0; second < 3; second++) {
		write_task(tree,
		           (struct task){
		                   .pid = HOG, .name = "a) R (b", .ticks = 90000 + 50 * second, .cpu = 3 });
		write_task(tree, (struct task){ .pid = TREE_JOB, .ticks = 50 * second, .cpu = 3 });
		write_node(tree, 100 * second, TREE_JOB);
		tree_read(tree);
	}
	assert_results(tree, "1-2 a) R (b/50 cpu3 0.5, 2-3 a) R (b/50 cpu3 0.5");
	g_assert_null(tree_missing(tree, "processes"));
}

static void test_workers_that_start_and_end(void)
{
	g_autoptr(test_tree) tree = node_with_job();
	tree_read(tree);
	tree_read(tree);
	write_task(tree, (struct task){ .pid = 101, .ticks = 30 });
	write_task(tree, (struct task){ .pid = 103, .ticks = 20, .cpu = 1 });
	write_node(tree, 50, 103);
	tree_read(tree);
	tree_remove(tree, "proc/101");
	write_task(tree, (struct task){ .pid = 103, .ticks = 120, .cpu = 2 });
	// The pids have wrapped around.
	write_task(tree, (struct task){ .pid = 7, .ticks = 10 });
	write_node(tree, 160, 7);
	tree_read(tree);
	assert_results(tree,
	               "2-3 hog/101 cpu0 0.3, 2-3 hog/103 cpu1 0.2, 3-4 hog/103 cpu2 1, 3-4 hog/7 cpu0 0.1");
}

static void test_sleeper_that_wakes_is_dated(void)
{
	g_autoptr(test_tree) tree = node_with_job();
	write_task(tree, (struct task){ .pid = HOG, .ticks = 500 });
	for (int second = 1; second <= 8; second++)
		tree_read(tree);
	write_task(tree, (struct task){ .pid = HOG, .ticks = 580 });
	write_node(tree, 80, TREE_JOB);
	tree_read(tree);
	assert_results(tree, "8-9 hog/50 cpu0 0.8");
}

static void test_reused_pid_is_another_process(void)
{
	g_autoptr(test_tree) tree = node_with_job();
	write_task(tree, (struct task){ .pid = HOG, .ticks = 500 });
	tree_read(tree);
	write_task(tree, (struct task){ .pid = HOG, .ticks = 600 });
	write_node(tree, 100, TREE_JOB);
	tree_read(tree);
	write_task(tree, (struct task){ .pid = HOG, .name = "next", .ticks = 40, .start = 9 });
	tree_read(tree);
	assert_results(tree, "1-2 hog/50 cpu0 1, 2-3 next/50 cpu0 0.4");
}

static void write_threads(struct tree *tree, int first_ticks, int second_ticks)
{
	int ticks = first_ticks + second_ticks;
	write_task(tree, (struct task){ .pid = HOG, .ticks = 9000 + ticks, .threads = 3 });
	write_task(tree, (struct task){ .pid = HOG, .tid = HOG, .ticks = 9000, .asleep = true });
	write_task(tree, (struct task){ .pid = HOG, .tid = 51, .ticks = first_ticks, .cpu = 1 });
	write_task(tree, (struct task){ .pid = HOG, .tid = 52, .ticks = second_ticks, .cpu = 2 });
	write_node(tree, ticks, TREE_JOB);
}

static void test_threads_are_split_by_cpu(void)
{
	g_autoptr(test_tree) tree = node_with_job();
	write_threads(tree, 0, 0);
	tree_read(tree);
	write_threads(tree, 100, 100);
	tree_read(tree);
	write_threads(tree, 200, 125);
	tree_read(tree);
	assert_results(tree, "1-2 hog/50 cpu1 1, 1-2 hog/50 cpu2 1, 2-3 hog/50 cpu1 1, 2-3 hog/50 cpu2 0.25");
}

static void test_memory_and_disk(void)
{
	g_autoptr(test_tree) tree = node_with_job();
	for (int pid = 11; pid <= 18; pid++)
		write_task(tree, (struct task){ .pid = pid, .ticks = 10, .pages = pid });
	for (int second = 0; second < 3; second++) {
		write_task(tree, (struct task){ .pid = HOG, .ticks = 20 * second });
		tree_write(tree, "proc/50/io", "read_bytes: 5\nwrite_bytes: %d\ncancelled_write_bytes: 0\n",
		           1000 * second);
		write_node(tree, 20 * second, TREE_JOB);
		tree_read(tree);
	}
	g_autofree char *largest = g_strdup_printf("%d", 18 * getpagesize());
	assert_series(tree, tree_resource(tree, WS_OTHER_PROCESS, "18.0"), WS_METRIC_OTHER_MEMORY, largest);
	assert_series(tree, tree_resource(tree, WS_OTHER_PROCESS, "11.0"), WS_METRIC_OTHER_MEMORY, "");
	assert_series(tree, tree_resource(tree, WS_OTHER_PROCESS, "50.0"), "other.write_bytes", "1000 2000");
	assert_series(tree, tree_resource(tree, WS_OTHER_PROCESS, "50.0"), "other.read_bytes", "");
}

static void test_hidden_processes_are_noted(void)
{
	g_autoptr(test_tree) tree = node_with_job();
	tree_remove(tree, "proc/1");
	tree_read(tree);
	assert_missing(tree, "processes", "*hidepid*");
}

static void *spin(G_GNUC_UNUSED void *unused)
{
	for (volatile unsigned turns = 0;; turns++)
		continue;
	return NULL;
}

// The spinning is done by a second thread, bound to @cpu.
static pid_t start_hog(int cpu)
{
	pid_t pid = fork();
	g_assert_cmpint(pid, >=, 0);
	if (pid > 0)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "live-hog");
	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(only), &only);
	pthread_create(&thread, &attributes, spin, NULL);
	for (;;)
		pause();
}

static void stop(pid_t pid)
{
	kill(pid, SIGSTOP);
	g_assert_cmpint(waitpid(pid, NULL, WUNTRACED), ==, pid);
}

// Returns the CPU seconds of its whole life.
static double reap(pid_t pid)
{
	struct rusage usage;
	kill(pid, SIGKILL);
	g_assert_cmpint(wait4(pid, NULL, 0, &usage), ==, pid);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static double seconds_so_far(pid_t pid)
{
	clockid_t clock;
	struct timespec time;
	g_assert_cmpint(clock_getcpuclockid(pid, &clock), ==, 0);
	g_assert_cmpint(clock_gettime(clock, &time), ==, 0);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void run_for(pid_t pid, double seconds)
{
	double goal = seconds_so_far(pid) + seconds;
	while (seconds_so_far(pid) < goal)
		g_usleep(10000);
}

static double reported(const struct tree *tree, pid_t pid, int cpu)
{
	g_autofree char *pid_text = g_strdup_printf("%d", pid);
	g_autofree char *cpu_text = g_strdup_printf("%d", cpu);
	double sum = 0;
	for (guint i = 0; i < tree->batch->results->len; i++) {
		const struct ws_result *result = &g_array_index(tree->batch->results, struct ws_result, i);
		if (!g_str_equal(batch_attribute(tree->batch, result->focus[0], WS_KEY_PID), pid_text))
			continue;
		g_assert_cmpstr(batch_attribute(tree->batch, result->focus[0], WS_KEY_NAME), ==, "live-hog");
		if (result->focus[1] == tree_resource(tree, WS_CPU, cpu_text))
			sum += result->value;
	}
	return sum;
}

static void test_live_hogs(void)
{
	int cpu = sched_getcpu();
	pid_t early = start_hog(cpu);
	run_for(early, 0.2);
	stop(early);
	double before_the_run = seconds_so_far(early);

	g_autoptr(test_tree) tree = tree_new();
	struct ws_node_options options = { .host = tree->host, .job = getpid() };
	tree->node = ws_node_new(&options, tree->batch);
	ws_node_read(tree->node, ws_now(), false);
	kill(early, SIGCONT);
	pid_t late = start_hog(cpu);
	run_for(early, 0.2);
	ws_node_watch(tree->node, ws_now(), true);
	g_assert_cmpfloat(reported(tree, early, cpu), >, 0.15);
	run_for(late, 0.2);
	stop(early);
	stop(late);
	ws_node_read(tree->node, ws_now(), true);

	double early_seconds = reap(early) - before_the_run;
	double late_seconds = reap(late);
	g_assert_cmpfloat_with_epsilon(reported(tree, early, cpu), early_seconds, 0.05);
	g_assert_cmpfloat_with_epsilon(reported(tree, late, cpu), late_seconds, 0.05);
	g_assert_null(tree_missing(tree, "cpu"));
	g_assert_null(tree_missing(tree, "memory"));
}

static pid_t start_sleeper(void)
{
	pid_t pid = fork();
	g_assert_cmpint(pid, >=, 0);
	if (pid > 0)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		pause();
}

// Runs of neighbouring pids, with gaps shorter and longer than the census will try its way across.
static void test_census_misses_nobody(void)
{
	pid_t sleepers[200];
	for (size_t i = 0; i < G_N_ELEMENTS(sleepers); i++) {
		sleepers[i] = start_sleeper();
		size_t gap = i % 40 == 39 ? 28 + i / 10 : i % 3;
		for (size_t j = 0; j < gap; j++)
			reap(start_sleeper());
	}
	g_autoptr(ws_files) files = ws_files_new(NULL);
	g_autoptr(GArray) census = ws_census_take(files);
	for (size_t i = 0; i < G_N_ELEMENTS(sleepers); i++) {
		unsigned sightings = 0;
		for (guint j = 0; j < census->len; j++)
			sightings += g_array_index(census, struct ws_census_entry, j).pid == sleepers[i];
		reap(sleepers[i]);
		g_assert_cmpuint(sightings, ==, 1);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/processes/hog-from-before-the-run", test_hog_from_before_the_run);
	g_test_add_func("/processes/workers-that-start-and-end", test_workers_that_start_and_end);
	g_test_add_func("/processes/sleeper-that-wakes-is-dated", test_sleeper_that_wakes_is_dated);
	g_test_add_func("/processes/reused-pid-is-another-process", test_reused_pid_is_another_process);
	g_test_add_func("/processes/threads-are-split-by-cpu", test_threads_are_split_by_cpu);
	g_test_add_func("/processes/memory-and-disk", test_memory_and_disk);
	g_test_add_func("/processes/hidden-processes-are-noted", test_hidden_processes_are_noted);
	g_test_add_func("/processes/live-hogs", test_live_hogs);
	g_test_add_func("/processes/census-misses-nobody", test_census_misses_nobody);
	return g_test_run();
}
