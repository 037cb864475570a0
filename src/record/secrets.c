// Each rule marks the bytes that it would hide, so that overlapping secrets leave nothing of each other.
#include "record/secrets.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

// A URL's user name this long is an access token.
#define SHORTEST_TOKEN_USER 20

#define BLANKS " \t\r\n"
#define AUTHORIZATION "Authorization:"

// The values of switches such as TOKENIZERS_PARALLELISM.
static const char *const plain_values[] = { "true", "false", "none" };

struct text {
	const char *bytes;
	size_t length;
	bool *hidden;
};

struct span {
	const char *start;
	const char *end;
};

static void hide(struct text *text, const char *start, const char *end)
{
	for (const char *byte = start; byte < end; byte++)
		text->hidden[byte - text->bytes] = true;
}

static bool is_secret_name(const char *name, size_t length)
{
	for (size_t at = 0; at < length; at++) {
		for (size_t i = 0; i < WS_SECRET_WORDS; i++) {
			const char *word = ws_secret_words[i];
			if (g_ascii_toupper(name[at]) == word[0] && at + strlen(word) <= length &&
			    g_ascii_strncasecmp(name + at, word, strlen(word)) == 0)
				return true;
		}
	}
	return false;
}

static bool is_quote(char character)
{
	return character == '\'' || character == '"';
}

static const char *after_name(const char *text)
{
	while (g_ascii_isalnum(*text) || *text == '_' || *text == '-' || *text == '.')
		text++;
	return text;
}

// The end of the shell word at @text, which is inside @quote unless that is 0.
static const char *after_word(const char *text, char quote)
{
	for (; *text && (quote || !strchr(BLANKS ";&|", *text)); text++) {
		if (*text == '\\' && text[1])
			text++;
		else if (*text == quote)
			quote = 0;
		else if (!quote && is_quote(*text))
			quote = *text;
	}
	return text;
}

// In a string within a string, quotes are escaped: \"a b\".
static const char *after_value(const char *value, char quote)
{
	if (value[0] == '\\' && is_quote(value[1])) {
		char escaped_quote[] = { '\\', value[1], '\0' };
		const char *closing = strstr(value + 2, escaped_quote);
		return closing ? closing + 2 : value + strlen(value);
	}
	const char *end = after_word(value, quote);
	return quote && end > value && end[-1] == quote ? end - 1 : end;
}

// Where the value of the secret name from @name to @end starts, or NULL if it has none.
static const char *value_of(const char *name, const char *end, bool is_folder)
{
	if (*end == '=')
		return end + 1;
	const char *colon = end[0] == '\\' && is_quote(end[1]) ? end + 2 : end + is_quote(*end);
	const char *sign = colon + strspn(colon, " ");
	bool parts_folders = *sign == ':' && (sign[1] == '/' || (is_folder && !strchr(" '\"", sign[1])));
	if ((*sign == '=' || *sign == ':') && !parts_folders) // A header, JSON, or a program's text.
		return sign + 1 + strspn(sign + 1, " ");
	const char *next = colon + strspn(colon, BLANKS "\\");
	if (next > colon && next[-1] == '\\')
		next--;
	bool is_option = *name == '-' && next > colon;
	return is_option && !g_str_has_prefix(next, "--") ? next : NULL;
}

// Where the credentials start, if @text is as in "Bearer abc" or "Authorization: Basic abc"; else NULL.
static const char *credentials_of(const char *text)
{
	if (g_str_has_prefix(text, "Bearer "))
		return text + strlen("Bearer ");
	if (g_ascii_strncasecmp(text, AUTHORIZATION, strlen(AUTHORIZATION)) != 0)
		return NULL;
	const char *scheme = text + strlen(AUTHORIZATION);
	scheme += strspn(scheme, " ");
	const char *end = after_name(scheme);
	return *end == ' ' ? end + 1 : scheme;
}

static void hide_named_values(struct text *text)
{
	for (const char *name = text->bytes; *name;) {
		const char *end = after_name(name);
		const char *value = NULL;
		if (is_secret_name(name, end - name))
			value = value_of(name, end, name > text->bytes && name[-1] == '/');
		else
			value = credentials_of(name);
		if (value) {
			// In 'NAME=a b' the value runs to the quote.
			bool opened = name > text->bytes && is_quote(name[-1]) && !is_quote(*end);
			hide(text, value, after_value(value, opened ? name[-1] : 0));
		}
		name = end > name ? end : name + 1;
	}
}

// The password of the first URL at or after @text that has one.
static bool find_password(const char *text, struct span *password)
{
	for (const char *user = text; (user = strstr(user, "://"));) {
		user += strlen("://");
		const char *end = user + strcspn(user, BLANKS "/");
		const char *colon = memchr(user, ':', end - user);
		const char *at = memrchr(user, '@', end - user);
		// What isn't a port may be a password with a slash in it.
		if (colon && !at && *user != '[' && colon + 1 + strspn(colon + 1, "0123456789") != end)
			at = memchr(end, '@', strcspn(end, BLANKS));
		if (at && colon && colon < at)
			*password = (struct span){ colon + 1, at };
		else if (at && at - user >= SHORTEST_TOKEN_USER)
			*password = (struct span){ user, at };
		else
			continue;
		return true;
	}
	return false;
}

// Proxies are often given with no scheme, as in http_proxy=ann:password@proxy:3128.
static bool find_proxy_password(const char *name, size_t length, const char *value, struct span *password)
{
	g_autofree char *lower_name = g_ascii_strdown(name, (gssize)length);
	const char *colon = strchr(value, ':');
	const char *at = strrchr(value, '@');
	if (!strstr(lower_name, "proxy") || strstr(value, "://") || !colon || !at || at < colon)
		return false;
	*password = (struct span){ colon + 1, at };
	return true;
}

static void hide_passwords(struct text *text)
{
	struct span password = { .end = text->bytes };
	while (find_password(password.end, &password))
		hide(text, password.start, password.end);
}

static void add_searched(GArray *secrets, struct span secret)
{
	size_t length = secret.end - secret.start;
	if (length < WS_SHORTEST_SECRET)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(plain_values); i++) {
		if (g_ascii_strcasecmp(secret.start, plain_values[i]) == 0)
			return;
	}
	g_array_append_val(secrets, secret);
}

// The secrets in @environment, as struct span.
static GArray *find_secrets(char *const *environment)
{
	GArray *secrets = g_array_new(FALSE, FALSE, sizeof(struct span));
	for (char *const *variable = environment; variable && *variable; variable++) {
		const char *equals = strchr(*variable, '=');
		if (!equals)
			continue;
		if (is_secret_name(*variable, equals - *variable))
			add_searched(secrets, (struct span){ equals + 1, equals + strlen(equals) });
		struct span password = { .end = equals };
		if (find_proxy_password(*variable, equals - *variable, equals + 1, &password))
			add_searched(secrets, password);
		while (find_password(password.end, &password))
			add_searched(secrets, password);
	}
	return secrets;
}

static void hide_repeats(struct text *text, const GArray *secrets)
{
	const char *end = text->bytes + text->length;
	for (guint i = 0; i < secrets->len; i++) {
		const struct span *secret = &g_array_index(secrets, struct span, i);
		size_t length = secret->end - secret->start;
		for (const char *at = text->bytes; (at = memmem(at, end - at, secret->start, length)); at++)
			hide(text, at, at + length);
	}
}

// A copy of @bytes without secrets, nor the part of it that is @known to be one.
static char *without_secrets(const char *bytes, struct span known, const GArray *secrets)
{
	size_t length = strlen(bytes);
	g_autofree bool *hidden = g_new0(bool, length + 1);
	struct text text = { .bytes = bytes, .length = length, .hidden = hidden };
	hide(&text, known.start, known.end);
	hide_named_values(&text);
	hide_passwords(&text);
	hide_repeats(&text, secrets);

	GString *kept = g_string_sized_new(length);
	for (size_t i = 0; i < length; i++) {
		if (!hidden[i])
			g_string_append_c(kept, bytes[i]);
		else if (i == 0 || !hidden[i - 1])
			g_string_append(kept, WS_SECRET_HIDDEN);
	}
	return g_string_free(kept, FALSE);
}

char *ws_secrets_hide_variable(const char *name, const char *value, char *const *environment)
{
	if (is_secret_name(name, strlen(name)))
		return g_strdup(WS_SECRET_HIDDEN);
	g_autoptr(GArray) secrets = find_secrets(environment);
	struct span password = { 0 };
	find_proxy_password(name, strlen(name), value, &password);
	return without_secrets(value, password, secrets);
}

char *ws_secrets_hide_value(const char *name, const char *value)
{
	return ws_secrets_hide_variable(name, value, NULL);
}

// As in "sh -c" and "bash -lc".
static bool introduces_script(const char *argument)
{
	return argument[0] == '-' && argument[1] != '-' && g_str_has_suffix(argument, "c");
}

// An argument is one word whatever blanks it holds, so a secret value in it runs to its end.
static const char *secret_tail_of(const char *argument, const char *previous)
{
	bool after_option = previous[0] == '-' && !*after_name(previous);
	if (after_option && is_secret_name(previous, strlen(previous)) && !g_str_has_prefix(argument, "--"))
		return argument;
	if (introduces_script(previous))
		return NULL;
	// There may be several names, as in --env=TOKEN=value.
	for (const char *name = argument, *end; *(end = after_name(name)) == '='; name = end + 1) {
		if (is_secret_name(name, end - name))
			return end + 1;
	}
	return NULL;
}

static void append_quoted(GString *line, const char *word)
{
	const char *special = word;
	while (*special && (g_ascii_isalnum(*special) || strchr("_-+=.,:/@%", *special)))
		special++;
	g_autofree char *quoted = *special || !*word ? g_shell_quote(word) : NULL;
	g_string_append(line, quoted ? quoted : word);
}

char *ws_secrets_hide_command(char *const *command, char *const *environment)
{
	g_autoptr(GArray) secrets = find_secrets(environment);
	GString *line = g_string_new(NULL);
	for (size_t i = 0; command && command[i]; i++) {
		const char *tail = secret_tail_of(command[i], i > 0 ? command[i - 1] : "");
		struct span known = { tail, tail ? tail + strlen(tail) : NULL };
		g_autofree char *word = without_secrets(command[i], known, secrets);
		if (i > 0)
			g_string_append_c(line, ' ');
		append_quoted(line, word);
	}
	return g_string_free(line, FALSE);
}
