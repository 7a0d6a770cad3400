// The intrinsics of NEON that both precisions have. V(name) is one for the type, MANY(n) the type of n vectors, and
// BITS(v) and REALS(v) cast to unsigned lanes and back.
#define FEATURE HWCAP_FCMA
#define P V(ld1q)(p)
#define Q V(ld1q)(q)
#define R V(ld1q)(r)
#define POSITIVE V(mulq)(P, P)
#define IS(X, value) X(V(st1q)(out, value))
#define PAIR ((MANY(2)){{P, Q}})
#define THREE ((MANY(3)){{P, Q, R}})

#define EACH_OF_BOTH(X)                                                                                                  \
  IS(X, V(addq)(P, Q)) IS(X, V(subq)(P, Q)) IS(X, V(mulq)(P, Q)) IS(X, V(divq)(P, Q)) IS(X, V(sqrtq)(POSITIVE))          \
  IS(X, V(fmaq)(P, Q, R)) IS(X, V(fmsq)(P, Q, R)) IS(X, V(mlaq)(P, Q, R)) IS(X, V(fmaq_laneq)(P, Q, R, 1))               \
  IS(X, V(mulxq)(P, Q)) IS(X, V(absq)(P)) IS(X, V(negq)(P)) IS(X, V(abdq)(P, Q)) IS(X, V(mulq)(P, V(rndmq)(Q)))          \
  IS(X, V(minq)(P, Q)) IS(X, V(maxq)(P, Q)) IS(X, V(minnmq)(P, Q)) IS(X, V(maxnmq)(P, Q))                                \
  IS(X, V(paddq)(P, Q)) IS(X, V(pminq)(P, Q)) IS(X, V(pmaxq)(P, Q)) IS(X, V(pminnmq)(P, Q)) IS(X, V(pmaxnmq)(P, Q))      \
  X(*out = V(addvq)(P)) X(*out = V(minvq)(P)) X(*out = V(maxvq)(P)) X(*out = V(minnmvq)(P)) X(*out = V(maxnmvq)(P))      \
  IS(X, 1 / P) IS(X, V(recpeq)(P)) IS(X, V(recpsq)(P, Q))                                                                \
  IS(X, 1 / V(sqrtq)(POSITIVE)) IS(X, V(rsqrteq)(POSITIVE)) IS(X, V(rsqrtsq)(P, Q))                                      \
  IS(X, V(bslq)(V(cltq)(P, R), P, Q)) IS(X, V(bslq)(V(cageq)(P, R), P, Q)) IS(X, REALS(BITS(P) & V(cgezq)(Q)))           \
  IS(X, V(bslq)(BITS(V(dupq_n)(-0.0)), Q, P)) IS(X, REALS(BITS(P) ^ BITS(V(dupq_n)(-0.0))))                              \
  IS(X, V(zip1q)(P, Q)) IS(X, V(uzp2q)(P, Q)) IS(X, V(trn2q)(P, Q)) IS(X, V(extq)(P, Q, 1)) IS(X, V(ld1q_dup)(q))        \
  IS(X, V(ld2q)(p).val[1]) IS(X, V(ld3q)(p).val[2]) IS(X, V(ld4q)(p).val[1]) IS(X, V(ld2q_dup)(p).val[1])                \
  IS(X, V(ld2q_lane)(r, PAIR, 1).val[1]) X(V(st2q)(out, PAIR)) X(V(st3q)(out, THREE)) X(V(st3q_lane)(out, THREE, 1))     \
  IS(X, V(caddq_rot90)(P, Q)) IS(X, V(caddq_rot270)(P, Q)) IS(X, V(cmlaq)(P, Q, R)) IS(X, V(cmlaq_rot90)(P, Q, R))       \
  IS(X, V(cmlaq_rot180)(P, Q, R)) IS(X, V(cmlaq_rot270)(P, Q, R))
