// A compiled function as one node on an ADOL-C tape.
//
//   auto f = [](const double *x, double *y) { ... };
//   ad::adolc_node<decltype(f)> node(f, n, m);    must outlive the tapes that it is on
//   node(x, y);                                   y[0..m) = f(x[0..n)), on adoubles
//
//   ad::adolc_pullback<decltype(f)> pullback(f, n, m);
//   pullback(x, u, z);                            z[0..n) = u[0..m)' f'(x), whose derivatives are f's second ones
#ifndef AD_ADOLC_HPP
#define AD_ADOLC_HPP

#include <ad.hpp>
#include <adolc/adolc.h>
#include <algorithm>
#include <memory>
#include <vector>

namespace ad {

template <class F> class adolc_node : private EDFobject {
public:
  adolc_node(F f, int inputs, int outputs) : f(std::move(f)), n(inputs), m(outputs) {}
  adolc_node(const adolc_node &) = delete;
  adolc_node &operator=(const adolc_node &) = delete;

  // ADOL-C wants each array at consecutive locations of its own, so the node works on copies.
  void operator()(const adouble *x, adouble *y) {
    ensureContiguousLocations(n + m);
    std::unique_ptr<adouble[]> copies(new adouble[n + m]);
    std::copy_n(x, n, &copies[0]);
    call(n, &copies[0], m, &copies[n]);
    std::copy_n(&copies[n], m, y);
  }

private:
  using reals = std::vector<double>;
  F f;
  int n, m;

  int function(int, double *x, int, double *y) override { return zos_forward(n, x, m, y); }

  // f finds its outputs zero.
  int zos_forward(int, double *x, int, double *y) override {
    std::fill_n(y, m, 0.0);
    f(static_cast<const double *>(x), y);
    return 0;
  }

  int fos_forward(int, double *x, double *dx, int, double *y, double *dy) override {
    const double *in = x, *tangent = dx;
    std::fill_n(y, m, 0.0), std::fill_n(dy, m, 0.0);
    ad::forward(f, ad::wrt(in, tangent), ad::wrt(y, dy));
    return 0;
  }

  int fov_forward(int, double *x, int directions, double **dxs, int, double *y, double **dys) override {
    reals dx(n), dy(m);
    for (int k = 0; k < directions; k++) {
      for (int i = 0; i < n; i++) dx[i] = dxs[i][k];
      fos_forward(n, x, dx.data(), m, y, dy.data());
      for (int i = 0; i < m; i++) dys[i][k] = dy[i];
    }
    return 0;
  }

  int fos_reverse(int, double *dy, int, double *dx, double *x, double *) override {
    const double *in = x;
    reals y(m);
    ad::reverse(f, ad::wrt(in, dx), ad::wrt(y.data(), dy));
    std::fill_n(dy, m, 0.0);
    return 0;
  }

  int fov_reverse(int, int seeds, double **dys, int, double **dxs, double *x, double *) override {
    const double *in = x;
    reals y(m), dx(n), dy(m);
    auto pull_back = ad::record(f, ad::wrt(in, dx.data()), ad::wrt(y.data(), dy.data()));
    for (int k = 0; k < seeds; k++) {
      for (int i = 0; i < m; i++) dy[i] = dys[i][k], dys[i][k] = 0;
      pull_back();
      for (int i = 0; i < n; i++) dxs[i][k] += dx[i], dx[i] = 0;
    }
    return 0;
  }
};

// ADOL-C takes only first derivatives of an external function, so second ones come from taping its pullback.
template <class F> class adolc_pullback {
public:
  adolc_pullback(F f, int inputs, int outputs)
      : node(pulled{std::move(f), inputs, outputs}, inputs + outputs, inputs), n(inputs), m(outputs) {}

  void operator()(const adouble *x, const adouble *seeds, adouble *gradient) {
    std::vector<adouble> both(x, x + n);
    both.insert(both.end(), seeds, seeds + m);
    node(both.data(), gradient);
  }

private:
  struct pulled {
    F f;
    int n, m;
    void operator()(const double *both, double *gradient) {
      std::vector<double> y(m), dy(both + n, both + n + m);
      ad::reverse(f, ad::wrt(both, gradient), ad::wrt(y.data(), dy.data()));
    }
  };
  adolc_node<pulled> node;
  int n, m;
};

} // namespace ad

#endif
