// The output of "lfs getstripe": each path, and then its plain or composite layout.
#include <string.h>

#include "import/importer.h"
#include "import/io/io.h"
#include "import/words.h"

#define MOST_LINES_BEFORE 100
#define MOST_PATHS_SURVEYED 10000

typedef struct {
	ws_input *input;
	ws_import_job *job; // NULL in a survey.
	ws_clue *clue;      // NULL otherwise.
	char *path;
	bool has_layout;
	ws_stripes stripes;
	int64_t start; // These three are of the current component.
	int64_t count;
	int64_t offset;
	bool lists_objects;
	int64_t objects;
} reading;

static void clear_reading(reading *list)
{
	g_free(list->path);
	ws_stripes_clear(&list->stripes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, clear_reading)

static bool recognise(ws_input *head)
{
	char *line;
	for (int i = 0; i < MOST_LINES_BEFORE && (line = ws_input_line(head)); i++) {
		if (g_str_has_prefix(g_strchug(line), "lmm_stripe_count:"))
			return true;
	}
	return false;
}

/** Where the objects were filtered out, the first stripe's target still tells all of a file of one stripe. */
static void end_component(reading *list)
{
	if (list->objects == 0 && list->count == 1)
		ws_stripes_target(&list->stripes, list->offset);
	list->count = 0;
	list->offset = -1;
	list->objects = 0;
	list->lists_objects = false;
}

static void end_file(reading *list)
{
	end_component(list);
	if (list->clue && list->path && list->has_layout && list->clue->names->len < MOST_PATHS_SURVEYED)
		g_ptr_array_add(list->clue->names, g_strdup(list->path));
	ws_import_file *file = list->job && list->path ? ws_import_file_find(list->job, list->path) : NULL;
	ws_import_file_stripes(file, &list->stripes, WS_STRIPES_LISTED);
	g_clear_pointer(&list->path, g_free);
	list->has_layout = false;
	list->start = 0;
}

static gboolean take_integer(const reading *list, const char *name, const char *text, int64_t *value,
                             GError **error)
{
	if (ws_input_line_is_open(list->input) || !ws_parse_integer(text, value))
		return ws_input_fail(list->input, error, "%s can't be \"%.60s\"", name, text ? text : "");
	return TRUE;
}

static gboolean take_field(reading *list, char *line, GError **error)
{
	const char *key = ws_next_word(&line);
	const char *text = ws_next_word(&line);
	list->has_layout = true;
	if (g_str_equal(key, "lcme_id:"))
		end_component(list);
	if (g_str_equal(key, "lcme_extent.e_start:"))
		return take_integer(list, "the extent's start", text, &list->start, error);
	if (g_str_equal(key, "lmm_stripe_count:"))
		return take_integer(list, "the stripe count", text, &list->count, error);
	if (g_str_equal(key, "lmm_stripe_offset:"))
		return take_integer(list, "the stripe offset", text, &list->offset, error);
	if (g_str_equal(key, "lmm_stripe_size:")) {
		int64_t size = 0;
		if (!take_integer(list, "the stripe size", text, &size, error))
			return FALSE;
		ws_stripes_component(&list->stripes, list->start, size);
	}
	return TRUE;
}

/** @rest begins with the object's target, and goes on. */
static gboolean take_object(reading *list, char *rest, GError **error)
{
	const char *text = ws_next_word(&rest);
	int64_t target;
	if (!ws_next_word(&rest) || !ws_parse_integer(text, &target) || target < 0)
		return ws_input_fail(list->input, error, "this is no object of a file");
	ws_stripes_target(&list->stripes, target);
	list->objects++;
	return TRUE;
}

static gboolean take_line(reading *list, char *line, GError **error)
{
	bool is_indented = g_ascii_isspace(line[0]);
	g_strstrip(line);
	char *object = strstr(line, "l_ost_idx:");
	if (object)
		return take_object(list, g_strdelimit(object + strlen("l_ost_idx:"), ",", ' '), error);
	if (g_str_has_prefix(line, "lmm_") || g_str_has_prefix(line, "lcm_") ||
	    g_str_has_prefix(line, "lcme_"))
		return take_field(list, line, error);
	if (g_str_has_prefix(line, "obdidx")) {
		list->lists_objects = true;
	} else if (*line && list->lists_objects && list->objects < list->count) {
		return take_object(list, line, error);
	} else if (*line && !is_indented) {
		end_file(list);
		list->path = g_strdup(line);
	}
	return TRUE;
}

/** A file whose layout is cut short gets none. */
static gboolean read_list(reading *list, GError **error)
{
	list->offset = -1;
	for (char *line; (line = ws_input_line(list->input));) {
		if (!take_line(list, line, error))
			return FALSE;
	}
	bool lacks_objects = list->objects < list->count && (list->lists_objects || list->objects > 0);
	if (lacks_objects || (list->path && !list->has_layout && ws_input_line_is_open(list->input)))
		return ws_input_cut_short(list->input, error);
	end_file(list);
	return TRUE;
}

static gboolean survey(ws_input *input, GPtrArray *clues, GError **error)
{
	g_auto(reading) list = { .input = input, .clue = ws_clue_add(clues, WS_ANNOTATES) };
	return read_list(&list, error);
}

static gboolean read_getstripe(ws_input *input, G_GNUC_UNUSED const ws_clue *clue, ws_import_job *job,
                               GError **error)
{
	g_auto(reading) list = { .input = input, .job = job };
	return read_list(&list, error);
}

const struct ws_importer ws_importer_getstripe = {
	.name = "lfs-getstripe", .recognise = recognise, .survey = survey, .read = read_getstripe
};
