/* The drivers' kernel compiler, which runs inside this process. It cannot be interrupted, and POCL's ends the process
 * if it cannot write a file. Thread-safe. */
#pragma once

#include "base/error.h"

/* Sets POCL_CACHE_DIR: to the folder that POCL would choose, or to one under `fallback_folder` if that one cannot be
 * written or has no room. `fallback_folder` may be NULL. Call it before any thread or OpenCL call. */
void compiler_choose_cache(const char *fallback_folder);
/* ERROR_DISK_FULL unless POCL's cache has room for one more compile. Keeps some of it for that compile. */
MUST_USE bool compiler_secure_room(struct error *err);

/* Around each call that may compile. */
void compiler_enter(void);
void compiler_leave(void);

/* For a process that is about to end. If it is still there after half a second, and a compile is under way then or
 * later, it exits with `status` at once. Nothing is flushed or closed, so what it keeps must be safe from kill -9. */
void compiler_cut_short_at_exit(int status);
