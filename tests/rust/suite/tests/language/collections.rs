//! The standard library's containers and algorithms, which move reals as untyped bytes.

use crate::X;
use std::cell::RefCell;
use std::collections::{BTreeMap, BinaryHeap, HashMap, VecDeque};
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use suite::check;

#[test]
fn iterators() {
    check(
        |x| {
            let pairs: f64 = x.iter().zip(x.iter().rev()).enumerate().map(|(i, (a, b))| a * b.powi(i as i32)).sum();
            let running = x.iter().filter(|&&a| a > 0.0).scan(1.0, |product, a| {
                *product *= a;
                Some(*product)
            });
            let chunks = x.chunks(3).flat_map(|chunk| chunk.iter().map(|a| a.sin() * chunk[0]));
            pairs + running.chain(chunks).step_by(2).fold(0.0, |sum, a| 0.5 * sum + a)
        },
        &X,
    );
}

#[test]
fn growing_vectors() {
    check(
        |x| {
            let mut all = Vec::new();
            for i in 0..40 {
                all.push(x[i % 4] * x[(i + 1) % 4] / (1.0 + i as f64));
            }
            all.insert(3, x[0].exp());
            all.remove(1);
            all.extend_from_slice(x);
            all.retain(|&a| a > -0.5);
            all.rotate_left(5);
            let tail: Vec<f64> = all.drain(10..).collect();
            all.shrink_to_fit();
            all.iter().zip(&tail).map(|(a, b)| a * b).sum()
        },
        &X,
    );
}

#[test]
fn vectors_of_vectors_and_of_structs() {
    #[derive(Clone)]
    struct Particle {
        id: u8,
        mass: f32,
        position: [f64; 2],
        history: Vec<f64>,
    }
    check(
        |x| {
            let mut rows = vec![x.to_vec(); 3];
            rows[1][2] *= x[0];
            rows.swap(0, 1);
            let particle =
                |(row, id): (Vec<f64>, u8)| Particle { id, mass: 1.5, position: [row[2], row[1]], history: row };
            let mut particles: Vec<_> = rows.into_iter().zip(1..).map(particle).collect();
            particles.push(particles[0].clone());
            particles.reverse();
            particles
                .iter()
                .map(|p| f64::from(p.id) * f64::from(p.mass) * p.position[0] * p.position[1] * p.history[3])
                .sum()
        },
        &X,
    );
}

fn weighted(values: impl Iterator<Item = f64>) -> f64 {
    values.enumerate().map(|(rank, a)| a * a * (rank as f64).sqrt()).sum()
}

fn spread(x: &[f64]) -> impl Iterator<Item = f64> {
    (0..60).map(|i| x[i % 4] * 0.01 + ((i * 37) % 61) as f64 * 0.1)
}

#[test]
fn stable_sort() {
    check(
        |x| {
            let mut values: Vec<f64> = spread(x).collect();
            values.sort_by(f64::total_cmp);
            weighted(values.into_iter())
        },
        &X,
    );
}

#[test]
fn unstable_sort_of_pairs() {
    check(
        |x| {
            let mut pairs: Vec<(usize, f64)> = spread(x).enumerate().collect();
            pairs.sort_unstable_by(|a, b| b.1.partial_cmp(&a.1).unwrap());
            weighted(pairs.iter().map(|&(index, a)| a + index as f64))
        },
        &X,
    );
}

#[test]
fn hash_map() {
    check(
        |x| {
            let mut sums = HashMap::new();
            for (i, a) in spread(x).enumerate() {
                *sums.entry(format!("key {}", i % 23)).or_insert(x[0]) += a * x[1];
            }
            let removed = sums.remove("key 5").unwrap();
            sums.values().map(|a| a.sin()).sum::<f64>() + removed * sums["key 7"]
        },
        &X,
    );
}

#[test]
fn b_tree_map() {
    check(
        |x| {
            let mut tree = BTreeMap::new();
            for (i, a) in spread(x).enumerate() {
                tree.insert((i * 7) % 50, a * x[2]);
            }
            let removed: f64 = (10..30).filter_map(|key| tree.remove(&key)).sum();
            removed * x[0] + weighted(tree.into_values())
        },
        &X,
    );
}

#[test]
fn queues() {
    #[derive(PartialEq)]
    struct Ordered(f64);
    impl Eq for Ordered {}
    impl PartialOrd for Ordered {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }
    impl Ord for Ordered {
        fn cmp(&self, other: &Self) -> std::cmp::Ordering {
            self.0.total_cmp(&other.0)
        }
    }
    check(
        |x| {
            let (mut window, mut heap) = (VecDeque::new(), BinaryHeap::new());
            for (i, a) in spread(x).enumerate() {
                window.push_front(a);
                heap.extend(if i % 3 == 2 { window.pop_back().map(Ordered) } else { None });
            }
            weighted(std::iter::from_fn(|| heap.pop()).map(|top| top.0)) * window[1]
        },
        &X,
    );
}

#[test]
fn shared_ownership() {
    check(
        |x| {
            let cell = Rc::new(RefCell::new(vec![x[0]]));
            let other = Rc::clone(&cell);
            other.borrow_mut().push(x[1] * x[2]);
            let locked = Arc::new(Mutex::new(x[3]));
            *Arc::clone(&locked).lock().unwrap() *= cell.borrow().iter().product::<f64>();
            *locked.lock().unwrap()
        },
        &X,
    );
}
