#include "import/clue.h"

static void free_clue(void *data)
{
	ws_clue *clue = data;
	g_free(clue->part);
	g_free(clue->key);
	g_free(clue->place);
	g_free(clue->job_id);
	g_free(clue->command);
	g_ptr_array_unref(clue->names);
	g_free(clue);
}

GPtrArray *ws_clues_new(void)
{
	return g_ptr_array_new_with_free_func(free_clue);
}

ws_clue *ws_clue_add(GPtrArray *clues, enum ws_clue_role role)
{
	ws_clue *clue = g_new0(ws_clue, 1);
	clue->role = role;
	clue->names = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(clues, clue);
	return clue;
}
