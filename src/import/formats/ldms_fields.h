// import/formats/ldms_fields.h: what the fields of LDMS's samplers mean.
#pragma once
#include "import/csv.h"
#include "model/model.h"

#define WS_LDMS_PER_CORE "per_core_"

struct ws_ldms_sampler;

/** The known sampler whose @header this is, or NULL. */
const struct ws_ldms_sampler *ws_ldms_sampler_of(const ws_csv *header);

/** What to call a sampler that isn't known, as new text. Only its file's name tells. */
char *ws_ldms_name_from_path(const char *path);

/** Whether recorded runs have a metric for @field. @sampler may be NULL. */
bool ws_ldms_has_metric(const struct ws_ldms_sampler *sampler, const char *field);

struct ws_ldms_meaning {
	struct ws_metric metric; // Free its name.
	double scale;            // To base units.
};

/**
 * Of @field, without WS_LDMS_PER_CORE. @sampler may be NULL, and is then called @other_name. If @plain, it is
 * never given a metric of recorded runs.
 */
struct ws_ldms_meaning ws_ldms_meaning_of(const struct ws_ldms_sampler *sampler, const char *other_name,
                                          const char *field, bool plain);
