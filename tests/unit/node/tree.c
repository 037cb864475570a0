#include "tree.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>

struct tree *tree_new(void)
{
	struct tree *tree = g_new0(struct tree, 1);
	tree->root = g_dir_make_tmp("whyslow-node-XXXXXX", NULL);
	g_assert_nonnull(tree->root);
	tree->batch = ws_batch_new();
	tree->host = ws_batch_resource(tree->batch, WS_RUN, WS_HOST, "n1");
	return tree;
}

void tree_free(struct tree *tree)
{
	tree_remove(tree, ".");
	remove(tree->root);
	ws_node_free(tree->node);
	ws_batch_free(tree->batch);
	g_free(tree->root);
	g_free(tree);
}

void tree_write(struct tree *tree, const char *path, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *whole = g_build_filename(tree->root, path, NULL);
	g_autofree char *folder = g_path_get_dirname(whole);
	g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
	g_assert_true(g_file_set_contents_full(whole, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

void tree_remove(struct tree *tree, const char *path)
{
	g_autofree char *whole = g_build_filename(tree->root, path, NULL);
	nftw(whole, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void tree_spoil(struct tree *tree, const char *path)
{
	tree_remove(tree, path);
	g_autofree char *whole = g_build_filename(tree->root, path, NULL);
	g_assert_cmpint(g_mkdir_with_parents(whole, 0700), ==, 0);
}

static bool is_job(pid_t pid, G_GNUC_UNUSED void *data)
{
	return pid == TREE_JOB;
}

void tree_start(struct tree *tree)
{
	struct ws_node_options options = {
		.root = tree->root,
		.host = tree->host,
		.job = TREE_JOB,
		.is_ours = is_job,
	};
	tree->node = ws_node_new(&options, tree->batch);
}

void tree_read(struct tree *tree)
{
	if (!tree->node)
		tree_start(tree);
	tree->now += WS_NS_PER_S;
	ws_node_read(tree->node, tree->now, false);
}

ws_id tree_resource(const struct tree *tree, const char *type, const char *name)
{
	return ws_resource_id(tree->host, type, name, WS_RUN);
}

const char *batch_attribute(const ws_batch *batch, ws_id resource, const char *key)
{
	const char *value = NULL;
	for (guint i = 0; i < batch->attributes->len; i++) {
		const struct ws_attribute *attribute =
		        &g_array_index(batch->attributes, struct ws_attribute, i);
		if (attribute->resource == resource && g_str_equal(attribute->key, key))
			value = attribute->value;
	}
	return value;
}

const char *tree_missing(const struct tree *tree, const char *name)
{
	g_autofree char *key = g_strconcat("missing.node.", name, NULL);
	return batch_attribute(tree->batch, tree->host, key);
}

char *tree_series(const struct tree *tree, ws_id resource, const char *metric)
{
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < tree->batch->points->len; i++) {
		const struct ws_point *point = &g_array_index(tree->batch->points, struct ws_point, i);
		if (point->resource != resource || !g_str_equal(point->metric, metric))
			continue;
		if (text->len > 0)
			g_string_append_c(text, ' ');
		if (isnan(point->value))
			g_string_append(text, "break");
		else
			g_string_append_printf(text, "%.12g", point->value);
	}
	return g_string_free(text, FALSE);
}
