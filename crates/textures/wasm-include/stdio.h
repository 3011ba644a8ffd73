// What libwebp and Brotli need of <stdio.h> on wasm32-unknown-unknown. Only its animation encoder, which is never linked, prints.
#pragma once
#include <stddef.h>
extern struct FILE* stderr;
int fprintf(struct FILE* file, const char* format, ...);
int snprintf(char* text, size_t size, const char* format, ...);
