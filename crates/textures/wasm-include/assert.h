// What libwebp and Brotli need of <assert.h> on wasm32-unknown-unknown. It is built with NDEBUG.
#pragma once
#define assert(condition) ((void)0)
