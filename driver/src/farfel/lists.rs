//! The seeds and results of a derivative block.

use super::Result;
use super::statement::{Kind, Mode, Statement};
use super::text::{self, group, sides, split};

/// A scalar or an array element.
pub struct Variable {
    pub name: String,
    pub subscripts: Vec<String>,
}

impl Variable {
    fn parse(text: &str) -> Option<Variable> {
        let (name, rest) = text::name(text)?;
        let (subscripts, rest) = group(rest).unwrap_or(("", rest));
        let subscripts = split(subscripts, ',').into_iter().map(str::to_owned).collect();
        rest.is_empty().then(|| Variable { name: name.to_owned(), subscripts })
    }

    /// These subscripts, after another name.
    pub fn element_of(&self, array: &str) -> String {
        if self.subscripts.is_empty() { array.to_owned() } else { format!("{array}({})", self.subscripts.join(",")) }
    }

    pub fn text(&self) -> String {
        self.element_of(&self.name)
    }
}

/// A list is a flat sequence of these.
pub enum Step {
    /// `D(variable) = value`
    Seed(Variable, String),
    /// `target = D(variable)`
    Result(Variable, Variable),
    /// `name = first, last`
    Loop(String),
    EndLoop,
}

impl Step {
    /// The variable whose derivative it names.
    pub fn variable(&self) -> Option<&Variable> {
        match self {
            Step::Seed(variable, _) | Step::Result(variable, _) => Some(variable),
            _ => None,
        }
    }

    pub fn texts(&self) -> Vec<String> {
        match self {
            Step::Seed(variable, value) => vec![variable.text(), value.clone()],
            Step::Result(variable, target) => vec![variable.text(), target.text()],
            Step::Loop(control) => vec![control.clone()],
            Step::EndLoop => Vec::new(),
        }
    }
}

/// What stands inside `TANGENT( )` or `COTANGENT( )`.
fn derivative<'a>(text: &'a str, mode: Mode, statement: &Statement) -> Result<Option<&'a str>> {
    let [own, other] = if mode == Mode::Forward { ["TANGENT", "COTANGENT"] } else { ["COTANGENT", "TANGENT"] };
    let inside = |word| Some(group(text.strip_prefix(word)?).filter(|(_, rest)| rest.is_empty())?.0);
    match inside(other) {
        Some(_) => {
            statement.position.error(format!("the lists of an {} block take {own}, not {other}", mode.keyword()))
        }
        None => Ok(inside(own)),
    }
}

fn parse_list(list: &str, statement: &Statement) -> Result<Vec<Step>> {
    let (mode, is_seeds, form) = match statement.kind {
        Kind::Open(mode) => (mode, true, "seeds, each `variable` or `D(variable) = value`"),
        Kind::Close(mode) => (mode, false, "results, each `variable = D(variable)`"),
        _ => return Ok(Vec::new()),
    };
    let form = form.replace("D(", if mode == Mode::Forward { "TANGENT(" } else { "COTANGENT(" });
    let malformed = || statement.position.error(format!("expected a list of {form}, in parentheses"));
    let (items, mut steps) = (split(list, ','), Vec::new());
    for (index, &item) in items.iter().enumerate() {
        if let Some((inner, "")) = group(item) {
            steps.extend(parse_list(inner, statement)?);
            continue;
        }
        let (left, right) = sides(item).unwrap_or((item, ""));
        let step = match derivative(if is_seeds { left } else { right }, mode, statement)? {
            _ if is_seeds && left == item => Variable::parse(item).map(|variable| Step::Seed(variable, "1".to_owned())),
            Some(of) if is_seeds => Variable::parse(of).map(|variable| Step::Seed(variable, right.to_owned())),
            Some(of) => {
                Variable::parse(of).zip(Variable::parse(left)).map(|(variable, target)| Step::Result(variable, target))
            }
            None if index > 0
                && text::is_name(left)
                && !right.is_empty()
                && (2..=3).contains(&(items.len() - index)) =>
            {
                steps.insert(0, Step::Loop(items[index..].join(",")));
                steps.push(Step::EndLoop);
                break;
            }
            None => None,
        };
        let Some(step) = step else { return malformed() };
        steps.push(step);
    }
    if steps.is_empty() { malformed() } else { Ok(steps) }
}

pub fn parse(statement: &Statement) -> Result<Vec<Step>> {
    parse_list(&statement.text, statement)
}
