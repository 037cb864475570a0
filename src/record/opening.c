#include "record/opening.h"

#include <string.h>

#include "model/names.h"
#include "record/circumstances.h"
#include "record/procfs.h"

const char *ws_opening_root(void)
{
	return g_getenv("WHYSLOW_NODE_ROOT");
}

static void add_tags(char *const *tags, ws_batch *batch)
{
	for (; tags && *tags; tags++) {
		g_auto(GStrv) parts = g_strsplit(*tags, "=", 2);
		g_autofree char *key = g_strconcat(WS_KEY_TAG_PREFIX, parts[0], NULL);
		ws_batch_attribute(batch, WS_RUN, key, parts[1]);
	}
}

void ws_opening_record(const struct ws_recording *recording, ws_batch *batch)
{
	const struct ws_settings *settings = recording->settings;
	char *none[] = { NULL };
	g_auto(GStrv) found_command = settings->command ? NULL : ws_procfs_strings(recording->job, "cmdline");
	struct ws_circumstances circumstances = {
		.root = ws_opening_root(),
		.pid = recording->job,
		.command = settings->command ? settings->command : found_command,
		.environment = recording->environment ? recording->environment : none,
	};
	if (!circumstances.command)
		circumstances.command = none;
	ws_circumstances_record(&circumstances, batch);

	const char *program = circumstances.command[0] ? circumstances.command[0] : "process";
	g_autofree char *first_word =
	        g_strndup(program, settings->command ? strlen(program) : strcspn(program, " "));
	g_autofree char *name = settings->name ? g_strdup(settings->name) : g_path_get_basename(first_word);
	ws_batch_attribute(batch, WS_RUN, WS_KEY_NAME, name);
	ws_batch_attribute(batch, WS_RUN, WS_KEY_SOURCES, settings->source_names);
	add_tags(settings->tags, batch);
}
