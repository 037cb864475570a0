#include "symbols/die_name.h"

#include "symbols/demangle.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

#define MOST_REFERENCES 8
#define DEEPEST_SCOPE 64

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

bool ws_die_is_main_program(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Word convention;
	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_calling_convention, &attribute),
	                    &convention) == 0)
		return convention == DW_CC_program;
	return dwarf_hasattr_integrate(function, DW_AT_main_subprogram);
}

/** Only the declaration lies inside the scopes that qualify the name. */
static Dwarf_Die find_declaration(Dwarf_Die die)
{
	for (int i = 0; i < MOST_REFERENCES; i++) {
		Dwarf_Attribute reference;
		Dwarf_Die target;
		if (!dwarf_attr(&die, DW_AT_abstract_origin, &reference) &&
		    !dwarf_attr(&die, DW_AT_specification, &reference))
			break;
		if (!dwarf_formref_die(&reference, &target))
			break;
		die = target;
	}
	return die;
}

/** Move @scope to its child that is, or holds, the entry at @offset. Entries are stored in order. */
static bool descend_towards(Dwarf_Die *scope, Dwarf_Off offset)
{
	Dwarf_Die child;
	if (dwarf_child(scope, &child) != 0)
		return false;
	Dwarf_Die next;
	while (dwarf_siblingof(&child, &next) == 0 && dwarf_dieoffset(&next) <= offset)
		child = next;
	*scope = child;
	return true;
}

/** What @scope adds to the names inside it, or NULL. */
static const char *scope_name(Dwarf_Die *scope, const char *unnamed_type)
{
	const char *name = dwarf_diename(scope);
	switch (dwarf_tag(scope)) {
	case DW_TAG_namespace:
		return name ? name : "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return name ? name : unnamed_type;
	case DW_TAG_module:
	case DW_TAG_subprogram:
		return name;
	default:
		return NULL;
	}
}

static char *qualify(Dwarf_Die *declaration, const char *name)
{
	GString *text = g_string_new(NULL);
	const char *unnamed_type = g_str_has_prefix(name, "operator()") ? "{lambda}" : "{unnamed type}";
	Dwarf_Off offset = dwarf_dieoffset(declaration);
	Dwarf_Die scope;
	bool more = dwarf_diecu(declaration, &scope, NULL, NULL) != NULL;
	for (int depth = 0; more && depth < DEEPEST_SCOPE; depth++) {
		more = descend_towards(&scope, offset) && dwarf_dieoffset(&scope) < offset;
		const char *qualifier = more ? scope_name(&scope, unnamed_type) : NULL;
		if (qualifier)
			g_string_append_printf(text, "%s::", qualifier);
	}
	g_string_append(text, name);
	return g_string_free(text, FALSE);
}

char *ws_die_name(Dwarf_Die *function)
{
	const char *name = dwarf_diename(function);
	if (name && ws_die_is_main_program(function))
		return g_strdup(name);

	// The linker's name gives the same spelling as the copies of this function that were not inlined.
	const char *linkage = string_attribute(function, DW_AT_linkage_name);
	if (!linkage)
		linkage = string_attribute(function, DW_AT_MIPS_linkage_name);
	if (linkage)
		return ws_demangle(linkage);
	if (!name)
		return NULL;
	if (dwarf_hasattr_integrate(function, DW_AT_artificial) && strchr(name, '.'))
		return ws_demangle(name); // A part that the compiler split off, under its linker's name.
	Dwarf_Die declaration = find_declaration(*function);
	return qualify(&declaration, name);
}
