// Spends 0.4 s in code that it writes itself and names in a perf map. Prints the map's path.
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "known.h"

int main(void)
{
	// 1: dec %rdi; jnz 1b; ret
	static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(code != MAP_FAILED);
	memcpy(code, loop, sizeof(loop));

	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	CHECK(map);
	fprintf(map, "%lx %zx compiled at run time\n", (unsigned long)code, sizeof(loop));
	fclose(map);
	puts(path);

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < 0.4)
		((void (*)(long))code)(3000000);
	return 0;
}
