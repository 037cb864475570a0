// A user's own tool for OpenMP's tools interface, which says when the runtime starts it.
#include <stdio.h>

static int initialize(void *lookup, int device, void *data)
{
	(void)lookup, (void)device, (void)data;
	puts("the user's tool has started");
	return 1;
}

static void finalize(void *data)
{
	(void)data;
}

void *ompt_start_tool(unsigned version, const char *runtime)
{
	(void)version, (void)runtime;
	static struct {
		int (*initialize)(void *lookup, int device, void *data);
		void (*finalize)(void *data);
		void *data;
	} tool = { initialize, finalize, NULL };
	return &tool;
}
