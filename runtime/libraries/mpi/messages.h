/* The rules of a message of reals. Its tangents go beside it, and its adjoints come back, each as a letter.
 *
 * In reverse, the receiver posts the adjoints where it completed the receive, and the sender fetches them where it began
 * the send. So the reverse sweep mirrors the forward one, and cannot deadlock where that did not. */
#pragma once
#include "transfers.h"

HELPER long adjoint_key(long key) { return key + 1; }
HELPER long tangent_key(long key, int forwards) { return key + 256 * (forwards + 1); }

#define ADDRESS long channel, int peer, long key
static void post_varying(ADDRESS, const double *reals, long count), fetch_varying(ADDRESS, double *reals, long count);

static void post_forward(ADDRESS, const double *reals, double *shadow, long count) {
  post_varying(channel, peer, key, reals, count), post_varying(channel, peer, key, shadow, count);
}

static void fetch_forward(ADDRESS, double *reals, double *shadow, long count) {
  fetch_varying(channel, peer, key, reals, count), fetch_varying(channel, peer, key, shadow, count);
}

HELPER void add_adjoints(ADDRESS, double *shadow, long count) {
  double *adjoints = unset_block(count * sizeof *adjoints);
  fetch_varying(channel, peer, adjoint_key(key), adjoints, count);
  for (long i = 0; i < count; i++) shadow[i] += adjoints[i];
  free(adjoints);
}

static void post_reverse(ADDRESS, const double *reals, double *shadow, long count) { add_adjoints(channel, peer, key, shadow, count); }
static void fetch_reverse(ADDRESS, double *reals, double *shadow, long count) { post_varying(channel, peer, adjoint_key(key), shadow, count); }

static void post_varying(ADDRESS, const double *reals, long count) {
  ad_apply(post, post_forward, post_reverse, channel, peer, key, REMOTE(__AD_READS, reals, count), count);
}

static void fetch_varying(ADDRESS, double *reals, long count) {
  ad_apply(fetch, fetch_forward, fetch_reverse, channel, peer, key, REMOTE(__AD_WRITES, reals, count), count);
}

#define SENDING long pending, ADDRESS, int forwards, bool varies, const double *reals
static void send_varying(SENDING, long count);

static void send_values(SENDING, long count) {
  dispatch((struct pending *)pending, (struct head){TICKET, key, .forwards = forwards, varies}, reals);
}

static void send_forward(SENDING, double *shadow, long count) {
  if (varies) post_varying(channel, peer, tangent_key(key, forwards), shadow, count);
  send_varying(pending, channel, peer, key, forwards + 1, varies, reals, count);
}

static void send_reverse(SENDING, double *shadow, long count) {
  if (varies) add_adjoints(channel, peer, key, shadow, count);
}

static void send_varying(SENDING, long count) {
  ad_apply(send_values, send_forward, send_reverse, pending, channel, peer, key, forwards, varies, REMOTE(__AD_READS, reals, count), count);
}

/* Where the derivatives of a message are to be had. The key is 0 if it has none. */
struct receipt { long channel, peer, key; };

#define RECEIVING long pending, int forwards, long *words, double *reals
#define RECEIPT ((struct receipt *)words)
static void receive_varying(RECEIVING, long count);

static void receive_values(RECEIVING, long count) {
  struct pending *p = (struct pending *)pending;
  LOCKED;
  pair(p, forwards), widen(p->format, count, p->data->reals, reals), p->has_landed = true;
  *RECEIPT = (struct receipt){(long)p->channel, p->status.source, p->ticket.varies ? p->ticket.key : 0};
}

static void receive_forward(RECEIVING, double *shadow, long count) {
  receive_varying(pending, forwards + 1, words, reals, count);
  if (RECEIPT->key) fetch_varying(RECEIPT->channel, RECEIPT->peer, tangent_key(RECEIPT->key, forwards), shadow, count);
  else memset(shadow, 0, count * sizeof *shadow);
}

static void receive_reverse(RECEIVING, double *shadow, long count) {
  if (RECEIPT->key) post_varying(RECEIPT->channel, RECEIPT->peer, adjoint_key(RECEIPT->key), shadow, count);
}

static void receive_varying(RECEIVING, long count) {
  ad_apply(receive_values, receive_forward, receive_reverse, pending, forwards, WORDS_OUT(RECEIPT), REMOTE(__AD_WRITES, reals, count), count);
}
