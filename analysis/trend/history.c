#include "analysis/trend/history.h"

#include "analysis/base/text.h"

char *history_headline(const struct trend *trend)
{
    AUTO_FREE char *alarms =
        trend->alarms
            ? xasprintf("%zu new alarm%s", trend->alarms, trend->alarms == 1 ? "" : "s")
            : xstrdup(trend->unfetched ? "A source could not be fetched. No new regression showed"
                                       : "No new regression");
    return xasprintf("%s in %zu stud%s, from %.10s to %.10s.", alarms, trend->night_count,
                     trend->night_count == 1 ? "y" : "ies", trend->nights[0].started,
                     trend->nights[trend->night_count - 1].started);
}

char *history_models(const struct trend *trend)
{
    AUTO_FREE char *list = strlist_join(&trend->tracks.models, "; ");
    return trend->tracks.models.count > 1
               ? xasprintf("These machines are unlike, and are followed apart: %s.", list)
               : NULL;
}

char *history_track_name(const struct trend *trend, const struct track *track)
{
    struct strbuf name = {0};
    strbuf_puts(&name, track->label);
    if (!track->is_usual)
        strbuf_printf(&name, ", %s", track->last.result->comparison);
    if (track->members)
        strbuf_printf(&name, ", over %zu processors,", track->members);
    else if (trend->tracks.models.count > 1)
        strbuf_printf(&name, ", on %s", track->last.target->model);
    return strbuf_take(&name);
}

static const struct point *first_point(const struct trend_event *event)
{
    return &event->track->points[event->track->levels.items[event->level].start];
}

bool history_has_changed(const struct trend_event *event, enum trait trait)
{
    return event->level &&
           track_has_changed(event->track, event->track->levels.items[event->level].start, trait);
}

static void add_step(struct strbuf *out, const struct trend_event *event)
{
    struct interval before = track_level(event->track, event->level - 1),
                    after = track_level(event->track, event->level);
    strbuf_printf(out, "from %+.2f%% to %+.2f%% (%+.2f to %+.2f)", before.change_pct,
                  after.change_pct, after.low_pct, after.high_pct);
    if (event->kind == EVENT_OVER_BUDGET)
        strbuf_printf(out, ", against a budget of %g%%", event->track->budget_pct);
    size_t causes = 0;
    for (enum trait trait = 0; trait < TRAITS; trait++)
        if (history_has_changed(event, trait))
            strbuf_printf(
                out, "%s %s (%s -> %s)", causes++ ? "," : ". Changed then:", trait_names[trait],
                point_trait(first_point(event) - 1, trait), point_trait(first_point(event), trait));
    strbuf_puts(out, causes ? "." : ". Nothing that studies record changed then.");
    if (event->status == EVENT_UNDONE)
        strbuf_puts(out, " It has been undone since.");
    else if (event->status == EVENT_ACKNOWLEDGED)
        strbuf_printf(out, " Acknowledged: %s", event->reason);
    else if (event->partly_undone)
        strbuf_printf(out, " Only a part of it has been undone, and it is now at %+.2f%%.",
                      track_level(event->track, event->track->levels.count - 1).change_pct);
    if (event->track->levels.items[event->level].luck > 0)
        strbuf_puts(out, " It is on a single layout, and the step is larger than the luck of the "
                         "link explains.");
}

char *history_event(const struct trend *trend, const struct trend_event *event)
{
    static const char *const verbs[] = {"rose",
                                        "broke its budget,",
                                        "fell",
                                        "has lost its frame pointers",
                                        "fails, or is invalid",
                                        "is no longer measured",
                                        "is unfinished, or has too few pairs for an interval",
                                        NULL,
                                        "has a source that could not be fetched",
                                        "has a figure that may hide a cost"};
    AUTO_FREE char *name = history_track_name(trend, event->track);
    struct strbuf out = {0};
    strbuf_printf(&out, "%s%.10s: %s %s", event->status == EVENT_NEW ? "NEW " : "",
                  trend->nights[event->night].started, name, verbs[event->kind]);
    if (event->level) {
        strbuf_putc(&out, ' ');
        add_step(&out, event);
    } else if (event->kind == EVENT_FRAMES_LOST && event->track->last.target->omits_itself) {
        strbuf_puts(&out, ": its build now passes -fomit-frame-pointer itself.");
    } else {
        strbuf_puts(&out,
                    event->kind == EVENT_VANISHED ? "." : ": the latest study's report says more.");
    }
    return strbuf_take(&out);
}

static char *describe_age(const struct trend *trend, size_t night)
{
    if (isnan(trend->age_s))
        return xstrdup("No study says when it began.");
    bool days = trend->age_s >= 3 * 86400;
    return xasprintf(
        "%.10s: the newest night is %.0f %s old, and the policy's 'max_age' is %g hours.",
        trend->nights[night].started, floor(trend->age_s / (days ? 86400 : 3600)),
        days ? "days" : "hours", trend->max_age_s / 3600);
}

char *history_lapse(const struct trend *trend, const struct trend_event *lapse)
{
    return lapse->track ? history_event(trend, lapse) : describe_age(trend, lapse->night);
}

char *history_gate(const struct trend *trend, enum gate gate)
{
    if (!gate || !trend->lapse_count)
        return NULL;
    return xstrdup(gate == GATE_STRICT ? "The strict gate fails on this:"
                   : trend->unfetched  ? "The gate fails on each source here that could not be "
                                         "fetched, and with --strict it would on all of this:"
                                      : "The gate lets this pass, and with --strict it would not:");
}

char *history_recheck(const struct trend *trend, const struct track *track, bool still_high)
{
    AUTO_FREE char *name = history_track_name(trend, track);
    struct interval now = point_interval(&track->last);
    return xasprintf(
        "%s stood out at %+.2f%%. Measured again, the night counts as %+.2f%% (%+.2f to "
        "%+.2f), which %s.",
        name, 100 * expm1(track->last.result->value), now.change_pct, now.low_pct, now.high_pct,
        still_high ? "is still high" : "no longer stands out");
}
