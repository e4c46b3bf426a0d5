#pragma once

/* A cmocka test whose state is a struct step. */
void test_step(void **state);
