// may-refuse
#include "case.h"
static uint64_t cell; static double *_Atomic current; static _Atomic double acc;
static double a(const double *x) { double y = x[0]*x[1], z; uint64_t b; memcpy(&b,&y,8); __atomic_store_n(&cell,b,__ATOMIC_SEQ_CST); b=__atomic_load_n(&cell,__ATOMIC_SEQ_CST); memcpy(&z,&b,8); return z*x[0]; }
static double b(const double *x) { double y = x[0]*x[1], z; uint64_t b; memcpy(&b,&y,8); cell=b; b=__atomic_exchange_n(&cell,0,__ATOMIC_SEQ_CST); memcpy(&z,&b,8); return z*x[0]; }
static double c(const double *x) { double y[1] = {x[0]*x[1]}; current=y; double *p=__c11_atomic_exchange(&current,0,5); return *p*x[0]; }
REQUESTS(a) REQUESTS(b) REQUESTS(c)
int main(void){CHECK(a,2,AT(.7,-1.3));CHECK(b,2,AT(.7,-1.3));CHECK(c,2,AT(.7,-1.3));return failures!=0;}
