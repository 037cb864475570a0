#include "show.h"

#include "analyze/summary.h"
#include "analyze/views/view.h"

// A few bytes can declare a million ranks, which only makes the views slow.
#define MOST_RESOURCES_VIEWED 2000

void show_run(const ws_run *run)
{
	g_autoptr(GPtrArray) resources = ws_run_resources(run, NULL);
	if (resources->len > MOST_RESOURCES_VIEWED)
		return;
	g_free(ws_summary_text(run, false, NULL));
	for (const struct ws_view *const *view = ws_views; *view; view++)
		ws_table_free(ws_view_table(*view, run, NULL, NULL));
}
