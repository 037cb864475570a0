#include "launch/place.h"

#include <unistd.h>

#include "launch/insertion.h"
#include "launch/membership.h"
#include "launch/session.h"
#include "model/ranks.h"

static int rank_variable(void)
{
	for (int i = 0; i < WS_RANK_VARIABLES; i++) {
		if (g_getenv(ws_rank_variables[i]))
			return i;
	}
	return -1;
}

static bool is_launcher(const struct ws_settings *settings)
{
	char *no_options[] = { NULL };
	g_auto(ws_insertion) trial = ws_insertion_plan(settings->command, no_options);
	return trial.kind != WS_INSERTION_NO_LAUNCHER;
}

static void make_rank(ws_place *place, const ws_membership *membership)
{
	place->join.kind = WS_JOIN_RANK;
	place->join.rank = membership->rank;
	place->join.rank_variable = membership->rank >= 0 ? rank_variable() : -1;
	place->join.world_size = membership->world_size;
	place->join.local_size = membership->local_size;
}

static void make_whole(ws_place *place, const struct ws_settings *settings)
{
	place->rank_options = ws_insertion_options(settings, place->key);
	place->insertion = ws_insertion_plan(settings->command, place->rank_options);
	place->join.kind = place->insertion.kind == WS_INSERTION_DONE ? WS_JOIN_LAUNCHER : WS_JOIN_WHOLE;
}

ws_place ws_place_find(const struct ws_settings *settings)
{
	const char *given = settings->part_of ? settings->part_of : g_getenv("WHYSLOW_RUN_ID");
	if (given && !given[0])
		given = NULL;
	g_auto(ws_membership) membership = ws_membership_find(environ, settings->store);
	bool has_fellows = membership.key || (given && membership.rank >= 0 && membership.world_size != 1);
	bool is_rank = settings->part_of || (has_fellows && !is_launcher(settings));

	const char *shared = given || !is_rank ? given : membership.key;
	ws_place place = {
		.key = shared ? g_strdup(shared) : ws_session_new_key(),
		.is_shared = shared != NULL,
		.join.wrapper = getpid(),
		.join.command_words = g_strv_length((char **)settings->command),
	};
	if (is_rank)
		make_rank(&place, &membership);
	else
		make_whole(&place, settings);
	return place;
}

void ws_place_clear(ws_place *place)
{
	g_free(place->key);
	g_strfreev(place->rank_options);
	ws_insertion_clear(&place->insertion);
}
