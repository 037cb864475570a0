#include "import/formats/ptdf/resources.h"

static void free_resource(void *data)
{
	struct ws_ptdf_resource *resource = data;
	g_free(resource->name);
	g_free(resource->type);
	g_free(resource->execution);
	g_ptr_array_unref(resource->attributes);
	g_ptr_array_unref(resource->constraints);
	g_free(resource);
}

static void *new_resources(void)
{
	ws_ptdf_resources *resources = g_new(ws_ptdf_resources, 1);
	*resources = (ws_ptdf_resources){
		.all = g_ptr_array_new_with_free_func(free_resource),
		.by_name_and_type = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	return resources;
}

static void free_resources(void *data)
{
	ws_ptdf_resources *resources = data;
	g_ptr_array_unref(resources->all);
	g_hash_table_unref(resources->by_name_and_type);
	g_hash_table_unref(resources->by_name);
	g_free(resources);
}

ws_ptdf_resources *ws_ptdf_resources_of(ws_import_job *job, const ws_input *input)
{
	ws_ptdf_resources *resources = ws_import_state(job, "ptdf", new_resources, free_resources);
	resources->job = job;
	resources->input = input;
	return resources;
}

/** The same for "a|b", "/a/b" and "a/b", as the three dialects spell one name or type. */
static char *plain_path(const char *path)
{
	return g_strdelimit(g_strdup(path + (path[0] == '/')), "|", '/');
}

static char *key_of(const char *name, const char *plain_type)
{
	g_autofree char *plain_name = plain_path(name);
	return g_strconcat(plain_name, "\n", plain_type, NULL);
}

static void write_type(ws_batch *batch, const char *plain_type)
{
	ws_id id = WS_RUN;
	for (const char *slash = strchr(plain_type, '/'); slash; slash = strchr(slash + 1, '/')) {
		g_autofree char *above = g_strndup(plain_type, slash - plain_type);
		id = ws_batch_resource(batch, id, WS_DECLARED_TYPE, above);
	}
	ws_batch_resource(batch, id, WS_DECLARED_TYPE, plain_type);
}

static gboolean check_type(const ws_ptdf_resources *resources, const char *plain_type, GError **error)
{
	int levels = 1;
	for (const char *letter = plain_type; *letter; letter++)
		levels += *letter == '/';
	if (levels > WS_PTDF_MOST_LEVELS)
		return ws_input_fail(resources->input, error, "a type has %d levels; the limit is %d", levels,
		                     WS_PTDF_MOST_LEVELS);
	return *plain_type || ws_input_fail(resources->input, error, "a type has no name");
}

gboolean ws_ptdf_add_type(ws_ptdf_resources *resources, const char *path, GError **error)
{
	g_autofree char *type = plain_path(path);
	if (!check_type(resources, type, error))
		return FALSE;
	write_type(resources->job->batch, type);
	return TRUE;
}

static struct ws_ptdf_resource *note(ws_ptdf_resources *resources, const char *name, const char *plain_type)
{
	g_autofree char *key = key_of(name, plain_type);
	struct ws_ptdf_resource *resource = g_hash_table_lookup(resources->by_name_and_type, key);
	if (resource)
		return resource;
	resource = g_new(struct ws_ptdf_resource, 1);
	*resource = (struct ws_ptdf_resource){
		.name = g_strdup(name),
		.type = g_strdup(plain_type),
		.attributes = g_ptr_array_new_with_free_func(g_free),
		.constraints = g_ptr_array_new(),
	};
	g_ptr_array_add(resources->all, resource);
	g_hash_table_insert(resources->by_name_and_type, g_steal_pointer(&key), resource);
	g_autofree char *plain_name = plain_path(name);
	if (!g_hash_table_contains(resources->by_name, plain_name))
		ws_ptdf_recall(resources, resource);
	return resource;
}

/** A name may have fewer parts than its type, so the two are shortened together until either runs out. */
static void note_parents(ws_ptdf_resources *resources, struct ws_ptdf_resource *resource,
                         const char *spelling, char delimiter)
{
	g_autofree char *name = g_strdup(spelling);
	g_autofree char *type = g_strdup(resource->type);
	for (; !resource->parent && resource->id == WS_RUN; resource = resource->parent) {
		char *last_of_name = strrchr(name, delimiter);
		char *last_of_type = strrchr(type, '/');
		if (!last_of_name || last_of_name == name || !last_of_type)
			return;
		*last_of_name = '\0';
		*last_of_type = '\0';
		resource->parent = note(resources, name, type);
	}
}

void ws_ptdf_recall(ws_ptdf_resources *resources, struct ws_ptdf_resource *resource)
{
	g_hash_table_insert(resources->by_name, plain_path(resource->name), resource);
}

struct ws_ptdf_resource *ws_ptdf_declare(ws_ptdf_resources *resources, const char *name, const char *type,
                                         GError **error)
{
	g_autofree char *plain_type = plain_path(type);
	if (!check_type(resources, plain_type, error))
		return NULL;
	struct ws_ptdf_resource *resource = note(resources, name, plain_type);
	note_parents(resources, resource, name, strchr(type, '|') ? '|' : '/');
	if (resource->id != WS_RUN && !resource->is_declared)
		ws_batch_attribute(resources->job->batch, resource->id, WS_KEY_IMPLIED, NULL);
	resource->is_declared = true;
	ws_ptdf_recall(resources, resource);
	return resource;
}

struct ws_ptdf_resource *ws_ptdf_find(ws_ptdf_resources *resources, const char *name)
{
	g_autofree char *plain_name = plain_path(name);
	struct ws_ptdf_resource *resource = g_hash_table_lookup(resources->by_name, plain_name);
	return resource ? resource : note(resources, name, "");
}

struct ws_ptdf_resource *ws_ptdf_find_execution(const ws_ptdf_resources *resources, const char *name)
{
	g_autofree char *key = key_of(name, WS_PTDF_EXECUTION_TYPE);
	return g_hash_table_lookup(resources->by_name_and_type, key);
}

/** Write only @resource and those above it. Each that is new goes into @unfinished. */
static ws_id give_id(ws_ptdf_resources *resources, struct ws_ptdf_resource *resource, GQueue *unfinished)
{
	ws_batch *batch = resources->job->batch;
	while (resource->id == WS_RUN) {
		struct ws_ptdf_resource *top = resource;
		while (top->parent && top->parent->id == WS_RUN)
			top = top->parent;
		top->id = ws_import_declare(resources->job, top->parent ? top->parent->id : WS_RUN, top->type,
		                            top->name);
		if (*top->type)
			write_type(batch, top->type);
		if (!top->is_declared)
			ws_batch_attribute(batch, top->id, WS_KEY_IMPLIED, "yes");
		g_queue_push_tail(unfinished, top);
	}
	return resource->id;
}

static gboolean write_waiting(ws_ptdf_resources *resources, struct ws_ptdf_resource *resource,
                              GQueue *unfinished, GError **error)
{
	char **attributes = (char **)resource->attributes->pdata;
	for (guint i = 0; i < resource->attributes->len; i += 2) {
		if (!ws_import_stated_attribute(resources->job, resources->input,
		                                resource->is_the_run ? WS_RUN : resource->id, attributes[i],
		                                attributes[i + 1], error))
			return FALSE;
	}
	for (guint i = 0; i < resource->constraints->len; i++) {
		ws_id target = give_id(resources, resource->constraints->pdata[i], unfinished);
		ws_batch_instance(resources->job->batch, resource->id, WS_CONSTRAINT, "", target);
	}
	g_ptr_array_set_size(resource->attributes, 0);
	g_ptr_array_set_size(resource->constraints, 0);
	return TRUE;
}

gboolean ws_ptdf_write(ws_ptdf_resources *resources, struct ws_ptdf_resource *resource, GError **error)
{
	g_auto(GQueue) unfinished = G_QUEUE_INIT;
	give_id(resources, resource, &unfinished);
	for (; resource; resource = g_queue_pop_head(&unfinished)) {
		if (!write_waiting(resources, resource, &unfinished, error))
			return FALSE;
	}
	return TRUE;
}

gboolean ws_ptdf_add_attribute(ws_ptdf_resources *resources, struct ws_ptdf_resource *resource,
                               const char *key, const char *value, GError **error)
{
	g_ptr_array_add(resource->attributes, g_strdup(key));
	g_ptr_array_add(resource->attributes, g_strdup(value));
	return resource->id == WS_RUN || ws_ptdf_write(resources, resource, error);
}

gboolean ws_ptdf_add_constraint(ws_ptdf_resources *resources, struct ws_ptdf_resource *from,
                                struct ws_ptdf_resource *to, GError **error)
{
	g_ptr_array_add(from->constraints, to);
	return from->id == WS_RUN || ws_ptdf_write(resources, from, error);
}
