/* Stands between the product and a function that the test is linked with `-Wl,--wrap` for. */
#pragma once

/* `fails` is evaluated at each call. If it is true, `failure` is returned and the real function isn't called.
 */
#define WRAP(type, name, parameters, arguments, fails, failure)                                              \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters;                                                                           \
    type __wrap_##name parameters                                                                            \
    {                                                                                                        \
        return (fails) ? (failure) : __real_##name arguments;                                                \
    }
