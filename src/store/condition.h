// store/condition.h: KEY OP VALUE, as in "nodes>16" or "opt=O3".
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct ws_condition {
	char *key;
	char *value;
	bool if_less; // Whether it holds when a run's value is less than @value.
	bool if_equal;
	bool if_greater;
} ws_condition;

/** The characters that end a key. */
#define WS_OPERATOR_CHARACTERS "=!<>"

/** Spaces around the key and the value are dropped. Fails with WS_ERROR_USAGE. */
ws_condition *ws_condition_parse(const char *text, GError **error);
void ws_condition_free(ws_condition *condition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_condition, ws_condition_free)

/** Compares as numbers if both are, else as bytes. An unknown (NULL) @value meets no condition. */
bool ws_condition_holds(const ws_condition *condition, const char *value);

/** Whether @text is a decimal number. */
bool ws_is_number(const char *text);
