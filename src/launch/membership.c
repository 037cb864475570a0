#include "launch/membership.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "launch/launchers/ancestor.h"
#include "launch/launchers/generation.h"

#define LONGEST_LABEL 48
#define DIGEST_LENGTH 10

struct clues {
	char *const *environment;
	const ws_ancestor *ancestor;
};

typedef struct {
	ws_membership place;
	char *label;      // What a person can recognise the launch by; NULL if it has no name.
	GString *details; // What else all its ranks have in common.
	const char *node; // The launcher's number for this node, if it gives one.
	bool is_reused;   // A later launch may have the same label and details.
} launch;

static void launch_clear(launch *found)
{
	g_free(found->label);
	g_string_free(found->details, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(launch, launch_clear)

static const char *variable(const struct clues *clues, const char *name)
{
	const char *value = g_environ_getenv((char **)clues->environment, name);
	return value && value[0] ? value : NULL;
}

static int number(const struct clues *clues, const char *name, int otherwise)
{
	const char *text = variable(clues, name);
	guint64 value = 0;
	return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &value, NULL) ? (int)value
	                                                                               : otherwise;
}

static void add_detail(launch *found, const char *text)
{
	g_string_append_printf(found->details, "%s\n", text ? text : "");
}

static void add_variables(launch *found, const struct clues *clues, const char *names)
{
	g_auto(GStrv) list = g_strsplit(names, " ", -1);
	for (char **name = list; *name; name++)
		add_detail(found, variable(clues, *name));
}

static void read_open_mpi(const struct clues *clues, launch *found)
{
	found->place.world_size = number(clues, "OMPI_COMM_WORLD_SIZE", 0);
	found->place.local_size = number(clues, "OMPI_COMM_WORLD_LOCAL_SIZE", 0);

	// Version 4's name has 16 bits of chance in it, and version 5's has mpirun's host and process id.
	const char *job = variable(clues, "OMPI_MCA_ess_base_jobid");
	const char *random = variable(clues, "OMPI_MCA_orte_precondition_transports");
	const char *name = job ? job : variable(clues, "PMIX_NAMESPACE");
	found->label = name ? g_strconcat("ompi-", name, NULL) : NULL;
	found->is_reused = !job || !random;
	if (!found->is_reused)
		add_detail(found, random);
}

static void read_hydra(const struct clues *clues, launch *found)
{
	found->place.world_size = number(clues, "PMI_SIZE", 0);
	found->place.local_size = number(clues, "MPI_LOCALNRANKS", 0);
	found->node = ws_ancestor_option(clues->ancestor, "--proxy-id");

	// Spawned processes are a group of their own, with ranks from 0.
	add_detail(found, ws_ancestor_option(clues->ancestor, "--pgid"));
	const char *uuid = variable(clues, "I_MPI_HYDRA_UUID");
	const char *port = ws_ancestor_option(clues->ancestor, "--control-port");
	if (uuid) {
		found->label = g_strdup("impi");
		add_detail(found, uuid);
	} else if (port) {
		found->label = g_strconcat("hydra-", port, NULL);
		found->is_reused = true;
	}
}

static void read_flux(const struct clues *clues, launch *found)
{
	found->place.world_size = number(clues, "FLUX_JOB_SIZE", 0);
	const char *job = variable(clues, "FLUX_JOB_ID");
	found->label = job ? g_strconcat("flux-", job, NULL) : NULL;
	add_variables(found, clues, "FLUX_JOB_ID_PATH");
	found->is_reused = true; // Each instance of Flux counts from its own start.
}

static void read_pals(const struct clues *clues, launch *found)
{
	found->place.world_size = number(clues, "PMI_SIZE", 0);
	found->place.local_size = number(clues, "PALS_LOCAL_SIZE", 0);
	const char *uuid = variable(clues, "PALS_APID");
	found->label = uuid ? g_strconcat("pals-", uuid, NULL) : NULL;
}

static void read_pmix(const struct clues *clues, launch *found)
{
	const char *name = variable(clues, "PMIX_NAMESPACE");
	found->label = name ? g_strconcat("pmix-", name, NULL) : NULL;
	found->is_reused = true;
}

static void read_pmi(const struct clues *clues, launch *found)
{
	found->place.world_size = number(clues, "PMI_SIZE", 0);
}

static bool has_terminal(void)
{
	int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (terminal >= 0)
		close(terminal);
	return terminal >= 0;
}

static bool is_slurm_task(const struct clues *clues)
{
	// The batch, interactive and external steps have numbers beyond an int's, or none.
	if (!variable(clues, "SLURM_JOB_ID") || number(clues, "SLURM_STEP_ID", -1) < 0)
		return false;
	// A script that was submitted from a step inherits that step's variables.
	const char *title = clues->ancestor->launcher == &ws_slurm ? clues->ancestor->command[0] : NULL;
	if (title && strstr(title, ".batch]"))
		return false;
	// A step that was started from such a shell inherits the variable, but not the terminal.
	bool is_in_shell = variable(clues, "SLURM_PTY_PORT") && has_terminal() &&
	                   number(clues, "SLURM_TASK_PID", 0) != getpid();
	return !is_in_shell;
}

static int count_items(const char *list)
{
	g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
	return (int)g_strv_length(items);
}

static void read_slurm(const struct clues *clues, launch *found)
{
	if (!is_slurm_task(clues)) {
		found->place.rank = -1;
		return;
	}
	found->place.world_size = number(clues, "SLURM_STEP_NUM_TASKS", number(clues, "SLURM_NTASKS", 0));
	found->place.local_size = count_items(variable(clues, "SLURM_GTIDS"));
	found->label = g_strdup_printf("slurm-%s.%s", variable(clues, "SLURM_JOB_ID"),
	                               variable(clues, "SLURM_STEP_ID"));
	found->node = variable(clues, "SLURM_NODEID");
	add_variables(found, clues, "SLURM_CLUSTER_NAME SLURM_RESTART_COUNT SLURM_STEP_NODELIST");

	// Job ids begin again when Slurm loses its state. It has given the job's start since version 23.02,
	// but each component of a heterogeneous job has its own.
	found->is_reused = !variable(clues, "SLURM_JOB_START_TIME") || variable(clues, "SLURM_HET_SIZE");
	if (!found->is_reused)
		add_variables(found, clues, "SLURM_JOB_START_TIME");
}

// In the order in which they are usually nested, from the inside.
static const struct reader {
	const char *rank_variable;
	const char *sign; // A variable that Slurm doesn't set when it provides that rank variable.
	const struct ws_launcher *launcher;
	void (*read)(const struct clues *clues, launch *found);
} readers[] = {
	{ "OMPI_COMM_WORLD_RANK", NULL, &ws_open_mpi, read_open_mpi },
	{ "PMI_RANK", "MPI_LOCALNRANKS", &ws_hydra, read_hydra },
	{ "PMI_ID", "MPI_LOCALNRANKS", &ws_hydra, read_hydra },
	{ "FLUX_TASK_RANK", NULL, NULL, read_flux },
	{ "PALS_RANKID", NULL, NULL, read_pals },
	{ "PMIX_RANK", NULL, NULL, read_pmix },
	{ "SLURM_PROCID", NULL, &ws_slurm, read_slurm },
	{ "PMI_RANK", NULL, NULL, read_pmi },
};

// Slurm's plugins speak PMIx and PALS for it.
static bool is_slurm_in_disguise(const struct clues *clues, const struct reader *reader)
{
	const char *name = variable(clues, "PMIX_NAMESPACE");
	if (reader->read == read_pmix)
		return name && g_str_has_prefix(name, "slurm.pmix.");
	return reader->read == read_pals && variable(clues, "SLURM_STEP_ID");
}

// The launcher of the nearest ancestor wins over any but those whose processes we don't know.
static const struct reader *choose_reader(const struct clues *clues)
{
	const struct reader *first = NULL;
	for (const struct reader *reader = readers; reader < readers + G_N_ELEMENTS(readers); reader++) {
		if (!variable(clues, reader->rank_variable) ||
		    (reader->sign && !variable(clues, reader->sign)) || is_slurm_in_disguise(clues, reader))
			continue;
		if (reader->launcher ? reader->launcher == clues->ancestor->launcher : !first)
			return reader;
		if (!first)
			first = reader;
	}
	return first;
}

static char *plain_text(const char *text)
{
	char *plain = g_strndup(text, LONGEST_LABEL);
	return g_strcanon(plain, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '-');
}

static char *make_key(const launch *found)
{
	g_autofree char *all =
	        g_strdup_printf("%s\n%d\n%s", found->label, found->place.world_size, found->details->str);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
	g_autofree char *label = plain_text(found->label);
	return g_strdup_printf("%s-%.*s", label, DIGEST_LENGTH, digest);
}

// By number rather than by host, so that a later launch finds its places taken even if it has other hosts.
static char *name_node(const launch *found)
{
	bool has_number = found->node && g_ascii_isdigit(found->node[0]); // Under Slurm, Hydra gives -1.
	return has_number ? g_strconcat("node-", found->node, NULL)
	                  : g_strconcat("host-", g_get_host_name(), NULL);
}

// Where the process that starts this node's ranks is known, it stands for them all.
static void add_generation(launch *found, const ws_ancestor *ancestor, bool is_starter, const char *store)
{
	g_autofree char *where =
	        is_starter ? name_node(found) : g_strdup_printf("rank-%d", found->place.rank);
	g_autofree char *place = plain_text(where);
	pid_t pid = is_starter ? ancestor->pid : getpid();
	g_autofree char *process = ws_process_identity(pid);
	g_autofree char *name = make_key(found);
	const struct ws_claim claim = {
		.name = name,
		.place = place,
		.process = process,
		.start_ms = ws_process_start_ms(pid),
	};
	int64_t generation = ws_generation_claim(store, &claim);
	if (generation >= 0)
		g_string_append_printf(found->details, "%" G_GINT64_FORMAT, generation);
	else // Better a run for each node than one for two jobs.
		g_string_append_printf(found->details, "%s %s", place, process);
}

ws_membership ws_membership_find(char *const *environment, const char *store)
{
	g_auto(ws_ancestor) ancestor = ws_ancestor_find();
	const struct clues clues = { .environment = environment, .ancestor = &ancestor };
	const struct reader *reader = choose_reader(&clues);
	g_auto(launch) found = {
		.place.rank = reader ? number(&clues, reader->rank_variable, -1) : -1,
		.details = g_string_new(NULL),
	};
	if (reader && found.place.rank >= 0)
		reader->read(&clues, &found);

	if (!reader || !found.label || found.place.world_size == 1 || (found.is_reused && !store))
		return found.place;
	if (found.is_reused)
		add_generation(&found, &ancestor, reader->launcher && reader->launcher == ancestor.launcher,
		               store);
	found.place.key = make_key(&found);
	return found.place;
}

void ws_membership_clear(ws_membership *membership)
{
	g_clear_pointer(&membership->key, g_free);
}
