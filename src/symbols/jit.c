#include "symbols/jit.h"

#include "symbols/file.h"
#include "symbols/ranges.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_LINE 8192
#define START_TIME_FIELD 19 // In /proc/PID/stat, counting from the one after the name.

struct entry {
	struct ws_range range;
	const char *name;
};

struct ws_jit {
	ws_jit *parent;
	pid_t pid;
	pid_t own_pid; // As the process knows it, in its own namespace.
	uid_t user;
	time_t started; // A file older than this was left by another process with the same id.

	ino_t inode;
	off_t consumed;
	GArray *entries;
	GStringChunk *names;
};

static char *read_process_file(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text = NULL;
	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

/** The last number on the line of @status that starts with @label, else @fallback. */
static long last_number(const char *status, const char *label, long fallback)
{
	const char *line = status ? strstr(status, label) : NULL;
	if (!line)
		return fallback;
	const char *tab = memrchr(line, '\t', strchrnul(line + 1, '\n') - line);
	return tab ? strtol(tab, NULL, 10) : fallback;
}

/** When @pid started, rounded well down; 0 if that is not known. */
static time_t start_time(pid_t pid)
{
	g_autofree char *text = read_process_file(pid, "stat");
	const char *name_end = text ? g_strrstr(text, ") ") : NULL;
	if (!name_end)
		return 0;
	g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", -1);
	struct timespec uptime;
	if (g_strv_length(fields) <= START_TIME_FIELD || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
		return 0;
	time_t age = uptime.tv_sec - strtol(fields[START_TIME_FIELD], NULL, 10) / sysconf(_SC_CLK_TCK);
	return time(NULL) - age - 2;
}

ws_jit *ws_jit_new(pid_t pid, ws_jit *parent)
{
	g_autofree char *status = read_process_file(pid, "status");
	ws_jit *jit = g_new0(ws_jit, 1);
	jit->parent = parent;
	jit->pid = pid;
	jit->own_pid = last_number(status, "\nNSpid:", pid);
	jit->user = last_number(status, "\nUid:", geteuid());
	jit->started = start_time(pid);
	jit->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	jit->names = g_string_chunk_new(4096);
	return jit;
}

void ws_jit_free(ws_jit *jit)
{
	if (!jit)
		return;
	g_array_unref(jit->entries);
	g_string_chunk_free(jit->names);
	g_free(jit);
}

static int open_map(const ws_jit *jit, struct stat *status)
{
	g_autofree char *root = g_strdup_printf("/proc/%d/root", jit->pid);
	// Once the process has gone, our /tmp is the best guess, unless it lived in a container.
	bool use_ours = jit->own_pid == jit->pid && access(root, F_OK) != 0;
	g_autofree char *path = g_strdup_printf("%s/tmp/perf-%d.map", use_ours ? "" : root, jit->own_pid);
	if (lstat(path, status) != 0 || !S_ISREG(status->st_mode))
		return -1;
	int fd = ws_open_regular(path, status);
	if (fd < 0)
		return -1;
	// Anyone can write to /tmp.
	if ((status->st_uid != jit->user && status->st_uid != 0) || status->st_mtime < jit->started) {
		close(fd);
		return -1;
	}
	return fd;
}

/** A line is "START SIZE NAME", with the numbers in hexadecimal. */
static void add_line(ws_jit *jit, char *line)
{
	char *after_start;
	char *after_size;
	uint64_t start = g_ascii_strtoull(line, &after_start, 16);
	uint64_t size = g_ascii_strtoull(after_start, &after_size, 16);
	if (after_size == after_start || !g_ascii_isspace(*after_size))
		return;
	const char *name = g_strstrip(after_size);
	if (!*name)
		return;
	struct entry entry = { { start, start + size }, g_string_chunk_insert_const(jit->names, name) };
	ws_ranges_overwrite(jit->entries, &entry);
}

static void read_new_lines(ws_jit *jit, FILE *file)
{
	char line[LONGEST_LINE];
	bool in_long_line = false;
	while (fgets(line, sizeof(line), file)) {
		bool ended = strchr(line, '\n') != NULL;
		if (!ended && feof(file))
			return; // The process is still writing it.
		if (!in_long_line)
			add_line(jit, line);
		in_long_line = !ended;
		if (ended)
			jit->consumed = ftello(file);
	}
}

static void catch_up(ws_jit *jit)
{
	struct stat status;
	int fd = open_map(jit, &status);
	if (fd < 0)
		return;
	if (status.st_ino != jit->inode || status.st_size < jit->consumed) {
		jit->inode = status.st_ino;
		jit->consumed = 0;
		g_array_set_size(jit->entries, 0);
	}
	FILE *file = fdopen(fd, "r");
	if (!file) {
		close(fd);
		return;
	}
	if (status.st_size > jit->consumed && fseeko(file, jit->consumed, SEEK_SET) == 0)
		read_new_lines(jit, file);
	fclose(file);
}

const char *ws_jit_find(ws_jit *jit, uint64_t address)
{
	for (; jit; jit = jit->parent) {
		catch_up(jit);
		const struct entry *entry = ws_ranges_find(jit->entries, address);
		if (entry)
			return entry->name;
	}
	return NULL;
}
