// Takes pairs of arguments. It loads each library for local use, and calls that function unless it is "-".
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
		if (library && strcmp(argv[i + 1], "-") == 0)
			continue;
		void (*function)(void *, void *) = library ? dlsym(library, argv[i + 1]) : NULL;
		if (!function) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		function(NULL, NULL);
	}
	return 0;
}
