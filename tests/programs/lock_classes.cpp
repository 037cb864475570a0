// Waits through the C++ library's classes. Each function prints its name and how long it waited.
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "known.h"

namespace bank
{
std::mutex vault;
}

static std::mutex door;
static std::condition_variable opening;
static bool is_open;
static std::atomic<int> turn;

// These two differ in nothing but their addresses.
#define CUSTOMER(name)                                                                                       \
	static NOINLINE void name()                                                                          \
	{                                                                                                    \
		double began = read_clock(CLOCK_MONOTONIC);                                                  \
		turn++;                                                                                      \
		std::unique_lock<std::mutex> inside(bank::vault);                                            \
		printf(#name " %f\n", read_clock(CLOCK_MONOTONIC) - began);                                  \
	}

CUSTOMER(deposit)
CUSTOMER(audit)

static NOINLINE void queue_up()
{
	std::unique_lock<std::mutex> guard(door);
	double began = read_clock(CLOCK_MONOTONIC);
	opening.wait(guard, [] { return is_open; });
	printf("queue_up %f\n", read_clock(CLOCK_MONOTONIC) - began);
}

static void await_turn(int wanted)
{
	while (turn < wanted)
		doze(0.001);
}

static void visit()
{
	deposit();
	turn++;
	await_turn(3);
	audit();
	doze(0.2);
}

static NOINLINE void close_up(std::thread &visitor)
{
	double began = read_clock(CLOCK_MONOTONIC);
	visitor.join();
	printf("close_up %f\n", read_clock(CLOCK_MONOTONIC) - began);
}

int main()
{
	bank::vault.lock();
	std::thread early(queue_up);
	std::thread visitor(visit);
	await_turn(1);
	doze(0.2);
	bank::vault.unlock();

	await_turn(2);
	bank::vault.lock();
	turn++;
	await_turn(4);
	doze(0.4);
	bank::vault.unlock();
	close_up(visitor);

	door.lock();
	is_open = true;
	door.unlock();
	opening.notify_all();
	early.join();
}
