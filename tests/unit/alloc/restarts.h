/* Failures while a checkpoint is saved, and while the daemon starts from one. These are cmocka tests. */
#pragma once

void test_saving(void **state);
void test_starting(void **state);
