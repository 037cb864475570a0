#include "store/store.h"

char *ws_store_locate(const char *option)
{
	const char *chosen = option ? option : g_getenv("WHYSLOW_STORE");
	if (!chosen || !*chosen) {
		g_autofree char *usual = g_build_filename(g_get_user_data_dir(), "whyslow", NULL);
		return g_canonicalize_filename(usual, NULL);
	}
	if (ws_store_is_database(chosen) || g_path_is_absolute(chosen))
		return g_strdup(chosen);

	// Not g_canonicalize_filename(), which gets ".." wrong after a symbolic link.
	g_autofree char *folder = g_get_current_dir();
	return g_build_filename(folder, chosen, NULL);
}

bool ws_store_is_database(const char *location)
{
	return g_str_has_prefix(location, "postgresql://") || g_str_has_prefix(location, "postgres://");
}
