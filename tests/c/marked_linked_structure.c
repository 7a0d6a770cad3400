// Marked memory is a cycle of nodes with its own shadow cycle; values are updated in place, and forward mode relinks.
#include "case.h"

struct node { struct node *next; double value; };

static double smooth(struct node *start) {
  struct node *at = start;
  do at->value *= at->next->value;
  while ((at = at->next) != start);
  return start->next->value;
}

static void insert(struct node *after) {
  struct node *added = malloc(sizeof *added);
  *added = (struct node){after->next, after->value * after->value};
  after->next = added;
}

int main(void) {
  struct node ring[2] = {{ring + 1, 2}, {ring, 3}}, shadow[2] = {{shadow + 1, 10}, {shadow, 0}};
  EXPECT(__ad_reverse(smooth, AD_WRT(ring, shadow)), 18);
  EXPECT(shadow[0].value, 9 + 30); EXPECT(shadow[1].value, 12 + 20); EXPECT(shadow[1].next == shadow, 1);
  shadow[0].value = 1;
  __ad_forward(insert, AD_WRT(ring, shadow));
  EXPECT(ring->next->value, 36); EXPECT(shadow->next->value, 12); EXPECT(shadow->next->next == shadow + 1, 1);
  return failures != 0;
}
