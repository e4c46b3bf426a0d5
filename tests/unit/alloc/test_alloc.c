/* Fails each allocation of each step in turn. An argument is a pattern for the names of the steps to run. */
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "restarts.h"
#include "rig.h"
#include "script.h"
#include "steps.h"

/* Threads take turns, and waking one on another core costs far more. */
static void keep_to_one_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

int main(int argc, char **argv)
{
    keep_to_one_core();
    size_t count = 0;
    struct CMUnitTest *tests = calloc(script_length + 2, sizeof *tests);
    if (!tests)
        return EXIT_FAILURE;
    for (; count < script_length; count++)
        tests[count] =
            (struct CMUnitTest){script[count].name, test_step, .initial_state = (void *)&script[count]};
    tests[count++] = (struct CMUnitTest){"saving", test_saving};
    tests[count++] = (struct CMUnitTest){"starting", test_starting};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failed = _cmocka_run_group_tests("allocations", tests, count, NULL, NULL);
    rig_drop_fonts();
    free(tests);
    return failed;
}
