// record/io/lustre.h: a file's storage targets, from Lustre's attribute "lustre.lov".
#pragma once
#include "model/batch.h"

/** Give @file its targets and layout. What is malformed, or of an unknown kind, gives none. */
void ws_lustre_describe(ws_batch *batch, ws_id file, const uint8_t *attribute, size_t size);
