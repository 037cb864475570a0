// analyze/waiting/wait_text.h: the summary's part on work and waiting, for people and for programs.
#pragma once
#include "analyze/screen.h"
#include "analyze/waiting/straggler.h"
#include "analyze/waiting/wait_facts.h"
#include "model/table.h"

/** Append an empty line and a paragraph, unless there is nothing to say. */
void ws_waits_append_text(const ws_run *run, const ws_wait_facts *facts, enum ws_tone tone, GString *out);

/** A new sentence that says who held the others up, and with what. */
char *ws_straggler_describe(const ws_run *run, const struct ws_straggler *straggler);

/** Add rows to the summary view's @table. */
void ws_waits_add_figures(const ws_wait_facts *facts, ws_table *table);
