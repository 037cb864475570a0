// The storage-target cause, where each rank has a file of its own: all that one target served were slow.
#include "analyze/diagnose/io/inquiry.h"
#include "analyze/sums.h"

// A rank is slow along with a late one if it took this many times the typical rank's time,
#define SLOW_RATIO 1.5
// and lost this share of what the late one did.
#define SLOW_SHARE_OF_LATE 0.25
#define LEAST_SLOW_MEMBERS 0.75
#define MOST_CHANCE 0.05
#define RECURRING_PHASES 3
// Each try looks at all ranks, so only the latest few get one.
#define MOST_TRIES 32

/** How the ranks on one target fared. Those that already have a cause are left out. */
struct standing {
	struct ws_key key; // The target.
	guint members;
	guint slow_members;
	double least_took;     // Of those.
	bool is_on_other_host; // One of those is not on the late rank's host.
};

struct trial {
	const ws_outline *outline;
	const struct ws_phase *phase;
	const struct ws_share *late;
	ws_sums *standings;
	guint ranks;
	bool has_quick_neighbour; // On the late rank's host.
};

/** How often a target had the latest rank of a phase, with all its others slow too. */
struct history {
	struct ws_key key;
	guint phases;
	int first_rank;
	bool has_other_rank;
};

static const GArray *targets_of(const ws_outline *outline, const struct ws_share *share)
{
	return ((const struct ws_outline_file *)outline->files->pdata[share->burst.file])->targets;
}

static struct ws_key key_at(const GArray *targets, guint index)
{
	return (struct ws_key){ .first = g_array_index(targets, int, index) };
}

static bool uses_target(const ws_outline *outline, const struct ws_share *share, int target)
{
	const GArray *targets = targets_of(outline, share);
	for (guint i = 0; i < targets->len; i++) {
		if (g_array_index(targets, int, i) == target)
			return true;
	}
	return false;
}

static bool is_slow(const struct ws_phase *phase, const struct ws_share *share, const struct ws_share *late)
{
	return !share->cause && !share->has_more_work && share->took >= SLOW_RATIO * phase->took.typical &&
	       ws_share_excess(phase, share) >= SLOW_SHARE_OF_LATE * ws_share_excess(phase, late);
}

static void add_member(struct trial *trial, const struct ws_share *share)
{
	bool is_slow_member = is_slow(trial->phase, share, trial->late);
	bool is_neighbour = share->burst.host == trial->late->burst.host;
	trial->ranks++;
	trial->has_quick_neighbour |= is_neighbour && !is_slow_member;
	const GArray *targets = targets_of(trial->outline, share);
	for (guint i = 0; i < targets->len; i++) {
		struct standing *standing = ws_sums_row(trial->standings, key_at(targets, i));
		standing->members++;
		if (!is_slow_member)
			continue;
		standing->least_took =
		        standing->slow_members++ ? MIN(standing->least_took, share->took) : share->took;
		standing->is_on_other_host |= !is_neighbour;
	}
}

/** Whether most ranks use @late's own file, so that its targets set nobody apart. */
static bool is_file_of_most(const ws_outline *outline, const struct ws_phase *phase,
                            const struct ws_share *late)
{
	const struct ws_outline_file *own = outline->files->pdata[late->burst.file];
	guint users = 0;
	for (guint i = 0; i < phase->shares->len; i++) {
		const struct ws_outline_file *file =
		        outline->files->pdata[ws_phase_share(phase, i)->burst.file];
		users += g_str_equal(file->path, own->path);
	}
	return 4 * users > 3 * phase->shares->len;
}

/** Returns false, and leaves the standings empty, if no target of @trial's late rank can be to blame. */
static bool hold_trial(struct trial *trial)
{
	if (targets_of(trial->outline, trial->late)->len == 0 ||
	    !is_slow(trial->phase, trial->late, trial->late) ||
	    is_file_of_most(trial->outline, trial->phase, trial->late))
		return false;
	for (guint i = 0; i < trial->phase->shares->len; i++) {
		if (!ws_phase_share(trial->phase, i)->cause)
			add_member(trial, ws_phase_share(trial->phase, i));
	}
	return true;
}

static bool is_wholly_slow(const struct standing *standing)
{
	return standing->slow_members >= LEAST_SLOW_MEMBERS * standing->members;
}

/** Slow ranks that are all that their host has point to the host as much as to a target. */
static bool is_suspect(const struct trial *trial, const struct standing *standing)
{
	return is_wholly_slow(standing) && (standing->is_on_other_host || trial->has_quick_neighbour);
}

static bool is_on_other_slow_target(const struct trial *trial, const struct ws_share *share,
                                    const struct standing *own)
{
	const GArray *targets = targets_of(trial->outline, share);
	const struct standing *standing =
	        targets->len == 1 ? ws_sums_find(trial->standings, key_at(targets, 0)) : NULL;
	return standing && standing != own && standing->slow_members > 1 && is_wholly_slow(standing);
}

/** That the late rank's fellows on a target would all be among the slowest, had targets no part in it. */
static double chance_of(const struct trial *trial, const struct standing *standing)
{
	if (!is_suspect(trial, standing))
		return 1;
	guint as_slow = 0;
	guint ranks = trial->ranks;
	for (guint i = 0; i < trial->phase->shares->len; i++) {
		const struct ws_share *share = ws_phase_share(trial->phase, i);
		if (share->cause || share->took < standing->least_took)
			continue;

		// Ranks that are slow for another reason would hide the pattern.
		bool is_further_behind = share->took > trial->late->took &&
		                         !uses_target(trial->outline, share, (int)standing->key.first);
		if (is_further_behind || is_on_other_slow_target(trial, share, standing))
			ranks--;
		else
			as_slow++;
	}
	double chance = 1;
	for (guint i = 1; i < standing->slow_members; i++)
		chance *= (double)(as_slow - i) / (ranks - i);
	return chance;
}

static bool is_recurring(const ws_sums *histories, const struct standing *standing)
{
	const struct history *history = ws_sums_find(histories, standing->key);
	return history && history->phases >= RECURRING_PHASES && history->has_other_rank;
}

/** The one target of @late's file that the slow ranks share, or -1. */
static int find_target(const ws_outline *outline, const struct ws_phase *phase, const struct ws_share *late,
                       const ws_sums *histories, bool has_far_rank)
{
	g_autoptr(ws_sums) standings = ws_sums_new(sizeof(struct standing));
	struct trial trial = { .outline = outline, .phase = phase, .late = late, .standings = standings };
	if (!hold_trial(&trial))
		return -1;
	const GArray *targets = targets_of(outline, late);
	int best = -1;
	double best_chance = 1;
	for (guint i = 0; i < targets->len; i++) {
		const struct standing *standing = ws_sums_find(standings, key_at(targets, i));

		// Ranks on one target share its brief stalls too, so a single phase must have lost much.
		double chance = has_far_rank ? chance_of(&trial, standing) : 1;
		if (is_suspect(&trial, standing) && is_recurring(histories, standing))
			chance *= MOST_CHANCE;
		if (chance <= best_chance)
			best = chance < best_chance ? g_array_index(targets, int, i) : -1;
		best_chance = MIN(best_chance, chance);
	}
	return best_chance <= MOST_CHANCE ? best : -1;
}

static void add_history(const ws_outline *outline, const struct ws_phase *phase, ws_sums *histories)
{
	g_autoptr(ws_sums) standings = ws_sums_new(sizeof(struct standing));
	const struct ws_share *latest = ws_phase_share(phase, 0);
	struct trial trial = { .outline = outline, .phase = phase, .late = latest, .standings = standings };
	if (!latest->is_late || !hold_trial(&trial))
		return;
	const GArray *targets = targets_of(outline, latest);
	for (guint i = 0; i < targets->len; i++) {
		const struct standing *standing = ws_sums_find(standings, key_at(targets, i));
		if (!is_suspect(&trial, standing))
			continue;
		struct history *history = ws_sums_row(histories, standing->key);
		if (history->phases++ == 0)
			history->first_rank = latest->burst.rank;
		history->has_other_rank |=
		        standing->slow_members > 1 || latest->burst.rank != history->first_rank;
	}
}

static void blame_members(const ws_outline *outline, struct ws_phase *phase, struct ws_share late, int target)
{
	for (guint i = 0; i < phase->shares->len; i++) {
		struct ws_share *share = ws_phase_share(phase, i);
		if (is_slow(phase, share, &late) && uses_target(outline, share, target)) {
			share->cause = WS_STORAGE_TARGET;
			share->culprit = target;
		}
	}
}

static void blame_in_phase(const ws_outline *outline, struct ws_phase *phase, const ws_sums *histories)
{
	bool has_far_rank = false;
	int tries = 0;
	for (guint i = 0; i < phase->shares->len && tries < MOST_TRIES; i++) {
		const struct ws_share *late = ws_phase_share(phase, i);
		has_far_rank |= late->is_far;
		if (late->cause)
			continue;
		tries++;
		int target = find_target(outline, phase, late, histories, has_far_rank);
		if (target >= 0)
			blame_members(outline, phase, *late, target);
		else if (!late->is_late) // Behind an ordinary rank, no repair gives anything back.
			return;
	}
}

void ws_blame_targets(const struct ws_inquiry *inquiry)
{
	g_autoptr(ws_sums) histories = ws_sums_new(sizeof(struct history));
	for (guint i = 0; i < inquiry->phases->len; i++)
		add_history(inquiry->outline, inquiry->phases->pdata[i], histories);
	for (guint i = 0; i < inquiry->phases->len; i++)
		blame_in_phase(inquiry->outline, inquiry->phases->pdata[i], histories);
}

void ws_describe_target(const struct ws_phase *phase, const struct ws_share *share, const ws_outline *outline,
                        GPtrArray *evidence)
{
	guint members = 0;
	guint slow_members = 0;
	double least = share->took;
	for (guint i = 0; i < phase->shares->len; i++) {
		const struct ws_share *other = ws_phase_share(phase, i);
		members += uses_target(outline, other, share->culprit);
		if (other->cause != share->cause || other->culprit != share->culprit)
			continue;
		slow_members++;
		least = MIN(least, other->took);
	}
	ws_add_sentence(
	        evidence,
	        "From %.1f s to %.1f s, %u of the %u ranks with files on OST %d took %s or more to %s; the typical rank of %u took %s.",
	        share->origin, share->finish, slow_members, members, share->culprit, ws_in_words(least).text,
	        ws_io_op_name(phase->op), phase->shares->len, ws_in_words(phase->took.typical).text);
}
