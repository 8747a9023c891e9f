/* A stand-in for clock_seconds() that moves only while threads spend time on it, and only as far as the test allows.
 * So what a test sees of time does not depend on the machine's load. The program must be linked with
 * CONTROLLED_CLOCK of controlled_clock.mk. Thread-safe. */
#pragma once

/* Stops the clock where it is. */
void controlled_clock_start(void);
/* In place of a sleep: blocks while the clock is at its limit, then moves it on. */
void controlled_clock_spend(double seconds);
/* Raises the limit to `seconds` from now. */
void controlled_clock_allow(double seconds);
/* The same, and then waits until threads have spent that time and one of them wants more. */
void controlled_clock_run(double seconds);
/* Goes back to the real clock, which may be earlier. Nothing that has read the other may be left. */
void controlled_clock_end(void);
