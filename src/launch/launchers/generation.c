#include "launch/launchers/generation.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "store/layout.h"

#define KEPT_S (24 * 60 * 60)
#define MOST_TRIES 100

static bool is_old(const char *path)
{
	struct stat status;
	return lstat(path, &status) == 0 && status.st_mtime < time(NULL) - KEPT_S;
}

// Each entry is judged by its own age, so a launch that has just taken up an old name loses nothing.
static void remove_old_in(const char *folder)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		if (is_old(path) && unlink(path) != 0 && errno == EISDIR) {
			remove_old_in(path);
			rmdir(path);
		}
	}
}

static int latest_in(const char *folder)
{
	int latest = 0;
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		guint64 number = 0;
		if (g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT - MOST_TRIES, &number, NULL))
			latest = MAX(latest, (int)number);
	}
	return latest;
}

// What the link @name in @folder holds, after making it with @text if there was none.
static char *settle(const char *folder, const char *name, const char *text, bool *is_new)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	char *held = g_file_read_link(path, NULL);
	*is_new = !held && g_mkdir_with_parents(folder, 0777) == 0 && symlink(text, path) == 0;
	return held ? held : g_file_read_link(path, NULL);
}

int64_t ws_generation_claim(const char *store, const struct ws_claim *claim)
{
	if (!ws_layout_create(store, NULL, NULL))
		return -1;
	g_autofree char *launches = g_build_filename(store, WS_LAUNCHES_FOLDER, NULL);
	g_autofree char *folder = g_build_filename(launches, claim->name, NULL);
	int64_t offer = claim->start_ms;

	int first = latest_in(folder);
	for (int number = first; number < first + MOST_TRIES; number++) {
		g_autofree char *name = g_strdup_printf("%d", number);
		g_autofree char *offered = g_strdup_printf("%" G_GINT64_FORMAT, offer);
		bool is_new = false;
		g_autofree char *text = settle(folder, name, offered, &is_new);
		if (!text)
			return -1;
		if (is_new) {
			remove_old_in(launches);
			remove_old_in(folder);
		}

		int64_t time = g_ascii_strtoll(text, NULL, 10);
		if (time < claim->start_ms - WS_LAUNCH_SPREAD_MS ||
		    time > claim->start_ms + WS_LAUNCH_SPREAD_MS)
			continue;
		g_autofree char *claims = g_strdup_printf("%s/%d.claims", folder, number);
		g_autofree char *holder = settle(claims, claim->place, claim->process, &is_new);
		if (!holder)
			return -1;
		if (g_str_equal(holder, claim->process))
			return time;
		offer = MAX(offer, time + 1);
	}
	return -1;
}
