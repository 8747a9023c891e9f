/* When a crash signal comes, writes down which job was to blame, for the next start to read. A kill or a power cut
 * leaves no note. A process has one set of signal handlers, so this serves one store at a time. */
#pragma once

#include "sched/scheduler.h"
#include "store/store.h"

/* Takes any note that the last run left, and starts to watch. `*tag` is 0 if no one job was to blame. */
MUST_USE bool crash_note_open(struct store *store, const struct scheduler *scheduler, bool *has_crashed, uint64_t *tag,
                              struct error *err);
/* Takes the signals back: LLVM, inside an OpenCL driver, installs its own handlers when it first compiles. */
void crash_note_renew(void);
/* From now on the scheduler is not asked. */
void crash_note_close(void);

/* This thread works on that job alone, outside the scheduler, until it passes 0. */
void crash_note_blame(uint64_t tag);
