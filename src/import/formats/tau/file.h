// import/formats/tau/file.h: one of TAU's profile files, parsed.
#pragma once
#include "import/input.h"

#define WS_TAU_PATH_SEPARATOR "=>"
#define WS_TAU_MOST_DEPTH 2048

enum ws_tau_kind {
	WS_TAU_FLAT,
	WS_TAU_PATH,
	WS_TAU_DETAIL, // By parameter, call site or sample: time that a flat timer has too.
};

struct ws_tau_timer {
	char *name; // Trimmed, and so is each part of a path, which " => " joins.
	enum ws_tau_kind kind;
	double calls;
	double exclusive;
	double inclusive;
};

/** In the order of a row. */
enum ws_tau_statistic {
	WS_TAU_COUNT,
	WS_TAU_MAX,
	WS_TAU_MIN,
	WS_TAU_MEAN,
	WS_TAU_SUM_OF_SQUARES,
	WS_TAU_STATISTICS,
};

struct ws_tau_event {
	char *name;
	double statistics[WS_TAU_STATISTICS]; // NAN where TAU had none.
};

typedef struct ws_tau_file {
	char *metric;
	GPtrArray *metadata; // Names and values by turns.
	GPtrArray *timers;   // struct ws_tau_timer; rows of one name are added up.
	GPtrArray *events;   // struct ws_tau_event
	bool has_all_timers;
} ws_tau_file;

ws_tau_file *ws_tau_file_new(void);
void ws_tau_file_free(ws_tau_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_tau_file, ws_tau_file_free)

/** Whether @line, which is changed, is the first of a profile. */
bool ws_tau_is_first_line(char *line);

/** After a failure, @file has what came before it. */
gboolean ws_tau_file_read(ws_tau_file *file, ws_input *input, GError **error);

/** NULL if there is none called @name. */
const char *ws_tau_metadata(const ws_tau_file *file, const char *name);
