/* Requests for derivatives, for C and C++. */
#ifndef AD_H
#define AD_H
#endif
