// Values as people read them.
#include <math.h>

#include "model/format.h"

static void assert_text(char *actual, const char *expected)
{
	g_assert_cmpstr(actual, ==, expected);
	g_free(actual);
}

static void test_seconds(void)
{
	assert_text(ws_format_seconds(0), "0 s");
	assert_text(ws_format_seconds(NAN), "-");
	assert_text(ws_format_seconds(12e-9), "12 ns");
	assert_text(ws_format_seconds(999.6e-9), "1.00 us");
	assert_text(ws_format_seconds(0.85), "850 ms");
	assert_text(ws_format_seconds(0.9996), "1.00 s");
	assert_text(ws_format_seconds(9.996), "10.0 s");
	assert_text(ws_format_seconds(-12.34), "-12.3 s");
	assert_text(ws_format_seconds(599.6), "10 min 00 s");
	assert_text(ws_format_seconds(-659.6), "-11 min 00 s");
	assert_text(ws_format_seconds(3599.6), "1 h 00 min");
	assert_text(ws_format_seconds(100 * 3600 + 120), "100 h 02 min");
}

static void test_bytes(void)
{
	assert_text(ws_format_bytes(0), "0 B");
	assert_text(ws_format_bytes(1023), "1023 B");
	assert_text(ws_format_bytes(1024 * 1024 - 1), "1.0 MiB");
	assert_text(ws_format_bytes(-1.5 * 0x1p30), "-1.5 GiB");
	assert_text(ws_format_bytes(0x1p71), "2048 EiB");
	assert_text(ws_format_bytes(INFINITY), "-");
}

// No locale is set, so the character set is ASCII.
static void test_bar(void)
{
	assert_text(ws_format_bar(0.5, 4), "##  ");
	assert_text(ws_format_bar(7, 4), "####");
	assert_text(ws_format_bar(-1, 4), "    ");
	assert_text(ws_format_bar(NAN, 4), "    ");
}

static void test_printable(void)
{
	assert_text(ws_format_printable("é 日本"), "é 日本");
	assert_text(ws_format_printable("a\n\t\r\x1b[2J\x7f"), "a\\n\\t\\x0d\\x1b[2J\\x7f");
	assert_text(ws_format_printable("\xc2\x9b"), "\\xc2\\x9b");          // The one-character escape.
	assert_text(ws_format_printable("\xe2\x80\xa8"), "\\xe2\\x80\\xa8"); // The line separator.
	assert_text(ws_format_printable("\xff-\xc0\x80-\xe6\x97"), "\\xff-\\xc0\\x80-\\xe6\\x97");
}

static void test_ranges(void)
{
	const int numbers[] = { 0, 1, 2, 3, 8, 10, 11, G_MAXINT };
	assert_text(ws_format_ranges(numbers, G_N_ELEMENTS(numbers)), "0-3,8,10-11,2147483647");
	assert_text(ws_format_ranges((int[]){ 4, 4 }, 2), "4");
	assert_text(ws_format_ranges(NULL, 0), "");

	g_autoptr(GArray) parsed = ws_parse_ranges("0-3,8,10-11,2147483647");
	g_assert_cmpmem(parsed->data, parsed->len * sizeof(int), numbers, sizeof(numbers));
	const char *const bad[] = { "-1", "1-", "3-1", "1,", ",1", "1 2", "x", "2147483648", "0-2000000000" };
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		g_assert_null(ws_parse_ranges(bad[i]));
}

int main(int argc, char **argv)
{
	g_unsetenv("CHARSET");
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/format/seconds", test_seconds);
	g_test_add_func("/format/bytes", test_bytes);
	g_test_add_func("/format/bar", test_bar);
	g_test_add_func("/format/printable", test_printable);
	g_test_add_func("/format/ranges", test_ranges);
	return g_test_run();
}
