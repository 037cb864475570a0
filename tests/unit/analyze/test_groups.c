// Groups of ranks, where it is known which are alike.
#include "analyze/waiting/groups.h"
#include "mpi_fixture.h"

#define MANY 128000

/** Ranks of 100 s, each with the MPI time that @mpi_of gives it, give or take 4 s. */
static GArray *groups_among(int count, double (*mpi_of)(int rank), struct ws_behaviour **ranks)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	*ranks = g_new0(struct ws_behaviour, count);
	for (int i = 0; i < count; i++) {
		double mpi = mpi_of(i) + g_rand_double_range(random, -4, 4);
		(*ranks)[i] = (struct ws_behaviour){
			.rank = i,
			.thread_seconds = 100,
			.seconds = { [WS_DOING_WORK] = 100 - mpi, [WS_DOING_MPI] = mpi },
		};
		g_ptr_array_add(all, &(*ranks)[i]);
	}
	return ws_groups_find(all);
}

static const struct ws_group *group_at(const GArray *groups, guint index)
{
	return &g_array_index(groups, struct ws_group, index);
}

static double all_alike(G_GNUC_UNUSED int rank)
{
	return 30;
}

static double halves_and_an_outlier(int rank)
{
	if (rank == 77777)
		return 5;
	return rank % 2 ? 30 : 60;
}

static double all_different(int rank)
{
	return 100.0 * rank;
}

static void test_noise_makes_no_groups(void)
{
	g_autofree struct ws_behaviour *ranks = NULL;
	g_autoptr(GArray) groups = groups_among(MANY, all_alike, &ranks);
	g_assert_cmpuint(groups->len, ==, 1);
	g_assert_cmpfloat_with_epsilon(group_at(groups, 0)->representative->seconds[WS_DOING_MPI], 30, 0.5);
}

static void test_two_kinds_and_an_outlier(void)
{
	g_autofree struct ws_behaviour *ranks = NULL;
	g_autoptr(GArray) groups = groups_among(MANY, halves_and_an_outlier, &ranks);
	g_assert_cmpuint(groups->len, ==, 3);
	g_assert_cmpuint(group_at(groups, 0)->ranks->len, ==, MANY / 2);
	g_assert_cmpuint(group_at(groups, 1)->ranks->len, ==, MANY / 2 - 1);
	g_assert_false(group_at(groups, 1)->is_outlier);
	g_assert_true(group_at(groups, 2)->is_outlier);
	g_assert_cmpint(group_at(groups, 2)->representative->rank, ==, 77777);
}

static void test_groups_are_bounded(void)
{
	g_autofree struct ws_behaviour *ranks = NULL;
	g_autoptr(GArray) groups = groups_among(1000, all_different, &ranks);
	guint members = 0;
	for (guint i = 0; i < groups->len; i++) {
		members += group_at(groups, i)->ranks->len;
		g_assert_false(group_at(groups, i)->is_outlier);
	}
	g_assert_cmpuint(members, ==, 1000);
	g_assert_cmpuint(groups->len, <, 100);
	g_assert_true(group_at(groups, groups->len - 1)->is_rest);
}

static void test_other_code_is_another_group(void)
{
	struct world world = { .size = 5, .wall = 11 };
	begin_world(&world);
	for (int rank = 0; rank < 5; rank++) {
		// Which of two functions is the hotter is chance.
		double middle = rank % 2 ? 5.4 : 5.6;
		work(&world, rank, rank < 3 ? "main;ocean" : "main;air", 0.5, middle);
		work(&world, rank, rank < 3 ? "main;ice" : "main;air", middle, 10.5);
	}
	g_autoptr(ws_run) run = finish_world(&world);
	g_autoptr(ws_table) table = view(run, "groups", NULL);
	g_assert_cmpuint(ws_table_rows(table), ==, 2);
	g_assert_cmpstr(text(table, 0, "ranks"), ==, "0-2");
	g_assert_cmpstr(text(table, 1, "ranks"), ==, "3-4");
	g_assert_cmpstr(text(table, 1, "function"), ==, "air");
	assert_near(number(table, 1, "work_s"), 10);
	assert_near(number(table, 1, "mpi_s"), 1);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/groups/noise-makes-no-groups", test_noise_makes_no_groups);
	g_test_add_func("/groups/two-kinds-and-an-outlier", test_two_kinds_and_an_outlier);
	g_test_add_func("/groups/groups-are-bounded", test_groups_are_bounded);
	g_test_add_func("/groups/other-code-is-another-group", test_other_code_is_another_group);
	return g_test_run();
}
