/* Files that people send by mistake, each refused by its name and with what to do about it. */
#pragma once

#include "base/error.h"
#include "base/text_view.h"

/* Refuses a document or UTF-16 where plain text is wanted. */
MUST_USE bool foreign_files_check_text(struct text_view text, struct error *err);
/* Refuses those, and whatever else can be told from the start of what should be a sequence file. */
MUST_USE bool foreign_files_check_start(struct text_view head, struct error *err);
/* The same by a line that comes before any record. */
MUST_USE bool foreign_files_check_line(struct text_view line, struct error *err);
