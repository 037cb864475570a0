// The libFuzzer target of the importer that WHYSLOW_FUZZ_FORMAT names. Without that, it lists them all.
#include <stdio.h>
#include <stdlib.h>

#include "import/importer.h"
#include "show.h"

// Some formats read a rank from the file's name.
#define FILE_NAME "profile.0.0.0"
// The views take far longer than the parsers.
#define ONE_VIEWED_IN 4

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct ws_importer *importer;

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
	const char *name = g_getenv("WHYSLOW_FUZZ_FORMAT");
	importer = name ? ws_importer_named(name) : NULL;
	if (importer) {
		g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
		return 0;
	}
	for (const struct ws_importer *const *each = ws_importers; *each; each++)
		puts((*each)->name);
	exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	g_autoptr(ws_input) head = ws_input_of_bytes(FILE_NAME, bytes, MIN(size, WS_HEAD_SIZE));
	importer->recognise(head);

	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) runs = ws_import_bytes(importer, FILE_NAME, bytes, size, &error);
	g_assert(!runs != !error);
	if (runs && runs->len > 0 && size % ONE_VIEWED_IN == 0)
		show_run(runs->pdata[0]);
	return 0;
}
