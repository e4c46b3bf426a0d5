#include "clients/rasterctl/help.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "protocol/refusal.h"
#include "protocol/schema.h"
#include "protocol/usage.h"

enum { PAGE_WIDTH = 80, TEXT_COLUMN = 16 };

static const char closing[] =
    "\n"
    "Drawing goes to the layer $RASTERD_LAYER, or else to `main`.\n"
    "Exit status: 0 done, 1 refused, 2 wrong usage, 3 no daemon answered within 10 s.\n"
    "Try: rasterctl circle 50% 50% 100 fill=tomato\n";

static const char run_help[] =
    "Usage: rasterctl run FILE|-\n"
    "\n"
    "Carries out a script, one command a line, from FILE or standard input. Each line\n"
    "is shown as it comes. It stops at the first error and names the file and line.\n"
    "Files that the script names are relative to it.\n"
    "\n"
    "Example:\n"
    "  printf 'clear fill=navy\\ncircle 50%% 50%% 100\\n' | rasterctl run -\n";

/* Prints words from `column` on, starting new lines at `indent`, and ends the line. */
static void print_wrapped(const char *text, int column, int indent)
{
    for (bool first = true; *(text += strspn(text, " \n")); first = false) {
        int length = (int)strcspn(text, " \n");
        if (!first && column + 1 + length > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (!first)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_entry(const char *label, const char *text)
{
    print_wrapped(text, printf("  %-*s ", TEXT_COLUMN - 3, label), TEXT_COLUMN);
}

void help_overview(void)
{
    fputs(USAGE_OF_RASTERCTL, stdout);
    for (const struct verb *verb = verbs; verb < verbs + VERB_COUNT; verb++) {
        if (verb == verbs || strcmp(verb->area, verb[-1].area) != 0)
            printf("\n%s:\n", verb->area);
        print_entry(verb->name, verb->summary);
    }
    fputs(closing, stdout);
}

static void print_field(const struct field *field)
{
    char values[1024];
    snprintf(values, sizeof(values), "Takes %s.%s%s%s", field->allowed, field->fallback ? " Default: " : "",
             field->fallback ? field->fallback : "", field->fallback ? "." : "");
    print_entry(field->label, field->prose);
    print_entry("", values);
}

static void print_verb(const struct verb *verb)
{
    printf("Usage: %s%s\n\n", verb->usage,
           verb->field_count > verb->positional_count ? " [KEY=VALUE]..." : "");
    print_wrapped(verb->summary, 0, 0);
    if (*verb->prose)
        print_wrapped(verb->prose, 0, 0);
    if (verb->field_count)
        putchar('\n');
    for (size_t i = 0; i < verb->field_count; i++)
        print_field(&verb->fields[i]);
    printf("\nExample:\n  %s\n", verb->example);
}

enum status help_verb(const char *name, struct failure *failure)
{
    const struct verb *verb = verb_by_name(name, strlen(name));
    if (verb) {
        print_verb(verb);
    } else if (strcasecmp(name, "run") == 0) {
        fputs(run_help, stdout);
    } else if (strcasecmp(name, "help") == 0) {
        help_overview();
    } else {
        struct refusal refusal;
        refuse_verb(&refusal, name, strlen(name));
        return fail(failure, STATUS_USAGE, "%s", refusal.message);
    }
    return STATUS_OK;
}
