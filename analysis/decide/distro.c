#include "analysis/decide/distro.h"

#include "analysis/decide/ticket.h"
#include "analysis/render/table.h"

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

static void render_package(struct strbuf *out, const struct decision *decision,
                           const struct decisions *decisions, const struct distro *distro,
                           size_t width)
{
    bool comes_back = distro->on_by_default && decision->kind == DECISION_KEEP;
    AUTO_FREE char *head =
        xasprintf("%s: %s this %s%s.%s", decision->target->label, comes_back ? "remove" : "add",
                  distro->place,
                  decisions->findings->overall_count > 1 ? ", for that architecture alone" : "",
                  !comes_back           ? distro->also
                  : decision->opted_out ? ""
                                        : " It is there only if the package has opted out.");
    strbuf_putc(out, '\n');
    paragraph_render(out, "== ", head, width);
    strbuf_printf(out, "\n%s\nFor the ticket:\n", distro->lines);
    ticket_render(out, decision, decisions, width);
}

void distro_render(struct strbuf *out, const struct decisions *decisions, size_t index,
                   size_t width)
{
    const struct distro *distro = &distros[index];
    size_t changes = 0;
    for (size_t i = 0; i < decisions->count; i++) {
        const struct decision *decision = &decisions->items[i];
        if (distro->on_by_default ? decision->grounds_gone ||
                                        (decision->kind == DECISION_OPT_OUT && !decision->opted_out)
                                  : decision->kind == DECISION_KEEP) {
            render_package(out, decision, decisions, distro, width);
            changes++;
        }
    }
    strbuf_printf(out,
                  "\nFrame pointers are %s by default there, so %s packaging needs a change.\n",
                  distro->on_by_default ? "on" : "off", changes ? "no other" : "no");
}
