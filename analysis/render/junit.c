#include "analysis/render/junit.h"

#include "analysis/render/markup.h"

void junit_add(struct junit *junit, const struct junit_case *test)
{
    struct strbuf *out = &junit->cases;
    junit->tally[test->outcome]++;
    markup(out, "<testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">", test->classname,
           test->name, test->seconds);
    if (test->outcome == JUNIT_SKIPPED)
        markup(out, "<skipped message=\"%s\"/>", test->message);
    else if (test->outcome != JUNIT_PASSED)
        markup(out, "<%s message=\"%s\" type=\"%s\"/>",
               test->outcome == JUNIT_FAILED ? "failure" : "error", test->message, test->type);
    markup(out, "<system-out>%s</system-out></testcase>\n", test->message);
}

void junit_render(const struct junit *junit, struct strbuf *out, const char *name)
{
    const size_t *tally = junit->tally;
    markup(out,
           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"%s\" "
           "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
           name,
           tally[JUNIT_PASSED] + tally[JUNIT_SKIPPED] + tally[JUNIT_FAILED] + tally[JUNIT_ERROR],
           tally[JUNIT_FAILED], tally[JUNIT_ERROR], tally[JUNIT_SKIPPED]);
    strbuf_printf(out, "%s</testsuite>\n</testsuites>\n", strbuf_text(&junit->cases));
}

void junit_release(struct junit *junit)
{
    strbuf_release(&junit->cases);
}
