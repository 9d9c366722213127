#include "harness/profile/job_sampler.h"

#include <poll.h>

#include "harness/process/clock.h"
#include "harness/process/process.h"

static void finish_side(struct job_sampler *job, size_t side)
{
    if (job->sinks[side])
        sampler_finish(&job->samplers[side], job->sinks[side]);
}

static void attach(void *context, size_t launch, pid_t pid)
{
    struct job_sampler *job = context;
    size_t side = job->order[launch];
    if (launch && job->one_at_a_time)
        finish_side(job, job->order[launch - 1]);
    job->to_stop = side == 0 ? pid : 0;
    job->runner = job->fallback ? process_status(pid, "PPid") : 0;
    if (job->sinks[side] && !job->refused &&
        !sampler_open(&job->samplers[side], &job->sampling, pid, &job->why_refused)) {
        sampler_release(&job->samplers[side]);
        job->refused = true;
    }
}

static void collect(void *context, int socket)
{
    struct job_sampler *job = context;
    if (job->observer)
        observer_progress(job->observer, job->activity, clock_seconds() - job->started_s, 0, 0);
    if (job->refused && job->fallback) {
        if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, 1) == 0 && job->to_stop && job->runner)
            file_samples_take_by_stopping(job->fallback, job->runner, job->to_stop);
        return;
    }
    samplers_wait(job->samplers, MAX_SIDES, socket);
    for (size_t side = 0; side < MAX_SIDES; side++)
        if (job->sinks[side])
            sampler_drain(&job->samplers[side], job->sinks[side]);
}

const struct job_hooks *job_sampler_start(struct job_sampler *job)
{
    job->to_stop = 0;
    job->hooks = (struct job_hooks){attach, collect, job};
    return &job->hooks;
}

void job_sampler_finish(struct job_sampler *job)
{
    for (size_t side = 0; side < MAX_SIDES; side++)
        finish_side(job, side);
}
