#include "store/crash_note.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "store/files.h"
#include "store/parts.h"

/* The whole file. It is written at each start, so that the handler needs no new room on the disk. */
struct note {
    uint64_t signal_number; /* 0 for no crash. */
    uint64_t tag;
};

static const int crash_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS };

/* A signal handler has no context but these. */
static struct sigaction earlier_actions[NSIG];
static atomic_int note_file = -1;
static const struct scheduler *_Atomic watched;
static _Thread_local uint64_t thread_tag;

static void on_crash(int number, siginfo_t *info, void *context)
{
    const struct scheduler *scheduler = watched;

    (void)context;
    if (scheduler) {
        const struct note note = { (uint64_t)number, thread_tag ? thread_tag : scheduler_sole_tag(scheduler) };

        (void)!pwrite(note_file, &note, sizeof note, 0);
    }
    /* A real fault happens again on return, for an earlier handler such as a sanitizer's to report. */
    if (info->si_code > 0 && number != SIGTRAP && number != SIGSYS) {
        sigaction(number, &earlier_actions[number], NULL);
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void install(bool keeps_earlier)
{
    const struct sigaction action = { .sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK };

    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &action, keeps_earlier ? &earlier_actions[crash_signals[i]] : NULL);
}

bool crash_note_open(struct store *store, const struct scheduler *scheduler, bool *has_crashed, uint64_t *tag,
                     struct error *err)
{
    const int descriptor = openat(store->directory, "crash", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    struct note note;

    if (descriptor < 0)
        return error_system(err, errno, "cannot open the file \"crash\" in the data directory");
    *has_crashed = pread(descriptor, &note, sizeof note, 0) == sizeof note && note.signal_number;
    *tag = *has_crashed ? note.tag : 0;
    (void)!pwrite(descriptor, &(struct note){ 0 }, sizeof note, 0); /* A full disk must not stop the start. */
    note_file = descriptor;
    watched = scheduler;
    install(true);
    return true;
}

void crash_note_renew(void)
{
    if (watched)
        install(false);
}

void crash_note_close(void)
{
    if (!atomic_exchange(&watched, NULL))
        return;
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &earlier_actions[crash_signals[i]], NULL);
    close(atomic_exchange(&note_file, -1));
}

void crash_note_blame(uint64_t tag)
{
    thread_tag = tag;
}
