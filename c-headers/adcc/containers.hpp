// Pairs the containers in a marked object with those in its shadow. ad.hpp includes this, and every name is private.
//
// A derivative follows the shadow's pointers in step with the object's own. So for the time of a request, each container
// of the shadow gets the capacity, or the order of nodes, that its partner has.
#pragma GCC system_header

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace __ad {

struct position {
  const char *file;
  unsigned line, column;

  [[noreturn]] void stop(const char *fault) const {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
    if (__adcc_stop_caught) __adcc_stop_caught(true, "%s:%u:%u: error: %s\n", file, line, column, fault);
#endif
    std::fflush(nullptr);
    std::fprintf(stderr, "%s:%u:%u: error: %s\n", file, line, column, fault);
    std::abort();
  }
};

template <class T> using bare = typename std::remove_cv<typename std::remove_reference<T>::type>::type;
// Picks the viable overload with the highest number.
template <int N> struct rank : rank<N - 1> {};
template <> struct rank<0> {};
template <bool Test> using only_if = typename std::enable_if<Test>::type;
template <class T> using is_complete = std::integral_constant<bool, (sizeof(T) > 0)>;
template <class C> using element_of = typename std::remove_reference<decltype(*std::declval<C &>().data())>::type;
template <class T> using owns = std::integral_constant<bool, std::is_class<T>::value && !std::is_trivially_destructible<T>::value>;
template <class T> struct may_hold_reals : std::integral_constant<bool, !std::is_integral<T>::value && !std::is_enum<T>::value &&
                                                                        !std::is_function<T>::value && !std::is_member_pointer<T>::value> {};
template <class T> struct may_hold_reals<const T> : may_hold_reals<T> {};
template <class T> struct may_hold_reals<T *> : may_hold_reals<T> {};

template <class T> class stretch {
  const T *first;
  std::size_t count;

public:
  template <class V> __AD_GLUE explicit stretch(const V *all) : first(all && all->size() ? &(*all)[0] : nullptr), count(all ? all->size() : 0) {}
  __AD_GLUE const T *data() const { return first; }
  __AD_GLUE std::size_t size() const { return count; }
};

// Calls a visitor's `real`, `array`, `list` and `map` for the parts of a shadow, each with the like part of the value, or
// with null if that has none. The last three say whether to go on to the elements. What may hide reals is `unknown`.
template <class Visitor> struct walk {
  Visitor &visitor;

  template <class T> __AD_GLUE void operator()(const T *value, const T &shadow) { part(value, const_cast<T &>(shadow), rank<6>()); }

private:
  template <class T> __AD_GLUE void elements(const T *values, std::size_t count, const T *shadows, std::size_t all) {
    for (std::size_t i = 0; i < all; i++) (*this)(i < count ? values + i : nullptr, shadows[i]);
  }

  // A visitor may deal with a type by itself.
  template <class T, class V = Visitor> auto part(const T *, T &shadow, rank<6>) -> decltype(std::declval<V &>().take_over(shadow)) {
    visitor.take_over(shadow);
  }
  template <class T> __AD_GLUE only_if<std::is_floating_point<T>::value> part(const T *value, T &shadow, rank<6>) {
    visitor.real(value, shadow);
  }
  template <class T, std::size_t N> __AD_GLUE void part(const T (*value)[N], T (&shadow)[N], rank<6>) {
    if (may_hold_reals<T>::value) elements<T>(value ? *value : nullptr, value ? N : 0, shadow, N);
  }
  template <class C, class Real = typename C::value_type> __AD_GLUE auto part(const C *value, C &shadow, rank<6>)
      -> only_if<sizeof(C) == 2 * sizeof(shadow.imag()) && std::is_floating_point<Real>::value> {
    elements(reinterpret_cast<const Real *>(value), value ? 2 : 0, reinterpret_cast<const Real *>(&shadow), 2);
  }
  // A view, which is trivial to destroy, need not be contiguous.
  template <class C> __AD_GLUE auto part(const C *value, C &shadow, rank<5>)
      -> only_if<owns<C>::value && std::is_pointer<decltype(value->data())>::value && sizeof(shadow.size() + sizeof *shadow.data())> {
    // No room is left in a vector or a matrix for other members.
    if (sizeof(C) > 3 * sizeof(void *) && may_hold_reals<element_of<C>>::value) visitor.unknown();
    if (may_hold_reals<element_of<C>>::value && visitor.array(value, shadow))
      elements<bare<element_of<C>>>(value ? value->data() : nullptr, value ? value->size() : 0, shadow.data(), shadow.size());
  }
  // A valarray has no `data`.
  template <class V> __AD_GLUE auto part(const V *value, V &shadow, rank<4>) -> decltype(void(shadow.cshift(0)), void(&shadow[0])) {
    stretch<typename V::value_type> own(value), twin(&shadow);
    if (visitor.array(value ? &own : nullptr, twin)) elements(own.data(), own.size(), twin.data(), twin.size());
  }
  template <class M> __AD_GLUE auto part(const M *value, M &shadow, rank<4>)
      -> decltype(void(&value->at(shadow.begin()->first)), void(value->count(shadow.begin()->first)), void(sizeof(typename M::mapped_type))) {
    if (!may_hold_reals<typename M::mapped_type>::value || !visitor.map(value, shadow)) return;
    for (auto &entry : shadow) (*this)(value && value->count(entry.first) ? &value->at(entry.first) : nullptr, entry.second);
  }
  template <class L> __AD_GLUE auto part(const L *value, L &shadow, rank<3>)
      -> decltype(only_if<std::is_same<decltype(*shadow.begin()), typename L::value_type &>::value>(), shadow.pop_front(),
                  void(shadow.size()), void(typename L::const_iterator())) {
    if (!may_hold_reals<typename L::value_type>::value || !visitor.list(value, shadow)) return;
    auto next = value ? value->begin() : typename L::const_iterator();
    for (auto &entry : shadow) (*this)(value && next != value->end() ? __builtin_addressof(*next++) : nullptr, entry);
  }
  template <class O> __AD_GLUE auto part(const O *value, O &shadow, rank<2>)
      -> decltype(void(shadow.has_value()), only_if<std::is_same<decltype(*shadow), typename O::value_type &>::value>()) {
    if (shadow.has_value()) (*this)(value && value->has_value() ? __builtin_addressof(**value) : nullptr, *shadow);
  }
#if defined(__clang__) && !defined(__CUDA__) && !defined(__HIP__)
  // The members of a union overlap, and not all of them exist.
  template <class T> __AD_GLUE only_if<std::is_class<T>::value> part(const T *value, T &shadow, rank<1>) {
    const T *whole = __builtin_addressof(shadow);
    members<false> layout(*this, value, whole, sizeof shadow);
    __builtin_dump_struct(whole, layout);
    members<true> each(*this, value, whole, sizeof shadow);
    if (layout.overlap) visitor.unknown();
    else __builtin_dump_struct(whole, each);
  }
#endif
  template <class T> __AD_GLUE void part(const T *, T &, rank<0>) {
    if (may_hold_reals<T>::value) visitor.unknown();
  }

  // clang passes each member after its type and its name: a number or a pointer as it is, and anything else by address.
  template <bool IsVisiting> struct members {
    walk &owner;
    const char *value, *shadow;
    std::size_t size, end;
    bool overlap;

    __AD_GLUE members(walk &owner, const void *value, const void *shadow, std::size_t size)
        : owner(owner), value(static_cast<const char *>(value)), shadow(static_cast<const char *>(shadow)), size(size), end(0), overlap(false) {}
    __AD_GLUE void operator()(const char *, const char * = nullptr, const char * = nullptr, const char * = nullptr) {}
    template <class T> __AD_GLUE void operator()(const char *, const char *, const char *, const char *, std::size_t, const T &) {}
    template <class T> __AD_GLUE void operator()(const char *, const char *, const char *, const char *, T &&member) {
      take(member, typename std::is_lvalue_reference<T>::type(), rank<1>());
    }

    template <class T> __AD_GLUE auto take(T *member, std::false_type, rank<1>) -> only_if<is_complete<T>::value> {
      take(*member, std::true_type(), rank<1>());
    }
    template <class T> __AD_GLUE auto take(const T &member, std::true_type, rank<1>) -> only_if<!std::is_volatile<T>::value> {
      std::size_t offset = (const char *)__builtin_addressof(member) - shadow;
      if (offset >= size || (std::size_t)(shadow + offset) % alignof(T)) return owner.visitor.unknown();
      if (IsVisiting) owner(value ? (const T *)(value + offset) : nullptr, member);
      else if (!std::is_empty<T>::value) overlap |= offset < end, end = offset + 1;
    }
    template <class T, class Kind> __AD_GLUE void take(const T &, Kind, rank<0>) { owner.visitor.unknown(); }
  };
};

// A container claims that it can be copied, whatever it holds.
template <class T> constexpr bool can_copy(long) { return std::is_trivially_copyable<T>::value && std::is_move_assignable<T>::value; }
template <class T, class Element = typename T::value_type> constexpr bool can_copy(int) {
  return std::is_copy_constructible<T>::value && std::is_move_assignable<T>::value &&
         (!std::is_class<Element>::value || std::is_trivially_copyable<Element>::value);
}

// Tells the request where its marked memory lies: in an object's own containers, and not those in their elements.
struct announcer {
  __AD_GLUE void unknown() {}
  template <class T> __AD_GLUE void real(const T *, T &) {}
  template <class L> __AD_GLUE bool list(const L *, L &) { return false; }
  template <class M> __AD_GLUE bool map(const M *, M &) { return false; }
  template <class C> __AD_GLUE bool array(const C *, C &array) {
    if (!owns<element_of<C>>::value) __ad_extent(array.data(), array.size() * sizeof *array.data());
    return false;
  }
};

struct every_container {
  __AD_GLUE void unknown() {}
  template <class C> __AD_GLUE bool array(const C *, C &) { return true; }
  template <class L> __AD_GLUE bool list(const L *, L &) { return true; }
  template <class M> __AD_GLUE bool map(const M *, M &) { return true; }
};

struct pointer_finder : every_container {
  bool has_found = false;
  void unknown() { has_found = true; }
  template <class T> void real(const T *, T &) {}
  template <class C> bool array(const C *, C &) { return !has_found && !std::is_floating_point<element_of<C>>::value; }
};

// Makes a shadow fit its value, and undoes that at the end of the request.
class fitting {
public:
  // Storage must stay where it is if a shadow may point into it: one of the request's, or a member of one.
  fitting(const void *const *shadows, std::size_t count, bool has_pointers, bool is_forward)
      : shadows(shadows), count(count), has_pointers(has_pointers), is_forward(is_forward) {}
  fitting(const fitting &) = delete;
  ~fitting() {
    for (change *next; latest; latest = next) next = latest->earlier, delete latest;
  }
  template <class T> void fit(const T &value, const T &shadow, position at, bool may_change, bool may_grow) {
    this->at = at, this->may_change = may_change, this->may_grow = may_grow;
    first = __builtin_addressof(shadow), last = __builtin_addressof(shadow) + 1;
    walk<fitting>{*this}(__builtin_addressof(value), shadow);
  }

  void unknown() {}
  template <class T> void real(const T *, T &) {}
  template <class C> bool array(const C *value, C &shadow) {
    // A shadow without storage makes a constant.
    if (value && shadow.data() && std::size_t(shadow.size()) < std::size_t(value->size()))
      at.stop("the shadow of a container is shorter than the container");
    if (value && may_grow && may_change) reserve(*value, shadow, 0);
    return owns<element_of<C>>::value;
  }
  template <class L> bool list(const L *value, L &shadow) {
    if (!value) return false;
    if (shadow.size() != value->size()) at.stop("the shadow of a container differs from it in size");
    if (!shadow.empty()) align_blocks(*value, shadow, 0);
    return true;
  }
  template <class M> bool map(const M *value, M &shadow) {
    if (!value || (value->empty() && shadow.empty())) return false;
    bool has_same_keys = shadow.size() == value->size(), is_alike = has_same_keys && has_same_buckets(*value, shadow, 0);
    for (auto own = value->begin(), twin = typename M::const_iterator(shadow.begin()); has_same_keys && own != value->end(); ++own, ++twin)
      has_same_keys = shadow.count(own->first), is_alike &= has_same_keys && value->find(twin->first) == own && has_same_parent(*value, shadow, own, twin, 0);
    if (!has_same_keys) at.stop("the shadow of a map has other keys than the map");
    if (!is_alike && !(may_move_nodes(shadow) && rebuild(*value, shadow, 0))) at.stop("the shadow of this map must be a copy of it");
    return true;
  }

private:
  struct change {
    change *earlier;
    virtual ~change() {}
  };
  const void *const *shadows, *first = nullptr, *last = nullptr;
  std::size_t count;
  bool has_pointers, is_forward, may_change = false, may_grow = false;
  change *latest = nullptr;
  position at = {};

  static bool lies_in(const void *address, const void *start, const void *end) {
    return (std::size_t)address - (std::size_t)start < (std::size_t)end - (std::size_t)start;
  }
  bool may_move(const void *start, const void *end) const {
    bool may = may_change && !has_pointers;
    for (std::size_t i = 0; i < count; i++) may &= !lies_in(shadows[i], start, end);
    return may;
  }
  template <class C> bool may_move_nodes(C &shadow) const {
    bool may = true;
    for (auto &entry : shadow) may &= may_move(__builtin_addressof(entry), __builtin_addressof(entry) + 1);
    return may;
  }
  template <class Change> void remember(Change *made, const void *shadow) {
    // Forward mode may move or destroy the elements of a shadow, so they keep their new storage.
    if (is_forward && !lies_in(shadow, first, last)) made->shadow = nullptr;
    made->earlier = latest, latest = made;
  }

  template <class C> struct larger : change {
    C *shadow, own;
    larger(C &shadow, std::size_t capacity) : shadow(&shadow) { own.reserve(capacity), exchange(); }
    ~larger() {
      if (shadow && shadow->size() <= own.capacity()) own.clear(), exchange();
    }
    void exchange() {
      for (auto &element : *shadow) own.push_back(std::move(element));
      own.swap(*shadow);
    }
  };
  template <class C> struct cramped : change {
    const C *value, *shadow;
    std::size_t room;
    position at;
    cramped(const C &value, const C &shadow, position at) : value(&value), shadow(&shadow), room(shadow.capacity()), at(at) {}
    ~cramped() {
      if (value->size() > room) at.stop("a container has outgrown its shadow, which needs the same capacity");
    }
  };
  template <class C> auto reserve(const C &value, C &shadow, int) -> decltype(only_if<std::is_default_constructible<C>::value &&
      std::is_nothrow_move_constructible<element_of<C>>::value && std::is_same<typename C::value_type, element_of<C>>::value>(),
      shadow.reserve(value.capacity()), shadow.push_back(std::move(*shadow.data()))) {
    if (!shadow.data() && value.size()) return;
    if (shadow.capacity() < value.capacity()) {
      if (!shadow.data() || may_move(shadow.data(), shadow.data() + shadow.size())) remember(new larger<C>(shadow, value.capacity()), &shadow);
      else if (lies_in(&shadow, first, last)) remember(new cramped<C>(value, shadow, at), &shadow);
    }
    if (shadow.data()) __builtin_memset(static_cast<void *>(shadow.data() + shadow.size()), 0, (shadow.capacity() - shadow.size()) * sizeof *shadow.data());
  }
  template <class C> void reserve(const C &, C &, long) {}

  // libstdc++'s deque keeps its first element anywhere in a block.
  template <class L> auto align_blocks(const L &value, L &shadow, int) -> decltype(void(value.begin()._M_first)) {
    std::size_t gap = value.begin()._M_cur - value.begin()._M_first;
    if (gap != std::size_t(shadow.begin()._M_cur - shadow.begin()._M_first) && !(may_move_nodes(shadow) && shift(shadow, gap, 0)))
      at.stop("the shadow of this deque must be filled from the same end, and emptied as far, as the deque");
  }
  template <class L> void align_blocks(const L &, L &, long) {}
  template <class L> static auto shift(L &shadow, std::size_t gap, int) -> decltype(only_if<can_copy<typename L::value_type>(0)>(), true) {
    L shifted(gap, shadow.front(), shadow.get_allocator());
    for (auto &element : shadow) shifted.push_back(element);
    while (gap--) shifted.pop_front();
    return shifted.swap(shadow), true;
  }
  template <class L> static bool shift(L &, std::size_t, long) { return false; }

  template <class M> static auto has_same_buckets(const M &value, const M &shadow, int) -> decltype(value.bucket_count() == 0) {
    return value.bucket_count() == shadow.bucket_count();
  }
  template <class M> static bool has_same_buckets(const M &, const M &, long) { return true; }
  template <class M, class At> static auto has_same_parent(const M &value, const M &shadow, At own, At twin, int) -> decltype(!own._M_node->_M_parent) {
    own = At(own._M_node->_M_parent), twin = At(twin._M_node->_M_parent);
    return twin == shadow.end() ? own == value.end() : value.find(twin->first) == own;
  }
  template <class M, class At> static bool has_same_parent(const M &, const M &, At, At, long) { return true; }

  // A copy of a map has its nodes in the same order.
  template <class M> struct reordered : change {
    M *shadow, own;
    reordered(const M &value, M &shadow) : shadow(&shadow), own(value) { exchange(); }
    ~reordered() {
      bool has_same_keys = shadow && own.size() == shadow->size();
      for (auto &entry : own) has_same_keys = has_same_keys && shadow->count(entry.first);
      if (has_same_keys) exchange();
    }
    void exchange() {
      for (auto &entry : own) std::swap(entry.second, shadow->at(entry.first));
      own.swap(*shadow);
    }
  };
  template <class M> auto rebuild(const M &value, M &shadow, int) -> decltype(only_if<can_copy<typename M::mapped_type>(0)>(), true) {
    return remember(new reordered<M>(value, shadow), &shadow), true;
  }
  template <class M> bool rebuild(const M &, M &, long) { return false; }
};

// The seeds in a shadow's containers belong to the elements that the value has on exit, wherever those lie by then. So
// they are taken out, and the request differentiates the sum of each times its element.
struct seed_counter : every_container {
  std::size_t count = 0;
  bool has_any = false, sees_all = true;
  void unknown() { sees_all = false; }
  template <class T> void real(const T *, T &seed) { count++, has_any |= seed != 0; }
};

struct seed_taker : every_container {
  double *const all, *next;
  explicit seed_taker(std::size_t count) : all(count ? new double[count] : nullptr), next(all) {}
  seed_taker(const seed_taker &) = delete;
  ~seed_taker() { delete[] all; }
  template <class T> void real(const T *, T &seed) { *next = seed, seed = __builtin_isfinite(*next) ? seed - *next : 0, next++; }
};

struct weighed {
  double value;
};

struct seed_weigher : every_container {
  const double *next;
  double sum;
  template <class T> __AD_GLUE void real(const T *value, T &) {
    if (value && *next != 0) sum += *next * *value;
    next++;
  }
};

} // namespace __ad
