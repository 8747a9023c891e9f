/* What alignd does without a server. */
#pragma once

#include <stdbool.h>

/* Whether the program's first argument starts one of these commands. */
bool alignd_is_command(const char *word);
/* Takes main()'s arguments and returns its exit status. */
int alignd_run_command(int count, char **arguments);
/* A line for each command, on standard output. */
void alignd_list_commands(void);
