//! Each request, and each kind of argument and result.

use std::collections::{BTreeMap, HashMap};
use suite::assert_close;

fn area(r: f64, h: f64) -> f64 {
    r * r * h
}

#[test]
fn scalars_nest_to_any_order() {
    assert_eq!(ad::derivative(|r| area(r, 5.0))(3.0), 30.0);
    assert_eq!(ad::derivative(|h| ad::derivative(|r| area(r, h))(3.0))(5.0), 6.0);
    assert_close(ad::derivative(ad::derivative(ad::derivative(f64::sin)))(1.0), -1f64.cos());
    assert_eq!(ad::derivative(|x: f32| x * x)(1.5), 3.0);
}

#[test]
fn nested_requests_keep_their_perturbations_apart() {
    assert_eq!(ad::derivative(|x: f64| x * ad::derivative(|y| x + y)(1.0))(1.0), 1.0);
}

#[test]
fn a_shortcut_has_the_slope_of_the_points_nearby() {
    assert_eq!(ad::derivative(|x: f64| if x != 1.0 { x * x } else { x })(1.0), 2.0);
}

#[test]
fn slices_vectors_arrays_and_tuples() {
    fn product(x: &[f64]) -> f64 {
        x.iter().product()
    }
    assert_eq!(ad::gradient(product, &[2.0, 3.0, 4.0]), (24.0, vec![12.0, 8.0, 6.0]));
    assert_eq!(ad::gradient(product, &[]), (1.0, vec![]));
    assert_eq!(ad::gradient(|x| product(x), &vec![2.0, 3.0]), (6.0, vec![3.0, 2.0]));
    assert_eq!(ad::gradient(|x| x[0] * x[1], &[2.0f32, 3.0]), (6.0, [3.0, 2.0]));
    let mixed = |&(x, n, y): &(f64, i32, f32)| x.powi(n) * f64::from(y);
    assert_eq!(ad::gradient(mixed, &(2.0, 3, 0.5)), (4.0, (6.0, 3, 8.0)));
}

#[derive(Clone, Debug, PartialEq)]
struct Layer<T> {
    weights: Vec<Vec<T>>,
    bias: Option<Box<T>>,
    name: String,
    scale: f64,
}
ad::differentiable!(Layer<T> { weights, bias });

fn layer(weights: Vec<Vec<f64>>, bias: Option<f64>) -> Layer<f64> {
    Layer { weights, bias: bias.map(Box::new), name: "first".into(), scale: 2.0 }
}

fn energy(layer: &Layer<f64>) -> f64 {
    let squares: f64 = layer.weights.iter().flatten().map(|w| w * w).sum();
    layer.scale * squares * layer.bias.as_deref().unwrap_or(&1.0)
}

#[test]
fn a_gradient_is_a_copy_of_its_struct() {
    let at = layer(vec![vec![1.0, 2.0], vec![], vec![3.0]], Some(0.5));
    assert_eq!(ad::gradient(energy, &at), (14.0, layer(vec![vec![2.0, 4.0], vec![], vec![6.0]], Some(28.0))));
    assert_eq!(ad::forward(energy, &at, &at), (14.0, 42.0));
}

#[derive(Clone, Debug, PartialEq)]
enum Shape {
    Point,
    Circle(f64),
    Rectangle { width: f64, height: f32 },
}
ad::differentiable!(enum Shape { Point, Circle { 0 }, Rectangle { width, height } });

fn total_area(shapes: &[Shape]) -> f64 {
    let area = |shape: &Shape| match *shape {
        Shape::Point => 0.0,
        Shape::Circle(radius) => 3.0 * radius * radius,
        Shape::Rectangle { width, height } => width * f64::from(height),
    };
    shapes.iter().map(area).sum()
}

#[test]
fn enums_keep_their_variants() {
    let shapes = [Shape::Circle(2.0), Shape::Point, Shape::Rectangle { width: 3.0, height: 4.0 }];
    let slopes = vec![Shape::Circle(12.0), Shape::Point, Shape::Rectangle { width: 4.0, height: 3.0 }];
    assert_eq!(ad::gradient(total_area, &shapes), (24.0, slopes));
}

#[test]
fn maps_pair_their_values_by_key() {
    let build = |pairs: Vec<(u32, f64)>| pairs.into_iter().collect::<HashMap<_, _>>();
    let at = build((0..20).map(|key| (key, f64::from(key))).collect());
    let mut slopes = build((0..20).rev().map(|key| (key, 100.0)).collect());
    assert_eq!(ad::reverse(|map| map[&3] * map[&7], &at, &mut slopes), 21.0);
    assert_eq!([slopes[&3], slopes[&7], slopes[&8]], [107.0, 103.0, 100.0]);
}

#[test]
fn a_tangent_is_a_valid_value_of_the_results_type() {
    let tabulate = |&x: &f64| (BTreeMap::from([(1, Some(x * x)), (5, None)]), vec![Shape::Circle(x); 2], 7);
    let (y, dy) = ad::forward(tabulate, &3.0, &1.0);
    assert_eq!(y, tabulate(&3.0));
    assert_eq!(dy, (BTreeMap::from([(1, Some(6.0)), (5, None)]), vec![Shape::Circle(1.0); 2], 7));
    assert_eq!(ad::forward(|_| (vec![2.0], Vec::<f64>::new()), &1.0, &1.0).1, (vec![0.0], vec![]));
}

#[test]
fn jacobians_are_the_same_in_either_mode() {
    let ends = |x: &[f64]| vec![x[0] * x[1], x[x.len() - 1].powi(2)];
    assert_eq!(ad::jacobian(ends, &[2.0, 3.0]), (vec![6.0, 9.0], vec![vec![3.0, 2.0], vec![0.0, 6.0]]));
    assert_eq!(ad::jacobian(ends, &[2.0, 3.0, 4.0, 5.0]).1, [[3.0, 2.0, 0.0, 0.0], [0.0, 0.0, 0.0, 10.0]]);
}

#[test]
fn hessians_come_from_nesting_in_any_order() {
    let f = |x: &[f64]| x.iter().map(|a| a * a).collect::<Vec<_>>().windows(2).map(|w| w[0] * w[1]).sum::<f64>();
    let (x, v) = ([1.0, 2.0, 3.0], [1.0, 0.0, 1.0]);
    let hessian = [[8.0, 8.0, 0.0], [8.0, 20.0, 24.0], [0.0, 24.0, 8.0]];
    assert_eq!(ad::jacobian(|x| ad::gradient(f, x).1, &x[..]).1, hessian);
    assert_eq!(ad::gradient(|x| ad::forward(f, x, &v).1, &x[..]).1, [8.0, 32.0, 8.0]);
    assert_eq!(ad::pullback(|x| ad::gradient(f, x).1, &x[..], &v.to_vec()).1, [8.0, 32.0, 8.0]);
}

#[test]
fn a_captured_work_array_keeps_derivatives_and_is_written_once() {
    let (mut work, mut calls) = (vec![0.0; 2], 0);
    let f = |x: &[f64; 2]| {
        calls += 1;
        work.iter_mut().zip(x).for_each(|(w, x)| *w += x * x);
        work[0] * work[1]
    };
    assert_eq!(ad::gradient(f, &[2.0, 3.0]), (36.0, [36.0, 24.0]));
    assert_eq!((work, calls), (vec![4.0, 9.0], 1));
}

#[test]
fn the_same_memory_is_constant_where_it_is_captured() {
    let x = [2.0, 3.0];
    assert_eq!(ad::gradient(|w| w[0] * x[0], &x).1, [2.0, 0.0]);
}

#[test]
#[should_panic(expected = "the shadow has length 2, and the value has length 3")]
fn a_short_shadow_panics() {
    ad::reverse(|x| x[2], &[1.0, 2.0, 3.0][..], &mut [0.0; 2]);
}

#[test]
#[should_panic(expected = "the shadow has length 0, and the value has length 1")]
fn so_does_a_short_part_of_one() {
    ad::forward(energy, &layer(vec![vec![1.0]], None), &layer(vec![vec![]], None));
}

#[test]
#[should_panic(expected = "the shadow holds another variant of `Shape` than the value")]
fn so_does_another_variant() {
    ad::reverse(total_area, &[Shape::Circle(1.0)], &mut [Shape::Point]);
}

#[test]
#[should_panic(expected = "the shadow has length 1, and the value has length 2")]
fn so_does_a_short_seed() {
    ad::pullback(|&x| vec![x, x], &1.0, &vec![1.0]);
}
