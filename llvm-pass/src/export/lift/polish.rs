//! Turns endless loops and `goto`s into what a person would write. Each step keeps the meaning of the statements.

use crate::export::tree::{self, Expr, Kind, Label, Loop, Operator, Statement, VariableId};
use crate::ir::{Map, Set};

/// Where control goes from the end of a list of statements, and from a `break` in it.
#[derive(Clone, Default)]
struct Ends {
    next: Vec<Label>,
    after_loop: Vec<Label>,
}

/// Drops each `goto` to where control goes anyway, and makes one to the end of a loop a `break`.
fn shorten_jumps(statements: &mut Vec<Statement>, ends: &Ends) {
    let (mut next, mut kept) = (ends.next.clone(), Vec::new());
    for mut statement in std::mem::take(statements).into_iter().rev() {
        match &mut statement {
            Statement::Goto(label) if next.contains(label) => continue,
            Statement::Goto(label) if ends.after_loop.contains(label) => {
                next = ends.after_loop.clone();
                statement = Statement::Break;
            }
            Statement::Goto(label) => next = vec![*label],
            Statement::Label(label) => next.push(*label),
            Statement::Loop(each) => {
                shorten_jumps(&mut each.body, &Ends { next: Vec::new(), after_loop: std::mem::take(&mut next) })
            }
            other => {
                let inner = Ends { next: std::mem::take(&mut next), after_loop: ends.after_loop.clone() };
                other.bodies_mut().into_iter().for_each(|body| shorten_jumps(body, &inner));
            }
        }
        kept.push(statement);
    }
    statements.extend(kept.into_iter().rev());
}

/// Applies a rewrite to every list of statements, inner ones first.
fn everywhere(statements: &mut Vec<Statement>, rewrite: &impl Fn(Vec<Statement>) -> Vec<Statement>) {
    statements.iter_mut().flat_map(Statement::bodies_mut).for_each(|body| everywhere(body, rewrite));
    *statements = rewrite(std::mem::take(statements));
}

fn drop_unused_labels(statements: &mut Vec<Statement>) {
    let mut used = Set::default();
    tree::visit(statements, &mut |statement| {
        used.extend(if let Statement::Goto(to) = statement { Some(*to) } else { None })
    });
    let is_needed = |statement: &Statement| !matches!(statement, Statement::Label(label) if !used.contains(label));
    everywhere(statements, &|list| list.into_iter().filter(is_needed).collect());
}

fn leaves(statements: &[Statement]) -> bool {
    statements.last().is_some_and(Statement::leaves)
}

/// An arm that does not come back needs no `else`.
fn flatten_branches(statements: Vec<Statement>) -> Vec<Statement> {
    let mut flat = Vec::new();
    for statement in statements {
        let Statement::If(mut condition, mut then, mut otherwise) = statement else {
            flat.push(statement);
            continue;
        };
        let is_shorter = otherwise.len() < then.len() || otherwise == [Statement::Break];
        if then.is_empty() || leaves(&otherwise) && (!leaves(&then) || is_shorter) {
            (condition, then, otherwise) = (condition.negated(), otherwise, then);
        }
        let rest = if leaves(&then) { std::mem::take(&mut otherwise) } else { Vec::new() };
        match (&mut then[..], &otherwise[..]) {
            ([], []) => {}
            ([Statement::If(inner, body, none)], []) if none.is_empty() => {
                let both = Expr::binary(Operator::And, condition, inner.clone());
                flat.push(Statement::If(both, std::mem::take(body), Vec::new()));
            }
            _ => flat.push(Statement::If(condition, then, otherwise)),
        }
        flat.extend(rest);
    }
    flat
}

fn assigned(statement: &Statement) -> Option<VariableId> {
    if let Statement::Assign(Expr { kind: Kind::Variable(id), .. }, _) = statement { Some(*id) } else { None }
}

/// Makes the jumps to a label at the end of a loop's body `continue`, unless they stand in an inner loop.
fn continue_at_end(statements: &mut [Statement], labels: &[Label]) {
    for statement in statements {
        match statement {
            Statement::Goto(label) if labels.contains(label) => *statement = Statement::Continue,
            Statement::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|arm| continue_at_end(arm, labels))
            }
            _ => {}
        }
    }
}

fn find_header(each: &mut Loop, before: &mut Vec<Statement>) {
    if let Some(Statement::If(condition, then, otherwise)) = each.body.first()
        && (then.as_slice(), otherwise.len()) == (&[Statement::Break], 0)
    {
        each.condition = Some(condition.clone().negated());
        each.body.remove(0);
    }
    let counter = each.body.last().and_then(assigned).filter(|&id| each.condition.iter().any(|test| test.reads(id)));
    if counter.is_some() && before.last().and_then(assigned) == counter {
        each.counter = before.pop().zip(each.body.pop()).map(Into::into);
    }
    let label = |statement: &Statement| if let Statement::Label(label) = statement { Some(*label) } else { None };
    let labels: Vec<Label> = each.body.iter().rev().map_while(label).collect();
    continue_at_end(&mut each.body, &labels);
}

fn find_headers(statements: Vec<Statement>) -> Vec<Statement> {
    let mut done = Vec::new();
    for mut statement in statements {
        if let Statement::Loop(each) = &mut statement {
            find_header(each, &mut done);
        }
        done.push(statement);
    }
    done
}

/// An integer without the conversions that keep its value.
fn unwidened(value: &Expr) -> &Expr {
    match &value.kind {
        Kind::Convert(inner) if inner.ty.size() < value.ty.size() && !value.ty.is_unsigned() => unwidened(inner),
        _ => value,
    }
}

/// Whether a guard is the first test of a counted loop.
fn is_first_test(guard: &Expr, each: &Loop) -> bool {
    let (Some([Statement::Assign(counter, start), _]), Some(test)) = (&each.counter, &each.condition) else {
        return false;
    };
    let (Kind::Binary(Operator::Less, tested), Kind::Binary(order, guarded)) = (&test.kind, &guard.kind) else {
        return false;
    };
    let same = |one: &Expr, other: &Expr| {
        one.ty.is_unsigned() == other.ty.is_unsigned() && unwidened(one).kind == unwidened(other).kind
    };
    let (low, high) = match order {
        Operator::Less => (&guarded[0], &guarded[1]),
        Operator::Greater => (&guarded[1], &guarded[0]),
        _ => return false,
    };
    tested[0] == *counter && same(low, start) && same(high, &tested[1])
}

/// How often each variable is named.
fn mentions(statements: &[Statement]) -> Map<VariableId, usize> {
    let mut counts = Map::default();
    tree::visit_expressions(statements, &mut |part| {
        if let Kind::Variable(id) = part.kind {
            *counts.entry(id).or_default() += 1;
        }
    });
    counts
}

/// `if (c) { s = 0; ... } else { s = 0; }` sets `s` before the `if`.
fn hoist_starts(statements: Vec<Statement>) -> Vec<Statement> {
    let mut done = Vec::new();
    for mut statement in statements {
        if let Statement::If(condition, then, otherwise) = &mut statement {
            let is_simple =
                |start: &&Statement| assigned(start).is_some() && start.expressions()[1].children().is_empty();
            let runs = [&*then, &*otherwise].map(|arm| arm.iter().take_while(is_simple).cloned().collect::<Vec<_>>());
            // Nothing that it passes reads or sets its variable, or sets its value.
            let is_free = |start: &Statement| {
                let (id, others) =
                    (assigned(start).expect("it is simple"), || runs.iter().flatten().filter(|other| *other != start));
                !condition.reads(id)
                    && others().all(|other| other.expressions().iter().all(|part| !part.reads(id)))
                    && others().filter_map(assigned).all(|other| !start.expressions()[1].reads(other))
            };
            for start in runs[0].iter().filter(|start| runs[1].contains(start) && is_free(start)) {
                for arm in [&mut *then, &mut *otherwise] {
                    arm.iter().position(|other| other == start).inspect(|&index| _ = arm.remove(index));
                }
                done.push(start.clone());
            }
        }
        done.push(statement);
    }
    done
}

/// `if (0 < n) for (i = 0; i < n; i++) ...` needs no `if`.
fn is_needless_guard(statement: &Statement, all_mentions: &Map<VariableId, usize>) -> bool {
    let Statement::If(guard, then, otherwise) = statement else { return false };
    let ([Statement::Loop(each)], []) = (&then[..], &otherwise[..]) else { return false };
    let is_local = |counter| mentions(then)[&counter] == all_mentions[&counter];
    is_first_test(guard, each) && each.counter.as_ref().and_then(|[start, _]| assigned(start)).is_some_and(is_local)
}

fn drop_guards(statements: Vec<Statement>, all_mentions: &Map<VariableId, usize>) -> Vec<Statement> {
    let unguarded = |statement: Statement| match (is_needless_guard(&statement, all_mentions), statement) {
        (true, Statement::If(_, then, _)) => then,
        (_, other) => vec![other],
    };
    statements.into_iter().flat_map(unguarded).collect()
}

pub fn polish(mut body: Vec<Statement>) -> Vec<Statement> {
    for _ in 0..2 {
        shorten_jumps(&mut body, &Ends::default());
        drop_unused_labels(&mut body);
        everywhere(&mut body, &flatten_branches);
    }
    everywhere(&mut body, &find_headers);
    everywhere(&mut body, &|list| flatten_branches(hoist_starts(list)));
    drop_unused_labels(&mut body);
    let all_mentions = mentions(&body);
    everywhere(&mut body, &|list| drop_guards(list, &all_mentions));
    body
}
