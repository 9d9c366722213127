#include "harness/suite/policy_file.h"

#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/processor.h"
#include "harness/suite/keys.h"

#define EXAMPLE "x86_64 AMD family 25 model 1"

static bool read_confidence(void *into, const struct value *value, struct error *err)
{
    const double *percent = into;
    return value_percent(into, value, err) &&
           ((*percent >= 50 && *percent <= 99.99) ||
            value_error(value, err,
                        "'confidence' must lie between 50%% and 99.99%%, as in 95%%, not '%s'",
                        value->node->text));
}

static bool read_zone(void *into, const struct value *value, struct error *err)
{
    struct policy *policy = into;
    const char *text = value->node->text;
    policy->no_zone = text && text_fits("+(0)?(.*(0))?(%)", text);
    return policy->no_zone || value_percent(&policy->zone_pct, value, err);
}

static const struct key exception_keys[] = {
    {"budget", value_percent, offsetof(struct exception, budget_pct), NULL,
     "in place of the policy's"},
    {"worst_budget", value_percent, offsetof(struct exception, worst_budget_pct), NULL, "likewise"},
    {"reason", value_text, offsetof(struct exception, reason), "profiled in production",
     "why it is an exception"},
    {0},
};

static bool read_exceptions(void *into, const struct value *value, struct error *err)
{
    struct policy *policy = into;
    if (value->node->kind != NODE_MAP)
        return value_error(value, err,
                           "'packages' must be a map (as in 'lua: {budget: 3%%, reason: ...}')");
    for (size_t i = 0; i < value->node->count; i += 2) {
        struct exception *exception = ARRAY_PUSH(policy->exceptions, policy->exception_count);
        exception->package = xstrdup(value->node->items[i]->text);
        if (!keys_read(
                exception, exception_keys, "a package",
                &(struct value){value->document, exception->package, value->node->items[i + 1]},
                err))
            return false;
    }
    return true;
}

static bool add_name(void *list, const struct value *value, struct error *err)
{
    AUTO_FREE char *name = NULL;
    if (!value_name(&name, value, err))
        return false;
    if (strchr(name, ','))
        return value_error(value, err, "'%s' looks like several names (put them in [brackets])",
                           name);
    strlist_add(list, name);
    return true;
}

static bool read_names(void *list, const struct value *value, struct error *err)
{
    return value_each(list, add_name, value, err);
}

static bool read_date(void *into, const struct value *value, struct error *err)
{
    return value_text(into, value, err) &&
           (text_fits("[0-9][0-9][0-9][0-9]-@(0[1-9]|1[0-2])-[0-3][0-9]", *(char **)into) ||
            value_error(value, err, "'%s' must be a date as YYYY-MM-DD, not '%s'", value->key,
                        value->node->text));
}

/* A bare number counts seconds, so a small one was probably meant as days. */
static bool read_age(void *into, const struct value *value, struct error *err)
{
    return value_seconds(into, value, err) &&
           (*(double *)into >= 3600 ||
            value_error(value, err, "'%s' must be an hour or more, as in 36h or 3d, not '%s'",
                        value->key, value->node->text));
}

static const struct key acknowledgement_keys[] = {
    {"workload", value_text, offsetof(struct acknowledgement, workload), "lua/calls",
     "a pattern as for --only; a package's mean is TARGET/geomean"},
    {"until", read_date, offsetof(struct acknowledgement, until), "2026-01-31",
     "the last day on which a change may have begun; a later one alarms again"},
    {"reason", value_text, offsetof(struct acknowledgement, reason), "a new release",
     "why it is accepted"},
    {0},
};

static bool read_acknowledgement(void *into, const struct value *value, struct error *err)
{
    struct policy *policy = into;
    return keys_read(ARRAY_PUSH(policy->acknowledgements, policy->acknowledgement_count),
                     acknowledgement_keys, "an acknowledgement", value, err);
}

static bool read_acknowledgements(void *into, const struct value *value, struct error *err)
{
    return value_each(into, read_acknowledgement, value, err);
}

static bool read_combine(void *into, const struct value *value, struct error *err)
{
    return value_choice(into, combine_names, value, err);
}

static bool read_weights(void *into, const struct value *value, struct error *err)
{
    struct policy *policy = into;
    if (value->node->kind != NODE_MAP || !value->node->count)
        return value_error(value, err, "'weights' must be a map (as in '" EXAMPLE ": 60')");
    for (size_t i = 0; i < value->node->count; i += 2) {
        const struct yaml_node *name = value->node->items[i];
        struct weight *weight = ARRAY_PUSH(policy->weights, policy->weight_count);
        weight->processor = xstrdup(name->text);
        if (!processor_is_name(name->text))
            return document_error(value->document, name->line, err,
                                  "'%s' is not a processor's name (write it as 'fpab decide' "
                                  "prints it, as in '" EXAMPLE "')",
                                  name->text);
        if (!value_percent(&weight->weight,
                           &(struct value){value->document, name->text, value->node->items[i + 1]},
                           err))
            return false;
    }
    return true;
}

/* A policy that has 'weights' needs no 'combine: weights', and may have 'combine: average' for the
 * architectures that they leave out. */
static bool check_combine(struct policy *policy, const struct value *root, struct error *err)
{
    if (policy->weight_count && !node_get(root->node, "combine"))
        policy->combine = COMBINE_WEIGHTS;
    if (policy->combine == COMBINE_AVERAGE ||
        (policy->combine == COMBINE_WEIGHTS) == (policy->weight_count > 0))
        return true;
    return policy->weight_count
               ? value_error(root, err, "'weights' do not go with 'combine: %s' (remove one)",
                             combine_names[policy->combine])
               : value_error(root, err,
                             "'combine: weights' needs 'weights' (as in 'weights: {" EXAMPLE
                             ": 60}')");
}

static const struct key policy_keys[] = {
    {"budget", value_percent, offsetof(struct policy, budget_pct), NULL,
     "for a package's geometric mean (default 2%)"},
    {"worst_budget", value_percent, offsetof(struct policy, worst_budget_pct), NULL,
     "for each workload (default 5%, or the budget if that is more)"},
    {"confidence", read_confidence, offsetof(struct policy, confidence_pct), NULL,
     "that no decision is wrong (default 95%)"},
    {"zone", read_zone, 0, NULL,
     "the points on each side of a budget in which either decision is right (default 0.5, or a "
     "quarter of the smallest budget if that is less); 0 for none"},
    {"combine", read_combine, offsetof(struct policy, combine), NULL,
     "how processors make one decision: average (default; of those measured), worst, mean (takes "
     "them as a sample of all processors) or weights"},
    {"weights", read_weights, 0, NULL,
     "a fleet, as a map from processors such as 'x86_64 AMD family 25 model 17' to numbers. An "
     "architecture without any goes by worst, unless you add 'combine: average'"},
    {"packages", read_exceptions, 0, NULL, "a map from names to exceptions"},
    {"opted_out", read_names, offsetof(struct policy, opted_out), NULL,
     "the packages that opt out now. 'decide' says which could come back, and 'audit --gate' fails "
     "on any other"},
    {"max_slowdown", value_percent, offsetof(struct policy, max_slowdown_pct), NULL,
     "what one change may add to a workload's time, or to the cost of its frame pointers, for "
     "'fpab check' (default 2%)"},
    {"min_step", value_percent, offsetof(struct policy, min_step_pct), NULL,
     "the least change that counts in a history (default 0.5%)"},
    {"max_age", read_age, offsetof(struct policy, max_age_s), NULL,
     "of the newest night, for 'trend --strict' (default 36h)"},
    {"acknowledged", read_acknowledgements, 0, NULL, "a list of changes that raise no alarm"},
    {0},
};

const struct key_table policy_key_tables[] = {
    {"The top level", policy_keys},
    {"An exception", exception_keys},
    {"An acknowledged change", acknowledgement_keys},
    {0},
};

bool policy_file_load(struct policy *policy, const char *path, struct error *err)
{
    AUTO(document) document = {0};
    if (!path)
        return true;
    if (!document_load(&document, path, err))
        return false;
    const struct value root = {&document, "policy", document.root};
    return keys_read(policy, policy_keys, "a policy", &root, err) &&
           check_combine(policy, &root, err) &&
           (policy->zone_pct < policy->budget_pct ||
            value_error(&root, err, "the 'zone' of %g%% must be smaller than the 'budget' of %g%%",
                        policy->zone_pct, policy->budget_pct));
}
