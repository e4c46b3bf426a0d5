/*
 * Stands in for clients/loader/fail.c. A loader ends its process at the first fault, and leaves its memory to
 * the kernel. Here that is a jump back, after which all that it had allocated is freed.
 */
#pragma once

/* What a run that does not fail leaves allocated is a leak, and is left for the sanitizer to find. */
void run_as_process(void (*run)(const void *data), const void *data);
