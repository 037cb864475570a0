#include "symbols/demangle.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 // Or libiberty declares its own.
#include <libiberty/demangle.h>

static bool is_clone_suffix(const char *suffix)
{
	static const char *const words[] = {
		"constprop",   "isra",       "part",         "cold",
		"_omp_fn",     "_omp_cpyfn", "omp_outlined", "omp_outlined_debug__",
		"lto_priv",    "localalias", "llvm",         "__uniq",
		"specialized", "_loopfn",    "simdclone",    NULL
	};
	g_autofree char *word = g_strndup(suffix, strcspn(suffix, "."));
	// A bare number marks a nested function, or a static one that the linker renamed.
	bool is_number = *word && strspn(suffix, "0123456789") == strlen(suffix);
	return is_number || g_strv_contains(words, word);
}

/** Other dots stay: they are part of names in Go and in Rust. */
static void drop_clone_suffixes(char *name)
{
	for (char *dot = strrchr(name, '.'); dot && dot != name;) {
		char *previous = memrchr(name, '.', dot - name);
		if (is_clone_suffix(dot + 1))
			*dot = '\0';
		dot = previous;
	}
}

static char *join_module(const char *module, const char *module_end, const char *procedure, size_t length)
{
	if (module_end <= module || length == 0)
		return NULL;
	return g_strdup_printf("%.*s::%.*s", (int)(module_end - module), module, (int)length, procedure);
}

static char *demangle_fortran(const char *name)
{
	const char *gnu = strstr(name, "_MOD_");
	if (gnu && g_str_has_prefix(name, "__")) {
		const char *procedure = gnu + strlen("_MOD_");
		return join_module(name + 2, gnu, procedure, strlen(procedure));
	}
	const char *intel = strstr(name, "_mp_");
	if (intel && g_ascii_islower(name[0]) && g_str_has_suffix(intel + strlen("_mp_"), "_")) {
		const char *procedure = intel + strlen("_mp_");
		return join_module(name, intel, procedure, strlen(procedure) - 1);
	}
	return NULL;
}

char *ws_demangle(const char *symbol)
{
	g_autofree char *name = g_strdup(symbol);
	char *version = strchr(name, '@');
	if (version && version != name)
		*version = '\0';
	drop_clone_suffixes(name);

	g_autofree char *demangled = cplus_demangle(name, DMGL_AUTO | DMGL_ANSI);
	if (demangled) {
		GString *text = g_string_new(demangled);
		g_string_replace(text, "[abi:cxx11]", "", 0);
		return g_string_free(text, FALSE);
	}
	char *procedure = demangle_fortran(name);
	return procedure ? procedure : g_steal_pointer(&name);
}
