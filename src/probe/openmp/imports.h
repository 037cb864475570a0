// probe/openmp/imports.h: where a loaded object lies, and what it takes from others.
#pragma once
#include "probe/core/objects.h"

struct ws_span {
	uintptr_t start;
	uintptr_t end;
};

static inline bool ws_span_holds(struct ws_span span, uintptr_t address)
{
	return address >= span.start && address < span.end;
}

struct ws_span ws_object_span(const struct ws_object *object);

/** Its own definition of the function @name, or NULL. */
void *ws_object_function(const struct ws_object *object, const char *name);

/** Whether @object was linked against @library. */
bool ws_imports_library(const struct ws_object *object, const struct ws_object *library);

/** The object whose loading brought @object in, which may be @object itself. */
struct ws_object ws_imports_root(struct ws_object object);

/**
 * The first address that the loader has given @object for a function, and that @passes; or NULL. One that it
 * has yet to bind lies in @object itself.
 */
const void *ws_imports_find(const struct ws_object *object,
                            bool (*passes)(const char *name, const void *address));
