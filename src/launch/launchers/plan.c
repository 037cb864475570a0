#include "launch/launchers/plan.h"

#include <string.h>

// Slurm, PBS, LSF, Grid Engine, LoadLeveler, Cobalt, ALPS and Flux: launchers take their nodes from these.
#define ALLOCATION_VARIABLES                                                                                   \
	"SLURM_JOB_ID SLURM_JOBID SLURM_NODELIST PBS_JOBID PBS_NODEFILE LSB_JOBID LSB_MCPU_HOSTS PE_HOSTFILE " \
	"LOADL_HOSTFILE COBALT_NODEFILE BASIL_RESERVATION_ID FLUX_URI"

bool ws_is_among(const char *word, const char *words)
{
	g_auto(GStrv) list = g_strsplit(words, " ", -1);
	return g_strv_contains((const char *const *)list, word);
}

bool ws_speaks_of_hosts(const char *text)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);
	return strstr(lower, "host") || strstr(lower, "file");
}

struct ws_segment *ws_plan_segment(const ws_plan *plan, guint index)
{
	return &g_array_index(plan->segments, struct ws_segment, index);
}

const char *ws_plan_variable(const ws_plan *plan, const char *name)
{
	const char *value = g_environ_getenv((char **)plan->environment, name);
	return value && value[0] ? value : NULL;
}

bool ws_plan_has_variable(const ws_plan *plan, const char *names)
{
	g_auto(GStrv) list = g_strsplit(names, " ", -1);
	for (char **name = list; *name; name++) {
		if (ws_plan_variable(plan, *name))
			return true;
	}
	return false;
}

void ws_plan_refuse(ws_plan *plan, const char *format, ...)
{
	if (plan->obstacle)
		return;
	va_list arguments;
	va_start(arguments, format);
	plan->obstacle = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

void ws_plan_refuse_copy(ws_plan *plan, const char *cause)
{
	if (!plan->obstacle)
		plan->advice = "put the program where every node sees it, and do without that";
	ws_plan_refuse(plan, "%.*s would copy whyslow to the nodes in place of the program",
	               (int)strcspn(cause, "="), cause);
}

const struct ws_options *ws_plan_option(const ws_plan *plan, const char *name)
{
	for (const struct ws_options *row = plan->launcher->options; row->names; row++) {
		if (ws_is_among(name, row->names))
			return row;
	}
	return NULL;
}

static int count_values(enum ws_arity arity, const char *first)
{
	switch (arity) {
	case WS_TAKES_ONE:
		return 1;
	case WS_TAKES_TWO:
		return 2;
	case WS_TAKES_VARIABLE:
		return first && strchr(first, '=') ? 1 : 2;
	default:
		return 0;
	}
}

static void note_effect(ws_plan *plan, const struct ws_options *option, const char *word, const char *value)
{
	struct ws_segment *segment = ws_plan_segment(plan, plan->segments->len - 1);
	switch (option->effect) {
	case WS_EFFECT_NONE:
		break;
	case WS_EFFECT_NO_RANKS:
		plan->starts_nothing = true;
		break;
	case WS_EFFECT_HOSTS:
		plan->leaves_node = true;
		break;
	case WS_EFFECT_SETTING:
		plan->leaves_node |= value && ws_speaks_of_hosts(value);
		break;
	case WS_EFFECT_FOLDER:
		plan->changes_folder = true;
		segment->has_folder = true;
		segment->folder = value;
		break;
	case WS_EFFECT_PATH:
		plan->changes_path = true;
		break;
	case WS_EFFECT_VARIABLE:
		plan->changes_path |= value && g_str_has_prefix(value, "PATH");
		break;
	case WS_EFFECT_SEARCH:
		plan->has_own_search = true;
		break;
	case WS_EFFECT_JOB_NAME:
		segment->has_job_name = true;
		break;
	case WS_EFFECT_COPY:
		ws_plan_refuse_copy(plan, word);
		break;
	case WS_EFFECT_REFUSED:
		ws_plan_refuse(plan, "%.*s %s", (int)strcspn(word, "="), word, option->reason);
		break;
	}
}

int ws_plan_take(ws_plan *plan, const struct ws_options *option, char *const *words, const char *attached)
{
	const char *first = attached ? attached : words[1];
	int values = count_values(option->arity, first);
	note_effect(plan, option, words[0], values ? first : attached);

	int wanted = attached ? MAX(values, 1) : 1 + values;
	int taken = 1;
	while (taken < wanted && words[taken])
		taken++;
	return taken;
}

// Returns the position after the options, or -1 if it is unknown.
static int read_options(ws_plan *plan, int position)
{
	char *const *command = plan->command;
	while (command[position] && command[position][0] == '-') {
		if (plan->launcher->ends_options_at_dashes && g_str_equal(command[position], "--"))
			return position + 1;
		int taken = plan->launcher->read_option(plan, command + position);
		if (!taken) {
			ws_plan_refuse(plan, "whyslow doesn't know whether %s takes a value",
			               command[position]);
			return -1;
		}
		position += taken;
	}
	return position;
}

static void read_segments(ws_plan *plan)
{
	for (int start = 1;;) {
		const struct ws_segment empty = { .start = start, .program = start, .end = start };
		g_array_append_val(plan->segments, empty);
		int program = read_options(plan, start);
		if (program < 0)
			return;

		int end = program;
		while (plan->command[end] && !g_str_equal(plan->command[end], ":"))
			end++;
		struct ws_segment *segment = ws_plan_segment(plan, plan->segments->len - 1);
		segment->program = program;
		segment->end = end;
		if (!plan->command[end])
			return;
		start = end + 1;
	}
}

ws_plan ws_plan_read(const struct ws_launcher *launcher, const char *file, char *const *command,
                     char *const *environment)
{
	ws_plan plan = {
		.launcher = launcher,
		.file = file,
		.command = command,
		.environment = environment,
		.segments = g_array_new(FALSE, TRUE, sizeof(struct ws_segment)),
	};
	plan.leaves_node = ws_plan_has_variable(&plan, ALLOCATION_VARIABLES);
	read_segments(&plan);
	launcher->read_surroundings(&plan);
	return plan;
}

void ws_plan_clear(ws_plan *plan)
{
	g_clear_pointer(&plan->segments, g_array_unref);
	g_clear_pointer(&plan->obstacle, g_free);
}
