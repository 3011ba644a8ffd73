// Brotli includes <sys/types.h> on wasm32-unknown-unknown, and needs nothing of it.
#pragma once
