/* The SSE2 instructions that clang writes as calls. */
#include <stdio.h>
#include <stdint.h>
#include <emmintrin.h>
static void show(__m128i v) { uint64_t w[2]; _mm_storeu_si128((__m128i *)w, v); printf("%016lx %016lx\n", w[0], w[1]); }
int main(void) {
	uint64_t state = 1, words[4];
	for (int round = 0; round < 12; round++) {
		for (int at = 0; at < 4; at++) words[at] = (state = state * 6364136223846793005 + 1442695040888963407) & (round % 3 ? -1 : 0x807f80ff8000ffff);
		__m128i a = _mm_loadu_si128((__m128i *)words), b = _mm_loadu_si128((__m128i *)(words + 2)), count = _mm_cvtsi32_si128(round * 6);
		__m128i results[] = {
			_mm_madd_epi16(a, b), _mm_mulhi_epi16(a, b), _mm_mulhi_epu16(a, b), _mm_mul_epu32(a, b), _mm_sad_epu8(a, b),
			_mm_avg_epu8(a, b), _mm_avg_epu16(a, b), _mm_packs_epi16(a, b), _mm_packs_epi32(a, b), _mm_packus_epi16(a, b),
			_mm_adds_epi8(a, b), _mm_adds_epu16(a, b), _mm_subs_epi16(a, b), _mm_subs_epu8(a, b),
			_mm_max_epi16(a, b), _mm_min_epu8(a, b), _mm_sll_epi16(a, count), _mm_srl_epi64(a, count), _mm_sra_epi32(a, count),
			_mm_slli_epi64(a, round * 6), _mm_srli_epi32(a, round * 6), _mm_srai_epi16(a, round * 6), _mm_srli_si128(a, 3),
			_mm_castpd_si128(_mm_min_pd(_mm_castsi128_pd(a), _mm_castsi128_pd(b))),
			_mm_castps_si128(_mm_max_ss(_mm_castsi128_ps(a), _mm_castsi128_ps(b))),
		};
		for (unsigned at = 0; at < sizeof results / sizeof *results; at++) show(results[at]);
		printf("%x %x %x\n", _mm_movemask_epi8(a), _mm_movemask_ps(_mm_castsi128_ps(a)), _mm_movemask_pd(_mm_castsi128_pd(b)));
	}
	_mm_mfence();
	return 0;
}
