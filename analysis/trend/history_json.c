/* The history as JSON. */
#include "analysis/report/phrases.h"
#include "analysis/trend/history.h"

static json *track_identity(const struct track *track)
{
    json *object = json_object();
    json_set(object, "target", json_string(track->last.target->name));
    json_set(object, "workload", json_string(track->last.result->workload));
    json_set(object, "comparison", json_string(track->last.result->comparison));
    json_set(object, "machine",
             json_string(track->members ? "several" : track->last.target->model));
    return object;
}

static json *track_json(const struct trend *trend, const struct track *track)
{
    json *object = track_identity(track), *levels = json_set(object, "levels", json_array()),
         *points = json_set(object, "points", json_array());
    json_set(object, "spread_pct", json_number(100 * track->levels.spread));
    for (size_t i = 0; i < track->levels.count; i++)
        json_set(phrase_fields(json_push(levels, json_object()), track_level(track, i)), "since",
                 json_string(trend->nights[track_level_night(track, i)].started));
    for (size_t i = 0; i < track->count; i++)
        json_set(phrase_fields(json_push(points, json_object()), point_interval(&track->points[i])),
                 "started", json_string(trend->nights[track->points[i].night].started));
    return object;
}

static json *event_json(const struct trend *trend, const struct trend_event *event)
{
    json *object = track_identity(event->track), *causes = json_set(object, "causes", json_array());
    AUTO_FREE char *text = history_event(trend, event);
    json_set(object, "kind", json_string(event_kind_names[event->kind]));
    json_set(object, "status", json_string(event_status_names[event->status]));
    json_set(object, "started", json_string(trend->nights[event->night].started));
    json_set(object, "text", json_string(text));
    json_set(object, "command", json_string(event->command));
    for (enum trait trait = 0; trait < TRAITS; trait++)
        if (history_has_changed(event, trait))
            json_push(causes, json_string(trait_names[trait]));
    if (event->level) {
        phrase_fields(json_set(object, "before", json_object()),
                      track_level(event->track, event->level - 1));
        phrase_fields(json_set(object, "after", json_object()),
                      track_level(event->track, event->level));
    }
    return object;
}

static json *lapse_json(const struct trend *trend, const struct trend_event *lapse)
{
    json *object = lapse->track ? track_identity(lapse->track) : json_object();
    AUTO_FREE char *text = history_lapse(trend, lapse);
    json_set(object, "kind", json_string(event_kind_names[lapse->kind]));
    json_set(object, "started", json_string(trend->nights[lapse->night].started));
    json_set(object, "text", json_string(text));
    return object;
}

void history_json(struct strbuf *out, const struct trend *trend,
                  const struct history_options *options)
{
    (void)options;
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json_set(root, "studies", json_number((double)trend->night_count));
    json_set(root, "alarms", json_number((double)trend->alarms));
    json *events = json_set(root, "events", json_array()),
         *lapses = json_set(root, "lapses", json_array()),
         *tracks = json_set(root, "series", json_array());
    for (size_t i = 0; i < trend->lapse_count; i++)
        json_push(lapses, lapse_json(trend, &trend->lapses[i]));
    for (size_t i = 0; i < trend->event_count; i++)
        json_push(events, event_json(trend, &trend->events[i]));
    for (size_t i = 0; i < trend->tracks.count; i++)
        json_push(tracks, track_json(trend, &trend->tracks.items[i]));
    json_render(out, root);
}
