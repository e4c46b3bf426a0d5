/* What scan.c and its kernel share. Every instruction set gives the same bits. */
#pragma once

#include "draw/scan.h"

struct scan_kernels {
    /* The edge is relative to the scan and reaches into its rows. Returns the effort. */
    int (*add_edge)(struct scanner *scan, const struct edge *edge);
};

ISA_DECLARE(struct scan_kernels, scan_kernels);
