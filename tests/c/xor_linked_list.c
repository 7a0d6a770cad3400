#include "case.h"
// may-refuse
struct n{uintptr_t both;double v;};
static double a(const double *x) { struct n s[3]; for(int i=0;i<3;i++) s[i]=(struct n){(i?(uintptr_t)(s+i-1):0)^(i<2?(uintptr_t)(s+i+1):0),x[i%2]*(i+1)}; double p=1; uintptr_t prev=0; for(struct n*at=s;at;){p*=at->v; uintptr_t nx=at->both^prev; prev=(uintptr_t)at; at=(struct n*)nx;} return p; }
NOINLINE static double rel(const intptr_t*o){return *(double*)((uintptr_t)o+*o);}
static double b(const double *x) { double y=x[0]*x[1]; intptr_t o; o=(uintptr_t)&y-(uintptr_t)&o; return rel(&o)*x[0]; }
static double c(const double *x) { void*raw=malloc(100); double*p=(double*)(((uintptr_t)raw+8+31)/32*32); ((void**)p)[-1]=raw; p[0]=x[0]*x[1]; p[1]=sin(p[0]); double r=p[0]*p[1]; free(((void**)p)[-1]); return r; }
static double d(const double *x) { double*v=(double*)malloc(16)-1; v[1]=x[0];v[2]=x[1]*v[1]; double r=v[1]*v[2]; free(v+1); return r; }
static double e(const double *x) { double y=x[0]*x[1],*q; char t[30]; sprintf(t,"%p",(void*)&y); sscanf(t,"%p",(void**)&q); return *q*x[0]; }
REQUESTS(a) REQUESTS(b) REQUESTS(c) REQUESTS(d) 
int main(void){CHECK(a,2,AT(.7,-1.3));return failures!=0;}
