#include "tests/fuzz/files/loaders_process.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "clients/loader/fail.h"
#include "tests/fuzz/fuzz.h"

/* From a header that only clang has. NOLINTNEXTLINE */
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *));

/* The limits allow pictures of a gigabyte, which would only slow the search down. */
enum { MOST_BYTES = 4 << 20, MOST_BLOCKS = 1 << 18 };

static _Thread_local struct process {
    bool running;
    jmp_buf exit;
    size_t count;
} process;

/* Inverted, so that the leak checker doesn't take them for pointers. */
static uintptr_t blocks[MOST_BLOCKS];

/* The hooks run at every allocation, and their own coverage would be noise. */
#ifdef __clang__
#define HOOK __attribute__((no_sanitize("coverage", "address", "undefined")))
#else
#define HOOK
#endif

HOOK static void on_malloc(const volatile void *block, size_t size)
{
    if (process.running && process.count < MOST_BLOCKS)
        blocks[process.count++] = ~(uintptr_t)block;
}

HOOK static void on_free(const volatile void *block)
{
    for (size_t i = process.running ? process.count : 0; i-- > 0;) {
        if (blocks[i] == ~(uintptr_t)block) {
            blocks[i] = blocks[--process.count];
            return;
        }
    }
}

/* The stream's buffer must not be taken for the loader's. */
static void prepare(void)
{
    static char buffer[BUFSIZ];
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    REQUIRE(freopen("/dev/null", "w", stdout) && setvbuf(stdout, buffer, _IOFBF, sizeof buffer) == 0);
    REQUIRE(__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free));
}

void run_as_process(void (*run)(const void *data), const void *data)
{
    prepare();
    process.count = 0;
    process.running = true;
    if (setjmp(process.exit) == 0) {
        run(data);
        process.count = 0;
    }
    process.running = false;
    while (process.count)
        free((void *)~blocks[--process.count]); /* NOLINT(performance-no-int-to-ptr) */
}

/* Formatting reads the arguments, which is how a wrong one shows. */
__attribute__((format(printf, 1, 0))) static void format_message(const char *format, va_list arguments)
{
    char message[512];
    REQUIRE(vsnprintf(message, sizeof message, format, arguments) >= 0);
}

void fail(const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_message(format, arguments);
    va_end(arguments);
    longjmp(process.exit, 1);
}

void complain(const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_message(format, arguments);
    va_end(arguments);
}

void fail_unless_flushed(void)
{
    REQUIRE(fflush(stdout) == 0);
}

static void limit(const char *subject, size_t count, size_t size)
{
    if (size && count > MOST_BYTES / size)
        fail(subject, "out of memory");
}

void *allocate(const char *subject, size_t count, size_t size)
{
    limit(subject, count, size);
    return calloc(count ? count : 1, size);
}

void *reallocate(const char *subject, void *memory, size_t count, size_t size)
{
    limit(subject, count, size);
    return reallocarray(memory, count ? count : 1, size);
}
