/* A stand-in for a target whose C library is not installed. */
#ifndef __QSYM_MATH_H
#define __QSYM_MATH_H

#if __FLT_EVAL_METHOD__ == 2
typedef long double float_t, double_t;
#else
typedef float float_t;
typedef double double_t;
#endif

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#ifndef INFINITY
#define INFINITY __builtin_inff()
#endif
#ifndef NAN
#define NAN __builtin_nanf("")
#endif

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

/* Declares each function for one type. */
#define __QSYM_FUNCTIONS(T, suffix) \
	T acos##suffix(T); T asin##suffix(T); T atan##suffix(T); T cos##suffix(T); T sin##suffix(T); T tan##suffix(T); \
	T acosh##suffix(T); T asinh##suffix(T); T atanh##suffix(T); T cosh##suffix(T); T sinh##suffix(T); \
	T tanh##suffix(T); T exp##suffix(T); T exp2##suffix(T); T expm1##suffix(T); T log##suffix(T); T log10##suffix(T); \
	T log1p##suffix(T); T log2##suffix(T); T logb##suffix(T); T cbrt##suffix(T); T fabs##suffix(T); \
	T sqrt##suffix(T); T erf##suffix(T); T erfc##suffix(T); T lgamma##suffix(T); T tgamma##suffix(T); \
	T ceil##suffix(T); T floor##suffix(T); T nearbyint##suffix(T); T rint##suffix(T); T round##suffix(T); \
	T trunc##suffix(T); T atan2##suffix(T, T); T hypot##suffix(T, T); T pow##suffix(T, T); T fmod##suffix(T, T); \
	T remainder##suffix(T, T); T copysign##suffix(T, T); T nextafter##suffix(T, T); T fdim##suffix(T, T); \
	T fmax##suffix(T, T); T fmin##suffix(T, T); T fma##suffix(T, T, T); T frexp##suffix(T, int *); \
	T ldexp##suffix(T, int); T modf##suffix(T, T *); T scalbn##suffix(T, int); T scalbln##suffix(T, long); \
	T remquo##suffix(T, T, int *); T nexttoward##suffix(T, long double); T nan##suffix(const char *); \
	int ilogb##suffix(T); long lrint##suffix(T); long lround##suffix(T); __extension__ long long llrint##suffix(T); \
	__extension__ long long llround##suffix(T);

__QSYM_FUNCTIONS(double, )
__QSYM_FUNCTIONS(float, f)
__QSYM_FUNCTIONS(long double, l)
#undef __QSYM_FUNCTIONS

#endif
