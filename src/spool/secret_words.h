// spool/secret_words.h: how a variable that holds a secret is known, in the probe too. Needs libc only.
#pragma once

/** What is stored in place of a secret. */
#define WS_SECRET_HIDDEN "[hidden]"

/** Looking for shorter values would blank out every "1" and "-np" in a command. */
#define WS_SHORTEST_SECRET 4

/** Its name has one of these in it, in any case. The last two are for SLURM_JWT and MYSQL_PWD. */
static const char *const ws_secret_words[] = {
	"TOKEN", "KEY", "SECRET", "PASS", "CREDENTIAL", "JWT", "_PWD"
};

#define WS_SECRET_WORDS (sizeof(ws_secret_words) / sizeof(ws_secret_words[0]))
