// model/batch.h: where a source puts what it measured, until the store takes it.
#pragma once
#include <glib.h>

#include "model/model.h"

/**
 * Everything added since the last ws_batch_clear(), in order. Strings and foci are copied in.
 * The arrays are for whoever stores the batch to read; sources use the functions.
 */
typedef struct ws_batch {
	GArray *anchors;    // struct ws_anchor; with none, the batch's times are UTC already.
	GArray *metrics;    // struct ws_metric
	GArray *resources;  // struct ws_resource
	GArray *attributes; // struct ws_attribute
	GArray *results;    // struct ws_result
	GArray *events;     // struct ws_event
	GArray *points;     // struct ws_point

	GStringChunk *strings;
	GPtrArray *foci;
	GHashTable *added_resources;
	GHashTable *declared_metrics;
} ws_batch;

ws_batch *ws_batch_new(void);
void ws_batch_free(ws_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ws_batch, ws_batch_free)

/** Empty the arrays. Ids and metrics stay valid: a run is all of its batches together. */
void ws_batch_clear(ws_batch *batch);

/** Exchange the rows of two batches. Each still knows the metrics that it has declared. */
void ws_batch_exchange(ws_batch *batch, ws_batch *other);

/** Read the clocks, so that readers can turn this node's monotonic times into UTC. */
void ws_batch_anchor(ws_batch *batch);

/** Give a metric's unit and kind, before its first use. Repeats are ignored. */
void ws_batch_metric(ws_batch *batch, const char *name, const char *unit, enum ws_metric_kind kind);

/** Add a resource, unless this batch holds it, and return its id. It hashes, so keep the id. */
ws_id ws_batch_resource(ws_batch *batch, ws_id parent, const char *type, const char *name);
ws_id ws_batch_instance(ws_batch *batch, ws_id parent, const char *type, const char *name, ws_id target);

/** Set an attribute; a NULL @value withdraws it. */
void ws_batch_attribute(ws_batch *batch, ws_id resource, const char *key, const char *value);
void ws_batch_attributef(ws_batch *batch, ws_id resource, const char *key, const char *format, ...)
        G_GNUC_PRINTF(4, 5);
void ws_batch_link(ws_batch *batch, ws_id resource, const char *key, ws_id link);

/** Say why @source was not measured on @resource (a host or the run). A NULL @reason takes that back. */
void ws_batch_missing(ws_batch *batch, ws_id resource, const char *source, const char *reason);

void ws_batch_result(ws_batch *batch, const struct ws_result *result);
void ws_batch_event(ws_batch *batch, const struct ws_event *event);
void ws_batch_point(ws_batch *batch, ws_id resource, const char *metric, int64_t time, double value);

/** As ws_batch_event(), but quicker, for a kind whose text outlives the batch. */
static inline void ws_batch_lasting_event(ws_batch *batch, const struct ws_event *event)
{
	g_array_append_vals(batch->events, event, 1);
}

/** A result about one resource, or about the run if @resource is WS_RUN. */
void ws_batch_amount(ws_batch *batch, ws_id resource, const char *metric, int64_t start, int64_t end,
                     double value);
