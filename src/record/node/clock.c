// Each CPU's clock speed, and how often it was slowed for heat.
#include <errno.h>

#include "record/node/source.h"

#define CPUS_PATH "sys/devices/system/cpu"

static const struct ws_field speed = { "cpu.frequency", "Hz", WS_GAUGE, 1000, .key = "scaling_cur_freq" };

static const struct ws_field throttling[] = {
	{ "thermal.core_events", "", WS_COUNTER, 1, .key = "core_throttle_count" },
	{ "thermal.package_events", "", WS_COUNTER, 1, .key = "package_throttle_count" },
	{ "thermal.core_throttled", "s", WS_COUNTER, 1e-3, .key = "core_throttle_total_time_ms" },
	{ "thermal.package_throttled", "s", WS_COUNTER, 1e-3, .key = "package_throttle_total_time_ms" },
};

enum outcome {
	FOUND,
	ABSENT,
	FAILED
};

// Read @fields from the folder @subfolder of each CPU.
static enum outcome put_each_cpu(ws_source *source, const char *subfolder, const struct ws_field *fields,
                                 size_t count)
{
	const GPtrArray *names = ws_files_list_cached(source->files, CPUS_PATH, source->now);
	if (!names) {
		ws_source_unreadable(source, CPUS_PATH);
		return FAILED;
	}
	bool found = false;
	g_autofree char *refused = NULL;
	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		if (!g_str_has_prefix(name, "cpu") || !g_ascii_isdigit(name[strlen("cpu")]))
			continue;
		g_autofree char *folder = g_strconcat(CPUS_PATH "/", name, "/", subfolder, NULL);
		double first = ws_files_number(source->files, folder, fields[0].key);
		if (isnan(first)) {
			if (errno != ENOENT && !refused)
				refused = g_strdup_printf("/%s/%s: %s", folder, fields[0].key,
				                          g_strerror(errno));
			continue;
		}
		ws_id cpu = ws_source_resource(source, WS_CPU, name + strlen("cpu"));
		found |= ws_source_put(source, cpu, &fields[0], first);
		ws_source_put_files(source, cpu, fields + 1, count - 1, folder);
	}
	if (found)
		return FOUND;
	if (!refused)
		return ABSENT;
	ws_source_fail(source, "can't read %s", refused);
	return FAILED;
}

// Without the counters behind the "aperfmperf" flag, "cpu MHz" is only the speed on the label.
static bool put_from_cpuinfo(ws_source *source)
{
	char *text = ws_files_read(source->files, "proc/cpuinfo");
	if (!text || !strstr(text, " aperfmperf"))
		return false;
	bool found = false;
	const char *number = NULL;
	for (char *line; (line = ws_text_line(&text));) {
		char *colon = strchr(line, ':');
		if (colon && g_str_has_prefix(line, "processor")) {
			number = g_strstrip(colon + 1);
		} else if (colon && number && g_str_has_prefix(line, "cpu MHz")) {
			double kilohertz = g_ascii_strtod(colon + 1, NULL) * 1000;
			ws_id cpu = ws_source_resource(source, WS_CPU, number);
			found |= kilohertz > 0 && ws_source_put(source, cpu, &speed, kilohertz);
		}
	}
	return found;
}

static bool read_clock(ws_source *source)
{
	if (!source->state)
		source->state = g_new0(bool, 1);
	bool *cpuinfo_is_useless = source->state;

	enum outcome outcome = put_each_cpu(source, "cpufreq", &speed, 1);
	if (outcome != ABSENT)
		return outcome == FOUND;
	if (!*cpuinfo_is_useless && put_from_cpuinfo(source))
		return true;
	*cpuinfo_is_useless = true;
	return ws_source_absent(source,
	                        "the kernel doesn't know the CPUs' speed, as in most virtual machines");
}

static bool read_thermal(ws_source *source)
{
	enum outcome outcome = put_each_cpu(source, "thermal_throttle", throttling, G_N_ELEMENTS(throttling));
	if (outcome == ABSENT)
		return ws_source_absent(source, "the CPUs don't report thermal throttling");
	return outcome == FOUND;
}

const struct ws_source_type ws_clock_source = {
	.name = "clock",
	.read = read_clock,
	.free_state = g_free,
	.costly = true,
};

const struct ws_source_type ws_thermal_source = { .name = "thermal", .read = read_thermal, .costly = true };
