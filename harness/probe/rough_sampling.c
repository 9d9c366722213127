/* Where sampling is refused: stops a workload now and then, to see how much of its time is in
 * rebuilt files. That is too rough for the proof, but tells whether a cost could show at all. */
#include <poll.h>
#include <stdlib.h>

#include "harness/pair/trial.h"
#include "harness/survey/stops.h"

enum { WANTED_STOPS = 40, MAX_PAIRS = 8 };

struct stopper {
    struct tally tally;
    uint8_t order[MAX_SIDES];
    pid_t pid; /* of the baseline while it runs, and otherwise 0 */
};

static void stopper_release(struct stopper *stopper)
{
    tally_release(&stopper->tally);
}

static void note_start(void *context, size_t launch, pid_t pid)
{
    struct stopper *stopper = context;
    stopper->pid = stopper->order[launch] ? 0 : pid;
}

static void stop_once(void *context, int socket)
{
    struct stopper *stopper = context;
    if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, 1) == 0 && stopper->pid)
        stops_sample(&stopper->tally, stopper->pid);
}

bool trial_sample_roughly(struct trial *trial, struct error *err)
{
    AUTO(stopper) stopper = {0};
    const struct job_hooks hooks = {note_start, stop_once, &stopper};
    for (uint64_t pair = 0; pair < MAX_PAIRS && stopper.tally.ticks < WANTED_STOPS; pair++) {
        AUTO(reply) reply = {0};
        const struct pair_spec spec = {.stream = "stops", .number = pair, .hooks = &hooks};
        stopper.pid = 0;
        if (!trial_run(trial, &spec, &reply, stopper.order, err))
            return false;
        if (!trial_accept(trial, &reply, "stage", "sampled run"))
            return true;
    }
    trial->record->stops = (uint64_t)stopper.tally.ticks;
    for (size_t i = 0; i < stopper.tally.paths.count; i++) {
        bool own;
        AUTO_FREE char *path = view_locate(&trial->launches[0].view, stopper.tally.paths.items[i]);
        free(trial_name_file(trial, 0, path, &own));
        trial->record->stops_in_rebuilt += own ? (uint64_t)stopper.tally.samples.items[i] : 0;
    }
    return true;
}
