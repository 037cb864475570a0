// analyze/views/wait_columns.h: the time in MPI, at locks and in OpenMP's waits, as the views of time show
// it.
#pragma once
#include "analyze/views/columns.h"
#include "analyze/waiting/thread_waits.h"

void ws_add_wait_columns(ws_table *table);
void ws_add_wait_cells(ws_table *table, const struct ws_wait_time *time);

/** Have text show the columns that are a notable part of @all rows' @seconds, and say what they lack. */
void ws_explain_waits(ws_table *table, const struct ws_wait_time *all, double seconds);
