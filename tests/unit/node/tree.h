// A constructed /proc and /sys in a temporary folder, and a node that reads it.
#pragma once
#include "model/names.h"
#include "record/node/node.h"

#define TREE_JOB 100

struct tree {
	char *root;
	ws_batch *batch;
	ws_id host;
	ws_node *node; // Made by tree_start(), or by the first reading.
	int64_t now;
};

struct tree *tree_new(void);
void tree_free(struct tree *tree);
typedef struct tree test_tree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_tree, tree_free)

void tree_write(struct tree *tree, const char *path, const char *format, ...) G_GNUC_PRINTF(3, 4);

/** Remove a file, or a folder with all that it holds. */
void tree_remove(struct tree *tree, const char *path);

/** Make @path fail to read even for root, by putting a folder there. */
void tree_spoil(struct tree *tree, const char *path);

void tree_start(struct tree *tree);

/** Take a reading one second after the last. The first is at 1 s. */
void tree_read(struct tree *tree);

/** The host's resource of @type and @name. */
ws_id tree_resource(const struct tree *tree, const char *type, const char *name);

/** The latest value of an attribute in @batch, or NULL. */
const char *batch_attribute(const ws_batch *batch, ws_id resource, const char *key);

/** Why the source called @name is marked as missing, or NULL. */
const char *tree_missing(const struct tree *tree, const char *name);

/** A series' values, separated by spaces, with "break" for NAN. */
char *tree_series(const struct tree *tree, ws_id resource, const char *metric);

#define assert_series(tree, resource, metric, expected)                                                      \
	do {                                                                                                 \
		g_autofree char *values = tree_series(tree, resource, metric);                               \
		g_assert_cmpstr(values, ==, expected);                                                       \
	} while (0)

#define assert_missing(tree, name, pattern)                                                                  \
	do {                                                                                                 \
		const char *reason = tree_missing(tree, name);                                               \
		if (!reason || !g_pattern_match_simple(pattern, reason))                                     \
			g_assert_cmpstr(reason, ==, pattern);                                                \
	} while (0)
