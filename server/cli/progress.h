/* A progress bar on one line of standard error. One thread may show it, and any may clear it. */
#pragma once

/* Until this is called, and whenever standard error is no terminal, nothing is drawn. */
void progress_enable(void);
/* `fraction` is from 0 to 1. Cheap enough to call for every buffer sent. */
void progress_show(const char *label, double fraction);
void progress_clear(void);
