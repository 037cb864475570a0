#include "store/condition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/error.h"

// The longer spellings come first.
static const struct {
	const char *spelling;
	ws_condition meaning;
} operators[] = {
	{ "!=", { .if_less = true, .if_greater = true } },
	{ "<=", { .if_less = true, .if_equal = true } },
	{ ">=", { .if_greater = true, .if_equal = true } },
	{ "==", { .if_equal = true } },
	{ "=", { .if_equal = true } },
	{ "<", { .if_less = true } },
	{ ">", { .if_greater = true } },
};

ws_condition *ws_condition_parse(const char *text, GError **error)
{
	size_t key_size = strcspn(text, WS_OPERATOR_CHARACTERS);
	g_autofree char *key = g_strndup(text, key_size);
	g_strstrip(key);
	for (size_t i = 0; *key && i < G_N_ELEMENTS(operators); i++) {
		if (!g_str_has_prefix(text + key_size, operators[i].spelling))
			continue;
		ws_condition *condition = g_memdup2(&operators[i].meaning, sizeof(*condition));
		condition->key = g_steal_pointer(&key);
		condition->value = g_strdup(text + key_size + strlen(operators[i].spelling));
		g_strstrip(condition->value);
		return condition;
	}
	ws_fail(error, WS_ERROR_USAGE,
	        "\"%s\" is not a condition: write KEY OP VALUE with one of = != < <= > >=, quoted for the shell, "
	        "as in 'ranks>16'",
	        text);
	return NULL;
}

void ws_condition_free(ws_condition *condition)
{
	if (!condition)
		return;
	g_free(condition->key);
	g_free(condition->value);
	g_free(condition);
}

/** A long double, so that 64-bit ids stay apart. */
static bool parse_number(const char *text, long double *number)
{
	if (!*text || text[strspn(text, "0123456789+-.eE")] != '\0') // Not "nan", "inf" or hexadecimal.
		return false;
	char *end;
	*number = strtold(text, &end);
	return *end == '\0' && isfinite(*number);
}

bool ws_is_number(const char *text)
{
	long double number;
	return parse_number(text, &number);
}

bool ws_condition_holds(const ws_condition *condition, const char *value)
{
	if (!value)
		return false;
	long double a;
	long double b;
	bool are_numbers = parse_number(value, &a) && parse_number(condition->value, &b);
	int order = are_numbers ? (a > b) - (a < b) : strcmp(value, condition->value);
	if (order == 0)
		return condition->if_equal;
	return order < 0 ? condition->if_less : condition->if_greater;
}
