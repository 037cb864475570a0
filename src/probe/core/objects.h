// probe/core/objects.h: the program and libraries that are loaded, and the symbols that each defines.
//
// It reads their dynamic sections. Unlike dlsym(), that sees a library that was loaded for local use, waits
// for no constructor, allocates nothing and leaves no message for dlerror().
#pragma once
#include <link.h>
#include <stdbool.h>

struct ws_object {
	const char *path; // Empty for the program.
	uintptr_t bias;
	const ElfW(Phdr) * segments;
	int segment_count;
	int position; // In the order of loading.
};

/** Call @visit for each object in the order of loading, until it returns true. Returns whether it did. */
bool ws_objects_each(bool (*visit)(const struct ws_object *object, void *data), void *data);

/** The object in which @address lies. False if there is none. */
bool ws_objects_at(const void *address, struct ws_object *object);

/** How many objects have ever been loaded. */
uint64_t ws_objects_loads(void);

bool ws_object_holds(const struct ws_object *object, const void *address);
bool ws_object_is_probe(const struct ws_object *object);

/** Its file's name without the folder, or "the program". */
const char *ws_object_name(const struct ws_object *object);

/** The number with @tag in its dynamic section, or 0. */
uintptr_t ws_object_number(const struct ws_object *object, ElfW(Sxword) tag);

/** The same for a tag that gives an address. */
const void *ws_object_table(const struct ws_object *object, ElfW(Sxword) tag);

/** Its own definition of @name, or NULL. */
const ElfW(Sym) * ws_object_symbol(const struct ws_object *object, const char *name);

/** The first definition of @name among the library @object and those that it needs. Takes the loader's lock.
 */
void *ws_object_find_from(const struct ws_object *object, const char *name);

/** Whether any name that it defines or uses contains @text. */
bool ws_object_mentions(const struct ws_object *object, const char *text);
