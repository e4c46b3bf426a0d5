/* The progress bar of `sync final=on`, on standard error. A thread with a connection of its own draws it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct rasterd;

struct final_bar {
    bool running;
    pthread_t thread;
    int stop; /* an eventfd */
    struct rasterd *connection;
};

/* If it fails, nothing shows. */
void final_bar_start(struct final_bar *bar, const char *socket);
/* Wipes the line. Harmless on a zeroed bar. */
void final_bar_stop(struct final_bar *bar);
