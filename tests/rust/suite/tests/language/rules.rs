//! Rules hold in debug and release alike, wherever the function would have been inlined.

fn rounded(x: f64) -> f64 {
    x.round()
}
fn one(_: f64) -> f64 {
    1.0
}
ad::partial!(rounded, 0, one);

#[inline(always)]
fn look_up(table: &[f64], x: f64, row: usize, y: f32) -> f64 {
    table[row] * x * f64::from(y)
}
fn along_x(_: &[f64], x: f64, _: usize, _: f32) -> f64 {
    x * x
}
fn along_y(table: &[f64], _: f64, row: usize, _: f32) -> f64 {
    table[row]
}
ad::partial!(look_up, 1, along_x);
ad::partial!(look_up, 3, along_y);

#[test]
fn a_partial_wins_over_the_body() {
    assert_eq!(ad::gradient(|&x| rounded(x) * x, &2.25), (4.5, 4.25));
    assert_eq!(ad::gradient(|&(x, y)| look_up(&[5.0, 7.0], x, 1, y), &(3.0, 2.0)), (42.0, (9.0, 7.0)));
}

#[test]
fn a_partial_is_differentiated_in_turn() {
    assert_eq!(ad::derivative(ad::derivative(|x| look_up(&[1.0], x, 0, 1.0)))(3.0), 6.0);
}

fn largest(x: &[f64]) -> f64 {
    x.iter().copied().fold(0.0, f64::max)
}
ad::inactive!(largest);

fn scaled<T: std::ops::Mul<Output = T> + Copy>(x: T) -> T {
    x * x
}
ad::inactive!(scaled::<f32>);

struct Gauge(f64);
impl From<f64> for Gauge {
    fn from(x: f64) -> Gauge {
        Gauge(2.0 * x)
    }
}
ad::inactive!(<Gauge as From<f64>>::from);

#[test]
fn nothing_flows_through_an_inactive_function() {
    assert_eq!(ad::gradient(|x| x[0] * largest(x), &[2.0, 5.0]), (10.0, [5.0, 0.0]));
    assert_eq!(ad::derivative(|x: f64| scaled(x) + f64::from(scaled(x as f32)))(3.0), 6.0);
    assert_eq!(ad::derivative(|x: f64| x * Gauge::from(x).0)(3.0), 6.0);
}

#[unsafe(no_mangle)]
#[inline(never)]
fn step_of_rules(x: f64) -> f64 {
    1.0 / x
}
ad::inactive!(step_of_rules);

#[unsafe(no_mangle)]
#[inline(never)]
fn step_of_rules_squared(x: f64) -> f64 {
    x * x
}

#[test]
fn a_rule_spares_a_symbol_that_only_starts_alike() {
    assert_eq!(ad::derivative(|x: f64| step_of_rules(x) + step_of_rules_squared(x))(3.0), 6.0);
}

#[test]
fn stop_keeps_only_the_value() {
    assert_eq!(ad::gradient(|&x| x * ad::stop(x), &3.0), (9.0, 3.0));
    assert_eq!(ad::stop(2.0f32), 2.0);
}
