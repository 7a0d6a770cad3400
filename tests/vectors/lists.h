// The intrinsics that registers of 128 and 256 bits have alike. V(name) is one for the width and the type, I(name) one for
// integers of the width, and BITS(v) and REALS(v) cast.
#define P V(loadu)(p)
#define Q V(loadu)(q)
#define R V(loadu)(r)
#define POSITIVE V(mul)(P, P)
#define IS(X, value) X(V(storeu)(out, value))

#define ARITHMETIC(X)                                                                                                    \
  IS(X, V(add)(P, Q)) IS(X, V(sub)(P, Q)) IS(X, V(mul)(P, Q)) IS(X, V(div)(P, Q)) IS(X, V(sqrt)(POSITIVE))               \
  IS(X, V(min)(P, Q)) IS(X, V(max)(P, Q)) IS(X, V(unpacklo)(P, Q)) IS(X, V(unpackhi)(P, Q)) IS(X, V(shuffle)(P, Q, 2))   \
  IS(X, V(fmadd)(P, Q, R)) IS(X, V(fmsub)(P, Q, R)) IS(X, V(fnmadd)(P, Q, R)) IS(X, V(fnmsub)(P, Q, R))                  \
  IS(X, V(fmaddsub)(P, Q, R)) IS(X, V(fmsubadd)(P, Q, R)) IS(X, V(permute)(P, 1)) IS(X, V(permutevar)(P, INTEGERS(indices))) \
  IS(X, V(xor)(P, V(set1)(-0.0))) IS(X, V(andnot)(V(set1)(-0.0), P)) IS(X, V(or)(P, V(set1)(-0.0)))                      \
  IS(X, V(or)(V(and)(Q, V(set1)(-0.0)), V(andnot)(V(set1)(-0.0), P))) IS(X, V(xor)(P, V(and)(Q, V(set1)(-0.0))))         \
  IS(X, V(and)(P, REALS(INTEGERS(signs)))) X(V(stream)(out, P))

#define BEFORE_AVX_512(X)                                                                                                \
  ARITHMETIC(X)                                                                                                          \
  IS(X, V(hadd)(P, Q)) IS(X, V(hsub)(P, Q)) IS(X, V(addsub)(P, Q)) IS(X, V(mul)(P, V(floor)(Q)))                         \
  IS(X, V(mul)(P, V(round)(Q, _MM_FROUND_TO_ZERO))) IS(X, V(blend)(P, Q, 2)) IS(X, V(blendv)(P, Q, R))                   \
  IS(X, V(blendv)(P, Q, V(cmp)(P, R, _CMP_LT_OQ))) IS(X, V(and)(P, V(cmp)(Q, R, _CMP_GE_OQ)))                            \
  IS(X, V(or)(V(and)(V(cmp)(P, R, _CMP_LT_OQ), P), V(andnot)(V(cmp)(P, R, _CMP_LT_OQ), Q)))                              \
  IS(X, V(xor)(P, V(and)(V(cmp)(Q, R, _CMP_LT_OQ), V(xor)(P, Q))))                                                       \
  X(*out = *p * V(movemask)(Q)) X(*out = *p * (1 + V(testz)(P, Q)))                                                      \
  IS(X, V(maskload)(p, INTEGERS(signs))) X(V(maskstore)(out, INTEGERS(signs), P))                                        \
  IS(X, V(i32gather)(p, NARROW_INDICES, sizeof(real)))                                                                   \
  IS(X, V(mask_i32gather)(Q, p, NARROW_INDICES, V(cmp)(Q, R, _CMP_LT_OQ), sizeof(real)))

#define NEAREST (_MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)
#define AVX_512(X)                                                                                                       \
  ARITHMETIC(X)                                                                                                          \
  IS(X, V(abs)(P)) IS(X, V(mask_add)(R, mask, P, Q)) IS(X, V(maskz_mul)(mask, P, Q)) IS(X, V(mask_sqrt)(R, mask, POSITIVE)) \
  IS(X, V(mask3_fmadd)(P, Q, R, mask)) IS(X, V(mask_blend)(mask, P, Q)) IS(X, V(mask_max)(R, mask, P, Q))                \
  IS(X, V(mask_mov)(P, COMPARE(P, R, _CMP_LT_OQ), Q)) IS(X, V(mul)(P, V(roundscale)(Q, 1))) IS(X, V(mul)(P, V(getexp)(Q))) \
  IS(X, V(add_round)(P, Q, NEAREST)) IS(X, V(sub_round)(P, Q, NEAREST)) IS(X, V(mul_round)(P, Q, NEAREST))               \
  IS(X, V(div_round)(P, Q, NEAREST)) IS(X, V(sqrt_round)(POSITIVE, NEAREST)) IS(X, V(fmadd_round)(P, Q, R, NEAREST))     \
  IS(X, V(div)(V(set1)(1), P)) IS(X, V(rcp14)(P)) IS(X, V(div)(V(set1)(1), V(sqrt)(POSITIVE))) IS(X, V(rsqrt14)(POSITIVE)) \
  IS(X, V(mask_div)(R, mask, V(set1)(1), P)) IS(X, V(mask_rcp14)(R, mask, P))                                            \
  IS(X, V(scalef)(P, Q)) IS(X, V(getmant)(P, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero)) IS(X, V(reduce)(P, 1))              \
  IS(X, V(range)(P, Q, 2)) IS(X, V(mask_range)(R, mask, P, Q, 11)) IS(X, V(mask_mov)(P, CLASSIFY(Q, 0x40), R))           \
  X(*out = V(reduce_add)(P)) X(*out = V(reduce_mul)(P)) X(*out = V(reduce_max)(P)) X(*out = V(mask_reduce_min)(mask, P)) \
  IS(X, V(mask_loadu)(Q, mask, p)) IS(X, V(maskz_load)(mask, p)) X(V(mask_storeu)(out, mask, P))                         \
  IS(X, V(mask_compress)(Q, mask, P)) IS(X, V(mask_expand)(Q, mask, P))                                                  \
  IS(X, V(mask_expandloadu)(Q, mask, p)) X(V(mask_compressstoreu)(out, mask, P))                                         \
  IS(X, V(permutexvar)(INTEGERS(indices), P)) IS(X, V(permutex2var)(P, INTEGERS(indices), Q))                            \
  IS(X, V(i32gather)(NARROW_INDICES, p, sizeof(real))) IS(X, V(mask_i32gather)(Q, mask, NARROW_INDICES, p, sizeof(real))) \
  X(V(i32scatter)(out, NARROW_INDICES, P, sizeof(real))) X(V(mask_i32scatter)(out, mask, NARROW_INDICES, P, sizeof(real)))
