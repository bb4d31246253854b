/* The few compiler hints that the hot path needs, in each dialect. */
#ifndef FMK_CORE_BASE_COMPILER_H
#define FMK_CORE_BASE_COMPILER_H

#ifndef _MSC_VER
#define FMK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define FMK_INLINE static inline __attribute__((always_inline))
#define FMK_NOINLINE __attribute__((noinline))
/* Where the function that this ends up in, after inlining, returns to. */
#define FMK_CALLER() __builtin_return_address(0)
#else
#define FMK_UNLIKELY(condition) (condition)
#define FMK_INLINE static __forceinline
#define FMK_NOINLINE __declspec(noinline)
#include <intrin.h>
#define FMK_CALLER() _ReturnAddress()
#endif

/* Asks for a cache line that is about to be written. Any address will do, even a wrong one. */
#if defined(__x86_64__)
/* Without -mprfchw the builtin asks only to read, which leaves the line shared with other cores. */
#define FMK_PREFETCH(address) __asm__("prefetchw (%0)" : : "r"((uintptr_t)(address)))
#elif defined(__GNUC__) || defined(__clang__)
#define FMK_PREFETCH(address) __builtin_prefetch((const void *)(address), 1)
#elif defined(_M_X64) || defined(_M_IX86)
#define FMK_PREFETCH(address) _m_prefetchw((const void *)(address))
#else
#define FMK_PREFETCH(address) __prefetch((const void *)(address))
#endif

#if defined(__MINGW32__) && !defined(__clang__)
#define FMK_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define FMK_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define FMK_PRINTF(text, first)
#endif

/* On a declaration of our own data, this saves a load through the offset table. */
#if defined(__GNUC__) && !defined(_WIN32)
#define FMK_HIDDEN __attribute__((visibility("hidden")))
#else
#define FMK_HIDDEN
#endif

/* A member that keeps what threads write off the cache lines that others read or write. */
#define FMK_CACHE_GAP(name) char name[64] /* NOLINT(bugprone-macro-parentheses) */

#define FMK_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FMK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FMK_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define FMK_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define FMK_NS_PER_MS UINT64_C(1000000)

/* For a structure through which others that open the same way are read. */
#ifdef __GNUC__
#define FMK_MAY_ALIAS __attribute__((may_alias))
#else
#define FMK_MAY_ALIAS
#endif

#endif
