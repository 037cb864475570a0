// probe/core/signals.h: keeping the timer sampler's signal out of the program's way.
//
// Programs reset or block every signal without meaning any in particular. They are shown what they asked for,
// while the handler stays and the signal stays unblocked. One that really uses the signal gets it back.
#pragma once
#include <signal.h>
#include <stdbool.h>

/** A real-time signal, away from both ends of the range, where programs pick theirs. */
#define WS_SAMPLE_SIGNAL 57

/** Install @handler, unless the program has one already. */
bool ws_signals_take(void (*handler)(int, siginfo_t *, void *));

/** From the handler: treat a signal that no timer of ours sent as the program had arranged. */
void ws_signals_pass_on(siginfo_t *info, ucontext_t *context);

/** Whether the program believes that the calling thread blocks the signal; a new thread inherits that. */
bool ws_signals_job_blocks(void);
void ws_signals_inherit(bool inherited);
