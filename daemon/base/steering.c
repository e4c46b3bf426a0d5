#include "base/steering.h"

void steering_begin(struct steering *steering, pthread_t thread, int shunned_core)
{
    if (pthread_getaffinity_np(thread, sizeof steering->allowed, &steering->allowed) != 0)
        return;
    cpu_set_t others = steering->allowed;
    CPU_CLR(shunned_core, &others);
    steering->narrowed =
        CPU_COUNT(&others) > 0 && pthread_setaffinity_np(thread, sizeof others, &others) == 0;
}

void steering_end(struct steering *steering)
{
    if (steering->narrowed)
        (void)pthread_setaffinity_np(pthread_self(), sizeof steering->allowed, &steering->allowed);
    steering->narrowed = false;
}
