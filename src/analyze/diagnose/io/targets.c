// The storage-target cause, where each rank has a file of its own: all that one target served were slow.
#include "analyze/diagnose/io/inquiry.h"

// A rank is slow along with a late one if it took this many times the typical rank's time,
#define SLOW_RATIO 1.5
// and lost this share of what the late one did.
#define SLOW_SHARE_OF_LATE 0.25
#define LEAST_SLOW_MEMBERS 0.75
#define MOST_CHANCE 0.05

/** How the ranks on one target fared. Those that already have a cause are left out of all counts. */
struct standing {
	guint members;
	guint slow_members;
	guint as_slow; // Of all ranks, those that took at least as long as the quickest slow member.
	guint ranks;
	double least_took; // That member's.
	bool is_one_host;  // The slow members are all that their host has.
};

static bool uses_target(const ws_outline *outline, const struct ws_share *share, int target)
{
	const struct ws_outline_file *file = outline->files->pdata[share->burst.file];
	for (guint i = 0; i < file->targets->len; i++) {
		if (g_array_index(file->targets, int, i) == target)
			return true;
	}
	return false;
}

static bool is_slow(const struct ws_phase *phase, const struct ws_share *share, const struct ws_share *late)
{
	return !share->has_more_work && share->took >= SLOW_RATIO * phase->took.typical &&
	       ws_share_excess(phase, share) >= SLOW_SHARE_OF_LATE * ws_share_excess(phase, late);
}

static struct standing assess(const ws_outline *outline, const struct ws_phase *phase,
                              const struct ws_share *late, int target)
{
	struct standing standing = { .least_took = late->took, .is_one_host = true };
	for (guint i = 0; i < phase->shares->len; i++) {
		const struct ws_share *share = ws_phase_share(phase, i);
		if (share->cause)
			continue;
		bool is_member = uses_target(outline, share, target);
		bool is_slow_member = is_member && is_slow(phase, share, late);
		standing.ranks++;
		standing.members += is_member;
		standing.slow_members += is_slow_member;
		if (is_slow_member)
			standing.least_took = MIN(standing.least_took, share->took);
		if (share->burst.host == late->burst.host ? !is_slow(phase, share, late) : is_slow_member)
			standing.is_one_host = false;
	}
	for (guint i = 0; i < phase->shares->len; i++) {
		const struct ws_share *share = ws_phase_share(phase, i);
		standing.as_slow += !share->cause && share->took >= standing.least_took;
	}
	return standing;
}

/** That the late rank's fellows on its target would all be among the slowest, had targets no part in it. */
static double chance_of(struct standing standing)
{
	if (standing.slow_members < 2 || standing.slow_members < LEAST_SLOW_MEMBERS * standing.members ||
	    standing.is_one_host)
		return 1;
	double chance = 1;
	for (guint i = 1; i < standing.slow_members; i++)
		chance *= (double)(standing.as_slow - i) / (standing.ranks - i);
	return chance;
}

/** The one target of @late's file that the slow ranks share, or -1. */
static int find_target(const ws_outline *outline, const struct ws_phase *phase, const struct ws_share *late)
{
	const struct ws_outline_file *file = outline->files->pdata[late->burst.file];
	int best = -1;
	double best_chance = 1;
	for (guint i = 0; i < file->targets->len; i++) {
		int target = g_array_index(file->targets, int, i);
		double chance = chance_of(assess(outline, phase, late, target));
		if (chance == best_chance)
			best = -1;
		if (chance < best_chance) {
			best = target;
			best_chance = chance;
		}
	}
	return best_chance <= MOST_CHANCE ? best : -1;
}

void ws_blame_targets(const struct ws_inquiry *inquiry, struct ws_phase *phase)
{
	// Ranks that share a target also share its brief stalls, so it takes a large loss to blame one.
	bool has_far_rank = false;
	for (guint i = 0; i < phase->shares->len; i++) {
		const struct ws_share *late = ws_phase_share(phase, i);
		has_far_rank |= late->is_far;
		if (late->cause)
			continue;
		int target = has_far_rank && is_slow(phase, late, late)
		                     ? find_target(inquiry->outline, phase, late)
		                     : -1;

		// Behind a rank that stays late, no target's repair gives anything back.
		if (target < 0)
			return;
		for (guint j = 0; j < phase->shares->len; j++) {
			struct ws_share *share = ws_phase_share(phase, j);
			if (!share->cause && uses_target(inquiry->outline, share, target) &&
			    is_slow(phase, share, late)) {
				share->cause = WS_STORAGE_TARGET;
				share->culprit = target;
			}
		}
	}
}

void ws_describe_target(const struct ws_phase *phase, const struct ws_share *share, const ws_outline *outline,
                        GPtrArray *evidence)
{
	guint members = 0;
	guint slow_members = 0;
	double least = share->took;
	double most = share->took;
	for (guint i = 0; i < phase->shares->len; i++) {
		const struct ws_share *other = ws_phase_share(phase, i);
		members += uses_target(outline, other, share->culprit);
		if (other->cause != share->cause || other->culprit != share->culprit)
			continue;
		slow_members++;
		least = MIN(least, other->took);
		most = MAX(most, other->took);
	}
	ws_add_sentence(
	        evidence,
	        "Of the %u ranks with files on OST %d, %u took from %s to %s to %s; the typical rank of %u took %s.",
	        members, share->culprit, slow_members, ws_in_words(least).text, ws_in_words(most).text,
	        ws_io_op_name(phase->op), phase->shares->len, ws_in_words(phase->took.typical).text);
}
