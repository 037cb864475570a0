// CPU times by core, and the scheduler's counts, from /proc/stat.
#include "record/node/cpu.h"

#define PATH "proc/stat"

enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	COLUMNS
};

static const struct ws_field times[] = {
	{ "cpu.user", "s", WS_COUNTER, WS_TICK, .column = USER },
	{ "cpu.nice", "s", WS_COUNTER, WS_TICK, .column = NICE },
	{ "cpu.system", "s", WS_COUNTER, WS_TICK, .column = SYSTEM },
	{ "cpu.idle", "s", WS_COUNTER, WS_TICK, .column = IDLE },
	{ "cpu.iowait", "s", WS_COUNTER, WS_TICK, .column = IOWAIT },
	{ "cpu.irq", "s", WS_COUNTER, WS_TICK, .column = IRQ },
	{ "cpu.softirq", "s", WS_COUNTER, WS_TICK, .column = SOFTIRQ },
	{ "cpu.steal", "s", WS_COUNTER, WS_TICK, .column = STEAL },
};

static const struct ws_field counts[] = {
	{ "tasks.switches", "", WS_COUNTER, 1, .key = "ctxt" },
	{ "tasks.started", "", WS_COUNTER, 1, .key = "processes" },
	{ "tasks.runnable", "", WS_GAUGE, 1, .key = "procs_running" },
	{ "tasks.blocked", "", WS_GAUGE, 1, .key = "procs_blocked" },
};

// Returns the file's text, after noting the busy time in its first line.
static char *read_stat(ws_source *source)
{
	if (!source->state)
		source->state = g_new(double, 1);
	double *busy = source->state;
	*busy = NAN;

	char *text = ws_files_read(source->files, PATH);
	if (text && g_str_has_prefix(text, "cpu ")) {
		char *numbers = text + strlen("cpu ");
		double row[COLUMNS];
		ws_text_numbers(&numbers, row, COLUMNS);
		*busy = (row[USER] + row[NICE] + row[SYSTEM]) * WS_TICK;
	}
	return text;
}

static bool read_cpu(ws_source *source)
{
	char *text = read_stat(source);
	if (!text)
		return ws_source_unreadable(source, PATH);

	bool found = false;
	while (g_str_has_prefix(text, "cpu")) {
		char *line = ws_text_line(&text);
		const char *number = ws_text_word(&line) + strlen("cpu");
		double row[COLUMNS];
		ws_text_numbers(&line, row, COLUMNS);
		ws_id resource = *number ? ws_source_resource(source, WS_CPU, number) : source->host;
		found |= ws_source_put_row(source, resource, times, G_N_ELEMENTS(times), row);
	}
	ws_source_put_keys(source, source->host, counts, G_N_ELEMENTS(counts), text);
	return found || ws_source_malformed(source, PATH);
}

void ws_cpu_refresh(ws_source *cpu_source)
{
	read_stat(cpu_source);
}

double ws_cpu_busy_seconds(const ws_source *cpu_source)
{
	const double *busy = cpu_source->state;
	return busy ? *busy : NAN;
}

const struct ws_source_type ws_cpu_source = { .name = "cpu", .read = read_cpu, .free_state = g_free };
