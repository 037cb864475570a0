#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "record/circumstances.h"
#include "tree.h"

static char *const command[] = { "app", "two words", "t0ps3cret", NULL };

static void record(struct tree *tree, char *const *environment)
{
	struct ws_circumstances circumstances = {
		.root = tree->root,
		.pid = TREE_JOB,
		.command = command,
		.environment = environment,
	};
	ws_circumstances_record(&circumstances, tree->batch);
}

static const char *attribute(const struct tree *tree, const char *key)
{
	return batch_attribute(tree->batch, WS_RUN, key);
}

static void test_constructed_node(void)
{
	g_autoptr(test_tree) tree = tree_new();
	tree_write(tree, "proc/100/status", "Uid:\t0\t0\t0\t0\nCpus_allowed:\tf\nCpus_allowed_list:\t0-3\n");
	tree_write(tree, "proc/100/limits",
	           "Limit  Soft Limit  Hard Limit  Units\nMax cpu time  unlimited  unlimited  seconds\n"
	           "Max open files  1024  4096  files\n");
	tree_write(tree, "proc/cpuinfo", "processor\t: 0\nmodel\t\t: 85\nmodel name\t: Fast CPU @ 2GHz\n");
	tree_write(tree, "proc/meminfo", "MemTotal:  2000 kB\n");
	tree_write(tree, "proc/sys/kernel/hostname", "n1\n");
	tree_write(tree, "sys/devices/system/cpu/online", "0-5,8-9\n");
	tree_write(tree, "sys/devices/system/cpu/cpu0/topology/core_siblings_list", "0-3\n");
	tree_write(tree, "sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n");
	tree_write(tree, "etc/os-release", "NAME=x\nPRETTY_NAME=\"Some Linux 9\"\n");
	char *environment[] = { "PWD=/data", "A=b=c", "MY_TOKEN=t0ps3cret", "SUDO_COMMAND=app t0ps3cret", "=",
		                "X",         NULL };
	record(tree, environment);

	static const char *const expected[][2] = {
		{ "command", "app 'two words' '[hidden]'" },
		{ "folder", "/data" },
		{ "user", "root" },
		{ "host", "n1" },
		{ "affinity", "0-3" },
		{ "limit.cpu", "unlimited" },
		{ "limit.nofile", "1024" },
		{ "cpu.model", "Fast CPU @ 2GHz" },
		{ "cpu.count", "8" },
		{ "cpu.sockets", "2" },
		{ "memory", "2048000" },
		{ "kernel.huge_pages", "madvise" },
		{ "os", "Some Linux 9" },
		{ "whyslow.version", WS_VERSION },
		{ "env.A", "b=c" },
		{ "env.MY_TOKEN", "[hidden]" },
		{ "env.SUDO_COMMAND", "app [hidden]" },
		{ "kernel", NULL },
		{ "limit.stack", NULL },
		{ "job.scheduler", NULL },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
		g_assert_cmpstr(attribute(tree, expected[i][0]), ==, expected[i][1]);
}

static void test_schedulers(void)
{
	static const struct {
		char *environment[3];
		const char *scheduler;
		const char *id;
		const char *queue;
	} cases[] = {
		{ { "SLURM_JOB_ID=12", "SLURM_JOB_PARTITION=short" }, "slurm", "12", "short" },
		{ { "PBS_JOBID=7.server", "PBS_QUEUE=work" }, "pbs", "7.server", "work" },
		{ { "LSB_JOBID=9", "LSB_QUEUE=normal" }, "lsf", "9", "normal" },
		{ { "SLURM_JOB_ID=12", "FLUX_JOB_ID=f2x" }, "flux", "f2x", NULL },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(test_tree) tree = tree_new();
		record(tree, cases[i].environment);
		g_assert_cmpstr(attribute(tree, "job.scheduler"), ==, cases[i].scheduler);
		g_assert_cmpstr(attribute(tree, "job.id"), ==, cases[i].id);
		g_assert_cmpstr(attribute(tree, "job.queue"), ==, cases[i].queue);
	}
}

static void test_live_process(void)
{
	g_autoptr(test_tree) tree = tree_new();
	struct ws_circumstances circumstances = { .pid = getpid(), .command = command };
	ws_circumstances_record(&circumstances, tree->batch);

	struct utsname system;
	struct rlimit files;
	g_assert_cmpint(uname(&system), ==, 0);
	g_assert_cmpint(getrlimit(RLIMIT_NOFILE, &files), ==, 0);
	g_autofree char *folder = getcwd(NULL, 0);
	g_autofree char *most_files = g_strdup_printf("%ju", (uintmax_t)files.rlim_cur);
	g_assert_cmpstr(attribute(tree, "kernel"), ==, system.release);
	g_assert_cmpstr(attribute(tree, "host"), ==, system.nodename);
	g_assert_cmpstr(attribute(tree, "folder"), ==, folder);
	g_assert_cmpstr(attribute(tree, "limit.nofile"), ==, most_files);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/circumstances/constructed-node", test_constructed_node);
	g_test_add_func("/circumstances/schedulers", test_schedulers);
	g_test_add_func("/circumstances/live-process", test_live_process);
	return g_test_run();
}
