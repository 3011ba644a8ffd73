// What libwebp and Brotli need of <inttypes.h> on wasm32-unknown-unknown.
#pragma once
#include <stdint.h>
