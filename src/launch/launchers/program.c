#include "launch/launchers/program.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool ws_is_same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

// The path of the program @name in @folder, or NULL if there is none.
static char *find_in(const char *folder, const char *name)
{
	g_autofree char *path = name[0] == '/' ? g_strdup(name) : g_build_filename(folder, name, NULL);
	bool is_program = access(path, X_OK) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
	return is_program ? g_steal_pointer(&path) : NULL;
}

static char *find_on_path(const ws_plan *plan, const char *folder, const char *name)
{
	const char *variable = ws_plan_variable(plan, "PATH");
	g_auto(GStrv) places = g_strsplit(variable ? variable : "", ":", -1);
	for (char **place = places; *place; place++) {
		g_autofree char *candidate = g_build_filename(*place, name, NULL);
		char *found = find_in(folder, candidate);
		if (found)
			return found;
	}
	return NULL;
}

// The ranks' working folder, or NULL if it is unknown: launchers differ in whether one segment's is the
// next's.
static const char *folder_of(const ws_plan *plan, const struct ws_segment *segment)
{
	if (segment->has_folder)
		return segment->folder;
	return plan->changes_folder ? NULL : ".";
}

static char *missing(ws_plan *plan, const char *name)
{
	// The launcher's own complaint and exit status are kept, and so is a program that only other nodes
	// have.
	if (plan->leaves_node)
		ws_plan_refuse(plan, "there is no program %s on this node", name);
	else
		plan->starts_nothing = true;
	return NULL;
}

static char *uncertain(ws_plan *plan, const char *name)
{
	ws_plan_refuse(plan, "without its full path, %s could mean more than one file", name);
	return NULL;
}

static char *name_by_path(ws_plan *plan, const char *folder, const char *name)
{
	if (plan->launcher->searches_relative_path && name[0] != '/' && name[0] != '.') {
		g_autofree char *on_path = find_on_path(plan, folder ? folder : ".", name);
		if (on_path)
			return uncertain(plan, name);
	}
	if (!folder && name[0] != '/')
		return g_strdup(name);
	g_autofree char *found = find_in(folder, name);
	return found ? g_strdup(name) : missing(plan, name);
}

static char *name_by_search(ws_plan *plan, const char *folder, const char *name)
{
	if (plan->has_own_search)
		return uncertain(plan, name);
	g_autofree char *on_path = find_on_path(plan, folder ? folder : ".", name);
	g_autofree char *in_folder = folder && plan->launcher->looks_in_folder ? find_in(folder, name) : NULL;
	if (!in_folder) {
		if (on_path)
			return g_strdup(name);
		return !folder || plan->changes_path ? uncertain(plan, name) : missing(plan, name);
	}

	if (on_path && !ws_is_same_file(on_path, in_folder))
		return plan->leaves_node || plan->changes_path ? uncertain(plan, name) : g_strdup(name);
	if (plan->changes_path && !on_path)
		return uncertain(plan, name);
	return g_strconcat("./", name, NULL);
}

char *ws_program_name(ws_plan *plan, const struct ws_segment *segment)
{
	const char *name = plan->command[segment->program];
	const char *folder = folder_of(plan, segment);
	return strchr(name, '/') ? name_by_path(plan, folder, name) : name_by_search(plan, folder, name);
}
