// Interrupts and soft interrupts: the sums of each row (a source) and each column (a CPU) of their matrices.
#include "record/node/source.h"

struct matrix {
	const char *path;
	const char *row_type;
	struct ws_field count;
};

static const struct matrix interrupts = {
	"proc/interrupts",
	WS_INTERRUPT,
	{ "interrupts", "", WS_COUNTER, .scale = 1 },
};

static const struct matrix softirqs = {
	"proc/softirqs",
	WS_SOFTIRQ,
	{ "softirqs", "", WS_COUNTER, .scale = 1 },
};

// A numbered interrupt ends with its device's name: "36 virtio1-req.0".
static ws_id row_resource(ws_source *source, const char *type, const char *label, char *description)
{
	if (!g_ascii_isdigit(*label))
		return ws_source_resource(source, type, label);
	const char *last_blank = strrchr(g_strchomp(description), ' ');
	g_autofree char *name = g_strconcat(label, " ", last_blank ? last_blank + 1 : "unnamed", NULL);
	return ws_source_resource(source, type, name);
}

static GArray *parse_heading(ws_source *source, char *line)
{
	GArray *cpus = g_array_new(FALSE, FALSE, sizeof(ws_id));
	for (const char *word; line && (word = ws_text_word(&line)) && g_str_has_prefix(word, "CPU");) {
		ws_id cpu = ws_source_resource(source, WS_CPU, word + strlen("CPU"));
		g_array_append_val(cpus, cpu);
	}
	return cpus;
}

static bool read_matrix(ws_source *source, const struct matrix *matrix)
{
	char *text = ws_files_read(source->files, matrix->path);
	if (!text)
		return ws_source_unreadable(source, matrix->path);
	if (!*text)
		return ws_source_absent(source, "the kernel's counts are hidden, as in many containers");
	g_autoptr(GArray) cpus = parse_heading(source, ws_text_line(&text));
	if (cpus->len == 0)
		return ws_source_malformed(source, matrix->path);

	// A CPU that comes online brings its old counts into every row's sum. Putting no rows breaks them.
	if (!source->state)
		source->state = g_memdup2(&cpus->len, sizeof(cpus->len));
	guint *earlier_columns = source->state;
	bool same_columns = *earlier_columns == cpus->len;
	*earlier_columns = cpus->len;

	g_autofree double *row = g_new(double, cpus->len);
	g_autofree double *by_cpu = g_new0(double, cpus->len);
	for (char *line; (line = ws_text_line(&text));) {
		char *numbers = strchr(line, ':');
		if (!numbers)
			continue;
		*numbers++ = '\0';
		const char *label = g_strstrip(line);
		ws_text_numbers(&numbers, row, cpus->len);
		if (isnan(row[cpus->len - 1]))
			continue; // Not by CPU, as the count of errors.
		double sum = 0;
		for (guint i = 0; i < cpus->len; i++) {
			sum += row[i];
			by_cpu[i] += row[i];
		}
		if (same_columns)
			ws_source_put(source, row_resource(source, matrix->row_type, label, numbers),
			              &matrix->count, sum);
	}
	for (guint i = 0; i < cpus->len; i++)
		ws_source_put(source, g_array_index(cpus, ws_id, i), &matrix->count, by_cpu[i]);
	return true;
}

static bool read_interrupts(ws_source *source)
{
	return read_matrix(source, &interrupts);
}

static bool read_softirqs(ws_source *source)
{
	return read_matrix(source, &softirqs);
}

const struct ws_source_type ws_interrupts_source = {
	.name = "interrupts",
	.read = read_interrupts,
	.free_state = g_free,
	.sparse = true,
	.costly = true,
};

const struct ws_source_type ws_softirqs_source = {
	.name = "softirqs",
	.read = read_softirqs,
	.free_state = g_free,
	.sparse = true,
	.costly = true,
};
