// import/formats/ptdf/resources.h: the resources that a job's PTdf files declare, whatever their dialects.
//
// A file may hold many executions. Each resource is noted, but only written once this execution needs it.
#pragma once
#include "import/stated.h"

#define WS_PTDF_MOST_LEVELS 64
#define WS_PTDF_EXECUTION_TYPE "execution"

struct ws_ptdf_resource {
	char *name; // As first spelled.
	char *type; // Joined by "/"; "" if unknown.
	struct ws_ptdf_resource *parent;
	char *execution; // The latest that it was declared for, or NULL.
	bool is_declared;
	bool is_the_run; // It is this execution, whose attributes are the run's.

	ws_id id;               // WS_RUN until it is written. What is said of it until then waits:
	GPtrArray *attributes;  // Keys and values by turns.
	GPtrArray *constraints; // struct ws_ptdf_resource
};

typedef struct ws_ptdf_resources {
	ws_import_job *job;
	const ws_input *input; // For errors.
	GPtrArray *all;
	GHashTable *by_name_and_type;
	GHashTable *by_name; // To the latest that was declared with it.
} ws_ptdf_resources;

/** @job's, which owns them, for reading @input. */
ws_ptdf_resources *ws_ptdf_resources_of(ws_import_job *job, const ws_input *input);

/** Write the type @path and those above it. */
gboolean ws_ptdf_add_type(ws_ptdf_resources *resources, const char *path, GError **error);

/** Note a resource and those above it. It becomes what its name stands for. */
struct ws_ptdf_resource *ws_ptdf_declare(ws_ptdf_resources *resources, const char *name, const char *type,
                                         GError **error);

/** What @name stands for: a new resource of no type, if it was never declared. */
struct ws_ptdf_resource *ws_ptdf_find(ws_ptdf_resources *resources, const char *name);

/** The execution called @name, even if a later resource has that name too; or NULL. */
struct ws_ptdf_resource *ws_ptdf_find_execution(const ws_ptdf_resources *resources, const char *name);

/** Have @resource's name stand for it again. */
void ws_ptdf_recall(ws_ptdf_resources *resources, struct ws_ptdf_resource *resource);

/** Write @resource if it isn't yet, with those above it, its attributes and what it is constrained to. */
gboolean ws_ptdf_write(ws_ptdf_resources *resources, struct ws_ptdf_resource *resource, GError **error);

gboolean ws_ptdf_add_attribute(ws_ptdf_resources *resources, struct ws_ptdf_resource *resource,
                               const char *key, const char *value, GError **error);
gboolean ws_ptdf_add_constraint(ws_ptdf_resources *resources, struct ws_ptdf_resource *from,
                                struct ws_ptdf_resource *to, GError **error);
