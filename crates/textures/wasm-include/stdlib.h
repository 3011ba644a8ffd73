// What libwebp and Brotli need of <stdlib.h> on wasm32-unknown-unknown. See src/c_runtime.rs.
#pragma once
#include <stddef.h>
void* malloc(size_t size);
void* calloc(size_t count, size_t size);
void free(void* memory);
void qsort(void* base, size_t count, size_t size, int (*compare)(const void*, const void*));
#define abs __builtin_abs
// Brotli exits when memory runs out.
#define EXIT_FAILURE 1
#define exit(status) __builtin_trap()
