// launch/launchers/plan.h: what a launcher's command says, as far as putting in the wrapper depends on it.
#pragma once
#include <glib.h>
#include <stdbool.h>

enum ws_arity {
	WS_TAKES_NOTHING,
	WS_TAKES_ONE,
	WS_TAKES_TWO,
	WS_TAKES_ATTACHED, // An optional value, which counts only within the same word.
	WS_TAKES_VARIABLE, // NAME=VALUE, or NAME and VALUE.
};

enum ws_effect {
	WS_EFFECT_NONE,
	WS_EFFECT_NO_RANKS,
	WS_EFFECT_HOSTS,    // Ranks may land on other nodes.
	WS_EFFECT_SETTING,  // The same, if the value speaks of hosts or files.
	WS_EFFECT_FOLDER,   // The value is the ranks' working folder; without one, the launcher chooses.
	WS_EFFECT_PATH,     // The ranks' PATH may differ from the launcher's.
	WS_EFFECT_VARIABLE, // The same, if the value sets PATH.
	WS_EFFECT_SEARCH,   // The launcher looks for programs in a place of its own.
	WS_EFFECT_JOB_NAME,
	WS_EFFECT_COPY, // The launcher copies the program to the nodes.
	WS_EFFECT_REFUSED,
};

/** Options that are alike. A table of these ends with an empty row. */
struct ws_options {
	const char *names; // Without dashes, separated by spaces.
	enum ws_arity arity;
	enum ws_effect effect;
	const char *reason; // If refused: what the option does, as the rest of a sentence that names it.
};

/** One of the parts between colons, as positions in the command. */
struct ws_segment {
	int start;
	int program; // Equal to @end if it has none.
	int end;
	bool has_folder;
	const char *folder; // Only if @has_folder, and NULL if the launcher chooses it.
	bool has_job_name;
};

typedef struct ws_plan {
	const struct ws_launcher *launcher;
	const char *file; // The launcher's, without links.
	char *const *command;
	char *const *environment;
	GArray *segments;
	bool starts_nothing;
	bool leaves_node;
	bool has_other_files; // The ranks may see other file systems than the launcher does.
	bool changes_folder;
	bool changes_path;
	bool has_own_search;
	char *obstacle;     // The first reason why the wrapper can't go in.
	const char *advice; // What to do about it, if not the usual.
} ws_plan;

struct ws_launcher {
	const struct ws_options *options;
	/** Read the option that @words begin with. Returns how many words it takes, or 0 if that is unknown.
	 */
	int (*read_option)(ws_plan *plan, char *const *words);
	/** Add what the environment, the launcher's own files and the programs' names say. */
	void (*read_surroundings)(ws_plan *plan);
	bool ends_options_at_dashes;
	bool looks_in_folder;        // After PATH.
	bool searches_relative_path; // "bin/app" too is looked for along PATH.
	const char *job_name_option; // If the job is named after its program unless this is given.
	const char *job_name_variable;
	int most_words; // Of one program with its arguments; 0 for no limit.
};

extern const struct ws_launcher ws_slurm, ws_open_mpi, ws_hydra;

/** Read @command. The plan points into the arguments. */
ws_plan ws_plan_read(const struct ws_launcher *launcher, const char *file, char *const *command,
                     char *const *environment);
void ws_plan_clear(ws_plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ws_plan, ws_plan_clear)

struct ws_segment *ws_plan_segment(const ws_plan *plan, guint index);

/** The launcher's variable, or NULL if it is unset or empty. */
const char *ws_plan_variable(const ws_plan *plan, const char *name);

/** Whether any of the space-separated @names is set. */
bool ws_plan_has_variable(const ws_plan *plan, const char *names);

void ws_plan_refuse(ws_plan *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Refuse because @cause, an option or a variable, has the launcher copy the program. */
void ws_plan_refuse_copy(ws_plan *plan, const char *cause);

/** The launcher's option called @name, or NULL. */
const struct ws_options *ws_plan_option(const ws_plan *plan, const char *name);

/**
 * Note the effect of @option, which @words begin with. @attached is a value within the first word, or NULL.
 * Returns how many words it takes.
 */
int ws_plan_take(ws_plan *plan, const struct ws_options *option, char *const *words, const char *attached);

/** Whether @text, a setting's name or value, may be about where ranks are put. */
bool ws_speaks_of_hosts(const char *text);

/** Whether @word is one of the space-separated @words. */
bool ws_is_among(const char *word, const char *words);
