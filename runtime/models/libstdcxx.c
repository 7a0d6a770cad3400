/* Models of the compiled parts of libstdc++ that relink nodes. Each leaves the structure that the library would. */
#include "model.h"

/* std::list */

struct hook { struct hook *next, *previous; };

static void join(struct hook *before, struct hook *after) { before->next = after, after->previous = before; }

void MODEL(_ZNSt8__detail15_List_node_base7_M_hookEPS0_)(struct hook *node, struct hook *position) {
  join(position->previous, node), join(node, position);
}

void MODEL(_ZNSt8__detail15_List_node_base9_M_unhookEv)(struct hook *node) { join(node->previous, node->next); }

void MODEL(_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_)(struct hook *to, struct hook *first, struct hook *end) {
  if (to == end) return;
  struct hook *last = end->previous;
  join(first->previous, end), join(to->previous, first), join(last, to);
}

void MODEL(_ZNSt8__detail15_List_node_base10_M_reverseEv)(struct hook *head) {
  struct hook *node = head;
  do {
    struct hook *next = node->next;
    node->next = node->previous, node->previous = next;
    node = next;
  } while (node != head);
}

static void rehead(struct hook *head, struct hook links, struct hook *old_head) {
  if (links.next == old_head) join(head, head);
  else join(head, links.next), join(links.previous, head);
}

void MODEL(_ZNSt8__detail15_List_node_base4swapERS0_S1_)(struct hook *a, struct hook *b) {
  struct hook of_a = *a, of_b = *b;
  rehead(a, of_b, b), rehead(b, of_a, a);
}

/* std::map and std::set. The header's parent is the root, and its children are the first and last nodes. */

enum { RED, BLACK };
enum { LEFT, RIGHT };
struct node {
  int colour;
  struct node *parent, *left, *right;
};

static struct node **child(struct node *node, int side) { return side == LEFT ? &node->left : &node->right; }
static int is_red(const struct node *node) { return node && node->colour == RED; }

static struct node *outermost(struct node *node, int side) {
  while (*child(node, side)) node = *child(node, side);
  return node;
}

static struct node *neighbour(struct node *node, int side) {
  if (*child(node, side)) return outermost(*child(node, side), !side);
  struct node *above = node->parent;
  while (node == *child(above, side)) node = above, above = above->parent;
  return side == RIGHT && node->right == above ? node : above;
}

static struct node *before(struct node *node) {
  int is_header = node->colour == RED && node->parent->parent == node;
  return is_header ? node->right : neighbour(node, LEFT);
}

struct node *MODEL(_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base)(struct node *node) { return neighbour(node, RIGHT); }
struct node *MODEL(_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base)(struct node *node) { return neighbour(node, RIGHT); }
struct node *MODEL(_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base)(struct node *node) { return before(node); }
struct node *MODEL(_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base)(struct node *node) { return before(node); }

static void substitute(struct node *header, struct node *old, struct node *fresh) {
  struct node *above = old->parent;
  if (above == header) header->parent = fresh;
  else *child(above, above->left != old) = fresh;
  if (fresh) fresh->parent = above;
}

/* Moves `node` down to the given side. */
static void rotate(struct node *header, struct node *node, int side) {
  struct node *risen = *child(node, !side), *inner = *child(risen, side);
  *child(node, !side) = inner;
  if (inner) inner->parent = node;
  substitute(header, node, risen);
  *child(risen, side) = node, node->parent = risen;
}

void MODEL(_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_)(_Bool on_left, struct node *node,
                                                                              struct node *parent, struct node *header) {
  node->colour = RED, node->parent = parent, node->left = node->right = NULL;
  if (parent == header) header->parent = header->left = header->right = node;
  else {
    *child(parent, !on_left) = node;
    if (*child(header, !on_left) == parent) *child(header, !on_left) = node;
  }
  while (node != header->parent && is_red(node->parent)) {
    struct node *above = node->parent, *grand = above->parent;
    int side = grand->left != above;
    struct node *uncle = *child(grand, !side);
    grand->colour = RED;
    if (is_red(uncle)) {
      above->colour = uncle->colour = BLACK;
      node = grand;
      continue;
    }
    if (node == *child(above, !side)) rotate(header, above, side), above = node;
    above->colour = BLACK;
    rotate(header, grand, !side);
    break;
  }
  header->parent->colour = BLACK;
}

/* The subtree `node`, a child of `above`, is one black node short. */
static void make_up_black(struct node *header, struct node *node, struct node *above) {
  while (node != header->parent && !is_red(node)) {
    int side = above->left != node;
    struct node *sibling = *child(above, !side);
    if (is_red(sibling)) {
      sibling->colour = BLACK, above->colour = RED;
      rotate(header, above, side);
    } else if (is_red(*child(sibling, !side))) {
      sibling->colour = above->colour;
      above->colour = (*child(sibling, !side))->colour = BLACK;
      rotate(header, above, side);
      return;
    } else if (is_red(*child(sibling, side))) {
      (*child(sibling, side))->colour = BLACK, sibling->colour = RED;
      rotate(header, sibling, !side);
    } else {
      sibling->colour = RED;
      node = above, above = above->parent;
    }
  }
  if (node) node->colour = BLACK;
}

struct node *MODEL(_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_)(struct node *node, struct node *header) {
  struct node *removed = node->left && node->right ? outermost(node->right, LEFT) : node;
  struct node *heir = removed->left ? removed->left : removed->right, *above = removed->parent;
  int lost_colour = removed->colour;
  substitute(header, removed, heir);
  if (removed != node) {
    if (above == node) above = removed;
    substitute(header, node, removed);
    removed->colour = node->colour, removed->left = node->left, removed->right = node->right;
    removed->left->parent = removed;
    if (removed->right) removed->right->parent = removed;
  }
  for (int side = LEFT; side <= RIGHT; side++)
    if (*child(header, side) == node) *child(header, side) = heir ? outermost(heir, side) : above;
  if (lost_colour == BLACK) make_up_black(header, heir, above);
  return node;
}

/* A hint that is not negative is where the object lies within the one that is asked for. */
__attribute__((nothrow)) char *__dynamic_cast(const char *, const void *, const void *, ptrdiff_t);
char *MODEL(__dynamic_cast)(char *object, const void *from, const void *to, ptrdiff_t hint) {
  char *found = __dynamic_cast(object, from, to, hint);
  return !found ? NULL : hint >= 0 && found == object - hint ? object - hint : object + (found - object);
}
