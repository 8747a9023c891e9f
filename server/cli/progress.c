#include "cli/progress.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/common.h"

#define FIRST_DELAY_SECONDS 0.3 /* A quick job shows no bar at all. */
#define REDRAW_SECONDS 0.1

static struct {
    bool is_enabled;
    atomic_bool is_drawn;
    double next_draw;
} bar;

void progress_enable(void)
{
    bar.is_enabled = isatty(STDERR_FILENO);
    bar.next_draw = clock_seconds() + FIRST_DELAY_SECONDS;
}

void progress_show(const char *label, double fraction)
{
    static const char full[] = "##############################";
    const int width = sizeof full - 1;

    if (!bar.is_enabled || clock_seconds() < bar.next_draw)
        return;
    fraction = MAX(0.0, MIN(1.0, fraction));
    fprintf(stderr, "\r%-9.9s [%-*.*s] %3d%%\033[K", label, width, (int)(fraction * width), full,
            (int)(fraction * 100));
    bar.is_drawn = true;
    bar.next_draw = clock_seconds() + REDRAW_SECONDS;
}

void progress_clear(void)
{
    if (atomic_exchange(&bar.is_drawn, false))
        fputs("\r\033[K", stderr);
}
