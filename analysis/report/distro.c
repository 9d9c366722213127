#include "analysis/report/distro.h"

#include "analysis/report/phrases.h"
#include "analysis/report/processors.h"
#include "analysis/report/table.h"

#define BOTH_FLAGS "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"

const char *const distro_names[] = {"fedora", "ubuntu", "debian", "arch", "nix", NULL};

/* docs/reviewers.md says what each was checked against. */
static const struct distro {
    bool on_by_default;
    const char *place;
    const char *lines; /* that depart from the default */
    const char *also;
} distros[] = {
    {true, "at the top of the spec file", "%undefine _include_frame_pointers\n",
     " Make the bug block the IncludeFramePointers tracker."},
    {true, "in debian/rules, before the build flags are read",
     "export DEB_CFLAGS_MAINT_STRIP += " BOTH_FLAGS
     "\nexport DEB_CXXFLAGS_MAINT_STRIP += " BOTH_FLAGS "\n",
     ""},
    {false, "in debian/rules, before the build flags are read",
     "export DEB_CFLAGS_MAINT_APPEND += -fno-omit-frame-pointer\nexport DEB_CXXFLAGS_MAINT_APPEND "
     "+= -fno-omit-frame-pointer\n"
     "ifneq (,$(filter amd64 arm64,$(shell dpkg-architecture -qDEB_HOST_ARCH)))\n"
     "export DEB_CFLAGS_MAINT_APPEND += -mno-omit-leaf-frame-pointer\nexport "
     "DEB_CXXFLAGS_MAINT_APPEND += -mno-omit-leaf-frame-pointer\nendif\n",
     ""},
    {true, "at the start of build() in the PKGBUILD",
     "CFLAGS=${CFLAGS/" BOTH_FLAGS "/}\nCXXFLAGS=${CXXFLAGS/" BOTH_FLAGS "/}\n", ""},
    {true, "in the derivation", "env.NIX_CFLAGS_COMPILE = \"-fomit-frame-pointer\";\n", ""},
};

static char *justify(const struct decision *decision, const struct decisions *decisions)
{
    const struct target_record *target = decision->target->record;
    AUTO_FREE char *setting = phrase_setting(decisions->findings);
    AUTO_FREE char *grounds = phrase_decision(decision, decisions);
    AUTO_FREE char *loss = phrase_loss(decision, decisions->side);
    AUTO_FREE char *where = processors_of_decision(decision);
    const struct interval *cost =
        decision->rule == COMBINE_WEIGHTS ? &decision->overall : &decision->mean->figure.interval;
    bool overrides = target->build_count && target->builds[0].own_frame_flags.count;
    return xasprintf(
        "Frame pointers change the time of %s by %+.2f%% (%zu workload%s, %zu pairs of runs over "
        "random layouts, with the flag proven from the binaries; %s). %s %s %s%s%sTo repeat it: %s",
        decision->target->label, cost->change_pct, decision->target->workload_count,
        decision->target->workload_count == 1 ? "" : "s", decision->mean->figure.pairs, setting,
        grounds, where, loss ? loss : "", loss ? " " : "",
        overrides ? "Its build passes a frame-pointer flag of its own, which must be changed too. "
                  : "",
        decisions->findings->command);
}

static void render_package(struct strbuf *out, const struct decision *decision,
                           const struct decisions *decisions, const struct distro *distro,
                           size_t width)
{
    bool comes_back = distro->on_by_default && decision->kind == DECISION_KEEP;
    AUTO_FREE char *head =
        xasprintf("%s: %s this %s%s.%s", decision->target->label, comes_back ? "remove" : "add",
                  distro->place,
                  decisions->findings->overall_count > 1 ? ", for that architecture alone" : "",
                  comes_back ? "" : distro->also);
    AUTO_FREE char *ticket = justify(decision, decisions);
    strbuf_putc(out, '\n');
    paragraph_render(out, "== ", head, width);
    strbuf_printf(out, "\n%s\nFor the ticket:\n", distro->lines);
    paragraph_render(out, "  ", ticket, width);
}

void distro_render(struct strbuf *out, const struct decisions *decisions, size_t index,
                   size_t width)
{
    const struct distro *distro = &distros[index];
    size_t changes = 0;
    for (size_t i = 0; i < decisions->count; i++) {
        const struct decision *decision = &decisions->items[i];
        if (distro->on_by_default
                ? decision->kind == (decision->opted_out ? DECISION_KEEP : DECISION_OPT_OUT)
                : decision->kind == DECISION_KEEP) {
            render_package(out, decision, decisions, distro, width);
            changes++;
        }
    }
    strbuf_printf(out,
                  "\nFrame pointers are %s by default there, so %s packaging needs a change.\n",
                  distro->on_by_default ? "on" : "off", changes ? "no other" : "no");
}
