// import/formats/ptdf/record.h: one line of PTdf, cut into its fields.
#pragma once
#include "import/input.h"

#define WS_PTDF_MOST_FIELDS 9
#define WS_PTDF_NO_VALUE "noValue"

enum ws_ptdf_keyword {
	WS_PTDF_BLANK,
	WS_PTDF_APPLICATION,
	WS_PTDF_EXECUTION,
	WS_PTDF_RESOURCE_TYPE,
	WS_PTDF_TYPE_HIERARCHY,
	WS_PTDF_RESOURCE,
	WS_PTDF_ATTRIBUTE,
	WS_PTDF_CONSTRAINT,
	WS_PTDF_PERF_RESULT,
	WS_PTDF_RESULT,
	WS_PTDF_COMPLEX_RESULT,
	WS_PTDF_CONTEXT,
	WS_PTDF_KEYWORDS,
};

struct ws_ptdf_record {
	enum ws_ptdf_keyword keyword;
	char *fields[WS_PTDF_MOST_FIELDS]; // NULL after the last. They point into the line.
};

/** Cut up @line, the latest of @input. Fails unless it has a keyword's number of fields. */
gboolean ws_ptdf_parse(const ws_input *input, char *line, struct ws_ptdf_record *record, GError **error);

/** The execution that @record names as its own, or NULL. */
const char *ws_ptdf_execution_of(const struct ws_ptdf_record *record);
