// What libwebp and Brotli need of <math.h> on wasm32-unknown-unknown. Rust's runtime has these.
#pragma once
#define HUGE_VAL __builtin_huge_val()
double ceil(double x);
double fabs(double x);
double floor(double x);
double log(double x);
double log10(double x);
double log2(double x);
double pow(double x, double y);
double rint(double x);
double round(double x);
double sqrt(double x);
float expf(float x);
float floorf(float x);
float log10f(float x);
float logf(float x);
float powf(float x, float y);
float roundf(float x);
float sqrtf(float x);
