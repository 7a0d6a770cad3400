// Several derivatives at once, for any callable. ad.hpp includes this.
//
//   ad::forward_lanes<K>(f, args...)    K directions in one sweep; returns the result's tangents as a std::array
//   ad::reverse_lanes<K>(f, args...)    K seeds in one sweep; returns the value of f
//   ad::lanes(x, dx)                    marks an argument of those two; dx[j] is its shadow in lane j
//
//   ad::gradient(g, f, args...)         and jacobian, hessian, hessian_vector, sparse_jacobian and sparse_hessian,
//                                       as in adcc/jacobians.h; a container or a matrix class may take the result
//   ad::in(x), ad::out(y), ad::inout(u) mark an array or a contiguous container, or else a pointer and a count
//   ad::sparse                          an ad_sparse that frees itself
#pragma GCC system_header

#include <array>

namespace __ad {

// The length of an array or a container, or -1 if that is not known.
template <class C> struct fixed_length : std::integral_constant<long, -1> {};
template <class T, std::size_t N> struct fixed_length<T[N]> : std::integral_constant<long, N> {};
template <class T, std::size_t N> struct fixed_length<std::array<T, N>> : std::integral_constant<long, N> {};
template <class C> auto length(const C &c, rank<1>) -> decltype(long(c.size())) { return long(c.size()); }
template <class C> long length(const C &, rank<0>) { return fixed_length<C>::value; }

// The result of ad::lanes. S is the type of one shadow.
template <class T, class S, long Fixed> struct with_lanes {
  typename with_shadow<T, S>::element *value;
  const void *first;
  long count;
  position at;
};
template <class T, class S, long Fixed> struct is_marked<with_lanes<T, S, Fixed>> : std::true_type {};
template <class A, class T, class S, long Fixed>
struct carrier<A, with_lanes<T, S, Fixed>, false> : carrier<with_shadow<T, S>> {
  using shadow_element = typename with_shadow<T, S>::shadow_element;
  using type = typename with_shadow<T, S>::element *;
  static_assert(!std::is_reference<A>::value, "write ad::lanes(x, dx) in the request itself, not in a variable");

  template <int Mode> __AD_LAYER static type send(A &marked) noexcept {
    static_assert(Mode == __AD_FORWARD || !std::is_const<shadow_element>::value,
                  "ad::reverse_lanes adds the gradients to the shadows, so they must not be const");
    constexpr int code = pointee<shadow_element>::code;
    return __ad_lanes<type, shadow_element *>(code, code, marked.value, marked.first, sizeof(S),
                                              std::is_pointer<bare<S>>::value, Fixed < 0 ? marked.count : Fixed);
  }
};

template <int K, class A> __AD_LAYER int check_lanes(A &) noexcept { return 0; }
template <int K, class T, class S, long Fixed> __AD_LAYER int check_lanes(with_lanes<T, S, Fixed> &marked) {
  using pair = with_shadow<T, S>;
  for (long j = 0; owner<pair>::exists && j < K && j != marked.count; j++) {
    pair lane = {marked.value, memory_of<S>::of(((typename std::remove_reference<S>::type *)marked.first)[j]), marked.at};
    owner<pair>::check(lane);
  }
  return 0;
}

template <int K, class R, class... A> struct lanes_request {
  static_assert(!is_object<R>::value || std::is_same<R, not_callable>::value,
                "a request with lanes returns no object: assign it to an argument that is marked with ad::lanes");
  template <int Mode, class Slopes> __AD_LAYER static R make(Slopes slopes, A &...a) {
    (void)in_order{0, __ad::check_lanes<K>(a)...};
    return __ad_wide(&request<R, false, A...>::call, Mode, K, nullptr, place<Slopes>::code, slopes, -1, __AD_NOWHERE,
                     nullptr, -1)(carrier<A>::template send<Mode>(a)...);
  }
  __AD_LAYER static void forward(std::false_type, A &...a) { make<__AD_FORWARD>(nullptr, a...); }
  template <class Real = R> __AD_LAYER static std::array<Real, K> forward(std::true_type, A &...a) {
    std::array<Real, K> slopes;
    make<__AD_FORWARD>(slopes.data(), a...);
    return slopes;
  }
};
template <int K, class... A> using lanes_request_for = lanes_request<K, result_of<A...>, A...>;

// The result of ad::in, ad::out and ad::inout. C is a pointer, an array or a container, and E its element.
template <int Flags, class C, class E> struct with_count {
  C *whole;
  E *start;
  long count;
  position at;
};
template <class A, int Flags, class C, class E> struct carrier<A, with_count<Flags, C, E>, false> {
  using type = E *;
  static_assert(!(Flags & __AD_WRITES) || !std::is_const<E>::value, "the outputs must not be const");
  template <int Mode> __AD_LAYER static type send(A &marked) noexcept {
    constexpr long fixed = fixed_length<bare<C>>::value;
    constexpr int elements = __AD_ELEMENTS(marked.start);
    return static_cast<E *>(__ad_array(Flags, elements, sizeof(E), fixed < 0 ? marked.count : fixed, marked.start));
  }
  static either<std::is_pointer<C>::value, C, C &> receive(type);
};

// An argument within a request for a matrix, as the function gets it.
template <class A, class Bare = bare<A>> struct opened {
  typename carrier<A>::type carried;
  static const void *whole(const Bare &) noexcept { return nullptr; }
  static long count(const Bare &, int) noexcept { return 0; }
  __AD_GLUE opened(typename carrier<A>::type carried, const void *) : carried(carried) {}
  __AD_GLUE auto get() -> decltype(carrier<A>::receive(carried)) { return carrier<A>::receive(carried); }
};

// Only the elements of a container are marked, so the function gets a copy of it that takes its values from them.
template <int Flags, class C, class E, class = void> struct container {
  E *elements;
  const with_count<Flags, C, E> &marked;
  bare<C> copy;
  __AD_GLUE container(E *elements, const with_count<Flags, C, E> &marked) : elements(elements), marked(marked), copy(*marked.whole) {
    for (long i = 0, count = copy.size(); i < count; i++) copy.data()[i] = elements[i];
    __ad_extent(elements, copy.size() * sizeof(E)); // only now, since the copy has read them by another path
  }
  __AD_GLUE ~container() { give_back(std::integral_constant<bool, (Flags & __AD_WRITES) != 0>()); }
  __AD_GLUE void give_back(std::false_type) {}
  __AD_GLUE void give_back(std::true_type) {
    if (long(copy.size()) != length) marked.at.stop("the function changes the size of this container: give it that size beforehand");
    for (long i = 0; i < length; i++) elements[i] = copy.data()[i];
  }
  __AD_GLUE C &get() { return copy; }
  long length = copy.size();
};
// A span only refers to its elements.
template <int Flags, class C, class E> struct container<Flags, C, E, decltype(void((typename C::element_type *)0))> {
  bare<C> span;
  __AD_GLUE container(E *elements, const with_count<Flags, C, E> &marked) : span(elements, marked.whole->size()) {}
  __AD_GLUE C &get() { return span; }
};
template <class C, class E> struct elements {
  E *start;
  template <class Marked> __AD_GLUE elements(E *start, const Marked &) : start(start) {}
  __AD_GLUE auto get() -> decltype(memory<C>::restore(start)) { return memory<C>::restore(start); }
};
template <class A, int Flags, class C, class E>
struct opened<A, with_count<Flags, C, E>> : either<is_object<C>::value, container<Flags, C, E>, elements<C, E>> {
  using base = either<is_object<C>::value, container<Flags, C, E>, elements<C, E>>;
  __AD_GLUE opened(E *start, const void *whole) : base(start, *static_cast<const with_count<Flags, C, E> *>(whole)) {}
  static const void *whole(const with_count<Flags, C, E> &marked) noexcept { return &marked; }
  static long count(const with_count<Flags, C, E> &marked, int flag) noexcept {
    constexpr long real_bytes = __AD_ELEMENTS(marked.start) == __AD_FLOAT ? sizeof(float) : sizeof(double);
    return Flags & flag ? marked.count * long(sizeof(E)) / real_bytes : 0;
  }
};

template <class C> auto resize(C &c, long n, rank<1>) -> decltype(void(c.resize(n))) { c.resize(n); }
template <class C> void resize(C &, long, rank<0>) {}
template <class C> auto resize(C &c, long m, long n, rank<1>) -> decltype(void(c.resize(m, n))) { c.resize(m, n); }
template <class C> void resize(C &, long, long, rank<0>) {}

// A matrix class, a container of rows, or a flat container. `fit` gives it a shape if it can, and says if it has it.
template <class C> auto at(C &c, long i, long j, long, rank<2>) -> decltype((void)c.rows(), c(i, j)) { return c(i, j); }
template <class C> auto at(C &c, long i, long j, long, rank<1>) -> decltype(c[i][j]) { return c[i][j]; }
template <class C> auto at(C &c, long i, long j, long n, rank<0>) -> decltype(c[i]) { return c[i * n + j]; }
template <class C> auto fit(C &c, long m, long n, rank<2>) -> decltype((void)c(m, n), c.rows() == m) {
  __ad::resize(c, m, n, rank<1>());
  return long(c.rows()) == m && long(c.cols()) == n;
}
template <class C> auto fit(C &c, long m, long n, rank<1>) -> decltype((void)c[m][n], true) {
  __ad::resize(c, m, rank<1>());
  bool fits = __ad::length(c, rank<1>()) == m;
  for (auto &row : c) __ad::resize(row, n, rank<1>()), fits &= __ad::length(row, rank<1>()) == n;
  return fits;
}
template <class C> bool fit(C &c, long m, long n, rank<0>) {
  __ad::resize(c, m * n, rank<1>());
  return __ad::length(c, rank<1>()) >= m * n;
}

// Where the runtime writes the derivatives, by rows. An object gets them when the request is done.
template <class D, bool IsObject = is_object<D>::value> struct destination {
  typename std::decay<D>::type start;
  long room = std::is_array<D>::value ? long(sizeof(D) / sizeof(typename std::remove_all_extents<D>::type)) : -1;
  destination(D &place, long, long) : start(place) {}
  void deliver() {}
};
template <class D> struct destination<D, true> {
  using real = bare<decltype(__ad::at(std::declval<D &>(), 0, 0, 0, rank<2>()))>;
  D &object;
  long rows, columns, room = rows * columns;
  real *start = new real[room];
  destination(D &object, long rows, long columns) : object(object), rows(rows), columns(columns) {
    if (!__ad::fit(object, rows, columns, rank<2>())) room = 0;
  }
  destination(const destination &) = delete;
  ~destination() { delete[] start; }
  void deliver() {
    for (long i = 0; i < rows; i++)
      for (long j = 0; j < columns; j++) __ad::at(object, i, j, columns, rank<2>()) = start[i * columns + j];
  }
};

// A view of a matrix may skip elements.
template <class C> auto is_contiguous(const C &c, rank<1>) -> decltype(c.innerStride() == c.outerStride()) {
  return c.size() < 2 || (c.innerStride() == 1 && (c.outerSize() < 2 || c.outerStride() == c.innerSize()));
}
template <class C> bool is_contiguous(const C &, rank<0>) { return true; }

template <class C> auto start_of(C &c, rank<1>) -> decltype(c.data()) { return c.data(); }
template <class P> typename std::decay<P>::type start_of(P &pointer, rank<0>) { return pointer; }
template <class C> using element_in = typename std::remove_pointer<decltype(__ad::start_of(lvalue<C>(), rank<1>()))>::type;

template <class A> using whole_of = const void *;
template <int Kind, class... A> struct matrix_request {
  using R = result_of<A...>;
  static_assert(!std::is_same<R, not_callable>::value, "the function cannot be called with these arguments");
  static_assert(!is_object<R>::value || std::is_same<R, not_callable>::value,
                "the function must not return an object: assign that to an argument that is marked with ad::out");

  __AD_GLUE static R call(typename carrier<A>::type... a, whole_of<A>... whole) {
    return __ad::invoke(opened<A>(a, whole).get()...);
  }
  static long count(int flag, A &...a) {
    long sum = 0;
    for (long count : {opened<A>::count(a, flag)...}) sum += count;
    return sum;
  }
  template <class D, class V> __AD_LAYER static double make(D &place, V direction, long length, A &...a) {
    long n = count(__AD_READS, a...), m = Kind == __AD_JACOBIAN ? count(__AD_WRITES, a...) : n;
    if (n < 0 || m < 0) n = m = 0; // the request stops the program
    destination<D> results(place, m, Kind == __AD_JACOBIAN || Kind == __AD_HESSIAN ? n : 1);
    double value = 0;
    __ad_wide(&call, Kind, 0, &value, __AD_PLACE(results.start), results.start, results.room, __AD_PLACE(direction),
              direction, length)(carrier<A>::template send<__AD_FORWARD>(a)..., opened<A>::whole(a)...);
    results.deliver();
    return value;
  }
};

} // namespace __ad

namespace ad {

template <class T, class D, class S = decltype(std::declval<D &>()[0])>
__ad::with_lanes<T, S, __ad::fixed_length<__ad::bare<D>>::value> lanes(T &&value, D &&shadows, __ad::position at = __AD_HERE) {
  return {ad::wrt(std::forward<T>(value), shadows[0]).value, __builtin_addressof(shadows[0]),
          __ad::length(shadows, __ad::rank<1>()), at};
}

template <int K, class F, class... A, class IsReal = std::is_floating_point<__ad::result_of<F, A...>>>
__AD_LAYER auto forward_lanes(F &&f, A &&...arguments)
    -> decltype(__ad::lanes_request_for<K, F, A...>::forward(IsReal(), f, arguments...)) {
  static_assert(__ad::any_marked<F, A...>::value, "mark at least one argument with ad::lanes");
  return __ad::lanes_request_for<K, F, A...>::forward(IsReal(), f, arguments...);
}

template <int K, class F, class... A> __AD_LAYER __ad::result_of<F, A...> reverse_lanes(F &&f, A &&...arguments) {
  static_assert(__ad::any_marked<F, A...>::value, "mark at least one argument with ad::lanes");
  return __ad::lanes_request_for<K, F, A...>::template make<__AD_REVERSE>(nullptr, f, arguments...);
}

#define __AD_DEFINE_MARK(name, flags)                                                                                      \
  template <class E> __ad::with_count<flags, E *, E> name(E *start, long count) { return {nullptr, start, count, {}}; }    \
  template <class C, class Whole = typename std::remove_reference<C>::type>                                                \
  __ad::with_count<flags, Whole, __ad::element_in<Whole>> name(C &&whole, __ad::position at = __AD_HERE) {                 \
    static_assert(!std::is_pointer<Whole>::value, "a pointer needs a count");                                              \
    if (!__ad::is_contiguous(whole, __ad::rank<1>())) at.stop("the elements of this view are not contiguous");             \
    return {__builtin_addressof(whole), __ad::start_of(whole, __ad::rank<1>()), __ad::length(whole, __ad::rank<1>()), at}; \
  }
__AD_DEFINE_MARK(in, __AD_READS)
__AD_DEFINE_MARK(out, __AD_WRITES)
__AD_DEFINE_MARK(inout, __AD_READS | __AD_WRITES)

struct sparse : ad_sparse {
  sparse() noexcept : ad_sparse() {}
  sparse(sparse &&other) noexcept : sparse() { *this = std::move(other); }
  sparse &operator=(sparse &&other) noexcept { return std::swap<ad_sparse>(*this, other), *this; }
  ~sparse() { ad_sparse_free(this); }
};

template <class D, class F, class... A> __AD_LAYER double gradient(D &&g, F &&f, A &&...arguments) {
  return __ad::matrix_request<__AD_GRADIENT, F, A...>::make(g, nullptr, -1, f, arguments...);
}

template <class D, class F, class... A> __AD_LAYER void jacobian(D &&J, F &&f, A &&...arguments) {
  __ad::matrix_request<__AD_JACOBIAN, F, A...>::make(J, nullptr, -1, f, arguments...);
}

template <class D, class F, class... A> __AD_LAYER double hessian(D &&H, F &&f, A &&...arguments) {
  return __ad::matrix_request<__AD_HESSIAN, F, A...>::make(H, nullptr, -1, f, arguments...);
}

template <class D, class V, class F, class... A> __AD_LAYER double hessian_vector(D &&Hv, V &&v, F &&f, A &&...arguments) {
  long length = __ad::is_contiguous(v, __ad::rank<1>()) ? __ad::length(v, __ad::rank<1>()) : 0;
  return __ad::matrix_request<__AD_HESSIAN_VECTOR, F, A...>::make(Hv, __ad::start_of(v, __ad::rank<1>()), length, f, arguments...);
}

template <class F, class... A> __AD_LAYER void sparse_jacobian(ad_sparse &J, F &&f, A &&...arguments) {
  ad_sparse *place = &J;
  __ad::matrix_request<__AD_SPARSE_JACOBIAN, F, A...>::make(place, nullptr, -1, f, arguments...);
}

template <class F, class... A> __AD_LAYER double sparse_hessian(ad_sparse &H, F &&f, A &&...arguments) {
  ad_sparse *place = &H;
  return __ad::matrix_request<__AD_SPARSE_HESSIAN, F, A...>::make(place, nullptr, -1, f, arguments...);
}

} // namespace ad
