#include "analysis/decide/packaging_lines.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

#define FRAMES "-fno-omit-frame-pointer"
#define LEAF_FRAMES "-mno-omit-leaf-frame-pointer"
#define BOTH_FLAGS FRAMES " " LEAF_FRAMES

struct packaging_style {
    const char *place;
    const char *on, *off;      /* the lines that turn frame pointers on, and off */
    const char *on_opting_out; /* a sentence on what else an opt-out takes, or NULL */
};

static const struct packaging_style dpkg = {
    "in debian/rules, before the build flags are read",
    "export DEB_CFLAGS_MAINT_APPEND += " FRAMES "\n"
    "export DEB_CXXFLAGS_MAINT_APPEND += " FRAMES "\n"
    "ifneq (,$(filter amd64 arm64,$(shell dpkg-architecture -qDEB_HOST_ARCH)))\n"
    "export DEB_CFLAGS_MAINT_APPEND += " LEAF_FRAMES "\n"
    "export DEB_CXXFLAGS_MAINT_APPEND += " LEAF_FRAMES "\n"
    "endif",
    "export DEB_CFLAGS_MAINT_STRIP += " BOTH_FLAGS "\n"
    "export DEB_CXXFLAGS_MAINT_STRIP += " BOTH_FLAGS,
    NULL};

static const struct packaging_style fedora = {
    "at the top of the spec file", "%global _include_frame_pointers 1",
    "%undefine _include_frame_pointers", "Make the bug block the IncludeFramePointers tracker."};

static const struct packaging_style rpm = {"at the top of the spec file",
                                           "%global optflags %{optflags} " FRAMES "\n"
                                           "%ifarch x86_64 aarch64\n"
                                           "%global optflags %{optflags} " LEAF_FRAMES "\n"
                                           "%endif",
                                           "%global optflags %{optflags} -fomit-frame-pointer\n"
                                           "%undefine _include_frame_pointers",
                                           NULL};

static const struct packaging_style makepkg = {
    "at the start of build() in the PKGBUILD",
    "CFLAGS+=\" " BOTH_FLAGS "\"\nCXXFLAGS+=\" " BOTH_FLAGS "\"",
    "CFLAGS=${CFLAGS/" BOTH_FLAGS "/}\nCXXFLAGS=${CXXFLAGS/" BOTH_FLAGS "/}", NULL};

static const struct packaging_style nix = {
    "in the derivation", "env.NIX_CFLAGS_COMPILE = \"" BOTH_FLAGS "\";",
    "env.NIX_CFLAGS_COMPILE = \"-fomit-frame-pointer\";", NULL};

static const struct packaging_style plain = {"at the end of the flags for the C and C++ compilers",
                                             BOTH_FLAGS, "-fomit-frame-pointer", NULL};

const char *const distribution_names[] = {"fedora", "ubuntu", "debian", "arch", "nix", NULL};

static const struct distribution current_releases[] = {{"Fedora", &fedora, FRAMES_ON, NULL},
                                                       {"Ubuntu", &dpkg, FRAMES_ON, NULL},
                                                       {"Debian", &dpkg, FRAMES_OFF, NULL},
                                                       {"Arch Linux", &makepkg, FRAMES_ON, NULL},
                                                       {"Nixpkgs", &nix, FRAMES_ON, NULL}};

/* The first row that fits a root's release or a system's PRETTY_NAME counts. */
static const struct {
    const char *pattern;
    double below; /* unless 0, the row is only for the versions below this */
    const struct packaging_style *style;
    enum frames frames;
    const char *family; /* what to say before a code name, or NULL */
} releases[] = {
    {"@(buster|bullseye|bookworm|trixie|forky|sid)", 0, &dpkg, FRAMES_OFF, "Debian "},
    {"@(bionic|focal|jammy)", 0, &dpkg, FRAMES_OFF, "Ubuntu "},
    {"@(noble|oracular|plucky|questing|resolute)", 0, &dpkg, FRAMES_ON, "Ubuntu "},
    {"@(Debian|Devuan|Raspbian|Kali|LMDE)?( *)", 0, &dpkg, FRAMES_OFF, NULL},
    {"@(Ubuntu|Pop!_OS) *", 24, &dpkg, FRAMES_OFF, NULL},
    {"@(Ubuntu|Pop!_OS) *", 0, &dpkg, FRAMES_ON, NULL},
    {"Linux Mint *", 22, &dpkg, FRAMES_OFF, NULL},
    {"Linux Mint *", 0, &dpkg, FRAMES_ON, NULL},
    {"@(elementary|Zorin|KDE neon|Trisquel|PureOS|Parrot|Armbian|Deepin)?( *)", 0, &dpkg,
     FRAMES_DEFAULT, NULL},
    {"@(Fedora *|fedora-*)", 38, &rpm, FRAMES_OFF, NULL},
    {"@(Fedora *|fedora-*)", 0, &fedora, FRAMES_ON, NULL},
    {"@(Red Hat|CentOS|Rocky|Oracle|AlmaLinux) *", 10, &rpm, FRAMES_OFF, NULL},
    {"@(Red Hat|CentOS|Rocky|Oracle|AlmaLinux|Amazon|Nobara|openSUSE|SUSE) *", 0, &rpm,
     FRAMES_DEFAULT, NULL},
    {"@(Arch Linux|arch)", 0, &makepkg, FRAMES_ON, NULL},
    {"@(Arch Linux|Manjaro|EndeavourOS|CachyOS|Garuda|Artix|SteamOS)?( *)", 0, &makepkg,
     FRAMES_DEFAULT, NULL},
    {"NixOS *", 25.11, &nix, FRAMES_OFF, NULL},
    {"NixOS *", 0, &nix, FRAMES_ON, NULL},
};

struct distribution distribution_named(const char *name)
{
    int index = text_index(name, distribution_names);
    assert(index >= 0);
    return current_releases[index];
}

/* A release without a number is one in development, and so newer than any other. */
static bool find_release(struct distribution *found, const char *name)
{
    const char *number = name ? strpbrk(name, DIGITS) : NULL;
    for (size_t i = 0; name && i < COUNT_OF(releases); i++)
        if (text_fits(releases[i].pattern, name) &&
            (releases[i].below == 0 || (number && strtod(number, NULL) < releases[i].below))) {
            *found = (struct distribution){name, releases[i].style, releases[i].frames,
                                           releases[i].family};
            return true;
        }
    return false;
}

/* A root that has no row is of the machine's own release, whose code name is new. */
struct distribution distribution_of(const struct study *study, const struct target_record *target)
{
    const char *system = target_machine(study, target)->os;
    const char *root = target->root ? target->root->release : NULL;
    struct distribution found = {system, &plain, FRAMES_DEFAULT, NULL};
    if (!find_release(&found, root))
        find_release(&found, system);
    return found;
}

#define WAIT "measure further before deciding on frame pointers"

/* What to ask. There is a table of these, by decision, for each state that a package may be in. */
struct request {
    const char *title;
    const char *text; /* goes on with where the lines belong */
    bool turns_on;    /* which lines it is about */
};

static const struct request by_default_on[DECISION_KINDS] = {
    [DECISION_KEEP] = {"keep frame pointers",
                       "Nothing changes, unless the package has opted out. In that case, "
                       "remove this",
                       false},
    [DECISION_OPT_OUT] = {"build without frame pointers", "To opt out, add this", false},
    [DECISION_UNDECIDED] = {WAIT,
                            "Change nothing for now. If the package proves to be over the "
                            "budget, add this",
                            false},
};

static const struct request opted_out[DECISION_KINDS] = {
    [DECISION_KEEP] = {"turn frame pointers on again",
                       "The package has opted out, and need not. Remove this", false},
    [DECISION_OPT_OUT] = {"go on building without frame pointers",
                          "The package has opted out, and should stay so. Keep this", false},
    [DECISION_UNDECIDED] = {WAIT,
                            "The package has opted out. Change nothing for now. If it "
                            "proves to be within the budget, remove this",
                            false},
};

static const struct request by_default_off[DECISION_KINDS] = {
    [DECISION_KEEP] = {"build with frame pointers", "To turn them on, add this", true},
    [DECISION_OPT_OUT] = {"go on building without frame pointers",
                          "So the package is built without them today, and should stay so. "
                          "To keep it so if that default changes, add this",
                          false},
    [DECISION_UNDECIDED] = {WAIT,
                            "Change nothing for now. If the package proves to be within "
                            "the budget, add this",
                            true},
};

static const struct request default_unknown[DECISION_KINDS] = {
    [DECISION_KEEP] = {"build with frame pointers", "To make sure that it has them, add this",
                       true},
    [DECISION_OPT_OUT] = {"build without frame pointers", "To make sure that it has none, add this",
                          false},
    [DECISION_UNDECIDED] = {WAIT,
                            "Change nothing for now. If the package proves to be within the "
                            "budget, add this",
                            true},
};

static const struct request *request_for(const struct decision *decision, enum frames by_default)
{
    const struct request *requests = by_default == FRAMES_OFF       ? by_default_off
                                     : by_default == FRAMES_DEFAULT ? default_unknown
                                     : decision->opted_out          ? opted_out
                                                                    : by_default_on;
    return &requests[decision->kind];
}

struct packaging_advice packaging_advice_for(const struct decision *decision,
                                             const struct distribution *distribution)
{
    const struct packaging_style *style = distribution->style;
    const struct request *request = request_for(decision, distribution->frames);
    struct strbuf text = {0};
    if (distribution->frames == FRAMES_DEFAULT)
        strbuf_printf(&text, "fpab does not know whether frame pointers are the default in %s.",
                      distribution->name ? distribution->name : "this distribution");
    else
        strbuf_printf(&text, "In %s%s, frame pointers are %s by default.",
                      distribution->family ? distribution->family : "", distribution->name,
                      distribution->frames == FRAMES_ON ? "on" : "off");
    if (style->on_opting_out && request == &by_default_on[DECISION_OPT_OUT])
        strbuf_printf(&text, " %s", style->on_opting_out);
    strbuf_printf(&text, " %s %s:", request->text, style->place);
    return (struct packaging_advice){request->title, strbuf_take(&text),
                                     request->turns_on ? style->on : style->off};
}

void packaging_advice_release(struct packaging_advice *advice)
{
    free(advice->text);
}
