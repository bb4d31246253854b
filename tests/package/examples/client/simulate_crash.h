/* Stands in for Crashpad's header of this name. */
#ifndef FMK_TESTS_PACKAGE_EXAMPLES_CLIENT_SIMULATE_CRASH_H
#define FMK_TESTS_PACKAGE_EXAMPLES_CLIENT_SIMULATE_CRASH_H

#define CRASHPAD_SIMULATE_CRASH() ((void)0)

#endif
