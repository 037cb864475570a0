// record/secrets.h: keeping what looks like a secret out of the store.
#pragma once
#include "spool/secret_words.h"

/** A new string with what may be stored of the variable @name's @value. */
char *ws_secrets_hide_value(const char *name, const char *value);

/** The same, also without the values of @environment's secret variables, as SUDO_COMMAND may repeat them. */
char *ws_secrets_hide_variable(const char *name, const char *value, char *const *environment);

/**
 * @command as one new string, quoted for a shell, without secrets: NAME=VALUE and --name VALUE with a
 * secret's name, passwords in URLs, and the values of @environment's secret variables wherever they appear.
 */
char *ws_secrets_hide_command(char *const *command, char *const *environment);
