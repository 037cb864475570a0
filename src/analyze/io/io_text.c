#include "analyze/io/io_text.h"

#include "analyze/words.h"
#include "model/format.h"

#define FILES_SHOWN 2
#define PATH_COLUMNS 44

// Under these, I/O is no more than what starting a program or MPI does.
#define LEAST_SHARE 0.02
#define LEAST_SECONDS 0.05
#define LEAST_BYTES (16 << 20)
// A file with less of the I/O time isn't worth its line.
#define LEAST_FILE_SHARE 0.05

static bool takes_time(const ws_io_facts *facts)
{
	return facts->seconds >= MAX(LEAST_SECONDS, LEAST_SHARE * facts->thread_seconds);
}

bool ws_io_is_notable(const ws_io_facts *facts)
{
	return takes_time(facts) || facts->read_bytes + facts->write_bytes >= LEAST_BYTES;
}

static char *describe_bytes(double read_bytes, double write_bytes)
{
	g_autofree char *read = ws_format_bytes(read_bytes);
	g_autofree char *written = ws_format_bytes(write_bytes);
	return g_strdup_printf("%s read, %s written", read, written);
}

/** A path's end tells more than its start. */
static char *shorten_path(const char *path)
{
	g_autofree char *printable = ws_format_printable(path);
	glong length = g_utf8_strlen(printable, -1);
	if (length <= PATH_COLUMNS)
		return g_steal_pointer(&printable);
	return g_strconcat("...", g_utf8_offset_to_pointer(printable, length - PATH_COLUMNS + 3), NULL);
}

void ws_io_append_file(const struct ws_costly_file *file, GString *out)
{
	g_autofree char *path = shorten_path(file->path);
	g_autofree char *seconds = ws_format_seconds(file->seconds);
	g_autofree char *bytes = describe_bytes(file->read_bytes, file->write_bytes);
	ws_screen_detail(out, "%s: %s%s, %s", path, file->is_lower_bound ? "at least " : "", seconds, bytes);
}

void ws_io_append_text(const ws_io_facts *facts, guint working, enum ws_tone tone, GString *out)
{
	g_autofree char *bytes = describe_bytes(facts->read_bytes, facts->write_bytes);
	if (!facts->threads) {
		ws_screen_heading(out, tone, "File I/O: %s", bytes);
		return;
	}
	g_autofree char *seconds = ws_format_seconds(facts->seconds);
	g_autofree char *base = ws_format_seconds(facts->thread_seconds);
	ws_screen_heading(out, tone, "File I/O: %s (%.1f%% of the %s threads' %s); %s", seconds,
	                  ws_percent(facts->seconds, facts->thread_seconds),
	                  facts->threads < working ? "traced" : "working", base, bytes);
	for (guint i = 0; takes_time(facts) && i < MIN(facts->files->len, FILES_SHOWN); i++) {
		const struct ws_costly_file *file = facts->files->pdata[i];
		if (file->seconds >= LEAST_FILE_SHARE * facts->seconds)
			ws_io_append_file(file, out);
	}
}

static char *describe_dropped(const struct ws_io_gaps *gaps)
{
	double dropped = gaps->over_budget + gaps->no_room;
	const char *cause = gaps->no_room > 0 ? "a full spool" : "--io-events";
	if (gaps->over_budget > 0 && gaps->no_room > 0)
		cause = "--io-events and a full spool";
	return g_strdup_printf(
	        "the detail of %.0f of %.0f I/O calls, dropped because of %s; totals are exact", dropped,
	        MAX(gaps->calls, dropped), cause);
}

void ws_io_add_gap_lines(const ws_io_facts *facts, GPtrArray *lines)
{
	const struct ws_io_gaps *gaps = &facts->gaps;
	g_autofree char *bytes = ws_io_gaps_unattributed(gaps);
	const char *way = gaps->unseen ? gaps->unseen : "ways that no wrapper sees";
	if (bytes)
		g_ptr_array_add(lines, g_strdup_printf("unattributed I/O: %s, through %s", bytes, way));
	else if (gaps->unseen)
		g_ptr_array_add(lines, g_strdup_printf("unattributed I/O: whatever went through %s", way));
	if (gaps->over_budget + gaps->no_room > 0)
		g_ptr_array_add(lines, describe_dropped(gaps));
	if (gaps->without_name > 0)
		g_ptr_array_add(lines,
		                g_strdup_printf("the names of the files in %.0f I/O calls (see --io-files)",
		                                gaps->without_name));
	if (gaps->unfinished >= LEAST_SECONDS) {
		g_autofree char *seconds = ws_format_seconds(gaps->unfinished);
		g_ptr_array_add(lines, g_strdup_printf("I/O calls that never returned, after %s; see "
		                                       "'whyslow report io --slowest'",
		                                       seconds));
	}
}
