#include "base/problems.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

/* A client can change what some problems say as often as it likes. */
#define CHANGES_LOGGED 20
#define CHANGE_PERIOD_NS (60 * NS_PER_S)

void problems_init(struct problems *problems)
{
    *problems = (struct problems){0};
    list_init(&problems->list);
}

void problems_finish(struct problems *problems)
{
    struct problem *problem;
    list_each_safe (problem, &problems->list, link)
        free(problem);
    problems_init(problems);
}

static struct problem *find(const struct problems *problems, const char *subject)
{
    struct problem *problem;
    list_each (problem, &problems->list, link)
        if (strncmp(problem->subject, subject, sizeof problem->subject - 1) == 0)
            return problem;
    return NULL;
}

void problem_set(struct problems *problems, const char *subject, enum problem_level level, const char *advice,
                 const char *format, ...)
{
    struct problem *problem = find(problems, subject);
    char message[sizeof problem->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (problem && problem->level == level && strcmp(problem->message, message) == 0)
        return;

    static const enum log_level log_levels[] = {LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR};
    if (!problem || problem->level != level ||
        log_gate_admits(&problem->gate, CHANGES_LOGGED, CHANGE_PERIOD_NS))
        log_line(log_levels[level], "%s: %s", subject, message);
    if (!problem) {
        problem = calloc(1, sizeof *problem);
        if (!problem)
            return;
        list_insert_before(&problems->list, &problem->link);
        snprintf(problem->subject, sizeof problem->subject, "%s", subject);
    }
    problem->level = level;
    snprintf(problem->message, sizeof problem->message, "%s", message);
    snprintf(problem->advice, sizeof problem->advice, "%s", advice);
    if (problems->changed)
        problems->changed(problems->data);
}

void problem_clear(struct problems *problems, const char *subject)
{
    struct problem *problem = find(problems, subject);
    if (!problem)
        return;
    if (problem->level != PROBLEM_NOTE)
        log_info("%s: in order again", subject);
    list_remove(&problem->link);
    free(problem);
    if (problems->changed)
        problems->changed(problems->data);
}

const struct problem *problems_worst(const struct problems *problems)
{
    const struct problem *problem, *worst = NULL;
    list_each (problem, &problems->list, link)
        if (!worst || problem->level > worst->level)
            worst = problem;
    return worst;
}
