// plugins LIBRARY FUNCTION SECONDS...: loads each in turn, spins in it, prints its address and unloads it.
#include <dlfcn.h>

#include "known.h"

int main(int argc, char **argv)
{
	for (int i = 1; i + 2 < argc; i += 3) {
		void *library = dlopen(argv[i], RTLD_NOW);
		CHECK(library);
		void (*work)(double) = (void (*)(double))dlsym(library, argv[i + 1]);
		CHECK(work);
		printf("%p\n", (void *)work);
		work(strtod(argv[i + 2], NULL));
		dlclose(library);
	}
	return 0;
}
