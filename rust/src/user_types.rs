/// Implements [`Differentiable`](crate::Differentiable) for a struct or an enum that is `Clone`.
///
/// List the fields that vary, by name or number, and all the variants. Other fields are constants.
///
/// ```
/// #[derive(Clone)]
/// struct Layer<T> { weights: Vec<T>, bias: T, name: &'static str }
/// ad::differentiable!(Layer<T> { weights, bias });
///
/// #[derive(Clone)]
/// enum Shape { Point, Circle(f64), Rectangle { width: f64, height: f64 } }
/// ad::differentiable!(enum Shape { Point, Circle { 0 }, Rectangle { width, height } });
/// ```
#[macro_export]
macro_rules! differentiable {
    (enum $name:ident $(<$($parameter:ident),*>)? { $($variant:ident $({ $($field:tt),* $(,)? })?),* $(,)? }) => {
        $crate::differentiable!(@variants $name [$($($parameter)*)?] $([Self::$variant] [$($($field)*)?])*);
    };
    ($name:ident $(<$($parameter:ident),*>)? { $($field:tt),* $(,)? }) => {
        $crate::differentiable!(@variants $name [$($($parameter)*)?] [Self] [$($field)*]);
    };
    (@variants $name:ident [$($parameter:ident)*] $([$($path:tt)*] $fields:tt)*) => {
        #[allow(irrefutable_let_patterns, unreachable_patterns, unused_variables)]
        impl<$($parameter: $crate::Differentiable + Clone),*> $crate::Differentiable for $name<$($parameter),*> {
            fn read(&self, shape: &Self, visit: &mut impl FnMut(f64, f64)) {
                match shape {
                    $($($path)* { .. } => { $crate::differentiable!(@fields read self shape visit $name [$($path)*] $fields); })*
                }
            }

            fn update(&mut self, shape: &Self, change: &mut impl FnMut(f64) -> f64) {
                match shape {
                    $($($path)* { .. } => { $crate::differentiable!(@fields update self shape change $name [$($path)*] $fields); })*
                }
            }
        }
    };
    (@fields $method:ident $own:tt $shape:ident $visit:ident $name:ident [$($path:tt)*] []) => {
        if !matches!($own, $($path)* { .. }) {
            $crate::unlike_variants(stringify!($name));
        }
    };
    (@fields $method:ident $own:tt $shape:ident $visit:ident $name:ident [$($path:tt)*] [$field:tt $($rest:tt)*]) => {
        if let $($path)* { $field: part, .. } = $own {
            if let $($path)* { $field: like, .. } = $shape {
                $crate::Differentiable::$method(part, like, $visit);
            }
        }
        $crate::differentiable!(@fields $method $own $shape $visit $name [$($path)*] [$($rest)*]);
    };
}
