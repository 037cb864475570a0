#include <glib.h>

#include "record/secrets.h"

#define THEN "\1" // Between two arguments.

static char *const environment[] = {
	"API_TOKEN=t0ps3cret",
	"OTHER_KEY=s3cret-too",
	"DB=postgres://ann:hunter2@db/x",
	"https_proxy=bob:swordfish@proxy:3128",
	"KEYTIMEOUT=1",
	"TOKENIZERS_PARALLELISM=false",
	"RUBBISH",
	NULL,
};

static void test_variables(void)
{
	static const char *const cases[][3] = {
		{ "GITHUB_TOKEN", "x", "[hidden]" },
		{ "api_key", "x", "[hidden]" },
		{ "MySecret", "x", "[hidden]" },
		{ "PGPASSWORD", "x", "[hidden]" },
		{ "AWS_CREDENTIALS", "x", "[hidden]" },
		{ "SLURM_JWT", "x", "[hidden]" },
		{ "MYSQL_PWD", "x", "[hidden]" },
		{ "OLDPWD", "/home", "/home" },
		{ "PATH", "/opt/keys:/usr/bin", "/opt/keys:/usr/bin" },
		{ "PATH", "keys:/opt/keys:bin", "keys:/opt/keys:bin" },
		{ "http_proxy", "ann:p@ss@proxy:80", "ann:[hidden]@proxy:80" },
		{ "http_proxy", "proxy:80", "proxy:80" },
		{ "IMAGE", "debian:12@sha256:ab", "debian:12@sha256:ab" },
		{ "EMPTY", "", "" },
		{ "PROXY", "http://ann:p@ss@proxy:80/a@b", "http://ann:[hidden]@proxy:80/a@b" },
		{ "URLS", "a://u:one@h,b://:two@h", "a://u:[hidden]@h,b://:[hidden]@h" },
		{ "URL", "s3://id:ab/cd@bucket", "s3://id:[hidden]@bucket" },
		{ "URL", "https://0123456789abcdef0123@host/", "https://[hidden]@host/" },
		{ "URL", "ssh://git@host:22/a@b", "ssh://git@host:22/a@b" },
		{ "URL", "http://host:8080/a@b", "http://host:8080/a@b" },
		{ "URL", "http://h/?token=abc&n=2", "http://h/?token=[hidden]&n=2" },
		{ "SUDO_COMMAND", "/bin/app t0ps3cret -n 1", "/bin/app [hidden] -n 1" },
		{ "SUDO_COMMAND", "/bin/env PASS=abc app --token xyz go",
		  "/bin/env PASS=[hidden] app --token [hidden] go" },
		{ "OVERLAP", "t0ps3cret-too!", "[hidden]!" },
		{ "CONFIG", "{\"password\": \"a b\", \"n\": 1}", "{\"password\": [hidden] \"n\": 1}" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *kept = ws_secrets_hide_variable(cases[i][0], cases[i][1], environment);
		g_assert_cmpstr(kept, ==, cases[i][2]);
	}
	g_autofree char *alone = ws_secrets_hide_value("DB", "postgres://ann:hunter2@db/x");
	g_assert_cmpstr(alone, ==, "postgres://ann:[hidden]@db/x");
}

// GLib's shell parser turns the stored line back into arguments, which checks the quoting too.
static void assert_hidden(const char *given, const char *expected)
{
	g_auto(GStrv) command = g_strsplit(given, THEN, -1);
	g_autofree char *line = ws_secrets_hide_command(command, environment);
	g_auto(GStrv) arguments = NULL;
	g_assert_true(g_shell_parse_argv(line, NULL, &arguments, NULL));
	g_autofree char *joined = g_strjoinv(THEN, arguments);
	g_assert_cmpstr(joined, ==, expected);
}

static void test_arguments(void)
{
	assert_hidden("env" THEN "MY_KEY=a b" THEN "app", "env" THEN "MY_KEY=[hidden]" THEN "app");
	assert_hidden("app" THEN "--password" THEN "a b" THEN "in",
	              "app" THEN "--password" THEN "[hidden]" THEN "in");
	assert_hidden("app" THEN "--env=TOKEN=a b", "app" THEN "--env=TOKEN=[hidden]");
	assert_hidden("app" THEN "-pt0ps3cret" THEN "hunter2", "app" THEN "-p[hidden]" THEN "[hidden]");
	assert_hidden("curl" THEN "Authorization: Bearer abc", "curl" THEN "Authorization: Bearer [hidden]");
	assert_hidden("curl" THEN "authorization: Basic YW5u", "curl" THEN "authorization: Basic [hidden]");
	assert_hidden("curl" THEN "Authorization:abc", "curl" THEN "Authorization:[hidden]");
	assert_hidden("curl" THEN "X-Api-Key:abc" THEN "swordfish",
	              "curl" THEN "X-Api-Key:[hidden]" THEN "[hidden]");
}

static void test_innocent_commands_are_kept(void)
{
	const char *odd = "false" THEN "it's" THEN "" THEN "$HOME *" THEN "--no-pass" THEN "--fast" THEN
	                  "keys.txt" THEN "in";
	assert_hidden(odd, odd);
	char *command[] = { "mpirun", "-np", "1", "./lmp", "-in", "in.melt", NULL };
	g_autofree char *line = ws_secrets_hide_command(command, environment);
	g_assert_cmpstr(line, ==, "mpirun -np 1 ./lmp -in in.melt");
}

static void test_scripts(void)
{
	static const char *const cases[][2] = {
		{ "TOKEN=abc ./app in; echo done", "TOKEN=[hidden] ./app in; echo done" },
		{ "export PASS='a b'&&app", "export PASS=[hidden]&&app" },
		{ "env \"PASS=a b\" app", "env \"PASS=[hidden]\" app" },
		{ "app --secret \"a b\" in", "app --secret [hidden] in" },
		{ "app --secret \\\n  abc in", "app --secret \\\n  [hidden] in" },
		{ "app '--secret' a\\ b in", "app '--secret' [hidden] in" },
		{ "ssh n1 \"KEY=\\\"a b\\\" app\"", "ssh n1 \"KEY=[hidden] app\"" },
		{ "echo t0ps3cret | curl ftp://u:pw@h", "echo [hidden] | curl ftp://u:[hidden]@h" },
		{ "password = 'a b'; go()", "password = [hidden]; go()" },
		{ "curl -d \"{\\\"token\\\":\\\"a b\\\"}\" h", "curl -d \"{\\\"token\\\":[hidden]}\" h" },
		{ "app --key 'never closed", "app --key [hidden]" },
		{ "app --key", "app --key" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *given = g_strconcat("sh" THEN "-c" THEN, cases[i][0], NULL);
		g_autofree char *expected = g_strconcat("sh" THEN "-c" THEN, cases[i][1], NULL);
		assert_hidden(given, expected);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/secrets/variables", test_variables);
	g_test_add_func("/secrets/arguments", test_arguments);
	g_test_add_func("/secrets/innocent-commands-are-kept", test_innocent_commands_are_kept);
	g_test_add_func("/secrets/scripts", test_scripts);
	return g_test_run();
}
