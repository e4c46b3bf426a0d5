#include "cmocka.h"

#include <stdarg.h>
#include <stdlib.h>

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%d: ", file, line);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    exit(1);
}

static void run_case(const struct CMUnitTest *test, void *state)
{
    printf("%s\n", test->name);
    fflush(stdout);
    assert_false(test->setup && test->setup(&state));
    test->run(&state);
    assert_false(test->teardown && test->teardown(&state));
}

int run_cases(const struct CMUnitTest *tests, size_t count, int (*setup)(void **state),
              int (*teardown)(void **state))
{
    const char *wanted = getenv("CASE");
    void *state = NULL;
    size_t run = 0;
    assert_false(setup && setup(&state));
    for (size_t i = 0; i < count; i++) {
        if (!wanted || strcmp(wanted, tests[i].name) == 0) {
            run_case(&tests[i], state);
            run++;
        }
    }
    assert_false(teardown && teardown(&state));
    if (!run)
        fail_msg("there is no case '%s'", wanted ? wanted : "");
    return 0;
}
