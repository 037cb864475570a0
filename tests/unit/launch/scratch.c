#include "scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *folder;

const char *ws_scratch_enter(void)
{
	g_autofree char *made = g_dir_make_tmp("whyslow-launch-XXXXXX", NULL);
	g_assert_nonnull(made);
	folder = realpath(made, NULL);
	g_assert_nonnull(folder);
	g_assert_no_errno(chdir(folder));
	return folder;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *position)
{
	return remove(path);
}

void ws_scratch_leave(void)
{
	g_assert_no_errno(chdir("/"));
	g_assert_no_errno(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS));
	g_clear_pointer(&folder, free);
}

void ws_scratch_file(const char *path, const char *contents)
{
	g_autofree char *parent = g_path_get_dirname(path);
	g_assert_no_errno(g_mkdir_with_parents(parent, 0700));
	g_assert_true(g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL));
}

char **ws_words(const char *text)
{
	if (!text[0])
		return g_new0(char *, 1);
	char **words = NULL;
	g_assert_true(g_shell_parse_argv(text, NULL, &words, NULL));
	return words;
}
