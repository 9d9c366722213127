#include "analysis/proof/time_proof.h"

#include <math.h>

#include "analysis/study/codes.h"

enum { MIN_SAMPLES = 3 };

/* Code with this share of the time could hide a tenth of the margin at a cost of 5%. */
static const double max_missed_pct = 2;
/* Assembly within a compiled file may well use the register. */
static const double max_reusing_pct = 25;
static const double max_framed_pct = 50;

/* @provenances has a bit for each enum provenance that counts. */
static uint64_t samples_with(const struct time_split *split, unsigned provenances)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < split->count; i++)
        samples += provenances >> split->holders[i].provenance & 1 ? split->holders[i].samples : 0;
    return samples;
}

static const unsigned rebuilt = 1U << MADE_REBUILT | 1U << MADE_ASSEMBLY | 1U << MADE_UNKNOWN;

static const struct time_split *least_rebuilt_side(const struct workload_record *workload,
                                                   double *pct)
{
    const struct time_split *least = NULL;
    for (size_t side = 0; side < workload->side_count; side++) {
        const struct time_split *split = &workload->sides[side].time;
        double own = time_share_pct(split, samples_with(split, rebuilt));
        if (!split->frequency)
            return NULL;
        if (!least || own < *pct) {
            least = split;
            *pct = own;
        }
    }
    return least;
}

double time_rebuilt_pct(const struct workload_record *workload)
{
    double pct = NAN;
    return least_rebuilt_side(workload, &pct) ? pct : NAN;
}

static const struct time_holder *largest_holder(const struct time_split *split,
                                                unsigned provenances)
{
    const struct time_holder *best = NULL;
    for (const struct time_holder *at = split->holders; at && at < split->holders + split->count;
         at++)
        if ((provenances >> at->provenance & 1) && (!best || at->samples > best->samples))
            best = at;
    return best;
}

bool time_is_too_little(const struct workload_record *workload)
{
    double pct = NAN;
    const struct time_split *split = least_rebuilt_side(workload, &pct);
    const struct time_holder *other = split ? largest_holder(split, ~rebuilt) : NULL;
    return split &&
           (pct < MIN_REBUILT_PCT || (other && time_share_pct(split, other->samples) > pct));
}

static struct note *note_of(const char *code, const struct time_holder *holder, double pct)
{
    const char *input = holder->input && *holder->input ? holder->input : NULL;
    return note_with(NOTE(code, "path", holder->path, "input", input), "share_pct", "%.0f", pct);
}

static struct note *other_holder(const struct workload_record *workload)
{
    double pct = NAN;
    const struct time_split *split = least_rebuilt_side(workload, &pct);
    if (!split)
        return NULL;
    const struct time_holder *holder = largest_holder(split, ~rebuilt);
    double kernel_pct = 100 - time_share_pct(split, samples_with(split, ~0U));
    if (!holder || kernel_pct > time_share_pct(split, holder->samples))
        return note_with(NOTE(CODE_TIME_IN_KERNEL), "share_pct", "%.0f", kernel_pct);
    return note_of(holder->provenance == MADE_AT_RUN_TIME ? CODE_TIME_IN_GENERATED
                   : holder->provenance == MADE_EXEMPT    ? CODE_TIME_IN_EXEMPT
                                                          : CODE_TIME_ELSEWHERE,
                   holder, time_share_pct(split, holder->samples));
}

struct note *time_little_rebuilt(const struct workload_record *workload, double rebuilt_pct)
{
    return note_because(note_with(NOTE(CODE_LITTLE_REBUILT), "rebuilt_pct", "%.0f", rebuilt_pct),
                        other_holder(workload));
}

static double framed_pct(const struct time_split *split)
{
    uint64_t framed = 0;
    for (size_t i = 0; i < split->count; i++)
        framed += split->holders[i].provenance == MADE_REBUILT ? split->holders[i].framed : 0;
    return time_share_pct(split, framed);
}

bool time_is_mostly_framed(const struct time_split *split)
{
    return framed_pct(split) > max_framed_pct;
}

struct note *time_framed_anyway(const struct plan *plan, const struct workload_record *workload)
{
    for (size_t side = 0; side < workload->side_count; side++) {
        const struct time_split *split = &workload->sides[side].time;
        if (plan->sides[side].frames == FRAMES_OFF &&
            plan->sides[side].library_frames == FRAMES_OFF && time_is_mostly_framed(split))
            return note_with(NOTE(CODE_FRAMED_ANYWAY, "side", plan->variants.items[side]),
                             "share_pct", "%.0f", framed_pct(split));
    }
    return NULL;
}

/* The largest holder of this @provenance, if they matter together. */
static struct note *find_excess(const struct time_split *split, enum provenance provenance,
                                const char *code)
{
    uint64_t samples = samples_with(split, 1U << provenance);
    const struct time_holder *holder = largest_holder(split, 1U << provenance);
    return holder && samples >= MIN_SAMPLES && time_share_pct(split, samples) > max_missed_pct
               ? note_of(code, holder, time_share_pct(split, holder->samples))
               : NULL;
}

static struct note *find_reuse(const struct time_split *split, const struct side_facts *facts)
{
    bool all_keep = facts->frames == FRAMES_ON && facts->leaf_frames == FRAMES_ON &&
                    facts->library_frames == FRAMES_ON;
    for (size_t i = 0; all_keep && i < split->count; i++) {
        const struct time_holder *holder = &split->holders[i];
        double pct = time_share_pct(split, holder->reusing);
        if (holder->provenance == MADE_REBUILT && holder->reusing >= MIN_SAMPLES &&
            pct > max_reusing_pct)
            return note_of(CODE_HOT_CODE_REUSES_REGISTER, holder, pct);
    }
    return NULL;
}

static struct proof prove_sampled(const struct time_split *split, const struct side_facts *facts)
{
    struct note *reason = find_excess(split, MADE_MISSED, CODE_HOT_CODE_NOT_REBUILT);
    if (!reason)
        reason = find_excess(split, MADE_OVERRULED, CODE_HOT_CODE_OVERRULED);
    if (!reason)
        reason = find_reuse(split, facts);
    if (reason)
        return (struct proof){PROOF_INVALID, reason};
    reason = find_excess(split, MADE_UNKNOWN, CODE_LINK_UNSEEN);
    return (struct proof){reason ? PROOF_UNPROVEN : PROOF_PROVEN, reason};
}

/* Without samples, any code that the flags missed may be the code that matters. */
static struct proof prove_unsampled(const struct side_record *side)
{
    for (const struct object_record *object = side->objects;
         object && object < side->objects + side->object_count; object++)
        if (object->missed.count)
            return (struct proof){PROOF_INVALID, NOTE(CODE_MAYBE_NOT_REBUILT, "path", object->path,
                                                      "input", object->missed.items[0])};
    return (struct proof){PROOF_PROVEN, NULL};
}

struct proof time_prove(const struct plan *plan, const struct workload_record *workload)
{
    struct proof worst = {PROOF_PROVEN, NULL};
    for (size_t i = 0; i < workload->side_count && worst.status != PROOF_INVALID; i++) {
        const struct side_record *side = &workload->sides[i];
        struct proof own = side->time.frequency  ? prove_sampled(&side->time, &plan->sides[i])
                           : workload->unsampled ? prove_unsampled(side)
                                                 : (struct proof){PROOF_PROVEN, NULL};
        if (own.status == PROOF_PROVEN)
            continue;
        proof_release(&worst);
        worst = (struct proof){own.status,
                               note_with(own.reason, "side", "%s", plan->variants.items[i])};
    }
    return worst;
}
