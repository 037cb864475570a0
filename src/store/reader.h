// store/reader.h: a run from its bundles.
#pragma once
#include "model/run.h"

/**
 * The part that the bundles at @paths (char *) hold together, in whatever order and however often repeated.
 * Damage is named under WS_SOURCE_DAMAGE. Fails if a file can't be read or is of a newer format.
 * The files are opened again for each visit.
 */
ws_run *ws_read_bundles(const GPtrArray *paths, GError **error);

/** A whole run from a file that a user named, which is refused if nothing in it is a bundle's. */
ws_run *ws_read_bundle(const char *path, GError **error);
