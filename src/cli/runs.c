#include "cli/cli.h"
#include "model/error.h"
#include "store/store.h"

struct action {
	const char *name;
	const char *parameters;
	guint least_arguments;
	gboolean (*perform)(ws_store *store, const char *const *arguments, GError **error);
};

static gboolean tag(ws_store *store, const char *const *arguments, GError **error)
{
	return ws_store_tag(store, arguments[0], arguments + 1, error);
}

static gboolean untag(ws_store *store, const char *const *arguments, GError **error)
{
	return ws_store_untag(store, arguments[0], arguments + 1, error);
}

static const struct action actions[] = {
	{ .name = "tag", .parameters = "RUN KEY=VALUE...", .least_arguments = 2, .perform = tag },
	{ .name = "untag", .parameters = "RUN KEY...", .least_arguments = 2, .perform = untag },
	{ .name = "rm", .parameters = "RUN...", .least_arguments = 1, .perform = ws_store_remove },
};

static gboolean perform(ws_store *store, char **words, bool has_conditions, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
		const struct action *action = &actions[i];
		if (!g_str_equal(words[0], action->name))
			continue;
		if (has_conditions)
			return ws_fail(error, WS_ERROR_USAGE, "--where is for listing; name the runs to %s",
			               action->name);
		if (g_strv_length(words + 1) < action->least_arguments)
			return ws_fail(error, WS_ERROR_USAGE, "usage: whyslow runs %s %s", action->name,
			               action->parameters);
		return action->perform(store, (const char *const *)words + 1, error);
	}
	return ws_fail(error, WS_ERROR_USAGE, "\"runs\" has no action \"%s\"; see \"whyslow runs --help\"",
	               words[0]);
}

int ws_command_runs(int argc, char **argv)
{
	g_auto(GStrv) conditions = NULL;
	const GOptionEntry options[] = {
		{ "where", 0, 0, G_OPTION_ARG_STRING_ARRAY, &conditions,
		  "List only runs where KEY OP VALUE holds; may be repeated", "CONDITION" },
		{ 0 },
	};
	const struct ws_usage usage = {
		.parameters = "[tag RUN KEY=VALUE... | untag RUN KEY... | rm RUN...]",
		.summary =
		        "List the stored runs, the newest first; or tag or remove some.\n"
		        "RUN is a number, a name (its newest run), job:ID[.STEP], key:KEY or last.\n"
		        "In a condition, KEY is a column, nodes, a tag or an attribute; OP is = != < <= > or >=.",
		.examples = "  whyslow runs --where 'ranks>16' --where opt=O3\n"
		            "  whyslow runs tag last opt=O3\n"
		            "  whyslow runs rm 3 4\n",
		.options = options,
	};

	g_autoptr(GError) error = NULL;
	g_auto(ws_call) call = { 0 };
	if (!ws_cli_parse(argc, argv, &usage, &call, &error))
		return ws_cli_fail(error);
	g_autoptr(ws_store) store = ws_store_open(call.store, &error);
	if (!store)
		return ws_cli_fail(error);

	if (call.arguments[0])
		return perform(store, call.arguments, conditions != NULL, &error) ? WS_EXIT_DONE
		                                                                  : ws_cli_fail(error);
	g_autoptr(ws_table) table = ws_store_list(store, (const char *const *)conditions, &error);
	return table ? ws_cli_print(table, call.format, 0) : ws_cli_fail(error);
}
