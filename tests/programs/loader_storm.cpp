// loader_storm LIBRARY: for a second, threads load and unload it, take backtraces, throw and allocate.
#include <dlfcn.h>
#include <execinfo.h>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "known.h"

namespace storm
{
struct Worker {
	const char *library;
	NOINLINE void run() const;
};

void Worker::run() const
{
	double end = read_clock(CLOCK_MONOTONIC) + 1;
	while (read_clock(CLOCK_MONOTONIC) < end) {
		void *handle = dlopen(library, RTLD_NOW);
		CHECK(handle);
		void *frames[32];
		CHECK(backtrace(frames, 32) > 1);
		try {
			throw std::runtime_error(std::string(100, 'x'));
		} catch (const std::runtime_error &) {
		}
		dlclose(handle);
	}
}
} // namespace storm

int main(int, char **argv)
{
	std::vector<std::thread> threads;
	for (int i = 0; i < 4; i++)
		threads.emplace_back(&storm::Worker::run, storm::Worker{ argv[1] });
	for (std::thread &thread : threads)
		thread.join();
	return 0;
}
