#include <string.h>

#include "tree.h"

#define CPUS "sys/devices/system/cpu/"

static void test_cpu_times(void)
{
	g_autoptr(test_tree) tree = tree_new();
	tree_write(
	        tree, "proc/stat",
	        "cpu  300 0 50 900 10 0 0 25 0 0\ncpu0 100 1 20 400 4 5 6 7 0 0\ncpu3 200 0 30 500 6 0 0 18 0 0\n"
	        "intr 5 1 2\nctxt 777\nprocesses 42\nprocs_running 3\nprocs_blocked 1\n");
	tree_read(tree);
	ws_id cpu0 = tree_resource(tree, WS_CPU, "0");
	assert_series(tree, tree->host, "cpu.user", "3");
	assert_series(tree, cpu0, "cpu.system", "0.2");
	assert_series(tree, cpu0, "cpu.softirq", "0.06");
	assert_series(tree, tree_resource(tree, WS_CPU, "3"), "cpu.steal", "0.18");
	assert_series(tree, tree->host, "tasks.switches", "777");
	assert_series(tree, tree->host, "tasks.runnable", "3");
	g_assert_null(tree_missing(tree, "cpu"));
}

static void test_offline_cpu_breaks_its_series(void)
{
	g_autoptr(test_tree) tree = tree_new();
	tree_write(tree, "proc/stat", "cpu0 100 0 0 0\ncpu1 100 0 0 0\n");
	tree_read(tree);
	tree_write(tree, "proc/stat", "cpu0 200 0 0 0\n");
	tree_read(tree);
	tree_read(tree);
	tree_write(tree, "proc/stat", "cpu0 300 0 0 0\ncpu1 150 0 0 0\n");
	tree_read(tree);
	assert_series(tree, tree_resource(tree, WS_CPU, "0"), "cpu.user", "1 2 2 3");
	assert_series(tree, tree_resource(tree, WS_CPU, "1"), "cpu.user", "1 break 1.5");
	// A column that the kernel doesn't have is not 0.
	assert_series(tree, tree_resource(tree, WS_CPU, "0"), "cpu.steal", "");
}

static void test_clock_and_heat(void)
{
	g_autoptr(test_tree) tree = tree_new();
	tree_write(tree, CPUS "cpu12/cpufreq/scaling_cur_freq", "2400000\n");
	tree_write(tree, CPUS "cpu12/thermal_throttle/core_throttle_count", "4\n");
	tree_write(tree, CPUS "cpu12/thermal_throttle/package_throttle_total_time_ms", "1500\n");
	tree_write(tree, CPUS "cpufreq/boost", "1\n");
	tree_read(tree);
	ws_id cpu = tree_resource(tree, WS_CPU, "12");
	assert_series(tree, cpu, "cpu.frequency", "2400000000");
	assert_series(tree, cpu, "thermal.core_events", "4");
	assert_series(tree, cpu, "thermal.package_throttled", "1.5");
}

static void test_cpuinfo_counts_only_if_measured(void)
{
	const char *flags[] = { "fpu aperfmperf sse", "fpu hypervisor" };
	const char *expected[] = { "1200500000", "" };
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
		g_autoptr(test_tree) tree = tree_new();
		tree_write(tree, CPUS "cpu1/online", "1\n");
		tree_write(tree, "proc/cpuinfo", "processor\t: 1\ncpu MHz\t\t: 1200.500\nflags\t\t: %s\n",
		           flags[i]);
		tree_read(tree);
		assert_series(tree, tree_resource(tree, WS_CPU, "1"), "cpu.frequency", expected[i]);
		assert_missing(tree, "thermal", "none: *");
	}
}

static void test_memory_vmstat_and_pressure(void)
{
	g_autoptr(test_tree) tree = tree_new();
	tree_write(tree, "proc/meminfo",
	           "MemTotal: 1000 kB\nSwapCached: 7 kB\nCached:  2 kB\nHugePages_Total: 8\n");
	tree_write(tree, "proc/vmstat",
	           "pgscan_direct_throttle 1\npgscan_direct 20\npgpgin 3\npgmajfault 9\n");
	const char *names[] = { "cpu", "memory", "io" };
	for (int i = 0; i < 3; i++) {
		g_autofree char *path = g_strconcat("proc/pressure/", names[i], NULL);
		tree_write(tree, path,
		           "some avg10=1.00 avg60=0.00 avg300=0.00 total=%d500000\n"
		           "full avg10=0.00 avg60=0.00 avg300=0.00 total=250000\n",
		           i + 1);
	}
	tree_read(tree);
	assert_series(tree, tree->host, "memory.total", "1024000");
	assert_series(tree, tree->host, "memory.cached", "2048");
	assert_series(tree, tree->host, "memory.huge_pages", "8");
	assert_series(tree, tree->host, "memory.available", "");
	assert_series(tree, tree->host, "vm.pages_scanned_direct", "20");
	assert_series(tree, tree->host, "vm.paged_in", "3072");
	assert_series(tree, tree->host, "pressure.cpu.some", "1.5");
	assert_series(tree, tree->host, "pressure.io.some", "3.5");
	assert_series(tree, tree->host, "pressure.io.full", "0.25");
}

static void write_disks(struct tree *tree, int loop_reads)
{
	tree_write(
	        tree, "proc/diskstats",
	        "   7 1 loop1 %d 0 0 0 0 0 0 0 0 0 0\n   7 10 loop10 5 0 0 0 0 0 0 0 0 0 0\n"
	        "   8 0 sda 10 1 4 500 20 2 8 700 3 900 1200\n   8 1 sda1 10 1 4 500 20 2 8 700 3 900 1200\n"
	        " 259 0 nvme0n1 1 0 2 0 0 0 0 0 0 0 0 0 0 0 0 6 1\n 259 1 nvme0n1p1 1 0 2 0 0 0 0 0 0 0 0\n",
	        loop_reads);
}

static void test_disks(void)
{
	g_autoptr(test_tree) tree = tree_new();
	write_disks(tree, 0);
	tree_read(tree);
	ws_id sda = tree_resource(tree, WS_DISK, "sda");
	assert_series(tree, sda, "disk.read_bytes", "2048");
	assert_series(tree, sda, "disk.write_bytes", "4096");
	assert_series(tree, sda, "disk.in_flight", "3");
	assert_series(tree, sda, "disk.busy", "0.9");
	assert_series(tree, sda, "disk.queue_time", "1.2");
	assert_series(tree, tree_resource(tree, WS_DISK, "nvme0n1"), "disk.flushes", "6");
	assert_series(tree, tree_resource(tree, WS_DISK, "loop10"), "disk.reads", "5");
	assert_series(tree, tree_resource(tree, WS_DISK, "sda1"), "disk.reads", "");
	assert_series(tree, tree_resource(tree, WS_DISK, "nvme0n1p1"), "disk.reads", "");

	// A device that was never used appears with the 0 that its first difference needs.
	tree_read(tree);
	assert_series(tree, tree_resource(tree, WS_DISK, "loop1"), "disk.reads", "");
	write_disks(tree, 40);
	tree_read(tree);
	assert_series(tree, tree_resource(tree, WS_DISK, "loop1"), "disk.reads", "0 40");
}

static void test_network(void)
{
	g_autoptr(test_tree) tree = tree_new();
	tree_write(tree, "proc/net/dev",
	           "Inter-|   Receive  |  Transmit\n face |bytes    packets|bytes\n"
	           "  eth0:123456789012 2 3 4 0 0 0 0 900 10 11 12 0 0 0 0\n");
	tree_read(tree);
	ws_id eth0 = tree_resource(tree, WS_INTERFACE, "eth0");
	assert_series(tree, eth0, "net.received_bytes", "123456789012");
	assert_series(tree, eth0, "net.sent_bytes", "900");
	assert_series(tree, eth0, "net.send_drops", "12");
}

static void test_infiniband(void)
{
	const char *sent = "sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data";
	g_autoptr(test_tree) tree = tree_new();
	tree_read(tree);
	assert_missing(tree, "infiniband", "none: *");
	tree_write(tree, sent, "1000\n");
	tree_read(tree);
	g_assert_null(tree_missing(tree, "infiniband"));
	tree_write(tree, sent, "4294967295\n");
	tree_read(tree);
	assert_series(tree, tree_resource(tree, WS_PORT, "mlx5_0:1"), "ib.sent_bytes", "4000 break");
}

static void test_interrupts(void)
{
	g_autoptr(test_tree) tree = tree_new();
	tree_write(tree, "proc/interrupts",
	           "      CPU0  CPU2\n 36:  10  20  PCI-MSIX 1-edge  eth0-rx\n"
	           "LOC:  100  200  Local timer interrupts\nERR:  5\n");
	tree_write(tree, "proc/softirqs", "      CPU0  CPU1\n  NET_RX:  7  8\n   TIMER:  1  2\n");
	tree_read(tree);
	ws_id card = tree_resource(tree, WS_INTERRUPT, "36 eth0-rx");
	assert_series(tree, card, "interrupts", "30");
	assert_series(tree, tree_resource(tree, WS_INTERRUPT, "LOC"), "interrupts", "300");
	assert_series(tree, tree_resource(tree, WS_CPU, "0"), "interrupts", "110");
	assert_series(tree, tree_resource(tree, WS_CPU, "2"), "interrupts", "220");
	assert_series(tree, tree_resource(tree, WS_SOFTIRQ, "NET_RX"), "softirqs", "15");
	assert_series(tree, tree_resource(tree, WS_CPU, "1"), "softirqs", "10");

	// The counts that a CPU brings back with it are no burst of interrupts.
	tree_write(tree, "proc/interrupts",
	           "  CPU0  CPU1  CPU2\n 36:  10  9000  20  PCI-MSIX 1-edge  eth0-rx\n");
	tree_read(tree);
	tree_read(tree);
	assert_series(tree, card, "interrupts", "30 break 9030");
}

#define LUSTRE_MOUNT "50 1 0:50 / /scratch rw - lustre 10.0.0.1@o2ib:/scratch rw\n"
#define LUSTRE_STATS                                                                                         \
	"snapshot_time   1700000000.123 secs.nsecs\nread_bytes   4 samples [bytes] 1 4096 8192 99\n"         \
	"read   4 samples [usecs] 1 90 2500000 77\nopen   6 samples [regs]\n"

static void test_lustre_in_each_place(void)
{
	const char *places[] = { "proc/fs", "sys/fs", "sys/kernel/debug" };
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autoptr(test_tree) tree = tree_new();
		g_autofree char *path = g_strconcat(places[i], "/lustre/llite/scratch-ff01/stats", NULL);
		tree_write(tree, "proc/fs/lustre/llite/scratch-ff01/blocksize", "4096\n");
		tree_write(tree, path, LUSTRE_STATS);
		tree_read(tree);
		tree_write(tree, path, LUSTRE_STATS "write_bytes   1 samples [bytes] 5 5 5\n");
		tree_read(tree);
		ws_id scratch = tree_resource(tree, WS_FILE_SYSTEM, "scratch-ff01");
		assert_series(tree, scratch, "lustre.reads", "4 4");
		assert_series(tree, scratch, "lustre.read_bytes", "8192 8192");
		assert_series(tree, scratch, "lustre.read_time", "2.5 2.5");
		assert_series(tree, scratch, "lustre.opens", "6 6");
		assert_series(tree, scratch, "lustre.write_bytes", "0 5");
	}
}

static void test_lustre_unavailable_then_picked_up(void)
{
	const char *path = "sys/kernel/debug/lustre/llite/scratch-ff01/stats";
	g_autoptr(test_tree) tree = tree_new();
	tree_read(tree);
	assert_missing(tree, "lustre", "none: *");
	tree_write(tree, "proc/self/mountinfo", LUSTRE_MOUNT);
	tree_read(tree);
	assert_missing(tree, "lustre", "Lustre is mounted, but its statistics are not in *");
	tree_spoil(tree, path);
	tree_read(tree);
	assert_missing(tree, "lustre", "Lustre is mounted, but can't read /sys/kernel/debug/*/stats: *");
	tree_remove(tree, path);
	tree_write(tree, path, LUSTRE_STATS);
	tree_read(tree);
	g_assert_null(tree_missing(tree, "lustre"));
	assert_series(tree, tree_resource(tree, WS_FILE_SYSTEM, "scratch-ff01"), "lustre.opens", "6");
}

static void test_nfs(void)
{
	g_autoptr(test_tree) tree = tree_new();
	tree_read(tree);
	assert_missing(tree, "nfs", "none: *");
	tree_write(tree, "proc/self/mountinfo", "51 1 0:51 / /my\\040home rw shared:3 - nfs4 srv:/home rw\n");
	tree_read(tree);
	assert_missing(tree, "nfs", "can't read /proc/self/mountstats: *");
	tree_write(
	        tree, "proc/self/mountstats",
	        "device nfsd mounted on /proc/fs/nfsd with fstype nfsd\n"
	        "device srv:/home mounted on /my\\040home with fstype nfs4 statvers=1.1\n"
	        "\topts:\trw,vers=4.2\n\tevents:\t1 2 3 4 5 6 7 8 9\n\tbytes:\t1 2 3 4 5000 6000 7 8\n"
	        "\txprt:\ttcp 1 2 3 4 5 6 7 8 9\n\tper-op statistics\n"
	        "\t        READ: 10 11 1 100 200 30 400 500 0\n\t       WRITE: 20 20 0 100 200 70 600 1500 0\n\n"
	        "device tmpfs mounted on /tmp with fstype tmpfs\n");
	tree_read(tree);
	ws_id home = tree_resource(tree, WS_FILE_SYSTEM, "/my home");
	g_assert_null(tree_missing(tree, "nfs"));
	assert_series(tree, home, "nfs.read_bytes", "5000");
	assert_series(tree, home, "nfs.write_bytes", "6000");
	assert_series(tree, home, "nfs.writes", "20");
	assert_series(tree, home, "nfs.requests", "30");
	assert_series(tree, home, "nfs.transmissions", "31");
	assert_series(tree, home, "nfs.round_trip_time", "1");
	assert_series(tree, home, "nfs.request_time", "2");
}

static void test_source_lost_and_found(void)
{
	g_autoptr(test_tree) tree = tree_new();
	tree_write(tree, "proc/vmstat", "pgfault 1\n");
	tree_read(tree);
	tree_spoil(tree, "proc/vmstat");
	tree_read(tree);
	assert_missing(tree, "vmstat", "can't read /proc/vmstat: *");
	tree_remove(tree, "proc/vmstat");
	tree_write(tree, "proc/vmstat", "pgfault 900\n");
	tree_read(tree);
	g_assert_null(tree_missing(tree, "vmstat"));
	assert_series(tree, tree->host, "vm.faults", "1 break 900");
}

static void test_rubbish_gives_no_numbers(void)
{
	const char *paths[] = { "stat",         "meminfo",        "vmstat",     "diskstats",
		                "net/dev",      "interrupts",     "softirqs",   "loadavg",
		                "pressure/cpu", "self/mountinfo", "100/cgroup", "7/stat" };
	const char *texts[] = { "", "cpu", "cpu0 x\n:\n\n", " - \n1 (a) R\nCPU0\n",
		                "some total=\nMemTotal: -1 kB" };
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autoptr(test_tree) tree = tree_new();
		for (size_t j = 0; j < G_N_ELEMENTS(paths); j++) {
			g_autofree char *path = g_strconcat("proc/", paths[j], NULL);
			tree_write(tree, path, "%s", texts[i]);
		}
		tree_read(tree);
		tree_read(tree);
		g_assert_cmpuint(tree->batch->points->len, ==, 0);
		assert_missing(tree, "cpu", "*no statistics*");
		assert_missing(tree, "memory", "*no statistics*");
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/node/cpu-times", test_cpu_times);
	g_test_add_func("/node/offline-cpu-breaks-its-series", test_offline_cpu_breaks_its_series);
	g_test_add_func("/node/clock-and-heat", test_clock_and_heat);
	g_test_add_func("/node/cpuinfo-counts-only-if-measured", test_cpuinfo_counts_only_if_measured);
	g_test_add_func("/node/memory-vmstat-and-pressure", test_memory_vmstat_and_pressure);
	g_test_add_func("/node/disks", test_disks);
	g_test_add_func("/node/network", test_network);
	g_test_add_func("/node/infiniband", test_infiniband);
	g_test_add_func("/node/interrupts", test_interrupts);
	g_test_add_func("/node/lustre-in-each-place", test_lustre_in_each_place);
	g_test_add_func("/node/lustre-unavailable-then-picked-up", test_lustre_unavailable_then_picked_up);
	g_test_add_func("/node/nfs", test_nfs);
	g_test_add_func("/node/source-lost-and-found", test_source_lost_and_found);
	g_test_add_func("/node/rubbish-gives-no-numbers", test_rubbish_gives_no_numbers);
	return g_test_run();
}
